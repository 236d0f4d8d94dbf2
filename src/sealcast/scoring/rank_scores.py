"""What orders a board. No penalty depends on how bold a forecast is, so nobody gains by shading one."""

from typing import NamedTuple

import numpy as np

from sealcast.scoring import inference
from sealcast.scoring.correlation import luck_of
from sealcast.scoring.predictions import Codes, Flags, Floats, Predictions
from sealcast.scoring.ranking import BEARABLE_LUCK, SMALL_SAMPLE, Baseline, Ranking
from sealcast.scoring.totals import Totals, totals


class RankScores(NamedTuple):
    """One item for each of the roster. A score is minus infinity where there is nothing to rank."""

    scores: Floats
    is_small: Flags
    events: Codes
    event_alpha: Floats


def rank_scores(table: Predictions, sums: Totals, ranking: Ranking) -> RankScores:
    """`sums` are the table's, by agent."""
    own = _of_table(table, sums, ranking)
    if table.completed is None:
        return own
    with_all = _of_table(table.completed, _by_agent(table.completed, ranking), ranking)
    return own._replace(scores=np.minimum(own.scores, with_all.scores))


def _of_table(table: Predictions, sums: Totals, ranking: Ranking) -> RankScores:
    if not ranking.settings.counts_questions:
        scores = _scores(sums.alpha, sums.predictions)
        return RankScores(scores, sums.predictions < SMALL_SAMPLE, sums.events, sums.event_alpha)
    counted = sums if (rows := _counted(table)) is table else _by_agent(rows, ranking)
    events = counted.events
    if luck := luck_of(rows):
        events = (events / np.maximum(1, luck.factor / BEARABLE_LUCK)).astype(np.int64)
    is_small = events < SMALL_SAMPLE
    # By events, or some addresses could cover every outcome of a few heavy ones, and copy the other prices.
    alpha = counted.event_alpha
    if not table.is_self_reported:
        # Later askings count here, so answering only the lost events again would dilute their losses.
        alpha = np.minimum(alpha, counted.alpha)
    large = _scores(alpha, events)
    scores = np.where(is_small, _scores(sums.alpha, sums.questions), large)
    return RankScores(scores, is_small, events, counted.event_alpha)


def _counted(table: Predictions) -> Predictions:
    """The rows that make a sample large: none that could be copied, and no easy ones beside a market's."""
    table = table.first_askings()
    if table.baseline is Baseline.MIXED:
        markets = table.against(Baseline.MARKET)
        if np.count_nonzero(np.bincount(markets.event)) >= SMALL_SAMPLE:
            return markets
    return table


def _scores(alpha: Floats, sample: Codes) -> Floats:
    with np.errstate(divide="ignore"):
        return inference.rank_score(np.nan_to_num(alpha), sample.astype(np.float64))


def _by_agent(table: Predictions, ranking: Ranking) -> Totals:
    return totals(table, table.agent, len(table.roster), ranking=ranking)
