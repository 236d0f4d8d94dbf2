"""The document with which a league's URL says where everything else is, and invitations to it."""

from typing import Annotated, Literal
from urllib.parse import parse_qs, urlsplit

import httpx
from pydantic import AfterValidator, Field

from sealcast.documents.common import Document
from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.primitives import Address, parse_address
from sealcast.support.fetching import Connect, TooLarge, check_urls, fetch, host_of, open_client
from sealcast.support.files import check_version, parse_json
from sealcast.support.models import validated

PATH = "/.well-known/sealcast.json"
FORMAT = "sealcast-league"
VERSION = 1
# What a private league tells a stranger, so that a client which cannot sign in says to upgrade.
PRIVATE_VERSION = 2
_MAX_BYTES = 64 * 1024

_Url = Annotated[str, AfterValidator(lambda url: check_urls(url, "it")[0])]


class Discovery(Document):
    """It is only its server's word. A node shows whether the league is what it says."""

    format: Literal["sealcast-league"] = "sealcast-league"
    version: int = VERSION
    name: str
    chain_id: int
    arena: Annotated[Address, AfterValidator(parse_address)]
    league_id: int = Field(ge=1, le=2**40)
    labels: list[str]
    members_only: bool
    private: bool = Field(False, description="Only members can read it. A stranger gets no name or labels.")
    relayer: _Url
    rpc: _Url = Field(description="A node that answers read-only calls.")
    logs: _Url = Field(description="A server with the route /v1/logs.")
    archive: _Url
    drand: list[_Url] = Field(description="Empty for drand's public endpoints.")


def invitation_link(url: str, code: str) -> str:
    """The code is in the fragment, which browsers and proxies never send or log."""
    return f"{url.rstrip('/')}/join#invitation={code}"


def split_link(link: str) -> tuple[str, str | None]:
    """A league's URL, and the code if the link is an invitation."""
    parts = urlsplit(check_urls(link.strip(), "a league's address")[0])
    path = parts.path.rstrip("/").removesuffix(PATH).removesuffix("/join")
    code = parse_qs(parts.fragment).get("invitation", [None])[0]
    return parts._replace(path=path, query="", fragment="").geturl(), code


def discover(link: str, connect: Connect = open_client, seconds: float = 30) -> Discovery:
    url = split_link(link)[0]
    try:
        with connect(url, seconds) as client:
            reply = fetch(client, "GET", url + PATH, limit=_MAX_BYTES, seconds=2 * seconds)
        document = parse_json(reply.body) if reply.status == 200 else None
    except httpx.HTTPError as error:
        raise SealcastError(f"{host_of(url)} cannot be reached ({type(error).__name__})") from None
    except (TooLarge, ValueError):
        document = None
    else:
        if reply.status == 429 or reply.status >= 500:
            raise SealcastError(f"{host_of(url)} answers HTTP {reply.status}: try again later")
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise BadInput(
            f"{host_of(url)} has no {PATH} there: give the URL that `sealcast up` printed, "
            "or name the league's services with flags"
        )
    known = PRIVATE_VERSION if document.get("private") and document.get("version") != VERSION else VERSION
    check_version(document.get("version"), known, f"{host_of(url)}'s {PATH}")
    return validated(Discovery, document, f"{host_of(url)}'s {PATH}")
