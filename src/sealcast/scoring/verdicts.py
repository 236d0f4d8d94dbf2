"""Who has been shown to have an edge, and over what."""

from dataclasses import dataclass, replace

import numpy as np

from sealcast.scoring import inference
from sealcast.scoring.correlation import luck_of
from sealcast.scoring.predictions import Flags, Floats, Predictions
from sealcast.scoring.ranking import BASELINES, REFERENCE, Baseline, Ranking
from sealcast.scoring.totals import Totals, totals


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One item for each of the roster."""

    log_e_values: Floats
    is_waiting: Flags
    beaten: Flags  # with a column for each of BASELINES


def judge(table: Predictions, whole: Totals, ranking: Ranking) -> Verdicts:
    """On the whole record. With a test for each window and category, some agents would pass by luck."""
    shares = inference.error_shares(len(table.roster), table.first_deadlines, ranking)

    log_e_values = _log_e_values(whole, 0)
    if ranking.settings.doubts_verdicts:
        log_e_values = _evidence(table, ranking, whole)
        # It must hold against the reference row too, and with the rounds that the arena left out.
        others = [table.completed, _against_reference(table), _against_reference(table.completed)]
        for other in (each for each in others if each is not None):
            log_e_values = np.minimum(log_e_values, _evidence(other, ranking))
    # An agent with an unsettled entry gets no verdict: it may have settled its wins and held back a loss.
    is_waiting = has_unsettled(table if table.completed is None else table.completed)
    counted = np.where(is_waiting | table.unranked | lacks_feeds(table, ranking), -np.inf, log_e_values)
    has_edge = inference.verdicts(counted, shares, ranking)

    beaten = np.zeros((len(table.roster), len(BASELINES)), np.bool_)
    if table.baselines is None:
        beaten[:, BASELINES.index(table.baseline)] = True
    elif ranking.settings.doubts_verdicts:
        # Or a win against even odds would carry a copy of the market's prices with it.
        for kind in table.count_baselines() if has_edge.any() else ():
            alone = _evidence(table.against(kind), ranking)
            beaten[:, BASELINES.index(kind)] = inference.verdicts(alone, shares, ranking)
    else:
        beaten[table.agent, table.baselines] = True
    return Verdicts(log_e_values, is_waiting, beaten & has_edge[:, None])


def named(table: Predictions, beaten: Flags) -> str:
    """Those of BASELINES, and who vouches for them: "the market (prices not audited)"."""
    kinds = [BASELINES[code] for code in np.flatnonzero(beaten)]
    *others, last = (kind.the for kind in kinds)
    names = f"a mix of {', '.join(others)} and {last}" if others else last
    if table.reference is not None:
        names += f" and {REFERENCE}"
    if kinds == [Baseline.EVEN_ODDS]:
        return f"{names} (no prices to audit)"
    is_audited = table.prices_audited and Baseline.PRIOR not in kinds
    return f"{names} (prices {'' if is_audited else 'not '}audited)"


def lacks_feeds(table: Predictions, ranking: Ranking) -> bool:
    return ranking.settings.reads_feeds and table.baseline is Baseline.RANDOM_WALK and table.reference is None


def has_unsettled(table: Predictions) -> Flags:
    return np.array([entrant.rounds_unsettled > 0 for entrant in table.roster], np.bool_)


def _against_reference(table: Predictions | None) -> Predictions | None:
    return None if table is None or table.reference is None else replace(table, price=table.reference)


def _evidence(table: Predictions, ranking: Ranking, sums: Totals | None = None) -> Floats:
    """The log e-values, allowing for rounds that move together and for forecasts that could be copies."""
    sums = sums or totals(table, table.agent, len(table.roster), ranking=ranking)
    evidence = _log_e_values(sums, luck.variance if (luck := luck_of(table)) else 0)
    if table.is_repeat is None:
        return evidence
    return np.minimum(evidence, _evidence(replace(table.first_askings(), is_repeat=None), ranking))


def _log_e_values(sums: Totals, floor: Floats | float) -> Floats:
    return inference.log_e_value(sums.total_alpha, np.maximum(sums.verdict_variance, floor))
