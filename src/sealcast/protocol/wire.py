"""The JSON that relayers and clients exchange. Readers raise `BadInput`, naming the field.

Bytes are 0x-hex. A number that can pass 2^53 is a decimal string; readers take either form for any number.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sealcast.errors import BadInput
from sealcast.protocol.identity import Registration
from sealcast.protocol.primitives import Address, from_hex, parse_address, to_hex
from sealcast.protocol.rounds import round_hash
from sealcast.protocol.signing import Domain, text_hash
from sealcast.protocol.types import (
    CERTAIN,
    MAX_ENVELOPE,
    MAX_MARKETS,
    Beacon,
    LeagueKind,
    Market,
    Opening,
    Round,
    RoundState,
    Schedule,
    SignedCommit,
)

MAX_SIGNATURE = 2048
MAX_LABELS = 16
_SCHEDULE_KEYS = ("commitDeadline", "baselineDeadline", "beaconRound", "end", "expiry")

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class ServedRound:
    """A round with all that an agent needs to enter it. The hash covers `round` alone."""

    round: Round
    domain: Domain
    league_name: str
    league_kind: LeagueKind
    beacon: Beacon
    state: RoundState
    time: int  # the chain's, when it was served
    labels: tuple[str, ...] = ()  # what every surface says of the league, such as "operator-resolved"


def round_to_json(served: ServedRound) -> Json:
    round_ = served.round
    return {
        "id": round_.id,
        "roundHash": to_hex(round_.hash),
        "state": served.state.value,
        "chainId": served.domain.chain_id,
        "arena": served.domain.contract,
        "leagueId": round_.league_id,
        "leagueName": served.league_name,
        "leagueKind": served.league_kind.name.lower(),
        "labels": list(served.labels),
        "time": served.time,
        "commitDeadline": round_.schedule.commit_deadline,
        "baselineDeadline": round_.schedule.baseline_deadline,
        "beaconRound": round_.schedule.beacon_round,
        "end": round_.schedule.end,
        "expiry": round_.schedule.expiry,
        "beacon": beacon_to_json(served.beacon),
        "markets": [market_to_json(market) for market in round_.markets],
    }


def round_from_json(document: object) -> ServedRound:
    """Refuses a round whose questions, order or times are not those behind its hash."""
    fields = Fields(document, "the round")
    listed = fields.items("markets", MAX_MARKETS)
    markets = tuple(market_from_json(item, f"market {number}") for number, item in enumerate(listed, 1))
    league_id, schedule = fields.number("leagueId"), Schedule(*(fields.number(k, 40) for k in _SCHEDULE_KEYS))
    round_ = Round(fields.number("id"), league_id, schedule, markets, fields.data("roundHash", 32))
    if round_hash(league_id, schedule, markets) != round_.hash:
        raise BadInput(f"round {round_.id}: its markets and times are not those behind its hash")
    labels = fields.items("labels", MAX_LABELS) if fields.get("labels") else []
    return ServedRound(
        round=round_,
        domain=Domain(fields.number("chainId"), fields.address("arena")),
        league_name=fields.text("leagueName"),
        league_kind=fields.choice("leagueKind", {kind.name.lower(): kind for kind in LeagueKind}),
        beacon=beacon_from_json(fields.required("beacon")),
        state=fields.choice("state", {state.value: state for state in RoundState}),
        time=fields.number("time", 40),
        labels=tuple(_text(label, "the round: labels") for label in labels),
    )


def market_to_json(market: Market) -> Json:
    return {
        "id": to_hex(market.id),
        "question": market.question,
        "outcomes": list(market.outcomes),
        "category": market.category,
        "event": market.event,
        "end": market.end,
        "volume": str(market.volume),
        "tokenId": str(market.token_id),
        "oracle": market.oracle,
        "questionId": to_hex(market.question_id),
        "rulesHash": to_hex(market.rules_hash),
        "rules": market.rules or None,
        "price": market.price,
    }


def market_from_json(document: object, place: str = "the market") -> Market:
    """Rules that are not the text behind `rulesHash` are left out."""
    fields = Fields(document, place)
    labels = [_text(label, f"{place}: outcomes") for label in fields.items("outcomes", 2)]
    if len(labels) != 2:
        raise BadInput(f"{place}: outcomes must be two labels")
    price, rules, rules_hash = fields.get("price"), fields.text("rules", ""), fields.data("rulesHash", 32)
    if price is not None and not (type(price) in (int, float) and 0 <= price <= 1):
        raise BadInput(f"{place}: price must be from 0 to 1, or null")
    return Market(
        id=fields.data("id", 32),
        question=fields.text("question"),
        end=fields.number("end", 40),
        outcomes=(labels[0], labels[1]),
        category=fields.text("category"),
        event=fields.text("event"),
        volume=fields.number("volume", 64),
        token_id=fields.number("tokenId"),
        oracle=fields.address("oracle"),
        question_id=fields.data("questionId", 32),
        rules_hash=rules_hash,
        rules=rules if text_hash(rules) == rules_hash else "",
        price=price,
    )


def beacon_to_json(beacon: Beacon) -> Json:
    return {
        "chainHash": to_hex(beacon.chain_hash),
        "publicKey": to_hex(beacon.public_key),
        "genesis": beacon.genesis,
        "period": beacon.period,
    }


def beacon_from_json(document: object) -> Beacon:
    fields = Fields(document, "the beacon")
    chain_hash, public_key = fields.data("chainHash", 32), fields.data("publicKey")
    return Beacon(chain_hash, public_key, fields.number("genesis", 40), fields.number("period", 16))


def commit_to_json(commit: SignedCommit, sealed_reasoning: bytes = b"") -> Json:
    return {
        "roundId": commit.round_id,
        "agent": commit.agent,
        "commitment": to_hex(commit.commitment),
        "envelope": to_hex(commit.envelope),
        "signature": to_hex(commit.signature),
    } | ({"sealedReasoning": to_hex(sealed_reasoning)} if sealed_reasoning else {})


def commit_from_json(document: object) -> SignedCommit:
    fields = Fields(document, "the commit")
    return SignedCommit(
        round_id=fields.number("roundId"),
        agent=fields.address("agent"),
        commitment=fields.data("commitment", 32),
        envelope=fields.optional_data("envelope", MAX_ENVELOPE),
        signature=fields.signature(),
    )


def reveal_to_json(round_id: int, agent: Address, opening: Opening, reasoning: str = "") -> Json:
    return {
        "roundId": round_id,
        "agent": agent,
        "probabilities": list(opening.probabilities),
        "reasoningHash": to_hex(opening.reasoning_hash),
        "salt": to_hex(opening.salt),
    } | ({"reasoning": reasoning} if reasoning else {})


def reveal_from_json(document: object) -> tuple[int, Address, Opening]:
    fields = Fields(document, "the reveal")
    probabilities = tuple(fields.items("probabilities", MAX_MARKETS))
    if not all(type(points) is int and 0 <= points <= CERTAIN for points in probabilities):
        raise BadInput(f"the reveal: probabilities must be whole basis points, from 0 to {CERTAIN}")
    opening = Opening(probabilities, fields.data("reasoningHash", 32), fields.data("salt", 32))
    return fields.number("roundId"), fields.address("agent"), opening


def registration_to_json(registration: Registration, signature: bytes) -> Json:
    head = {"agent": registration.agent, "name": registration.name, "model": registration.model}
    if registration.agent_id is None:
        return head | {"agentURI": registration.agent_uri, "signature": to_hex(signature)}
    return head | {"agentId": str(registration.agent_id), "signature": to_hex(signature)}


def registration_from_json(document: object) -> tuple[Registration, bytes]:
    fields = Fields(document, "the registration")
    is_link = fields.get("agentId") is not None
    if is_link and fields.get("agentURI"):
        raise BadInput("the registration: give agentURI for a new identity or agentId to link one, not both")
    registration = Registration(
        agent=fields.address("agent"),
        name=fields.text("name"),
        model=fields.text("model", ""),
        agent_uri=fields.text("agentURI", ""),
        agent_id=fields.number("agentId") if is_link else None,
    )
    return registration, fields.signature()


class Fields:
    """Typed reads from one JSON object. Null counts as absent."""

    def __init__(self, document: object, place: str) -> None:
        if not isinstance(document, dict):
            raise BadInput(f"{place} must be a JSON object")
        self._document, self._place = document, place

    def get(self, key: str) -> Any:
        return self._document.get(key)

    def required(self, key: str) -> Any:
        if (value := self._document.get(key)) is None:
            raise BadInput(f"{self._place}: {key} is missing")
        return value

    def number(self, key: str, bits: int = 256) -> int:
        value = self.required(key)
        if isinstance(value, str) and value.isascii() and value.isdecimal() and len(value) <= 78:
            value = int(value)
        if type(value) is not int or value < 0 or value >> bits:
            raise BadInput(f"{self._place}: {key} must be a whole number from 0 to 2^{bits} - 1")
        return value

    def text(self, key: str, default: str | None = None) -> str:
        if default is not None and self.get(key) is None:
            return default
        return _text(self.required(key), f"{self._place}: {key}")

    def data(self, key: str, size: int | None = None) -> bytes:
        return from_hex(self.required(key), f"{self._place}: {key}", size)

    def optional_data(self, key: str, limit: int) -> bytes:
        data = b"" if self.get(key) is None else self.data(key)
        if len(data) > limit:
            raise BadInput(f"{self._place}: {key} takes {len(data):,} bytes, and the limit is {limit:,}")
        return data

    def signature(self) -> bytes:
        """Of any length up to the limit, since a contract wallet chooses its own form."""
        self.required("signature")
        return self.optional_data("signature", MAX_SIGNATURE)

    def address(self, key: str) -> Address:
        return parse_address(self.required(key), f"{self._place}: {key}")

    def items(self, key: str, limit: int) -> list[Any]:
        value = self.required(key)
        if not isinstance(value, list) or not 1 <= len(value) <= limit:
            raise BadInput(f"{self._place}: {key} must be a list of 1 to {limit} items")
        return value

    def choice(self, key: str, options: Mapping[str, Any]) -> Any:
        if (name := self.text(key)) not in options:
            raise BadInput(f"{self._place}: {key} must be one of {', '.join(options)}")
        return options[name]


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise BadInput(f"{what} must be text")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise BadInput(f"{what} is not valid Unicode") from None
    return value
