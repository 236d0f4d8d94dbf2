"""A plain table of forecasts, shown as a board with its agents and questions."""

from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property

import numpy as np

from sealcast.documents.questions import Given, Leg, QuestionDocument, answer_of, spread_of, state_of
from sealcast.protocol.questions import threshold_outcomes
from sealcast.scoring.forecast_table import Forecast, ForecastTable, Outcome
from sealcast.scoring.predictions import UNCATEGORIZED
from sealcast.scoring.ranking import Baseline
from sealcast.scoring.standings import Standings, standings_of, tally_of
from sealcast.scoring.table_answers import table_answers
from sealcast.scoring.tabulate import tabulate
from sealcast.web.board import BoardView


class TableView(BoardView):
    def __init__(self, forecasts: ForecastTable, name: str, ranking: str) -> None:
        super().__init__(tabulate(forecasts), name, forecasts.league_labels, ranking)
        self._forecasts = forecasts

    @property
    def written_categories(self) -> Iterable[str]:
        return self._forecasts.columns["category"].values

    @cached_property
    def standings(self) -> Standings:
        return standings_of(tally_of(table_answers(self._forecasts)))

    @cached_property
    def question_texts(self) -> dict[str, str]:
        texts, options = {}, self._forecasts.columns["option"]
        for key, rows in self._rows.items():
            first = self._row(rows[0])
            names = dict.fromkeys(options[row] for row in rows) if first.option else ()
            texts[key] = " ".join((self._title(first), *names, first.category)).lower()
        return texts

    def question_summary(self, question: str) -> QuestionDocument:
        return self._document(question, [_leg(rows) for rows in self._by_leg(question)])

    def forecasts_of(self, question: str) -> tuple[QuestionDocument, list[Given]]:
        by_leg = self._by_leg(question)
        legs = [_leg(rows).model_copy(update={"spread": spread_of(_answers(rows))}) for rows in by_leg]
        by_agent: dict[str, list[Forecast]] = {}
        for row in (row for rows in by_leg for row in rows):
            by_agent.setdefault(row.address.lower() or row.forecaster, []).append(row)
        return self._document(question, legs), [_given(rows) for rows in by_agent.values()]

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        """Each question's rows by its id. The latest comes first or, without times, the last in the file."""
        forecasts = self._forecasts
        order = np.argsort(forecasts.questions, kind="stable")
        groups = np.split(order, np.cumsum(np.bincount(forecasts.questions))[:-1])
        times = np.nan_to_num(forecasts.seconds(forecasts.time_column or "resolved_at"), nan=np.inf)
        groups.sort(key=lambda rows: rows[0])
        numbered = sorted(enumerate(groups, 1), key=lambda each: (times[each[1][0]], each[0]), reverse=True)
        return {f"q{number}": rows.tolist() for number, rows in numbered}

    def _row(self, row: int) -> Forecast:
        return Forecast._make(self._forecasts.columns[name][row] for name in Forecast._fields)

    def _by_leg(self, question: str) -> list[list[Forecast]]:
        by_market: dict[str, list[Forecast]] = {}
        for row in map(self._row, self._rows[question]):
            by_market.setdefault(row.condition_id, []).append(row)
        return sorted(by_market.values(), key=lambda rows: rows[0].leg_order)

    def _title(self, row: Forecast) -> str:
        if row.group and self._forecasts.as_of:  # a league's export, where the group is the legs' label
            return row.group.rpartition(" [")[0]
        return row.question or row.group or row.condition_id

    def _document(self, question: str, legs: list[Leg]) -> QuestionDocument:
        first = self._row(self._rows[question][0])
        kind = first.baseline or self._forecasts.baseline
        return QuestionDocument(
            id=question,
            round=None,
            kind=first.kind,
            title=self._title(first),
            category="" if first.category == UNCATEGORIZED else first.category,
            end=None,
            volume=0,
            state=state_of(legs),
            answer=answer_of(first.kind, legs),
            provisional=False,
            baseline_kind=None if kind is Baseline.MIXED else kind,
            legs=legs,
        )


def _leg(rows: list[Forecast]) -> Leg:
    """Rows made at different times may have different prices, and then the leg has no one baseline."""
    first, outcomes = rows[0], {row.outcome for row in rows}
    prices = {row.market_price for row in rows}
    is_scored = any(outcome.is_scored for outcome in outcomes)
    return Leg(
        name=first.option or ("Yes" if first.threshold is None else threshold_outcomes(first.threshold)[0]),
        baseline=_number(first.market_price) if len(prices) == 1 else None,
        happened=Outcome.YES in outcomes if is_scored else None,
        dropped="void" if outcomes == {Outcome.VOID} else None,
    )


def _answers(rows: list[Forecast]) -> list[float]:
    return [float(row.forecast) for row in rows if row.forecast is not None and row.answered is not False]


def _given(rows: list[Forecast]) -> Given:
    """From one agent's rows, in the order of the legs."""
    first = rows[0]
    probabilities = [float(row.forecast) for row in rows if row.forecast is not None]
    return Given(
        first.forecaster,
        first.address or None,
        probabilities if len(probabilities) == len(rows) and not first.forfeited else None,
        None if first.answered is None else [bool(row.answered) for row in rows],
        is_forfeited=first.forfeited,
        is_provisional=first.outcome is Outcome.UNSETTLED,
        prices=[_number(row.market_price) for row in rows],
    )


def _number(value: Decimal | None) -> float | None:
    return None if value is None else float(value)
