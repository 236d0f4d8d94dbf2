"""The flags that say where markets' rules, prices and evidence come from."""

import argparse
import os
from typing import TYPE_CHECKING, Any

from sealcast.cli.options.source import add_drand
from sealcast.cli.render.output import note
from sealcast.league.source import Source

if TYPE_CHECKING:
    from sealcast.history.model import History
    from sealcast.history.preview import Preview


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
    _add_archive(parser, "the operator's archive, for later alpha and reasoning", may_be_missing=False)
    add_drand(parser)


def _add_archive(parser: argparse.ArgumentParser, about: str, may_be_missing: bool) -> None:
    parser.add_argument(
        "--archive", type=str if may_be_missing else _location, metavar="DIR_OR_URL", help=about
    )


def is_archive(location: str) -> bool:
    return "://" in location or os.path.isdir(location)  # noqa: PTH112 (unlike Path.is_dir, it never raises)


def later_preview(source: Source, history: "History") -> "Preview | None":
    """The later prices in the source's archive, and the forecasts still sealed in their rounds.

    An archive or a beacon that cannot be read costs only the later alpha.
    """
    if not (archive := source.archive):
        return None
    from sealcast.chain.drand import BeaconUnavailable
    from sealcast.history.later_prices import LaterPriceReader
    from sealcast.history.preview import Preview, find_openings, unlocked_rounds
    from sealcast.protocol.timelock import QUICKNET
    from sealcast.venues.http import SourceError

    try:
        prices = LaterPriceReader(archive).prices(history)
    except SourceError as error:
        note(f"No later alpha: {error}")
        return None
    beacon, urls = history.league.terms.beacon, source.drand_urls
    openings: dict[tuple[str, bytes], Any] = {}
    try:
        for past in unlocked_rounds(history) if urls or beacon == QUICKNET else ():
            if past.round.id in prices:
                openings.update(find_openings(history, past, source.drand(beacon), {}))
    except BeaconUnavailable as error:
        note(f"Later alpha leaves out envelopes that stay shut: {error}")
    return Preview(openings, later_prices=prices)


def _location(text: str) -> str:
    if not is_archive(text):
        raise argparse.ArgumentTypeError(f"{text} is neither a folder nor a URL")
    return text
