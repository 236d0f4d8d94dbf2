"""How standings look in a terminal."""

import argparse
import sys
from collections.abc import Mapping
from typing import Any

from sealcast.cli.render.boards import paragraph
from sealcast.cli.render.output import print_json, print_table, say
from sealcast.support.text import count_of, printable, shorten

_MOVES_SHOWN = 8


def show_standings(document: Mapping[str, Any], arguments: argparse.Namespace) -> None:
    (print_json if arguments.json else _print_csv if arguments.csv else print_standings)(document)


def print_standings(document: Mapping[str, Any]) -> None:
    rows, crowd, season = document["standings"], document["crowd"], document.get("season")
    title = f"{season['name']}{', final' if season['ended'] else ''}" if season else "Standings"
    say(f"{title}: {count_of(document['resolved_questions'], 'resolved question')}.")
    if rows:
        lines = [[row["rank"], _label(row), *_figures(row), f"{row['chance_best']:.0%}"] for row in rows]
        if crowd["brier"] is not None:
            place = sum(row["rank_score"] >= crowd["rank_score"] for row in rows)
            lines.insert(place, ["", "(the crowd)", *_figures(crowd), ""])
        say()
        print_table(["Rank", "Name", "Score", "Points", "Questions", "Chance best"], lines, left=["Name"])
        say()
        paragraph(
            "Points are 100 times how much lower a forecast's loss was than the others' mean. Score is "
            "points per question, shrunk towards 0. Chance best is how often a row comes first when the "
            "questions are drawn again at random."
        )
    if crowd["brier"] is not None:
        say(f"The crowd is the people's median answer, and cannot win. Its Brier is {crowd['brier']:.4f}.")
    for caution in document.get("cautions", ()):
        paragraph(f"Caution: {caution}")
    for each in document.get("annulments", ()):
        moves = [
            f"{shorten(move['name'], 32)} from {move['before']} to {move['after'] or 'no rank'}"
            for move in each["moves"]
        ]
        more = [f"{len(moves) - _MOVES_SHOWN:,} more"] * (len(moves) > _MOVES_SHOWN)
        moved = ", ".join(moves[:_MOVES_SHOWN] + more) or "nobody"
        paragraph(
            f"Annulled {shorten(each['title'])!r}, for {shorten(each['reason'], 200)!r}. It moved {moved}."
        )


def _print_csv(document: Mapping[str, Any]) -> None:
    from sealcast.scoring.standings import Standing
    from sealcast.tables import write_csv

    is_terminal = sys.stdout.isatty()
    rows = [row | {"name": printable(row["name"])} if is_terminal else row for row in document["standings"]]
    write_csv(sys.stdout, list(Standing.__dataclass_fields__), [list(row.values()) for row in rows])


def _label(row: Mapping[str, Any]) -> str:
    return shorten(row["name"], 42) + (" (bot)" if row["is_bot"] else "")


def _figures(row: Mapping[str, Any]) -> list[str]:
    return [
        f"{row['rank_score']:+.2f}",
        f"{row['points']:+,.1f}",
        f"{row['questions']:,.1f}".removesuffix(".0"),
    ]
