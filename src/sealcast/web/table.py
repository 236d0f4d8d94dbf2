"""A plain table of forecasts, shown as a board with its agents and questions."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cached_property

import numpy as np

from sealcast.documents.questions import Given, Leg, QuestionDocument, answer_of, spread_of, state_of
from sealcast.protocol.questions import threshold_outcomes
from sealcast.scoring.forecast_table import Forecast, ForecastTable, Outcome
from sealcast.scoring.predictions import UNCATEGORIZED, Codes, first_rows
from sealcast.scoring.ranking import Baseline
from sealcast.scoring.standings import Standings, standings_of, tally_of
from sealcast.scoring.table_answers import table_answers
from sealcast.scoring.tabulate import tabulate
from sealcast.support.times import time_text
from sealcast.web.board import BoardView
from sealcast.web.catalogue import Catalogue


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
    def catalogue(self) -> Catalogue:
        """The latest comes first or, without times, the last in the file."""
        forecasts, firsts = self._forecasts, self._first_rows
        times = np.nan_to_num(forecasts.seconds(forecasts.time_column or "resolved_at")[firsts], nan=np.inf)
        order = np.argsort(times, kind="stable")[::-1]
        rows, groups = firsts[order], forecasts.columns["group"]
        markets = forecasts.columns["condition_id"].codes[rows].astype(np.int64) + len(groups.values)
        same = np.where(groups.take(rows).array(bool, np.bool_), groups.codes[rows], markets)
        return Catalogue([f"q{place + 1}" for place in order.tolist()], same, lambda: self._texts(rows))

    def leg_at(self, round_code: int, market_code: int) -> tuple[str, str]:
        columns = self._forecasts.columns
        is_leg = (columns["round"].codes == round_code) & (columns["condition_id"].codes == market_code)
        rows = np.flatnonzero(is_leg)
        number = np.searchsorted(self._first_rows, self._rows_beside(rows[0])[0]) + 1
        return f"q{number}", self._leg(rows).name

    def round_name(self, question: str) -> str:
        return self._row(self._rows_of(question)[0]).round

    def question_summary(self, question: str) -> QuestionDocument:
        return self._document(question, list(map(self._leg, self._by_leg(question))))

    def forecasts_of(self, question: str) -> tuple[QuestionDocument, list[Given]]:
        legs = []
        by_agent: dict[str, list[Forecast]] = {}
        for rows in self._by_leg(question):
            forecasts = list(self._forecasts.take(rows))
            legs.append(self._leg(rows).model_copy(update={"spread": spread_of(_answers(forecasts))}))
            for row in forecasts:
                by_agent.setdefault(row.address.lower() or row.forecaster, []).append(row)
        return self._document(question, legs), [_given(rows) for rows in by_agent.values()]

    @cached_property
    def _first_rows(self) -> Codes:
        """Of the questions q1, q2 and so on."""
        return np.sort(first_rows(self._forecasts.questions))

    @cached_property
    def _by_question(self) -> tuple[Codes, Codes]:
        questions = self._forecasts.questions
        return np.argsort(questions, kind="stable"), np.append(0, np.cumsum(np.bincount(questions)))

    def _rows_of(self, question: str) -> Codes:
        return self._rows_beside(self._first_rows[int(question[1:]) - 1])

    def _rows_beside(self, row: int) -> Codes:
        (order, starts), code = self._by_question, self._forecasts.questions[row]
        return order[starts[code] : starts[code + 1]]

    def _row(self, row: int) -> Forecast:
        return Forecast._make(self._forecasts.columns[name][row] for name in Forecast._fields)

    def _texts(self, firsts: Codes) -> Iterator[str]:
        columns = self._forecasts.columns
        names = ("question", "group", "condition_id", "option", "category")
        cells = zip(firsts.tolist(), *(columns[name].take(firsts) for name in names), strict=True)
        for row, question, group, market, option, category in cells:
            options = dict.fromkeys(columns["option"].take(self._rows_beside(row))) if option else ()
            yield " ".join((self._title(question, group, market), *options, category))

    def _by_leg(self, question: str) -> list[Codes]:
        rows = self._rows_of(question)
        markets = self._forecasts.columns["condition_id"].codes[rows]
        legs = [rows[markets == code] for code in dict.fromkeys(markets.tolist())]
        return sorted(legs, key=lambda leg: self._row(leg[0]).leg_order)

    def _leg(self, rows: Codes) -> Leg:
        """Rows made at different times may have different prices, and then the leg has no one baseline."""
        first, column = self._row(rows[0]), self._forecasts.columns["outcome"]
        outcomes = {column.values[code] for code in np.flatnonzero(np.bincount(column.codes[rows]))}
        prices = self._forecasts.floats("market_price")[rows]
        is_scored = any(outcome.is_scored for outcome in outcomes)
        return Leg(
            name=first.option
            or ("Yes" if first.threshold is None else threshold_outcomes(first.threshold)[0]),
            baseline=_number(first.market_price) if (prices == prices[0]).all() else None,
            happened=Outcome.YES in outcomes if is_scored else None,
            dropped="void" if outcomes == {Outcome.VOID} else None,
        )

    def _title(self, question: str, group: str, market: str) -> str:
        if group and self._forecasts.as_of:  # a league's export, where the group is the legs' label
            return group.rpartition(" [")[0]
        return question or group or market

    def _document(self, question: str, legs: list[Leg]) -> QuestionDocument:
        first = self._row(self._rows_of(question)[0])
        kind = first.baseline or self._forecasts.baseline
        return QuestionDocument(
            id=question,
            round=None,
            kind=first.kind,
            title=self._title(first.question, first.group, first.condition_id),
            category="" if first.category == UNCATEGORIZED else first.category,
            end=time_text(first.resolved_at.timestamp()) if first.resolved_at else None,
            volume=0,
            state=state_of(legs),
            answer=answer_of(first.kind, legs),
            provisional=False,
            baseline_kind=None if kind is Baseline.MIXED else kind,
            legs=legs,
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
