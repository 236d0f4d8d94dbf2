"""A study's figures, sized for a journal's page and legible in grey."""

import io
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sealcast.scoring.diagnosis import ReliabilityBin, reliability_diagram
from sealcast.scoring.one_look import Z_95
from sealcast.scoring.ranking import ERROR_RATE
from sealcast.scoring.totals import sum_by
from sealcast.studies.analysis import Analysis, Row
from sealcast.studies.writeup import interval_heading
from sealcast.support.text import printable
from sealcast.support.times import DAY

PAGE_WIDTH = 6.5  # inches
# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C6D31")
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)))
_GREY = "#777777"
_MOST_INTERVALS, _MOST_PANELS, _MOST_IN_MATRIX = 45, 12, 12
_MOST_POINTS = 1500
_SMALL = 0.01
# Seconds from 1970. A date beyond it, such as 9999-12-31, is a placeholder, and can be too far to draw.
_FURTHEST_DATE = 500 * 365 * DAY
_NONE = "\N{EN DASH}"
_CAVEATS = ("simulated", "retrospective")  # labels that must travel with a figure
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "figure.labelsize": 8,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    "date.autoformatter.month": "%b %Y",
    "date.autoformatter.hour": "%d %b %H:%M",
    # Names are text, whatever signs they hold, and stay text in the files.
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "sealcast",  # or else each file has random ids
}


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def draw(study: Analysis) -> dict[str, Figure]:
    """By name. A figure with nothing to show is left out."""
    drawings: dict[str, tuple[Callable[[Analysis, list[int]], Figure], int, bool]] = {
        "intervals": (_intervals, _MOST_INTERVALS, True),
        "calibration": (_calibration, _MOST_PANELS, True),
        "cumulative": (_cumulative, len(_COLOURS), True),
        "pairs": (_pairs, _MOST_IN_MATRIX, bool(study.pairs)),
    }
    scored = [place for place, row in enumerate(study.agents) if row["alpha"] is not None]
    # Choosing by score alone would show the luckiest of those with few answers.
    busiest = sorted(scored, key=lambda at: study.agents[at]["filled_in"] - study.agents[at]["predictions"])
    figures = {}
    with _styled():
        for name, (drawing, most, is_possible) in drawings.items():
            if is_possible and scored:
                figures[name] = drawing(study, sorted(busiest[:most]))
                labels = (label for label in study.source.labels if label in _CAVEATS)
                remarks = [f"{label.capitalize()} data." for label in labels]
                if len(scored) > most:
                    remarks.append(f"Shows {most} of {len(scored):,}, by most answers and then best score.")
                if remarks:
                    figures[name].suptitle(" ".join(remarks), x=0.99, ha="right", size=7, color=_GREY)
    return figures


def rendered(figure: Figure) -> dict[str, bytes]:
    """By file extension. The files hold no date, so one study always gives the same bytes."""
    files = {}
    for kind, date_key in (("pdf", "CreationDate"), ("svg", "Date")):
        with _styled(), io.BytesIO() as data:
            figure.savefig(data, format=kind, metadata={date_key: None})
            files[kind] = data.getvalue()
        figure.set_layout_engine(None)  # laying it out is most of the work, and is needed only once
    return files


def _figure(height: float, width: float = PAGE_WIDTH) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def _names(study: Analysis, shown: list[int], width: int = 30) -> list[str]:
    """A long name loses its middle, since models often differ only at the end. Names left alike get ranks."""
    whole, half = (printable(study.agents[place]["name"]) for place in shown), width // 2
    names = [name if len(name) <= width else f"{name[: half - 1]}…{name[-half:]}" for name in whole]
    if len(set(names)) == len(names):
        return names
    return [f"{place + 1}. {name}" for place, name in zip(shown, names, strict=True)]


def _round_ticks(most: int, *, integer: bool = False) -> ticker.Locator:
    return ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=integer)


def _signed_like(values: Sequence[float | None]) -> Callable[[float | None], str]:
    """Writes three decimals, or four if all of `values` are small."""
    places = 3 if max(abs(value or 0) for value in values) >= _SMALL else 4
    return lambda value: _NONE if value is None else f"{value:+z.{places}f}".replace("-", "\N{MINUS SIGN}")


