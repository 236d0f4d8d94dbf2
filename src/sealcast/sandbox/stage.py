"""A league for a script to play. It is founded as `up` founds one, on a chain whose clock stands still."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from sealcast.chain.calls import Call, Receipt, Transactor
from sealcast.chain.drand import Drand
from sealcast.chain.networks import TRANSACTION_GAS_CAP
from sealcast.history.reader import LeagueReader
from sealcast.keeper.keeper import Keeper
from sealcast.keeper.policy import KeeperPolicy
from sealcast.league import DEPLOYMENT
from sealcast.league.config import LeagueConfig
from sealcast.league.founding import arena_of, create_league
from sealcast.league.parts.host import Host, Simulation
from sealcast.league.parts.relayer import limits_of, relayer_part
from sealcast.local.anvil import LocalChain, UnlockedAccount
from sealcast.local.beacon import LocalBeacon
from sealcast.protocol.primitives import keccak
from sealcast.protocol.signing import address_of_key
from sealcast.protocol.types import LeagueKind
from sealcast.support.service import serving
from sealcast.support.times import HOUR
from sealcast.venues.scripted import MARKET_LIFE

GRACE = HOUR
BASELINE_WINDOW = MARKET_LIFE // 6  # The usual one would let an operator watch so short a market.


def local_key(role: str) -> bytes:
    """Anybody can derive these, so they must never be used off a local chain."""
    return keccak(f"sealcast local key: {role}".encode())


def scripted_config(name: str, kind: LeagueKind) -> LeagueConfig:
    return LeagueConfig().changed(
        "league", name=name, kind=kind, baseline_window=BASELINE_WINDOW, grace=GRACE
    )


@dataclass(frozen=True)
class Stage:
    chain: LocalChain
    reader: LeagueReader
    drand: Drand
    relayer_url: str

    def keeper(self, role: str, *, has_rival: bool = False) -> Keeper:
        """It publishes nothing until it is told to. An estimate tells it that a rival was first."""
        policy = KeeperPolicy(publish_every=None, publications_per_day=10**9)
        account = self.chain.account(address_of_key(local_key(role)))
        return Keeper(self.reader, account if has_rival else Unestimated(account), self.drand, policy)


class Unestimated:
    """Gives each call all the gas that a transaction may have, since an estimate runs it a dozen times."""

    def __init__(self, account: Transactor) -> None:
        self.address, self._account = account.address, account

    def transact(self, call: Call) -> Receipt:
        return self.transact_all([call])[0]

    def transact_all(self, calls: Sequence[Call]) -> list[Receipt]:
        return self._account.transact_all([replace(c, gas=c.gas or TRANSACTION_GAS_CAP) for c in calls])


@contextmanager
def staged_league(
    chain: LocalChain, config: LeagueConfig, founder: UnlockedAccount, simulation: Simulation
) -> Iterator[Stage]:
    """With its beacon and its relayer running. The script takes the operator's and the keeper's steps."""
    beacon, relayer_key = LocalBeacon(chain.now), local_key("relayer")
    chain.fund(address_of_key(relayer_key))
    with ExitStack() as stack:
        beacon_url = stack.enter_context(serving(beacon.app()))
        config = (
            config.changed("chain", deployment=chain.scratch / DEPLOYMENT)
            .changed("drand", urls=(beacon_url,), chain_hash=beacon.beacon.chain_hash)
            .changed("relayer", linger=0.02)
        )
        arena = arena_of(config, chain.rpc, founder)
        reader = create_league(config, arena, founder, None, simulation.rules)
        reader.refresh()  # which finds its publisher
        host = stack.enter_context(Host.apart(config, chain.rpc, simulation=simulation))
        limits, queue = limits_of(host, None), chain.scratch / "relayer.sqlite"
        relayer = stack.enter_context(
            relayer_part(host, relayer_key, arena.address, [reader.league_id], limits, database=queue)
        )
        url = stack.enter_context(serving(relayer.app))
        yield Stage(chain, reader, Drand(beacon.beacon, [beacon_url]), url)
