"""Finds or creates the league that a config names, and checks that the two agree."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from sealcast.chain.calls import Transactor
from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.chain.rpc import Rpc
from sealcast.contracts.arena import Arena, created_league_id
from sealcast.contracts.deployment import Deployment
from sealcast.contracts.desk import DeskContract
from sealcast.contracts.publisher import Publisher
from sealcast.contracts.resolver import Resolver
from sealcast.errors import BadInput, SealcastError
from sealcast.history.reader import LeagueReader
from sealcast.operator.config import LeagueConfig
from sealcast.protocol import timelock
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import Beacon, League, LeagueKind, LeagueTerms
from sealcast.support.files import parse_json
from sealcast.venues.http import Endpoint
from sealcast.venues.rule import QUESTIONS, published_settings

# Anybody can create leagues, and looking at each hundred takes a request.
MAX_SEARCHED = 100_000
_AT_ONCE = 100


class NoSuchLeague(BadInput):
    """`others` are the names of the leagues that the operator does have, by id."""

    def __init__(self, operator: Address, name: str, others: Mapping[int, str]) -> None:
        super().__init__(f"{operator} has no league named {name!r} on this arena")
        self.others = others


def find_league(
    arena: Arena, config: LeagueConfig, operator: Address | None, cache: Path, likely: Sequence[int] = ()
) -> LeagueReader:
    """By the config's id; else by its name, among the leagues of `operator`; else the arena's only league.

    The ids in `likely` are looked at first, and then the oldest, so leagues added later cost nothing.
    """
    name = config.league.name
    if config.league.id is not None or operator is None or name is None:
        return LeagueReader(arena.rpc, arena.address, config.league.id, cache)
    count, others = arena.league_count(), dict[int, str]()
    searched = range(1, min(count, MAX_SEARCHED) + 1)
    for ids in (likely, *(searched[start : start + _AT_ONCE] for start in range(0, len(searched), _AT_ONCE))):
        for league_id, its_operator in zip(ids, arena.operators(ids), strict=True):
            if its_operator == operator and league_id not in others:
                reader = LeagueReader(arena.rpc, arena.address, league_id, cache)
                if (found := reader.refresh().league.terms.name) == name:
                    return reader
                others[league_id] = found
    if count > MAX_SEARCHED:
        raise BadInput(
            f"the arena has over {MAX_SEARCHED:,} leagues, too many to search: give the league's id"
        )
    raise NoSuchLeague(operator, name, others)


def create_league(arena: Arena, transactor: Transactor, terms: LeagueTerms) -> League:
    league_id = created_league_id(transactor.transact(arena.create_league(terms)))
    return League(league_id, transactor.address, terms)


def terms_of(config: LeagueConfig, arena: Arena, deployment: Deployment) -> LeagueTerms:
    """The terms of a new league. They can never be changed, so everything in them is checked first."""
    if config.league.name is None:
        raise BadInput("a new league needs a name")
    rpc = arena.rpc
    for role in ("resolver", "publisher"):
        if not rpc.code(address := getattr(deployment, role)):
            raise BadInput(f"the deployment's {role} {address} is not a contract on this chain")
    try:
        Resolver(rpc, deployment.resolver).ctf()
        fits = Publisher(rpc, deployment.publisher).arena() == arena.address
    except SealcastError as error:
        raise BadInput(f"the deployment's resolver or publisher is wrong: {error}") from None
    if not fits:
        raise BadInput("the deployment's publisher belongs to another arena")
    if config.drand.chain_hash not in (None, timelock.QUICKNET.chain_hash):
        _check_may_leave_quicknet(config.league.kind, rpc.chain_id())
    rules = config.selection.rule.published(config.source)
    return LeagueTerms(
        config.league.name,
        rules,
        config.league.kind,
        deployment.resolver,
        deployment.publisher,
        config.league.timing,
        _beacon(config),
    )


def check_operator(rpc: Rpc, league: League, address: Address) -> None:
    if address == league.operator:
        return
    desk = DeskContract.at(rpc, league.operator)
    if address not in (keys := desk.allowed_keys() if desk else [league.operator]):
        whom = " and ".join(keys) or "no key"
        raise BadInput(f"league {league.id} is operated by {whom}, but this key is {address}")


def check_league(config: LeagueConfig, league: League, chain_id: int) -> None:
    """A league's terms are fixed, and its rule is published, so the config must say the same."""
    terms = league.terms
    if terms.beacon != timelock.QUICKNET:
        _check_may_leave_quicknet(terms.kind, chain_id)
    wanted = {
        "name": config.league.name or terms.name,
        "kind": config.league.kind.name,
        **asdict(config.league.timing),
    }
    actual = {"name": terms.name, "kind": terms.kind.name, **asdict(terms.timing)}
    if difference := config.selection.rule.first_difference(terms.rules, config.source):
        key, actual[key], wanted[key] = difference
    for key, value in wanted.items():
        if actual.get(key) != value:
            raise BadInput(
                f"league {league.id} was created with {key} = {actual.get(key)}, but the config gives "
                f"{value}; a league's terms never change, so put that back or create another league"
            )


def check_source(league: League, source: str) -> None:
    published = published_settings(league.terms.rules).get("source", source)
    if published != source:
        advice = "give its --config, or --questions" if published == QUESTIONS else "it cannot take your own"
        takes = "its operator's own questions" if published == QUESTIONS else "Polymarket's markets"
        raise BadInput(f"league {league.id} has published that it takes {takes}: {advice}")


def _check_may_leave_quicknet(kind: LeagueKind, chain_id: int) -> None:
    if kind == LeagueKind.LIVE and chain_id != LOCAL_CHAIN_ID:
        raise BadInput(
            "a live league must use drand's quicknet: whoever runs another beacon can read envelopes"
        )


def _beacon(config: LeagueConfig) -> Beacon:
    chain_hash = config.drand.chain_hash
    if chain_hash is None or chain_hash == timelock.QUICKNET.chain_hash:
        return timelock.QUICKNET
    endpoint = Endpoint("drand", config.drand.urls[0])
    try:
        info = parse_json(endpoint.get(f"/{chain_hash.hex()}/info").body)
        key, genesis, period = (
            bytes.fromhex(info["public_key"]),
            int(info["genesis_time"]),
            int(info["period"]),
        )
        fits = info["schemeID"] == timelock.SCHEME and len(key) == timelock.POINT_SIZE
    except (ValueError, KeyError, TypeError, OverflowError):
        fits = False
    finally:
        endpoint.close()
    if not fits or not (0 < period < 2**16 and 0 <= genesis < 2**40):
        raise BadInput(f"{endpoint.name} serves no {timelock.SCHEME} beacon with the hash {chain_hash.hex()}")
    return Beacon(chain_hash, key, genesis, period)
