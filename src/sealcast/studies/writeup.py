"""A study in words and tables, as plain text, Markdown, LaTeX and HTML. Names stay text in each."""

import html
import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from sealcast import __version__
from sealcast.scoring.one_look import LOG_FLOOR
from sealcast.studies.analysis import Analysis, Row
from sealcast.support.text import count_of, printable, shorten

_UNWRAPPED_WIDTH = 30
_PREAMBLE = r"Needs \usepackage{booktabs,graphicx} and, for some accented letters, \usepackage[T1]{fontenc}."
_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",  # or else a closing quote, and with babel's German an accent
    "…": r"\ldots{}",
    # After the end of a row, LaTeX would take these two as its arguments.
    "[": "{[}",
    "*": "{*}",
}
# Pairs such as -- would become one sign.
_LIGATURE = re.compile(r"(?<=[-`',!?])(?=[-`',])")


class Sheet(NamedTuple):
    """A table as people read it. Its first `labels` columns are text, and the rest figures."""

    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int

    def as_markdown(self) -> str:
        rules = [":--"] * self.labels + ["--:"] * (len(self.headers) - self.labels)
        lines = [self.headers, rules, *self._escaped(markdown_text, str)]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{self.caption}\n"

    def as_latex(self) -> str:
        """Only the tabular, for the paper's own table environment. It shrinks if it is wider than a line."""
        alignment = "l" * self.labels + "r" * (len(self.headers) - self.labels)
        lines = [
            f"% {self.caption}",
            f"% {_PREAMBLE}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            f"\\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            " & ".join(map(latex_text, self.headers)) + r" \\",
            r"\midrule",
            *(" & ".join(row) + r" \\" for row in self._escaped(_latex_label, _latex_figure)),
            r"\bottomrule",
            r"\end{tabular}}",
        ]
        return "\n".join(lines) + "\n"

    def as_html(self) -> str:
        head = "".join(f"<th>{html.escape(header)}</th>" for header in self.headers)
        body = "".join(
            f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in self._escaped(html_text, html.escape)
        )
        caption = f"<caption>{html.escape(self.caption)}</caption>"
        return f"<table>{caption}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"

    def _escaped(self, label: Callable[[str], str], figure: Callable[[str], str]) -> list[list[str]]:
        return [[*map(label, row[: self.labels]), *map(figure, row[self.labels :])] for row in self.rows]


