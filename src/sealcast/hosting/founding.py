"""Deploys what a league's folder still lacks, and creates its league. Each step can be repeated."""

import logging
from dataclasses import replace
from pathlib import Path

from sealcast.chain.keys import address_in
from sealcast.chain.networks import LOCAL_CHAIN_ID, PRESETS
from sealcast.chain.rpc import Rpc
from sealcast.chain.sending.fees import Cost
from sealcast.chain.sending.sender import Sender
from sealcast.contracts.arena import Arena
from sealcast.contracts.deployment import Deployment
from sealcast.contracts.desk import DeskContract
from sealcast.contracts.factory import Creation
from sealcast.contracts.publisher import COMPACT_PUBLISHER
from sealcast.contracts.releases import is_released
from sealcast.contracts.settler import deploy_settler
from sealcast.errors import BadInput
from sealcast.history.validity import SELF_HOSTED
from sealcast.hosting.prices import found_price_league
from sealcast.operator.config import LeagueConfig
from sealcast.operator.deploy import BASIC_STAND_INS, STAND_INS, Deployer
from sealcast.operator.leagues import terms_of
from sealcast.operator.remembered import remember_league, remembered_leagues
from sealcast.protocol.primitives import Address, address_bytes, keccak

# Upper bounds for the settler and the league, with its desk or with the price league's two contracts.
LEAGUE_GAS, PRICE_LEAGUE_GAS = 3_000_000, 4_500_000

_log = logging.getLogger(__name__)


def found_league(config: LeagueConfig, sender: Sender, path: Path) -> tuple[Arena, int]:
    """The league's arena and id. `path` is the deployment file, which remembers both."""
    rpc = sender.rpc
    deployment = Deployment.load(path) if path.exists() else _deploy(config, sender, path)
    if deployment.chain_id != rpc.chain_id():
        raise BadInput(
            f"{path} is for chain {deployment.chain_id}, but the node is on chain {rpc.chain_id()}"
        )
    if not is_released("Arena", rpc.code(deployment.arena)):
        advice = f": restore {config.service.data} from a backup" if config.chain.local else ""
        raise BadInput(f"the arena that {path} names is not on this chain{advice}")
    arena = Arena(rpc, deployment.arena)
    league_id = config.league.id or max(remembered_leagues(path, arena), default=None)
    if league_id is None:
        league_id = _create_league(config, sender, arena, deployment)
        remember_league(path, arena, league_id)
    return arena, league_id


def _deploy(config: LeagueConfig, sender: Sender, path: Path) -> Deployment:
    rpc = sender.rpc
    # Local chains share an id, so each has an arena of its own, or one's signatures would hold on another.
    own_salt = int.from_bytes(
        keccak(address_bytes(sender.address if config.prices.feeds else _owner(config)))
    )
    salt = own_salt if rpc.chain_id() == LOCAL_CHAIN_ID else None
    deployer = Deployer(rpc, _outside(rpc), BASIC_STAND_INS, salt=salt, publisher=COMPACT_PUBLISHER)
    deployer.check_outside()
    deployer.look(sender.address)
    if not config.chain.local:
        gas = PRICE_LEAGUE_GAS if config.prices.feeds else LEAGUE_GAS
        Cost.of(rpc, gas + sum(map(deployer.gas, deployer.missing))).check_affordable(rpc, sender.address)
    deployment = deployer.deploy(sender, lambda part, at: _log.info("deployed %s at %s", part.contract, at))
    deployment.save(path)
    return deployment


def _outside(rpc: Rpc) -> dict[str, Address]:
    if (chain_id := rpc.chain_id()) == LOCAL_CHAIN_ID:
        return {}
    if chain_id not in PRESETS:
        raise BadInput(
            f"Sealcast has no preset for chain {chain_id}: run `sealcast deploy` in the folder first"
        )
    return {part.role: address for part in STAND_INS if (address := getattr(PRESETS[chain_id], part.role))}


def _create_league(config: LeagueConfig, sender: Sender, arena: Arena, deployment: Deployment) -> int:
    if config.prices.feeds:
        deploy_settler(sender.rpc, sender)
        return found_price_league(config, sender, arena, deployment)
    rpc, terms = sender.rpc, terms_of(config, arena, deployment)
    if config.chain.local:
        terms = replace(terms, rules=f"{SELF_HOSTED} {terms.rules}")
    # With the name in its salt, the same keys can run another league, and a second attempt finds this one.
    salt = int.from_bytes(keccak(terms.name.encode()))
    creation = Creation.of("Desk", arena.address, _owner(config), sender.address, salt=salt)
    deploy_settler(rpc, sender)
    desk = DeskContract(rpc, creation.deploy(rpc, sender))
    if not desk.league_id():
        sender.transact(desk.create_league(terms))
        _log.info("league created", extra={"desk": desk.address})
    return desk.league_id()


def _owner(config: LeagueConfig) -> Address:
    if not config.chain.owner_keystore:
        raise BadInput("give [chain] owner_keystore to create a league, or [league] id for one that exists")
    return address_in(config.chain.owner_keystore)
