"""A league from a bundle or a node, verified, and how that verification is shown."""

import argparse
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sealcast.cli.options import chain as connect
from sealcast.cli.render import boards as board_view
from sealcast.cli.render.boards import paragraph
from sealcast.cli.render.output import note, print_json, say
from sealcast.errors import BadInput, SealcastError
from sealcast.support.files import log_cache_dir
from sealcast.support.text import shorten

if TYPE_CHECKING:
    from sealcast.history.findings import Finding, Verification
    from sealcast.history.reader import LeagueReader
    from sealcast.history.validity import Counts

_FINDINGS_SHOWN = 20


def add_source(parser: argparse.ArgumentParser, *, positional: bool = True) -> None:
    """A command with positional arguments of its own can take the bundle as --bundle."""
    about = "a file from `sealcast export`; without one, the league is read from a node"
    if positional:
        parser.add_argument("bundle", nargs="?", type=Path, metavar="BUNDLE", help=about)
    else:
        parser.add_argument("--bundle", type=Path, metavar="FILE", help=about)
    add_reader(parser)


def add_reader(parser: argparse.ArgumentParser) -> None:
    connect.add_arena(parser)
    parser.add_argument("--no-cache", action="store_true", help="neither read nor keep logs on disk")


def open_reader(arguments: argparse.Namespace) -> "LeagueReader":
    from sealcast.history.reader import LeagueReader

    arena = connect.open_arena(arguments)
    cache = None if getattr(arguments, "no_cache", False) else log_cache_dir()
    return LeagueReader(arena.rpc, arena.address, arguments.league, cache)


def read_source(arguments: argparse.Namespace) -> "Verification":
    from sealcast.history.verify import verify_league

    return verify_league(open_reader(arguments)) if arguments.bundle is None else _verify_bundle(arguments)


def read_source_with_reader(arguments: argparse.Namespace) -> tuple["Verification", "LeagueReader | None"]:
    """Here even a node that never answers gives a result, which is that nothing could be checked."""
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


def facts_of(verification: "Verification") -> dict[str, Any]:
    """What belongs in the JSON of any command that shows a league's numbers."""
    document = verification.to_json()
    return {**document, "validity": {key: document["validity"][key] for key in ("grade", "counts")}}


def print_verified_board(
    verification: "Verification",
    *,
    as_json: bool = False,
    extra: Mapping[str, object] | None = None,
    limit: int | None = None,
) -> int:
    """Returns the exit code. `extra` joins the JSON, and `limit` shows only the top rows of the table."""
    from sealcast.history.predictions import league_predictions
    from sealcast.scoring.board import build_board

    board = build_board(league_predictions(verification.history)) if verification.has_history else None
    if as_json:
        print_json(
            {**(board.to_dict() if board else {"agents": []}), **verification.to_json(), **(extra or {})}
        )
        print_problems(verification, note)
    else:
        if board:
            print_heading(verification)
            say()
            board_view.print_board(board, limit)
            say()
        print_outcome(verification)
    return 0 if verification.verified else 1


def print_heading(verification: "Verification", write: Callable[[str], None] = say) -> None:
    """Which league this is, and its labels."""
    from sealcast.history.validity import MEANINGS

    history = verification.history
    league, domain = history.league, history.domain
    name = shorten(league.terms.name) or "Unnamed"
    write(f"{name}: league {league.id} of {domain.contract} on chain {domain.chain_id}")
    for label in verification.labels:
        write(f"{label.upper()}. {MEANINGS[label]}")
    if not verification.verified:
        write("NOT VERIFIED. Do not rely on these numbers.")


def print_outcome(
    verification: "Verification", write: Callable[[str], None] = say, round_id: int | None = None
) -> None:
    """The grade, the notes, whatever went wrong, and last the verdict."""
    if verification.verified:
        graded = verification.validity if round_id is None else verification.validity.rounds[round_id]
        print_grade(graded.grade, graded.counts, write)
        if round_id is None and verification.history.rounds:
            _print_oracles(verification, write)
    _print_findings("Note", verification.notes, write)
    if verification.bundle and verification.verified:
        signer = verification.bundle["signer"]
        write(
            f"Bundle {verification.bundle['bundle_hash']}, {f'signed by {signer}' if signer else 'unsigned'}."
        )
    if verification.verified and not verification.on_chain:
        paragraph(f"Offline, this shows that {'; '.join(verification.proves)}.", write)
        paragraph(f"It does not prove {'; '.join(verification.does_not_prove)}.", write)
        write("Add --rpc URL to tie the bundle to its chain.")
    print_problems(verification, write)
    if verification.verified:
        write(verification.verdict)


def print_problems(verification: "Verification", write: Callable[[str], None] = say) -> None:
    """Nothing, if it is verified."""
    _print_findings("Failure", verification.failures, write)
    _print_findings("Could not check", verification.unchecked, write)
    if not verification.verified:
        write(verification.verdict)


def print_grade(grade: str | None, counts: "Counts", write: Callable[[str], None] = say) -> None:
    if grade is None:
        write("Validity: no grade until a round has finished.")
        return
    coverage = [] if counts.coverage is None else [f"coverage {counts.coverage:.1%}"]
    flaws = [f"{name.replace('_', ' ')} {count:,} of {of:,}" for name, (count, of) in counts.flaws.items()]
    paragraph(f"Validity {grade}: {', '.join(coverage + flaws)}.", write)


def _print_oracles(verification: "Verification", write: Callable[[str], None]) -> None:
    from sealcast.contracts.resolver import OracleKind
    from sealcast.history.validity import oracle_counts

    counts = oracle_counts(verification.history)
    write(
        f"Markets by oracle: {counts[OracleKind.POLYMARKET]:,} Polymarket's, "
        f"{counts[OracleKind.OPERATOR]:,} the operator's, {counts[OracleKind.UNKNOWN]:,} unknown."
    )


def _print_findings(title: str, findings: Sequence["Finding"], write: Callable[[str], None]) -> None:
    for finding in findings[:_FINDINGS_SHOWN]:
        write(f"{title}: {finding}")
    if len(findings) > _FINDINGS_SHOWN:
        write(f"{title}: and {len(findings) - _FINDINGS_SHOWN:,} more, which --json lists")


def _verify_bundle(arguments: argparse.Namespace) -> "Verification":
    """Only --rpc ties a bundle to a chain. $SEALCAST_RPC does not, since it may well name another."""
    from sealcast.contracts.deployment import Deployment
    from sealcast.history.verify import verify_bundle
    from sealcast.protocol.primitives import parse_address

    arena = arguments.arena and parse_address(arguments.arena, "--arena")
    arena = arena or (arguments.deployment and Deployment.load(arguments.deployment).arena)
    verification = verify_bundle(arguments.bundle, connect.open_rpc(arguments) if arguments.rpc else None)
    if verification.has_history:
        history = verification.history
        asked = (("arena", arena, history.domain.contract), ("league", arguments.league, history.league.id))
        for what, wanted, found in asked:
            if wanted and wanted != found:
                raise BadInput(f"{arguments.bundle} is of {what} {found}, not {wanted}")
    return verification
