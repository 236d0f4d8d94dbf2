"""Who has been shown to have an edge, over what, and what a board must say against itself."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from sealcast.scoring import inference
from sealcast.scoring.predictions import Flags, Floats, Predictions
from sealcast.scoring.ranking import BASELINES, REFERENCE, Baseline, Ranking
from sealcast.scoring.totals import Totals, totals
from sealcast.support.text import count_of

_BLIND_NAMED = 10


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One item for each of the roster."""

    log_e_values: Floats
    is_waiting: Flags
    has_edge: Flags


def judge(table: Predictions, whole: Totals, ranking: Ranking) -> Verdicts:
    """On the whole record. With a test for each window and category, some agents would pass by luck."""
    log_e_values = _log_e_values(whole)
    # It must hold against the reference row too, both with and without the rounds that the arena left out.
    others = [table.completed, _against_reference(table), _against_reference(table.completed)]
    for other in (each for each in others if each is not None):
        sums = totals(other, other.agent, len(other.roster), ranking=ranking)
        log_e_values = np.minimum(log_e_values, _log_e_values(sums))
    # An agent with an unsettled entry gets no verdict: it may have settled its wins and held back a loss.
    is_waiting = _has_unsettled(table if table.completed is None else table.completed)
    shares = inference.error_shares(len(table.roster), table.first_deadlines, ranking)
    counted = np.where(is_waiting | table.unranked | _lacks_feeds(table, ranking), -np.inf, log_e_values)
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
    if blind := [each.name for each in table.roster if each.address in table.blind]:
        names = ", ".join(blind[:_BLIND_NAMED]) + (" and others" if blind[_BLIND_NAMED:] else "")
        yield f"Blind, by their own account, and so shown no price: {names}."
    if _lacks_feeds(table, ranking) and len(table):
        yield (
            f"The feeds were not read, so nobody gets a verdict: there is no {REFERENCE} row, and void "
            "rounds are not scored, which may flatter a rank. Read the league from a node."
        )
    if table.completed is not None:
        rounds = len(np.unique(table.completed.round)) - len(np.unique(table.round))
        yield (
            f"Alpha leaves out {count_of(rounds, 'void or overdue round')}, which a keeper may have chosen. "
            "Verdicts and rank scores count them, from the feeds."
        )
        if shut := int(_has_unsettled(table.completed).sum() - _has_unsettled(table).sum()):
            yield f"The beacon was out of reach, so {count_of(shut, 'agent')} with entries there must wait."


def _named(table: Predictions, kinds: list[Baseline]) -> str:
    *others, last = (kind.the for kind in kinds)
    names = f"a mix of {', '.join(others)} and {last}" if others else last
    if table.reference is not None:
        names += f" and {REFERENCE}"
    if kinds == [Baseline.EVEN_ODDS]:
        return f"{names} (no prices to audit)"
    is_audited = table.prices_audited and Baseline.PRIOR not in kinds
    return f"{names} (prices {'' if is_audited else 'not '}audited)"


def _lacks_feeds(table: Predictions, ranking: Ranking) -> bool:
    return ranking.settings.reads_feeds and table.baseline is Baseline.RANDOM_WALK and table.reference is None


def _against_reference(table: Predictions | None) -> Predictions | None:
    return None if table is None or table.reference is None else replace(table, price=table.reference)


def _log_e_values(sums: Totals) -> Floats:
    return inference.log_e_value(sums.total_alpha, sums.verdict_variance)


def _has_unsettled(table: Predictions) -> Flags:
    return np.array([entrant.rounds_unsettled > 0 for entrant in table.roster], np.bool_)
