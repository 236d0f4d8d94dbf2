"""Runs every part of a league in this process, behind one URL."""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from sealcast.chain.keys import keystore_address
from sealcast.chain.paced import PacedRpc
from sealcast.chain.rpc import Rpc
from sealcast.documents.discovery import Discovery
from sealcast.errors import BadInput, BaselineOwed, SealcastError
from sealcast.history.validity import labels_of
from sealcast.league import site
from sealcast.league.config import LeagueConfig
from sealcast.league.members import DATABASE_VARIABLE, open_members
from sealcast.league.parts.accounts import accounts_key, accounts_part
from sealcast.league.parts.chain import own_chain
from sealcast.league.parts.dashboard import dashboard_part
from sealcast.league.parts.databases import watch_databases
from sealcast.league.parts.host import Host, Simulation
from sealcast.league.parts.operator import operator_part
from sealcast.league.parts.relayer import limits_of, relayer_part
from sealcast.league.running import Running
from sealcast.local.node_gate import READING, node_gate
from sealcast.operator import watch
from sealcast.operator.daemon import PATIENCE
from sealcast.operator.service import operator_app, running_duties
from sealcast.paper.accounts.documents import PATH as PAPER_PATH
from sealcast.paper.accounts.service import PaperLimits, accounts_app
from sealcast.protocol.timelock import QUICKNET
from sealcast.support.service import LOOPBACK, behind, listen, serving, url_of, wait_until
from sealcast.venues.archive import SHELVES, Archive
from sealcast.web.app import create_app

# Seconds between looks at the chain. At rest most of them are answered from memory.
OPERATOR_INTERVAL, DASHBOARD_INTERVAL = 1, 2


@dataclass(frozen=True)
class Ready:
    """What `sealcast up` prints."""

    url: str
    rpc: str
    arena: str
    chain_id: int
    league_id: int


@contextmanager
def hosted_league(
    config: LeagueConfig,
    listener: socket.socket | BadInput,
    password: str | None = None,
    *,
    clock: Callable[[], float] = time.time,
    simulation: Simulation | None = None,
) -> Iterator["HostedLeague"]:
    """`clock` is that of the league's own chain.

    `listener` may be the error of opening the port, which is raised once any due baseline is posted.
    """
    with ExitStack() as stack:
        yield HostedLeague(stack, config, listener, password, clock, simulation)