def _intervals(study: Analysis, shown: list[int]) -> Figure:
    figure = _figure(0.98 + 0.21 * len(shown))
    axes = figure.add_subplot()
    rows, baseline = [study.agents[place] for place in shown], study.table.baseline
    axes.axvline(0, color=_GREY, linewidth=0.7, linestyle=_DASHES[1])
    for height, row in enumerate(rows):
        if row["low"] is None:
            axes.plot(row["alpha"], height, "x", color=_GREY, markersize=4)
            continue
        axes.plot([row["low"], row["high"]], [height] * 2, color=_COLOURS[0], linewidth=1.2)
        fill = _COLOURS[0] if row["p_value"] < ERROR_RATE else "white"
        axes.plot(row["alpha"], height, "o", color=_COLOURS[0], markerfacecolor=fill, markersize=4.5)
    axes.set_yticks(range(len(rows)), _names(study, shown))
    axes.set_ylim(len(rows) - 0.4, -0.6)
    what = f"Alpha against {baseline.the}, {interval_heading(study)}"
    axes.set_xlabel(f"{what}\n(higher is better; solid dots have p < {ERROR_RATE})")
    axes.xaxis.set_major_locator(_round_ticks(6))
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)

    signed = _signed_like([row["alpha"] for row in rows])

    def estimate(row: Row) -> str:
        ends = f"{signed(row['low'])}, {signed(row['high'])}"
        return f"{signed(row['alpha'])} [{'no interval' if row['low'] is None else ends}]"

    def cells(key: str, style: str) -> list[str]:
        return [_NONE if row[key] is None else format(row[key], style) for row in rows]

    columns = {
        (8, "left", "Alpha [95% CI]"): list(map(estimate, rows)),
        (160, "right", "Answered"): cells("answered", ","),
    }
    if study.is_adjusted:  # which is what the rows are sorted by
        columns[208, "right", "Adj. Brier"] = cells("adjusted_brier", ".4f")
    for (offset, side, heading), texts in columns.items():
        at: dict[str, Any] = {"xytext": (offset, 0), "textcoords": "offset points", "ha": side, "size": 7}
        axes.annotate(heading, (1, 1), xycoords="axes fraction", va="bottom", weight="bold", **at)
        for height, text in enumerate(texts):
            axes.annotate(text, (1, height), xycoords=("axes fraction", "data"), va="center", **at)
    return figure


def _calibration(study: Analysis, shown: list[int]) -> Figure:
    across = len(shown) if len(shown) <= 4 else 3 if len(shown) in (5, 6, 9) else 4
    down, side = math.ceil(len(shown) / across), min(PAGE_WIDTH / across, 2.8)
    figure = _figure((side - 0.05) * down + 0.6, max(side * across, 3.3))
    panels = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
    for spare in range(len(shown), len(panels)):
        panels[spare].set_visible(False)
        panels[spare - across].tick_params(labelbottom=True)
    for axes, place, name in zip(panels, shown, _names(study, shown, int(side * 13)), strict=False):
        own = study.table.of_agent(study.order[place])
        own = own.take(own.is_own)
        axes.plot([0, 1], [0, 1], color="#BBBBBB", linewidth=0.6)
        if not study.is_adjusted:  # even odds have no curve
            prices = reliability_diagram(own.price / own.scale, own.outcome)
            points = [[getattr(each, key) for each in prices] for key in ("forecast", "observed")]
            axes.plot(
                *points, "x", color=_GREY, markersize=3.5, markeredgewidth=0.7, label=own.baseline.heading
            )
        _reliability(axes, reliability_diagram(own.forecast / own.scale, own.outcome))
        axes.set_title(f"{name}\nn = {len(own):,}")
        axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    figure.supylabel("Observed frequency")
    for axes in panels[(down - 1) * across : len(shown)]:
        axes.set_xlabel("Forecast probability")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, fontsize=7)
    return figure


def _reliability(axes: Axes, bins: Sequence[ReliabilityBin]) -> None:
    """With Wilson's interval for each bin's frequency."""
    forecast, observed, count = (
        np.array([getattr(each, key) for each in bins], np.float64)
        for key in ("forecast", "observed", "predictions")
    )
    pull = Z_95**2 / count
    centre = (observed + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * observed * (1 - observed) + pull**2 / 4) / (1 + pull)
    spans = np.abs([observed - (centre - reach), centre + reach - observed])
    style: dict[str, Any] = {"color": _COLOURS[0], "ecolor": "#7FB8D8", "markersize": 3.2, "elinewidth": 0.8}
    axes.errorbar(forecast, observed, spans, fmt="o", label="Forecaster, with 95% CI", **style)


