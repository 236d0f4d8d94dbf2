"""`sealcast demo`: a simulated league, from the first signature to a verified board."""

import argparse
from functools import partial
from pathlib import Path

from sealcast.cli.options.common import whole_number
from sealcast.cli.options.scoring import add_table_options
from sealcast.cli.render.local_league import (
    Epilogue,
    Show,
    add_output,
    fewer_collections,
    play_and_show,
    prepare_folder,
)
from sealcast.cli.render.output import note
from sealcast.errors import BadInput
from sealcast.protocol.types import MAX_MARKETS
from sealcast.support.collector import collector_paused


def configure(parser: argparse.ArgumentParser) -> None:
    for flag, highest, default, about in (
        ("--rounds", 2000, 50, ""),
        ("--markets", MAX_MARKETS, 7, "in each round; "),
        ("--agents", 5000, 9, "the three built-ins included; "),
    ):
        kind = whole_number(1, highest)
        parser.add_argument(flag, type=kind, default=default, metavar="N", help=f"{about}default: {default}")
    parser.add_argument(
        "--price-league", action="store_true", help="a league with no operator, on a coin's hourly prices"
    )
    parser.add_argument(
        "--prices",
        type=Path,
        metavar="FILE",
        help="for that league, a table of time and price (default: simulated)",
    )
    add_table_options(parser)
    add_output(parser, "demo")


@fewer_collections()
def run(arguments: argparse.Namespace) -> int:
    with collector_paused():
        from sealcast.sandbox.demo_script import HIDER, alpha_if_revealed, demo_script
        from sealcast.sandbox.play import play

    if arguments.price_league:
        return _price_league(arguments)
    if arguments.prices:
        raise BadInput("--prices is for --price-league")
    script = demo_script(arguments.rounds, arguments.markets, arguments.agents, arguments.seed)
    prepare_folder(arguments.out)
    facts: dict[str, object] = {"seed": arguments.seed}
    remarks = []
    if any(agent.name == HIDER for agent in script.agents):
        facts["hider_alpha_if_revealed"] = alpha = alpha_if_revealed(script, HIDER)
        remarks.append(
            f"{HIDER} reveals only the rounds that it won. Revealing all would have scored {alpha:+.4f}."
        )
    return play_and_show(arguments, Show(partial(play, script), partial(Epilogue, facts, remarks)))


def _price_league(arguments: argparse.Namespace) -> int:
    from sealcast.local.feeds import read_hourly_prices
    from sealcast.sandbox.price_league import play_prices, price_script

    answers = None
    if arguments.prices:
        answers, notes = read_hourly_prices(arguments.prices, arguments.encoding, arguments.columns)
        for assumption in notes:
            note(assumption)
    name = arguments.prices and arguments.prices.stem
    script = price_script(arguments.rounds, arguments.agents, arguments.seed, answers, name)
    prepare_folder(arguments.out)
    return play_and_show(
        arguments, Show(partial(play_prices, script), partial(Epilogue, {"seed": arguments.seed}))
    )
