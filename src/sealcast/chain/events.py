"""Raw logs, and what each of the arena's and the publisher's logs says."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from eth_abi.abi import decode
from eth_abi.exceptions import DecodingError

from sealcast.chain.contract import artifact, signature_of, wire_types
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address, address_bytes, address_of, keccak
from sealcast.protocol.rounds import decode_text, market_from_abi
from sealcast.protocol.types import (
    Beacon,
    League,
    LeagueKind,
    LeagueTerms,
    MarketStatus,
    Record,
    Round,
    Schedule,
    Timing,
)


class MalformedLog(SealcastError):
    """No contract of ours can have written this."""


@dataclass(frozen=True, slots=True)
class Log:
    """Each of our logs has two topics, its signature and its subject, and its data starts with a stamp."""

    address: Address
    signature: bytes
    subject: bytes
    data: bytes
    block: int
    index: int
    tx_hash: bytes

    @classmethod
    def from_rpc(cls, reply: Any) -> "Log":
        try:
            signature, subject = (bytes.fromhex(topic[2:]) for topic in reply["topics"])
            return cls(
                address=address_of(bytes.fromhex(reply["address"][2:])),
                signature=signature,
                subject=subject,
                data=bytes.fromhex(reply["data"][2:]),
                block=int(reply["blockNumber"], 16),
                index=int(reply["logIndex"], 16),
                tx_hash=bytes.fromhex(reply["transactionHash"][2:]),
            )
        except (TypeError, KeyError, ValueError):
            raise MalformedLog("the node served a malformed log") from None

    @property
    def time(self) -> int:
        return int.from_bytes(self.data[:32])

    @property
    def previous_block(self) -> int:
        """The block of the log before this one in its journal, or 0."""
        return int.from_bytes(self.data[32:64])


@dataclass(frozen=True, slots=True)
class LeagueCreated:
    league: League


@dataclass(frozen=True, slots=True)
class RoundOpened:
    round: Round


@dataclass(frozen=True, slots=True)
class Committed:
    round_id: int
    entries: bytes
    envelopes: bytes


@dataclass(frozen=True, slots=True)
class BaselinePosted:
    round_id: int
    prices: tuple[int, ...]
    evidence_hash: bytes


@dataclass(frozen=True, slots=True)
class Revealed:
    round_id: int
    batch_id: bytes
    openings: bytes


@dataclass(frozen=True, slots=True)
class Resolved:
    round_id: int
    outcomes: tuple[MarketStatus, ...]


@dataclass(frozen=True, slots=True)
class Scored:
    round_id: int
    batch_id: bytes
    openings: bytes


@dataclass(frozen=True, slots=True)
class Forfeited:
    round_id: int
    batch_id: bytes
    indexes: int


@dataclass(frozen=True, slots=True)
class Linked:
    agent: Address
    agent_id: int
    name: str
    model: str


@dataclass(frozen=True, slots=True)
class Published:
    agent: Address
    league_id: int
    record: Record


@dataclass(frozen=True, slots=True)
class Withdrawn:
    agent: Address
    league_id: int


ArenaEvent = (
    LeagueCreated | RoundOpened | Committed | BaselinePosted | Revealed | Resolved | Scored | Forfeited
)
PublisherEvent = Linked | Published | Withdrawn
Event = ArenaEvent | PublisherEvent


def decode_event(log: Log) -> Event:
    if log.signature not in _layouts():
        raise MalformedLog(f"block {log.block} has a log of an unknown kind")
    name, types = _layouts()[log.signature]
    try:
        _stamp, *fields = decode(types, log.data)
        return _BUILDERS[name](log.subject, *fields)
    except (DecodingError, ValueError, OverflowError):
        raise MalformedLog(f"block {log.block} has a {name} log that cannot be decoded") from None


def _league_created(subject: bytes, operator: str, fields: tuple[Any, ...]) -> LeagueCreated:
    name, rules, kind, resolver, publisher, timing, beacon = fields
    terms = LeagueTerms(
        name=decode_text(name),
        rules=decode_text(rules),
        kind=LeagueKind(kind),
        resolver=address_of(address_bytes(resolver)),
        publisher=address_of(address_bytes(publisher)),
        timing=Timing(*timing),
        beacon=Beacon(*beacon),
    )
    return LeagueCreated(League(int.from_bytes(subject), address_of(address_bytes(operator)), terms))


def _round_opened(subject: bytes, round_id: int, round_hash: bytes, times: Any, fields: Any) -> RoundOpened:
    markets = tuple(map(market_from_abi, fields))
    return RoundOpened(Round(round_id, int.from_bytes(subject), Schedule(*times), markets, round_hash))


_BUILDERS: dict[str, Callable[..., Event]] = {
    "LeagueCreated": _league_created,
    "RoundOpened": _round_opened,
    "Committed": lambda _, *fields: Committed(*fields),
    "BaselinePosted": lambda _, *fields: BaselinePosted(*fields),
    "Revealed": lambda _, *fields: Revealed(*fields),
    "Resolved": lambda _, round_id, outcomes: Resolved(round_id, tuple(map(MarketStatus, outcomes))),
    "Scored": lambda _, *fields: Scored(*fields),
    "Forfeited": lambda _, *fields: Forfeited(*fields),
    "Linked": lambda agent, agent_id, name, model: Linked(
        address_of(agent[12:]), agent_id, decode_text(name), decode_text(model)
    ),
    "Published": lambda agent, league_id, entries, totals: Published(
        address_of(agent[12:]), league_id, Record(entries, *totals)
    ),
    "Withdrawn": lambda agent, league_id: Withdrawn(address_of(agent[12:]), league_id),
}


@cache
def _layouts() -> dict[bytes, tuple[str, list[str]]]:
    """By signature: the event's name, and the types in its data."""
    events = [
        item for name in ("Arena", "Publisher") for item in artifact(name).abi if item["type"] == "event"
    ]
    return {keccak(signature_of(e).encode()): (e["name"], wire_types(e["inputs"][1:])) for e in events}
