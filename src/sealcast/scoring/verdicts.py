"""Who has been shown to have an edge, over what, and what a board must say against itself."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sealcast.scoring import inference
from sealcast.scoring.predictions import Flags, Floats, Predictions
from sealcast.scoring.ranking import BASELINES, Baseline, Ranking
from sealcast.scoring.totals import Totals


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One item for each of the roster."""

    log_e_values: Floats
    is_waiting: Flags
    has_edge: Flags


def judge(table: Predictions, whole: Totals, ranking: Ranking) -> Verdicts:
    """On the whole record. With a test for each window and category, some agents would pass by luck."""
    log_e_values = inference.log_e_value(whole.total_alpha, whole.verdict_variance)
    # An agent with an unsettled entry gets no verdict: it may have settled its wins and held back a loss.
    is_waiting = _has_unsettled(table)
    shares = inference.error_shares(len(table.roster), table.first_deadlines, ranking)
    counted = np.where(is_waiting | table.unranked, -np.inf, log_e_values)
    return Verdicts(log_e_values, is_waiting, inference.verdicts(counted, shares, ranking))


def beaten(table: Predictions, winners: Flags) -> str:
    """What those agents beat, and who vouches for it: "the market (prices not audited)"."""
    return _named(table, list(table.count_baselines(winners[table.agent])))


def beaten_by_each(table: Predictions, has_edge: Flags) -> dict[int, str]:
    """By place in the roster. Each names the baselines of that agent's own predictions."""
    winners = np.flatnonzero(has_edge).tolist()
    if table.baselines is None:
        return dict.fromkeys(winners, _named(table, [table.baseline]))
    met = np.zeros((len(table.roster), len(BASELINES)), np.bool_)
    met[table.agent, table.baselines] = True
    return {
        agent: _named(table, [BASELINES[code] for code in np.flatnonzero(met[agent])]) for agent in winners
    }


def cautions(table: Predictions, ranking: Ranking) -> Iterator[str]:
    """The ways in which this very board could flatter somebody."""
    if Baseline.PRIOR in table.count_baselines():
        yield "A prior is the operator's own guess. A poor one is easy to beat, and no audit can check it."


def _named(table: Predictions, kinds: list[Baseline]) -> str:
    *others, last = (kind.the for kind in kinds)
    names = f"a mix of {', '.join(others)} and {last}" if others else last
    if kinds == [Baseline.EVEN_ODDS]:
        return f"{names} (no prices to audit)"
    is_audited = table.prices_audited and Baseline.PRIOR not in kinds
    return f"{names} (prices {'' if is_audited else 'not '}audited)"


def _has_unsettled(table: Predictions) -> Flags:
    return np.array([entrant.rounds_unsettled > 0 for entrant in table.roster], np.bool_)
