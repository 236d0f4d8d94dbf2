"""A league on a local chain: its contracts, beacon and relayer, and the desk that runs its rounds."""

import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from tenacity import RetryError, Retrying, retry_if_not_result, stop_after_delay, wait_exponential

from sealcast.chain.drand import Drand
from sealcast.contracts.deployment import Contracts
from sealcast.errors import SealcastError
from sealcast.history.reader import LeagueReader
from sealcast.operator.deploy import deploy_local
from sealcast.operator.desk import Desk
from sealcast.operator.leagues import create_league
from sealcast.protocol.primitives import keccak
from sealcast.protocol.signing import address_of_key
from sealcast.protocol.types import LeagueKind, LeagueTerms, Timing
from sealcast.relayer.feed import Feed
from sealcast.relayer.limits import NO_LIMITS
from sealcast.relayer.service import running_relayer
from sealcast.sandbox.anvil import LocalChain
from sealcast.sandbox.beacon import LocalBeacon
from sealcast.support.service import serving
from sealcast.support.times import HOUR
from sealcast.venues.archive import Archive
from sealcast.venues.venue import Venue

TIMING = Timing(grace=HOUR)
_PATIENCE = 120


def local_key(role: str) -> bytes:
    """Anybody can derive these, so they must never be used off a local chain."""
    return keccak(f"sealcast local key: {role}".encode())


@dataclass(frozen=True)
class RelayedLeague:
    """All that agents and keepers need of a league, whoever runs its rounds."""

    chain: LocalChain
    contracts: Contracts
    reader: LeagueReader
    drand: Drand
    relayer_url: str


@dataclass(frozen=True)
class LocalLeague(RelayedLeague):
    """Its operator's key is `local_key("operator")`."""

    desk: Desk


@contextmanager
def local_league(
    chain: LocalChain,
    name: str,
    rules: str,
    kind: LeagueKind,
    venue: Venue,
    archive: Archive,
    relayer_socket: socket.socket | None = None,
) -> Iterator[LocalLeague]:
    operator = chain.account(address_of_key(local_key("operator")))
    contracts, beacon = deploy_local(chain.rpc, operator).connect(chain.rpc), LocalBeacon(chain.now)
    arena = contracts.arena
    terms = LeagueTerms(
        name, rules, kind, contracts.resolver.address, contracts.publisher.address, TIMING, beacon.beacon
    )
    league = create_league(arena, operator, terms)
    with relayed_league(
        chain, contracts, league.id, beacon, lambda round_: venue.shown(round_.markets), relayer_socket
    ) as relayed:
        yield LocalLeague(**vars(relayed), desk=Desk(arena, league, venue, archive))


@contextmanager
def relayed_league(
    chain: LocalChain,
    contracts: Contracts,
    league_id: int,
    beacon: LocalBeacon,
    feed: Feed | None = None,
    relayer_socket: socket.socket | None = None,
) -> Iterator[RelayedLeague]:
    arena = contracts.arena
    chain.fund(address_of_key(local_key("relayer")))
    with ExitStack() as stack:
        drand = Drand(beacon.beacon, [stack.enter_context(serving(beacon.app()))])
        relayer = running_relayer(
            chain.rpc,
            arena.address,
            local_key("relayer"),
            database=chain.scratch / "relayer.sqlite",
            league_ids=[league_id],
            limits=NO_LIMITS,
            drand=drand,
            feed=feed,
            linger=0.02,
            listener=relayer_socket,
        )
        reader = LeagueReader(chain.rpc, arena.address, league_id)
        yield RelayedLeague(chain, contracts, reader, drand, stack.enter_context(relayer))


def wait_until(is_done: Callable[[], object], what: str) -> None:
    poll = Retrying(
        retry=retry_if_not_result(bool),
        stop=stop_after_delay(_PATIENCE),
        wait=wait_exponential(multiplier=0.04, exp_base=1.5, max=0.2),
    )
    try:
        poll(is_done)
    except RetryError:
        raise SealcastError(f"gave up after {_PATIENCE} seconds waiting for {what}") from None