class HostedLeague:
    """Each part is started on `stack`, after those that it needs, and so is stopped before them."""

    def __init__(
        self,
        stack: ExitStack,
        config: LeagueConfig,
        listener: socket.socket | BadInput,
        password: str | None,
        clock: Callable[[], float],
        simulation: Simulation | None,
    ) -> None:
        self._stack = stack
        own = stack.enter_context(own_chain(config, clock)) if config.chain.local else None
        self.config = config = own.config if own else config
        self._beacon = own.beacon if own else None
        self.rpc = stack.enter_context(PacedRpc(config.chain.rpc))
        if own:
            self.rpc.identity = ["its own chain"]  # Its address is another at each start.
        self.host = Host(config, self.rpc, password, own.chain if own else None, simulation)
        self.operator = stack.enter_context(operator_part(self.host))
        self._arena, self._league = self.operator.steps.arena.address, self.operator.steps.league
        # First of all, so that a part which then fails to start costs no round.
        self.operator.attempt("baseline")
        stack.enter_context(running_duties(self.operator, OPERATOR_INTERVAL))
        try:
            if isinstance(listener, BadInput):
                raise listener
            self._url = (config.service.url or _url_of(listener, socket.gethostname())).rstrip("/")
            self._start_other_parts(own_url := _url_of(listener, LOOPBACK))
            stack.enter_context(self._running(own_url).announced(self.host.data))
            self._serve(listener)
        except SealcastError as error:
            if self.operator.latest and watch.owed_baselines(self.operator.latest):
                raise BaselineOwed(str(error)) from error
            raise
        self._wait_for_first_round()
        self.ready = Ready(
            self._url, self._public_rpc(self._url), self._arena, self.rpc.chain_id(), self._league.id
        )

    def look_after(self) -> None:
        """Raises if the league needs starting again."""
        if self.host.chain:
            self.host.chain.look_after()
        keystore = self.config.chain.keystore
        if keystore and keystore_address(keystore) not in (None, self.operator.sender.address):
            raise SealcastError("the operator's key was replaced")

    def catch_up(self) -> None:
        """Does all that is due before it returns, for a clock that has just jumped."""
        self.host.wake()
        wait_until(self.relayer.is_idle, "the relayer to land what it has accepted")
        for duty in self.operator.duties:
            self.operator.attempt(duty)
        self.dashboard.refresh()

    def _start_other_parts(self, own_url: str) -> None:
        host, config, start = self.host, self.config, self._stack.enter_context
        watch_databases(host)
        self.members = start(open_members(host.data)) if config.relayer.members_only else None
        self.accounts = None
        if config.paper.enabled:
            # A price league's questions have no order books.
            resolver = None if config.prices.feeds else self._league.terms.resolver
            self.accounts = start(accounts_part(host, accounts_key(host), resolver))
        key, limits = host.key(config.relayer.keystore), limits_of(host, self.members)
        self.relayer = start(
            relayer_part(
                host, key, self._arena, [self._league.id], limits, archive=Archive(host.archive_folder)
            )
        )
        self.dashboard = dashboard_part(
            host,
            self._arena,
            self._league.id,
            url=self._url,
            own_url=own_url,
            public_rpc=self._public_rpc(self._url),
            members=self.members,
            accounts=self.accounts,
        )

    def _serve(self, listener: socket.socket) -> None:
        relayer, operator, service = self.relayer.app, operator_app(self.operator), self.config.service
        rate = limits_of(self.host, self.members).requests_per_second
        own_routes = site.own_routes(self._describe, self._public_node(), self._beacon, self.members, rate)
        routes: list[site.Route] = [
            (site.OWN_PATHS, own_routes),
            (("/v1/openapi.json",), site.at_path("/openapi.json", relayer)),
            (("/v1/", "/readyz"), relayer),
            (("/healthz", *(f"/{shelf}/" for shelf in SHELVES)), operator),
        ]
        if self.accounts:
            limits = PaperLimits(None, None) if self.host.simulation else PaperLimits(allowlist=self.members)
            paper = accounts_app(self.accounts, limits, self._public_rpc(self._url))
            routes.insert(0, ((f"{PAPER_PATH}/",), site.calling_first(self.host.wake, paper)))
        public = site.routed(routes, otherwise=create_app(self.dashboard, DASHBOARD_INTERVAL))
        self._stack.enter_context(serving(public, listener, ws="none", **behind(service.trusted_proxies)))
        if service.metrics_port is not None:
            metrics = site.routed([(("/relayer/metrics",), site.at_path("/metrics", relayer))], operator)
            self._stack.enter_context(serving(metrics, listen(port=service.metrics_port)))

    def _running(self, own_url: str) -> Running:
        return Running(
            url=self._url,
            rpc=self.config.chain.rpc[0] if self.host.chain else None,
            drand=self.config.drand.urls[0] if self._beacon else None,
            uses_postgres=bool(os.environ.get(DATABASE_VARIABLE)),
            own_url=own_url,
            league=(self.rpc.chain_id(), self._arena, self._league.id),
            keys=(self.operator.sender.address, self.relayer.view.payer),
        )

    def _public_node(self) -> object:
        if self.host.chain:
            return node_gate(self.host.chain.answer, READING)
        if self.config.service.public_rpc:
            return None
        node = self._stack.enter_context(Rpc(self.rpc.urls, attempts=2))
        # An API key may be any long part of a node's address.
        parts = [part for url in node.urls for part in url.replace("=", "/").split("/") if len(part) > 8]
        return node_gate(
            lambda method, params: node.call(method, *params), READING, secrets=parts, answer_batch=node.batch
        )

    def _describe(self, visited: str) -> Discovery:
        url = (self.config.service.url or visited).rstrip("/")
        # The operator's own endpoints for drand may be private, and anybody has the public ones.
        drand = [] if self._league.terms.beacon == QUICKNET else list(self.config.drand.urls)
        return Discovery(
            name=self._league.terms.name,
            chain_id=self.rpc.chain_id(),
            arena=self._arena,
            league_id=self._league.id,
            labels=list(labels_of(self.operator.latest or self.operator.refresh())),
            members_only=self.members is not None,
            relayer=url,
            rpc=self._public_rpc(url),
            logs=url,
            archive=url,
            drand=[url + site.DRAND_PATH] if self._beacon else drand,
        )

    def _wait_for_first_round(self) -> None:
        """So that an agent which starts on the ready line finds it open."""
        give_up, operator = time.monotonic() + PATIENCE, self.operator
        while "opening" not in operator.succeeded_at and time.monotonic() < give_up:
            if operator.fault or "opening-failing" in dict(operator.alerts.firing()):
                return
            time.sleep(0.05)

    def _public_rpc(self, url: str) -> str:
        return (not self.host.chain and self.config.service.public_rpc) or url + site.RPC_PATH


def _url_of(listener: socket.socket, host: str) -> str:
    """`host` stands in for a listener on every address."""
    url = url_of(listener)
    address = urlsplit(url)
    return f"http://{host}:{address.port}" if address.hostname in ("0.0.0.0", "::") else url
