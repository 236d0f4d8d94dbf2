"""The dashboard's server: pages, assets and the JSON API, all read-only."""

import inspect
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sealcast import __version__
from sealcast.chain.logs.route import logs_route
from sealcast.chain.logs.sources import PATH as LOGS_PATH
from sealcast.errors import BadInput
from sealcast.support.guard import Guard, Route
from sealcast.support.problems import Problem, as_problem, refuse, refusing_app
from sealcast.support.service import repeating
from sealcast.support.turns import Weight
from sealcast.web.api import MAX_PARAMETER, api_routes
from sealcast.web.assets import all_assets, asset_url, security_headers
from sealcast.web.dashboard import GLANCE, PATIENCE, Dashboard
from sealcast.web.entering import separate_relayer
from sealcast.web.links import API, PATHS, server_path
from sealcast.web.pages import PAGES, WITHOUT_PREVIEW
from sealcast.web.pages.visit import Visit
from sealcast.web.problems import Loading, NotFound, NotYet, Unavailable
from sealcast.web.render import render, render_badge, render_page, render_problem


def create_app(dashboard: Dashboard, interval: float = 1.0, per_second: float | None = None) -> Guard:
    """While served, it follows a live league every `interval` seconds. `per_second` is for one visitor."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        stack = ExitStack()
        stack.callback(dashboard.close)
        if dashboard.is_live:
            stack.enter_context(repeating(dashboard.following, interval, "dashboard"))
        yield
        # A refresh may take minutes and is safe to abandon, so the exit does not wait for it.
        closing = threading.Thread(target=stack.close, daemon=True)
        closing.start()
        closing.join(PATIENCE)

    app = refusing_app(
        partial(_refuse, dashboard),
        title="Sealcast dashboard",
        summary="A league's board, agents, rounds and verification. Read-only.",
        version=__version__,
        openapi_url=PATHS["api.schema"],
        redirect_slashes=True,
        lifespan=lifespan,
    )
    app.include_router(api_routes(dashboard))
    app.include_router(
        logs_route(lambda: dashboard.league(dashboard.state()).history.journals), include_in_schema=False
    )
    endpoints = {page: _page_endpoint(dashboard, page) for page in PAGES}
    front, board = endpoints.pop("front"), endpoints.pop("board")
    endpoints["leaderboard"] = board
    endpoints["front"] = lambda request: (front if dashboard.state().season else board)(request)
    for page, endpoint in endpoints.items():
        app.add_route(PATHS[page], endpoint, include_in_schema=False)
    app.add_route(
        PATHS["api"],
        lambda request: HTMLResponse(render(_visit(dashboard, request), "api", schema=app.openapi())),
        include_in_schema=False,
    )
    app.add_route(PATHS["badge"], lambda request: _badge(dashboard, request), include_in_schema=False)
    app.add_route("/assets/{name}", _asset, include_in_schema=False)
    app.add_middleware(GZipMiddleware, compresslevel=4)
    headers = security_headers(separate_relayer(dashboard)) | {"cache-control": "no-cache"}
    app.add_middleware(_WithHeaders, headers)
    return Guard(
        [
            Route(PATHS["api.bundle"], app, Weight.BULK, per_second),
            Route(LOGS_PATH, app, Weight.BULK, per_second),
            Route("/", app, Weight.PAGE, per_second),
        ]
    )


def _visit(dashboard: Dashboard, request: Request, patience: float = 0) -> Visit:
    # Relative links keep working under any prefix that a proxy adds.
    root = "../" * (request.scope["raw_path"].count(b"/") - 1) or "./"
    state = dashboard.state(patience)
    moved = {"board": "leaderboard"} if state.season else {}
    return Visit(
        dashboard,
        state,
        link=lambda target, /, **parameters: root + server_path(moved.get(target, target), parameters)[1:],
        asset=partial(asset_url, root),
        member_keys=request.scope.get("member_keys", ()),
    )


def _page_endpoint(dashboard: Dashboard, page: str) -> Callable[[Request], Response]:
    names = list(inspect.signature(PAGES[page]).parameters)[1:]

    def endpoint(request: Request) -> Response:
        if page in ("board", "books") and not (dashboard.has_league or (dashboard.table and page == "board")):
            return RedirectResponse(f".{PATHS['runs']}")
        given = {**request.query_params, **request.path_params}
        parameters = {name: given[name] for name in names if given.get(name)}
        if any(len(value) > MAX_PARAMETER for value in parameters.values()):
            raise BadInput(f"a part of the address is longer than {MAX_PARAMETER} characters")
        visit = _visit(dashboard, request, PATIENCE)
        if page not in WITHOUT_PREVIEW:
            dashboard.look_ahead(GLANCE)
        try:
            return HTMLResponse(render_page(visit, page, parameters))
        except NotYet as error:
            # From this visit's state: a later one might hold the change that the page then waits for.
            return HTMLResponse(render_problem(visit, error), HTTPStatus.NOT_FOUND)

    return endpoint


def _badge(dashboard: Dashboard, request: Request) -> Response:
    image = render_badge(_visit(dashboard, request, PATIENCE), request.path_params["agent"][:MAX_PARAMETER])
    return Response(image, media_type="image/svg+xml")


def _asset(request: Request) -> Response:
    if (asset := all_assets().get(request.path_params["name"])) is None:
        raise NotFound("there is no such file")
    headers = {"vary": "accept-encoding"}
    if request.query_params.get("v") == asset.digest:
        headers["cache-control"] = "public, max-age=31536000, immutable"
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(asset.compressed, 200, headers | {"content-encoding": "gzip"}, asset.media_type)
    return Response(asset.content, 200, headers, asset.media_type)


async def _refuse(dashboard: Dashboard, request: Request, error: Exception) -> Response:
    """The API refuses as every server does, and a page says the same in HTML."""
    if isinstance(error, HTTPException) and error.status_code == HTTPStatus.NOT_FOUND:
        error = NotFound("there is no such page")
    if isinstance(error, NotFound):
        problem = Problem("not-found", str(error))
    elif isinstance(error, Loading | Unavailable):
        problem = Problem("unavailable", str(error), retry_after=2)
    else:
        problem = error = as_problem(request, error)
    refusal = await refuse(request, problem)
    if request.scope["path"].startswith((f"{API}/", LOGS_PATH)):
        return refusal
    page = await run_in_threadpool(render_problem, _visit(dashboard, request), error)
    return HTMLResponse(page, problem.status, problem.headers)


class _WithHeaders:
    def __init__(self, app: ASGIApp, headers: dict[str, str]) -> None:
        self._app, self._headers = app, headers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._app(scope, receive, send_with_headers)
