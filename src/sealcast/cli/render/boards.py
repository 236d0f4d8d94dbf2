"""How boards and agents' reports look in a terminal."""

import argparse
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sealcast.cli.render.output import note, print_json, print_table, say
from sealcast.scoring.ranking import Baseline, ranking_contract
from sealcast.support.text import count_of, printable, shorten

if TYPE_CHECKING:
    from sealcast.scoring.board import Board
    from sealcast.scoring.predictions import Predictions

_PAGE_WIDTH = 110
_NAME_WIDTH = 32
_LATEST_ROUNDS = 10


def show(table: "Predictions", arguments: argparse.Namespace, facts: Mapping[str, object]) -> None:
    """Prints what the flags ask for. `facts` about the source are added to the JSON."""
    from sealcast.scoring.board import build_board
    from sealcast.scoring.report import RoundRow, agent_report

    board = build_board(table, arguments.window, arguments.category, arguments.ranking)
    report = None if arguments.agent is None else agent_report(board, arguments.agent)
    if arguments.json:
        print_json({**(report or board.to_dict()), **facts})
    elif report and arguments.csv:
        columns = list(RoundRow.__dataclass_fields__)
        _print_csv(columns, [list(row.values()) for row in report["per_round"]])
    elif report:
        print_agent(report)
    elif arguments.csv:
        _print_board_csv(board, facts)
    else:
        print_board(board)
        say()
        say("Add --agent NAME to see why an agent wins or loses.")


def print_board(board: "Board", limit: int | None = None) -> None:
    """The table, the verdict and the ranking contract. `limit` shows only the top rows."""
    document = board.to_dict()
    agents = document["agents"]
    # A terminal is left showing the end of the output, whereas a file or a pager is read from its start.
    if is_terminal := sys.stdout.isatty():
        _print_contract(document["ranking"])
        say()
    if agents:
        _print_rows(agents[:limit], document["references"])
    if limit is not None and len(agents) > limit:
        say(f"... and {count_of(len(agents) - limit, 'more agent')}")
    say()
    paragraph(_summary(document))
    for legend in _legends(agents, board.table.is_self_reported):
        paragraph(legend)
    paragraph(document["conclusion"])
    for caution in document["cautions"]:
        paragraph(f"Caution: {caution}")
    if not is_terminal:
        say()
        _print_contract(document["ranking"])


def _print_contract(contract: Mapping[str, Any]) -> None:
    say(f"Ranking contract {contract['version']}")
    for rule in contract["rules"]:
        paragraph(rule, bullet="- ")
    paragraph(f"This board does not prove {'; '.join(contract['does_not_prove'])}.", bullet="- ")


def _print_board_csv(board: "Board", facts: Mapping[str, Any]) -> None:
    """The ranking contract goes to stderr. Its version, and a league's labels, go into every row."""
    from sealcast.scoring.board import BoardRow, Scope

    league = {key: facts[key] for key in ("verified", "labels") if key in facts}
    if "labels" in league:
        league["labels"] = " ".join(league["labels"])
    columns = [*BoardRow.__annotations__, *Scope.__annotations__, "ranking", *league]
    _print_csv(columns, [[*row.values(), *league.values()] for row in board.csv_rows()])
    contract = ranking_contract(board.ranking, board.table.baseline)
    note(f"Ranking contract {contract['version']}: {' '.join(contract['rules'])}")
    note(f"This board does not prove {'; '.join(contract['does_not_prove'])}.")
    for caution in board.cautions:
        note(f"Caution: {caution}")


