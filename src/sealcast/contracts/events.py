"""What each of the arena's and the publisher's logs says."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from sealcast.chain.logs.decoding import WORD, data_decoder
from sealcast.chain.logs.log import Log, MalformedLog
from sealcast.contracts.binding import artifact, signature_of
from sealcast.protocol.primitives import Address, address_bytes, address_of, keccak, word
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
    name, decode = _layouts()[log.signature]
    try:
        _stamp, *fields = decode(log.data)
        return _BUILDERS[name](log.subject, *fields)
    except ValueError as error:
        raise MalformedLog(f"block {log.block} has a {name} log that cannot be decoded: {error}") from None


def signatures() -> dict[str, bytes]:
    """Each event's first topic, by its name."""
    return {name: signature for signature, (name, _) in _layouts().items()}


def logged_round_hash(log: Log) -> bytes:
    """The hash of what a RoundOpened log shows, from its own bytes, since its texts need not be UTF-8."""
    # Words: the stamp (2), the id, the hash, the schedule (5), the markets' offset, the markets.
    schedule, markets = log.data[4 * WORD : 9 * WORD], log.data[10 * WORD :]
    return keccak(log.subject + schedule + word(7 * WORD) + markets)


def _league_created(subject: bytes, operator: str, fields: tuple[Any, ...]) -> LeagueCreated:
    name, rules, kind, resolver, publisher, timing, beacon = fields
    terms = LeagueTerms(
        name=decode_text(name),
        rules=decode_text(rules),
        kind=LeagueKind(kind),
        resolver=_address(resolver),
        publisher=_address(publisher),
        timing=Timing(*timing),
        beacon=Beacon(*beacon),
    )
    return LeagueCreated(League(int.from_bytes(subject), _address(operator), terms))


def _round_opened(subject: bytes, round_id: int, round_hash: bytes, times: Any, fields: Any) -> RoundOpened:
    markets = tuple(map(market_from_abi, fields))
    return RoundOpened(Round(round_id, int.from_bytes(subject), Schedule(*times), markets, round_hash))


def _address(text: str) -> Address:
    return address_of(address_bytes(text))


def _agent(subject: bytes) -> Address:
    if any(subject[:12]):
        raise ValueError("its subject is not an address")
    return address_of(subject[12:])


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
        _agent(agent), agent_id, decode_text(name), decode_text(model)
    ),
    "Published": lambda agent, league_id, entries, totals: Published(
        _agent(agent), league_id, Record(entries, *totals)
    ),
    "Withdrawn": lambda agent, league_id: Withdrawn(_agent(agent), league_id),
}


@cache
def _layouts() -> dict[bytes, tuple[str, Callable[[bytes], tuple[Any, ...]]]]:
    """By signature: the event's name, and the decoder of its data."""
    events = [
        item for name in ("Arena", "Publisher") for item in artifact(name).abi if item["type"] == "event"
    ]
    return {keccak(signature_of(e).encode()): (e["name"], data_decoder(e["inputs"][1:])) for e in events}