def _cumulative(study: Analysis, shown: list[int]) -> Figure:
    figure, table = _figure(3.1), study.table
    axes = figure.add_subplot()
    is_dated = (np.abs(table.resolved_at) < _FURTHEST_DATE).all() and np.ptp(table.resolved_at) > 0
    is_by_round = len(np.unique(table.round)) > 1
    steps = table.resolved_at if is_dated else table.round if is_by_round else table.market
    times, step = np.unique(steps, return_inverse=True)
    places = times / DAY if is_dated else np.arange(1.0, len(times) + 1)
    kept = np.unique(np.linspace(0, len(times) - 1, min(len(times), _MOST_POINTS)).round().astype(np.intp))
    axes.axhline(0, color=_GREY, linewidth=0.6)
    lines = []
    for number, place in enumerate(shown):
        own = table.agent == study.order[place]
        running = np.cumsum(sum_by(step[own], study.alphas[own], len(times)))
        style: dict[str, Any] = {"color": _COLOURS[number], "linestyle": _DASHES[number % len(_DASHES)]}
        path = np.append(places[0], places[kept]), np.append(0, running[kept])
        lines += axes.plot(*path, drawstyle="steps-post", linewidth=1.1, **style)
    if is_dated:
        locator = dates.AutoDateLocator(minticks=3, maxticks=6)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.AutoDateFormatter(locator))  # type: ignore[no-untyped-call]
        axes.set_xlabel(study.source.dated_by.removeprefix("the ").capitalize())
    else:
        axes.xaxis.set_major_locator(_round_ticks(8, integer=True))
        axes.set_xlabel("Round" if is_by_round else "Question")
    axes.set_ylabel(f"Cumulative alpha against {table.baseline.the}")
    axes.legend(lines, _names(study, shown), loc="upper left", bbox_to_anchor=(1, 1), fontsize=7)
    return figure


def _pairs(study: Analysis, shown: list[int]) -> Figure:
    """The upper triangle, since the lower would only repeat it."""
    places = {study.agents[place]["name"]: at for at, place in enumerate(shown)}
    pairs = [row for row in study.pairs if row["a"] in places and row["b"] in places]
    size = len(shown) - 1
    leads = np.full((size, size), np.nan)
    for row in pairs:
        leads[places[row["a"]], places[row["b"]] - 1] = row["difference"]
    reach = 1.4 * float(np.abs(np.nan_to_num(leads)).max()) or 1.0

    names = _names(study, shown, 24)
    room = 0.06 * max(map(len, names))  # inches
    figure = _figure(1.3 + room / 3 + 0.3 * size, min(PAGE_WIDTH, 2.7 + room + 0.6 * size))
    axes = figure.add_subplot()
    edges = np.arange(size + 1) - 0.5
    mesh = axes.pcolormesh(
        edges, edges, leads, cmap="RdBu", vmin=-reach, vmax=reach, edgecolors="white", linewidth=1
    )
    signed = _signed_like([row["difference"] for row in pairs])
    for row in pairs:
        lead, is_significant = row["difference"], row["p_holm"] is not None and row["p_holm"] < ERROR_RATE
        axes.text(
            places[row["b"]] - 1,
            places[row["a"]],
            signed(lead) + "*" * is_significant,
            ha="center",
            va="center",
            size=7 if size <= 7 else 5.5,
            color="white" if abs(lead or 0) > 0.6 * reach else "black",
        )
    axes.xaxis.tick_top()
    axes.set_xticks(range(size), names[1:], rotation=35, ha="left", rotation_mode="anchor")
    axes.set_yticks(range(size), names[:-1])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    label = f"Row's lead over column in Brier score (* p < {ERROR_RATE}, Holm)"
    bar = figure.colorbar(mesh, location="bottom", shrink=0.7, aspect=30, label=label)
    bar.locator = _round_ticks(5)
    if bar.solids:
        bar.solids.set(rasterized=False, edgecolor="face")
    return figure
