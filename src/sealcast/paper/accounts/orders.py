"""What is signed and hashed: a server's terms, orders, the entries of its log, and receipts."""

import re
from functools import cached_property, lru_cache
from operator import itemgetter
from struct import Struct
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from sealcast.paper.accounts import rules
from sealcast.paper.accounts.rules import Level
from sealcast.protocol.attestation import canonical_json
from sealcast.protocol.primitives import Address, address_word, keccak, to_hex, word
from sealcast.protocol.signing import Domain, recover_signer
from sealcast.protocol.wire_fields import HexAddress
from sealcast.support.files import check_version
from sealcast.support.models import Model

MAX_REASON = 1000
MAX_QUESTION = 1000
MAX_LEVELS = 50
ORDER_TYPE = (
    "PaperOrder(bytes32 terms,address account,string id,string action,string symbol,uint256 size,"
    "uint256 limit,uint256 stop,uint256 leverage,uint256 stop_loss,uint256 take_profit,uint256 expires,"
    "string reason)"
)
RECEIPT_TYPE = "PaperReceipt(bytes32 terms,uint256 sequence,bytes32 entry,bytes32 head)"
_ORDER, _RECEIPT = keccak(ORDER_TYPE.encode()), keccak(RECEIPT_TYPE.encode())

Action = Literal["buy", "sell", "long", "short", "close", "protect", "yes", "no", "cancel"]
STAKES = ("yes", "no")
_FUTURES = ("size", "leverage", "stop_loss", "take_profit")
_FIELDS_OF: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("buy", "sell"), ("size", "limit", "stop")),
    **dict.fromkeys(("long", "short"), _FUTURES),
    **dict.fromkeys(STAKES, ("size", "limit")),
    "protect": ("stop_loss", "take_profit"),
    "close": (),
    "cancel": (),
}
_NOT_FOR = {
    action: [name for name in (*_FUTURES, "limit", "stop") if name not in fields]
    for action, fields in _FIELDS_OF.items()
}
# The type's hash, the terms, the account, three hashed texts, seven numbers and the hashed reason.
_ENCODED = Struct(">" + "32s" * 6 + "24xQ" * 7 + "32s")
_NUMBERS = itemgetter("size", "limit", "stop", "leverage", "stop_loss", "take_profit", "expires")
_MARKET_ID = re.compile(r"0x[0-9a-f]{64}")


# Below 2^53, so that JavaScript reads it exactly.
Units = Annotated[int, Field(strict=True, ge=0, lt=2**53)]
Name = Annotated[str, StringConstraints(pattern="^[A-Za-z0-9_.:-]+$", max_length=66)]
HexHash = Annotated[str, StringConstraints(pattern=f"^{_MARKET_ID.pattern}$")]
HexSignature = Annotated[str, StringConstraints(pattern="^0x[0-9a-f]{130}$")]
_Phase = Annotated[int, Field(ge=1, lt=2**16)]
_Version = Annotated[int, Field(strict=True, ge=2, le=rules.VERSION)]
_SharePrice = Annotated[int, Field(strict=True, gt=0, lt=rules.UNIT)]
_Levels = Annotated[tuple[tuple[_SharePrice, Units], ...], Field(max_length=MAX_LEVELS)]


class PinnedFeed(Model):
    address: HexAddress
    phase: _Phase


class Terms(Model):
    """All that a replay needs besides the log. Its hash starts the chain, and every order signs it."""

    version: int = rules.VERSION
    chain_id: Units
    anchor: HexAddress
    server: HexAddress
    feeds: Annotated[dict[Name, PinnedFeed], Field(max_length=32)]
    resolver: HexAddress | None = None

    def check_known(self, what: object) -> None:
        if not 1 <= self.version <= rules.VERSION:
            check_version(self.version, rules.VERSION, what)

    @cached_property
    def hash(self) -> bytes:
        return keccak(canonical_json(self.model_dump(mode="json")))

    @cached_property
    def domain(self) -> Domain:
        return Domain(self.chain_id, self.anchor)


class Instruction(Model):
    """What to trade. Amounts are in units of 10^-8, and 0 is none.

    `symbol` is a coin, a market's id, or the id of the order to cancel. `size` is a quantity of the coin on
    spot, the margin of a future, or a stake.
    """

    # A replay reads millions of these, which `Settings` would slow down.
    model_config = ConfigDict(extra="forbid")

    action: Action
    symbol: Name
    size: Units = 0
    limit: Units = 0
    stop: Units = 0
    leverage: Annotated[int, Field(strict=True, ge=0, le=rules.MAX_LEVERAGE)] = 0
    stop_loss: Units = 0
    take_profit: Units = 0

    @model_validator(mode="after")
    def _check_fields_fit(self) -> Self:
        given = self.__dict__  # A model's attributes are several times slower to read.
        fields = _FIELDS_OF[action := given["action"]]
        for name in _NOT_FOR[action]:
            if given[name]:
                raise ValueError(f"an order to {action} takes no {name}")
        if "size" in fields and not given["size"]:
            raise ValueError(f"an order to {action} needs a size")
        if "size" in fields and "stop" not in fields and given["size"] < rules.SMALLEST:
            raise ValueError(f"a margin or a stake must be at least {rules.as_text(rules.SMALLEST)} mUSD")
        if given["limit"] and given["stop"]:
            raise ValueError("an order has a limit or a stop, not both")
        if "leverage" in fields and not given["leverage"]:
            raise ValueError(f"leverage must be from 1 to {rules.MAX_LEVERAGE}")
        if action in STAKES and not _MARKET_ID.fullmatch(self.symbol):
            raise ValueError("symbol must be a market's id: 0x and 64 hex digits in lower case")
        if action in STAKES and self.limit >= rules.UNIT:
            raise ValueError("limit is the most to pay for a share, so it must be below 1")
        return self


