"""A relayer's HTTP API. Every route may be repeated harmlessly, so every request is retried."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import httpx

from sealcast.errors import BadInput, SealcastError
from sealcast.protocol import wire
from sealcast.protocol.identity import Registration
from sealcast.protocol.primitives import ZERO_ADDRESS, Address
from sealcast.protocol.signing import Domain
from sealcast.protocol.types import Beacon, Opening, RoundState, SignedCommit
from sealcast.protocol.wire import Fields, Json, ServedRound
from sealcast.support.fetching import Reply, TooLarge, check_urls, fetch, host_of, open_client
from sealcast.support.files import MEGABYTE, parse_json
from sealcast.support.text import shorten

MAX_REPLY_BYTES = 64 * MEGABYTE
MAX_PAGES = 100
MAX_PAUSE = 5.0


class RelayerError(SealcastError):
    """The relayer can't be reached, or its answer makes no sense. The request may have taken effect."""


class RelayerRefused(RelayerError):
    """It answered with a problem document."""

    def __init__(self, host: str, status: int, problem: Json) -> None:
        self.status, self.code = status, str(problem.get("code"))
        detail = problem.get("detail") or problem.get("title") or f"HTTP {status}"
        super().__init__(f"the relayer at {host} refused: {shorten(str(detail), 300)}")


@dataclass(frozen=True)
class RelayerInfo:
    domain: Domain
    time: int
    publishers: dict[int, Address]  # by league id; the zero address where a league has no names
    beacons: dict[int, Beacon]


class RelayerClient:
    """Holds no key, so any number of agents and threads can share one, and with it one connection pool."""

    def __init__(self, url: str, *, timeout: float = 15, attempts: int = 3) -> None:
        self.url = check_urls(url, "a relayer's address")[0].rstrip("/").removesuffix("/v1")
        self.host, self._attempts, self._timeout = host_of(url), attempts, timeout
        self._http = open_client(url, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def info(self) -> RelayerInfo:
        with self._reading():
            fields = Fields(self._request("/v1/info"), "its description")
            leagues = [Fields(league, "a league") for league in fields.get("leagues") or ()]
            publishers = {
                league.number("id"): league.address("publisher") if league.get("publisher") else ZERO_ADDRESS
                for league in leagues
            }
            domain = Domain(fields.number("chainId"), fields.address("arena"))
            beacons = {league.number("id"): wire.beacon_from_json(league.get("beacon")) for league in leagues}
            return RelayerInfo(domain, fields.number("time", 40), publishers, beacons)

    def rounds(
        self, state: RoundState | None = RoundState.OPEN, league: int | None = None
    ) -> list[ServedRound]:
        """Oldest first. Each round's hash has been recomputed from the texts that came with it."""
        found: dict[int, ServedRound] = {}
        query = {"state": state and state.value, "league": league, "before": None}
        for _ in range(MAX_PAGES):
            with self._reading():
                page = self._request("/v1/rounds", query={k: v for k, v in query.items() if v is not None})
                found |= {s.round.id: s for s in map(wire.round_from_json, page["rounds"])}
            if page.get("next") is None:
                return [found[round_id] for round_id in sorted(found)]
            if page["next"] == query["before"]:
                break
            query["before"] = page["next"]
        raise RelayerError(f"the relayer at {self.host} lists rounds without end")

    def round(self, round_id: int) -> ServedRound:
        with self._reading():
            served = wire.round_from_json(self._request(f"/v1/rounds/{round_id}"))
            if served.round.id != round_id:
                raise BadInput(f"it sent round {served.round.id} for round {round_id}")
            return served

    def commit(self, commit: SignedCommit, sealed_reasoning: bytes = b"") -> Json:
        """The reply holds `status` and the relayer's signed `receipt`."""
        return self._request("/v1/commits", wire.commit_to_json(commit, sealed_reasoning))

    def reveal(self, round_id: int, agent: Address, opening: Opening, reasoning: str = "") -> Json:
        return self._request("/v1/reveals", wire.reveal_to_json(round_id, agent, opening, reasoning))

    def entry(self, round_id: int, agent: Address) -> Json | None:
        return self._find(f"/v1/rounds/{round_id}/entries/{agent}")

    def reasoning(self, round_id: int, agent: Address) -> str | None:
        reply = self._find(f"/v1/rounds/{round_id}/entries/{agent}/reasoning")
        return None if reply is None else str(reply.get("reasoning"))

    def register(self, registration: Registration, signature: bytes, league: int | None = None) -> Json:
        body = wire.registration_to_json(registration, signature)
        return self._request("/v1/registrations", body | ({"leagueId": league} if league else {}))

    def registration(self, agent: Address) -> Json | None:
        return self._find(f"/v1/registrations/{agent}")

    def record(self, agent: Address, league: int | None = None) -> Json | None:
        return self._find(f"/v1/agents/{agent}", {"league": league} if league else None)

    def _find(self, path: str, query: Json | None = None) -> Json | None:
        try:
            return self._request(path, query=query)
        except RelayerRefused as refusal:
            if refusal.status == 404:
                return None
            raise

    def _request(self, path: str, body: Json | None = None, query: Json | None = None) -> Json:
        for attempt in range(1, self._attempts + 1):
            pause = 0.1 * 2**attempt
            try:
                reply, document = self._exchange(path, body, query)
            except httpx.HTTPError as error:
                failure = RelayerError(
                    f"the relayer at {self.host} cannot be reached ({type(error).__name__})"
                )
            else:
                status = reply.status
                if document is not None and 200 <= status < 300:
                    return document
                if document is not None and "code" in document:
                    failure = RelayerRefused(self.host, status, document)
                else:
                    failure = RelayerError(f"{self.host} does not answer like a relayer (HTTP {status})")
                if status < 500 and (status != 429 or (document or {}).get("sendItYourself")):
                    break
                if reply.retry_after is not None:
                    pause = min(reply.retry_after, MAX_PAUSE)
            if attempt < self._attempts:
                time.sleep(pause)
        raise failure

    def _exchange(self, path: str, body: Json | None, query: Json | None) -> tuple[Reply, Json | None]:
        method, url, seconds = "GET" if body is None else "POST", self.url + path, 2 * self._timeout
        try:
            reply = fetch(
                self._http, method, url, limit=MAX_REPLY_BYTES, seconds=seconds, json=body, params=query
            )
        except TooLarge as limit:
            raise RelayerError(f"the reply of {self.host} is over {limit}") from None
        try:
            document: Any = parse_json(reply.body, parse_constant=lambda _: None)
        except ValueError:
            document = None
        return reply, document if isinstance(document, dict) else None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """A bad reply is the relayer's failure, not the user's bad input."""
        try:
            yield
        except (BadInput, KeyError, TypeError) as error:
            raise RelayerError(f"the relayer at {self.host} gave a false or broken answer: {error}") from None
