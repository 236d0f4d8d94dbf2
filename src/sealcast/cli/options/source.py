"""The flags that say where a league or a table is, and the `Source` that they describe."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.common import ID
from sealcast.league import DEPLOYMENT
from sealcast.league.place import Flags
from sealcast.league.source import Source

if TYPE_CHECKING:
    from sealcast.league.config import LeagueConfig

LEAGUE = "a bundle, or a league's URL or folder"
TABLE_OR_LEAGUE = f"a table of forecasts, {LEAGUE}"

# Each flag that overrides a key of league.toml, with that key's section and name.
_SETTINGS = {
    "questions": ("league", "questions"),
    "columns": ("league", "columns"),
    "keystore": ("chain", "keystore"),
    "max_fee": ("chain", "max_fee_gwei"),
    "confirmations": ("chain", "confirmations"),
    "gamma_url": ("polymarket", "gamma_url"),
    "clob_url": ("polymarket", "clob_url"),
    "polygon_rpc": ("witness", "polygon_rpc"),
    "data": ("service", "data"),
}


def add_source(parser: argparse.ArgumentParser, takes: str = LEAGUE, *, league: bool = True) -> None:
    """What `source_of` reads."""
    about = f"{takes} (default: the league of this folder, or of --rpc and --arena)"
    command = " ".join([parser.prog, *(str(each.metavar) for each in parser._get_positional_actions())])
    parser.set_defaults(naming=f"give the league's folder or URL, as in `{command} {{}}`")
    parser.add_argument("source", nargs="?", metavar="SOURCE", help=about)
    add_arena(parser, league=league)
    if league:
        add_archive(parser)
    parser.add_argument("--no-cache", action="store_true", help="neither read nor keep logs on disk")


def add_archive(parser: argparse.ArgumentParser, *, may_be_missing: bool = False) -> None:
    """A service may start before the operator has made the archive's folder."""
    parser.add_argument(
        "--archive",
        type=str if may_be_missing else _existing_archive,
        metavar="DIR_OR_URL",
        help="what the operator publishes beside the chain, such as rules, evidence, timestamps and notices "
        "(default: that of the league's URL or folder)",
    )


def is_archive(location: str) -> bool:
    return "://" in location or os.path.isdir(location)  # noqa: PTH112 (unlike Path.is_dir, it never raises)


def _existing_archive(text: str) -> str:
    if not is_archive(text):
        raise argparse.ArgumentTypeError(f"{text} is neither a folder nor a URL")
    return text


def add_rpc(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--rpc",
        action="append",
        metavar="URL",
        help="a node; repeat it for fallbacks (default: $SEALCAST_RPC)",
    )


def add_arena(parser: argparse.ArgumentParser, *, league: bool = True) -> None:
    add_rpc(parser)
    parser.add_argument("--arena", metavar="ADDRESS", help="the arena (default: the deployment file's)")
    parser.add_argument(
        "--deployment",
        type=Path,
        metavar="FILE",
        help=f"from `sealcast deploy` (default: {DEPLOYMENT})",
    )
    parser.add_argument(
        "--logs",
        action="append",
        metavar="SOURCE",
        help="for logs that the nodes have forgotten: the URL of the league's relayer, dashboard or "
        "operator, a bundle, or a cache folder; repeat it for more (default: $SEALCAST_LOGS)",
    )
    if league:
        parser.add_argument("--league", type=ID, metavar="ID", help="where there are several")


def add_drand(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--drand", action="append", metavar="URL", help="repeat it for fallbacks (default: the public ones)"
    )


def source_of(arguments: argparse.Namespace) -> Source:
    return Source.at(getattr(arguments, "source", None), flags_of(arguments))


def flags_of(arguments: argparse.Namespace) -> Flags:
    """Each command has only some of them."""
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    return Flags(
        settings={key: given[flag] for flag, key in _SETTINGS.items() if flag in given},
        **{name: given[name] for name in Flags.__dataclass_fields__ if name in given},
    )


def service_config(source: Source) -> "LeagueConfig":
    """For a command with a key of its own, which takes no setting from a league.toml: the flags alone."""
    from sealcast.league.config import LeagueConfig

    return source.flags.applied_to(LeagueConfig()).changed("drand", urls=tuple(source.drand_urls))
