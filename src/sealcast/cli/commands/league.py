"""`sealcast league`: makes a league on an arena, and lists those that it has."""

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING

from sealcast.cli.commands.members import add_member_actions
from sealcast.cli.commands.owner import add_successor_action
from sealcast.cli.options.common import add_actions, whole_number
from sealcast.cli.options.operating import add_config, add_questions, check_questions, configured_source
from sealcast.cli.options.paying import add_paying, open_sender
from sealcast.cli.options.source import add_source, source_of
from sealcast.cli.render.output import note, print_json, print_table, program, say
from sealcast.errors import BadInput, SealcastError
from sealcast.league.source import Source
from sealcast.support.text import shorten
from sealcast.support.times import span_text

if TYPE_CHECKING:
    from sealcast.documents.operating import ListedLeague, StoredLeague
    from sealcast.protocol.types import LeagueTerms


def configure(parser: argparse.ArgumentParser) -> None:
    action = add_actions(parser)
    create = action("create", _create, "make a league, whose terms are then fixed for good")
    add_config(create, positional=True)
    create.add_argument(
        "--name", help="with no config file, the league's name; its other terms are the defaults"
    )
    create.add_argument("--kind", choices=("live", "simulated", "retrospective"), help="default: live")
    add_questions(create)
    create.add_argument(
        "--dry-run", action="store_true", help="show the terms and the cost, and send nothing"
    )
    add_paying(create)

    listing = action("list", _list, "list an arena's leagues, the newest last")
    add_source(listing, league=False)
    listing.add_argument("--limit", type=whole_number(1, 10_000), default=50, metavar="N", help="default: 50")
    add_member_actions(action)
    add_successor_action(action)


def run(arguments: argparse.Namespace) -> int:
    arguments.action(arguments)
    return 0


def _create(arguments: argparse.Namespace) -> None:
    from sealcast.chain.sending.fees import Cost
    from sealcast.documents.operating import CreatedLeague, CreationDryRun
    from sealcast.league.by_hand import new_terms, released_arena
    from sealcast.league.config_values import parse_line
    from sealcast.league.founding import create_league, creation_gas, find_league
    from sealcast.league.remembered import remember_league
    from sealcast.league.terms import check_league
    from sealcast.protocol.types import LeagueKind

    source = configured_source(arguments)
    check_questions(config := source.config)
    if config.is_tied_to_deployment:
        raise BadInput(
            f"`{program()} up` creates the league of {source.config_file}. For one with other terms, make "
            f"another folder with `{program()} init`, and link the two with `{program()} league successor`"
        )
    if config.league.id is not None:
        raise BadInput(
            f"this names league {config.league.id}, which exists: take the id out to create another"
        )
    if arguments.name is not None:
        config = config.changed("league", name=parse_line(arguments.name, "a league's name"))
    if arguments.kind:
        config = config.changed("league", kind=LeagueKind[arguments.kind.upper()])
    if config.league.name is None:
        raise BadInput("name a config file, or give the league a --name")
    with source:
        source.refuse_copy()
        terms = new_terms(config, arena := released_arena(source))
        cost = Cost.of(arena.rpc, creation_gas(config, arena, terms))
        _describe(terms)
        if arguments.dry_run:
            if arguments.json:
                print_json(CreationDryRun.of(terms, cost).to_json())
            else:
                say(f"Creating it takes {cost}. Nothing was sent.")
            return
        with open_sender(config, arena.rpc, arguments.state, "league") as sender:
            found = find_league(config, arena, sender.address, source.log_cache, exactly=True)
            if is_new := found is None:
                note(f"Creating it from {sender.address}: {cost}.")
            league = (found or create_league(config, arena, sender, source.log_cache)).refresh().league
            remember_league(config.deployment, arena, league.id)
            check_league(config, league, arena.domain.chain_id)
    if arguments.json:
        print_json(CreatedLeague.of(league, is_new).to_json())
        return
    say(f"{'Created' if is_new else 'This key has already created it as'} league {league.id}.")
    if source.config_file:
        say(
            f"Next: add `id = {league.id}` to [league], then `{program()} operator run {source.config_file}`."
        )
    else:
        say(f"Next: `{program()} round open --league {league.id}`.")


def _describe(terms: "LeagueTerms") -> None:
    spans = ", ".join(f"{name} {span_text(seconds)}" for name, seconds in asdict(terms.timing).items())
    note(f"{terms.name}: a {terms.kind.name.lower()} league, with {spans}.")
    note(terms.rules.partition("\n")[0])


def _list(arguments: argparse.Namespace) -> None:
    from sealcast.documents.operating import LeagueListing

    with source_of(arguments) as source:
        count = (arena := source.arena).league_count()
        leagues = [_read(source, each) for each in range(max(1, count - arguments.limit + 1), count + 1)]
    if arguments.json:
        print_json(LeagueListing(arena=arena.address, count=count, leagues=leagues).to_json())
    elif not leagues:
        say(f"The arena has no league yet. Next: `{program()} league create`.")
    else:
        rows = [
            (x.id, shorten(getattr(x, "name", "?"), 40), ", ".join(x.labels), x.rounds, x.operator)
            for x in leagues
        ]
        print_table(("Id", "Name", "Labels", "Rounds", "Operator"), rows, left=("Name", "Labels", "Operator"))


def _read(source: Source, league_id: int) -> "ListedLeague | StoredLeague":
    from sealcast.documents.operating import ListedLeague, StoredLeague

    try:
        return ListedLeague.of(source.reader_of(league_id).refresh())
    except SealcastError as error:
        note(f"cannot read league {league_id}: {error}")
    stored = source.arena.league(league_id)
    return StoredLeague(id=league_id, operator=stored.operator, rounds=stored.round_count)
