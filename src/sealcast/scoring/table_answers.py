"""A table of forecasts as the answers that standings are computed from. Each round is one asking."""

import numpy as np

from sealcast.scoring.forecast_table import ForecastTable, Outcome
from sealcast.scoring.predictions import pair_codes
from sealcast.scoring.standings import Answers, Player


def table_answers(forecasts: ForecastTable) -> Answers:
    """An asking counts once none of its legs is pending, unless they are all void."""
    columns, scored, asked = forecasts.columns, forecasts.scored, forecasts.questions
    markets, outcomes = columns["condition_id"].codes, columns["outcome"]
    _, first_rows = np.unique(forecasts.agents, return_index=True)
    players = [Player(columns["forecaster"][row], columns["address"][row] or None) for row in first_rows]

    legs, leg = np.unique(pair_codes(asked, markets), return_inverse=True)
    truth = np.full(len(legs), np.nan)
    truth[leg[scored]] = outcomes.array(lambda outcome: outcome is Outcome.YES, np.bool_)[scored]
    is_void = outcomes.array(lambda outcome: outcome is Outcome.VOID, np.bool_)
    is_waiting = np.isnan(truth) & (np.bincount(leg, is_void) == 0)
    counts = (np.bincount(legs >> 32, ~np.isnan(truth)) > 0) & (np.bincount(legs >> 32, is_waiting) == 0)

    kept_legs, rows = counts[legs >> 32], counts[asked] & (scored | np.isnan(truth)[leg])
    first_rows = np.unique(asked, return_index=True)[1][counts]
    groups = columns["group"]
    names = np.where(groups.array(bool, np.bool_), groups.codes, markets + len(groups.values))[first_rows]
    questions, question = np.unique(names, return_inverse=True)
    is_given = columns["answered"].array(lambda answered: answered is not False, np.bool_)
    return Answers(
        players,
        player=forecasts.agents[rows],
        probability=np.where(is_given, forecasts.floats("forecast"), np.nan)[rows],
        is_unopened=columns["forfeited"].array(bool, np.bool_)[rows],
        leg=(np.cumsum(kept_legs) - 1)[leg[rows]],
        truth=truth[kept_legs],
        asking=(np.cumsum(counts) - 1)[legs[kept_legs] >> 32],
        kinds=list(columns["kind"].take(first_rows)),
        question=question,
        question_count=len(questions),
    )
