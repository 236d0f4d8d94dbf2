"""Runs every part of a league in this process: chain, beacon, operator, keeper, relayer and dashboard."""

import os
import secrets
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import FastAPI
from starlette.types import ASGIApp

from sealcast.chain.drand import drand_for
from sealcast.chain.keys import (
    address_in,
    create_keystore,
    create_unattended_keystore,
    keystore_address,
    load_account,
)
from sealcast.chain.paced import PacedRpc
from sealcast.chain.rpc import Rpc
from sealcast.chain.sending.sender import Sender, SendPolicy
from sealcast.documents.discovery import Discovery
from sealcast.errors import BadInput, SealcastError
from sealcast.history.model import History
from sealcast.history.reader import LeagueReader
from sealcast.history.validity import labels_of
from sealcast.history.verify import verify_league
from sealcast.hosting import site
from sealcast.hosting.folder import DEPLOYMENT, Running, read_beacon_key
from sealcast.hosting.founding import found_league
from sealcast.hosting.lasting_chain import LastingChain, lasting_chain
from sealcast.hosting.members import DATABASE_VARIABLE, Members, database_for, open_members
from sealcast.hosting.node_gate import READING, SENDING, node_gate
from sealcast.hosting.paper_accounts import hosted_accounts
from sealcast.hosting.prices import PriceKeeper, check_price_terms
from sealcast.hosting.supervisor import BaselineOwed
from sealcast.operator import watch
from sealcast.operator.alerts import Alerts
from sealcast.operator.config import LeagueConfig
from sealcast.operator.daemon import PATIENCE, Operator
from sealcast.operator.desk import Desk, price_timeout
from sealcast.operator.leagues import check_league, check_operator
from sealcast.operator.service import operator_app, running_operator
from sealcast.paper.accounts.documents import PATH as PAPER_PATH
from sealcast.paper.accounts.exchange import Exchange
from sealcast.paper.accounts.service import PaperLimits, accounts_app
from sealcast.protocol.receipts import DRAFT_MARGIN
from sealcast.protocol.timelock import QUICKNET
from sealcast.relayer.limits import NO_LIMITS, Limits
from sealcast.relayer.linger import AUTO, NEAR_DEADLINE
from sealcast.relayer.service import relaying
from sealcast.sandbox.beacon import LocalBeacon
from sealcast.support.database import DatabaseUnavailable, UnusableDatabase, open_database
from sealcast.support.service import LOOPBACK, behind, listen, serving, url_of
from sealcast.venues.archive import SHELVES, Archive
from sealcast.venues.mixed import open_venue
from sealcast.venues.polymarket.api import polymarket_for
from sealcast.venues.rule import POLYMARKET, QUESTIONS
from sealcast.venues.venue import Venue
from sealcast.web.app import create_app
from sealcast.web.dashboard import Dashboard, DashboardSettings

# Seconds between looks at the chain. At rest most of them are answered from memory.
OPERATOR_INTERVAL, DASHBOARD_INTERVAL = 1, 2
AWAKE_AFTER_REQUEST = 2
# Seconds between attempts to open a round. Reading a file again costs nothing.
RETRY_AFTER = {POLYMARKET: 60, QUESTIONS: 10}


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
    folder: Path,
    config: LeagueConfig,
    listener: socket.socket | BadInput,
    password: str | None = None,
    clock: Callable[[], float] = time.time,
) -> Iterator["HostedLeague"]:
    """`password` opens keystores that have none beside them. `clock` is that of a local chain.

    `listener` may be the error of opening the port, which is raised once any due baseline is posted.
    """
    with ExitStack() as stack:
        yield HostedLeague(stack, folder, config, listener, password, clock)


