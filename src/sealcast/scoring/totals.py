"""Each prediction's score, and sums of scores over groups of predictions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import starmap
from typing import Any, TypeVar

import numpy as np

from sealcast.protocol.questions import QuestionKind
from sealcast.scoring import inference
from sealcast.scoring.inference import RoundSums
from sealcast.scoring.predictions import Answer, Codes, Flags, Floats, Predictions, pair_codes, pairs_in
from sealcast.scoring.ranking import DEFAULT_RANKING, Ranking

Row = TypeVar("Row")


@dataclass(frozen=True)
class Scores:
    """One item per prediction. `stake` runs from 0 to the table's `scale`, and losses to its square."""

    loss: Floats
    market_loss: Floats
    # Half the range that the prediction's alpha could take, as known before the outcome. The legs of
    # a question share the half range of their sum.
    stake: Floats

    @property
    def alpha(self) -> Floats:
        return self.market_loss - self.loss


@dataclass(frozen=True)
class Totals:
    """One item per group, NaN where the group is too small for the figure."""

    predictions: Codes
    rounds_scored: Codes
    forfeits: Codes
    brier: Floats
    market_brier: Floats
    alpha: Floats
    alpha_low: Floats
    alpha_high: Floats
    standard_error: Floats
    clustered_standard_error: Floats
    closed_form_variance: Floats
    total_alpha: Floats
    floored_variance: Floats
    verdict_variance: Floats
    questions: Codes
    events: Codes
    event_alpha: Floats
    question_brier: Floats
    question_alpha: Floats
    answered: list[int | None]  # None where no entry says what it answered
    filled_in: Codes
    unanswered_questions: Codes

    def records(self, *names: str) -> list[dict[str, Any]]:
        """JSON-ready, with the named figures or else all."""
        chosen = names or tuple(vars(self))
        return records({name: getattr(self, name) for name in chosen})

    def figures_of(self, shape: type) -> list[dict[str, Any]]:
        """Those that a dataclass has fields for."""
        return self.records(*(name for name in vars(self) if name in shape.__annotations__))


def records(columns: dict[str, Any]) -> list[dict[str, Any]]:
    """Columns of equal length as rows, with None for NaN."""
    return [dict(zip(columns, row, strict=True)) for row in _rows(columns.values())]


def rows_of(shape: type[Row], **columns: Any) -> list[Row]:
    """As `records`, with each row an instance of a dataclass."""
    return list(starmap(shape, _rows(columns[name] for name in vars(shape)["__match_args__"])))


