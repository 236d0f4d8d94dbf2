"""Reads one of Gamma's market objects. Any field may be absent, null or of another type."""

import contextlib
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from sealcast.chain.networks import POLYGON
from sealcast.contracts.resolver import BINARY_MODULE, NEG_RISK_MODULE, condition_id, module_of
from sealcast.errors import BadInput
from sealcast.protocol.primitives import ZERO_ADDRESS, ZERO_HASH, Address, from_hex, parse_address, word
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import Market, MarketStatus
from sealcast.support.files import parse_json
from sealcast.support.text import encodable, shorten
from sealcast.support.times import parse_iso_time
from sealcast.venues.polymarket.order_books import Quote, number_of
from sealcast.venues.venue import Candidate

# A market's category is the first of these among its tags.
CATEGORIES = (
    *("sports", "crypto", "weather", "geopolitics", "politics", "economy", "finance", "business"),
    *("tech", "science", "pop-culture", "world"),
)
OTHER = "other"
MAX_QUESTION = 500
MAX_LABEL = 100
MAX_RULES = 50_000


@dataclass(frozen=True, slots=True)
class Listing(Candidate):
    """A candidate with what else Gamma says of it. With a market, `reason` says why that is not trading."""

    key: str = ""  # Gamma's id
    quote: Quote = Quote(None, None)  # noqa: RUF009
    starts: int | None = None  # of the match, or of the period that the market is about
    siblings: str = ""  # the same for a group of neg-risk markets, of which at most one comes true
    liquidity: Decimal | None = None
    event_title: str = ""
    volume: int = 0
    is_elsewhere: bool = False  # whether it settles in a system or a module that we cannot read
    payout: MarketStatus | None = None  # of a closed market, if its last prices say YES or NO


class _SettlesElsewhere(ValueError):
    pass


def read_listing(fields: Any) -> Listing:
    fields = fields if isinstance(fields, dict) else {}
    key, question = str(fields.get("id") or fields.get("conditionId") or ""), _text(fields.get("question"))
    try:
        market = _market(fields, question)
    except ValueError as error:
        reason, is_elsewhere = _trading_flaw(fields) or str(error), isinstance(error, _SettlesElsewhere)
        return Listing(question, None, reason, key, volume=_volume(fields), is_elsewhere=is_elsewhere)
    return Listing(
        key=key,
        question=question,
        market=market,
        reason=_trading_flaw(fields),
        quote=Quote(_level(fields.get("bestBid")), _level(fields.get("bestAsk"))),
        starts=_time(fields.get("gameStartTime")) or _time(fields.get("eventStartTime")),
        siblings=_siblings(fields),
        volume=market.volume,
        payout=_payout(fields) if fields.get("closed") else None,
        liquidity=number_of(fields.get("liquidityNum")),
        event_title=next((_text(each.get("title")) for each in _objects(fields.get("events"))), "")[
            :MAX_LABEL
        ],
    )


def _market(fields: dict[str, Any], question: str) -> Market:
    labels, rules = [_text(label) for label in _list(fields.get("outcomes"))], fields.get("description")
    rules = encodable(rules) if isinstance(rules, str) else ""
    if not question:
        raise ValueError("no question")
    if len(labels) != 2 or not all(labels) or labels[0] == labels[1]:
        raise ValueError("not a market with two outcomes")
    if [label.lower() for label in labels] == ["no", "yes"]:
        raise ValueError("lists No first, so its payout order is in doubt")
    if len(question) > MAX_QUESTION or max(map(len, labels)) > MAX_LABEL or len(rules) > MAX_RULES:
        raise ValueError("its text is too long")
    if (end := _time(fields.get("endDate"))) is None:
        raise ValueError("no end date")
    market_id, token_id = _ids(fields)
    oracle, question_id = _oracle(fields, market_id)
    return Market(
        id=market_id,
        question=question,
        end=end,
        outcomes=(labels[0], labels[1]),
        category=_category(fields),
        event=_event(fields),
        volume=_volume(fields),
        token_id=token_id,
        oracle=oracle,
        question_id=question_id,
        rules_hash=text_hash(rules),
        rules=rules,
    )


def _volume(fields: dict[str, Any]) -> int:
    volume = number_of(fields.get("volumeNum")) or number_of(fields.get("volume")) or 0
    return min(max(int(volume), 0), 2**64 - 1)


