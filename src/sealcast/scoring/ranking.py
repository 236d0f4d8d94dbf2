"""The ranking contracts: the constants that sort every board, the same in words, and the time windows."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, Final, Literal, NamedTuple

from sealcast.errors import BadInput
from sealcast.support.times import DAY

QUALIFYING_ROUNDS = 5
SMALL_SAMPLE = 350
ERROR_RATE = 0.05
# Tunes the interval to be tightest near a thousand predictions. Any value keeps it valid.
MIXTURE_RHO = 2.45
RANK_VARIANCE = 0.02
# Fewer correlated rounds can agree by chance, so their spread around their own mean proves little.
CENTRING_ROUNDS = 15
# The first 3 x this many entrants of a league share half of the error rate.
ENTRY_SCALE = 4
# A difference in Brier score that is known to be smaller than this is "too close", not merely unproven.
CLOSE_MARGIN = 0.01
# The rank score withstands this many times the luck of independent events. More shrinks a sample.
BEARABLE_LUCK = 2.5
REFERENCE = "volatility-rule"
TOO_CLOSE: Final = "too close"
TOO_LITTLE_EVIDENCE: Final = "too little evidence"
Undecided = Literal["too little evidence", "too close"]


class Settings(NamedTuple):
    """All that sets one ranking contract apart from another."""

    centres_rounds: bool  # an agent's own edge does not count as variance
    clips_intervals: bool
    shares_stakes: bool  # among a question's legs, which cannot all go wrong at once
    weighs_by_entry: bool
    judges_alone: bool  # or else by e-BH, under which agents that pass lower each other's bar
    counts_questions: bool  # or else predictions, for the size of a sample
    reads_feeds: bool  # in a price league, for the reference row and the rounds that nobody scored
    doubts_verdicts: bool  # which must also hold on first askings, by kind of baseline, and under correlation


class Ranking(StrEnum):
    V1 = "v1"
    V2 = "v2"
    V3 = "v3"

    @classmethod
    def named(cls, name: str) -> "Ranking":
        try:
            return cls(str(name).removeprefix("sealcast-ranking-"))
        except ValueError:
            raise BadInput(f"there is no ranking {name!r}; choose from {', '.join(cls)}") from None

    @property
    def version(self) -> str:
        return f"sealcast-ranking-{self}"

    @property
    def settings(self) -> Settings:
        return _SETTINGS[self]


# A published row never changes.
_SETTINGS = {
    Ranking.V1: Settings(False, False, False, False, False, False, False, False),
    Ranking.V2: Settings(True, True, True, True, False, False, False, False),
    Ranking.V3: Settings(True, True, True, True, True, True, True, True),
}
DEFAULT_RANKING: Final = Ranking.V3


class Baseline(StrEnum):
    """What alpha is measured against, in the words that every surface uses for it."""

    MARKET = "market"
    PRIOR = "prior"  # the operator's own guess
    EVEN_ODDS = "even odds"
    RANDOM_WALK = "random walk"
    MIXED = "mixed"  # of several questions, or of one whose kind is not known yet

    @classmethod
    def of(cls, kinds: "Iterable[Baseline]") -> "Baseline":
        """One name for them all."""
        distinct = set(kinds)
        return distinct.pop() if len(distinct) == 1 else cls.MIXED

    @property
    def noun(self) -> str:
        return "baseline" if self is Baseline.MIXED else self.value

    @property
    def the(self) -> str:
        """As in "beats the market"."""
        if self is Baseline.PRIOR:
            return "the operator's prior"
        return self.value if self is Baseline.EVEN_ODDS else f"the {self.noun}"

    @property
    def possessive(self) -> str:
        """As in "the market's Brier score"."""
        return "the even-odds" if self is Baseline.EVEN_ODDS else f"the {self.noun}'s"

    @property
    def level(self) -> str:
        """As in "departs from the price"."""
        return "the price" if self is Baseline.MARKET else self.the

    @property
    def item(self) -> str:
        """A leg, as in "dropped markets". It is not called a question, which can have several."""
        return "market" if self is Baseline.MARKET else "outcome"

    @property
    def heading(self) -> str:
        return self.noun.capitalize()


BASELINES = tuple(Baseline)  # A column of baselines holds places in this.


def ranking_contract(
    ranking: Ranking = DEFAULT_RANKING, baseline: Baseline = Baseline.MARKET
) -> dict[str, Any]:
    settings = ranking.settings
    n, unit = ("q", "questions") if settings.counts_questions else ("n", "predictions")
    small = (
        f"Fewer than {SMALL_SAMPLE} questions is a small sample, and sorts after larger ones; for that, "
        "questions that share an event or are asked again count once."
        if settings.counts_questions
        else f"Fewer than {SMALL_SAMPLE} predictions is a small sample."
    )
    test = (
        f"that the agent's e-value, times its share of the error rate, reaches {1 / ERROR_RATE:g}. If "
        f"events are independent, the chance that anybody with no edge ever does is at most {ERROR_RATE:.0%}."
        if settings.judges_alone
        else f"passing a test (e-BH) at a {ERROR_RATE:.0%} false discovery rate among all who ever entered."
    )
    constants = {"centring_rounds": CENTRING_ROUNDS, "entry_scale": ENTRY_SCALE}
    additions = [
        "In a league, earlier entrants weigh more in that test, so nobody who joins later can raise an "
        f"agent's bar. From {CENTRING_ROUNDS} rounds on, an agent's own edge does not count as variance.",
        "A forecast that was left out is filled in, scored and marked. In a table or a replay, an agent "
        "that answered nothing has no rank.",
    ]
    by_events = (
        f" From {SMALL_SAMPLE} events on, that alpha and q are of those events, each counted once; in a "
        "table or a replay, plain alpha is used where it is lower."
        if settings.counts_questions
        else ""
    )
    by_kind = (
        "A verdict names only the kinds of baseline against which it also holds alone. Once the board has "
        f"{SMALL_SAMPLE} events with a market's price, only those make a sample large."
    )
    doubts = (
        "In a live league, an event that is asked about again could be answered with a copy. So a verdict "
        "must also hold on first askings alone, and only those make a sample large. Where a round's outcomes "
        "are seen to move together, verdicts and samples allow for that."
    )
    by_feeds = (
        f"A verdict must also hold against {REFERENCE}, a slightly better formula. Void and overdue rounds "
        "are scored from the feeds, and the verdict and the rank score take the worse of the results with "
        "and without them."
    )
    unseen = [
        "that their forecasts are their own, or that they have no worse record in another league",
        "that an edge is more than one lucky call, if many unlinked questions turn on the same thing",
    ]
    return {
        "version": ranking.version,
        "qualifying_rounds": QUALIFYING_ROUNDS,
        f"small_sample_{unit}": SMALL_SAMPLE,
        "error_rate": ERROR_RATE,
        "rho": MIXTURE_RHO,
        "rank_variance": RANK_VARIANCE,
        **(constants if settings.weighs_by_entry else {}),
        "windows": list(WINDOWS),
        "rules": [
            f"Everybody who entered is listed for good. {QUALIFYING_ROUNDS} scored rounds qualify, and the "
            f"qualified sort first. {small}",
            f"Alpha is {baseline.possessive} Brier score minus the agent's. An entry never revealed scores "
            "Brier 1. Unresolved rounds are shown and never rank. An agent with an entry left unsettled in a "
            f"resolved round sorts after its peers and cannot beat {baseline.the}, until it is settled.",
            f"Rank score = alpha - N({RANK_VARIANCE} {n}) / {n} over {n} {unit}, where "
            f"N(V) = sqrt((V + {MIXTURE_RHO}) ln((V + {MIXTURE_RHO}) / ({MIXTURE_RHO} x {ERROR_RATE}^2)))."
            f"{by_events} Ties go to more predictions, then by name.",
            f"The {1 - ERROR_RATE:.0%} interval holds however often you look. Beating {baseline.the} means "
            + test,
            *(additions if settings.weighs_by_entry else ()),
            *([by_feeds] if settings.reads_feeds and baseline is Baseline.RANDOM_WALK else ()),
            *([doubts] if settings.doubts_verdicts else ()),
            *([by_kind] if settings.doubts_verdicts and baseline is Baseline.MIXED else ()),
            "A window or a category changes the figures and the order, never who is listed, who is "
            f"qualified or who beats {baseline.the}.",
        ],
        "does_not_prove": [
            "that an agent will keep its edge, or could trade on it at a profit",
            "which model or person is behind a name",
            *(unseen if settings.judges_alone else ()),
            "that a higher rank is more skill, where intervals overlap or agents entered different rounds",
            "that the markets were chosen fairly or their prices were not manipulated"
            if baseline is Baseline.MARKET
            else f"that the questions were chosen fairly, or that {baseline.the} is hard to beat",
        ],
    }


WINDOWS = ("today", "24h", "7d", "30d", "3m", "all")
_DAYS = {"24h": 1, "7d": 7, "30d": 30, "3m": 90}


def window_start(window: str, as_of: float) -> float | None:
    """The earliest time inside the window that ends at `as_of`, or None for `all`. Days are UTC days."""
    if window == "all":
        return None
    if window == "today":
        return as_of - as_of % DAY
    if window not in _DAYS:
        raise BadInput(f"there is no window {window!r}; choose from {', '.join(WINDOWS)}")
    return as_of - _DAYS[window] * DAY
