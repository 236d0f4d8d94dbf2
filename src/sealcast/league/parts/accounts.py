"""Starts the live paper accounts."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from sealcast.chain.keys import create_keystore, create_unattended_keystore
from sealcast.chain.networks import PRESETS
from sealcast.chain.sending.sender import Sender
from sealcast.errors import BadInput
from sealcast.league.members import database_for
from sealcast.league.parts.host import Host
from sealcast.local.feeds import LocalFeed
from sealcast.local.simulated_trading import deploy_feeds, price_writer, simulated_books
from sealcast.paper.accounts.exchange import Exchange
from sealcast.paper.accounts.markets import Books, polymarket_books
from sealcast.paper.accounts.service import DAILY_CAP, open_exchange, running
from sealcast.protocol.primitives import Address, keccak
from sealcast.protocol.signing import address_of_key
from sealcast.protocol.wire_fields import HexAddress
from sealcast.support.files import read_json, write_atomically
from sealcast.support.models import Model, validated
from sealcast.support.service import repeating
from sealcast.venues.polymarket.api import polymarket_for

# Seconds between simulated prices. Each is a transaction that a league's own chain keeps for good.
SIMULATED_EVERY, SIMULATED_EVERY_IN_DEV = 15, 3
_FEEDS_FILE = "paper-feeds.json"


class _SimulatedFeeds(Model):
    version: Literal[1] = 1
    feeds: dict[str, HexAddress]


def accounts_key(host: Host) -> bytes:
    """The key in the config's keystore, which is made if it is missing."""
    keystore = host.config.paper.keystore
    if not keystore.exists() and host.password:
        create_keystore(keystore, host.password)
    elif not keystore.exists():
        create_unattended_keystore(keystore)
    return host.key(keystore)


@contextmanager
def accounts_part(
    host: Host, key: bytes, resolver: Address | None, database: Path | str | None = None
) -> Iterator[Exchange]:
    """With no `resolver` there are no prediction markets. The log is by default in the data folder."""
    settings = host.config.paper
    with ExitStack() as stack:
        feeds = _simulated_feeds(stack, host, key) if host.chain else _real_feeds(host)
        exchange = open_exchange(
            host.rpc,
            key,
            database or database_for(host.data, "paper"),
            {coin.upper(): feed for coin, feed in feeds.items()},
            resolver=resolver,
            books=_books(stack, host),
            policy=host.policy,
            daily_cap=settings.daily_cap or (None if host.chain else DAILY_CAP),
        )
        opened = stack.enter_context(exchange)
        stack.enter_context(running(opened, settings.anchor_every))
        yield opened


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


def _simulated_feeds(stack: ExitStack, host: Host, key: bytes) -> Mapping[str, Address]:
    assert host.chain
    rpc, path, writer_key = host.rpc, host.data / _FEEDS_FILE, keccak(b"simulated prices" + key)
    host.chain.fund([address_of_key(key), address_of_key(writer_key)])
    writer = stack.enter_context(Sender(rpc, writer_key))
    if not path.exists():
        made = {coin: feed.proxy for coin, feed in deploy_feeds(rpc, writer).items()}
        write_atomically(path, _SimulatedFeeds(feeds=made).model_dump_json().encode())
    kept = validated(_SimulatedFeeds, read_json(path), path).feeds
    feeds = {coin: LocalFeed.at(rpc, proxy) for coin, proxy in kept.items()}
    # With a known seed a trader could work out the next price.
    seed = host.simulation.seed if host.simulation else secrets.token_hex(16)
    every = SIMULATED_EVERY_IN_DEV if host.simulation else SIMULATED_EVERY
    stack.enter_context(repeating(price_writer(rpc, writer, feeds, seed, every), every, "simulating prices"))
    return kept
