"""Refusals, as RFC 9457 problem documents."""

from http import HTTPStatus

from sealcast.errors import SealcastError
from sealcast.protocol.wire import Json

# All that the public is told: the cause names the operator's own hosts and files.
UNREACHABLE = "the relayer cannot reach its node or its database"
STATUSES = {
    "bad-request": 400,
    "bad-signature": 400,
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


class Problem(SealcastError):
    def __init__(
        self, code: str, detail: str, *, send_it_yourself: bool = False, retry_after: int | None = None
    ) -> None:
        super().__init__(detail + ("; your own transaction can still carry it" if send_it_yourself else ""))
        self.code, self.status = code, STATUSES[code]
        self.send_it_yourself, self.retry_after = send_it_yourself, retry_after

    def to_json(self) -> Json:
        return {
            "type": "about:blank",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "detail": str(self),
            "code": self.code,
            "sendItYourself": self.send_it_yourself,
        }
