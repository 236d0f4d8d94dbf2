"""`sealcast leaderboard`: the board of a league, a bundle or a table."""

import argparse
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from sealcast.cli.options.scoring import add_board_options, add_table_options, load_table, tune_libraries
from sealcast.cli.options.source import TABLE_OR_LEAGUE, add_drand, add_source, source_of
from sealcast.cli.options.standings import (
    add_standings,
    league_standings,
    table_standings,
    verified_with_annex,
)
from sealcast.cli.options.venue import later_preview
from sealcast.cli.render import boards
from sealcast.cli.render.output import note, print_json, say
from sealcast.cli.render.standings import show_standings
from sealcast.cli.render.verification import facts_of, print_heading, print_problems
from sealcast.errors import BadInput
from sealcast.league.source import Source

if TYPE_CHECKING:
    from sealcast.scoring.predictions import Predictions

View = Callable[["Predictions", argparse.Namespace, Mapping[str, object]], None]


def configure(parser: argparse.ArgumentParser) -> None:
    add_source(parser, TABLE_OR_LEAGUE)
    add_board_options(parser)
    add_standings(parser)
    add_table_options(parser)
    add_drand(parser)


def run(arguments: argparse.Namespace) -> int:
    return show_board(arguments, prefers_table=False)


def show_board(arguments: argparse.Namespace, *, prefers_table: bool) -> int:
    with source_of(arguments) as source:
        if prefers_table and not (arguments.source or source.config_file or source.flags.name_a_chain):
            raise BadInput(f"name {TABLE_OR_LEAGUE}")
        if arguments.standings or arguments.season:
            return _show_standings(source, arguments, prefers_table=prefers_table)
        return show_source(source, arguments, boards.show, prefers_table=prefers_table)


def show_source(source: Source, arguments: argparse.Namespace, view: View, *, prefers_table: bool) -> int:
    """Returns the exit code. A league's view comes between its labels and its verdict."""
    if source.file and source.is_table(if_unknown=prefers_table):
        table, facts = load_table(source.file, arguments)
        view(table, arguments, facts)
        return 0
    from sealcast.history.predictions import league_predictions

    verification = source.verify()
    write = note if arguments.json or getattr(arguments, "csv", False) else say
    if verification.has_history:
        print_heading(verification, write)
        write("")
        preview = later_preview(source, verification.history)
        view(league_predictions(verification.history, preview), arguments, facts_of(verification))
        if verification.history.is_season and view is boards.show:
            write(
                "This board waits for each round's last question. Add --standings for the team's own table."
            )
    elif arguments.json:
        print_json({"agents": [], **facts_of(verification)})
    if verification.verified:
        write(verification.verdict)
    print_problems(verification, write)
    return 0 if verification.verified else 1


def _show_standings(source: Source, arguments: argparse.Namespace, *, prefers_table: bool) -> int:
    if arguments.window != "all" or arguments.category or arguments.agent is not None:
        raise BadInput("standings are of a whole season, so they take no --window, --category or --agent")
    if source.file and source.is_table(if_unknown=prefers_table):
        tune_libraries()
        show_standings(table_standings(source.file, arguments), arguments)
        return 0
    verification = verified_with_annex(source)
    write = note if arguments.json or arguments.csv else say
    if standings := league_standings(verification, arguments.season):
        print_heading(verification, write)
        write("")
        show_standings(standings | facts_of(verification), arguments)
    elif arguments.json:
        print_json({"standings": [], "crowd": None, **facts_of(verification)})
    if verification.verified:
        write(verification.verdict)
    print_problems(verification, write)
    return 0 if verification.verified else 1
