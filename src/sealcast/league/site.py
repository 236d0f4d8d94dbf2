"""A league's one URL: which part answers each path, and the routes that belong to none of them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from sealcast.chain.paced import MeteredRpc
from sealcast.documents.discovery import PATH, PRIVATE_VERSION, Discovery
from sealcast.history.validity import labels_of
from sealcast.league.access.routes import About, access_routes, open_joining
from sealcast.league.members import Members
from sealcast.league.organiser.routes import form_routes
from sealcast.league.parts.chain import DRAND_PATH
from sealcast.league.parts.host import Host
from sealcast.league.parts.members import Membership
from sealcast.league.parts.relayer import limits_of
from sealcast.local.node_gate import READING, Gate, node_gate, remote_gate
from sealcast.operator.daemon import Operator
from sealcast.operator.service import operator_app
from sealcast.paper.accounts.exchange import Exchange
from sealcast.paper.accounts.service import PaperLimits, accounts_app
from sealcast.protocol.timelock import QUICKNET
from sealcast.relayer.service import Relayer
from sealcast.support.budgets import PAGES_PER_SECOND
from sealcast.support.guard import Guard, Route
from sealcast.support.problems import refusing_app
from sealcast.venues.archive import SHELVES
from sealcast.web.app import create_app
from sealcast.web.dashboard import Dashboard
from sealcast.web.render import compile_team_templates

RPC_PATH = "/rpc"
DASHBOARD_INTERVAL = 2  # seconds between its looks at the chain, most of which are answered from memory


@dataclass(frozen=True)
class Parts:
    host: Host
    operator: Operator
    relayer: Relayer
    dashboard: Dashboard
    accounts: Exchange | None
    membership: Membership | None
    beacon: ASGIApp | None

    @property
    def members(self) -> Members | None:
        return self.membership.members if self.membership else None


def public_rpc_of(host: Host, url: str) -> str:
    return (not host.chain and host.config.service.public_rpc) or url + RPC_PATH


@contextmanager
def league_site(parts: Parts, url: str) -> Iterator["Site"]:
    with ExitStack() as stack:
        yield Site(parts, url, _public_node(stack, parts.host))


class Site:
    """`public` is for the league's URL, and `metrics` for its port on loopback."""

    def __init__(self, parts: Parts, url: str, node: Gate | None) -> None:
        self._parts, self._url = parts, url
        host, relayer, operator = parts.host, parts.relayer.app, operator_app(parts.operator)
        page_rate = None if host.simulation else PAGES_PER_SECOND
        routes = [
            *self._own_routes(node),
            *self._member_routes(),
            *self._paper_routes(),
            _moved(relayer, "/openapi.json", to="/v1/openapi.json"),
            *relayer.routes_under("/v1/", "/readyz"),
            *operator.routes_under("/healthz", *(f"/{shelf}/" for shelf in SHELVES)),
            *create_app(parts.dashboard, DASHBOARD_INTERVAL, page_rate).routes,
        ]
        if parts.membership:
            routes = [*map(parts.membership.gate.uncached, routes)]
        if parts.operator.steps.rule.ask_again:
            compile_team_templates()
        self.public = Guard(
            routes, takes_turns=not host.simulation, is_pressed=host.visitors.is_pressed, admit=self._admit
        )
        self.metrics = Guard([_moved(relayer, "/metrics", to="/relayer/metrics"), *operator.routes])

    def _admit(self, request: Request) -> ASGIApp | None:
        """Every request to the league's URL comes here, whichever part is to answer it."""
        if membership := self._parts.membership:
            if refusal := membership.gate.admit(request):
                return refusal
            request.scope["member_keys"] = membership.gate.keys_of_visitor(request)
        self._parts.host.visitors.admit(request)
        return None

    def _own_routes(self, node: Gate | None) -> list[Route]:
        app, members, beacon = refusing_app(), self._parts.members, self._parts.beacon

        @app.get(PATH)
        def discovery(request: Request) -> Response:
            described, membership = self._describe(str(request.base_url)), self._parts.membership
            if membership and described.private and not membership.gate.knows(request):
                described = described.model_copy(
                    update={"version": PRIVATE_VERSION, "name": "", "labels": []}
                )
            return JSONResponse(described.to_json())

        if node:
            app.add_route(RPC_PATH, node, ["POST"])
        if beacon:
            app.mount(DRAND_PATH, beacon)
        rate = limits_of(self._parts.host, members).requests_per_second
        return [Route(path, app, per_second=rate, any_origin=True) for path in (PATH, RPC_PATH, DRAND_PATH)]

    def _member_routes(self) -> list[Route]:
        parts = self._parts
        rate = limits_of(parts.host, parts.members).requests_per_second
        if not parts.membership:
            return open_joining(rate)
        about = About(parts.operator.steps.league.terms.name, parts.operator.cadence.every, self._url)
        sends_email, queue = bool(parts.host.config.reminders.email), parts.relayer.queue
        return [
            *access_routes(parts.membership, about, rate),
            *form_routes(parts.membership, parts.operator, queue, self._url, sends_email, PAGES_PER_SECOND),
        ]

    def _paper_routes(self) -> list[Route]:
        host, accounts = self._parts.host, self._parts.accounts
        if not accounts:
            return []
        usual = PaperLimits(allowlist=self._parts.members, storage=host.visitors.orders)
        limits = PaperLimits(None, None) if host.simulation else usual
        return accounts_app(accounts, limits, public_rpc_of(host, self._url)).routes_under("/v1/")

    def _describe(self, visited: str) -> Discovery:
        host, operator = self._parts.host, self._parts.operator
        url, league = (host.config.service.url or visited).rstrip("/"), operator.steps.league
        # The operator's own endpoints for drand may be private, and anybody has the public ones.
        drand = [] if league.terms.beacon == QUICKNET else list(host.config.drand.urls)
        return Discovery(
            name=league.terms.name,
            chain_id=host.rpc.chain_id(),
            arena=operator.steps.arena.address,
            league_id=league.id,
            labels=list(labels_of(operator.latest or operator.refresh())),
            members_only=self._parts.members is not None,
            private=host.config.is_private,
            relayer=url,
            rpc=public_rpc_of(host, url),
            logs=url,
            archive=url,
            drand=[url + DRAND_PATH] if self._parts.beacon else drand,
        )


def _public_node(stack: ExitStack, host: Host) -> Gate | None:
    if chain := host.chain:

        def answer(method: str, params: Sequence[Any]) -> Any:
            # Asking for the latest block mines one, which is kept for good. So that counts as a waking.
            if method == "eth_getBlockByNumber" and params[:1] == ["latest"] and not host.visitors.wake():
                params = [chain.answer("eth_blockNumber", []), *params[1:]]
            return chain.answer(method, params)

        return node_gate(answer, READING)
    if host.config.service.public_rpc:
        return None
    node = stack.enter_context(MeteredRpc(host.rpc.urls, attempts=2))
    node.budget = host.visitors.node_calls
    # An API key or a password may be any long part of a node's address.
    secrets = [part for url in node.urls for part in re.split(r"[/=?&:@]", url) if len(part) > 8]
    return remote_gate(node, secrets, gives_way=host.visitors.is_baseline_due)


def _moved(guard: Guard, path: str, *, to: str) -> Route:
    route = next(route for route in guard.routes if path.startswith(route.start))

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        await route.app({**scope, "path": path}, receive, send)

    return replace(route, start=to, app=app)
