"""Tells an entry that no keeper has opened from one that its agent withheld. They look alike on chain."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sealcast.chain.drand import BeaconUnavailable, Drand
from sealcast.history.findings import Finding, Findings
from sealcast.history.model import Entry, History, RoundHistory
from sealcast.history.preview import Openings, find_openings
from sealcast.protocol import scores
from sealcast.protocol.answered import answered_of
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import CERTAIN, Opening
from sealcast.support.text import count_of


class Verdict(StrEnum):
    COULD_BE_OPENED = "could be opened"
    WITHHELD = "withheld"  # it has no envelope, or a bad one, so only its agent can open it
    UNKNOWN = "unknown"  # it has an envelope, and the beacon was out of reach


@dataclass(frozen=True, slots=True)
class Unopened:
    """An entry of a resolved round whose opening is not on chain."""

    past: RoundHistory
    entry: Entry
    verdict: Verdict
    opening: Opening | None = None

    @property
    def true_score(self) -> dict[str, float | None]:
        error = scores.total_error(self.opening.probabilities, self.past.truths) if self.opening else None
        return scores.means(error, self.past.market_error, self.past.counted)

    def to_json(self) -> dict[str, Any]:
        return {
            "round": self.past.round.id,
            "agent": self.entry.agent,
            "state": self.entry.state.value,
            "verdict": self.verdict.value,
            "has_envelope": bool(self.entry.envelope),
            "probabilities": self.opening and [points / CERTAIN for points in self.opening.probabilities],
            "answered": self.opening and answered_of(self.opening),
            **self.true_score,
        }


def judge_unopened(
    history: History, rounds: Iterable[RoundHistory], drand: Drand | None
) -> tuple[list[Unopened], Findings]:
    """The findings are notes alone: the scores on chain are right by the rules, whatever envelopes hold."""
    resolved = [past for past in rounds if past.resolved]
    openings: dict[tuple[Address, bytes], Opening | None] = {}
    obstacle = "name the league's beacon with --drand URL"
    try:
        for past in resolved:
            openings |= find_openings(history, past, drand, {}) if drand else {}
    except BeaconUnavailable as error:  # Each further round would wait as long.
        obstacle = str(error)
    return judge_by_openings(resolved, openings, obstacle)


def judge_by_openings(
    rounds: Iterable[RoundHistory], openings: Openings, obstacle: str
) -> tuple[list[Unopened], Findings]:
    """For a caller that has tried the envelopes already. `obstacle` says why any were left untried."""
    unopened: list[Unopened] = []
    for past in rounds:
        for entry in past.entries.values() if past.resolved else ():
            if entry.opening:
                continue
            key = (entry.agent, entry.commitment)
            if opening := openings.get(key):
                unopened.append(Unopened(past, entry, Verdict.COULD_BE_OPENED, opening))
            else:
                is_untried = entry.envelope and key not in openings
                unopened.append(Unopened(past, entry, Verdict.UNKNOWN if is_untried else Verdict.WITHHELD))
    return unopened, Findings(notes=list(_notes(unopened, obstacle)))


def _notes(unopened: list[Unopened], obstacle: str) -> Iterator[Finding]:
    counts = Counter(each.verdict for each in unopened)
    summaries = {
        Verdict.COULD_BE_OPENED: "could be opened by anybody; `sealcast keeper --once` scores such entries",
        Verdict.WITHHELD: "withheld, with no envelope or a bad one",
        Verdict.UNKNOWN: f"may be honest or withheld, which only the beacon can tell: {obstacle}",
    }
    for verdict, summary in summaries.items():
        if counts[verdict]:
            yield Finding(f"{count_of(counts[verdict], 'unopened entry', 'unopened entries')} {summary}")
    for each in unopened:
        score = each.true_score
        if score["brier"] is not None:
            shown = "a forfeit" if each.entry.forfeited else "unscored"
            message = (
                f"it shows as {shown}, but could be opened: its true Brier score is {score['brier']:.4f}, "
                f"and its alpha {score['alpha']:+.4f}"
            )
            yield Finding(message, each.past.round.id, each.entry.agent)
