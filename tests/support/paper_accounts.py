"""Paper accounts on a chain whose clock the test moves, and orders written as a person would."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from decimal import Decimal

from sealcast.local.feeds import LocalFeed
from sealcast.paper.accounts import rules
from sealcast.paper.accounts.client import PaperClient
from sealcast.paper.accounts.documents import statement_of
from sealcast.paper.accounts.engine import Tick
from sealcast.paper.accounts.orders import Entry, Order, Terms
from sealcast.paper.accounts.replay import Replay
from sealcast.paper.accounts.service import PaperLimits, accounts_app, open_exchange
from sealcast.support.service import serving
from tests.support.league import address, key_of

FAR = 2**40


def units(amount):
    return int(Decimal(str(amount)) * 10**8)


def order_for(name, id_, action, symbol="BTC", *, leverage=0, expires=FAR, reason="", **amounts):
    amounts = {key: units(value) for key, value in amounts.items()}
    own = {"account": address(name), "id": str(id_), "expires": expires, "reason": reason}
    return Order(action=action, symbol=symbol, leverage=leverage, **own, **amounts)


class Pit:
    """The real engine with no chain and no signatures. An entry is anchored as soon as it is logged."""

    def __init__(self, version=rules.VERSION):
        nobody = address("nobody")
        feeds = {"BTC": {"address": nobody, "phase": 1}}
        self.replay = Replay(Terms(version=version, chain_id=1, anchor=nobody, server=nobody, feeds=feeds))
        self.now, self._orders = 0, [None]

    def wait(self, seconds):
        self.now += seconds
        self.replay.as_of = self.now + 1

    def log(self, entry, after=1):
        self.wait(after)
        self._orders.append(entry.order)
        self.replay.engine.take(len(self._orders) - 1, entry, self.now)

    def order(self, name, *words, book=None, after=1, **fields):
        """Returns the order's id."""
        order = order_for(name, len(self._orders), *words, **fields)
        self.log(Entry(order=order, signature="0x" + "00" * 65, book=book), after)
        return order.id

    def price(self, price, *, after=1, lag=0, phase=1):
        """The feed records a price that was observed `lag` seconds before."""
        self.wait(after)
        self.replay.engine.tick(Tick(self.now, "BTC", phase, 0, units(price), self.now - lag))

    def statement(self, name):
        return statement_of(self.replay, address(name), lambda _: self._orders)


class Floor:
    """A feed and a server key of its own. Nothing is anchored or filled until the test says so."""

    def __init__(self, chain, name, database, price=100):
        self.chain, self.key, self.database = chain, key_of(f"server {name}"), database
        chain.fund(address(f"server {name}"))
        self.writer = chain.account(address("prices"))
        self.feed = LocalFeed.deploy(chain.rpc, self.writer, "BTC / USD", [(chain.now(), units(price))])

    @contextmanager
    def serving(self, limits=None, **options):
        with (
            open_exchange(
                self.chain.rpc, self.key, self.database, {"BTC": self.feed.proxy}, **options
            ) as self.exchange,
            serving(accounts_app(self.exchange, limits or PaperLimits(None, None))) as self.url,
            PaperClient(self.url) as self.client,
        ):
            self.exchange.follow()
            yield self

    @contextmanager
    def served_by_a_process(self, *flags):
        """`sealcast paper serve`, which anchors by itself, and gets SIGKILL when the block ends."""
        command = [sys.executable, "-m", "sealcast", "paper", "serve", "--rpc", self.chain.url, "--port", "0"]
        command += ["--feed", f"BTC={self.feed.proxy}", "--database", self.database, "--json", *flags]
        environment = os.environ | {"SEALCAST_PRIVATE_KEY": self.key.hex()}
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
            try:
                yield process, json.loads(process.stdout.readline())["url"]
            finally:
                process.kill()

    def place(self, name, *words, **fields):
        return self.client.place(self.exchange.terms, key_of(name), order_for(name, *words, **fields))

    def write(self, price):
        self.writer.transact(self.feed.write(units(price)))

    def pass_time(self, seconds=1):
        self.chain.travel_to(self.chain.now() + seconds)

    def play(self, price):
        """Anchors what waits, and then the feed moves."""
        self.exchange.anchor()
        self.pass_time()
        self.write(price)
        self.pass_time()
        self.exchange.follow()