def _rows(columns: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    lists = [column.tolist() if isinstance(column, np.ndarray) else column for column in columns]
    return zip(*([None if value != value else value for value in values] for values in lists), strict=True)


def score(table: Predictions, ranking: Ranking = DEFAULT_RANKING) -> Scores:
    truth, forfeits = table.outcome * float(table.scale), np.flatnonzero(table.forfeited)
    is_grouped = table.questions is not None and ranking.settings.shares_stakes
    stake = _shared_stakes(table) if is_grouped else np.abs(table.forecast - table.price)
    stake = stake.astype(np.float64, copy=False)
    stake[forfeits] = np.maximum(table.price[forfeits], table.scale - table.price[forfeits])
    loss = (table.forecast - truth) ** 2
    loss[forfeits] = table.scale**2
    return Scores(loss, (table.price - truth) ** 2, stake)


def answers_in_order(table: Predictions) -> tuple[Codes, Codes]:
    """For a grouped table: its rows by agent, question and leg, and where each agent's question starts."""
    assert table.question is not None and table.leg is not None
    answer = pair_codes(table.agent, table.question)
    order = np.lexsort((table.leg, answer))
    return order, np.flatnonzero(np.diff(answer[order], prepend=-1))


def _shared_stakes(table: Predictions) -> Floats:
    """A question's summed alpha is a constant plus twice the departures on the legs that come true."""
    assert table.questions and table.question is not None
    order, starts = answers_in_order(table)
    question, legs = table.question[order[starts]], np.diff(starts, append=len(table))
    departure = (table.forecast - table.price)[order]
    # One option comes true. Of thresholds, one and all above it do, which has the range of the running sum.
    running = np.cumsum(departure)
    running -= np.repeat((running - departure)[starts], legs)
    is_numeric = table.questions.are(QuestionKind.THRESHOLDS)[question]
    swings = np.where(np.repeat(is_numeric, legs), running, departure)
    high, low = np.maximum.reduceat(swings, starts), np.minimum.reduceat(swings, starts)
    must_win = table.questions.are(QuestionKind.ONE_OF)[question] & (legs == table.questions.sizes[question])
    ranges = np.where(must_win, high - low, np.maximum(high, 0) - np.minimum(low, 0))
    stakes = np.empty(len(table))
    stakes[order] = np.repeat(ranges / legs, legs)
    return stakes


def sum_by(group: Codes, values: Any, groups: int = 0) -> Floats:
    """Exact for whole numbers whose sum stays under 2^53: 90 million squared basis-point errors."""
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


def cells(group: Codes, within: Codes) -> tuple[Codes, Codes]:
    """Splits groups further: each row's cell, and each cell's group."""
    cell, groups, _ = pairs_in(group, within)
    return cell, groups


def variance_if_market_is_right(table: Predictions) -> Floats:
    """4 q (1 - q) d^2, with the price as q. A forfeit's alpha moves only with the market's own loss."""
    price = table.price / table.scale
    swing = 2 * (table.forecast / table.scale - price)
    swing[table.forfeited] = 1 - 2 * price[table.forfeited]
    result: Floats = (1 - price) * price * np.square(swing, out=swing)
    return result


def totals(
    table: Predictions,
    group: Codes,
    groups: int,
    scores: Scores | None = None,
    ranking: Ranking = DEFAULT_RANKING,
) -> Totals:
    """Each array of the table's length is let go once it is summed: at ten million rows, one is 80 MB."""
    unit, group = float(table.scale**2), group.astype(np.intp, copy=False)
    closed_form = sum_by(group, variance_if_market_is_right(table), groups)
    scores = scores or score(table, ranking)
    market_loss = sum_by(group, scores.market_loss, groups)
    alphas, stakes = scores.alpha, scores.stake
    count = np.bincount(group, minlength=groups)
    total, loss = sum_by(group, alphas, groups), sum_by(group, scores.loss, groups)
    del scores
    questions = (
        count if table.question is None else np.bincount(cells(group, table.question)[1], None, groups)
    )

    event_cell, event_group = cells(group, table.event)
    floor = sum_by(event_group, sum_by(event_cell, stakes) ** 2, groups) / unit
    events = np.bincount(event_group, minlength=groups)
    by_event = total
    if len(event_group) < len(table):
        by_event = sum_by(event_group, sum_by(event_cell, alphas) / np.bincount(event_cell), groups)
    del event_cell, event_group, stakes
    round_cell, round_group = cells(group, table.round)
    rounds = np.bincount(round_group, minlength=groups)

    def floored_variance(counted: Flags | None) -> Floats:
        summed = sum_by(round_cell, alphas if counted is None else alphas * counted) / unit
        terms = RoundSums.terms(summed, sum_by(round_cell, counted))
        sums = RoundSums(*(sum_by(round_group, term, groups) for term in terms))
        return np.maximum(floor, sums.variance(ranking))

    # The verdict's variance counts forfeits. Otherwise an agent could pass by forfeiting a bad round.
    verdict_variance = floored_variance(None)
    # A forfeit is a penalty and not noise, so it stays out of the observed variance.
    variance = floored_variance(~table.forfeited) if table.forfeited.any() else verdict_variance
    is_forfeit = np.zeros(len(round_group), np.bool_)
    is_forfeit[round_cell[table.forfeited]] = True

    with np.errstate(divide="ignore", invalid="ignore"):
        alpha = total / (count * unit)
        residuals = alphas / unit
        residuals -= alpha.take(group)
        round_squares = sum_by(round_group, sum_by(round_cell, residuals) ** 2, groups)
        low, high = inference.interval(alpha, variance, count.astype(np.float64), ranking)
        return Totals(
            predictions=count,
            rounds_scored=rounds,
            forfeits=np.bincount(round_group[is_forfeit], minlength=groups),
            brier=loss / (count * unit),
            market_brier=market_loss / (count * unit),
            alpha=alpha,
            alpha_low=low,
            alpha_high=high,
            standard_error=np.sqrt(sum_by(group, residuals**2, groups) / _less_one(count) / count),
            clustered_standard_error=np.sqrt(round_squares * rounds / _less_one(rounds)) / count,
            closed_form_variance=closed_form / count,
            total_alpha=total / unit,
            floored_variance=variance,
            verdict_variance=verdict_variance,
            questions=questions,
            events=events,
            event_alpha=by_event / (events * unit),
            question_brier=loss / (questions * unit),
            question_alpha=total / (questions * unit),
            answered=count_answered(table, group, groups),
            filled_in=np.bincount(group[table.filled_in], minlength=groups),
            unanswered_questions=_count_unanswered(table, group, groups),
        )


def overall(table: Predictions, scores: Scores | None = None, ranking: Ranking = DEFAULT_RANKING) -> Totals:
    return totals(table, np.zeros(len(table), np.int32), 1, scores, ranking)


def count_answered(table: Predictions, group: Codes, groups: int) -> list[int | None]:
    """How many of each group's predictions are its agent's own. None if no entry among them says."""
    own: list[int | None] = (
        np.bincount(group, minlength=groups) - np.bincount(group[~table.is_own], minlength=groups)
    ).tolist()
    if table.answered is None:
        return own
    declared = sum_by(group, (table.answered != Answer.UNDECLARED) & ~table.forfeited, groups).tolist()
    return [count if says or not count else None for count, says in zip(own, declared, strict=True)]


def in_answered_questions(table: Predictions) -> Flags:
    """The rows of each question of which the agent gave at least one leg. Forfeits are among them."""
    if table.question is None:
        return ~table.filled_in
    answer, _ = cells(table.agent, table.question)
    result: Flags = (sum_by(answer, ~table.filled_in) > 0)[answer]
    return result


def _count_unanswered(table: Predictions, group: Codes, groups: int) -> Codes:
    """The questions of which every leg was filled in."""
    rows = table.filled_in
    if table.question is None or not rows.any():
        return np.bincount(group[rows], minlength=groups)
    answer, answer_group = cells(group, table.question)
    return np.bincount(answer_group[sum_by(answer, ~rows) == 0], minlength=groups)


def _less_one(count: Codes) -> Floats:
    return np.where(count > 1, count - 1, np.nan)
