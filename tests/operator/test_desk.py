"""The desk's plans, on the venue of a local league."""

import pytest

from sealcast.history.reader import LeagueReader
from sealcast.operator.deploy import deploy_local
from sealcast.operator.desk import Desk, TooFewMarkets
from sealcast.operator.leagues import create_league
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import CERTAIN, LeagueKind, LeagueTerms, Timing
from sealcast.sandbox.anvil import local_chain
from sealcast.support.times import DAY
from sealcast.venues.archive import Archive
from sealcast.venues.scripted import ScriptedVenue
from sealcast.venues.simulation import simulated_rounds
from tests.support.league import address


def test_plans_send_nothing_and_an_interrupted_opening_can_be_planned_again(tmp_path):
    script = next(simulated_rounds(seed=1, size=3))
    with local_chain(frozen_at=1_767_225_600) as chain:
        operator = chain.account(address("operator"))
        contracts = deploy_local(chain.rpc, operator).connect(chain.rpc)
        parts = contracts.resolver.address, contracts.publisher.address
        terms = LeagueTerms("A", "Words.", LeagueKind.SIMULATED, *parts, Timing(), QUICKNET)
        league = create_league(contracts.arena, operator, terms)
        desk = Desk(contracts.arena, league, ScriptedVenue([script]), Archive(tmp_path))
        read = LeagueReader(chain.rpc, contracts.arena.address, league.id).refresh

        def planned(plan, *arguments):
            block = chain.rpc.block().number
            made = plan(*arguments)
            assert chain.rpc.block().number == block
            return made

        deadline = chain.now() + DAY
        first = planned(desk.plan_opening, read(), deadline)
        operator.transact(contracts.ctf.prepare(operator.address, first.markets[0].question_id))
        round_ = desk.open(operator, planned(desk.plan_opening, read(), deadline))
        assert list(round_.market_ids) == [market.id for market in first.markets]
        with pytest.raises(TooFewMarkets):
            desk.plan_opening(read(), deadline + DAY)

        chain.travel_to(deadline)
        desk.post_baseline(operator, planned(desk.plan_baseline, round_, deadline))
        past, known = read().rounds[round_.id], desk.known_outcomes()
        assert past.prices == tuple(round(market.price * CERTAIN) for market, _ in script)
        early = desk.plan_outcomes(past, deadline, known, only_ended=True)
        assert not early.reports and "it ends at" in early.obstacle

        chain.travel_to(end := round_.schedule.end)
        assert desk.plan_outcomes(past, end, {}).lacking == [1, 2, 3]
        plan = planned(desk.plan_outcomes, past, end, known)
        desk.report(operator, plan)
        desk.resolve(operator, plan)
        assert read().rounds[round_.id].truths == tuple(CERTAIN * happened for _, happened in script)
