"""ERC-8004: an agent's registration, and the numbers that the publisher writes for its record."""

import base64
import json
from dataclasses import dataclass

from sealcast.errors import BadInput
from sealcast.protocol import scores
from sealcast.protocol.primitives import Address, address_word, keccak, word
from sealcast.protocol.signing import Domain
from sealcast.protocol.types import Record
from sealcast.support.files import parse_json

MAX_LABEL = 64
BLIND = " (blind)"  # ends the model's name of an agent that says it is shown no price
MAX_URI = 4096
_INLINE = "data:application/json;base64,"
METRIC_DECIMALS = {"alpha": 18, "brier": 18, "entries": 0, "settled": 0, "forfeits": 0}

_REGISTER = keccak(b"Register(address agent,string name,string model,string agentURI)")
_LINK = keccak(b"Link(address agent,string name,string model,uint256 agentId)")


@dataclass(frozen=True, slots=True)
class Registration:
    """A request for a new identity with `agent_uri`, or, with `agent_id`, to link an existing one."""

    agent: Address
    name: str
    model: str = ""
    agent_uri: str = ""
    agent_id: int | None = None

    def __post_init__(self) -> None:
        texts = (
            ("name", self.name, MAX_LABEL),
            ("model label", self.model, MAX_LABEL),
            ("registration, with its description and addresses,", self.agent_uri, MAX_URI),
        )
        for what, text, limit in texts:
            try:
                size = len(text.encode())
            except UnicodeEncodeError:
                raise BadInput(f"the {what} is not valid Unicode") from None
            if size > limit:
                raise BadInput(f"the {what} takes {size:,} bytes, and the limit is {limit:,}")

    def digest(self, domain: Domain) -> bytes:
        """What the agent signs. The domain's contract is the publisher."""
        fields = address_word(self.agent) + keccak(self.name.encode()) + keccak(self.model.encode())
        if self.agent_id is None:
            return domain.digest(_REGISTER + fields + keccak(self.agent_uri.encode()))
        return domain.digest(_LINK + fields + word(self.agent_id))


@dataclass(frozen=True, slots=True)
class Place:
    """Where an agent's record and its identity are kept."""

    chain_id: int
    arena: Address
    identity_registry: Address | None

    def account(self, contract: Address) -> str:
        return f"eip155:{self.chain_id}:{contract}"


def registration_uri(
    name: str,
    description: str = "",
    image: str = "",
    model: str = "",
    *,
    website: str = "",
    place: Place | None = None,
) -> str:
    """It is signed before the identity is minted, so `with_agent_id` fills in `registrations` afterwards."""
    services = [{"name": "web", "endpoint": website}] if website else []
    if place:
        services.append({"name": "sealcast", "endpoint": place.account(place.arena), "version": "1"})
    document = {
        "type": "https://eips.ethereum.org/EIPS/eip-8004#registration-v1",
        "name": name,
        "description": description,
        "image": image,
        "model": model,
        "services": services,
        "x402Support": False,
        "active": True,
        "registrations": [],
        "supportedTrust": ["reputation"],
    }
    return _as_uri(document)


def with_agent_id(uri: str, registry: str, agent_id: int) -> str:
    """The same file, naming its identity. One that is not inline JSON is left alone."""
    try:
        document = parse_json(base64.b64decode(uri.removeprefix(_INLINE), validate=True))
        others = [each for each in document["registrations"] if each["agentRegistry"] != registry]
    except (ValueError, KeyError, TypeError):
        return uri
    if (own := {"agentId": agent_id, "agentRegistry": registry}) in document["registrations"]:
        return uri
    return _as_uri(document | {"registrations": [*others, own]})


def _as_uri(document: object) -> str:
    return _INLINE + base64.b64encode(json.dumps(document, separators=(",", ":")).encode()).decode()


def league_tag(league_id: int) -> str:
    return f"league-{league_id}"


def credential_values(record: Record) -> dict[str, int]:
    """Each metric, scaled by its decimals. The means are rounded towards zero, and absent if unscored."""
    counts = {"entries": record.entries, "settled": record.settled, "forfeits": record.forfeits}
    if not record.predictions:
        return counts
    means = {"alpha": scores.alpha(record), "brier": scores.brier(record.agent_error, record.predictions)}
    return {metric: int(mean * 10 ** METRIC_DECIMALS[metric]) for metric, mean in means.items()} | counts
