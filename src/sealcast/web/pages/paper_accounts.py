"""The pages of live paper accounts."""

from collections.abc import Iterator
from contextlib import contextmanager

from sealcast.paper.accounts.documents import Constants
from sealcast.paper.accounts.exchange import Exchange
from sealcast.paper.ranking import DEFAULT_WINDOW
from sealcast.protocol.primitives import parse_address
from sealcast.support.problems import Problem
from sealcast.web import commands
from sealcast.web.board import PAGE_SIZE, paged
from sealcast.web.pages.visit import Context, Visit, number
from sealcast.web.problems import Loading, NotFound


def accounts(visit: Visit, window: str = DEFAULT_WINDOW, page: str = "1") -> Context:
    with _exchange_of(visit) as exchange:
        board = exchange.board(window)
    shown = paged(
        "agents", board.agents, number(page), PAGE_SIZE, lambda agent: agent.model_dump(mode="json")
    )
    return {
        "board": board.model_dump(mode="json", exclude={"agents"}) | shown,
        "cautions": board.cautions,
        "constants": Constants(),
        "commands": commands.for_traders(visit.dashboard.settings),
        "href_of": lambda trader: visit.link("account", address=trader["address"]),
        "data": visit.link("api.accounts", window=window),
    }


def account(visit: Visit, address: str) -> Context:
    with _exchange_of(visit) as exchange:
        statement = exchange.statement(parse_address(address))
    return {"account": statement, "data": visit.link("api.account", address=statement.address)}


@contextmanager
def _exchange_of(visit: Visit) -> Iterator[Exchange]:
    if (exchange := visit.dashboard.settings.accounts) is None:
        raise NotFound("this league has no live paper accounts")
    try:
        yield exchange
    except Problem:
        raise Loading("The accounts are being replayed from their log.") from None
