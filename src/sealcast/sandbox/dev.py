"""The development league: simulated markets, a round always open, and an operator that follows the clock."""

import itertools
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from sealcast.agents.entry.running_dev import RunningDev, announce_dev
from sealcast.chain.drand import Drand
from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.errors import SealcastError
from sealcast.history.model import RoundHistory
from sealcast.history.reader import LeagueReader
from sealcast.operator.keeper import Keeper
from sealcast.protocol.primitives import Address
from sealcast.protocol.signing import address_of_key
from sealcast.protocol.types import LeagueKind, RoundState
from sealcast.sandbox.anvil import LocalChain, local_chain
from sealcast.sandbox.beacon import LocalBeacon
from sealcast.sandbox.league import LocalLeague, local_key, local_league, wait_until
from sealcast.sandbox.simulation import RULES, simulate_market
from sealcast.support.service import repeating, serving
from sealcast.support.times import HOUR
from sealcast.venues.archive import Archive

OPEN_FOR = 2 * HOUR
QUEUE_METRIC = "sealcast_relayer_queue"
_TICK = 0.5


@contextmanager
def dev_league(
    market_count: int, seed: int, relayer_socket: socket.socket, dashboard_socket: socket.socket
) -> Iterator[RunningDev]:
    # Imported here so that `dev next` does without it.
    from sealcast.web.app import live_dashboard

    with ExitStack() as stack:
        # Empty blocks keep the chain's clock going between transactions.
        chain = stack.enter_context(local_chain(block_time=1, flags=["--mixed-mining"]))
        name, kind, archive = "Simulated development league", LeagueKind.SIMULATED, Archive(chain.scratch)
        league = stack.enter_context(
            local_league(chain, name, RULES, kind, archive, relayer_socket, reveal_early=True)
        )
        operator = _DevOperator(league, market_count, seed)
        operator.step()
        arena = league.contracts.arena.address
        app = live_dashboard(chain.rpc, arena, league.id, relayer=league.relayer_url, public_rpc=chain.url)
        dashboard = stack.enter_context(serving(app, dashboard_socket))
        stack.enter_context(repeating(operator.step, _TICK, "operator"))
        stack.enter_context(repeating(league.keeper.step, _TICK, "keeper"))
        dev = RunningDev(
            chain.url, league.relayer_url, dashboard, league.beacon_url, arena, LOCAL_CHAIN_ID, league.id
        )
        announce_dev(chain.scratch, dev)
        yield dev


@contextmanager
def bare_chain(
    port: int, beacon_socket: socket.socket, funded: Sequence[Address]
) -> Iterator[dict[str, object]]:
    """A chain with nothing deployed, and a beacon: what an operator needs to rehearse offline."""
    with local_chain(block_time=1, port=port) as chain:
        for address in funded:
            chain.fund(address)
        # A secret that everybody knows, so that a config file can name the beacon's hash.
        beacon = LocalBeacon(chain.now, secret=LOCAL_CHAIN_ID)
        with serving(beacon.app(), beacon_socket) as url:
            chain_hash = beacon.beacon.chain_hash.hex()
            yield {"rpc": chain.url, "chain_id": LOCAL_CHAIN_ID, "beacon": url, "beacon_hash": chain_hash}


class _DevOperator:
    def __init__(self, league: LocalLeague, market_count: int, seed: int) -> None:
        self._league, self._market_count = league, market_count
        self._reader = LeagueReader(league.chain.rpc, league.contracts.arena.address, league.id)
        self._markets = (simulate_market(seed, number) for number in itertools.count(1))
        self._unreported: dict[int, list[bool]] = {}

    def step(self) -> None:
        history = self._reader.refresh()
        for round_id, outcomes in list(self._unreported.items()):
            past = history.rounds[round_id]
            state = past.state(history.time)
            if state is RoundState.CLOSED:
                self._league.post_baseline(past.round)
            elif state is not RoundState.OPEN and history.time >= past.round.schedule.end:
                del self._unreported[round_id]
                self._league.report(past.round.markets, outcomes)
        if not any(past.state(history.time) is RoundState.OPEN for past in history.rounds.values()):
            drawn = list(itertools.islice(self._markets, self._market_count))
            round_ = self._league.open_round([each.market for each in drawn], history.time + OPEN_FOR)
            self._unreported[round_.id] = [each.happened for each in drawn]


def play_open_round(
    dev: RunningDev, scratch: Path, progress: Callable[[str], None]
) -> tuple[LeagueReader, int]:
    """Moves the clock. The running operator posts the baseline and the outcomes, as it would in time."""
    chain = LocalChain(dev.rpc, scratch)
    reader = LeagueReader(chain.rpc, dev.arena, dev.league_id)

    def open_rounds() -> list[RoundHistory]:
        history = reader.refresh()
        return [past for past in history.rounds.values() if past.state(history.time) is RoundState.OPEN]

    wait_until(open_rounds, "an open round")
    round_ = open_rounds()[0].round

    def current() -> RoundHistory:
        return reader.refresh().rounds[round_.id]

    progress(f"Round {round_.id}: moving the clock to the deadline, and posting the baseline")
    wait_until(lambda: not _waiting_messages(dev.relayer), "the relayer to land what it has accepted")
    chain.travel_to(round_.schedule.commit_deadline)
    wait_until(lambda: current().baseline, "the baseline")
    progress(f"Round {round_.id}: moving the clock to the end, opening envelopes and scoring")
    chain.travel_to(round_.schedule.end)
    wait_until(lambda: current().resolved, "the outcomes")
    # A second keeper, so that the work is known to be done when this returns.
    helper = chain.account(address_of_key(local_key("second keeper")))
    Keeper(reader, helper, Drand(reader.refresh().league.terms.beacon, [dev.beacon])).step()
    wait_until(open_rounds, "the next round")
    return reader, round_.id


def _waiting_messages(relayer_url: str) -> float:
    try:
        families = text_string_to_metric_families(httpx.get(f"{relayer_url}/metrics", trust_env=False).text)
    except httpx.HTTPError:
        raise SealcastError(f"the relayer at {relayer_url} does not answer") from None
    return sum(
        sample.value for family in families for sample in family.samples if sample.name == QUEUE_METRIC
    )
