"""The flags that say where Polymarket is, and the later prices that a source's archive holds."""

import argparse
from typing import TYPE_CHECKING, Any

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
