"""The HTTP routes. The docstrings of the routes are their descriptions in the OpenAPI document."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel
from starlette import routing
from starlette.types import Receive, Scope, Send

from sealcast import __version__
from sealcast.chain.logs.route import LogPage
from sealcast.chain.logs.sources import PATH as LOGS_PATH
from sealcast.documents.relayer import (
    EntryReply,
    HealthReply,
    InfoReply,
    ReadinessReply,
    ReasoningReply,
    RecordReply,
    RegistrationReply,
    RoundsReply,
)
from sealcast.protocol.primitives import parse_address
from sealcast.protocol.types import RoundState
from sealcast.protocol.wire import WireRound
from sealcast.protocol.wire_fields import WireModel
from sealcast.relayer.intake import Intake
from sealcast.relayer.kinds import COMMIT, DRAFT, REGISTRATION, REVEAL
from sealcast.relayer.limits import Limits
from sealcast.relayer.messages import RequestKind
from sealcast.relayer.metrics import Metrics
from sealcast.relayer.reports import Reports
from sealcast.support.guard import Guard, Route, read_document
from sealcast.support.problem_reply import ProblemReply
from sealcast.support.problems import MEDIA_TYPE, STATUSES, as_problem, refuse, refusing_app
from sealcast.support.turns import Weight

MAX_PAGE = 100
RoundId = Annotated[int, Path(alias="id", ge=0)]


def relayer_app(
    intake: Intake,
    reports: Reports,
    metrics: Metrics,
    readiness: Callable[[], ReadinessReply],
    limits: Limits,
    logs: APIRouter,
) -> Guard:
    async def refuse_here(request: Request, error: Exception) -> Response:
        """Says whether the agent's own transaction could still carry what the relayer cannot."""
        problem = as_problem(request, error)
        is_ours_alone = problem is not error and problem.code in ("unavailable", "budget-spent")
        problem.send_it_yourself |= is_ours_alone and request.method == "POST"
        problem.send_it_yourself &= not limits.is_only_way
        return await refuse(request, problem)

    app = refusing_app(
        refuse_here,
        title="Sealcast relayer",
        summary="Carries signed forecasts to the chain, and pays for their gas.",
        version=__version__,
        openapi_url="/openapi.json",
        generate_unique_id_function=lambda route: route.name,
    )

    @app.post("/v1/commits", **_takes(COMMIT))
    async def commit(request: Request) -> Response:
        """202 means that the commit is on disk. Repeating it is harmless. It releases a held draft."""
        return _json(await intake.take(COMMIT, read_document(request)), 202)

    @app.post("/v1/drafts", **_takes(DRAFT))
    async def draft(request: Request) -> Response:
        """Holds a commit until the receipt's `sendAt`. Until then, a higher `sequence` replaces it."""
        return _json(await intake.take(DRAFT, read_document(request)), 202)

    @app.post("/v1/reveals", **_takes(REVEAL))
    async def reveal(request: Request) -> Response:
        """Puts an opening on chain, however late. 409 before the baseline."""
        return _json(await intake.take(REVEAL, read_document(request)), 202)

    @app.post("/v1/registrations", **_takes(REGISTRATION))
    async def register(request: Request) -> Response:
        """Mints an ERC-8004 identity to the agent, or links one that it has."""
        return _json(await intake.take(REGISTRATION, read_document(request)), 202)

    @app.get("/v1/info", **_answers(InfoReply))
    def info() -> Response:
        """The chain, the contracts, the leagues served and the address that signs receipts."""
        return _json(reports.info())

    @app.get("/v1/rounds", **_answers(RoundsReply))
    def list_rounds(
        state: RoundState | None = None,
        league: int | None = None,
        before: int | None = None,
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = MAX_PAGE,
    ) -> Response:
        """The newest rounds, oldest first. Pass `next` as `before` for the ones before them."""
        return _json(reports.rounds(state, league, before, limit))

    @app.get("/v1/rounds/{id}", **_answers(WireRound))
    def get_round(round_id: RoundId) -> Response:
        """Recompute `roundHash` from the markets and times before signing it."""
        return _json(reports.round(round_id))

    @app.get("/v1/rounds/{id}/entries/{agent}", **_answers(EntryReply))
    def get_entry(round_id: RoundId, agent: str) -> Response:
        """Where an entry stands, by whatever path it reached the chain."""
        return _json(reports.entry(round_id, parse_address(agent, "the agent")))

    @app.get("/v1/rounds/{id}/entries/{agent}/reasoning", **_answers(ReasoningReply))
    def get_reasoning(round_id: RoundId, agent: str) -> Response:
        """425 while it is time-locked. It is served only if it matches the entry's hash."""
        return _json(reports.reasoning(round_id, parse_address(agent, "the agent")))

    @app.get("/v1/registrations/{agent}", **_answers(RegistrationReply))
    def get_registration(agent: str, league: int | None = None) -> Response:
        """An address's identity, or where its request for one stands."""
        return _json(reports.registration(parse_address(agent, "the agent"), league))

    @app.get("/v1/agents/{agent}", **_answers(RecordReply))
    def get_record(agent: str, league: int | None = None) -> Response:
        """An agent's totals in a league."""
        return _json(reports.record(parse_address(agent, "the agent"), league))

    app.include_router(logs, responses=_answers(LogPage)["responses"])

    @app.get("/healthz", **_answers(HealthReply))
    async def health() -> Response:
        """The process answers."""
        return _json(HealthReply())

    @app.get("/readyz", **_answers(ReadinessReply))
    def ready() -> Response:
        """503 unless the database and the chain can be reached."""
        return _json(readiness())

    @app.get("/metrics", response_class=Response)
    def prometheus_metrics() -> Response:
        """In Prometheus's text format. It is for the relayer's operator alone."""
        return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)

    async def commits_first(scope: Scope, receive: Receive, send: Send) -> None:
        """Commits come in bursts, so they skip FastAPI's routing, which costs as much as checking them."""
        if (scope.get("method"), scope.get("path")) != ("POST", commit_route.path):
            await app(scope, receive, send)
            return
        request, scope["route"] = Request(scope, receive), commit_route
        try:
            response = await commit(request)
        except Exception as error:
            response = await refuse_here(request, error)
        await response(scope, receive, send)

    commit_route = next(
        route for route in app.routes if isinstance(route, routing.Route) and route.endpoint is commit
    )
    rate, route = limits.requests_per_second, partial(Route, app=commits_first, observe=metrics.observe)
    routes = [
        route(LOGS_PATH, weight=Weight.BULK, per_second=rate, any_origin=True),
        route("/v1/", per_second=rate, takes_entries=True, any_origin=True),
        route("/metrics", is_metrics=True),
        # Health checks have no rate, or heavy traffic could get a healthy service restarted.
        route("/healthz", any_origin=True),
        route("/readyz", any_origin=True),
        route("/", per_second=rate, any_origin=True),
    ]
    return Guard(routes, takes_turns=rate is not None)


def _json(reply: WireModel, status: int = 200) -> Response:
    return Response(reply.model_dump_json(), status, media_type="application/json")


def _answers(reply: type[BaseModel], status: int = 200) -> dict[str, Any]:
    """A route's OpenAPI options."""
    problem = ProblemReply.model_json_schema(mode="serialization")
    problem["properties"]["code"]["enum"] = list(STATUSES)
    refusal = {"description": "A refusal", "content": {MEDIA_TYPE: {"schema": problem}}}
    return {"status_code": status, "response_model": reply, "responses": {"default": refusal}}


def _takes(kind: RequestKind[Any, Any]) -> dict[str, Any]:
    """The route reads its own body, to apply the limits, so FastAPI must be told the body's schema."""
    body = {"required": True, "content": {"application/json": {"schema": kind.request.model_json_schema()}}}
    return _answers(kind.reply, 202) | {"openapi_extra": {"requestBody": body}}
