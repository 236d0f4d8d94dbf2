"""Live paper accounts as text."""

from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from sealcast.cli.render.output import note, print_table, say
from sealcast.cli.render.paper import print_ranking
from sealcast.support.text import count_of, shorten

if TYPE_CHECKING:
    from sealcast.paper.accounts.documents import AccountEvent, AccountsBoard, Quote, Statement
    from sealcast.paper.accounts.verify import AccountsCheck

_EVENTS = 20
_NOT_CHAINLINK = (
    "These prices are not Chainlink's: they are simulated, or whoever runs the feeds chooses them."
)


def print_quote(quote: "Quote") -> None:
    liquidation = f", liquidated at {quote.liquidation_price}" if quote.liquidation_price else ""
    say(f"{quote.quantity} at {quote.price}, with a fee of {quote.fee} mUSD{liquidation}, at {quote.time}")


def print_statement(statement: "Statement") -> None:
    cash, equity = _money(statement.cash), _money(statement.equity)
    say(f"{statement.address} as of {statement.as_of}: {cash} mUSD in cash, {equity} with its positions")
    if not statement.chainlink_prices:
        say(_NOT_CHAINLINK)
    if statement.positions:
        say()
        rows = [
            [
                *(each.venue, each.side, shorten(each.question or each.symbol, 50), each.quantity, each.mark),
                *(_money(each.paid), _money(each.open_pnl, "+")),
                *map(_money, (each.liquidation_price, each.stop_loss, each.take_profit)),
            ]
            for each in statement.positions
        ]
        headers = ["venue", "side", "in", "quantity", "mark", "paid", "open PnL"]
        print_table([*headers, "liquidation", "stop-loss", "take-profit"], rows, left={"venue", "side", "in"})
    for title, orders in (("Waiting", statement.waiting), ("Not anchored yet", statement.unanchored)):
        for order in orders:
            say(f"{title}: {order.id}, {order.text}")
    if statement.events:
        say()
        print_events(statement.events[:_EVENTS])


def print_events(events: Sequence["AccountEvent"]) -> None:
    rows = [
        [
            *(each.time, shorten(each.order.id, 20), each.order.text, each.outcome, each.price or "-"),
            *(
                _money(each.fee),
                _money(each.pnl, "+"),
                each.note or shorten(each.order.reason or each.question or "", 50),
            ),
        ]
        for each in events
    ]
    headers = ["time", "id", "order", "outcome", "price", "fee", "PnL", "note"]
    print_table(headers, rows, left={"time", "id", "order", "outcome", "note"})


def print_board(board: "AccountsBoard") -> None:
    active = f"Active in the last five minutes: {count_of(len(board.active), 'account')}."
    print_ranking(
        board, "Live paper accounts", active if board.chainlink_prices else f"{active} {_NOT_CHAINLINK}"
    )
    for caution in board.cautions:
        say(caution)


def print_check(check: "AccountsCheck") -> None:
    if check.board and check.board.agents:
        print_board(check.board)
        say()
    for title, lines in (("FAILED", check.failures), ("Unchecked", check.unchecked), ("Note", check.notes)):
        for line in lines:
            note(f"{title}: {line}")
    verdict = "Verified" if check.verified else "NOT verified"
    say(
        f"{verdict}: the accounts of {check.server}, from {count_of(check.entries, 'entry', 'entries')}, "
        f"{count_of(check.anchors, 'anchor')} and {count_of(check.receipts, 'receipt')}."
    )


def _money(amount: str | None, sign: str = "") -> str:
    return "-" if amount is None else f"{Decimal(amount):{sign},.2f}"
