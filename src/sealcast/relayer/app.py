"""The HTTP routes. The docstrings of the routes are their descriptions in the OpenAPI document."""

import logging
from collections.abc import Callable
from typing import Annotated

from fastapi import FastAPI, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from sealcast import __version__
from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.primitives import parse_address
from sealcast.protocol.types import RoundState
from sealcast.protocol.wire import Json
from sealcast.relayer import schemas
from sealcast.relayer.guard import Guard, problem_response, read_document
from sealcast.relayer.intake import Intake
from sealcast.relayer.limits import Limits
from sealcast.relayer.metrics import Metrics
from sealcast.relayer.problems import UNREACHABLE, Problem
from sealcast.relayer.reports import Reports
from sealcast.relayer.schemas import described

MAX_PAGE = 100
RoundId = Annotated[int, Path(alias="id", ge=0)]

_log = logging.getLogger(__name__)


def relayer_app(
    intake: Intake, reports: Reports, metrics: Metrics, readiness: Callable[[], Json], limits: Limits
) -> ASGIApp:
    app = FastAPI(
        title="Sealcast relayer",
        summary="Carries signed forecasts to the chain, and pays for their gas.",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )

    async def refuse(request: Request, error: Exception) -> Response:
        problem = _as_problem(request, error)
        metrics.refused(problem.code)
        response = problem_response(problem)
        response.headers.update(getattr(error, "headers", None) or {})
        return response

    for kind in (SealcastError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, refuse)

    @app.post("/v1/commits", **described(schemas.COMMIT_TAKEN, schemas.COMMIT))
    async def commit(request: Request) -> Response:
        """202 means that the commit is on disk. Repeating it is harmless."""
        return JSONResponse(await intake.commit(await read_document(request)), 202)

    @app.post("/v1/reveals", **described(schemas.REVEAL_TAKEN, schemas.REVEAL))
    async def reveal(request: Request) -> Response:
        """Puts an opening on chain, however late. 409 before the baseline."""
        return JSONResponse(await intake.reveal(await read_document(request)), 202)

    @app.post("/v1/registrations", **described(schemas.REGISTER_TAKEN, schemas.REGISTER))
    async def register(request: Request) -> Response:
        """Mints an ERC-8004 identity to the agent, or links one that it has."""
        return JSONResponse(await intake.register(await read_document(request)), 202)

    @app.get("/v1/info", **described(schemas.INFO))
    def info() -> Response:
        """The chain, the contracts, the leagues served and the address that signs receipts."""
        return JSONResponse(reports.info())

    @app.get("/v1/rounds", **described(schemas.ROUNDS))
    def list_rounds(
        state: RoundState | None = None,
        league: int | None = None,
        before: int | None = None,
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = MAX_PAGE,
    ) -> Response:
        """The newest rounds, oldest first. Pass `next` as `before` for the ones before them."""
        return JSONResponse(reports.rounds(state, league, before, limit))

    @app.get("/v1/rounds/{id}", **described(schemas.ROUND))
    def get_round(round_id: RoundId) -> Response:
        """Recompute `roundHash` from the markets and times before signing it."""
        return JSONResponse(reports.round(round_id))

    @app.get("/v1/rounds/{id}/entries/{agent}", **described(schemas.ENTRY))
    def get_entry(round_id: RoundId, agent: str) -> Response:
        """Where an entry stands, by whatever path it reached the chain."""
        return JSONResponse(reports.entry(round_id, parse_address(agent, "the agent")))

    @app.get("/v1/rounds/{id}/entries/{agent}/reasoning", **described(schemas.REASONING))
    def get_reasoning(round_id: RoundId, agent: str) -> Response:
        """425 while it is time-locked. It is served only if it matches the entry's hash."""
        return JSONResponse(reports.reasoning(round_id, parse_address(agent, "the agent")))

    @app.get("/v1/registrations/{agent}", **described(schemas.REGISTRATION))
    def get_registration(agent: str, league: int | None = None) -> Response:
        """An address's identity, or where its request for one stands."""
        return JSONResponse(reports.registration(parse_address(agent, "the agent"), league))

    @app.get("/v1/agents/{agent}", **described(schemas.RECORD))
    def get_record(agent: str, league: int | None = None) -> Response:
        """An agent's totals in a league."""
        return JSONResponse(reports.record(parse_address(agent, "the agent"), league))

    @app.get("/healthz", **described(schemas.HEALTH))
    async def health() -> Response:
        """The process answers."""
        return JSONResponse({"status": "ok"})

    @app.get("/readyz", **described(schemas.READINESS))
    def ready() -> Response:
        """503 unless the database and the chain can be reached."""
        return JSONResponse(readiness())

    @app.get("/metrics", response_class=Response)
    def prometheus_metrics() -> Response:
        """In Prometheus's text format."""
        return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)

    async def commits_first(scope: Scope, receive: Receive, send: Send) -> None:
        """Commits come in bursts, and the framework's layers would cost as much as their signatures do."""
        if (scope.get("method"), scope.get("path")) != ("POST", commit_route.path):
            await app(scope, receive, send)
            return
        request, scope["route"] = Request(scope, receive), commit_route
        try:
            response = await commit(request)
        except Exception as error:
            response = await refuse(request, error)
        await response(scope, receive, send)

    commit_route = next(
        route for route in app.routes if isinstance(route, Route) and route.endpoint is commit
    )
    return Guard(commits_first, limits.requests_per_second, metrics.observe)


def _as_problem(request: Request, error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case BadInput():
            return Problem("bad-request", str(error))
        case RequestValidationError():
            first = error.errors()[0]
            return Problem("bad-request", f"{first['loc'][-1]}: {first['msg']}")
        case HTTPException(status_code=405):
            return Problem("wrong-method", f"this route does not take {request.method}")
        case HTTPException():
            return Problem("unknown-route", "there is no such route; /openapi.json lists them")
        case SealcastError():
            _log.warning("request failed", extra={"reason": error})
            return Problem(
                "unavailable", UNREACHABLE, send_it_yourself=request.method == "POST", retry_after=2
            )
    _log.error("request failed unexpectedly", exc_info=error)
    return Problem("internal-error", "the relayer failed; its log has the cause")
