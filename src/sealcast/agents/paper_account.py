"""An agent's live paper account, for Python, the command line and MCP alike."""

import os
import secrets
import time
from decimal import Decimal, InvalidOperation
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from sealcast.agents.entry.home import Home, find_keystore, own_address
from sealcast.agents.entry.running_dev import default_dev, dev_to_join
from sealcast.agents.entry.sign_in import SignIn
from sealcast.errors import BadInput, SealcastError
from sealcast.paper.accounts import rules
from sealcast.paper.accounts.client import PaperClient
from sealcast.paper.accounts.documents import AccountEvent, AccountsBoard, Quote, Statement
from sealcast.paper.accounts.orders import STAKES, Entry, Instruction, Order, Receipt
from sealcast.paper.money import EXACT
from sealcast.paper.ranking import DEFAULT_WINDOW, PAPER_V1
from sealcast.protocol.primitives import Address, parse_address
from sealcast.support.files import read_json, write_atomically
from sealcast.support.models import validated
from sealcast.support.text import shorten
from sealcast.support.times import parse_iso_time

URL_VARIABLE = "SEALCAST_PAPER"
RECEIPTS_FOLDER = "paper-receipts"
_POLL_SECONDS = 0.5

Amount = Decimal | float | str | None


class PaperAccount:
    """By default it trades at the league that `sealcast agent init` joined, with that agent's key."""

    def __init__(
        self, url: str | None = None, *, home: Path | str | None = None, keystore: Path | str | None = None
    ) -> None:
        self._home, self._keystore = Home(home), Path(keystore) if keystore else None
        self._sign_in = SignIn.of_agent(self._home, self._keystore)
        self._client = PaperClient(url or usual_url(self._home), self._sign_in.connect)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._client.close()

    @property
    def _key(self) -> bytes:
        return self._sign_in.key()

    @cached_property
    def address(self) -> Address:
        return own_address(find_keystore(self._home, self._keystore), self._sign_in.key)

    def quote(self, action: str, symbol: str, size: Amount = None, **levels: Amount) -> Quote:
        """Takes what `order` takes, and needs no key."""
        return self._client.quote(validated(Instruction, _fields(action, symbol, size, levels), "the order"))

    def order(
        self,
        action: str,
        symbol: str,
        size: Amount = None,
        *,
        reason: str = "",
        id: str | None = None,
        **levels: Amount,
    ) -> Receipt:
        """`levels` are `limit`, `stop`, `leverage`, `stop_loss` and `take_profit`.

        With the same `id` it can be repeated safely. The receipt is also saved in the agent's folder.
        """
        own = {"account": self.address, "id": id or secrets.token_hex(8), "reason": reason, "expires": 0}
        order = validated(Order, _fields(action, symbol, size, levels) | own, "the order")
        # The key comes first, or the order could expire while somebody types the password.
        key, info = self._key, self._client.info()
        order = order.model_copy(update={"expires": int(parse_iso_time(info.time)) + rules.GOOD_FOR})
        receipt = self._client.place(info.terms, key, order)
        name = f"{receipt.terms[2:14]}-{receipt.sequence}-{receipt.head[2:10]}.json"
        write_atomically(self._home.folder / RECEIPTS_FOLDER / name, receipt.model_dump_json().encode())
        return receipt

    def wait(self, receipt: Receipt, seconds: float = rules.GOOD_FOR) -> AccountEvent | None:
        """What became of the order, or None once one with a limit or a stop is anchored and waiting."""
        order, give_up = order_of(receipt), time.monotonic() + seconds
        while True:
            statement = self.statement()
            if events := [event for event in statement.events if event.order.id == order.id]:
                return events[-1]
            if (order.limit or order.stop) and any(each.id == order.id for each in statement.waiting):
                return None
            if time.monotonic() > give_up:
                raise SealcastError(f"order {order.id} was taken, but has not filled within {seconds:g} s")
            time.sleep(_POLL_SECONDS)

    def statement(self, address: str | None = None) -> Statement:
        return self._client.statement(parse_address(address) if address else self.address)

    def board(self, window: str = DEFAULT_WINDOW, contract: str = PAPER_V1) -> AccountsBoard:
        return self._client.board(window, contract)


def usual_url(home: Home) -> str:
    if url := os.environ.get(URL_VARIABLE):
        return url
    profile = home.profile()
    dev = dev_to_join(home) if profile else default_dev(home)
    if dev and (profile is None or dev.relayer in profile.relayers):
        return dev.dashboard
    if profile and profile.relayers:
        return profile.relayers[0]
    raise BadInput(
        f"name the accounts' server with --url or {URL_VARIABLE}, or run `sealcast agent init URL`"
    )


def order_of(receipt: Receipt) -> Order:
    order = Entry.model_validate_json(receipt.entry).order
    assert order
    return order


def read_receipts(place: Path) -> list[Receipt]:
    """From a file, or a folder of them."""
    paths = sorted(place.glob("*.json")) if place.is_dir() else [place]
    return [validated(Receipt, read_json(path), path) for path in paths]


def _fields(action: str, symbol: str, size: Amount, levels: dict[str, Amount]) -> dict[str, Any]:
    action = action.lower()
    given = {name: value for name, value in {"size": size, **levels}.items() if value is not None}
    fields = {name: _units(name, value) for name, value in given.items()}
    if action in ("long", "short"):
        fields.setdefault("leverage", 1)
    symbol = symbol if action == "cancel" else symbol.lower() if action in STAKES else symbol.upper()
    return {"action": action, "symbol": symbol, **fields}


def _units(name: str, value: Amount) -> int:
    places, largest = (0, rules.MAX_LEVERAGE) if name == "leverage" else (rules.PLACES, 90_000_000)
    try:
        # A float that was computed, such as price * 0.95, has more decimals than anybody meant.
        number = Decimal(str(round(value, rules.PLACES) if isinstance(value, float) else value))
        if 0 < number <= largest and (units := number.scaleb(places, EXACT)) == int(units):
            return int(units)
    except InvalidOperation:
        pass
    form = f"a number with at most {places} decimals" if places else "a whole number"
    raise BadInput(f"{name} must be {form}, above 0 and at most {largest:,}, not {shorten(str(value))}")
