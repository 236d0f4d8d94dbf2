"""Lays a document's figures out as the charts that assets/charts.js draws."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sealcast.text import count_of, printable
from sealcast.times import parse_iso_time
from sealcast.web.formats import percent, signed

Row = Mapping[str, Any]
Chart = dict[str, Any]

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
        _axis("count", "Predictions scored", 0, width),
        _axis("alpha", low=min(ends) - margin, high=max(ends) + margin),
        _series(label, "line", "link", line),
        _series("Interval", "band", "link", band),
        _series(zero_label, "guide", "market", [(0, 0), (width, 0)]),
    )


def reliability(diagram: Mapping[str, Sequence[Row]]) -> Chart:
    def side(label: str, colour: str, bins: Sequence[Row]) -> Chart:
        notes = [
            f"{label}: {percent(row['observed'])} of {count_of(row['predictions'], 'market')} came true"
            for row in bins
        ]
        return _series(label, "dots", colour, [(row["forecast"], row["observed"]) for row in bins], notes)

    return _chart(
        _axis("percent", "Forecast", 0, 1),
        _axis("percent", "Came true", 0, 1),
        side("Agent", "link", diagram["agent"]),
        side("Market", "market", diagram["market"]),
        _series("Perfect calibration", "guide", "soft", [(0, 0), (1, 1)]),
    )


def histogram(bars: Sequence[Row]) -> Chart:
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
        side("Market did better", "bad", [row for row in bars if row["high"] < 0]),
        side("About even", "soft", [row for row in bars if row["low"] <= 0 <= row["high"]]),
        side("Agent did better", "good", [row for row in bars if row["low"] > 0]),
    )


def equity(curves: Sequence[Curve], benchmark: Curve) -> Chart:
    lines = _curves(curves, benchmark, "values", "line")
    return _chart(_axis("date"), _axis("money"), *lines)


def drawdown(curves: Sequence[Curve], benchmark: Curve) -> Chart:
    lines = _curves(curves, benchmark, "drawdowns", "area" if len(curves) == 1 else "line")
    return _chart(_axis("date"), _axis("percent", high=0), *lines)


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
