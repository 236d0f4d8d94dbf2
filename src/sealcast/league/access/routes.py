"""The ways in: checking an invitation, joining, and signing in."""

import socket
from dataclasses import dataclass

import httpx
from fastapi import Request, Response
from fastapi.responses import JSONResponse

from sealcast.documents.members import (
    INVITATION_PATH,
    MEMBERS_PATH,
    SESSIONS_PATH,
    ChallengeReply,
    InvitationReply,
    InvitationRequest,
    JoinReply,
    JoinRequest,
    SessionReply,
    SignInRequest,
)
from sealcast.league.access.gate import Gate
from sealcast.league.access.sessions import SESSION_SECONDS
from sealcast.league.invitations import NotInvited
from sealcast.league.parts.members import Membership
from sealcast.protocol.sign_in import model_digest, sign_in_digest
from sealcast.protocol.signing import key_signature
from sealcast.protocol.wire_fields import WireModel
from sealcast.support.fetching import is_loopback_host
from sealcast.support.guard import Route, read_document
from sealcast.support.problems import Problem, refusing_app
from sealcast.support.text import printable, shorten
from sealcast.support.turns import Weight
from sealcast.web.links import PATHS


@dataclass(frozen=True)
class About:
    """What an invitation tells of the league."""

    name: str
    every: int
    url: str


def open_joining(per_second: float | None) -> list[Route]:
    """For a league that anybody can enter, where everybody counts as a member."""
    app = refusing_app()

    @app.post(MEMBERS_PATH)
    async def join(request: Request) -> Response:
        return _json(JoinReply(agent=JoinRequest.read(read_document(request)).agent))

    return [Route(MEMBERS_PATH, app, per_second=per_second, any_origin=True)]


def access_routes(membership: Membership, about: About, per_second: float | None) -> list[Route]:
    app, gate, members = refusing_app(), membership.gate, membership.members

    @app.get(PATHS["join"])
    async def door(request: Request) -> Response:
        return gate.door(request)

    @app.post(INVITATION_PATH)
    def check_invitation(request: Request) -> Response:
        try:
            found = members.invitations.usable(InvitationRequest.read(read_document(request)).invitation)
        except NotInvited as error:
            raise Problem("not-allowed", str(error)) from None
        name = members.refresh().members[found.member].name if found.member else found.name
        return _json(
            InvitationReply(
                purpose=found.purpose,
                name=name,
                is_bot=found.is_bot,
                league=about.name,
                every=about.every,
                private=gate.is_private,
            )
        )

    @app.post(MEMBERS_PATH)
    def join(request: Request) -> Response:
        asked = JoinRequest.read(read_document(request))
        is_stranger = gate.is_private and not gate.knows(request)
        if is_stranger and not (asked.invitation or asked.parent):
            return gate.refusal(request)
        try:
            _join(gate, asked, is_stranger)
        except NotInvited as error:
            raise Problem("not-allowed", str(error)) from None
        membership.follow()
        return _json(JoinReply(agent=asked.agent))

    @app.get(SESSIONS_PATH)
    async def challenge() -> Response:
        place = gate.domain
        return _json(
            ChallengeReply(chain_id=place.chain_id, arena=place.contract, challenge=gate.sessions.challenge())
        )

    @app.get(f"{SESSIONS_PATH}/own")
    async def own_session(request: Request) -> Response:
        """Lets a page see whether its browser kept the cookie."""
        return Response(status_code=204) if gate.visitor(request) else gate.refusal(request)

    @app.post(SESSIONS_PATH)
    def sign_in(request: Request) -> Response:
        asked = SignInRequest.read(read_document(request))
        _check_signature(gate, asked, _own_names(request, about.url))
        roster = members.refresh()
        if not roster.may_read(asked.agent):
            raise Problem("not-allowed", _why_not(asked, gate))
        member, token = roster.admitted.get(asked.agent), gate.sessions.open(asked.agent)
        response = _json(
            SessionReply(
                token=token,
                expires_at=members.now() + SESSION_SECONDS,
                name=member.name if member else roster.organisers[asked.agent],
                member=member is not None,
                organiser=asked.agent in roster.organisers,
            )
        )
        # Another site's page could otherwise sign a visitor's browser in as somebody else.
        if request.headers.get("content-type", "").startswith("application/json"):
            is_secure = request.url.scheme == "https" or (
                about.url.startswith("https:") and asked.host == _host_of(about.url)
            )
            response.set_cookie(gate.cookie, token, SESSION_SECONDS, secure=is_secure, httponly=True)
        return response

    return [
        *(Route(path, app, per_second=per_second, any_origin=True) for path in (MEMBERS_PATH, SESSIONS_PATH)),
        Route(PATHS["join"], app, Weight.PAGE, per_second),
    ]


def _join(gate: Gate, asked: JoinRequest, is_stranger: bool) -> None:
    members = gate.members
    if asked.parent:
        digest = model_digest(gate.domain, asked.parent, asked.agent, asked.name)
        if not key_signature(asked.parent, digest, asked.signature):
            raise Problem("bad-signature", f"the signature is not that of {asked.parent} on this model")
        members.add_model(asked.parent, asked.agent, asked.name)
        return
    if is_stranger and not members.invitations.find(asked.invitation):
        members.invitations.usable(asked.invitation)  # so that a guess cannot show who is a member
    if asked.invitation or asked.agent not in members.refresh().admitted:
        members.accept(asked.invitation, asked.agent, asked.name, asked.is_bot)


def _check_signature(gate: Gate, asked: SignInRequest, own_names: set[str]) -> None:
    if not gate.sessions.is_challenge(asked.challenge):
        raise Problem("bad-request", "the challenge is too old, or not this league's: ask for another")
    if not (is_loopback_host(host := asked.host.strip("[]").lower()) or host in own_names):
        raise Problem(
            "bad-request",
            f"the league does not know itself as {printable(shorten(asked.host))}: use the address in your "
            "invitation, or ask its host to set [service] url",
        )
    digest = sign_in_digest(gate.domain, asked.agent, asked.host, asked.challenge)
    if not key_signature(asked.agent, digest, asked.signature):
        raise Problem("bad-signature", f"the signature is not that of {asked.agent} on this challenge")


def _own_names(request: Request, url: str) -> set[str]:
    """Never the Host header, which a server that passes our challenge on to a member would write itself."""
    listening_on = (request.scope.get("server") or ("",))[0]
    return {listening_on, socket.gethostname().lower(), _host_of(url)} - {""}


def _host_of(url: str) -> str:
    return httpx.URL(url).raw_host.decode()


def _why_not(asked: SignInRequest, gate: Gate) -> str:
    if (member := gate.members.roster.holders.get(asked.agent)) is None:
        return f"{asked.agent} is not a member: ask the organiser for an invitation link"
    if member.removed:
        return "you are no longer a member: to come back, ask the organiser for an invitation link"
    return "this key was replaced by another, with a link from the organiser"


def _json(reply: WireModel) -> Response:
    return JSONResponse(reply.to_json(), headers={"cache-control": "no-store"})
