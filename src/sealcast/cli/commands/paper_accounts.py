"""The actions of `sealcast paper` for live accounts: serve, order, account, and verify for a URL."""

import argparse
import contextlib
import gc
import os
import shlex
import sys
import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.agent import add_home
from sealcast.cli.options.common import PORT, AddAction, add_keystore, add_trusted_proxy, number, seconds
from sealcast.cli.options.paying import add_database, add_fees, database_of
from sealcast.cli.options.source import add_rpc, flags_of, service_config
from sealcast.cli.options.venue import add_polymarket
from sealcast.cli.render import paper_accounts as output
from sealcast.cli.render.output import note, print_json, program, say
from sealcast.errors import BadInput
from sealcast.league.source import Source
from sealcast.paper.ranking import CONTRACTS, DEFAULT_WINDOW, PAPER_V1
from sealcast.scoring.ranking import WINDOWS
from sealcast.support.logs import add_logging, start_logging
from sealcast.support.service import LOOPBACK, listen, serving

if TYPE_CHECKING:
    from sealcast.agents.paper_account import PaperAccount
    from sealcast.protocol.primitives import Address

_LEVELS = {
    "limit": "buy at this price or less, or sell at it or more; for a stake, the most to pay for a share",
    "stop": "buy once the price has risen to this, or sell once it has fallen to it",
    "leverage": "of a future, from 1 to 20 (default: 1)",
    "stop_loss": "close the future once the price has moved against it to this",
    "take_profit": "close the future once the price has moved its way to this",
}


def configure(action: AddAction) -> None:
    order = action("order", _order, "trade in your live paper account")
    order.add_argument(
        "trade", metavar="ACTION", help="buy, sell; long, short, protect, close; yes, no; cancel"
    )
    order.add_argument(
        "symbol", metavar="SYMBOL", help="a coin, a prediction market's id, or the id of the order to cancel"
    )
    order.add_argument(
        "size", nargs="?", metavar="SIZE", help="coins to buy or sell; a future's margin or a stake, in mUSD"
    )
    for name, meaning in _LEVELS.items():
        order.add_argument(
            f"--{name.replace('_', '-')}", metavar="N" if name == "leverage" else "PRICE", help=meaning
        )
    order.add_argument("--reason", default="", metavar="TEXT", help="why; it is public")
    order.add_argument("--id", help="your own name for the order, which makes it safe to repeat")
    order.add_argument(
        "--quote", action="store_true", help="show what it would get now; sign and send nothing"
    )
    order.add_argument(
        "--wait", action="store_true", help="wait until it fills, or starts to wait for its level"
    )
    _add_connection(order)

    account = action("account", _account, "show a live paper account, or rank them all")
    account.add_argument("address", nargs="?", metavar="ADDRESS", help="default: your own")
    account.add_argument("--board", action="store_true", help="rank every account")
    account.add_argument(
        "--window",
        type=str.lower,
        choices=WINDOWS,
        default=DEFAULT_WINDOW,
        help="with --board (default: %(default)s)",
    )
    add_contract(account, PAPER_V1)
    _add_connection(account)

    serve = action("serve", _serve, "run live paper accounts")
    add_rpc(serve)
    add_keystore(serve)
    add_fees(serve)
    serve.add_argument(
        "--feed",
        action="append",
        metavar="COIN=ADDRESS",
        help="a Chainlink feed; repeat it for more (default: Polygon's four)",
    )
    serve.add_argument(
        "--resolver",
        metavar="ADDRESS",
        help="a league's resolver, without which there are no prediction markets",
    )
    add_polymarket(serve)
    add_database(serve, "paper")
    serve.add_argument("--host", default=LOOPBACK, help=f"the address to listen on (default: {LOOPBACK})")
    serve.add_argument("--port", type=PORT, default=8602, help="0 is any free one (default: 8602)")
    serve.add_argument(
        "--anchor-every",
        type=seconds(1, 120),
        metavar="SECONDS",
        help="between anchors, while orders wait (default: 30, or half a second on a local chain)",
    )
    serve.add_argument(
        "--daily-cap",
        type=number(1e-9, 1e9),
        metavar="POL",
        help="take no orders once anchors have cost this much in 24 hours (default: 20)",
    )
    rate = number(0.01, 1e6)
    serve.add_argument(
        "--rate", type=rate, metavar="N", help="requests a second from one client (default: 20)"
    )
    serve.add_argument(
        "--order-rate", type=rate, metavar="N", help="orders a second from one account (default: 1)"
    )
    serve.add_argument("--allowlist", type=Path, metavar="FILE", help="only the addresses in it may trade")
    add_trusted_proxy(serve)
    add_logging(serve)


def add_contract(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--contract",
        type=str.lower,
        choices=CONTRACTS,
        default=default,
        help=f"the ranking's rules; open losses count only in {PAPER_V1} (default: {default})",
    )


def add_verifying(parser: argparse.ArgumentParser) -> None:
    add_rpc(parser)
    parser.add_argument(
        "--receipts",
        type=Path,
        metavar="FILE_OR_DIR",
        help="with a URL: receipts that the log must hold (default: those in your agent's folder)",
    )
    add_home(parser)


def _add_connection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--url", help="the server (default: $SEALCAST_PAPER, else the league that you joined)"
    )
    parser.add_argument("--keystore", type=Path, metavar="FILE", help="encrypted key (default: your agent's)")
    add_home(parser)


