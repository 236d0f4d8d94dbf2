"""`sealcast markets`: what a round would hold, and why each other market is left out."""

import argparse
import time
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.options.operating import (
    add_config,
    add_deadline,
    add_questions,
    check_questions,
    chosen_deadline,
    configured_source,
    refuse_price_league,
)
from sealcast.cli.render.output import note, print_json, say
from sealcast.cli.render.rounds import print_candidates
from sealcast.errors import BadInput
from sealcast.league.source import Source
from sealcast.support.text import count_of
from sealcast.support.times import time_text

if TYPE_CHECKING:
    from sealcast.venues.venue import Candidate


def configure(parser: argparse.ArgumentParser) -> None:
    add_config(parser, positional=True)
    add_questions(parser)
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

    with configured_source(arguments) as source:
        check_questions(config := source.config)
        if config.prices.feeds:
            refuse_price_league()
        names_league = source.config_file or arguments.arena or arguments.deployment or arguments.league
        asks_chain = names_league and not arguments.no_chain and source.nodes
        deadline, candidates = (asks_chain and _on_chain(source, arguments)) or _off_chain(source, arguments)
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


def _on_chain(source: Source, arguments: argparse.Namespace) -> tuple[int, list["Candidate"]] | None:
    from sealcast.league.by_hand import open_steps, own_league, released_arena

    if not released_arena(source).league_count():
        return None
    try:
        reader = own_league(source)
    except BadInput as error:
        raise BadInput(f"{error}; before the league exists, use --no-chain") from None
    history = reader.refresh()
    deadline = chosen_deadline(arguments, source, history.time, history)
    with open_steps(source, history.league) as steps:
        return deadline, steps.candidates(history, deadline, everything=arguments.all)


def _off_chain(source: Source, arguments: argparse.Namespace) -> tuple[int, list["Candidate"]]:
    from sealcast.chain.networks import POLYGON
    from sealcast.venues.polymarket.api import polymarket_for
    from sealcast.venues.polymarket.selection import select_from_polymarket

    if (config := source.config).league.questions:
        return _own_off_chain(source, arguments, config.league.questions)
    polymarket = polymarket_for(POLYGON.chain_id, *config.polymarket.urls)
    assert polymarket is not None
    deadline = chosen_deadline(arguments, source, int(time.time()))
    with polymarket:
        candidates = select_from_polymarket(
            polymarket, config.selection.rule, deadline, everything=arguments.all
        )
    note("No league was read, so markets that it has used, or that have paid out on chain, are not left out.")
    return deadline, candidates


def _own_off_chain(
    source: Source, arguments: argparse.Namespace, path: Path
) -> tuple[int, list["Candidate"]]:
    """As a league with these settings would choose its first round."""
    from sealcast.protocol.primitives import ZERO_ADDRESS as NOBODY
    from sealcast.protocol.timelock import QUICKNET
    from sealcast.protocol.types import League, LeagueTerms, MarketStatus
    from sealcast.venues.own_questions import OwnQuestions
    from sealcast.venues.venue import LeagueContext

    settings, rule = source.config.league, source.config.selection.rule
    league = League(0, NOBODY, LeagueTerms("", "", settings.kind, NOBODY, NOBODY, settings.timing, QUICKNET))
    context = LeagueContext(league, NOBODY, rule, lambda _: MarketStatus.UNKNOWN)
    deadline = chosen_deadline(arguments, source, int(time.time()))
    note("No league was read, so questions that it has asked are not left out, and their ids will differ.")
    return deadline, OwnQuestions(None, path, settings.columns).candidates(context, deadline, ())