class HostedLeague:
    """Each part is started on `stack`, after those that it needs, and so is stopped before them."""

    def __init__(
        self,
        stack: ExitStack,
        folder: Path,
        config: LeagueConfig,
        listener: socket.socket | BadInput,
        password: str | None,
        clock: Callable[[], float],
    ) -> None:
        self._stack, self._config, self._password = stack, config, password
        self._data = config.service.data
        self._chain: LastingChain | None = None
        self._beacon: ASGIApp | None = None
        if config.chain.local:
            self._start_chain(clock)
        self.rpc = stack.enter_context(PacedRpc(self._config.chain.rpc))
        if self._chain:
            self.rpc.identity = ["its own chain"]  # Its address is another at each start.
        if (wanted := config.chain.chain_id) not in (None, self.rpc.chain_id()):
            raise BadInput(
                f"the config is for chain {wanted}, but the node is on chain {self.rpc.chain_id()}"
            )
        self.operator = self._start_operator(config.chain.deployment or folder / DEPLOYMENT)
        self._arena, self._league = self.operator.desk.arena.address, self.operator.desk.league
        self._members: Members | None = None
        try:
            if isinstance(listener, BadInput):
                raise listener
            self._url = (config.service.url or _url_of(listener, socket.gethostname())).rstrip("/")
            if config.relayer.members_only:
                self._members = stack.enter_context(open_members(self._data))
            self._accounts = self._start_accounts() if config.paper.enabled else None
            self._serve(listener)
            self._note_running()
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
        if self._chain:
            self._chain.look_after()
        keystore = self._config.chain.keystore
        if keystore and keystore_address(keystore) not in (None, self.operator.sender.address):
            raise SealcastError("the operator's key was replaced")

    def _note_running(self) -> None:
        Running(
            url=self._url,
            rpc=self._config.chain.rpc[0] if self._chain else None,
            drand=self._config.drand.urls[0] if self._beacon else None,
            uses_postgres=bool(os.environ.get(DATABASE_VARIABLE)),
        ).save(self._data)

    def _start_chain(self, clock: Callable[[], float]) -> None:
        config = self._config
        self._chain = chain = self._stack.enter_context(lasting_chain(self._data / "chain.sqlite", clock))
        keystores = (config.chain.keystore, config.relayer.keystore, config.chain.owner_keystore)
        chain.fund([address_in(path) for path in keystores if path and path.exists()])
        # The league's own parts and its operator's commands send through this, on a port of its own.
        app, secret_path = FastAPI(openapi_url=None), f"/{secrets.token_hex(16)}"
        app.add_route(secret_path, node_gate(chain.answer, SENDING, max_waiting=None), ["POST"])
        url = self._stack.enter_context(serving(app))
        self._config = config = config.changed("chain", rpc=(url + secret_path,))
        if config.drand.beacon_key:
            beacon = LocalBeacon(chain.now, read_beacon_key(config.drand.beacon_key))
            self._beacon = beacon.app()
            app.mount(site.DRAND_PATH, self._beacon)
            urls = (url + site.DRAND_PATH,)
            self._config = config.changed("drand", urls=urls, chain_hash=beacon.beacon.chain_hash)

    def _start_operator(self, deployment: Path) -> Operator:
        config, stack = self._config, self._stack
        archive = Archive(self._data / "archive")
        venue = self._open_venue(archive)
        if not (is_price_league := bool(config.prices.feeds)):
            venue.check_usable()
        sender, disk_fault = self._open_sender(may_do_without_disk=deployment.exists())
        arena, league_id = found_league(config, sender, deployment)
        history = LeagueReader(self.rpc, arena.address, league_id, self._cache("operator")).refresh()
        league = history.league
        if is_price_league:
            check_price_terms(config, sender, history)
        else:
            check_operator(self.rpc, league, sender.address)
        # A price league's contract runs its rounds, so its keeper has no baselines-only mode.
        fault = None if is_price_league else _fault_in(config, history, disk_fault)
        sender.policy = replace(sender.policy, patience=PATIENCE)
        desk = Desk(arena, league, venue, archive, drafts=self._data / "drafts")
        has_keeper = config.keeper.enabled and not fault
        drand = drand_for(league.terms.beacon, config.drand.urls) if has_keeper else None
        alerts = Alerts(league.id, config.alerts.webhook)
        kind = PriceKeeper if is_price_league else Operator
        operator = kind(config, desk, sender, drand, alerts, RETRY_AFTER[config.source], fault)
        self.rpc.is_urgent = lambda now: _is_near_a_deadline(operator, now)
        # First of all, so that a part which then fails to start costs no round.
        operator.attempt("baseline")
        stack.enter_context(running_operator(operator, interval=OPERATOR_INTERVAL))
        return operator

    def _open_sender(self, *, may_do_without_disk: bool) -> tuple[Sender, SealcastError | None]:
        """The operator's, and why it keeps its transactions only in memory, if it does."""
        key = self._key(self._config.chain.keystore)
        try:
            store = self._stack.enter_context(open_database(self._data / "transactions.sqlite"))
            sender = Sender(self.rpc, key, store, self._policy())
        except (UnusableDatabase, DatabaseUnavailable) as error:
            if not may_do_without_disk:
                raise
            return self._stack.enter_context(Sender(self.rpc, key, None, self._policy())), error
        if not store.hold(sender.role):
            raise BadInput(f"another process is running the league in {self._data}")
        return sender, None

    def _start_relayer(self) -> ASGIApp:
        settings, is_free = self._config.relayer, self._chain is not None
        limits = replace(NO_LIMITS, requests_per_second=Limits().requests_per_second) if is_free else Limits()
        if settings.daily_cap is not None:
            limits = replace(limits, daily_cap=settings.daily_cap)
        linger = (0.1 if is_free else "auto") if settings.linger is None else settings.linger
        venue = self._open_venue(Archive(self._data / "archive"))
        relayer = relaying(
            self.rpc,
            self._arena,
            self._key(settings.keystore),
            database=database_for(self._data, "relayer"),
            league_ids=[self._league.id],
            limits=replace(limits, allowlist=self._members, members_only=self._members is not None),
            drand_urls=self._config.drand.urls,
            feed=lambda round_: venue.shown(round_.markets),
            linger=AUTO if isinstance(linger, str) else linger,
            policy=self._policy(),
        )
        return self._stack.enter_context(relayer)

    def _start_accounts(self) -> Exchange:
        keystore = self._config.paper.keystore
        # A price league's questions have no order books.
        resolver = None if self._config.prices.feeds else self._league.terms.resolver
        if not keystore.exists() and self._password:
            create_keystore(keystore, self._password)
        elif not keystore.exists():
            create_unattended_keystore(keystore)
        return self._stack.enter_context(
            hosted_accounts(
                self._config, self.rpc, self._key(keystore), resolver, self._policy(), self._chain
            )
        )

    def _dashboard(self, listener: socket.socket) -> ASGIApp:
        reader = LeagueReader(self.rpc, self._arena, self._league.id, self._cache("dashboard"))
        settings = DashboardSettings(
            relayer=self._url,
            public_rpc=self._public_rpc(self._url),
            drand=self._config.drand.urls,
            url=self._url,
            own_relayer=_url_of(listener, LOOPBACK),
            archive=self._data / "archive",
            predecessor=self._config.service.predecessor,
            members=self._members.addresses if self._members else None,
            accounts=self._accounts,
        )
        dashboard = Dashboard(settings, lambda: verify_league(reader), self.rpc)
        return create_app(dashboard, DASHBOARD_INTERVAL)

    def _serve(self, listener: socket.socket) -> None:
        relayer, operator, service = self._start_relayer(), operator_app(self.operator), self._config.service
        routes: list[site.Route] = [
            (
                site.OWN_PATHS,
                site.own_routes(self._describe, self._public_node(), self._beacon, self._members),
            ),
            (("/v1/openapi.json",), site.at_path("/openapi.json", relayer)),
            (("/v1/",), site.calling_first(self._wake, relayer)),
            (("/readyz",), relayer),
            (("/healthz", *(f"/{shelf}/" for shelf in SHELVES)), operator),
        ]
        if self._accounts:
            paper = accounts_app(
                self._accounts, PaperLimits(allowlist=self._members), self._public_rpc(self._url)
            )
            routes.insert(0, ((f"{PAPER_PATH}/",), site.calling_first(self._wake, paper)))
        public = site.routed(routes, otherwise=self._dashboard(listener))
        self._stack.enter_context(serving(public, listener, ws="none", **behind(service.trusted_proxies)))
        if service.metrics_port is not None:
            metrics = site.routed([(("/relayer/metrics",), site.at_path("/metrics", relayer))], operator)
            self._stack.enter_context(serving(metrics, listen(port=service.metrics_port)))

    def _wake(self) -> None:
        self.rpc.wake(AWAKE_AFTER_REQUEST)

    def _public_node(self) -> object:
        if self._chain:
            return node_gate(self._chain.answer, READING)
        if self._config.service.public_rpc:
            return None
        node = self._stack.enter_context(Rpc(self.rpc.urls, attempts=2))
        # An API key may be any long part of a node's address.
        parts = [part for url in node.urls for part in url.replace("=", "/").split("/") if len(part) > 8]
        return node_gate(
            lambda method, params: node.call(method, *params), READING, secrets=parts, answer_batch=node.batch
        )

    def _describe(self, visited: str) -> Discovery:
        url = (self._config.service.url or visited).rstrip("/")
        # The operator's own endpoints for drand may be private, and anybody has the public ones.
        drand = [] if self._league.terms.beacon == QUICKNET else list(self._config.drand.urls)
        return Discovery(
            name=self._league.terms.name,
            chain_id=self.rpc.chain_id(),
            arena=self._arena,
            league_id=self._league.id,
            labels=list(labels_of(self.operator.latest or self.operator.refresh())),
            members_only=self._members is not None,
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
        return (not self._chain and self._config.service.public_rpc) or url + site.RPC_PATH

    def _open_venue(self, archive: Archive) -> Venue:
        league, urls = self._config.league, self._config.polymarket
        timeout = price_timeout(league.baseline_window)
        api = polymarket_for(self.rpc.chain_id(), urls.gamma_url, urls.clob_url, timeout)
        return self._stack.enter_context(closing(open_venue(api, archive, league.questions, league.columns)))

    def _key(self, keystore: Path | None) -> bytes:
        return bytes(load_account(keystore, password=self._password).key)

    def _policy(self) -> SendPolicy:
        chain = self._config.chain
        return SendPolicy(chain.max_fee_gwei or SendPolicy().max_fee_gwei, chain.confirmations)

    def _cache(self, reader: str) -> Path:
        return self._data / "cache" / reader


def _fault_in(config: LeagueConfig, history: History, found: SealcastError | None) -> str | None:
    """Raises `found`, or how the config disagrees with the league.

    While a baseline is owed that would void its round, so the error's words are returned instead.
    """
    league, beacon_key = history.league, config.drand.beacon_key
    try:
        if found:
            raise found
        check_league(config, league, history.domain.chain_id)
        if beacon_key and config.drand.chain_hash != league.terms.beacon.chain_hash:
            raise BadInput(f"league {league.id} was not created with the beacon of {beacon_key}")
    except SealcastError as error:
        if not watch.owed_baselines(history):
            raise
        return str(error)
    return None


def _is_near_a_deadline(operator: Operator, now: int) -> bool:
    """From the last two minutes until the baseline is posted, and for the moment at which drafts are sent."""
    owed = watch.owed_baselines(operator.latest) if operator.latest else []
    lefts = [round_.schedule.commit_deadline - now for round_ in owed]
    return any(left <= NEAR_DEADLINE + 5 or abs(left - DRAFT_MARGIN) <= 2 for left in lefts)


def _url_of(listener: socket.socket, host: str) -> str:
    """`host` stands in for a listener on every address."""
    url = url_of(listener)
    address = urlsplit(url)
    return f"http://{host}:{address.port}" if address.hostname in ("0.0.0.0", "::") else url