def print_agent(report: Mapping[str, Any]) -> None:
    baseline = Baseline(report["baseline"])
    say(", ".join([agent_label(report), f"rank {report['rank'] or 'none'}", *_flags(report)]))
    say(
        f"Entered {count_of(report['rounds_entered'], 'round')} ({report['share_of_rounds']:.0%} of all), "
        f"{report['rounds_pending']:,} pending, {report['rounds_unsettled']:,} resolved but unsettled."
    )
    if report["later_questions"]:
        questions = count_of(report["later_questions"], "question")
        say(
            f"Later alpha {signed(report['later_alpha'])} on {questions}, standard error "
            f"{plain(report['later_standard_error'])}: an early sign, which never ranks."
        )
    if not report["predictions"]:
        say(f"No scored prediction{_scope(report)} yet.")
        return
    say(
        f"Scored{_scope(report)}: {count_of(report['predictions'], 'prediction')} in "
        f"{count_of(report['rounds_scored'], 'round')}, {report['forfeits']:,} forfeited."
    )
    if report["filled_in"]:
        say(
            f"It answered {answered(report)}, and had {report['filled_in']:,} filled in. Those are "
            "scored, but left out of its calibration and diagnosis."
        )
    say(f"Brier {plain(report['brier'])} against {baseline.possessive} {plain(report['market_brier'])}.")
    reading = f": {report['undecided']} to call" if report["undecided"] else ""
    say(f"Alpha {signed(report['alpha'])}, interval {_interval(report)}{reading}.")
    if report["questions"] != report["predictions"]:
        say(
            f"Over its {count_of(report['questions'], 'question')}, each the sum of its legs: "
            f"Brier {plain(report['question_brier'])}, alpha {signed(report['question_alpha'])}."
        )
    variance = plain(report["closed_form_variance"])
    say(f"{standard_errors(report)} Closed-form variance {variance} a prediction.")
    say()
    paragraph(report["diagnosis"])
    _print_decompositions(report, baseline)
    say()
    print_table(
        ("Category", "Predictions", "Answered", "Brier", baseline.heading, "Alpha", "Interval"),
        [
            (shorten(row["category"], _NAME_WIDTH), *_means(row), _interval(row))
            for row in report["categories"]
        ],
        left={"Category"},
    )
    say()
    latest = report["per_round"][-_LATEST_ROUNDS:]
    print_table(
        ("Round", "Resolved", "Predictions", "Answered", "Brier", baseline.heading, "Alpha", ""),
        [
            (
                shorten(row["round"], 20),
                (row["resolved_at"] or "-")[:10],
                *_means(row),
                "forfeit" * row["forfeited"],
            )
            for row in latest
        ],
        left={"Round", "Resolved", ""},
    )
    if len(latest) < report["rounds_scored"]:
        say(f"These are the latest {len(latest)} rounds. --csv and --json give them all.")


def plain(value: float | None) -> str:
    return "-" if value is None else f"{value:z.4f}"


def signed(value: float | None) -> str:
    return "-" if value is None else f"{value:+.4f}"


def standard_errors(row: Mapping[str, Any]) -> str:
    if row["standard_error"] is None:
        return "One prediction has no standard error."
    clustered = row["clustered_standard_error"]
    other = "" if clustered is None else f", or {plain(clustered)} clustered by round"
    return f"Standard error {plain(row['standard_error'])}{other}."


def answered(row: Mapping[str, Any]) -> str:
    return "-" if row["answered"] is None else f"{row['answered']:,}"


def agent_label(agent: Mapping[str, Any]) -> str:
    name = shorten(agent["name"], _NAME_WIDTH)
    has_both = agent["address"] and agent["address"] != agent["name"]
    return f"{name} ({agent['address']})" if has_both else agent["address"] or name


def _print_rows(agents: Sequence[Mapping[str, Any]], references: Sequence[Mapping[str, Any]]) -> None:
    """A column is left out if it is empty, or would only repeat another."""
    is_grouped = any(agent["questions"] != agent["predictions"] for agent in agents)
    has_later = any(agent["later_questions"] for agent in agents)
    is_declared = any(agent["answered"] or agent["filled_in"] for agent in agents)
    cut = Counter(shorten(name, _NAME_WIDTH) for name in {agent["name"] for agent in agents})
    rows = [
        {
            "#": agent["rank"] or "-",
            "Agent": "(unnamed)"
            if agent["name"] == agent["address"]
            else agent["name"]
            if cut[shorten(agent["name"], _NAME_WIDTH)] > 1
            else shorten(agent["name"], _NAME_WIDTH),
            "Address": (agent["address"] or "")[:10],
            "n": f"{agent['predictions']:,}",
            "Answered": answered(agent) * is_declared,
            "Brier": plain(agent["brier"] if agent["rank"] else None),
            "Alpha": signed(agent["alpha"]),
            "Interval": _interval(agent),
            "Rank score": signed(agent["rank_score"]),
            "Questions": f"{agent['questions']:,}" * is_grouped,
            "Q. Brier": plain(agent["question_brier"] if agent["rank"] else None) * is_grouped,
            "Q. alpha": signed(agent["question_alpha"]) * is_grouped,
            "Later alpha": signed(agent["later_alpha"]) * has_later,
            "Entered": f"{agent['share_of_rounds']:.0%}",
            "Notes": ", ".join([*_flags(agent), *_counts(agent)]),
        }
        for agent in agents
    ]
    rows += [
        dict.fromkeys(rows[0], "")
        | {"Agent": each["name"], "n": f"{each['predictions']:,}", "Notes": "reference, not an agent"}
        | {"Brier": plain(each["brier"]), "Alpha": signed(each["alpha"]), "Interval": _interval(each)}
        for each in references
    ]
    headers = [header for header in rows[0] if any(row[header] for row in rows)]
    print_table(headers, ([row[header] for header in headers] for row in rows), {"Agent", "Address", "Notes"})