def _connect(arguments: argparse.Namespace) -> "PaperAccount":
    from sealcast.agents.paper_account import PaperAccount

    return PaperAccount(arguments.url, home=arguments.home, keystore=arguments.keystore)


def _order(arguments: argparse.Namespace) -> int:
    from sealcast.agents.paper_account import order_of

    words = (arguments.trade, arguments.symbol, arguments.size)
    levels = {name: getattr(arguments, name) for name in _LEVELS}
    with _connect(arguments) as account:
        if arguments.quote:
            quote = account.quote(*words, **levels)
            if arguments.json:
                print_json(quote.model_dump())
            else:
                output.print_quote(quote)
            return 0
        receipt = account.order(*words, reason=arguments.reason, id=arguments.id, **levels)
        order_id = order_of(receipt).id
        (note if arguments.json else say)(f"Order {order_id} is entry {receipt.sequence:,} of the log.")
        event = account.wait(receipt) if arguments.wait else None
    if arguments.json:
        print_json({"id": order_id, "receipt": receipt.model_dump(), "event": event and event.model_dump()})
    elif event:
        output.print_events([event])
    elif arguments.wait:
        say("It is anchored, and fills at the first price that reaches its level.")
    else:
        given = {name: getattr(arguments, name) for name in ("url", "keystore", "home")}
        flags = "".join(f" --{name} {shlex.quote(str(value))}" for name, value in given.items() if value)
        say(f"To see whether it fills: {program()} paper account{flags}")
    return 1 if event and event.outcome == "rejected" else 0


def _account(arguments: argparse.Namespace) -> int:
    with _connect(arguments) as account:
        if arguments.board:
            board = account.board(arguments.window, arguments.contract)
            if arguments.json:
                print_json(board.model_dump(mode="json"))
            else:
                output.print_board(board)
        else:
            statement = account.statement(arguments.address)
            if arguments.json:
                print_json(statement.model_dump())
            else:
                output.print_statement(statement)
    return 0


def verify(source: Source, arguments: argparse.Namespace) -> int:
    from sealcast.agents.entry.home import Home
    from sealcast.agents.paper_account import RECEIPTS_FOLDER, read_receipts
    from sealcast.chain.networks import LOCAL_CHAIN_ID
    from sealcast.paper.accounts.verify import verify_accounts

    home = Home(arguments.home).folder
    # Or a slip of the hand would pass a log without any of the agent's receipts.
    if arguments.home and not os.path.isdir(home):  # noqa: PTH112 (it never raises)
        raise BadInput(f"--home {home} is not an agent's folder: there is no such folder")
    own = home / RECEIPTS_FOLDER
    receipts = read_receipts(arguments.receipts or own) if arguments.receipts or own.is_dir() else []
    terms = (info := source.accounts.info()).terms
    rpc = source.rpc_for(terms.chain_id, info.rpc) if source.url else source.rpc
    check = verify_accounts(source.accounts, rpc, receipts)
    if rpc.urls == [info.rpc] and terms.chain_id == LOCAL_CHAIN_ID:
        warning = "this trusts a node that the server itself chose, on a chain of its own"
        check = check.model_copy(update={"notes": [*check.notes, warning]})
    if arguments.json:
        print_json(check.model_dump(mode="json"))
    else:
        output.print_check(check)
    return 0 if check.verified else 1


def _serve(arguments: argparse.Namespace) -> int:
    from sealcast.chain.keys import load_account
    from sealcast.league.parts.accounts import accounts_part
    from sealcast.league.parts.host import Host
    from sealcast.paper.accounts.service import PaperLimits, accounts_app
    from sealcast.protocol.primitives import parse_address
    from sealcast.relayer.limits import read_allowlist

    usual = PaperLimits()
    limits = PaperLimits(
        arguments.rate or usual.requests_per_second,
        arguments.order_rate or usual.orders_per_second,
        arguments.allowlist and read_allowlist(arguments.allowlist),
    )
    resolver = arguments.resolver and parse_address(arguments.resolver, "--resolver")
    database = database_of(arguments, "paper")
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(listen(arguments.host, arguments.port))
        source = stack.enter_context(Source(flags_of(arguments)))
        key, node = bytes(load_account(arguments.keystore).key), source.rpc
        settings = {name: getattr(arguments, name) for name in ("anchor_every", "daily_cap")}
        config = service_config(source).changed("paper", feeds=_feeds(arguments.feed), **settings)
        host = stack.enter_context(Host.apart(config, node))
        start_logging(arguments)
        exchange = stack.enter_context(accounts_part(host, key, resolver, database))
        app = accounts_app(exchange, replace(limits, storage=host.visitors.orders))
        url = stack.enter_context(serving(host.visitors.limiting(app), listener, arguments.trusted_proxy))
        terms = exchange.terms
        # Keeps the garbage collector from scanning every imported module in the middle of a burst.
        gc.freeze()
        with contextlib.suppress(KeyboardInterrupt):
            if arguments.json:
                print_json(
                    {"url": url, "address": terms.server, "anchor": terms.anchor, "chain_id": terms.chain_id}
                )
            else:
                say(f"Paper accounts at {url} for {', '.join(terms.feeds)}, anchored by {terms.server}")
                sys.stdout.flush()
            threading.Event().wait()
    return 0


def _feeds(given: list[str] | None) -> dict[str, "Address"]:
    from sealcast.protocol.primitives import parse_address

    pairs = (each.partition("=") for each in given or ())
    return {
        coin: parse_address(address, f"the address in --feed {coin}=ADDRESS") for coin, _, address in pairs
    }
