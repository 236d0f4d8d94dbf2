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
from sealcast.errors import BadInput, BaselineOwed, SealcastError
from sealcast.league.access.gate import Gate
from sealcast.league.config import LeagueConfig
from sealcast.league.members import DATABASE_VARIABLE, open_members
from sealcast.league.parts.accounts import accounts_key, accounts_part
from sealcast.league.parts.chain import own_chain
from sealcast.league.parts.dashboard import dashboard_part
from sealcast.league.parts.databases import watch_databases
from sealcast.league.parts.host import Host, Simulation
from sealcast.league.parts.members import Membership
from sealcast.league.parts.operator import operator_part
from sealcast.league.parts.relayer import limits_of, relayer_part
from sealcast.league.parts.reminders import reminders_part
from sealcast.league.running import Running
from sealcast.league.site import Parts, league_site, public_rpc_of
from sealcast.operator import watch
from sealcast.operator.daemon import PATIENCE
from sealcast.operator.service import running_duties
from sealcast.support.service import LOOPBACK, listen, serving, url_of, wait_until
from sealcast.venues.archive import Archive

# Seconds between looks at the chain. At rest most of them are answered from memory.
OPERATOR_INTERVAL = 1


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
        self._stack, self._clock = stack, clock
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
            self._start_other_parts()
            stack.enter_context(self._running(_url_of(listener, LOOPBACK)).announced(self.host.data))
            self._serve(listener)
        except SealcastError as error:
            if self.operator.latest and watch.owed_baselines(self.operator.latest):
                raise BaselineOwed(str(error)) from error
            raise
        self._wait_for_first_round()
        self.ready = Ready(
            self._url, public_rpc_of(self.host, self._url), self._arena, self.rpc.chain_id(), self._league.id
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

    def _start_other_parts(self) -> None:
        host, config, start = self.host, self.config, self._stack.enter_context
        watch_databases(host)
        self.members = start(open_members(host.data, self._clock)) if config.relayer.members_only else None
        self.accounts = None
        if config.paper.enabled:
            # A price league's questions have no order books.
            resolver = None if config.prices.feeds else self._league.terms.resolver
            self.accounts = start(accounts_part(host, accounts_key(host), resolver))
        key, limits = host.key(config.relayer.keystore), limits_of(host, self.members)
        self.relayer = start(
            relayer_part(
                host, key, self._arena, [self.operator.reader], limits, archive=Archive(host.archive_folder)
            )
        )
        self.membership = gate = self.reminders = None
        if self.members:
            gate = Gate(self.members, key, self.relayer.view.domain, self._league.id, config.is_private)
            self.membership = Membership(gate, self.relayer, self.operator.season)
            start(self.membership.following())
        if config.reminders.channels or config.reminders.email:
            queue = self.relayer.queue
            self.reminders = start(reminders_part(host, self.operator, queue, gate, self._url, self._clock))
        self.dashboard = dashboard_part(
            host,
            self.operator.new_reader(host.log_cache("dashboard")),
            url=self._url,
            reports=self.relayer.reports,
            public_rpc=public_rpc_of(host, self._url),
            members=self.members,
            accounts=self.accounts,
            operator=self.operator,
        )

    def _serve(self, listener: socket.socket) -> None:
        start, service = self._stack.enter_context, self.config.service
        parts = Parts(
            self.host,
            self.operator,
            self.relayer,
            self.dashboard,
            self.accounts,
            self.membership,
            self._beacon,
        )
        site = start(league_site(parts, self._url))
        start(serving(site.public, listener, service.trusted_proxies))
        if service.metrics_port is not None:
            start(serving(site.metrics, listen(port=service.metrics_port)))

    def _running(self, own_url: str) -> Running:
        return Running(
            url=self._url,
            rpc=self.config.chain.rpc[0] if self.host.chain else None,
            drand=self.config.drand.urls[0] if self._beacon else None,
            uses_postgres=bool(os.environ.get(DATABASE_VARIABLE)),
            own_url=own_url,
            league=(self.rpc.chain_id(), self._arena, self._league.id),
            keys=(self.operator.sender.address, self.relayer.view.payer),
            token=self.membership.gate.own_token if self.membership else None,
        )

    def _wait_for_first_round(self) -> None:
        """So that an agent which starts on the ready line finds it open."""
        give_up, operator = time.monotonic() + PATIENCE, self.operator
        while "opening" not in operator.succeeded_at and time.monotonic() < give_up:
            if operator.fault or "opening-failing" in dict(operator.alerts.firing()):
                return
            time.sleep(0.05)


def _url_of(listener: socket.socket, host: str) -> str:
    """`host` stands in for a listener on every address."""
    url = url_of(listener)
    address = urlsplit(url)
    return f"http://{host}:{address.port}" if address.hostname in ("0.0.0.0", "::") else url
