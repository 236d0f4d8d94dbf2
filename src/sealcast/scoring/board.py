"""The leaderboard, sorted by the ranking contract."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sealcast.errors import BadInput
from sealcast.scoring import inference, verdicts
from sealcast.scoring.cautions import cautions
from sealcast.scoring.later import later_figures
from sealcast.scoring.predictions import Predictions, category_name, pair_codes
from sealcast.scoring.rank_scores import rank_scores
from sealcast.scoring.ranking import (
    CLOSE_MARGIN,
    DEFAULT_RANKING,
    QUALIFYING_ROUNDS,
    REFERENCE,
    Ranking,
    Undecided,
    ranking_contract,
    window_start,
)
from sealcast.scoring.totals import overall, totals
from sealcast.support.shapes import about, as_json
from sealcast.support.text import count_of, shorten
from sealcast.support.times import optional_time_text

_LARGEST_LOG_E_VALUE = 700.0
_LISTED_PENDING_ROUNDS = 100


@dataclass(frozen=True)
class BoardRow:
    """A row of the board. Scores are null for an agent with no scored prediction in the window."""

    rank: int | None = field(metadata=about("Null for an agent of a replay that answered nothing."))
    name: str
    address: str | None = field(metadata=about("Null in a table that gives none."))
    predictions: int
    brier: float | None
    market_brier: float | None
    alpha: float | None = field(metadata=about("The baseline's Brier score minus the agent's."))
    alpha_low: float | None
    alpha_high: float | None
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
    answered: int | None = field(
        metadata=about("Predictions that the agent says it made. Null where no entry says.")
    )
    filled_in: int
    later_alpha: float | None = field(
        metadata=about("Against later prices. An early sign, which never ranks.")
    )
    later_questions: int
    later_standard_error: float | None
    undecided: Undecided | None = field(
        metadata=about("Why the interval shows no difference from the baseline.")
    )
    events: int = field(metadata=about("Its questions that count for the sample, with linked ones as one."))
    beats: str | None = field(
        metadata=about("With a verdict: what it beats, and whether those prices were audited.")
    )
    event_alpha: float | None = field(metadata=about("Its alpha, with each of its `events` counted once."))
    unanswered_questions: int = field(metadata=about("Those of `questions` that were wholly filled in."))

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass
class ReferenceRow:
    """A formula that is scored beside the agents, and that a verdict must hold against. It has no rank."""

    name: str
    predictions: int
    brier: float
    market_brier: float
    alpha: float
    alpha_low: float
    alpha_high: float


@dataclass
class Scope:
    """Which predictions were counted."""

    window: str
    category: str | None
    baseline: str = field(
        metadata=about("What alpha is measured against: market, prior, even odds, random walk or mixed.")
    )


@dataclass
class BoardSummary(Scope):
    """What a board says besides its rows."""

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
    baselines: dict[str, int] = field(metadata=about("How many predictions are scored against each kind."))
    prices_audited: bool
    references: list[ReferenceRow]
    cautions: list[str] = field(metadata=about("The ways in which this board could flatter an agent."))
    ranking: dict[str, Any] = field(metadata=about("The ranking contract: its version, constants and rules."))


@dataclass(frozen=True, eq=False)
class Board:
    agents: list[BoardRow]
    window: str
    category: str | None
    categories: list[str]
    # The predictions inside the window and category, and the roster's agents in rank order.
    table: Predictions
    order: list[int]
    ranking: Ranking
    # Of the whole record, whatever the window and category.
    beaten: str
    cautions: list[str]

    def standing(self, agent: int) -> BoardRow:
        """The row of an agent, by its index in the roster."""
        return self._by_roster[agent]

    @cached_property
    def _by_roster(self) -> dict[int, BoardRow]:
        return dict(zip(self.order, self.agents, strict=True))

    @property
    def conclusion(self) -> str:
        if winners := sum(row.beats_market for row in self.agents):
            return f"{count_of(winners, 'agent beats', 'agents beat')} {self.beaten}."
        could_be_ahead = sum(
            row.alpha_high is None or row.alpha_high > CLOSE_MARGIN for row in self.agents if row.rank
        )
        return f"Nobody has been shown to beat {self.beaten}." + (
            f" For {count_of(could_be_ahead, 'agent')} there is too little evidence to tell."
            if could_be_ahead
            else ""
        )

    @property
    def scope(self) -> Scope:
        return Scope(self.window, self.category, self.table.baseline.value)

    def to_dict(self) -> dict[str, Any]:
        table = self.table
        summary = BoardSummary(
            **vars(self.scope),
            categories=self.categories,
            as_of=optional_time_text(table.as_of),
            predictions=len(table),
            rounds=table.rounds,
            rounds_scored=int(np.count_nonzero(np.bincount(table.round))),
            rounds_pending=len(table.pending_rounds),
            latest_pending_rounds=list(table.pending_rounds[-_LISTED_PENDING_ROUNDS:]),
            left_out={"pending": table.pending_predictions, "void": table.void_predictions},
            beating_market=sum(row.beats_market for row in self.agents),
            conclusion=self.conclusion,
            baselines={kind.value: count for kind, count in table.count_baselines().items()},
            prices_audited=table.prices_audited,
            references=_references(table, self.ranking),
            cautions=self.cautions,
            ranking=ranking_contract(self.ranking, table.baseline),
        )
        return {"agents": [row.to_dict() for row in self.agents], **as_json(summary)}

    def csv_rows(self) -> list[dict[str, Any]]:
        """Each row says what it counts, and under which ranking contract."""
        terms = vars(self.scope) | {"ranking": self.ranking.version}
        return [vars(row) | terms for row in self.agents]


def build_board(
    table: Predictions, window: str = "all", category: str | None = None, ranking: str = DEFAULT_RANKING
) -> Board:
    ranking = Ranking.named(ranking)
    if not ranking.settings.reads_feeds:
        table = replace(table, reference=None, completed=None)
    entrants = len(table.roster)
    shown = narrow(table, window, category)
    whole = totals(table, table.agent, entrants, ranking=ranking)
    part = whole if shown is table else totals(shown, shown.agent, entrants, ranking=ranking)

    is_ranked = ~table.unranked
    judged = verdicts.judge(table, whole, ranking)
    winners, is_waiting = np.flatnonzero(judged.beaten.any(axis=1)).tolist(), judged.is_waiting.tolist()
    texts = {agent: verdicts.named(table, judged.beaten[agent]) for agent in winners}
    e_values = np.exp(np.minimum(judged.log_e_values, _LARGEST_LOG_E_VALUE)).tolist()
    ranked = is_ranked.tolist()
    qualified = (is_ranked & (whole.rounds_scored >= QUALIFYING_ROUNDS)).tolist()
    counts_questions = ranking.settings.counts_questions
    ranks = rank_scores(shown, part, ranking)
    scores, is_small = ranks.scores.tolist(), ranks.is_small.tolist()
    figures = replace(part, events=ranks.events, event_alpha=ranks.event_alpha).figures_of(BoardRow)
    later = later_figures(shown.later, entrants)

    def sort_key(agent: int) -> tuple[bool, bool, bool, bool, float, int, str, str]:
        entrant, predictions = table.roster[agent], figures[agent]["predictions"]
        is_held_back = counts_questions and qualified[agent] and is_small[agent]
        tier = (not ranked[agent], not qualified[agent], is_held_back, is_waiting[agent])
        return *tier, -scores[agent], -predictions, entrant.name, entrant.address or ""

    def row(rank: int, agent: int) -> BoardRow:
        entrant, own = table.roster[agent], figures[agent]
        return BoardRow(
            rank=rank if ranked[agent] else None,
            rank_score=scores[agent] if scores[agent] > -np.inf and ranked[agent] else None,
            beats_market=agent in texts,
            beats=texts.get(agent),
            qualified=qualified[agent],
            small_sample=is_small[agent],
            e_value=e_values[agent],
            share_of_rounds=entrant.rounds_entered / max(table.rounds, 1),
            undecided=inference.undecided(own["alpha_low"], own["alpha_high"]),
            **vars(entrant),
            **own,
            **later[agent],
        )

    order = sorted(range(entrants), key=sort_key)
    return Board(
        agents=[row(rank, agent) for rank, agent in enumerate(order, 1)],
        window=window,
        category=None if category is None else category_name(category),
        categories=_categories(table),
        table=shown,
        order=order,
        ranking=ranking,
        beaten=verdicts.named(table, judged.beaten.max(axis=0)) if texts else table.baseline.the,
        cautions=cautions(table, ranking, has_verdict=bool(winners)),
    )


def _references(table: Predictions, ranking: Ranking) -> list[ReferenceRow]:
    """The rule is scored once on each market that anybody was scored on."""
    if table.reference is None or not len(table):
        return []
    rule = replace(table, forecast=table.reference, agent=np.zeros_like(table.agent))
    rule = rule.take(np.unique(pair_codes(table.round, table.market), return_index=True)[1])
    sums = overall(replace(rule, forfeited=np.zeros_like(rule.forfeited)), ranking=ranking)
    return [ReferenceRow(REFERENCE, **sums.figures_of(ReferenceRow)[0])]


def narrow(table: Predictions, window: str = "all", category: str | None = None) -> Predictions:
    """The predictions of one category that resolved inside a window."""
    start = window_start(window, table.as_of or 0.0)
    if table.completed is not None and (start is not None or category is not None):
        completed = narrow(replace(table.completed, as_of=table.as_of), window, category)
        table = replace(table, completed=completed)
    if category is not None:
        name, known = category_name(category), _categories(table)
        if name not in known:
            choices = shorten(", ".join(known), 200) or "none yet"
            raise BadInput(
                f"no scored prediction is in the category {shorten(category)!r}; there are: {choices}"
            )
        code = table.category_names.index(name)
        later = table.later and table.later.take(table.later.category == code)
        table = replace(table.take(table.category == code), later=later)
    if start is not None:
        if untimed := int(np.isnan(table.resolved_at).sum()):
            raise BadInput(
                f"the window {window} goes by resolution time, which {untimed:,} of the predictions lack; "
                "give each a resolved_at"
            )
        later = table.later and table.later.take(table.later.resolved_at >= start)
        table = replace(table.take(table.resolved_at >= start), later=later)
    return table


def _categories(table: Predictions) -> list[str]:
    return sorted(table.category_names[code] for code in np.flatnonzero(np.bincount(table.category)).tolist())
