"""The one rule that turns an order book into a price."""

from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

from sealcast.protocol.scores import to_basis_points
from sealcast.support.files import parse_json

# Past this spread Polymarket's own site stops showing the midpoint.
WIDEST_SPREAD = 0.10
NO_BOOK = 404


@dataclass(frozen=True, slots=True)
class Quote:
    """The best levels of a book. `time` is the book's own timestamp, in seconds."""

    bid: Decimal | None
    ask: Decimal | None
    time: int | None = None

    def flaw(self, max_spread: float) -> str | None:
        """Why the midpoint cannot serve as a price, or None if it can."""
        if self.bid is None or self.ask is None:
            return "no ask" if self.bid is not None else "no bid" if self.ask is not None else "no bid or ask"
        if self.bid > self.ask:
            return f"crossed book (bid {self.bid}, ask {self.ask})"
        if self.ask - self.bid > Decimal(str(max_spread)):
            return f"spread {self.ask - self.bid} is above {max_spread:g}"
        return None

    @property
    def mid(self) -> Decimal:
        assert self.bid is not None and self.ask is not None
        return (self.bid + self.ask) / 2


@dataclass(frozen=True, slots=True)
class BookReply:
    """What the CLOB said about one token: its book, or that it has none."""

    status: int
    body: str

    def quote(self, token_id: int) -> Quote:
        """Raises `ValueError` unless this is that token's book, or says that there is none."""
        if self.status == NO_BOOK and "orderbook" in self.body.lower():
            return Quote(None, None)
        try:
            book = parse_json(self.body) if self.status == 200 else {}
            is_ours = book["asset_id"] == str(token_id)
            # The docs and the service disagree on which end of a list is best.
            bid, ask = max(_prices(book["bids"]), default=None), min(_prices(book["asks"]), default=None)
        except (KeyError, TypeError, ValueError):
            raise ValueError(f"HTTP {self.status} with no order book") from None
        if not is_ours:
            raise ValueError("the book of another token")
        stamp = str(book.get("timestamp"))
        return Quote(bid, ask, int(stamp) // 1000 if stamp.isdecimal() and len(stamp) < 20 else None)

    def price(self, token_id: int, max_spread: float) -> int | str:
        """The mid-price in basis points, or why there is none."""
        quote = self.quote(token_id)
        return quote.flaw(max_spread) or to_basis_points(quote.mid)


def number_of(value: object) -> Decimal | None:
    """Polymarket writes numbers both bare and as text."""
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return None
    return number if number.is_finite() and abs(number.adjusted()) < 30 else None


def _prices(levels: Any) -> list[Decimal]:
    prices = []
    for level in levels or []:
        price, size = number_of(level["price"]), number_of(level["size"])
        if price is None or size is None or not 0 <= price <= 1:
            raise ValueError
        if size > 0:
            prices.append(price)
    return prices