def _payout(fields: dict[str, Any]) -> MarketStatus | None:
    prices = [number_of(each) for each in _list(fields.get("outcomePrices"))]
    return MarketStatus.YES if prices == [1, 0] else MarketStatus.NO if prices == [0, 1] else None


def _ids(fields: dict[str, Any]) -> tuple[bytes, int]:
    """The id that the resolver knows, and the first outcome's token.

    A listing can carry the ids of both settlement systems, so its `version` says which to use.
    """
    version = fields.get("version") or "v1"
    if version not in ("v1", "v2"):
        raise _SettlesElsewhere(f"settles in an unknown system, {shorten(str(version), 20)}")
    texts = [str(token) for token in _list(fields.get("positionIds" if version == "v2" else "clobTokenIds"))]
    tokens = [int(text) for text in texts if text.isdecimal() and len(text) < 80]
    if len(texts) != 2 or len(tokens) != 2 or not all(0 < token < 2**256 for token in tokens):
        raise ValueError("no token ids")
    if version == "v2":
        if not module_of(word(tokens[0])) or tokens[1] != tokens[0] + 1:
            flaw = ValueError if word(tokens[0])[0] in (BINARY_MODULE, NEG_RISK_MODULE) else _SettlesElsewhere
            raise flaw("its position ids are not the YES and NO of a binary or neg-risk market")
        return word(tokens[0]), tokens[0]
    try:
        return from_hex(fields.get("conditionId"), "conditionId", 32), tokens[0]
    except BadInput:
        raise ValueError("no condition id") from None


def _oracle(fields: dict[str, Any], market_id: bytes) -> tuple[Address, bytes]:
    """The oracle and question id from which the market's id derives, or zeros if none is found.

    Gamma's `resolvedBy` is not enough: for a neg-risk market it names another contract.
    """
    with contextlib.suppress(BadInput):
        question_id = from_hex(fields.get("questionID"), "questionID", 32)
        for oracle in (*POLYGON.polymarket_oracles, _text(fields.get("resolvedBy")).lower()):
            if condition_id(address := parse_address(oracle), question_id) == market_id:
                return address, question_id
    return ZERO_ADDRESS, ZERO_HASH


def _trading_flaw(fields: dict[str, Any]) -> str | None:
    if fields.get("closed") or fields.get("archived"):
        return "closed"
    if fields.get("active") is False:
        return "not active"
    if fields.get("negRiskOther"):
        return "stands for Other, whose meaning changes as outcomes are added"
    if status := _text(fields.get("umaResolutionStatus")):
        return f"its resolution is {shorten(status, 20)}"
    if fields.get("resolutionStatus") == "resolved":
        return "its resolution is resolved"
    if fields.get("acceptingOrders") is False or fields.get("enableOrderBook") is False:
        return "not accepting orders"
    return None


def _category(fields: dict[str, Any]) -> str:
    tagged = [fields, *_objects(fields.get("events"))]
    slugs = {_text(tag.get("slug")).lower() for each in tagged for tag in _objects(each.get("tags"))}
    slugs.add(_text(fields.get("category")).lower())
    return next((name for name in CATEGORIES if name in slugs), OTHER)


def _event(fields: dict[str, Any]) -> str:
    names = [event.get("slug") for event in _objects(fields.get("events"))]
    names += [_text(fields.get("negRiskMarketID")).lower()[:18], fields.get("slug")]
    return next(filter(None, map(_text, names)), "")[:MAX_LABEL]


def _siblings(fields: dict[str, Any]) -> str:
    """V2's neg-risk markets share an event id instead."""
    in_v2 = fields.get("onchainEventId") if fields.get("negRisk") else None
    return _text(fields.get("negRiskMarketID") or in_v2).lower()


def _list(value: object) -> list[Any]:
    """Gamma writes some lists as JSON inside a string."""
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            value = parse_json(value)
    return value if isinstance(value, list) else []


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in _list(value) if isinstance(item, dict)]


def _text(value: object) -> str:
    return encodable(value).strip() if isinstance(value, str) else ""


def _level(value: object) -> Decimal | None:
    """Gamma fills an empty side with 0 or 1."""
    number = number_of(value)
    return number if number is not None and 0 < number < 1 else None


def _time(value: object) -> int | None:
    try:
        seconds = int(parse_iso_time(_text(value)))
    except ValueError:
        return None
    return seconds if 0 < seconds < 2**37 else None
