"""Signs in to a private league with a key, when that league asks for it."""

import re
import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx

from sealcast.agents.entry.home import Home, find_keystore, has_key, load_key
from sealcast.documents.members import SCHEME, ChallengeReply, SessionReply, SignInRequest
from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.sign_in import sign_in_digest
from sealcast.protocol.signing import Domain, address_of_key, sign_digest
from sealcast.protocol.wire_fields import WireModel
from sealcast.support.fetching import TooLarge, fetch, host_of, open_client
from sealcast.support.files import parse_json
from sealcast.support.models import validated
from sealcast.support.problem_reply import ProblemReply
from sealcast.support.text import shorten

_ASKS_FOR_SIGN_IN = re.compile(rf'{SCHEME} sessions="((?:\.\./)*v1/sessions)"')
_MAX_BYTES, _SECONDS = 9999, 15

R = TypeVar("R", bound=WireModel)


class NotAMember(SealcastError):
    """The league refused the key."""


class SignIn(httpx.Auth):
    """`key` is called only once a server asks, since it may need a password. Threads can share one."""

    def __init__(self, key: Callable[[], bytes]) -> None:
        self.key = key
        self._tokens: dict[tuple[str, bytes], str] = {}
        self._lock = threading.Lock()

    @classmethod
    def of_agent(cls, home: Home, keystore: Path | None = None) -> Self:
        return cls(cache(lambda: load_key(find_keystore(home, keystore))))

    @classmethod
    def of_reader(cls) -> Self:
        """For a command that needs a key only if the league is private."""

        def key() -> bytes:
            if not has_key(Home(), None):
                raise BadInput(
                    "this league is private, and there is no key to sign in with: run `sealcast agent init "
                    "LINK` with an invitation, or set SEALCAST_HOME to a member's folder"
                )
            return load_key(find_keystore(Home(), None))

        return cls(cache(key))

    def connect(self, url: str, timeout: float) -> httpx.Client:
        client = open_client(url, timeout)
        if not httpx.URL(url).userinfo:  # A node's own password needs the same header.
            client.auth = self
        return client

    def keep(self, url: str, token: str) -> None:
        self._tokens[_origin(httpx.URL(url))] = token

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        origin = _origin(request.url)
        if tried := self._tokens.get(origin):
            request.headers["Authorization"] = f"Bearer {tried}"
        response = yield request
        if response.status_code == 401 and (path := _sessions_path(response)):
            with self._lock:
                if self._tokens.get(origin) == tried:
                    self._tokens[origin] = self._sign_in(request.url.join(path))
            request.headers["Authorization"] = f"Bearer {self._tokens[origin]}"
            yield request

    def _sign_in(self, url: httpx.URL) -> str:
        agent, host = address_of_key(key := self.key()), url.raw_host.decode()
        with open_client(str(url), _SECONDS) as client:
            asked = _exchange(ChallengeReply, client, "GET", url)
            digest = sign_in_digest(Domain(asked.chain_id, asked.arena), agent, host, asked.challenge)
            signed = SignInRequest(
                agent=agent, host=host, challenge=asked.challenge, signature=sign_digest(key, digest)
            )
            return _exchange(SessionReply, client, "POST", url, json=signed.to_json()).token


def _origin(url: httpx.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


def _sessions_path(refusal: httpx.Response) -> str | None:
    # httpx reads a refusal whole before it asks again, so one of unknown size is left alone.
    size = refusal.headers.get("Content-Length", "")
    if not re.fullmatch(r"\d{1,4}", size) or "Content-Encoding" in refusal.headers:
        return None
    found = _ASKS_FOR_SIGN_IN.fullmatch(refusal.headers.get("WWW-Authenticate", ""))
    return found[1] if found else None


def _exchange(reply: type[R], client: httpx.Client, method: str, url: httpx.URL, **options: Any) -> R:
    host = host_of(str(url))
    with suppress(TooLarge, ValueError):
        answer = fetch(client, method, url, limit=_MAX_BYTES, seconds=2 * _SECONDS, **options)
        if answer.status == 429 or answer.status >= 500:
            raise httpx.ConnectError("")  # which every caller tries again
        if answer.status == 200:
            return reply.read(parse_json(answer.body))
        why = validated(ProblemReply, parse_json(answer.body)).detail
        raise NotAMember(f"the league at {host} refused to sign you in: {shorten(why, 300)}")
    raise SealcastError(f"{host} asks for a sign-in, but does not answer like a league")
