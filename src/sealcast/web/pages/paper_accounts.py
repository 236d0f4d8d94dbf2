"""The pages of live paper accounts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sealcast.paper.accounts.documents import AccountsBoard, Constants
from sealcast.paper.accounts.exchange import Exchange
from sealcast.paper.ranking import DEFAULT_WINDOW
from sealcast.paper.ranking.board import RankedTrader
from sealcast.protocol.primitives import Address, parse_address
from sealcast.support.problems import Problem
from sealcast.support.text import shorten
from sealcast.web import commands
from sealcast.web.board import PAGE_SIZE, paged
from sealcast.web.pages.visit import Context, Visit, number
from sealcast.web.problems import Loading, NotFound
from sealcast.web.search import matcher, searchable


class _Listed(NamedTuple):
    rank: int
    name: str
    row: RankedTrader

    def to_json(self) -> Context:
        return self.row.model_dump(mode="json") | {"rank": self.rank, "name": self.name}


def accounts(visit: Visit, window: str = DEFAULT_WINDOW, q: str = "", page: str = "1") -> Context:
    with _exchange_of(visit) as exchange:
        board = exchange.board(window)
    listed = found = _listed(visit, board)
    if q.strip():
        matches = matcher(q)
        found = [each for each in listed if matches(searchable(f"{each.name} {each.row.address}"))]
    shown = paged("agents", found, number(page), PAGE_SIZE, _Listed.to_json)
    return {
        "board": board.model_dump(mode="json", exclude={"agents"}) | shown,
        "account_count": len(listed),
        "left_out": len(board.agents) - len(listed),
        "cautions": board.cautions,
        "constants": Constants(),
        "commands": commands.for_traders(visit.dashboard.settings),
        "href_of": lambda trader: visit.link("account", address=trader["address"], window=window),
        "query": q,
        "data": visit.link("api.accounts", window=window),
    }


def account(visit: Visit, address: str, window: str = DEFAULT_WINDOW) -> Context:
    """`address` may also be a name that one trader has."""
    with _exchange_of(visit) as exchange:
        listed = _listed(visit, exchange.board(window))
        statement = exchange.statement(_address_of(address, listed))
    own = next((each for each in listed if each.row.address == statement.address), None)
    league = visit.state.league
    return {
        "account": statement,
        "owner": {"name": _namer(visit)(statement.address), "address": statement.address},
        "standing": own and own.to_json(),
        "account_count": len(listed),
        "window": window,
        "has_forecasts": league and league.has_entered(statement.address),
        "data": visit.link("api.account", address=statement.address),
    }


def _listed(visit: Visit, board: AccountsBoard) -> list[_Listed]:
    """As on the leaderboard, a league of members shows nobody else. The log, and so the API, keeps them."""
    members, name_of = visit.dashboard.settings.members, _namer(visit)
    present = members() if members else None
    rows = [row for row in board.agents if present is None or row.address in present]
    return [_Listed(rank, name_of(row.address or ""), row) for rank, row in enumerate(rows, 1)]


def _namer(visit: Visit) -> Callable[[Address], str]:
    return visit.state.league.history.name_of if visit.state.league else str


def _address_of(text: str, listed: list[_Listed]) -> Address:
    if text.lower().startswith("0x"):
        return parse_address(text)
    wanted = searchable(text)
    named = [each.row.address for each in listed if searchable(each.name) == wanted]
    if len(named) != 1:
        raise NotFound(f"{len(named) or 'no'} accounts have the name {shorten(text)!r}")
    return parse_address(named[0] or "")


@contextmanager
def _exchange_of(visit: Visit) -> Iterator[Exchange]:
    if (exchange := visit.dashboard.settings.accounts) is None:
        raise NotFound("this league has no live paper accounts")
    try:
        yield exchange
    except Problem:
        raise Loading("The accounts are being replayed from their log.") from None
