"""Refusals, as RFC 9457 problem documents."""

import logging
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from sealcast.errors import BadInput, SealcastError
from sealcast.support.problem_reply import ProblemReply
from sealcast.support.text import encodable

# Said in place of the true cause, which would name the operator's own hosts and files.
UNREACHABLE = "the relayer cannot reach its node or its database"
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
# Only a server of paper accounts gives these, so the relayer's OpenAPI document leaves them out.
PAPER_STATUSES = {"unknown-market": 404, "id-taken": 409, "not-trading": 409}
MEDIA_TYPE = "application/problem+json"

_log = logging.getLogger(__name__)


class Problem(SealcastError):
    def __init__(
        self, code: str, detail: str, *, send_it_yourself: bool = False, retry_after: int | None = None
    ) -> None:
        super().__init__(detail + ("; your own transaction can still carry it" if send_it_yourself else ""))
        self.code, self.status, self.detail = code, (STATUSES | PAPER_STATUSES)[code], detail
        self.send_it_yourself, self.retry_after = send_it_yourself, retry_after

    def response(self) -> Response:
        reply = ProblemReply(
            title=HTTPStatus(self.status).phrase,
            status=self.status,
            detail=encodable(str(self)),
            code=self.code,
            send_it_yourself=self.send_it_yourself,
        )
        headers = {} if self.retry_after is None else {"Retry-After": str(self.retry_after)}
        return Response(reply.model_dump_json(), self.status, headers, MEDIA_TYPE)


def as_problem(request: Request, error: Exception) -> Problem:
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
