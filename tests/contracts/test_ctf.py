"""The resolver and the arena on the real Gnosis ConditionalTokens contract."""

from dataclasses import replace

import pytest

from sealcast.chain.calls import Reverted
from sealcast.protocol.primitives import address_bytes, keccak, word
from sealcast.protocol.scores import status_of
from sealcast.protocol.types import RESOLVED_EARLY, MarketStatus, Record
from tests.support.league import address, played_league
from tests.support.vectors import VECTORS


@pytest.fixture(scope="module")
def league():
    with played_league(plain_key=True) as league:
        yield league


def test_payouts_mean_the_same_to_the_contracts_and_to_python(league):
    cases = VECTORS["payouts"]
    payouts = [tuple(case["payouts"]) if any(case["payouts"]) else None for case in cases]

    round_ = league.play({"payouts": [9000] * len(cases)}, [5000] * len(cases), payouts)

    expected = [MarketStatus(case["status"]) for case in cases]
    assert [league.contracts.resolver.status(market.id) for market in round_.markets] == expected
    assert [status_of(*case["payouts"]) for case in cases] == expected
    assert list(league.history().rounds[round_.id].outcomes) == expected
    agent, record = address("payouts"), Record(1, 1, 0, 3, 2 * 1000**2 + 9000**2, 3 * 5000**2)
    assert league.arena.records(league.id, [agent])[agent] == league.history().records[agent] == record


def test_a_round_refuses_conditions_that_are_resolved_unprepared_or_not_binary(league):
    deadline = league.chain.now() + 3600
    fine, resolved = league.markets(2, deadline + 1)
    league.send(league.ctf.report(resolved.question_id, (1, 0)))
    league.send(league.ctf.contract.call("prepareCondition", fine.oracle, fine.question_id, 3))
    three_way = keccak(address_bytes(fine.oracle) + fine.question_id + word(3))
    assert league.ctf.contract.read("getOutcomeSlotCount", three_way) == 3

    for market_id in (resolved.id, keccak(b"never prepared"), three_way):
        with pytest.raises(Reverted, match=r"MarketNotOpen\(1\)"):
            league.send(league.opening(deadline, [fine, replace(fine, id=market_id)]))


def test_an_early_payout_counts_unless_it_came_before_the_baseline(league):
    round_ = league.open(2)
    league.commit(round_, {"early": [0, 1000]})
    league.report(round_, [False, None])
    league.baseline(round_, [100, 3000])
    league.report(round_, [None, False])
    league.chain.travel_to(round_.schedule.end)
    league.send(league.arena.resolve(round_))
    league.settle(round_)

    assert league.arena.round(round_.id).prices == (RESOLVED_EARLY, 3000)
    agent = address("early")
    assert league.arena.records(league.id, [agent])[agent] == Record(1, 1, 0, 1, 1000**2, 3000**2)
