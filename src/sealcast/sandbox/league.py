"""A league on a local chain with its beacon, relayer and keeper, and an operator that is also the oracle."""

import itertools
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

from sealcast.chain.calls import Call
from sealcast.chain.drand import Drand
from sealcast.contracts.arena import created_league_id, opened_round
from sealcast.contracts.resolver import NO_PAYOUTS, YES_PAYOUTS, condition_id
from sealcast.errors import SealcastError
from sealcast.history.reader import LeagueReader
from sealcast.operator.keeper import Keeper
from sealcast.protocol.primitives import keccak, word
from sealcast.protocol.signing import address_of_key
from sealcast.protocol.types import Beacon, LeagueKind, LeagueTerms, Market, Round, Timing
from sealcast.relayer.limits import NO_LIMITS
from sealcast.relayer.service import running_relayer
from sealcast.sandbox.anvil import LocalAccount, LocalChain
from sealcast.sandbox.beacon import LocalBeacon
from sealcast.sandbox.local_contracts import LocalContracts, deploy_local_contracts
from sealcast.support.service import serving
from sealcast.support.times import HOUR
from sealcast.venues.archive import Archive
from sealcast.venues.evidence import prior_evidence

# Short, so that moving the clock to one round's end leaves the next one open.
MARKET_LIFE = HOUR // 2
TIMING = Timing(grace=HOUR)

# Naming the gas saves estimating it for each of hundreds of markets.
_CTF_GAS = 150_000
_PATIENCE = 120


def local_key(role: str) -> bytes:
    """Anybody can derive these, so they must never be used off a local chain."""
    return keccak(f"sealcast local key: {role}".encode())


@dataclass
class LocalLeague:
    chain: LocalChain
    contracts: LocalContracts
    id: int
    operator: LocalAccount
    archive: Archive
    keeper: Keeper
    reader: LeagueReader
    beacon: Beacon
    beacon_url: str
    relayer_url: str = ""
    _shown: dict[bytes, Market] = field(default_factory=dict)
    _appearances: Iterator[int] = field(default_factory=itertools.count)

    def open_round(self, markets: Sequence[Market], commit_deadline: int) -> Round:
        """Each appearance of a market gets a condition of its own, since a real one can recur."""
        oracle, local = self.operator.address, []
        for market in markets:
            question_id = keccak(market.id + word(next(self._appearances)))
            local_id, end = condition_id(oracle, question_id), commit_deadline + MARKET_LIFE
            local.append(replace(market, id=local_id, end=end, oracle=oracle, question_id=question_id))
        self._shown |= {market.id: market for market in local}
        self._send_together([self.contracts.ctf.prepare(oracle, market.question_id) for market in local])
        return opened_round(
            self.operator.transact(self.contracts.arena.open_round(self.id, commit_deadline, local))
        )

    def shown_markets(self, round_: Round) -> list[Market]:
        """With their rules and prices."""
        return [self._shown.get(market.id, market) for market in round_.markets]

    def post_baseline(self, round_: Round) -> None:
        prices, evidence = prior_evidence(round_, [market.price for market in self.shown_markets(round_)])
        evidence_hash = self.archive.save_evidence(evidence)
        self.operator.transact(self.contracts.arena.post_baseline(round_, prices, evidence_hash))

    def report(self, markets: Sequence[Market], outcomes: Sequence[bool]) -> None:
        pairs = zip(markets, outcomes, strict=True)
        ctf = self.contracts.ctf
        self._send_together(
            [ctf.report(m.question_id, YES_PAYOUTS if yes else NO_PAYOUTS) for m, yes in pairs]
        )

    def _send_together(self, calls: Sequence[Call]) -> None:
        self.operator.transact_all([replace(call, gas=_CTF_GAS) for call in calls])


@contextmanager
def local_league(
    chain: LocalChain,
    name: str,
    rules: str,
    kind: LeagueKind,
    archive: Archive,
    relayer_socket: socket.socket | None = None,
    *,
    reveal_early: bool = False,
) -> Iterator[LocalLeague]:
    operator, keeper = (chain.account(address_of_key(local_key(role))) for role in ("operator", "keeper"))
    chain.fund(address_of_key(local_key("relayer")))
    contracts, beacon = deploy_local_contracts(chain.rpc, operator), LocalBeacon(chain.now)
    arena = contracts.arena
    terms = LeagueTerms(
        name, rules, kind, contracts.resolver.address, contracts.publisher.address, TIMING, beacon.beacon
    )
    league_id = created_league_id(operator.transact(arena.create_league(terms)))
    with ExitStack() as stack:
        beacon_url = stack.enter_context(serving(beacon.app()))
        drand, reader = Drand(beacon.beacon, [beacon_url]), LeagueReader(chain.rpc, arena.address, league_id)
        keeping = Keeper(reader, keeper, drand, reveal_early=reveal_early, publications_per_day=10**9)
        league = LocalLeague(
            chain, contracts, league_id, operator, archive, keeping, reader, beacon.beacon, beacon_url
        )
        relayer = running_relayer(
            chain.rpc,
            arena.address,
            local_key("relayer"),
            database=chain.scratch / "relayer.sqlite",
            league_ids=[league_id],
            limits=NO_LIMITS,
            drand=drand,
            feed=league.shown_markets,
            linger=0.02,
            listener=relayer_socket,
        )
        league.relayer_url = stack.enter_context(relayer)
        yield league


def wait_until(is_done: Callable[[], object], what: str) -> None:
    give_up, pause = time.monotonic() + _PATIENCE, 0.01
    while not is_done():
        if time.monotonic() > give_up:
            raise SealcastError(f"gave up after {_PATIENCE} seconds waiting for {what}")
        time.sleep(pause)
        pause = min(0.2, pause * 1.3)
