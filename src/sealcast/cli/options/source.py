"""The flags that name a league, as a bundle or on a node, and reading it from there."""

import argparse
import sys
from typing import TYPE_CHECKING

from sealcast.cli.options.chain import add_arena, open_arena, open_rpc, usual_league
from sealcast.cli.options.finding import FileOrUrl
from sealcast.cli.render.output import note
from sealcast.errors import BadInput, SealcastError
from sealcast.support.files import log_cache_dir

if TYPE_CHECKING:
    from sealcast.history.findings import Verification
    from sealcast.history.reader import LeagueReader


def add_source(parser: argparse.ArgumentParser, *, positional: bool = True) -> None:
    """A command with positional arguments of its own can take the bundle as --bundle."""
    about = "a file from `sealcast export`, or a league's URL; without one, the league is read from a node"
    if positional:
        parser.add_argument("bundle", nargs="?", action=FileOrUrl, metavar="BUNDLE", help=about)
    else:
        parser.add_argument("--bundle", action=FileOrUrl, metavar="FILE", help=about)
    add_reader(parser)


def add_reader(parser: argparse.ArgumentParser) -> None:
    add_arena(parser)
    parser.add_argument("--no-cache", action="store_true", help="neither read nor keep logs on disk")


def open_reader(arguments: argparse.Namespace) -> "LeagueReader":
    from sealcast.history.reader import LeagueReader

    arena = open_arena(arguments)
    cache = None if getattr(arguments, "no_cache", False) else log_cache_dir()
    return LeagueReader(arena.rpc, arena.address, arguments.league or usual_league(arguments, arena), cache)


def read_source(arguments: argparse.Namespace) -> "Verification":
    from sealcast.history.verify import verify_league

    return verify_league(open_reader(arguments)) if arguments.bundle is None else _verify_bundle(arguments)


def read_source_with_reader(arguments: argparse.Namespace) -> tuple["Verification", "LeagueReader | None"]:
    """Unlike `read_source`, this reports a node that never answers as `unchecked`, and does not raise."""
    from sealcast.history.findings import Finding, Findings, Verification
    from sealcast.history.verify import verify_league

    if arguments.bundle is not None:
        return _verify_bundle(arguments), None
    try:
        reader = open_reader(arguments)
    except BadInput:
        raise
    except SealcastError as error:
        return Verification(None, Findings(unchecked=[Finding(str(error))]), on_chain=True), None
    if sys.stderr.isatty():
        note(f"Reading and checking league {reader.league_id}...")
    return verify_league(reader), reader


def _verify_bundle(arguments: argparse.Namespace) -> "Verification":
    """Only --rpc ties a bundle to a chain. $SEALCAST_RPC does not, since it may well name another."""
    from sealcast.history.verify import verify_bundle
    from sealcast.protocol.primitives import parse_address

    arena = arguments.arena and parse_address(arguments.arena, "--arena")
    if arguments.deployment and not arena:
        from sealcast.contracts.deployment import Deployment

        arena = Deployment.load(arguments.deployment).arena
    verification = verify_bundle(arguments.bundle, open_rpc(arguments) if arguments.rpc else None)
    if verification.has_history:
        history = verification.history
        asked = (("arena", arena, history.domain.contract), ("league", arguments.league, history.league.id))
        for what, wanted, found in asked:
            if wanted and wanted != found:
                raise BadInput(f"{arguments.bundle} is of {what} {found}, not {wanted}")
    return verification
