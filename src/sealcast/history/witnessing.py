"""Which of a league's rounds were witnessed: stamped in time by two outside authorities."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from sealcast.history.model import History, RoundHistory
from sealcast.protocol.rounds import unlock_round
from sealcast.protocol.witness_terms import QUORUM, WitnessTerms
from sealcast.support.text import count_of

EARLY_SECONDS, LATE_SECONDS = 60, 300  # around a deadline
WITNESSED, PARTLY_WITNESSED, NOT_WITNESSED = "witnessed", "partly-witnessed", "not-witnessed"
NOT_THE_ONLY = "Timestamps show that this history existed in time, not that it was the only one."
_PROOF = (
    "A witnessed round's entries were sealed within five minutes of its deadline, and its baseline was fixed "
    f"before they could be read. {NOT_THE_ONLY} "
    "`sealcast verify` also compares it with what your own agent was shown."
)
MEANINGS = {
    WITNESSED: _PROOF,
    PARTLY_WITNESSED: f"The rest keep their scores, on the owner's word. {_PROOF}",
    NOT_WITNESSED: "Its scores, and its having no other rounds, rest on its owner's word.",
}
OWN_BEACON = "its envelopes are not sealed to drand, so its owner could read them early"


class Sighting(NamedTuple):
    """An authority saw the league's first `logs` logs at that time."""

    time: int
    logs: int
    authority: str


class Need(NamedTuple):
    """Two authorities must each see the first `logs` logs, at some time from `earliest` to `latest`."""

    what: str
    logs: int
    earliest: int
    latest: int

    def met_by(self, sightings: Sequence[Sighting]) -> set[str]:
        """The authorities that did. `sightings` are in order of time."""
        start = bisect_left(sightings, self.earliest, key=attrgetter("time"))
        stop = bisect_right(sightings, self.latest, key=attrgetter("time"))
        return {each.authority for each in sightings[start:stop] if each.logs >= self.logs}


@dataclass(frozen=True)
class Witnessing:
    """Of the rounds whose time for stamps is over, or that have theirs already."""

    scheduled: int
    witnessed: int
    void: int  # of the witnessed, those that were void or skipped
    authorities: Sequence[str]  # whose stamps hold
    is_locked: bool  # whether the league's beacon is the pinned one
    stamps: int  # how many hold, counting each authority's
    # By id, each round that was opened, with why it is not witnessed, or None if it is.
    rounds: Mapping[int, str | None] = field(default_factory=dict)

    @property
    def label(self) -> str | None:
        if not self.scheduled:
            return None
        if self.witnessed == self.scheduled:
            return WITNESSED
        return PARTLY_WITNESSED if self.witnessed else NOT_WITNESSED

    @property
    def count(self) -> str:
        return f"witnessed {self.witnessed:,} of {count_of(self.scheduled, 'scheduled round')}"

    def __str__(self) -> str:
        return self.count + (f", {self.void:,} of them void or skipped" if self.void else "")


def unlock_of(history: History, deadline: int) -> int:
    terms = history.league.terms
    return terms.beacon.time_of(unlock_round(terms.timing, terms.beacon, deadline))


def entries_need(history: History, past: RoundHistory) -> Need:
    last = max([past.opened.block, *(batch[0].committed.block for batch in past.batches.values())])
    logs, deadline = (
        bisect_right(history.logs, last, key=attrgetter("block")),
        past.round.schedule.commit_deadline,
    )
    return Need("its entries", logs, deadline - EARLY_SECONDS, deadline + LATE_SECONDS)


def needs_of(history: History, deadline: int, past: RoundHistory | None) -> Iterator[Need]:
    """What makes a round witnessed. With no `past`, none was opened for that deadline."""
    logs, unlock = history.logs, unlock_of(history, deadline)
    if past and past.baseline:
        yield entries_need(history, past)
        priced = bisect_right(logs, past.baseline.block, key=attrgetter("block"))
        yield Need("its baseline", priced, deadline - EARLY_SECONDS, unlock - 1)
    else:
        # After the unlock, its owner could have seen the forecasts and then done away with it.
        closed = deadline + history.league.terms.timing.baseline_window
        yield Need("its being void", bisect_left(logs, closed, key=attrgetter("time")), closed, unlock - 1)


def witnessing_of(
    history: History, terms: WitnessTerms, sightings: Sequence[Sighting], *, is_locked: bool
) -> Witnessing:
    """`sightings` are in order of time. `is_locked` is whether the league's beacon is the pinned one."""
    timing = history.league.terms.timing
    # A stamp shows how late it is, even if the chain's clock is held back.
    now = max(history.time, sightings[-1].time if sightings else 0)

    def flaw(deadline: int, past: RoundHistory | None) -> str | None:
        unmet = (each for each in needs_of(history, deadline, past) if len(each.met_by(sightings)) < QUORUM)
        need = next(unmet, None)
        return OWN_BEACON if not is_locked else need and f"two authorities did not stamp {need.what} in time"

    rounds, opened, void = {}, set(), 0
    for round_id, past in history.rounds.items():
        opened.add(deadline := past.round.schedule.commit_deadline)
        if (why := flaw(deadline, past)) is None or now >= unlock_of(history, deadline):
            rounds[round_id] = why
            void += why is None and (not past.baseline or past.drops_every_market)

    # A schedule may hold millions of deadlines, so only those near a stamp are looked at.
    over = terms.deadlines_until(now - timing.baseline_window - timing.unlock_delay)
    shown = {deadline for each in sightings for deadline in just_missed(history, terms, each.time)}
    skipped = {deadline for deadline in shown - opened if flaw(deadline, None) is None}
    unseen = len(over) - sum(deadline in over for deadline in opened | skipped)
    witnessed = sum(why is None for why in rounds.values()) + len(skipped)
    authorities = sorted({each.authority for each in sightings})
    return Witnessing(
        len(rounds) + len(skipped) + unseen,
        witnessed,
        void + len(skipped),
        authorities,
        is_locked,
        len(sightings),
        rounds,
    )


def just_missed(history: History, terms: WitnessTerms, time: int) -> range:
    """The scheduled deadlines for which, at that time, a stamp could show that there is no round."""
    league = history.league.terms
    closed = time - league.timing.baseline_window
    passed = terms.deadlines_until(closed)
    return passed[bisect_left(passed, closed - league.timing.unlock_delay - league.beacon.period) :]
