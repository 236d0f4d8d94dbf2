"""`sealcast leaderboard`: the board of a live league or a bundle."""

import argparse
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from sealcast.cli.options import source
from sealcast.cli.options.scoring import add_board_options
from sealcast.cli.options.venue import add_later_alpha, later_preview
from sealcast.cli.render import boards
from sealcast.cli.render.output import note, print_json, say
from sealcast.cli.render.verification import facts_of, print_heading, print_problems

if TYPE_CHECKING:
    from sealcast.scoring.predictions import Predictions

View = Callable[["Predictions", argparse.Namespace, Mapping[str, object]], None]


def configure(parser: argparse.ArgumentParser) -> None:
    source.add_source(parser)
    add_board_options(parser)
    add_later_alpha(parser)


def run(arguments: argparse.Namespace) -> int:
    return show_league(arguments, boards.show, is_for_programs=arguments.json or arguments.csv)


def show_league(arguments: argparse.Namespace, view: View, *, is_for_programs: bool) -> int:
    """Shows a view of the league between its labels and its verdict, and returns the exit code."""
    from sealcast.history.predictions import league_predictions

    verification = source.read_source(arguments)
    write = note if is_for_programs else say
    if verification.has_history:
        print_heading(verification, write)
        write("")
        preview = later_preview(arguments, verification.history)
        view(league_predictions(verification.history, preview), arguments, facts_of(verification))
    elif arguments.json:
        print_json({"agents": [], **facts_of(verification)})
    if verification.verified:
        write(verification.verdict)
    print_problems(verification, write)
    return 0 if verification.verified else 1