def markdown_text(text: str) -> str:
    # The colon of :// and the dot of www. would start a link.
    escaped = re.sub(r"[\\`*_\[\]|~$#@]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))
    return html.escape(escaped, quote=False)


def latex_text(text: str) -> str:
    return _LIGATURE.sub("{}", "".join(_LATEX.get(sign, sign) for sign in printable(text)))


def html_text(text: str) -> str:
    """A notebook would set anything between two dollar signs as mathematics, unless tags part them."""
    return html.escape(printable(text)).replace("$", "<span>$</span>")


def _latex_label(label: str) -> str:
    """A long one wraps. It may break after punctuation, and inside a word that is too long for a line."""
    if len(label) <= _UNWRAPPED_WIDTH:
        return latex_text(label)
    pieces = re.split(r"(?<=[/_:])", label)
    pieces = [
        part for piece in pieces for part in re.split(r"([A-Za-z0-9]{14})(?=[A-Za-z0-9])", piece) if part
    ]
    return r"\parbox[t]{15em}{\raggedright " + r"\allowbreak{}".join(map(latex_text, pieces)) + r"\strut}"


def _latex_figure(figure: str) -> str:
    return "--" if figure == "-" else "$" + figure.replace(",", "{,}").replace("{,} ", ",\\ ") + "$"


def sheets(study: Analysis) -> dict[str, Sheet]:
    """By the name of the rows that each shows. A column that says nothing here is left out."""
    baseline, period = study.table.baseline, study.period or "date"
    is_grouped = any(row["questions"] != row["predictions"] for row in study.agents)
    name: dict[str, Callable[[Row], str]] = {"Forecaster": _label("name")}
    counts = {"n": _figure("predictions", ","), "Answered": _figure("answered", ",")}
    interval = interval_heading(study)
    alpha = {"Alpha": _figure("alpha", "+z.4f"), interval: _interval, "p": _p_value("p_value")}
    scores = {
        "Brier": _figure("brier", ".4f"),
        **({"Question Brier": _figure("question_brier", ".4f")} if is_grouped else {}),
        "Log score": _figure("log_score", ".4f"),
        "Brier Index": _figure("brier_index", ".1f"),
    }
    if study.is_adjusted:
        scores["Adjusted Brier"] = _figure("adjusted_brier", ".4f")
        scores["Adjusted Index"] = _figure("adjusted_brier_index", ".1f")
    part = name | counts | {"Brier": scores["Brier"]} | alpha
    meaning = f"Alpha is {baseline.possessive} Brier score less the forecaster's, so higher is better."
    uncorrected = "The p-values are not corrected for how many there are."
    return {
        "agents": _sheet(f"Scores. {meaning}", name | counts | scores | alpha, study.agents, 1),
        "pairs": _sheet(
            "Every pair, on the questions that both answered. "
            "A positive lead means that the forecaster did better than the rival.",
            {
                "Forecaster": _label("a"),
                "Rival": _label("b"),
                "n": counts["n"],
                "Lead in Brier": _figure("difference", "+z.4f"),
                interval: _interval,
                "p": alpha["p"],
                "p (Holm)": _p_value("p_holm"),
            },
            study.pairs,
            2,
        ),
        "categories": _sheet(
            f"By category. {uncorrected}", {"Category": _label("category")} | part, study.categories, 2
        ),
        "dates": _sheet(
            f"By {period}, going by {study.source.dated_by}. {uncorrected}",
            {period.capitalize(): _label("period")} | part,
            study.dates,
            2,
        ),
        "recalibration": _sheet(
            "Recalibration, fitted on the earlier half. The gain in Brier score is on later events only, "
            "and a line with a negative gain made those worse.",
            name
            | {
                "For its config": lambda row: row["config"] or "none, as its calibration has changed",
                "Fitted on": _figure("fitted_on", ","),
                "Tested on": _figure("tested_on", ","),
                "Gain": _figure("gain", "+z.4f"),
                interval: _interval,
            },
            study.recalibration,
            2,
        ),
    }


def interval_heading(study: Analysis) -> str:
    return f"95% CI by {study.clusters[1]}"


def miss_text(row: Row) -> str:
    result = "happened" if row["happened"] else "did not happen"
    return (
        f"{shorten(row['question'], 200)} It put {100 * row['forecast']:.4g}% on {shorten(row['leg'])}, "
        f"which {result}. The baseline was {100 * row['baseline']:.4g}%, so alpha is {row['alpha']:+.3f}."
    )


def misses_markdown(study: Analysis) -> str:
    parts = []
    for name, rows in groupby(study.misses, lambda row: row["name"]):
        parts.append(f"## {markdown_text(name)}")
        for row in rows:
            parts.append(f"- {markdown_text(miss_text(row))}")
            parts += [f"  > {markdown_text(' '.join(row['reasoning'].split()))}"] if row["reasoning"] else []
    return "\n\n".join(parts) + "\n"


def _sheet(caption: str, columns: dict[str, Callable[[Row], str]], rows: Sequence[Row], labels: int) -> Sheet:
    return Sheet(caption, list(columns), [[cell(row) for cell in columns.values()] for row in rows], labels)


def _label(key: str) -> Callable[[Row], str]:
    return lambda row: row[key]


def _figure(key: str, style: str) -> Callable[[Row], str]:
    return lambda row: "-" if row[key] is None else format(row[key], style)


def _interval(row: Row) -> str:
    return "-" if row["low"] is None else f"[{row['low']:+z.4f}, {row['high']:+z.4f}]"


def _p_value(key: str) -> Callable[[Row], str]:
    return lambda row: "-" if row[key] is None else "<0.001" if row[key] < 0.001 else f"{row[key]:.3f}"


def method(study: Analysis) -> str:
    """One paragraph, for a paper's section on method."""
    source, design, table = study.source, study.design, study.table
    baseline, (clusters, cluster) = table.baseline, study.clusters
    hashed = "SHA-256" if source.file else "SHA-256 of the scored predictions"
    left_out = source.table.pending_predictions, source.table.void_predictions
    sentences = [
        f"We scored {count_of(len(table), 'prediction')} by {count_of(len(table.roster), 'forecaster')}, "
        f"over {count_of(clusters, cluster)}, with Sealcast {__version__}.",
        f"The input was {source.name} ({hashed} {source.sha256}).",
        source.labels and f"Its league is labelled {', '.join(source.labels)}.",
        any(left_out) and "Its {:,} pending and {:,} void predictions were left out.".format(*left_out),
        design.since
        and f"Only questions from {design.since:%Y-%m-%d %H:%M} UTC on count, going by {source.dated_by}.",
        design.category and f"Only the category {design.category} counts.",
        design.answered_only and "Questions that a forecaster did not answer were left out of its scores.",
        table.filled_in.any()
        and f"{count_of(int(table.filled_in.sum()), 'prediction was', 'predictions were')} filled in and not "
        "forecast; those count in the scores, but not in calibration.",
        table.forfeited.any() and "An entry that was never revealed takes the worst score.",
        "The Brier score is the mean squared error of a probability, and the Brier Index is 100 times one "
        "minus its square root.",
        table.questions is not None
        and "Each option or threshold is one prediction, and the question Brier score is their sum: the "
        "multi-class Brier score, or the ranked probability score.",
        "The log score is the mean, over questions, of the negative natural logarithm of the probability "
        f"given to what happened, floored at {LOG_FLOOR}.",
        f"Alpha is {baseline.possessive} Brier score less the forecaster's.",
        study.is_adjusted
        and "Adjusted scores follow ForecastBench (Karger et al., 2025): we fitted Brier score = forecaster "
        "+ question by least squares, took away each question's effect, and shifted the result so that "
        "always saying 0.5 scores 0.25.",
        f"Intervals (95%) and two-sided p-values use standard errors clustered by {cluster}, and "
        f"Student's t with one degree of freedom fewer than a forecaster has {cluster}s.",
        study.pairs
        and "Pairs were compared on the questions that both answered, with Holm's correction over "
        f"{count_of(sum(row['p_value'] is not None for row in study.pairs), 'test')}.",
        "These tests hold for one look at the data, and do not survive repeated looks.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str) and sentence)


def document(study: Analysis) -> dict[str, Any]:
    return {
        "agents": study.agents,
        "pairs": study.pairs,
        "categories": study.categories,
        "dates": study.dates,
        "misses": study.misses,
        "recalibration": study.recalibration,
        "baseline": study.table.baseline.value,
        "cluster": study.design.cluster,
        "period": study.period,
        "since": study.design.since and study.design.since.isoformat().replace("+00:00", "Z"),
        "labels": list(study.source.labels),
        "sha256": study.source.sha256,
        "method": method(study),
        "warnings": study.warnings,
    }
