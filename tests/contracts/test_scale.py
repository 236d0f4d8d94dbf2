"""The largest rounds, on a chain that enforces the cap of 16,777,216 gas a transaction."""

import random
from dataclasses import replace

import pytest

from sealcast.chain.networks import TRANSACTION_GAS_CAP
from sealcast.chain.rpc import RpcError
from sealcast.protocol.types import CERTAIN, MAX_BATCH, MAX_MARKETS, Record
from tests.support.league import PlayedLeague, address, played_league

MAX_TRANSACTION_BYTES = 128 * 1024  # what Polygon's nodes pass on


@pytest.fixture(scope="module")
def first_league():
    with played_league() as league:
        yield league


@pytest.fixture
def league(first_league):
    """Sends every call with the most gas that the cap allows, which is quicker than estimating."""
    league = PlayedLeague(first_league.chain, first_league.contracts)

    def send(call):
        assert len(call.data) < MAX_TRANSACTION_BYTES - 200
        return league.operator.transact(replace(call, gas=TRANSACTION_GAS_CAP))

    league.send = send
    return league


def play(league, agents, markets, timelocked=False, **fields):
    """A third are revealed early, and a third are forfeited and then opened late."""
    chance = random.Random(agents)
    forecasts = {name: [chance.randint(0, CERTAIN) for _ in range(markets)] for name in range(agents)}
    outcomes = [chance.random() < 0.5 for _ in range(markets)]

    round_ = league.open(markets, **fields)
    league.commit(round_, forecasts, timelocked=timelocked)
    league.baseline(round_)
    league.reveal(round_, hidden=[name for name in forecasts if name % 3])
    league.resolve(round_, outcomes)
    league.settle(round_, hidden=range(1, agents, 3))
    league.forfeit(round_)
    assert sum(record.forfeits for record in league.history().records.values()) == len(range(1, agents, 3))
    league.settle(round_)

    errors = {
        address(name): sum(
            (p - CERTAIN * happened) ** 2 for p, happened in zip(forecast, outcomes, strict=True)
        )
        for name, forecast in forecasts.items()
    }
    expected = {agent: Record(1, 1, 0, markets, error, markets * 5000**2) for agent, error in errors.items()}
    assert league.arena.records(league.id, list(expected)) == expected == league.history().records


def test_the_cap_is_switched_on(league):
    with pytest.raises(RpcError, match=r"(?i)gas"):
        league.operator.transact(
            replace(league.arena.create_league(league.terms), gas=TRANSACTION_GAS_CAP + 1)
        )


def test_a_round_of_5000_agents_finishes(league):
    play(league, agents=5000, markets=7)


def test_a_round_of_128_markets_finishes_in_full_batches(league):
    texts = {"question": "q" * 150, "category": "c" * 10, "event": "e" * 40}
    play(league, agents=MAX_BATCH, markets=MAX_MARKETS, timelocked=True, **texts)
