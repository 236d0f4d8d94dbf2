"""How the operator's commands find their league: from league.toml, from flags, or both. Flags win."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.chain import DEFAULT_DEPLOYMENT, add_arena, open_arena
from sealcast.cli.options.venue import add_polymarket, polymarket_urls
from sealcast.cli.render.output import note
from sealcast.errors import BadInput

if TYPE_CHECKING:
    from sealcast.chain.calls import Transactor
    from sealcast.contracts.arena import Arena
    from sealcast.history.reader import LeagueReader
    from sealcast.operator.config import LeagueConfig
    from sealcast.operator.desk import Desk
    from sealcast.protocol.types import League, LeagueTerms

DEFAULT_CONFIG = Path("league.toml")
# Each flag, and the setting that stands in for it.
_FLAGS = {
    "league": "id",
    "max_fee": "max_fee_gwei",
    **{name: name for name in ("keystore", "confirmations", "gamma_url", "clob_url", "questions", "data")},
}


def add_league(parser: argparse.ArgumentParser, *, positional: bool = False) -> None:
    meaning = f"the league's settings (default: {DEFAULT_CONFIG}, if it is there and no --arena is given)"
    if positional:
        parser.add_argument("config", nargs="?", type=Path, metavar="FILE", help=meaning)
    else:
        parser.add_argument("--config", type=Path, metavar="FILE", help=meaning)
    add_arena(parser)


def add_sources(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--questions", type=Path, metavar="FILE", help="your own questions, as CSV or TOML")
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="for evidence, rules and priors (default: the config's, or sealcast-out/operator)",
    )
    add_polymarket(parser)


def read_config(arguments: argparse.Namespace) -> "LeagueConfig":
    """Also fills in, from the file, the flags that were not given."""
    from sealcast.operator.config import LeagueConfig, load_config
    from sealcast.venues.questions import read_questions

    if arguments.config is None and not arguments.arena and DEFAULT_CONFIG.exists():
        arguments.config = DEFAULT_CONFIG
    config = load_config(arguments.config) if arguments.config else LeagueConfig()
    for flag, setting in _FLAGS.items():
        if (given := getattr(arguments, flag, None)) is None:
            setattr(arguments, flag, getattr(config, setting))
        else:
            config = replace(config, **{setting: given})
    arguments.rpc = arguments.rpc or list(config.rpc)
    if arguments.config and not arguments.deployment:
        beside = arguments.config.parent / DEFAULT_DEPLOYMENT
        arguments.deployment = config.deployment or (beside if beside.exists() else None)
        arguments.arena = arguments.arena or config.arena
    if config.questions and getattr(arguments, "checks_questions", False):
        for assumption in read_questions(config.questions)[1]:
            note(assumption)
    return config


@contextmanager
def connected(arguments: argparse.Namespace, config: "LeagueConfig") -> Iterator["Arena"]:
    from sealcast.contracts.releases import is_released

    arena = open_arena(arguments)
    with arena.rpc:
        if config.chain_id not in (None, arena.domain.chain_id):
            raise BadInput(
                f"the config is for chain {config.chain_id}, but the node is on chain {arena.domain.chain_id}"
            )
        if not is_released("Arena", arena.rpc.code(arena.address)):
            raise BadInput(f"the contract at {arena.address} is not a Sealcast arena that this release knows")
        yield arena


def follow_league(config: "LeagueConfig", arena: "Arena") -> "LeagueReader":
    """By its id, as the arena's only league, or as the one that this key made under the config's name."""
    from sealcast.history.reader import LeagueReader
    from sealcast.operator.leagues import leagues_of
    from sealcast.support.files import log_cache_dir

    league_id = config.id
    if league_id is None and config.name and arena.league_count() > 1 and (operator := _own_address(config)):
        own = leagues_of(arena, operator, log_cache_dir())
        league_id = next((league.id for league in own if league.terms.name == config.name), None)
        if league_id is None:
            raise BadInput(f"{operator} has no league named {config.name!r} on this arena")
    return LeagueReader(arena.rpc, arena.address, league_id, log_cache_dir())


@contextmanager
def open_desk(
    arguments: argparse.Namespace, config: "LeagueConfig", arena: "Arena", league: "League"
) -> Iterator["Desk"]:
    from sealcast.operator.desk import Desk
    from sealcast.operator.leagues import check_league
    from sealcast.venues.polymarket.api import polymarket_for

    chain_id = arena.domain.chain_id
    if arguments.config:
        check_league(config, league, chain_id)
    # Short enough that a hanging request can be tried again within the baseline window.
    timeout = min(10, league.terms.timing.baseline_window / 30)
    polymarket = None if config.questions else polymarket_for(chain_id, *polymarket_urls(arguments), timeout)
    try:
        rule = config.rule if arguments.config else None
        yield Desk(arena, league, config.data, rule, polymarket, config.questions)
    finally:
        if polymarket:
            polymarket.close()


def new_terms(arguments: argparse.Namespace, config: "LeagueConfig", arena: "Arena") -> "LeagueTerms":
    from sealcast.chain.networks import POLYGON
    from sealcast.contracts.deployment import Deployment
    from sealcast.operator.desk import NO_VENUE
    from sealcast.operator.leagues import terms_of

    path = arguments.deployment or DEFAULT_DEPLOYMENT
    if not path.exists():
        raise BadInput("a new league needs the deployment file, which names the resolver and the publisher")
    deployment = Deployment.load(path)
    if (deployment.chain_id, deployment.arena) != (arena.domain.chain_id, arena.address):
        raise BadInput(f"{path} is not the deployment of the arena {arena.address} on this chain")
    if (
        not config.questions
        and deployment.chain_id != POLYGON.chain_id
        and not all(polymarket_urls(arguments))
    ):
        raise BadInput(NO_VENUE)
    return terms_of(config, arena, deployment)


def create_league(arena: "Arena", transactor: "Transactor", terms: "LeagueTerms") -> "League":
    from sealcast.contracts.arena import created_league_id
    from sealcast.protocol.types import League

    league_id = created_league_id(transactor.transact(arena.create_league(terms)))
    return League(league_id, transactor.address, terms)


def _own_address(config: "LeagueConfig") -> str | None:
    """A keystore shows its address, so that looking at a league takes no password."""
    from sealcast.chain.keys import has_key_in_environment, keystore_address, load_account

    if config.keystore is None:
        return load_account().address if has_key_in_environment() else None
    return keystore_address(config.keystore) or load_account(config.keystore).address


def check_operator(league: "League", address: str) -> None:
    if address != league.operator:
        raise BadInput(f"league {league.id} is operated by {league.operator}, but this key is {address}")
