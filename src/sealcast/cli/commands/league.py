"""`sealcast league`: makes a league on an arena, and lists those that it has."""

import argparse
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from sealcast.cli.options import league as league_options
from sealcast.cli.options.chain import add_arena, add_paying, open_arena, open_sender
from sealcast.cli.options.common import add_actions, whole_number
from sealcast.cli.render.output import note, print_json, print_table, program, say
from sealcast.errors import BadInput, SealcastError
from sealcast.support.times import span_text

if TYPE_CHECKING:
    from sealcast.contracts.arena import Arena
    from sealcast.protocol.types import LeagueTerms


def configure(parser: argparse.ArgumentParser) -> None:
    action = add_actions(parser)
    create = action("create", _create, "make a league, whose terms are then fixed for good")
    create.set_defaults(checks_questions=True)
    league_options.add_league(create, positional=True)
    create.add_argument(
        "--name", help="with no config file, the league's name; its other terms are the defaults"
    )
    create.add_argument("--kind", choices=("live", "simulated", "retrospective"), help="default: live")
    league_options.add_sources(create)
    create.add_argument(
        "--dry-run", action="store_true", help="show the terms and the cost, and send nothing"
    )
    add_paying(create)

    listing = action("list", _list, "list an arena's leagues, the newest last")
    add_arena(listing, league=False)
    listing.add_argument("--limit", type=whole_number(1, 10_000), default=50, metavar="N", help="default: 50")


def run(arguments: argparse.Namespace) -> int:
    arguments.action(arguments)
    return 0


def _create(arguments: argparse.Namespace) -> None:
    from sealcast.chain.calls import estimate_gas
    from sealcast.chain.sending.fees import Cost
    from sealcast.operator.config import parse_name
    from sealcast.operator.leagues import check_league, leagues_of
    from sealcast.protocol.types import LeagueKind

    config = league_options.read_config(arguments)
    if config.id is not None:
        raise BadInput(f"this names league {config.id}, which exists: take the id out to create another")
    if arguments.name is not None:
        config = replace(config, name=parse_name(arguments.name))
    if arguments.kind:
        config = replace(config, kind=LeagueKind[arguments.kind.upper()])
    if config.name is None:
        raise BadInput("name a config file, or give the league a --name")
    with league_options.connected(arguments, config) as arena:
        terms = league_options.new_terms(arguments, config, arena)
        cost = Cost.of(arena.rpc, estimate_gas(arena.rpc, arena.create_league(terms), arena.address))
        _describe(terms)
        if arguments.dry_run:
            if arguments.json:
                print_json({"dry_run": True, **_terms_json(terms), **cost.to_json()})
            else:
                say(f"Creating it takes {cost}. Nothing was sent.")
            return
        with open_sender(arguments, arena.rpc, "league") as sender:
            league = next((x for x in leagues_of(arena, sender.address) if x.terms.name == terms.name), None)
            if is_new := league is None:
                note(f"Creating it from {sender.address}: {cost}.")
            league = league or league_options.create_league(arena, sender, terms)
            check_league(config, league, arena.domain.chain_id)
    if arguments.json:
        print_json(
            {"id": league.id, "created": is_new, "operator": league.operator, **_terms_json(league.terms)}
        )
        return
    say(f"{'Created' if is_new else 'This key has already created it as'} league {league.id}.")
    if arguments.config:
        say(f"Next: add `id = {league.id}` to [league], then `{program()} operator run {arguments.config}`.")
    else:
        say(f"Next: `{program()} round open --league {league.id}`.")


def _describe(terms: "LeagueTerms") -> None:

    spans = ", ".join(f"{name} {span_text(seconds)}" for name, seconds in asdict(terms.timing).items())
    note(f"{terms.name}: a {terms.kind.name.lower()} league, with {spans}.")
    note(terms.rules.partition("\n")[0])


def _terms_json(terms: "LeagueTerms") -> dict[str, Any]:
    return {
        "name": terms.name,
        "kind": terms.kind.name.lower(),
        "rules": terms.rules,
        "resolver": terms.resolver,
        "publisher": terms.publisher,
        "timing": asdict(terms.timing),
        "beacon": terms.beacon.chain_hash.hex(),
    }


def _list(arguments: argparse.Namespace) -> None:
    from sealcast.support.text import shorten

    arena = open_arena(arguments)
    with arena.rpc:
        count = arena.league_count()
        leagues = [_summary(arena, each) for each in range(max(1, count - arguments.limit + 1), count + 1)]
    if arguments.json:
        print_json({"arena": arena.address, "count": count, "leagues": leagues})
    elif not leagues:
        say(f"The arena has no league yet. Next: `{program()} league create`.")
    else:
        rows = [
            (x["id"], shorten(x.get("name", "?"), 40), ", ".join(x["labels"]), x["rounds"], x["operator"])
            for x in leagues
        ]
        print_table(("Id", "Name", "Labels", "Rounds", "Operator"), rows, left=("Name", "Labels", "Operator"))


def _summary(arena: "Arena", league_id: int) -> dict[str, Any]:
    from sealcast.history.reader import LeagueReader
    from sealcast.history.validity import labels_of
    from sealcast.support.files import log_cache_dir

    stored = arena.league(league_id)
    summary = {"id": league_id, "operator": stored.operator, "rounds": stored.round_count, "labels": []}
    try:
        history = LeagueReader(arena.rpc, arena.address, league_id, log_cache_dir()).refresh()
    except SealcastError as error:
        note(f"cannot read league {league_id}: {error}")
        return summary
    return summary | _terms_json(history.league.terms) | {"labels": list(labels_of(history))}
