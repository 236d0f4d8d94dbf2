"""`sealcast study`: several forecasters compared once, with tables and figures for a paper."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.common import add_json
from sealcast.cli.options.scoring import add_table_options, tune_libraries
from sealcast.cli.options.source import TABLE_OR_LEAGUE, add_source, source_of
from sealcast.cli.render.boards import paragraph
from sealcast.cli.render.output import note, print_json, print_table, say
from sealcast.studies.design import CLUSTERS, PERIODS, Design, cutoff
from sealcast.support.text import count_of, shorten

if TYPE_CHECKING:
    from sealcast.studies.analysis import Analysis

_ROWS_SHOWN = 45
_AGENTS_QUOTED, _MISSES_QUOTED = 6, 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Its tests hold for one look. For a record that is still growing, use `leaderboard`."
    add_source(parser, TABLE_OR_LEAGUE)
    parser.add_argument(
        "--out", "-o", type=Path, metavar="DIR", help="write tables, figures and the method here"
    )
    parser.add_argument(
        "--since",
        metavar="DATE",
        help="count only what resolved from then (in a league, closed), such as a training cutoff",
    )
    parser.add_argument("--category", metavar="NAME", help="count only the questions of one category")
    parser.add_argument(
        "--agent",
        action="append",
        default=[],
        help="study only this agent (name or address); may be repeated",
    )
    parser.add_argument(
        "--answered-only", action="store_true", help="leave out forecasts that were filled in"
    )
    parser.add_argument(
        "--cluster", choices=CLUSTERS, default="round", help="what counts as independent (default: round)"
    )
    parser.add_argument(
        "--period",
        choices=PERIODS,
        help="how the table by date groups questions (default: the shortest that fits)",
    )
    for flag, meaning in (("better", "unless A is shown better"), ("no-worse", "if A is shown worse")):
        parser.add_argument(
            f"--require-{flag}",
            action="append",
            default=[],
            nargs=2,
            metavar=("A", "B"),
            help=f"exit 1 {meaning} than B; may be repeated",
        )
    add_table_options(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    tune_libraries()
    from sealcast.studies.analysis import Analysis
    from sealcast.studies.datasets import dataset_of

    design = Design(
        since=cutoff(arguments.since),
        category=arguments.category,
        agents=arguments.agent,
        answered_only=arguments.answered_only,
        cluster=arguments.cluster,
        period=arguments.period,
    )
    need_times = bool(arguments.since or arguments.period)
    with source_of(arguments) as source:
        dataset = dataset_of(source, need_times, arguments.columns, arguments.encoding, with_texts=True)
        return _report(Analysis(dataset, design), arguments)


def _report(study: "Analysis", arguments: argparse.Namespace) -> int:
    from sealcast.studies import files, writeup
    from sealcast.studies.gates import gate

    gates = [gate(study, "better", *pair) for pair in arguments.require_better]
    gates += [gate(study, "no_worse", *pair) for pair in arguments.require_no_worse]
    for line in study.source.notes:
        note(line)
    if study.design.since and study.source.is_dated_by_forecast:
        note("The table has no resolved_at, so --since goes by forecast_time")
    written = files.write_study(study, arguments.out) if arguments.out else []
    if written and not files.can_draw():
        note(f"Wrote only the tables, as {files.FIGURES_NEED}")
    if arguments.json:
        print_json(
            writeup.document(study) | {"gates": list(map(asdict, gates)), "files": list(map(str, written))}
        )
    else:
        _print(study)
        say()
        say(
            f"Wrote {count_of(len(written), 'file')} to {arguments.out}."
            if written
            else "Add --out DIR for these tables as Markdown, LaTeX and CSV, and for figures."
        )
    for each in gates:
        (note if arguments.json else say)(f"{'PASSED' if each.passed else 'FAILED'}: {each.verdict}")
    return int(not all(each.passed for each in gates))


def _print(study: "Analysis") -> None:
    from sealcast.history.validity import MEANINGS
    from sealcast.studies import writeup

    for label in study.source.labels:
        say(f"{label.upper()}. {MEANINGS.get(label, '')}")
    for name, sheet in writeup.sheets(study).items():
        # A single category or period would only repeat the first table.
        is_repeat = name in ("categories", "dates") and len({row[0] for row in sheet.rows}) == 1
        if sheet.rows and not is_repeat:
            say(sheet.caption)
            print_table(sheet.headers, sheet.rows[:_ROWS_SHOWN], left=sheet.headers[: sheet.labels])
            if len(sheet.rows) > _ROWS_SHOWN:
                say(f"... and {len(sheet.rows) - _ROWS_SHOWN:,} more, which --out and --json give")
            say()
    _print_misses(study)
    for warning in study.warnings:
        paragraph(warning, bullet="! ")
    paragraph(writeup.method(study))


def _print_misses(study: "Analysis") -> None:
    from sealcast.studies.writeup import miss_text

    # Those who gave no reasons, such as a replay's built-in agents, would crowd out those who did.
    reasoned = [row for row in study.misses if row["reasoning"]] or study.misses
    for name in list(dict.fromkeys(row["name"] for row in reasoned))[:_AGENTS_QUOTED]:
        say(f"The worst misses of {shorten(name)}:")
        for row in [row for row in study.misses if row["name"] == name][:_MISSES_QUOTED]:
            paragraph(miss_text(row), bullet="- ")
            if row["reasoning"]:
                paragraph(f'"{shorten(" ".join(row["reasoning"].split()), 300)}"', bullet="  ")
        say()
