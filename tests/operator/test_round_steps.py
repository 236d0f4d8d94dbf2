"""A round's plans, on the venue of a local league."""

import pytest

from sealcast.history.reader import LeagueReader
from sealcast.league.deployer import deploy_local
from sealcast.league.founding import create_at_desk
from sealcast.local.anvil import local_chain
from sealcast.operator.round_steps import RoundSteps, TooFewMarkets
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import CERTAIN, LeagueKind, LeagueTerms, Timing
from sealcast.support.times import DAY
from sealcast.venues.archive import Archive
from sealcast.venues.scripted import ScriptedVenue
from sealcast.venues.simulation import simulated_rounds
from tests.support.league import address


def test_plans_send_nothing_and_an_interrupted_opening_can_be_planned_again(tmp_path):
    script = next(simulated_rounds(seed=1, size=3))
    with local_chain(frozen_at=1_767_225_600) as chain:
        operator = chain.account(address("operator"))
        contracts = deploy_local(chain.rpc, operator, salt=1).connect(chain.rpc)
        parts = contracts.resolver.address, contracts.publisher.address
        terms = LeagueTerms("A", "Words.", LeagueKind.SIMULATED, *parts, Timing(), QUICKNET)
        desk = create_at_desk(contracts.arena, operator, operator.address, terms)
        read = LeagueReader(chain.rpc, contracts.arena.address, desk.league_id()).refresh
        steps = RoundSteps(contracts.arena, read().league, ScriptedVenue([script]), Archive(tmp_path))

        def planned(plan, *arguments):
            block = chain.rpc.block().number
            made = plan(*arguments)
            assert chain.rpc.block().number == block
            return made

        deadline = chain.now() + DAY
        first = planned(steps.plan_opening, read(), deadline)
        operator.transact(contracts.ctf.prepare(desk.address, first.markets[0].question_id))
        round_ = steps.open(operator, planned(steps.plan_opening, read(), deadline))
        assert list(round_.market_ids) == [market.id for market in first.markets]
        with pytest.raises(TooFewMarkets):
            steps.plan_opening(read(), deadline + DAY)

        chain.travel_to(deadline)
        steps.post_baseline(operator, planned(steps.plan_baseline, read(), round_))
        past, known = read().rounds[round_.id], steps.known_outcomes(read())
        assert past.prices == tuple(round(market.price * CERTAIN) for market, _ in script)
        early = steps.plan_outcomes(past, deadline, {})
        assert not early.reports and "it ends at" in early.obstacle

        chain.travel_to(end := round_.schedule.end)
        assert steps.plan_outcomes(past, end, {}).lacking == [1, 2, 3]
        plan = planned(steps.plan_outcomes, past, end, known)
        steps.report(operator, plan)
        steps.resolve(operator, plan)
        assert read().rounds[round_.id].truths == tuple(CERTAIN * happened for _, happened in script)
