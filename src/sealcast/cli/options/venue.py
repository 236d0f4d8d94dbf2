"""The flags that say where markets' rules, prices and evidence come from."""

import argparse
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sealcast.venues.archive import Archive
    from sealcast.venues.polymarket.api import Polymarket


def add_polymarket(parser: argparse.ArgumentParser) -> None:
    for name, what in (("gamma", "listings"), ("clob", "prices")):
        parser.add_argument(
            f"--{name}-url",
            metavar="URL",
            help=f"Polymarket's {what} (default: $SEALCAST_{name.upper()}_URL, or on Polygon the public API)",
        )


def add_feeds(parser: argparse.ArgumentParser, *, waits_for_archive: bool = False) -> None:
    """A service may start before the operator has made the archive's folder."""
    add_polymarket(parser)
    parser.add_argument(
        "--archive",
        type=str if waits_for_archive else _location,
        metavar="DIR_OR_URL",
        help="the operator's evidence, market rules and priors",
    )


def polymarket_urls(arguments: argparse.Namespace) -> tuple[str | None, str | None]:
    return (
        arguments.gamma_url or os.environ.get("SEALCAST_GAMMA_URL"),
        arguments.clob_url or os.environ.get("SEALCAST_CLOB_URL"),
    )


def open_feeds(arguments: argparse.Namespace, chain_id: int) -> tuple["Polymarket | None", "Archive | None"]:
    from sealcast.venues.archive import Archive
    from sealcast.venues.polymarket.api import polymarket_for

    polymarket = polymarket_for(chain_id, *polymarket_urls(arguments))
    return polymarket, Archive(arguments.archive) if arguments.archive else None


def is_archive(location: str) -> bool:
    return "://" in location or os.path.isdir(location)  # noqa: PTH112 (unlike Path.is_dir, it never raises)


def _location(text: str) -> str:
    if not is_archive(text):
        raise argparse.ArgumentTypeError(f"{text} is neither a folder nor a URL")
    return text
