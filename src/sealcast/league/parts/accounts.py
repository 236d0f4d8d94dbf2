"""Starts the live paper accounts."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from sealcast.chain.keys import create_keystore_for
from sealcast.chain.networks import PRESETS
from sealcast.chain.sending.sender import Sender
from sealcast.errors import BadInput
from sealcast.league.members import database_for
from sealcast.league.parts.host import Host
from sealcast.local.feeds import SimulatedPrices
from sealcast.local.simulated_trading import deploy_feeds, simulated_books
from sealcast.paper.accounts.exchange import Exchange
from sealcast.paper.accounts.markets import Books, polymarket_books
from sealcast.paper.accounts.service import DAILY_CAP, open_exchange, running
from sealcast.protocol.primitives import Address, keccak
from sealcast.protocol.signing import address_of_key
from sealcast.protocol.wire_fields import HexAddress
from sealcast.support.files import read_json, write_atomically
from sealcast.support.models import Model, validated
from sealcast.support.service import repeating
from sealcast.support.watched import Watched
from sealcast.venues.polymarket.api import polymarket_for

# The most and the fewest seconds between simulated prices. The chain keeps each for good, and every verifier
# reads it.
HEARTBEAT, MIN_GAP, IN_DEV = 300, 15, 3
_LOOK_EVERY = 0.5
_FEEDS_FILE = "paper-feeds.json"


class _SimulatedFeeds(Model):
    version: Literal[1] = 1
    feeds: dict[str, HexAddress]


def accounts_key(host: Host) -> bytes:
    """The key in the config's keystore, which is made if it is missing."""
    keystore = host.config.paper.keystore
    if not keystore.exists():
        create_keystore_for(host.rpc.chain_id(), keystore, host.password)
    return host.key(keystore)


@contextmanager
def accounts_part(
    host: Host, key: bytes, resolver: Address | None, database: Path | str | None = None
) -> Iterator[Exchange]:
    """With no `resolver` there are no prediction markets. The log is by default in the data folder."""
    with ExitStack() as stack:
        exchange = open_accounts(stack, host, key, resolver, database)
        stack.enter_context(running(exchange, host.config.paper.anchor_every))
        host.alerts.watch("accounts-stopped", exchange.problem)
        host.alerts.watch("feed-replaced", exchange.replaced_feeds)
        if host.chain:
            writer = stack.enter_context(_price_writer(host, key))
            host.alerts.watch("prices-stopped", _simulate_prices(stack, host, writer, exchange).problem)
        yield exchange


def open_accounts(
    stack: ExitStack, host: Host, key: bytes, resolver: Address | None, database: Path | str | None = None
) -> Exchange:
    """With nothing running yet."""
    feeds = _simulated_feeds(host, key) if host.chain else _real_feeds(host)
    exchange = open_exchange(
        host.rpc,
        key,
        database or database_for(host.data, "paper"),
        {coin.upper(): feed for coin, feed in feeds.items()},
        resolver=resolver,
        books=_books(stack, host),
        policy=host.policy,
        daily_cap=host.config.paper.daily_cap or (None if host.chain else DAILY_CAP),
    )
    return stack.enter_context(exchange)


def _real_feeds(host: Host) -> Mapping[str, Address]:
    chain_id = host.rpc.chain_id()
    if not (feeds := host.config.paper.feeds or (PRESETS[chain_id].feeds if chain_id in PRESETS else {})):
        raise BadInput(
            f"paper accounts need feeds on chain {chain_id}: give --feed BTC=0x..., "
            'or feeds = { BTC = "0x..." } under [paper]'
        )
    return feeds


def _books(stack: ExitStack, host: Host) -> Books | None:
    if host.simulation and host.chain:
        return simulated_books(host.simulation.venue, host.chain.now)
    api = polymarket_for(host.rpc.chain_id(), *host.config.polymarket.urls)
    return polymarket_books(stack.enter_context(api)) if api else None


def _price_writer(host: Host, key: bytes) -> Sender:
    assert host.chain
    writer_key = keccak(b"simulated prices" + key)
    host.chain.fund([address_of_key(key), address_of_key(writer_key)])
    return Sender(host.rpc, writer_key)


def _simulated_feeds(host: Host, key: bytes) -> Mapping[str, Address]:
    with _price_writer(host, key) as writer:
        if not (path := host.data / _FEEDS_FILE).exists():
            made = {coin: feed.proxy for coin, feed in deploy_feeds(host.rpc, writer).items()}
            write_atomically(path, _SimulatedFeeds(feeds=made).model_dump_json().encode())
    return validated(_SimulatedFeeds, read_json(path), path).feeds


def _simulate_prices(stack: ExitStack, host: Host, writer: Sender, exchange: Exchange) -> Watched:
    """As in a real feed, a price comes at least once a heartbeat. One also follows each anchor."""
    chain, simulation = host.chain, host.simulation
    assert chain
    proxies = [feed.address for feed in exchange.terms.feeds.values()]
    prices = SimulatedPrices(host.rpc, proxies, simulation and simulation.seed)
    heartbeat, min_gap = (IN_DEV, IN_DEV) if simulation else (HEARTBEAT, MIN_GAP)

    def write() -> None:
        now = chain.next_time()
        if writes := prices.writes(now, max(now - heartbeat, exchange.anchored_at), min_gap):
            writer.transact_all(writes)

    writing = Watched("simulating prices", write)
    stack.enter_context(repeating(writing, _LOOK_EVERY, writing.name))
    return writing
