"""The development league: `up` in a temporary folder, with simulated markets and a clock that jumps."""

import secrets
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from fastapi.responses import JSONResponse

from sealcast.agents.entry.running_dev import FOLDER_PREFIX, RunningDev, announce_dev
from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.errors import SealcastError
from sealcast.league.config import LeagueConfig
from sealcast.league.folder import Wishes, read_folder, write_folder
from sealcast.league.hosted import HostedLeague, hosted_league
from sealcast.league.parts.chain import DRAND_PATH
from sealcast.league.parts.host import Simulation
from sealcast.league.supervisor import LOOK_EVERY
from sealcast.local.anvil import local_chain
from sealcast.local.beacon import LocalBeacon
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import LeagueKind
from sealcast.sandbox.clock import JumpingClock, play_open_round
from sealcast.sandbox.stage import BASELINE_WINDOW, GRACE
from sealcast.support.problems import refusing_app
from sealcast.support.scratch import scratch_folder
from sealcast.support.service import repeating, serving
from sealcast.support.times import HOUR
from sealcast.venues.scripted import ScriptedVenue
from sealcast.venues.simulation import RULES, simulated_rounds

OPEN_FOR = 2 * HOUR
MIN_OPEN = 30


@contextmanager
def dev_league(
    market_count: int, seed: int, relayer_socket: socket.socket, dashboard_socket: socket.socket
) -> Iterator[RunningDev]:
    clock = JumpingClock()
    simulation = Simulation(RULES, ScriptedVenue(simulated_rounds(seed, market_count)), seed)
    with ExitStack() as stack:
        folder = stack.enter_context(scratch_folder(FOLDER_PREFIX))
        config = _config(folder, int(clock()))
        league = stack.enter_context(
            hosted_league(config, dashboard_socket, clock=clock, simulation=simulation)
        )
        stack.enter_context(repeating(league.look_after, LOOK_EVERY, "the chain"))
        relayer = stack.enter_context(serving(league.relayer.app, relayer_socket))
        ready = league.ready
        dev = RunningDev(
            ready.rpc,
            relayer,
            ready.url,
            ready.url + DRAND_PATH,
            ready.arena,
            ready.chain_id,
            ready.league_id,
        )
        announce_dev(folder, dev, stack.enter_context(_playing_on_request(league, clock)))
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


def _config(folder: Path, now: int) -> LeagueConfig:
    write_folder(folder, Wishes("Simulated development league", "local", OPEN_FOR), password=None)
    timing = {"baseline_window": BASELINE_WINDOW, "grace": GRACE}
    return (
        read_folder(folder)
        .changed("league", kind=LeagueKind.SIMULATED, questions=None, **timing)
        .changed("selection", markets=None)
        .changed("schedule", min_open=MIN_OPEN, first_deadline=now + OPEN_FOR)
        .changed("keeper", publish_every=0, publications_per_day=10**6)
        .changed("paper", enabled=True)
    )


@contextmanager
def _playing_on_request(league: HostedLeague, clock: JumpingClock) -> Iterator[str]:
    """Yields the secret URL to which `dev next` posts."""
    app, path, playing = refusing_app(), f"/{secrets.token_hex(16)}", threading.Lock()

    @app.post(path)
    def play() -> JSONResponse:
        try:
            with playing:
                return JSONResponse({"round": play_open_round(league, clock)})
        except SealcastError as error:
            return JSONResponse({"problem": str(error)})

    with serving(app) as url:
        yield url + path
