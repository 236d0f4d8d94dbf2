"""Prices that a league's operator reads again a day after each deadline, and keeps in its archive.

They are in a baseline's format, but nothing on chain vouches for them, so they never rank.
"""

from sealcast.history.model import History, RoundHistory
from sealcast.protocol.types import RoundState
from sealcast.support.times import DAY
from sealcast.venues.archive import LATER_SHELF, Archive
from sealcast.venues.evidence import read_evidence
from sealcast.venues.http import SourceError

LATER_BY = DAY
# A reading that is any later than this would measure something else, so it is not made.
READING_WINDOW = 6 * 3600


def seconds_overdue(past: RoundHistory, now: int) -> int:
    """Negative until the round's later prices are due."""
    return now - past.round.schedule.commit_deadline - LATER_BY


def rounds_to_read(history: History) -> list[RoundHistory]:
    return [
        past
        for past in history.rounds.values()
        if past.state(history.time) is RoundState.PENDING
        and 0 <= seconds_overdue(past, history.time) < READING_WINDOW
    ]


class LaterPriceReader:
    """Asks the archive for a round only until it has the file, or the time for writing it has passed."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._known: dict[bytes, list[int | None]] = {}

    def prices(self, history: History) -> dict[int, list[int | None]]:
        """As `league_predictions` takes them. Raises `SourceError`."""
        due = [
            past
            for past in history.rounds.values()
            if past.baseline and past.entries and seconds_overdue(past, history.time) >= 0
        ]
        return {past.round.id: prices for past in due if (prices := self._of(past, history.time))}

    def _of(self, past: RoundHistory, now: int) -> list[int | None]:
        key = past.round.hash
        if key in self._known:
            return self._known[key]
        if (data := self._archive.read(LATER_SHELF, key)) is not None:
            try:
                readings = read_evidence(past.round, data)
            except ValueError as error:
                raise SourceError(f"the file of round {past.round.id}'s later prices {error}") from None
            self._known[key] = [readings[m].price if m in readings else None for m in past.round.market_ids]
        elif seconds_overdue(past, now) > 2 * READING_WINDOW:
            self._known[key] = []
        return self._known.get(key, [])