def _flags(agent: Mapping[str, Any]) -> list[str]:
    claim, bracket, audit = f"Beats {agent['beats']}".partition("(")
    flags = {
        claim.upper() + bracket + audit: agent["beats_market"],
        "answered nothing": agent["rank"] is None,
        "not qualified": agent["rank"] is not None and not agent["qualified"],
        "small sample": agent["small_sample"],
    }
    return [flag for flag, is_raised in flags.items() if is_raised]


def _counts(agent: Mapping[str, Any]) -> list[str]:
    counts = {
        "filled in": agent["filled_in"],
        "forfeited": agent["forfeits"],
        "pending": agent["rounds_pending"],
        "unsettled": agent["rounds_unsettled"],
    }
    return [f"{count:,} {state}" for state, count in counts.items() if count]


def _interval(row: Mapping[str, Any]) -> str:
    return "-" if row["alpha"] is None else f"{row['alpha_low']:+.3f} to {row['alpha_high']:+.3f}"


def _means(row: Mapping[str, Any]) -> tuple[str, ...]:
    means = plain(row["brier"]), plain(row["market_brier"]), signed(row["alpha"])
    return f"{row['predictions']:,}", answered(row), *means


def _scope(document: Mapping[str, Any]) -> str:
    category = f" in {shorten(document['category'], _NAME_WIDTH)}" if document["category"] else ""
    return category + ("" if document["window"] == "all" else f" in the window {document['window']}")


def _summary(document: Mapping[str, Any]) -> str:
    sentences = [
        f"{count_of(document['predictions'], 'prediction')} by {count_of(len(document['agents']), 'agent')} "
        f"in {count_of(document['rounds_scored'], 'scored round')}{_scope(document)}"
        + (f", as of {document['as_of']}." if document["as_of"] else ".")
    ]
    if len(kinds := document["baselines"]) > 1:
        counts = ", ".join(f"{count:,} against {Baseline(kind).the}" for kind, count in kinds.items())
        sentences.append(f"The baseline is mixed: {counts}.")
    if document["rounds_pending"]:
        names = [shorten(name, 14) for name in document["latest_pending_rounds"][-5:]]
        listed = ", ".join(["..."] * (document["rounds_pending"] > len(names)) + names)
        sentences.append(f"{count_of(document['rounds_pending'], 'round')} pending ({listed}).")
    if any((left_out := document["left_out"]).values()):
        sentences.append(f"Predictions left out: {left_out['pending']:,} pending, {left_out['void']:,} void.")
    return " ".join(sentences)


def _legends(agents: Sequence[Mapping[str, Any]], is_self_reported: bool) -> Iterator[str]:
    if any(agent["questions"] != agent["predictions"] for agent in agents):
        yield "n, Brier and Alpha count each option or threshold. The Q. columns sum them for each question."
    if filled := sum(agent["filled_in"] for agent in agents):
        source = ", as the agents themselves declare" if is_self_reported else ""
        yield f"{count_of(filled, 'prediction was', 'predictions were')} filled in, and not forecast{source}."
    if any(agent["later_questions"] for agent in agents):
        yield "Later alpha takes a later price in place of the outcome. It is an early sign, and never ranks."


def _print_decompositions(report: Mapping[str, Any], baseline: Baseline) -> None:
    say()
    split = report["alpha_split"]
    print_table(
        ("Alpha is the sum of", "CORP", "Murphy"),
        [
            (term.replace("_", " "), signed(split["corp"].get(term)), signed(value))
            for term, value in split["murphy"].items()
        ],
        left={"Alpha is the sum of"},
    )
    if parts := report["decomposition"]:
        say()
        print_table(
            ("Method", "Term of the Brier score", "Agent", baseline.heading),
            [
                (title, term.replace("_", " "), plain(value), plain(parts[method]["market"][term]))
                for method, title in (("murphy", "Murphy"), ("corp", "CORP"))
                for term, value in parts[method]["agent"].items()
                if term != "brier"
            ],
            left={"Method", "Term of the Brier score"},
        )


def paragraph(text: str, write: Callable[[str], None] = say, bullet: str = "") -> None:
    indent = " " * len(bullet)
    wrapper = textwrap.TextWrapper(_PAGE_WIDTH, bullet, indent, break_on_hyphens=False)
    for line in wrapper.wrap(text):
        write(line)


def _print_csv(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from sealcast.tables import write_csv

    if sys.stdout.isatty():
        rows = [[printable(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    write_csv(sys.stdout, headers, rows)
