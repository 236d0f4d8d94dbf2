"""Puts a league's services behind one URL, and adds the routes that belong to none of them."""

from collections.abc import Callable, Sequence
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from sealcast.documents.discovery import MEMBERS_PATH, PATH, Discovery, JoinReply, JoinRequest
from sealcast.errors import SealcastError
from sealcast.league.members import Members, NotInvited
from sealcast.support.guard import Guard, read_document
from sealcast.support.problems import Problem, as_problem

RPC_PATH, DRAND_PATH = "/rpc", "/drand"
OWN_PATHS = (PATH, RPC_PATH, DRAND_PATH, MEMBERS_PATH)

# The starts of some paths, and the app that answers them.
Route = tuple[tuple[str, ...], ASGIApp]


def routed(routes: Sequence[Route], otherwise: ASGIApp) -> ASGIApp:
    """The first route that fits wins. `otherwise` also gets the server's lifespan."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        await next((each for starts, each in routes if path.startswith(starts)), otherwise)(
            scope, receive, send
        )

    return app


def calling_first(action: Callable[[], None], app: ASGIApp, on: str = "/") -> ASGIApp:
    """Calls `action` before each request whose path starts with `on`."""

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path", "").startswith(on):
            action()
        await app(scope, receive, send)

    return wrapped


def at_path(path: str, app: ASGIApp) -> ASGIApp:
    """Answers every request as `app` answers that path."""

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        await app({**scope, "path": path}, receive, send)

    return wrapped


def own_routes(
    describe: Callable[[str], Discovery],
    node: Any,
    beacon: ASGIApp | None,
    members: Members | None,
    rate: float | None,
) -> ASGIApp:
    """`describe` is given the URL that the visitor used. `node` is a route from `node_gate`, or None."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)

    @app.get(PATH)
    def discovery(request: Request) -> Response:
        return JSONResponse(describe(str(request.base_url).rstrip("/")).to_json())

    @app.post(MEMBERS_PATH)
    async def join(request: Request) -> Response:
        asked = JoinRequest.read(await read_document(request))
        try:
            if members:
                await run_in_threadpool(members.accept, asked.invitation, asked.agent)
        except NotInvited as error:
            raise Problem("not-allowed", str(error)) from None
        return JSONResponse(JoinReply(agent=asked.agent).to_json())

    if node:
        app.add_route(RPC_PATH, node, ["POST"])
    if beacon:
        app.mount(DRAND_PATH, beacon)
    for kind in (SealcastError, HTTPException):
        app.add_exception_handler(kind, lambda request, error: as_problem(request, error).response())
    limited = Guard(app, rate, observe=lambda *_: None)
    return CORSMiddleware(limited, allow_origins=["*"], allow_methods=["GET", "POST"])
