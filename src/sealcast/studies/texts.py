"""The words behind a study's figures: each question's text, and what its forecasters said of it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from sealcast.protocol.primitives import to_hex
from sealcast.protocol.questions import threshold_outcomes
from sealcast.scoring.forecast_table import ForecastTable
from sealcast.scoring.predictions import Codes, Predictions, joint_codes

if TYPE_CHECKING:
    from sealcast.history.model import History
    from sealcast.history.reasoning import Holder


class Said(NamedTuple):
    """Of one prediction."""

    question: str
    leg: str  # what its forecast is the probability of
    reasoning: str | None = None
    calibration: tuple[float, float] | None = None  # the slope and intercept that it was made with


class Texts(Protocol):
    def of(self, table: Predictions, rows: Codes) -> list[Said]:
        """`table` may have only some of the source's rows and agents."""


class TableTexts:
    def __init__(self, forecasts: ForecastTable, whole: Predictions) -> None:
        self._forecasts, self._roster = forecasts, whole.roster

    def of(self, table: Predictions, rows: Codes) -> list[Said]:
        forecasts, columns = self._forecasts, self._forecasts.columns
        places = {entrant: place for place, entrant in enumerate(self._roster)}
        agents = np.array([places[entrant] for entrant in table.roster])[table.agent[rows]]
        keys = joint_codes(
            np.append(forecasts.agents, agents),
            np.append(columns["round"].codes, table.round[rows]),
            np.append(columns["condition_id"].codes, table.market[rows]),
        )
        row_of = np.empty(keys.max() + 1, np.intp)
        row_of[keys[: len(forecasts)]] = np.arange(len(forecasts))
        return [self._said(row) for row in row_of[keys[len(forecasts) :]].tolist()]

    def _said(self, row: int) -> Said:
        columns = self._forecasts.columns
        group, threshold = columns["group"][row], columns["threshold"][row]
        is_label = group and self._forecasts.as_of  # In a league's export, a group is its legs' label.
        title = group.rpartition(" [")[0] if is_label else columns["question"][row] or group
        leg = columns["option"][row] or ("Yes" if threshold is None else threshold_outcomes(threshold)[0])
        reasoning = columns["reasoning"][row] if "reasoning" in columns else None
        return Said(title or columns["condition_id"][row], leg, reasoning or None)


class LeagueTexts:
    """Reasoning counts only if it has the hash that was sealed."""

    def __init__(self, history: "History", holders: Sequence["Holder"]) -> None:
        from sealcast.history.reasoning import Finder

        self._history, self._finder = history, Finder(holders)

    def of(self, table: Predictions, rows: Codes) -> list[Said]:
        from sealcast.agents.reasons import calibration_in, reason_for

        by_round, said = defaultdict[int, list[tuple[int, str]]](list), {}
        for row in rows.tolist():
            address = table.roster[table.agent[row]].address or ""
            by_round[int(table.round_names[table.round[row]])].append((row, address))
        for round_id, wanted in by_round.items():
            past = self._history.rounds[round_id]
            texts = self._finder.texts_of(past, [address for _, address in wanted])
            questions = past.questions
            places = {to_hex(market.id): place for place, market in enumerate(past.round.markets)}
            for row, address in wanted:
                place = places[table.market_names[table.market[row]]]
                question = next(each for each in questions if place in each.legs)
                text, leg = texts.get(address), past.round.markets[place].outcomes[0]
                reasoning = reason_for(text, question.legs)
                said[row] = Said(question.title, leg, reasoning, calibration_in(text))
        return [said[row] for row in rows.tolist()]
