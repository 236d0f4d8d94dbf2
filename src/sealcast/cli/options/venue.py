"""The flags that say where markets' rules, prices and evidence come from."""

import argparse
import os
from contextlib import closing
from typing import TYPE_CHECKING, Any

from sealcast.cli.options.chain import add_drand
from sealcast.cli.render.output import note

if TYPE_CHECKING:
    from sealcast.history.model import History
    from sealcast.history.preview import Preview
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
    _add_archive(parser, "the operator's evidence, market rules and priors", waits_for_archive)


def add_later_alpha(parser: argparse.ArgumentParser) -> None:
    """The flags that `later_preview` reads."""
    _add_archive(parser, "the operator's archive, for later alpha", may_be_missing=False)
    add_drand(parser)


def _add_archive(parser: argparse.ArgumentParser, about: str, may_be_missing: bool) -> None:
    parser.add_argument(
        "--archive", type=str if may_be_missing else _location, metavar="DIR_OR_URL", help=about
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


def later_preview(arguments: argparse.Namespace, history: "History") -> "Preview | None":
    """The later prices of --archive, or of a league's URL, and the forecasts still sealed in their rounds.

    An archive or a beacon that cannot be read costs only the later alpha.
    """
    discovery = getattr(arguments, "discovery", None)
    if not (location := getattr(arguments, "archive", None) or (discovery and discovery.archive)):
        return None
    from sealcast.chain.drand import BeaconUnavailable, drand_for
    from sealcast.history.later_prices import LaterPriceReader
    from sealcast.history.preview import Preview, find_openings, unlocked_rounds
    from sealcast.protocol.timelock import QUICKNET
    from sealcast.venues.archive import Archive
    from sealcast.venues.http import SourceError

    try:
        with closing(Archive(location)) as archive:
            prices = LaterPriceReader(archive).prices(history)
    except SourceError as error:
        note(f"No later alpha: {error}")
        return None
    beacon, urls = history.league.terms.beacon, getattr(arguments, "drand", None) or ()
    openings: dict[tuple[str, bytes], Any] = {}
    try:
        for past in unlocked_rounds(history) if urls or beacon == QUICKNET else ():
            if past.round.id in prices:
                openings.update(find_openings(history, past, drand_for(beacon, urls), {}))
    except BeaconUnavailable as error:
        note(f"Later alpha leaves out envelopes that stay shut: {error}")
    return Preview(openings, later_prices=prices)


def _location(text: str) -> str:
    if not is_archive(text):
        raise argparse.ArgumentTypeError(f"{text} is neither a folder nor a URL")
    return text