class Order(Instruction):
    account: HexAddress
    id: Name  # the account's own choice, and good for one order
    expires: Units  # the order lapses unless it is anchored by this time
    reason: Annotated[str, Field(max_length=MAX_REASON)] = ""

    def digest(self, terms: Terms) -> bytes:
        return terms.domain.digest(
            _ENCODED.pack(
                _ORDER,
                terms.hash,
                address_word(self.account),
                keccak(self.id.encode()),
                _word_hash(self.action),
                _word_hash(self.symbol),
                *_NUMBERS(self.__dict__),
                _word_hash(self.reason),
            )
        )

    def repeats(self, other: "Order") -> bool:
        """A client that signs an order again gives it a later expiry."""
        return self == other.model_copy(update={"expires": self.expires})


@lru_cache(maxsize=1024)
def _word_hash(text: str) -> bytes:
    return keccak(text.encode())


class Book(Model):
    """The best levels of a market's order book for YES, as the server read them."""

    question: Annotated[str, Field(max_length=MAX_QUESTION)]
    time: Units
    bids: _Levels
    asks: _Levels

    def offers(self, side: str) -> tuple[Level, ...]:
        """A bid for YES is an offer of NO."""
        return self.asks if side == "yes" else tuple((rules.UNIT - price, size) for price, size in self.bids)

    def mark(self, market: str) -> "Mark":
        yes = max((price for price, _ in self.bids), default=0)
        no = max((rules.UNIT - price for price, _ in self.asks), default=0)
        return Mark(market=market, time=self.time, yes=yes, no=no)


class Mark(Model):
    """What a share of each side would sell for: its best bid, or 0 if there is none."""

    market: HexHash
    time: Units
    yes: Annotated[Units, Field(lt=rules.UNIT)]
    no: Annotated[Units, Field(lt=rules.UNIT)]


class NewPhase(Model):
    """Chainlink has replaced the aggregator behind the coin's feed."""

    coin: Name
    phase: _Phase


class Settlement(Model):
    market: HexHash
    outcome: Literal["yes", "no", "split"]


class Entry(Model):
    """A line of the log: a signed order, with the order book if it is a stake, or news from the server."""

    order: Order | None = None
    signature: HexSignature | None = None
    book: Book | None = None
    settlement: Settlement | None = None
    mark: Mark | None = None
    phase: NewPhase | None = None
    rules: _Version | None = None  # in force from here on

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        order = self.order
        news = (self.settlement, self.mark, self.phase, self.rules)
        if news.count(None) != 3 + (order is not None) or (order is None) != (self.signature is None):
            raise ValueError("an entry is a signed order, a settlement, a mark, a phase or rules")
        if (order is not None and order.action in STAKES) != (self.book is not None):
            raise ValueError("a stake comes with an order book, and nothing else does")
        return self

    @property
    def key(self) -> tuple[str, str]:
        """What no two entries of a log share."""
        if self.order:
            return self.order.account, self.order.id
        if self.settlement:
            return "settlement", self.settlement.market
        if self.mark:
            return "mark", f"{self.mark.market} {self.mark.time}"
        if self.phase:
            return "phase", f"{self.phase.coin} {self.phase.phase}"
        return "rules", str(self.rules)

    def line(self) -> bytes:
        return self.model_dump_json(exclude_defaults=True).encode()

    def is_signed(self, terms: Terms) -> bool:
        if self.order is None or self.signature is None:
            return True
        return (
            recover_signer(self.order.digest(terms), bytes.fromhex(self.signature[2:])) == self.order.account
        )


def next_head(head: bytes, line: bytes) -> bytes:
    """The chain is over each line's exact bytes, so nobody needs to write JSON the same way."""
    return keccak(head + keccak(line))


class Receipt(Model):
    """The server's promise that `entry` is line `sequence` of its log, counted from 1."""

    terms: HexHash
    sequence: Annotated[Units, Field(ge=1)]
    entry: Annotated[str, Field(max_length=100_000)]
    head: HexHash
    signature: HexSignature

    @staticmethod
    def digest(domain: Domain, terms_hash: bytes, sequence: int, line: bytes, head: bytes) -> bytes:
        return domain.digest(_RECEIPT + terms_hash + word(sequence) + keccak(line) + head)

    def signer(self, domain: Domain) -> Address | None:
        terms, head, signature = (bytes.fromhex(each[2:]) for each in (self.terms, self.head, self.signature))
        return recover_signer(self.digest(domain, terms, self.sequence, self.entry.encode(), head), signature)

    def is_signed(self, terms: Terms) -> bool:
        return self.terms == to_hex(terms.hash) and self.signer(terms.domain) == terms.server
