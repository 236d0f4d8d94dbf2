"""Makes a league's folder that looks as if `sealcast up` had run in it for a long time.

Rounds, entries, publications and paper orders are real transactions on the league's own chain, whose clock
starts in the past and jumps. The entries go straight to the chain, so the relayer's database starts empty.

Two things are written into the chain's file instead, since mining them would take hours: the feeds' prices go
into its state, and empty blocks stand in for the blocks that the prices and the waiting would have taken.
"""

import itertools
import os
import random
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.chain.paced import RESTING_SECONDS, PacedRpc
from sealcast.chain.sending.fees import GWEI, Fees
from sealcast.chain.sending.refusals import sign
from sealcast.contracts.feeds import Feed
from sealcast.contracts.price_league import PriceLeague
from sealcast.history.reader import LeagueReader
from sealcast.league.folder import CONFIG, Wishes, read_folder, write_folder
from sealcast.league.parts import accounts
from sealcast.league.parts.chain import own_chain
from sealcast.league.parts.host import Host
from sealcast.league.parts.operator import operator_part
from sealcast.local.chain_store import ChainStore, Checkpoint
from sealcast.local.feeds import UNIT, LocalFeed, simulated_prices
from sealcast.operator.round_steps import RoundSteps
from sealcast.paper.accounts.orders import Entry
from sealcast.protocol.envelope import seal_opening
from sealcast.protocol.identity import Registration, registration_uri
from sealcast.protocol.primitives import ZERO_HASH, keccak, to_hex, word
from sealcast.protocol.signing import sign_commit, sign_digest
from sealcast.protocol.types import CERTAIN, Opening
from sealcast.support.database import open_database
from sealcast.support.times import DAY, HOUR
from sealcast.venues.scripted import ScriptedVenue
from sealcast.venues.simulation import simulated_rounds
from tests.support.league import address, key_of
from tests.support.paper_accounts import order_for

MARKETS = 7
_ROUNDS_SLOT = 3  # of a DevAggregator's list


@dataclass
class Clock:
    now: int

    def __call__(self):
        return self.now


class _Direct(PacedRpc):
    """Asks the chain in this process, which saves most of a request's time."""

    def __init__(self, own):
        super().__init__(own.config.chain.rpc, resting=0)
        self.identity, self._chain = ["its own chain"], own.chain

    def _ask(self, url, method, params, seconds=None):
        return self._chain.answer(method, params)


def age_league(folder: Path, days: int = 365, agents: int = 10, *, paper: bool = False) -> None:
    """A round a day until now, of seven simulated markets. `key_of(n)` is the key of agent n, from 0.

    With `paper`, each agent also places an order a day, and a position is open throughout.
    """
    write_folder(folder, Wishes("Aged", "local"), None)
    clock = Clock(start := int(time.time()) - days * DAY - HOUR)
    if paper:
        config = folder / CONFIG
        config.write_text(config.read_text().replace("[paper]\nenabled = false", "[paper]\nenabled = true"))
    with _running(folder, clock) as (host, operator), ExitStack() as stack:
        _register(operator, agents)
        feeds = _exchange(stack, host, operator).terms.feeds.values() if paper else ()
        walks = [_walk(host.rpc, feed.address, accounts.HEARTBEAT, days * DAY + HOUR) for feed in feeds]
    _fill_in(folder, walks, days)
    with _running(folder, clock) as (host, operator), ExitStack() as stack:
        exchange = paper and _exchange(stack, host, operator)
        sender, arena, league = operator.sender, operator.steps.arena, operator.steps.league
        steps = RoundSteps(arena, league, ScriptedVenue(simulated_rounds(0, MARKETS)), operator.steps.archive)
        for deadline in range(start + DAY, start + days * DAY + 1, DAY):
            round_ = steps.open(sender, steps.plan_opening(operator.refresh(), deadline))
            sender.transact(_commits(operator, round_, agents))
            if exchange:
                _trade(exchange, round_.id, agents)
            clock.now = deadline
            steps.post_baseline(sender, steps.plan_baseline(operator.refresh(), round_))
            clock.now = min(round_.schedule.end, int(time.time()))
            past = operator.refresh().rounds[round_.id]
            steps.report(
                sender, steps.plan_outcomes(past, clock.now, steps.known_outcomes(operator.refresh()))
            )
            operator.keep()
            host.chain.look_after()


