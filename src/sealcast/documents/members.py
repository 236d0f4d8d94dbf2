"""The requests and replies of joining a members-only league, and of signing in to it."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool

from sealcast.protocol.wire_fields import HexAddress, Number, Signature, Text, Time, WireModel

MEMBERS_PATH, INVITATION_PATH, SESSIONS_PATH = "/v1/members", "/v1/members/invitation", "/v1/sessions"
# The scheme in a private league's WWW-Authenticate header.
SCHEME = "Sealcast"

Purpose = Literal["member", "replacement", "organiser"]
_Short = Annotated[Text, Field(max_length=300)]


class JoinRequest(WireModel):
    """With neither an invitation nor a parent, it only asks whether the agent is a member."""

    noun = "the request"

    agent: HexAddress
    invitation: _Short = ""
    name: _Short = ""
    is_bot: StrictBool = False
    parent: HexAddress | None = None  # the member whose model it is
    signature: Signature = b""  # the parent's


class JoinReply(WireModel):
    agent: HexAddress
    member: bool = True


class InvitationRequest(WireModel):
    noun = "the request"

    invitation: _Short


class InvitationReply(WireModel):
    """What the holder of a good invitation may know before they use it."""

    purpose: Purpose
    league: Text
    name: Text
    is_bot: bool
    every: Number  # seconds from one round to the next
    private: bool


class ChallengeReply(WireModel):
    chain_id: Number
    arena: HexAddress
    challenge: _Short


class SignInRequest(WireModel):
    noun = "the request"

    agent: HexAddress
    host: _Short
    challenge: _Short
    signature: Signature


class SessionReply(WireModel):
    token: Annotated[str, Field(pattern=r"^[0-9A-Za-z.]{1,300}$")]
    expires_at: Time
    name: Text
    member: bool
    organiser: bool
