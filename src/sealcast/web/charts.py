"""Lays out a document's figures for the scripts that draw charts and play back trades."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sealcast.scoring.ranking import Baseline
from sealcast.support.text import count_of, printable
from sealcast.support.times import parse_iso_time
from sealcast.web.formats import MISSING, figure, moment, money, percent, probability, signed

Row = Mapping[str, Any]
Chart = dict[str, Any]
Frame = dict[str, Any]  # one moment of a book or a run, for assets/replay.js to show
Table = dict[str, Any]

CURVE_COLOURS = ("link", "good", "pink", "violet", "soft")
# The first intervals are far wider than anything of interest, so the later part sets the axis.
_SHARE_OFF_AXIS = 0.2


@dataclass(frozen=True)
class Curve:
    name: str
    times: Sequence[str]
    values: Sequence[float]
    drawdowns: Sequence[float]


def cumulative(points: Sequence[Row], key: str, label: str, zero_label: str) -> Chart:
    """`key` names a running mean, which has `key`_low and `key`_high beside it."""
    line = [(point["predictions"], point[key]) for point in points]
    band = [(point["predictions"], point[f"{key}_low"], point[f"{key}_high"]) for point in points]
    later = band[int(len(band) * _SHARE_OFF_AXIS) :]
    ends = [0, *(end for _, *interval in later for end in interval)]
    width = line[-1][0] * (2 if len(line) == 1 else 1)  # a lone point stands in the middle
    margin = (max(ends) - min(ends)) / 20
    return _chart(
        _axis("count", "Probabilities scored", 0, width),
        _axis("alpha", low=min(ends) - margin, high=max(ends) + margin),
        _series(label, "line", "link", line),
        _series("Interval", "band", "link", band),
        _series(zero_label, "guide", "market", [(0, 0), (width, 0)]),
    )


def reliability(diagram: Mapping[str, Sequence[Row]], baseline: Baseline) -> Chart:
    def side(label: str, colour: str, bins: Sequence[Row]) -> Chart:
        notes = [
            f"{label}: {percent(row['observed'])} of {count_of(row['predictions'], 'prediction')} came true"
            for row in bins
        ]
        return _series(label, "dots", colour, [(row["forecast"], row["observed"]) for row in bins], notes)

    return _chart(
        _axis("percent", "Forecast", 0, 1),
        _axis("percent", "Came true", 0, 1),
        side("Agent", "link", diagram["agent"]),
        side(baseline.heading, "market", diagram["market"]),
        _series("Perfect calibration", "guide", "soft", [(0, 0), (1, 1)]),
    )


def histogram(bars: Sequence[Row], baseline: Baseline) -> Chart:
    def centre(bar: Row) -> float:
        return float(round((bar["low"] + bar["high"]) / 2, 6))

    def side(label: str, colour: str, rows: Sequence[Row]) -> Chart:
        points = [(centre(row), row["predictions"]) for row in rows]
        notes = [
            f"{count_of(row['predictions'], 'prediction')} from {signed(row['low'])} to {signed(row['high'])}"
            for row in rows
        ]
        return _series(label, "bars", colour, points, notes)

    return _chart(
        _axis("alpha", "Alpha", bars[0]["low"], bars[-1]["high"]) | {"ticks": list(map(centre, bars[::5]))},
        _axis("count", "Predictions"),
        side(f"{baseline.heading} did better", "bad", [row for row in bars if row["high"] < 0]),
        side("About even", "soft", [row for row in bars if row["low"] <= 0 <= row["high"]]),
        side("Agent did better", "good", [row for row in bars if row["low"] > 0]),
    )


def equity(curves: Sequence[Curve], benchmark: Curve) -> Chart:
    lines = _curves(curves, benchmark, "values", "line")
    return _chart(_axis("date"), _axis("money"), *lines)


def drawdown(curves: Sequence[Curve], benchmark: Curve) -> Chart:
    lines = _curves(curves, benchmark, "drawdowns", "area" if len(curves) == 1 else "line")
    return _chart(_axis("date"), _axis("percent", high=0), *lines)


def movement(lines: Mapping[str, Sequence[tuple[int, float]]], span: tuple[int, int]) -> Chart:
    """Probabilities over time, by their labels. A chart has few colours, so give it no more lines."""
    coloured = zip(lines.items(), CURVE_COLOURS, strict=False)
    series = (_series(label, "dots", colour, points) for (label, points), colour in coloured)
    return _chart(_axis("date", "", *span), _axis("percent", low=0, high=1), *series)


def unix_time(text: str) -> int:
    return int(parse_iso_time(text))


def _curves(curves: Sequence[Curve], benchmark: Curve, field: str, style: str) -> list[Chart]:
    def series(curve: Curve, style: str, colour: str) -> Chart:
        points = zip(map(unix_time, curve.times), getattr(curve, field), strict=True)
        return _series(curve.name, style, colour, points)

    shown = [series(curve, style, colour) for curve, colour in zip(curves, CURVE_COLOURS, strict=False)]
    return [*shown, series(benchmark, "dashed", "market")]


def _chart(x: Chart, y: Chart, *series: Chart) -> Chart:
    return {"x": x, "y": y, "series": series}


def _axis(form: str, title: str = "", low: float | None = None, high: float | None = None) -> Chart:
    return {"format": form, "title": title, "low": low, "high": high}


def _series(
    label: str, style: str, colour: str, points: Iterable[Sequence[float]], notes: list[str] | None = None
) -> Chart:
    rounded = [[round(value, 6) for value in point] for point in points]
    return {"label": printable(label), "style": style, "colour": colour, "points": rounded, "notes": notes}


def book_frames(book: Row) -> list[Frame]:
    closed_at = defaultdict(list)
    for trade in book["trades"]:
        if trade["status"] == "closed":
            closed_at[trade["time"]].append(trade)
    frames = []
    for time, value, drawdown in zip(book["times"], book["values"], book["drawdowns"], strict=True):
        trades = closed_at[time]
        rounds = ", ".join(dict.fromkeys(str(trade["round"]) for trade in trades))
        fills = _table(
            "Each forecast against the baseline, and the fill that followed",
            ("Question", "Bought", "Forecast", "Baseline", "Price paid", "PnL"),
            map(_trade_row, trades),
            words=2,
        )
        title = f"Round {rounds}, resolved {moment(time)}" if trades else f"The book opens, {moment(time)}"
        summary = (
            f"Equity {money(value)} {book['currency']}, drawdown {percent(drawdown, 2)}. "
            f"{count_of(len(trades), 'trade')} closed."
        )
        frames.append(_frame(time, title, summary, "", [fills], decided=bool(trades)))
    return frames


def run_frames(run: Row) -> list[Frame]:
    """A quiet day has no `holdings` of its own: it shows those of the last day that has."""
    curve, days = run["curve"], {day["date"]: day for day in run["days"]}
    frames, cash = [], None
    for index, date in enumerate(curve["dates"]):
        summary = (
            f"Value {money(curve['values'][index])}, drawdown {percent(curve['drawdowns'][index], 2)}. "
            f"{curve['benchmark']} {money(curve['benchmark_values'][index])}."
        )
        if day := days.get(date):
            cash, note = day["cash"], day["decision"]["note"] if day["decision"] else ""
            frame = _frame(date, date, f"{summary} Cash {money(cash)}.", note, _day_tables(day), decided=True)
            frames.append(frame | {"holdings": _holdings(day)})
        else:
            summary += (
                f" Cash {money(curve['values'][index] if cash is None else cash)}. No orders and no fills."
            )
            frames.append(_frame(date, date, summary, "", [], decided=False))
    return frames


def _trade_row(trade: Row) -> Sequence[str]:
    side = "never revealed" if trade["side"] is None else trade["side"]
    prices = (probability(trade[key]) for key in ("forecast", "baseline", "price"))
    return trade["question"], side, *prices, signed(trade["pnl"], ",.2f")


def _day_tables(day: Row) -> list[Table]:
    orders = day["decision"]["orders"] if day["decision"] else []
    return [
        _table("Decision", ("Symbol", "Order"), ((order["symbol"], _order(order)) for order in orders)),
        _table("Fills", ("Symbol", "Side", "Shares", "Price", "Cost"), map(_fill_row, day["fills"]), words=2),
        _table("Never filled", ("Symbol", "Order", "Why"), map(_unfilled_row, day["unfilled"]), words=3),
    ]


def _holdings(day: Row) -> Table:
    rows = ((symbol, figure(shares, ",.4f")) for symbol, shares in day["positions"].items())
    return _table("Held at the close", ("Symbol", "Shares"), rows)


def _order(order: Mapping[str, Any]) -> str:
    amount = order["amount"]
    if order["kind"] == "weight":
        return f"hold {percent(abs(amount))}{' short' if amount < 0 else ''}"
    size = f"{figure(abs(amount), ',.4f')} shares" if order["kind"] == "shares" else money(abs(amount))
    condition = "".join(f", {key} {money(order[key])}" for key in ("limit", "stop") if order[key])
    return f"{'sell' if amount < 0 else 'buy'} {size}{condition}"


def _unfilled_row(unfilled: Row) -> Sequence[str]:
    return unfilled["order"]["symbol"], _order(unfilled["order"]), unfilled["reason"]


def _fill_row(fill: Row) -> Sequence[str]:
    side = fill["side"] + (", trimmed" if fill["trimmed"] else "")
    return fill["symbol"], side, figure(fill["shares"], ",.4f"), money(fill["price"]), money(fill["cost"])


def _table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1) -> Table:
    """The first `words` columns are text, and the others numbers."""
    cells = [[printable(cell) or MISSING for cell in row] for row in rows]
    return {"title": title, "headers": headers, "rows": cells, "words": words}


def _frame(time: str, title: str, summary: str, note: str, tables: list[Table], *, decided: bool) -> Frame:
    return {
        "x": unix_time(time),
        "title": title,
        "summary": printable(summary),
        "note": "\n".join(map(printable, note.splitlines())),
        "tables": [table for table in tables if table["rows"]],
        "decided": decided,
    }
