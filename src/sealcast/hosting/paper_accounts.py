"""The paper accounts that `sealcast up` runs when the config asks."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from sealcast.chain.networks import PRESETS
from sealcast.chain.rpc import Rpc
from sealcast.chain.sending.sender import Sender, SendPolicy
from sealcast.errors import BadInput
from sealcast.hosting.lasting_chain import LastingChain
from sealcast.hosting.members import database_for
from sealcast.operator.config import LeagueConfig
from sealcast.paper.accounts.exchange import Exchange
from sealcast.paper.accounts.markets import polymarket_books
from sealcast.paper.accounts.service import DAILY_CAP, open_exchange, running
from sealcast.protocol.primitives import Address, keccak
from sealcast.protocol.signing import address_of_key
from sealcast.protocol.wire_fields import HexAddress
from sealcast.sandbox.feeds import LocalFeed
from sealcast.sandbox.paper_accounts import deploy_feeds, price_writer
from sealcast.support.files import read_json, write_atomically
from sealcast.support.models import Model, validated
from sealcast.support.service import repeating
from sealcast.venues.polymarket.api import polymarket_for

# Each simulated price is a transaction that the local chain keeps for good.
SIMULATED_EVERY = 15
_FEEDS_FILE = "paper-feeds.json"


class _SimulatedFeeds(Model):
    version: Literal[1] = 1
    feeds: dict[str, HexAddress]


@contextmanager
def hosted_accounts(
    config: LeagueConfig,
    rpc: Rpc,
    key: bytes,
    resolver: Address | None,
    policy: SendPolicy,
    chain: LastingChain | None,
) -> Iterator[Exchange]:
    """`chain` is the league's own, if it has one."""
    data, chain_id, address = config.service.data, rpc.chain_id(), address_of_key(key)
    with ExitStack() as stack:
        if chain:
            writer_key = keccak(b"simulated prices" + key)
            chain.fund([address, address_of_key(writer_key)])
            feeds = _simulate(stack, stack.enter_context(Sender(rpc, writer_key)), data / _FEEDS_FILE)
        elif not (feeds := config.paper.feeds or (PRESETS[chain_id].feeds if chain_id in PRESETS else {})):
            raise BadInput(f'[paper] needs feeds on chain {chain_id}, such as feeds = {{ BTC = "0x..." }}')
        api = polymarket_for(chain_id, config.polymarket.gamma_url, config.polymarket.clob_url)
        books = polymarket_books(stack.enter_context(api)) if api else None
        feeds = {coin.upper(): feed for coin, feed in feeds.items()}
        database = database_for(data, "paper")
        cap = config.paper.daily_cap or (None if chain else DAILY_CAP)
        exchange = stack.enter_context(
            open_exchange(
                rpc, key, database, feeds, resolver=resolver, books=books, policy=policy, daily_cap=cap
            )
        )
        stack.enter_context(running(exchange, config.paper.anchor_every))
        yield exchange


def _simulate(stack: ExitStack, writer: Sender, path: Path) -> Mapping[str, Address]:
    rpc = writer.rpc
    if not path.exists():
        made = {coin: feed.proxy for coin, feed in deploy_feeds(rpc, writer).items()}
        write_atomically(path, _SimulatedFeeds(feeds=made).model_dump_json().encode())
    kept = validated(_SimulatedFeeds, read_json(path), path).feeds
    feeds = {coin: LocalFeed.at(rpc, proxy) for coin, proxy in kept.items()}
    # With a known seed a trader could work out the next price.
    write = price_writer(rpc, writer, feeds, secrets.token_hex(16), SIMULATED_EVERY)
    stack.enter_context(repeating(write, SIMULATED_EVERY, "simulating prices"))
    return kept
