"""`sealcast markets`: what a round would hold, and why each other market is left out."""

import argparse
import os
import time
from typing import TYPE_CHECKING

from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.options.league import (
    add_deadline,
    add_league,
    add_sources,
    chosen_deadline,
    connected,
    follow_league,
    open_steps,
    read_config,
    refuse_price_league,
)
from sealcast.cli.options.venue import polymarket_urls
from sealcast.cli.render.output import note, print_json, say
from sealcast.cli.render.rounds import print_candidates
from sealcast.errors import BadInput
from sealcast.support.text import count_of
from sealcast.support.times import time_text

if TYPE_CHECKING:
    from sealcast.league.config import LeagueConfig
    from sealcast.venues.venue import Candidate


def configure(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(checks_questions=True)
    add_league(parser, positional=True)
    add_sources(parser)
    add_deadline(parser)
    parser.add_argument(
        "--all", action="store_true", help="also fetch those that end date or volume rule out (many pages)"
    )
    parser.add_argument(
        "--limit",
        type=whole_number(0, 10**6),
        metavar="N",
        help="show at most so many of those left out (default: all)",
    )
    parser.add_argument(
        "--no-chain", action="store_true", help="ask no node, so that the league need not exist"
    )
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from sealcast.documents.operating import Selection

    config = read_config(arguments)
    if config.prices.feeds:
        refuse_price_league()
    has_node = arguments.rpc or os.environ.get("SEALCAST_RPC")
    names_league = arguments.config or arguments.arena or arguments.deployment or arguments.league
    on_chain = _on_chain(arguments, config) if has_node and names_league and not arguments.no_chain else None
    deadline, candidates = on_chain or _off_chain(arguments, config)
    selection = Selection.of(deadline, candidates)
    if arguments.json:
        print_json(selection.to_json())
        return 0
    print_candidates(candidates, arguments.limit)
    say()
    offered = count_of(len(candidates), "market")
    say(f"{selection.selected} of {offered} make a round due {time_text(deadline)}.")
    if not (arguments.all or config.league.questions):
        say("Gamma was asked only for those within the rule's end dates and volume; --all lists the rest.")
    return 0


def _on_chain(arguments: argparse.Namespace, config: "LeagueConfig") -> tuple[int, list["Candidate"]] | None:
    with connected(arguments, config) as arena:
        if not arena.league_count():
            return None
        try:
            reader = follow_league(arguments, config, arena)
        except BadInput as error:
            raise BadInput(f"{error}; before the league exists, use --no-chain") from None
        history = reader.refresh()
        deadline = chosen_deadline(arguments, config, history.time, history)
        with open_steps(arguments, config, arena, history.league) as steps:
            return deadline, steps.candidates(history, deadline, everything=arguments.all)


def _off_chain(arguments: argparse.Namespace, config: "LeagueConfig") -> tuple[int, list["Candidate"]]:
    from sealcast.chain.networks import POLYGON
    from sealcast.venues.polymarket.api import polymarket_for
    from sealcast.venues.polymarket.selection import select_from_polymarket

    if config.league.questions:
        raise BadInput("your own questions can be listed once their league exists: `sealcast league create`")
    polymarket = polymarket_for(POLYGON.chain_id, *polymarket_urls(arguments))
    assert polymarket is not None
    deadline = chosen_deadline(arguments, config, int(time.time()))
    with polymarket:
        candidates = select_from_polymarket(
            polymarket, config.selection.rule, deadline, everything=arguments.all
        )
    note("No league was read, so markets that it has used, or that have paid out on chain, are not left out.")
    return deadline, candidates
