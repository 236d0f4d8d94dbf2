"""Words each point of an equity curve for assets/replay.js, which steps through them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sealcast.text import count_of, printable
from sealcast.web.charts import Row, unix_time
from sealcast.web.formats import MISSING, figure, moment, money, percent, probability, signed

Step = dict[str, Any]


def book_steps(book: Row) -> list[Step]:
    closed_at = defaultdict(list)
    for trade in book["trades"]:
        if trade["status"] == "closed":
            closed_at[trade["time"]].append(trade)
    steps = []
    for time, value, drawdown in zip(book["times"], book["values"], book["drawdowns"], strict=True):
        trades = closed_at[time]
        rounds = ", ".join(dict.fromkeys(str(trade["round"]) for trade in trades))
        fills = _table(
            "Each forecast against the baseline, and the fill that followed",
            ("Market", "Bought", "Forecast", "Baseline", "Price paid", "PnL"),
            map(_trade_row, trades),
            words=2,
        )
        title = f"Round {rounds}, resolved {moment(time)}" if trades else f"The book opens, {moment(time)}"
        summary = (
            f"Equity {money(value)} {book['currency']}, drawdown {percent(drawdown, 2)}. "
            f"{count_of(len(trades), 'trade')} closed."
        )
        steps.append(_step(time, title, summary, "", [fills], decided=bool(trades)))
    return steps


def run_steps(run: Row) -> list[Step]:
    curve, days = run["curve"], {day["date"]: day for day in run["days"]}
    steps = []
    for index, date in enumerate(curve["dates"]):
        summary = (
            f"Value {money(curve['values'][index])}, drawdown {percent(curve['drawdowns'][index], 2)}. "
            f"{curve['benchmark']} {money(curve['benchmark_values'][index])}."
        )
        if day := days.get(date):
            note = day["decision"]["note"] if day["decision"] else ""
            summary += f" Cash {money(day['cash'])}."
            steps.append(_step(date, date, summary, note, _day_tables(day), decided=True))
        else:
            steps.append(_step(date, date, f"{summary} No orders and no fills.", "", [], decided=False))
    return steps


def _trade_row(trade: Row) -> Sequence[str]:
    side = "never revealed" if trade["side"] is None else trade["side"]
    prices = (probability(trade[key]) for key in ("forecast", "baseline", "price"))
    return trade["question"], side, *prices, signed(trade["pnl"], ",.2f")


def _day_tables(day: Row) -> list[Step]:
    orders = day["decision"]["orders"] if day["decision"] else []
    return [
        _table("Decision", ("Symbol", "Order"), ((order["symbol"], _order(order)) for order in orders)),
        _table("Fills", ("Symbol", "Side", "Shares", "Price", "Cost"), map(_fill_row, day["fills"]), words=2),
        _table(
            "Held at the close",
            ("Symbol", "Shares"),
            ((symbol, figure(shares, ",.4f")) for symbol, shares in day["positions"].items()),
        ),
    ]


def _order(order: Mapping[str, Any]) -> str:
    amount = order["amount"]
    if order["kind"] == "weight":
        return f"hold {percent(amount)}"
    size = f"{figure(abs(amount), ',.4f')} shares" if order["kind"] == "shares" else money(abs(amount))
    return f"{'sell' if amount < 0 else 'buy'} {size}"


def _fill_row(fill: Row) -> Sequence[str]:
    side = fill["side"] + (", trimmed" if fill["trimmed"] else "")
    return fill["symbol"], side, figure(fill["shares"], ",.4f"), money(fill["price"]), money(fill["cost"])


def _table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1) -> Step:
    """The first `words` columns are text, and the others numbers."""
    cells = [[printable(cell) or MISSING for cell in row] for row in rows]
    return {"title": title, "headers": headers, "rows": cells, "words": words}


def _step(time: str, title: str, summary: str, note: str, tables: list[Step], *, decided: bool) -> Step:
    return {
        "x": unix_time(time),
        "title": title,
        "summary": printable(summary),
        "note": "\n".join(map(printable, note.splitlines())),
        "tables": [table for table in tables if table["rows"]],
        "decided": decided,
    }
