"""A relayer's HTTP API. Every route may be repeated harmlessly, so every request is retried."""

from contextlib import suppress
from typing import Self, TypeVar

import httpx

from sealcast.documents.members import (
    INVITATION_PATH,
    MEMBERS_PATH,
    InvitationReply,
    InvitationRequest,
    JoinReply,
    JoinRequest,
)
from sealcast.documents.relayer import (
    CommitReply,
    DraftReply,
    EntryReply,
    InfoReply,
    ReasoningReply,
    RecordReply,
    RegisterReply,
    RegistrationReply,
    RevealReply,
    RoundsReply,
)
from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.identity import Registration
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import Opening, RoundState, SignedCommit
from sealcast.protocol.wire import (
    CommitRequest,
    DraftRequest,
    RegistrationRequest,
    RevealRequest,
    ServedRound,
    WireRound,
)
from sealcast.protocol.wire_fields import Json, WireModel
from sealcast.support.fetching import (
    Connect,
    TooLarge,
    TryAgain,
    check_urls,
    fetch,
    host_of,
    open_client,
    retried,
)
from sealcast.support.files import MEGABYTE, parse_json
from sealcast.support.models import validated
from sealcast.support.problem_reply import ProblemReply
from sealcast.support.text import shorten

MAX_REPLY_BYTES = 64 * MEGABYTE
MAX_PAGES = 100

R = TypeVar("R", bound=WireModel)


class RelayerError(SealcastError):
    """The relayer can't be reached, or its answer makes no sense. The request may have taken effect."""


class BrokenReply(RelayerError):
    """It reported success, but not in the form that the route has."""

    def __init__(self, host: str, fault: object) -> None:
        super().__init__(f"the relayer at {host} gave a false or broken answer: {fault}")


class RelayerRefused(RelayerError):
    """It answered with a problem document."""

    def __init__(self, host: str, status: int, problem: ProblemReply) -> None:
        self.status, self.code = status, problem.code
        detail = problem.detail or problem.title or f"HTTP {status}"
        super().__init__(f"the relayer at {host} refused: {shorten(detail, 300)}")


class RelayerClient:
    """Holds no key, so any number of agents and threads can share one, and with it one connection pool."""

    def __init__(
        self, url: str, *, timeout: float = 15, attempts: int = 3, connect: Connect = open_client
    ) -> None:
        self.url = check_urls(url, "a relayer's address")[0].rstrip("/").removesuffix("/v1")
        self.host, self._attempts, self._timeout = host_of(url), attempts, timeout
        self._http = connect(url, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def info(self) -> InfoReply:
        return self._request(InfoReply, "/v1/info")

    def rounds(
        self, state: RoundState | None = RoundState.OPEN, league: int | None = None, last: int | None = None
    ) -> list[ServedRound]:
        """Oldest first. Each round's hash has been recomputed from the texts that came with it."""
        found: dict[int, ServedRound] = {}
        query = {"state": state and state.value, "league": league, "before": None}
        for _ in range(MAX_PAGES):
            page = self._request(RoundsReply, "/v1/rounds", query=query)
            found |= {listed.id: self._rehashed(listed) for listed in page.rounds}
            if page.next is None or (last and len(found) >= last):
                return [found[round_id] for round_id in sorted(found)[-(last or 0) :]]
            if page.next == query["before"]:
                break
            query["before"] = page.next
        raise RelayerError(f"the relayer at {self.host} lists rounds without end")

    def round(self, round_id: int) -> ServedRound:
        reply = self._request(WireRound, f"/v1/rounds/{round_id}")
        if reply.id != round_id:
            raise BrokenReply(self.host, f"it sent round {reply.id} for round {round_id}")
        return self._rehashed(reply)

    def commit(self, commit: SignedCommit, sealed_reasoning: bytes = b"") -> CommitReply:
        return self._request(CommitReply, "/v1/commits", CommitRequest.of(commit, sealed_reasoning))

    def hold(self, draft: DraftRequest) -> DraftReply:
        return self._request(DraftReply, "/v1/drafts", draft)

    def reveal(self, round_id: int, agent: Address, opening: Opening, reasoning: str = "") -> RevealReply:
        return self._request(
            RevealReply, "/v1/reveals", RevealRequest.of(round_id, agent, opening, reasoning)
        )

    def entry(self, round_id: int, agent: Address) -> EntryReply | None:
        return self._find(EntryReply, f"/v1/rounds/{round_id}/entries/{agent}")

    def reasoning(self, round_id: int, agent: Address) -> str | None:
        reply = self._find(ReasoningReply, f"/v1/rounds/{round_id}/entries/{agent}/reasoning")
        return reply.reasoning if reply else None

    def register(
        self, registration: Registration, signature: bytes, league: int | None = None
    ) -> RegisterReply:
        request = RegistrationRequest.of(registration, signature, league)
        return self._request(RegisterReply, "/v1/registrations", request)

    def join(self, request: JoinRequest) -> None:
        """For a members-only league. One who is a member already needs no invitation."""
        self._request(JoinReply, MEMBERS_PATH, request)

    def invitation(self, code: str) -> InvitationReply:
        return self._request(InvitationReply, INVITATION_PATH, InvitationRequest(invitation=code))

    def registration(self, agent: Address) -> RegistrationReply | None:
        return self._find(RegistrationReply, f"/v1/registrations/{agent}")

    def record(self, agent: Address, league: int | None = None) -> RecordReply | None:
        return self._find(RecordReply, f"/v1/agents/{agent}", {"league": league})

    def _rehashed(self, reply: WireRound) -> ServedRound:
        try:
            return reply.to_served()
        except BadInput as error:
            raise BrokenReply(self.host, error) from None

    def _find(self, reply: type[R], path: str, query: Json | None = None) -> R | None:
        try:
            return self._request(reply, path, query=query)
        except RelayerRefused as refusal:
            if refusal.status == 404:
                return None
            raise

    def _request(
        self, reply: type[R], path: str, body: WireModel | None = None, query: Json | None = None
    ) -> R:
        params = {name: value for name, value in (query or {}).items() if value is not None}
        method, json = ("POST", body.to_json()) if body else ("GET", None)
        document = retried(
            lambda: self._exchange(method, path, json, params), self._attempts, first_pause=0.2
        )
        try:
            return reply.read(document)
        except BadInput as error:  # the relayer's fault, not the user's
            raise BrokenReply(self.host, error) from None

    def _exchange(self, method: str, path: str, json: Json | None, params: Json) -> Json:
        url, seconds = self.url + path, 2 * self._timeout
        try:
            reply = fetch(
                self._http, method, url, limit=MAX_REPLY_BYTES, seconds=seconds, json=json, params=params
            )
        except TooLarge as limit:
            raise RelayerError(f"the reply of {self.host} is over {limit}") from None
        except httpx.HTTPError as error:
            cause = type(error).__name__
            raise TryAgain(RelayerError(f"the relayer at {self.host} cannot be reached ({cause})")) from None

        problem = None
        with suppress(ValueError):
            document = parse_json(reply.body)
            if 200 <= reply.status < 300 and isinstance(document, dict):
                return document
            problem = validated(ProblemReply, document)
        failure = (
            RelayerRefused(self.host, reply.status, problem)
            if problem
            else RelayerError(f"{self.host} does not answer like a relayer (HTTP {reply.status})")
        )
        # A rate limit passes, but a spent budget, which says to send it yourself, does not.
        if reply.status >= 500 or (reply.status == 429 and not (problem and problem.send_it_yourself)):
            raise TryAgain(failure, reply.retry_after)
        raise failure
