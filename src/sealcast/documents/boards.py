"""The shapes of the board, an agent's report and a comparison.

`sealcast.scoring` writes these as plain dictionaries, which are public and quick to build for thousands of
agents. The models here describe them, and the API's tests hold the two together.
"""

from typing import Literal

from pydantic import Field

from sealcast.documents.common import Document, Json, Means
from sealcast.documents.credential import LoggedCredential

# Why an interval shows no difference.
Undecided = Literal["too little evidence", "too close"]


class MeansWithInterval(Means):
    predictions: int
    alpha_low: float | None
    alpha_high: float | None
    answered: int | None = Field(description="Predictions that the agent says it made. Null if undeclared.")


class RankedAgent(MeansWithInterval):
    rank: int | None = Field(description="Null for an agent of a replay that answered nothing.")
    name: str
    address: str | None = Field(description="Null in a table that gives none.")
    rank_score: float | None
    beats_market: bool
    qualified: bool
    small_sample: bool
    standard_error: float | None
    clustered_standard_error: float | None
    closed_form_variance: float | None
    e_value: float
    rounds_scored: int
    rounds_entered: int
    rounds_pending: int
    rounds_unsettled: int
    share_of_rounds: float
    forfeits: int
    questions: int
    question_brier: float | None
    question_alpha: float | None
    filled_in: int
    later_alpha: float | None = Field(description="Against later prices. An early sign, which never ranks.")
    later_questions: int
    later_standard_error: float | None
    undecided: Undecided | None


class Scope(Document):
    """Which predictions were counted."""

    window: str
    category: str | None
    baseline: str = Field(description="What alpha is measured against: market, even odds or random walk.")


class BoardDocument(Scope):
    agents: list[RankedAgent]
    categories: list[str]
    as_of: str | None
    predictions: int
    rounds: int
    rounds_scored: int
    rounds_pending: int
    latest_pending_rounds: list[str]
    left_out: dict[str, int]
    beating_market: int
    conclusion: str
    ranking: Json = Field(description="The ranking contract: its version, constants and rules.")


class CategoryRow(MeansWithInterval):
    category: str


class ResolvedRound(Document):
    round: str
    resolved_at: str | None
    predictions: int


class RoundRow(ResolvedRound, Means):
    forfeited: bool
    answered: int | None


class RunningAlpha(ResolvedRound):
    """The totals after one round."""

    total_alpha: float
    alpha: float
    alpha_low: float
    alpha_high: float


class Bin(Document):
    low: float
    high: float
    predictions: int


class ReliabilityBin(Bin):
    forecast: float
    observed: float


class Decomposition(Document):
    """The terms of the Brier score under two methods, for `agent` and for `market`."""

    predictions: int
    murphy: dict[str, dict[str, float]]
    corp: dict[str, dict[str, float]]


class AgentReport(RankedAgent, Scope):
    diagnosis: str | None
    alpha_split: dict[str, dict[str, float]] | None
    decomposition: Decomposition | None
    reliability_diagram: dict[str, list[ReliabilityBin]]
    alpha_histogram: list[Bin]
    categories: list[CategoryRow]
    cumulative: list[RunningAlpha]
    per_round: list[RoundRow]
    credential: LoggedCredential | None


class ComparedAgent(Means):
    name: str
    address: str | None = Field(description="Null in a table that gives none.")
    forfeits: int
    answered: int | None
    filled_in: int


class Difference(Document):
    """The first agent's lead in Brier score, with its interval."""

    difference: float | None
    difference_low: float | None
    difference_high: float | None


class RunningDifference(ResolvedRound, Difference):
    total_difference: float


class Comparison(Difference):
    first: ComparedAgent
    second: ComparedAgent
    rounds: int
    predictions: int
    standard_error: float | None
    clustered_standard_error: float | None
    better: Literal["first", "second"] | None
    undecided: Undecided | None
    baseline: str
    ranking_version: str
    rounds_won: int
    rounds_lost: int
    rounds_tied: int
    cumulative: list[RunningDifference]
