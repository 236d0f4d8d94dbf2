"""`sealcast compare`: two agents on the rounds that both entered."""

import argparse
import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sealcast.cli.commands.leaderboard import show_league
from sealcast.cli.options import source
from sealcast.cli.options.common import add_json
from sealcast.cli.options.scoring import add_ranking, add_scope, add_table_options, load_table
from sealcast.cli.render.boards import agent_label, answered, plain, signed, standard_errors
from sealcast.cli.render.output import print_json, print_table, say
from sealcast.errors import BadInput
from sealcast.scoring.ranking import CLOSE_MARGIN, TOO_CLOSE
from sealcast.support.text import count_of

if TYPE_CHECKING:
    from sealcast.scoring.predictions import Predictions


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="an agent's name or address")
    parser.add_argument("second", metavar="B", help="its rival's")
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="a table of forecasts, a bundle or a league's URL; without one, the league is read from a node",
    )
    source.add_source(parser, positional=False)
    add_scope(parser)
    add_ranking(parser)
    add_table_options(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from sealcast.history.bundle_file import is_bundle

    if arguments.file is not None:
        if arguments.bundle is not None or hasattr(arguments, "url"):
            raise BadInput("give either FILE or --bundle, not both")
        place = _take_file(arguments)
        if "://" in place:
            arguments.url = place
        elif is_bundle(Path(place)):
            arguments.bundle = Path(place)
        else:
            table, facts = load_table(Path(place), arguments)
            _show(table, arguments, facts)
            return 0
    return show_league(arguments, _show, is_for_programs=arguments.json)


def _take_file(arguments: argparse.Namespace) -> str:
    """Other commands take their file or URL first, so `compare FILE A B` works too."""
    first, last = str(arguments.first), str(arguments.file)
    with contextlib.suppress(OSError):
        is_last = "://" in last or (Path(last).exists() and not Path(last).is_dir())
        if not is_last and ("://" in first or Path(first).is_file()):
            arguments.first, arguments.second = arguments.second, last
            return first
    return last


def _show(table: "Predictions", arguments: argparse.Namespace, facts: Mapping[str, object]) -> None:
    from sealcast.scoring.board import narrow
    from sealcast.scoring.compare import compare

    shown = narrow(table, arguments.window, arguments.category)
    result = compare(shown, arguments.first, arguments.second, arguments.ranking)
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
    elif result["undecided"] == TOO_CLOSE:
        say(f"They are too close to call: any lead is under {CLOSE_MARGIN}.")
    else:
        say("There is too little evidence, so neither has been shown to be better.")
    if filled := first["filled_in"] + second["filled_in"]:
        say(f"{count_of(filled, 'prediction was', 'predictions were')} filled in, and not forecast.")
