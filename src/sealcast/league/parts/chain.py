"""A chain of the league's own, with its beacon."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from starlette.types import ASGIApp

from sealcast.chain.keys import address_in
from sealcast.league.config import LeagueConfig
from sealcast.league.folder import read_beacon_key
from sealcast.local.beacon import LocalBeacon
from sealcast.local.lasting_chain import LastingChain, lasting_chain
from sealcast.local.node_gate import inner_gate
from sealcast.support.problems import refusing_app
from sealcast.support.service import serving

DRAND_PATH = "/drand"


@dataclass(frozen=True)
class OwnChain:
    chain: LastingChain
    beacon: ASGIApp | None
    config: LeagueConfig  # with the private addresses of both


@contextmanager
def own_chain(config: LeagueConfig, clock: Callable[[], float] | None) -> Iterator[OwnChain]:
    with ExitStack() as stack:
        chain = stack.enter_context(lasting_chain(config.service.data / "chain.sqlite", clock))
        keystores = (config.chain.keystore, config.relayer.keystore, config.chain.owner_keystore)
        chain.fund([address_in(path) for path in keystores if path and path.exists()])
        # The league's own parts and its operator's commands send through this, on a port of its own.
        app, secret_path = refusing_app(), f"/{secrets.token_hex(16)}"
        app.add_route(secret_path, inner_gate(chain.answer), ["POST"])
        url = stack.enter_context(serving(app))
        config, beacon_app = config.changed("chain", rpc=(url + secret_path,)), None
        if config.drand.beacon_key:
            beacon = LocalBeacon(chain.now, read_beacon_key(config.drand.beacon_key))
            app.mount(DRAND_PATH, beacon_app := beacon.app())
            config = config.changed("drand", urls=(url + DRAND_PATH,), chain_hash=beacon.beacon.chain_hash)
        yield OwnChain(chain, beacon_app, config)
