"""The development league: the real operator, with simulated markets and a round always open."""

import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sealcast.agents.entry.running_dev import RunningDev, announce_dev
from sealcast.chain.drand import Drand
from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.chain.sending.sender import Sender
from sealcast.documents import discovery
from sealcast.errors import SealcastError
from sealcast.history.model import RoundHistory
from sealcast.history.reader import LeagueReader
from sealcast.history.validity import labels_of
from sealcast.operator.alerts import Alerts
from sealcast.operator.config import LeagueConfig
from sealcast.operator.daemon import Operator
from sealcast.operator.keeper import Keeper
from sealcast.protocol.primitives import Address
from sealcast.protocol.receipts import DRAFT_MARGIN
from sealcast.protocol.signing import address_of_key
from sealcast.protocol.types import LeagueKind, RoundState
from sealcast.sandbox.anvil import LocalChain, local_chain
from sealcast.sandbox.beacon import LocalBeacon
from sealcast.sandbox.league import LocalLeague, local_key, local_league, wait_until
from sealcast.support.service import repeating, serving
from sealcast.support.times import HOUR
from sealcast.venues.archive import SHELVES, Archive
from sealcast.venues.scripted import ScriptedVenue
from sealcast.venues.simulation import RULES, simulated_rounds

OPEN_FOR = 2 * HOUR
MIN_OPEN = 30
QUEUE_METRIC = "sealcast_relayer_queue"
_TICK = 0.5


@contextmanager
def dev_league(
    market_count: int, seed: int, relayer_socket: socket.socket, dashboard_socket: socket.socket
) -> Iterator[RunningDev]:
    # Imported here so that `dev next` does without them.
    from sealcast.operator.service import operator_app
    from sealcast.paper.accounts.documents import PATH
    from sealcast.paper.accounts.service import PaperLimits, accounts_app
    from sealcast.sandbox.paper_accounts import simulated_accounts
    from sealcast.web.app import live_dashboard

    with ExitStack() as stack:
        # Empty blocks keep the chain's clock going between transactions.
        chain = stack.enter_context(local_chain(block_time=1, flags=["--mixed-mining"]))
        name, kind, archive = "Simulated development league", LeagueKind.SIMULATED, Archive(chain.scratch)
        venue = ScriptedVenue(simulated_rounds(seed, market_count))
        league = stack.enter_context(local_league(chain, name, RULES, kind, venue, archive, relayer_socket))
        operator = stack.enter_context(_operating(league))
        arena, league_id = league.contracts.arena.address, league.desk.league.id
        accounts = stack.enter_context(simulated_accounts(league, venue, seed))
        app = live_dashboard(
            chain.rpc,
            arena,
            league_id,
            relayer=league.relayer_url,
            public_rpc=chain.url,
            drand=league.drand.urls,
            accounts=accounts,
        )
        archived = operator_app(operator)
        app.router.routes += [
            Route(f"{PATH}/{{rest:path}}", accounts_app(accounts, PaperLimits(None, None), chain.url)),
            Route(discovery.PATH, partial(_describe, league)),
            *(Route(f"/{shelf}/{{name}}", archived) for shelf in SHELVES),
        ]
        dashboard = stack.enter_context(serving(app, dashboard_socket))
        dev = RunningDev(
            chain.url, league.relayer_url, dashboard, league.drand.urls[0], arena, LOCAL_CHAIN_ID, league_id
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


def _describe(league: LocalLeague, request: Request) -> Response:
    url, history = str(request.base_url).rstrip("/"), league.reader.refresh()
    document = discovery.Discovery(
        name=history.league.terms.name,
        chain_id=LOCAL_CHAIN_ID,
        arena=league.contracts.arena.address,
        league_id=history.league.id,
        labels=list(labels_of(history)),
        members_only=False,
        relayer=league.relayer_url,
        rpc=league.chain.url,
        logs=url,
        archive=url,
        drand=list(league.drand.urls),
    )
    return JSONResponse(document.to_json())


@contextmanager
def _operating(league: LocalLeague) -> Iterator[Operator]:
    """Runs the operator of `sealcast operator run`. Its first round is open when the block starts."""
    chain = league.chain
    config = (
        LeagueConfig()
        .changed("schedule", every=OPEN_FOR, min_open=MIN_OPEN, first_deadline=chain.now() + OPEN_FOR)
        .changed("keeper", reveal_early=True, publish_every=0, publications_per_day=10**6)
        .changed("service", data=chain.scratch)
    )
    with ExitStack() as stack:
        sender = stack.enter_context(Sender(chain.rpc, local_key("operator")))
        operator = Operator(config, league.desk, sender, league.drand, Alerts(league.desk.league.id))
        operator.open_rounds()
        if problems := operator.alerts.firing():
            raise SealcastError(problems[0][1])
        # Nobody needs warnings of low funds or a stale node here.
        for duty in operator.duties.keys() - {"watch"}:
            stack.enter_context(repeating(partial(operator.attempt, duty), _TICK, duty))
        yield operator


def play_open_round(
    dev: RunningDev, scratch: Path, progress: Callable[[str], None]
) -> tuple[LeagueReader, int]:
    """Only moves the clock. The running operator posts the baseline and the outcomes when they fall due."""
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
    # A relayer sends its drafts shortly before the deadline, so the clock must stop there first.
    chain.travel_to(round_.schedule.commit_deadline - DRAFT_MARGIN)
    wait_until(lambda: not _waiting_messages(dev.relayer), "the relayer to land what it has accepted")
    chain.travel_to(round_.schedule.commit_deadline)
    wait_until(lambda: current().baseline, "the baseline")
    progress(f"Round {round_.id}: moving the clock to the end, opening envelopes and scoring")
    chain.travel_to(round_.schedule.end)
    wait_until(lambda: current().resolved, "the outcomes")
    # The operator's keeper may still be at work. A second one makes sure that all is settled on return.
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
