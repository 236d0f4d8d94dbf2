"""`sealcast compare`: two agents on the rounds that both entered."""

import argparse
import contextlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sealcast.cli.commands.leaderboard import show_source
from sealcast.cli.options.common import add_json
from sealcast.cli.options.scoring import add_ranking, add_scope, add_table_options
from sealcast.cli.options.source import TABLE_OR_LEAGUE, add_source, flags_of
from sealcast.cli.render.boards import agent_label, answered, plain, signed, standard_errors
from sealcast.cli.render.output import print_json, print_table, say
from sealcast.errors import BadInput
from sealcast.league.source import Source
from sealcast.scoring.ranking import CLOSE_MARGIN, TOO_CLOSE
from sealcast.support.text import count_of

if TYPE_CHECKING:
    from sealcast.scoring.predictions import Predictions


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="an agent's name or address")
    parser.add_argument("second", metavar="B", help="its rival's")
    add_source(parser, TABLE_OR_LEAGUE)
    add_scope(parser)
    add_ranking(parser)
    add_table_options(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    place, first, second = _place_first(arguments.first, arguments.second, arguments.source)
    with Source.at(place, flags_of(arguments)) as source:
        return show_source(source, arguments, partial(_show, first, second), prefers_table=True)


def _place_first(first: str, second: str, last: str | None) -> tuple[str | None, str, str]:
    """Other commands take their source first, so `compare SOURCE A B` works too."""
    if last is not None and _is_source(first) and not _is_source(last):
        return first, second, last
    return last, first, second


def _is_source(word: str) -> bool:
    """Any other folder may well be named like an agent."""
    with contextlib.suppress(OSError, BadInput):
        found = Source.at(word)
        return bool(found.url or found.is_folder or Path(found.file or word).exists())
    return False


def _show(
    first: str, second: str, table: "Predictions", arguments: argparse.Namespace, facts: Mapping[str, object]
) -> None:
    from sealcast.scoring.board import narrow
    from sealcast.scoring.compare import compare

    shown = narrow(table, arguments.window, arguments.category)
    result = compare(shown, first, second, arguments.ranking)
    if arguments.json:
        print_json({**result, "window": arguments.window, "category": arguments.category, **facts})
    elif result["predictions"]:
        _print_comparison(result)
    else:
        say(f"{agent_label(result['first'])} and {agent_label(result['second'])} share no scored round.")


def _print_comparison(result: Mapping[str, Any]) -> None:
    first, second = result["first"], result["second"]
    rounds, predictions = count_of(result["rounds"], "round"), count_of(result["predictions"], "prediction")
    say(f"On the {rounds} that both entered ({predictions}):")
    say()
    print_table(
        ("Agent", "Brier", "Alpha", "Rounds won", "Answered", "Forfeits"),
        [
            (
                agent_label(side),
                plain(side["brier"]),
                signed(side["alpha"]),
                won,
                answered(side),
                side["forfeits"],
            )
            for side, won in ((first, result["rounds_won"]), (second, result["rounds_lost"]))
        ],
        left={"Agent"},
    )
    say()
    say(
        f"The first agent's lead in Brier score is {signed(result['difference'])}, "
        f"interval {signed(result['difference_low'])} to {signed(result['difference_high'])}."
    )
    say(standard_errors(result))
    if result["better"]:
        say(f"{agent_label(result[result['better']])} is the better forecaster on these rounds.")
    elif not result["difference_low"] <= 0 <= result["difference_high"]:
        say("That settles nothing, since it leaves out entries that are unsettled, void or unanswered.")
    elif result["undecided"] == TOO_CLOSE:
        say(f"They are too close to call: any lead is under {CLOSE_MARGIN}.")
    else:
        say("There is too little evidence, so neither has been shown to be better.")
    if filled := first["filled_in"] + second["filled_in"]:
        say(f"{count_of(filled, 'prediction was', 'predictions were')} filled in, and not forecast.")