def age_price_league(folder: Path, days: int = 365, agents: int = 2, most_hours: int | None = None) -> None:
    """A round an hour until now, of one feed. After `most_hours` it stops, and another call goes on."""
    if not folder.exists():
        write_folder(folder, Wishes("Aged", "local", HOUR, price_league=True), None)
        with _running(folder, Clock(int(time.time()) // HOUR * HOUR - days * DAY)) as (host, operator):
            _register(operator, agents)
            [feed] = PriceLeague(host.rpc, operator.steps.league.operator).questions.feeds
            span = int(time.time()) - host.chain.now()
            walks = [_walk(host.rpc, feed, host.config.prices.max_age // 3, span)]
        _fill_in(folder, walks, days)
    with _running(folder, clock := Clock(0)) as (host, operator):
        arena, league = operator.steps.arena, operator.steps.league
        contract, send = PriceLeague(host.rpc, league.operator), quick_sender(host.chain)
        reader, names = _reader(operator), {address(name): name for name in range(agents)}
        hours = range(host.chain.now() // HOUR * HOUR, int(time.time()), HOUR)
        for hour in hours[bool(reader.refresh().rounds) :][:most_hours]:
            clock.now = hour + 1
            recent = list(reader.refresh().rounds.values())[-2:]
            if recent:
                send(contract.post_baseline(hour))
            for past in recent[:-1]:
                send(contract.resolve(hour - HOUR))
                for batch, entries in past.batches.items():
                    shown = [(each.index, _opening(past.round, names[each.agent])) for each in entries]
                    send(arena.settle(past.round.id, past.packed_batch(batch), shown))
                for agent in names:
                    send(reader.publisher.publish(league.id, agent))
            send(contract.open())
            send(_commits(operator, list(reader.refresh().rounds.values())[-1].round, agents))
            host.chain.look_after()


@contextmanager
def _running(folder, clock):
    """The chain and the operator, with no duty running."""
    with own_chain(read_folder(folder), clock) as own, _Direct(own) as rpc:
        host = Host(own.config, rpc, chain=own.chain)
        with operator_part(host) as operator:
            yield host, operator


def _exchange(stack, host, operator):
    return accounts.open_accounts(
        stack, host, accounts.accounts_key(host), operator.steps.league.terms.resolver
    )


def _trade(exchange, day, agents):
    """Agent 0 never closes its position."""
    for name in range(agents):
        coin, is_opening = ("BTC", "ETH")[name % 2], day % 2 or not name
        fields = {"size": 50, "leverage": 1 + name % 3} if is_opening else {}
        order = order_for(name, day, "long" if is_opening else "close", coin, **fields)
        signature = to_hex(sign_digest(key_of(name), order.digest(exchange.terms)))
        exchange.log.append(Entry(order=order, signature=signature)).result()
    exchange.anchor()


def _walk(rpc, proxy, every, span):
    """A feed's aggregator, and the storage that gives it a price `every` so many seconds from now on."""
    latest = Feed(rpc, proxy).latest()
    times = range(latest.time + every, latest.time + span, every)
    prices = itertools.islice(simulated_prices(proxy, latest.answer / UNIT, every), 1, None)
    slots = itertools.count(int.from_bytes(keccak(word(_ROUNDS_SLOT))) + latest.number)
    storage = {
        hex(slot): hex(at << 192 | price) for at, price, slot in zip(times, prices, slots, strict=False)
    }
    return LocalFeed.at(rpc, proxy).aggregator.address, storage | {
        hex(_ROUNDS_SLOT): hex(latest.number + len(times))
    }


def _fill_in(folder, walks, days):
    """Writes the prices, and an empty block for each of them and for each of the league's rests."""
    with open_database(folder / "league-data/chain.sqlite") as database:
        store = ChainStore(database)
        last, count = store.last_step(), days * DAY // RESTING_SECONDS + sum(len(each) for _, each in walks)
        blocks = ((last.number + n, last.time, os.urandom(32), GWEI) for n in range(1, count + 1))
        database.run_many("INSERT INTO blocks VALUES (?, ?, ?, ?)", blocks)
        changed = {at: store.account(at) | {"nonce": 1, "storage": storage} for at, storage in walks}
        store.save_checkpoint(Checkpoint(last.number + count, changed))


def quick_sender(chain):
    """Sends with no estimate and no record."""
    chain.fund([sender := address("quick")])
    nonces = itertools.count(int(chain.answer("eth_getTransactionCount", [sender, "latest"]), 16))

    def send(call):
        signed = sign(
            key_of("quick"), LOCAL_CHAIN_ID, replace(call, gas=10**7), next(nonces), Fees(10 * GWEI, 1)
        )
        tx_hash = chain.answer("eth_sendRawTransaction", [to_hex(signed)])
        assert chain.answer("eth_getTransactionReceipt", [tx_hash])["status"] == "0x1", call.label

    return send


def _reader(operator):
    reader = LeagueReader(operator.sender.rpc, operator.steps.arena.address, operator.steps.league.id)
    reader.refresh()
    return reader


def _register(operator, agents):
    publisher = _reader(operator).publisher
    for name in range(agents):
        label = f"agent-{name}"
        registration = Registration(address(name), label, "", registration_uri(label))
        signature = sign_digest(key_of(name), registration.digest(publisher.domain))
        operator.sender.transact(publisher.register(registration, signature))


def _opening(round_, name):
    draws = random.Random(f"{round_.id} {name}")
    return Opening(tuple(draws.randrange(CERTAIN) for _ in round_.markets), ZERO_HASH, draws.randbytes(32))


def _commits(operator, round_, agents):
    arena, beacon, commits = operator.steps.arena, operator.steps.league.terms.beacon, []
    for name in range(agents):
        envelope = seal_opening(
            beacon.public_key, round_.schedule.beacon_round, opening := _opening(round_, name)
        )
        commits.append(sign_commit(key_of(name), arena.domain, round_, opening, envelope))
    return arena.commit(round_.id, commits)
