"""The one way in which every server refuses: an RFC 9457 problem document."""

import logging
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from sealcast.errors import BadInput, SealcastError
from sealcast.support.budgets import BudgetSpent
from sealcast.support.problem_reply import ProblemReply
from sealcast.support.text import encodable

STATUSES = {
    "bad-request": 400,
    "bad-signature": 400,
    "undeployed-wallet": 400,
    "wrong-opening": 400,
    "not-allowed": 403,
    "unknown-route": 404,
    "unknown-league": 404,
    "unknown-round": 404,
    "unknown-entry": 404,
    "unknown-registration": 404,
    "no-reasoning": 404,
    "wrong-method": 405,
    "too-slow": 408,
    "too-late": 409,
    "already-entered": 409,
    "superseded": 409,
    "no-baseline": 409,
    "already-registered": 409,
    "cannot-register": 409,
    "too-large": 413,
    "still-sealed": 425,
    "rate-limited": 429,
    "budget-spent": 429,
    "ration-spent": 429,
    "internal-error": 500,
    "unavailable": 503,
}
# Only other servers give these, so the relayer's OpenAPI document leaves them out.
OTHER_STATUSES = {
    "sign-in": 401,
    "not-found": 404,
    "unknown-market": 404,
    "id-taken": 409,
    "not-trading": 409,
}
MEDIA_TYPE = "application/problem+json"

_log = logging.getLogger(__name__)


class Problem(SealcastError):
    def __init__(
        self, code: str, detail: str, *, send_it_yourself: bool = False, retry_after: int | None = None
    ) -> None:
        super().__init__(detail)
        self.code, self.status, self.detail = code, (STATUSES | OTHER_STATUSES)[code], detail
        self.send_it_yourself, self.retry_after = send_it_yourself, retry_after
        self.headers = {} if retry_after is None else {"Retry-After": str(retry_after)}

    def __str__(self) -> str:
        return self.detail + ("; your own transaction can still carry it" if self.send_it_yourself else "")

    def response(self) -> Response:
        reply = ProblemReply(
            title=HTTPStatus(self.status).phrase,
            status=self.status,
            detail=encodable(str(self)),
            code=self.code,
            send_it_yourself=self.send_it_yourself,
        )
        return Response(reply.model_dump_json(), self.status, self.headers, MEDIA_TYPE)


def as_problem(request: Request, error: Exception) -> Problem:
    """A failure's true cause goes to the log alone, since it may name the operator's own hosts and files."""
    match error:
        case Problem():
            return error
        case BadInput():
            return Problem("bad-request", str(error))
        case RequestValidationError():
            first = error.errors()[0]
            return Problem("bad-request", f"{first['loc'][-1]}: {first['msg']}")
        case HTTPException(status_code=405):
            problem = Problem("wrong-method", f"this route does not take {request.method}")
            problem.headers |= error.headers or {}
            return problem
        case HTTPException():
            return Problem("unknown-route", "there is no such route")
        case BudgetSpent():
            return Problem("budget-spent", str(error), retry_after=error.retry_after)
        case SealcastError():
            _log.warning("request failed", extra={"reason": error})
            detail = "the server cannot reach its node, its database or a service that it needs"
            return Problem("unavailable", detail, retry_after=2)
    _log.error("request failed unexpectedly", exc_info=error)
    return Problem("internal-error", "the server failed; its log has the cause")


async def refuse(request: Request, error: Exception) -> Response:
    problem = as_problem(request, error)
    request.scope["refusal"] = problem.code
    return problem.response()


def refusing_app(on_error: Callable[[Request, Any], Any] = refuse, **options: Any) -> FastAPI:
    """An app whose every failure is a refusal. It has none of FastAPI's own pages, which load from a CDN."""
    usual: dict[str, Any] = {
        "openapi_url": None,
        "docs_url": None,
        "redoc_url": None,
        "redirect_slashes": False,
    }
    app = FastAPI(**usual | options)
    for kind in (SealcastError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, on_error)
    return app
