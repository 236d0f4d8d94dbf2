"""Stands in front of every route of a members-only league. In a private one, it turns strangers away."""

import hmac
import secrets
from dataclasses import replace
from functools import lru_cache

from fastapi import Request, Response
from starlette.datastructures import MutableHeaders
from starlette.types import Message, Receive, Scope, Send

from sealcast.documents.discovery import PATH as DESCRIPTION_PATH
from sealcast.documents.members import INVITATION_PATH, MEMBERS_PATH, SCHEME, SESSIONS_PATH
from sealcast.league.access.sessions import Sessions
from sealcast.league.members import Members
from sealcast.protocol.primitives import Address
from sealcast.protocol.signing import Domain
from sealcast.support.guard import Route
from sealcast.support.problems import Problem
from sealcast.web.assets import all_assets
from sealcast.web.links import PATHS
from sealcast.web.team import door_page, page_response

# All that a stranger gets of a private league, besides the scripts and style sheets that every league has.
OPEN_TO_READ = ("/healthz", "/readyz", DESCRIPTION_PATH, SESSIONS_PATH, PATHS["join"])
OPEN_TO_POST = (SESSIONS_PATH, MEMBERS_PATH, INVITATION_PATH)
# Its link carries a token, and works on whatever device the mail is read.
STOP_PATH = "/reminders/stop"
PRIVATE = (
    "this league is private, so sign in with a member's key. Sealcast 0.3.0 and later do that by themselves: "
    "upgrade an older client. To join, ask the organiser for an invitation link"
)


class Gate:
    """It reads no disk, since it runs on the server's event loop."""

    def __init__(
        self, members: Members, key: bytes, domain: Domain, league_id: int, is_private: bool
    ) -> None:
        self.members, self.domain, self.is_private = members, domain, is_private
        self.sessions = Sessions(key, members.now)
        # Browsers share cookies between the ports of a host, where other leagues may be.
        self.cookie = f"sealcast-{domain.contract[2:10].lower()}-{league_id}"
        # Lets the league's own parts, and commands in its folder, read. It makes nobody an organiser.
        self.own_token = secrets.token_hex(24)
        self._door = lru_cache(16)(lambda root: door_page(root, domain, league_id))
        readable = {*OPEN_TO_READ, STOP_PATH, *(f"/assets/{name}" for name in all_assets())}
        self._open = {"GET": readable, "HEAD": readable, "POST": {*OPEN_TO_POST, STOP_PATH}}

    def admit(self, request: Request) -> Response | None:
        """None lets the request through."""
        if not self.is_private or self.knows(request):
            return None
        return None if request.scope["path"] in self._open.get(request.method, ()) else self.refusal(request)

    def knows(self, request: Request) -> bool:
        is_own = hmac.compare_digest(_bearer(request).encode(), self.own_token.encode())
        return is_own or self.visitor(request) is not None

    def visitor(self, request: Request) -> Address | None:
        """The key that signed in, if it is a member's or an organiser's now."""
        address = self.sessions.holder(_bearer(request) or request.cookies.get(self.cookie, ""))
        return address if address and self.members.roster.may_read(address) else None

    def keys_of_visitor(self, request: Request) -> tuple[Address, ...]:
        """All that the member has had, oldest first. Empty for anybody else."""
        member = self.members.roster.admitted.get(self.visitor(request) or "")
        return tuple(key.address for key in member.keys) if member else ()

    def refusal(self, request: Request, page: str = "") -> Response:
        """A browser gets `page`, or else the one that signs it in and then shows what it asked for."""
        if "text/html" in request.headers.get("accept", ""):
            response = page_response(page, 401) if page else self.door(request, 401)
        else:
            response = Problem("sign-in", PRIVATE).response()
        response.headers["www-authenticate"] = f'{SCHEME} sessions="{_up(request)}{SESSIONS_PATH[1:]}"'
        return response

    def door(self, request: Request, status: int = 200) -> Response:
        return page_response(self._door(root_of(request)), status)

    def uncached(self, route: Route) -> Route:
        """Or a proxy might keep a member's reply, and give it to a stranger."""

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_privately(message: Message) -> None:
                if message["type"] == "http.response.start" and not scope["path"].startswith("/assets/"):
                    MutableHeaders(scope=message)["cache-control"] = "private, no-cache"
                await send(message)

            await route.app(scope, receive, send_privately)

        return replace(route, app=app) if self.is_private else route


def root_of(request: Request) -> str:
    """Relative links keep working under any prefix that a proxy adds."""
    return _up(request) or "./"


def _up(request: Request) -> str:
    return "../" * min(int(request.scope["raw_path"].count(b"/")) - 1, 20)


def _bearer(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""
