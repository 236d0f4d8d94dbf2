"""The questions on which each agent lost most to the baseline."""

import numpy as np

from sealcast.scoring.predictions import Codes, Floats, Predictions, joint_codes
from sealcast.scoring.totals import score, sum_by

MISSES = 5


def worst_misses(table: Predictions) -> tuple[Codes, Floats]:
    """Each miss's row and its question's alpha, by agent and then worst first.

    The row is that of the leg which lost most. Only an agent's own forecasts count, and an event only once,
    since a market that is asked in many rounds would fill the list.
    """
    alphas = totals = np.where(table.is_own, score(table).alpha / table.scale**2, 0)
    if table.question is not None:
        answer = joint_codes(table.agent, table.question)
        totals = sum_by(answer, alphas)[answer]
    rows = np.flatnonzero((totals < 0) & (alphas < 0))
    rows = rows[np.lexsort((alphas[rows], totals[rows], table.agent[rows]))]
    rows = rows[np.sort(np.unique(joint_codes(table.agent[rows], table.event[rows]), return_index=True)[1])]
    agents = table.agent[rows]
    rows = rows[np.arange(len(rows)) - np.searchsorted(agents, agents) < MISSES]
    return rows, totals[rows]
