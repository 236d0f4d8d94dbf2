"""Finds the league that a config names, or founds it. Each step can be repeated after a failure.

Every new league is made here, so each gets a Desk, the compact publisher and the Settler.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sealcast.chain.calls import Transactor, estimate_gas
from sealcast.chain.keys import address_in
from sealcast.chain.networks import LOCAL_CHAIN_ID, PRESETS
from sealcast.chain.rpc import Rpc
from sealcast.chain.sending.fees import Cost
from sealcast.contracts.arena import Arena
from sealcast.contracts.deployment import Deployment
from sealcast.contracts.desk import Desk
from sealcast.contracts.factory import Creation, has_factory
from sealcast.contracts.publisher import COMPACT_PUBLISHER
from sealcast.contracts.releases import is_released
from sealcast.errors import BadInput
from sealcast.history.reader import LeagueReader
from sealcast.league.config import LeagueConfig
from sealcast.league.deployer import Deployer, created_directly, deploy_local, outside_of
from sealcast.league.prices import create_price_league
from sealcast.league.remembered import remember_league, remembered_leagues
from sealcast.league.terms import operating_keys, terms_of
from sealcast.protocol.primitives import Address, address_bytes, keccak
from sealcast.protocol.types import LeagueTerms

# Upper bounds for the Settler and the league, with its Desk or with the price league's two contracts.
LEAGUE_GAS, PRICE_LEAGUE_GAS = 3_000_000, 4_500_000
# Anybody can create leagues, and looking at each hundred takes a request.
MAX_SEARCHED = 100_000
_AT_ONCE = 100

_log = logging.getLogger(__name__)


def arena_of(config: LeagueConfig, rpc: Rpc, payer: Transactor) -> Arena:
    """The config's, or its deployment file's. With neither, it deploys what the chain lacks."""
    chain_id, path = rpc.chain_id(), config.deployment
    if config.chain.chain_id not in (None, chain_id):
        raise BadInput(
            f"the config is for chain {config.chain.chain_id}, but the node is on chain {chain_id}"
        )
    if not (address := config.chain.arena):
        if not path.exists():
            _deploy(config, rpc, payer).save(path)
        if (deployment := Deployment.load(path)).chain_id != chain_id:
            raise BadInput(f"{path} is for chain {deployment.chain_id}, but the node is on chain {chain_id}")
        address = deployment.arena
    if not is_released("Arena", rpc.code(address)):
        advice = f": restore {config.service.data} from a backup" if config.chain.local else ""
        raise BadInput(f"the arena {address} is not on this chain{advice}")
    return Arena(rpc, address)


def find_league(
    config: LeagueConfig, arena: Arena, key: Address, cache: Path | None, *, exactly: bool = False
) -> LeagueReader | None:
    """By the config's id, or else by its name among the leagues that `key` operates.

    Another name is most likely a slip, and must not found a second league. So unless `exactly`, it then
    gives the key's newest league, with which the config will be found to disagree.
    """
    if config.league.id is not None:
        return LeagueReader(arena.rpc, arena.address, config.league.id, cache)
    remembered, others = remembered_leagues(config.deployment, arena), list[int]()
    if config.is_tied_to_deployment and remembered:
        return LeagueReader(arena.rpc, arena.address, max(remembered), cache)
    for league_id in _leagues_of(config, arena, key, remembered):
        if league_id in others:
            continue
        reader = LeagueReader(arena.rpc, arena.address, league_id, cache)
        if reader.refresh().league.terms.name == config.league.name:
            return reader
        others.append(league_id)
    if others and not exactly:
        return LeagueReader(arena.rpc, arena.address, max(others), cache)
    for league_id in others:  # or commands that meant one of these would take a new one instead
        remember_league(config.deployment, arena, league_id)
    return None


def create_league(
    config: LeagueConfig, arena: Arena, payer: Transactor, cache: Path | None, rules: str | None = None
) -> LeagueReader:
    """`payer` becomes the operator's key. `rules` are published in place of the config's selection rule."""
    deployment = deployment_of(config, arena)
    terms = terms_of(config, arena, deployment, rules)
    if has_factory(arena.rpc):  # Keepers know the Settler by the address that the factory gives it.
        Creation.of("Settler").deploy(arena.rpc, payer)
    if not is_released(COMPACT_PUBLISHER, arena.rpc.code(terms.publisher)):
        terms = replace(terms, publisher=_create(arena.rpc, payer, _compact_publisher(deployment)))
    if config.prices.feeds:
        league_id = create_price_league(config, arena, payer, terms)
    else:
        league_id = create_at_desk(arena, payer, _owner(config, payer.address), terms).league_id()
    _log.info("league created", extra={"league": league_id})
    remember_league(config.deployment, arena, league_id)
    return LeagueReader(arena.rpc, arena.address, league_id, cache)


def create_at_desk(arena: Arena, payer: Transactor, owner: Address, terms: LeagueTerms) -> Desk:
    desk = Desk(arena.rpc, _create(arena.rpc, payer, _desk(arena, owner, payer.address, terms.name)))
    if not desk.league_id():
        payer.transact(desk.create_league(terms))
    return desk


def creation_gas(config: LeagueConfig, arena: Arena, terms: LeagueTerms) -> int:
    """About what `create_league` takes, for a league that is no price league."""
    rpc, anybody = arena.rpc, arena.address
    calls = [arena.create_league(terms), _desk(arena, anybody, anybody, terms.name).plain]
    if has_factory(rpc) and not (settler := Creation.of("Settler")).is_deployed(rpc):
        calls.append(settler.plain)
    if not is_released(COMPACT_PUBLISHER, rpc.code(terms.publisher)):
        calls.append(_compact_publisher(deployment_of(config, arena)).plain)
    return sum(estimate_gas(rpc, call, anybody) for call in calls)


def league_gas(config: LeagueConfig) -> int:
    """At most what `create_league` takes."""
    return PRICE_LEAGUE_GAS if config.prices.feeds else LEAGUE_GAS


def deployment_of(config: LeagueConfig, arena: Arena) -> Deployment:
    if not (path := config.deployment).exists():
        raise BadInput("a new league needs the deployment file, which names the resolver and the publisher")
    deployment = Deployment.load(path)
    if (deployment.chain_id, deployment.arena) != (arena.domain.chain_id, arena.address):
        raise BadInput(f"{path} is not the deployment of the arena {arena.address} on this chain")
    return deployment


def _deploy(config: LeagueConfig, rpc: Rpc, payer: Transactor) -> Deployment:
    if (chain_id := rpc.chain_id()) == LOCAL_CHAIN_ID:
        # Local chains share an id, so each needs its own arena, or one's signatures would hold on another.
        return deploy_local(rpc, payer, int.from_bytes(keccak(address_bytes(_owner(config, payer.address)))))
    if chain_id not in PRESETS:
        raise BadInput(
            f"Sealcast has no preset for chain {chain_id}: run `sealcast deploy` in the folder first"
        )
    deployer = Deployer(rpc, outside_of(PRESETS[chain_id]))
    deployer.check_outside()
    deployer.look(payer.address)
    gas = league_gas(config) + sum(map(deployer.gas, deployer.missing))
    Cost.of(rpc, gas).check_affordable(rpc, payer.address)
    return deployer.deploy(payer, lambda part, at: _log.info("deployed %s at %s", part.contract, at))


def _leagues_of(config: LeagueConfig, arena: Arena, key: Address, remembered: list[int]) -> Iterator[int]:
    """The likeliest first, so that the leagues which strangers add to the arena cost nothing."""
    rpc = arena.rpc
    for league_id, operator in zip(remembered, arena.operators(remembered), strict=True):
        if key in operating_keys(rpc, operator):
            yield league_id
    if config.prices.feeds:
        return  # Its terms give its address, so creating it again finds it.
    desk = _desk(arena, _owner(config, key), key, config.league.name or "")
    for address in [desk.address] if has_factory(rpc) else created_directly(rpc, key):
        if (found := Desk.at(rpc, address)) and found.arena() == arena.address and found.league_id():
            yield found.league_id()
    if config.chain.owner_keystore:
        return
    # A league from before Desks is operated by the key itself.
    count = arena.league_count()
    searched = range(1, min(count, MAX_SEARCHED) + 1)
    for ids in (searched[start : start + _AT_ONCE] for start in range(0, len(searched), _AT_ONCE)):
        yield from (each for each, operator in zip(ids, arena.operators(ids), strict=True) if operator == key)
    if count > MAX_SEARCHED:
        raise BadInput(
            f"the arena has over {MAX_SEARCHED:,} leagues, too many to search: give the league's id"
        )


def _desk(arena: Arena, owner: Address, key: Address, name: str) -> Creation:
    """The name is in its salt, so the same keys can run another league, and a retry finds this one."""
    return Creation.of("Desk", arena.address, owner, key, salt=int.from_bytes(keccak(name.encode())))


def _compact_publisher(deployment: Deployment) -> Creation:
    registries = (deployment.identity_registry, deployment.reputation_registry)
    return Creation.of(COMPACT_PUBLISHER, deployment.arena, *registries)


def _create(rpc: Rpc, payer: Transactor, creation: Creation) -> Address:
    if has_factory(rpc):
        return creation.deploy(rpc, payer)
    address = payer.transact(creation.plain).contract_address
    assert address is not None
    return address


def _owner(config: LeagueConfig, key: Address) -> Address:
    """With no owner's key, the operator's owns its Desk."""
    return address_in(config.chain.owner_keystore) if config.chain.owner_keystore else key
