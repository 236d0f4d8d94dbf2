"""A league's terms: those that a config gives a new one, and whether an old one's agree with it."""

import math
from dataclasses import asdict

from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.chain.rpc import Rpc
from sealcast.chain.witnesses import pinned_witnesses
from sealcast.contracts.arena import Arena
from sealcast.contracts.deployment import Deployment
from sealcast.contracts.desk import Desk
from sealcast.contracts.publisher import Publisher
from sealcast.contracts.resolver import Resolver
from sealcast.errors import BadInput, SealcastError
from sealcast.history.validity import SELF_HOSTED
from sealcast.league.config import LeagueConfig
from sealcast.protocol import timelock
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import Beacon, League, LeagueKind, LeagueTerms
from sealcast.protocol.witness_terms import WitnessTerms, witness_terms
from sealcast.support.files import parse_json
from sealcast.support.times import span_text, time_text
from sealcast.venues.http import Endpoint
from sealcast.venues.rule import QUESTIONS, published_settings


def terms_of(
    config: LeagueConfig, arena: Arena, deployment: Deployment, rules: str | None = None
) -> LeagueTerms:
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
    if rules is None:
        rules = config.selection.rule.published(config.source)
        rules = f"{SELF_HOSTED} {rules}" if config.chain.local else rules
        rules = _promised(config, rpc.block().time).added_to(rules) if config.witness.enabled else rules
    return LeagueTerms(
        config.league.name,
        rules,
        config.league.kind,
        deployment.resolver,
        deployment.publisher,
        config.league.timing,
        beacon_of(config),
    )


def operating_keys(rpc: Rpc, operator: Address) -> list[Address]:
    """A league's operator is a Desk, which lists them, or else is the only one."""
    return desk.allowed_keys() if (desk := Desk.at(rpc, operator)) else [operator]


def check_operator(rpc: Rpc, league: League, address: Address) -> None:
    if address not in (keys := operating_keys(rpc, league.operator)):
        whom = " and ".join(keys) or "no key"
        raise BadInput(f"league {league.id} is operated by {whom}, but this key is {address}")


def check_league(config: LeagueConfig, league: League, chain_id: int) -> None:
    """A league's terms are fixed, and its rule is published, so the config must say the same."""
    terms = league.terms
    if terms.beacon != timelock.QUICKNET:
        _check_may_leave_quicknet(terms.kind, chain_id)
    check_basic_terms(config, league)
    promised, cadence = witness_terms(terms.rules), config.schedule.cadence
    actual: dict[str, object] = {"[witness] enabled": bool(promised)}
    wanted: dict[str, object] = {"[witness] enabled": config.witness.enabled}
    if promised:
        actual["every"], wanted["every"] = span_text(promised.every), span_text(cadence.every)
        if (promised.first_deadline - cadence.first_deadline) % promised.every:
            actual["first_deadline"] = time_text(promised.first_deadline)
            wanted["first_deadline"] = time_text(cadence.first_deadline)
        # An earlier end is how a league is retired, and the rounds that it leaves out show as missing.
        if promised.last_deadline and (cadence.last_deadline or math.inf) > promised.last_deadline:
            actual["last_deadline"] = time_text(promised.last_deadline)
            wanted["last_deadline"] = time_text(cadence.last_deadline) if cadence.last_deadline else "none"
    rule = config.selection.rule
    if config.selection.group_events is None:  # Leagues have been founded with either default.
        rule = rule.model_copy(update={"group_events": config.selection.rule_in(terms.rules).group_events})
    if difference := rule.first_difference(terms.rules, config.source):
        key, actual[key], wanted[key] = difference
    _refuse_difference(league, actual, wanted)


def check_basic_terms(config: LeagueConfig, league: League) -> None:
    """Those that a price league has too."""
    terms, given = league.terms, config.league
    actual = {"name": terms.name, "kind": terms.kind.name, **asdict(terms.timing)}
    wanted = {"name": given.name or terms.name, "kind": given.kind.name, **asdict(given.timing)}
    _refuse_difference(league, actual, wanted)


def _refuse_difference(league: League, actual: dict[str, object], wanted: dict[str, object]) -> None:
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


def _promised(config: LeagueConfig, now: int) -> WitnessTerms:
    cadence = config.schedule.cadence
    if (first := cadence.next_deadline(now)) is None:
        raise BadInput("[schedule] last_deadline has passed, so the league would have no round")
    if config.drand.chain_hash not in (None, pinned_witnesses().beacon.chain_hash):
        raise BadInput("a witnessed league is sealed to drand's quicknet, so delete [drand] chain_hash")
    return WitnessTerms(cadence.every, first, cadence.last_deadline, config.copies_polygon)


def _check_may_leave_quicknet(kind: LeagueKind, chain_id: int) -> None:
    if kind == LeagueKind.LIVE and chain_id != LOCAL_CHAIN_ID:
        raise BadInput(
            "a live league must use drand's quicknet: whoever runs another beacon can read envelopes"
        )


def beacon_of(config: LeagueConfig) -> Beacon:
    """The one that the config names. It asks the first of its URLs about any but the pinned one."""
    if config.witness.enabled:
        return pinned_witnesses().beacon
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
