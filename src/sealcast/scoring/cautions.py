"""What a board says against itself: the ways, which no rule can close, in which it could flatter somebody."""

from collections.abc import Iterator

import numpy as np

from sealcast.scoring.correlation import correlation
from sealcast.scoring.predictions import Predictions
from sealcast.scoring.ranking import REFERENCE, Baseline, Ranking
from sealcast.scoring.verdicts import has_unsettled, lacks_feeds
from sealcast.support.text import count_of

MANY_ADDRESSES = 20
NOTABLE_SHARE = 0.01  # of the predictions, to be left out
_BLIND_NAMED = 10


def cautions(table: Predictions, ranking: Ranking, *, has_verdict: bool) -> list[str]:
    found = [*_of_rounds_left_out(table, has_verdict), *_of_baselines(table, ranking)]
    if blind := [each.name for each in table.roster if each.address in table.blind]:
        names = ", ".join(blind[:_BLIND_NAMED]) + (" and others" if blind[_BLIND_NAMED:] else "")
        found.append(f"Blind, by their own account, and so shown no price: {names}.")
    if correlation(table) or correlation(table, is_centred=False):
        found.append(
            "The outcomes of a round have moved together, and no event label links them. The board allows "
            "for what it has seen, but a lucky run can still lead, or even earn a verdict."
        )
    if table.first_deadlines is not None and len(table.roster) >= MANY_ADDRESSES:
        found.append(
            f"{len(table.roster):,} addresses have entered, and one person can run many. Verdicts allow for "
            "that, but the luckiest can lead a window or a board of small samples."
        )
    return found


def _of_baselines(table: Predictions, ranking: Ranking) -> Iterator[str]:
    kinds = table.count_baselines()
    if Baseline.PRIOR in kinds:
        yield "A prior is the operator's own guess. A poor one is easy to beat, and no audit can check it."
    if Baseline.EVEN_ODDS in kinds:
        yield "Even odds are easy to beat: knowing how often such questions come true is enough."
    if lacks_feeds(table, ranking) and len(table):
        yield (
            f"The feeds were not read, so nobody gets a verdict: there is no {REFERENCE} row, and void "
            "rounds are not scored, which may flatter a rank. Read the league from a node."
        )
    elif Baseline.RANDOM_WALK in kinds:
        yield "The baseline is only a formula. A better formula can earn a verdict, with no view on prices."


def _of_rounds_left_out(table: Predictions, has_verdict: bool) -> Iterator[str]:
    if table.completed is not None:
        rounds = len(np.unique(table.completed.round)) - len(np.unique(table.round))
        yield (
            f"Alpha leaves out {count_of(rounds, 'void or overdue round')}, which a keeper may have chosen. "
            "Verdicts and rank scores count them, from the feeds."
        )
        if shut := int(has_unsettled(table.completed).sum() - has_unsettled(table).sum()):
            yield f"The beacon was out of reach, so {count_of(shut, 'agent')} with entries there must wait."
    void, overdue = table.void_predictions, table.overdue_rounds
    has_operator = table.first_deadlines is not None and table.baseline is not Baseline.RANDOM_WALK
    # However few they are, they could have made a verdict.
    negligible = 0 if has_verdict else NOTABLE_SHARE * len(table)
    if has_operator and len(table) and void > negligible:
        yield (
            f"{count_of(void, 'prediction is', 'predictions are')} void or dropped. The operator or the "
            "oracle may have chosen which, to spare an agent its losses."
        )
    # A league's round is not resolved before its end, whatever the outcomes.
    if table.first_deadlines is None and len(table) and (pending := table.pending_predictions) > negligible:
        yield (
            f"{count_of(pending, 'prediction is', 'predictions are')} still open. Questions that resolve "
            "early have often come true, which flatters whoever leans that way."
        )
    if has_operator and len(table) and overdue:
        yield (
            f"{count_of(overdue, 'round is', 'rounds are')} still unresolved days after the last question "
            "ended. Whoever resolves rounds could be holding back a loss."
        )
    if table.unwitnessed_rounds:
        yield (
            f"{count_of(table.unwitnessed_rounds, 'scheduled round was', 'scheduled rounds were')} not "
            "witnessed. There the league's owner could have entered late, or erased a loss."
        )
