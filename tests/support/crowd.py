"""A simulated league of any size, built in memory with no chain."""

import random
from dataclasses import replace

from sealcast.history.findings import Finding, Findings, Verification
from sealcast.history.model import Entry, History, Identity, RoundHistory, Step
from sealcast.protocol import scores
from sealcast.protocol.primitives import ZERO_ADDRESS, ZERO_HASH, address_of
from sealcast.protocol.rounds import schedule_of
from sealcast.protocol.signing import Domain
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import (
    CERTAIN,
    League,
    LeagueKind,
    LeagueTerms,
    Market,
    MarketStatus,
    Opening,
    Record,
    Round,
    Timing,
)
from sealcast.support.times import DAY
from sealcast.web.dashboard import Dashboard, DashboardSettings

START = 1_767_225_600
MARKETS = 7
CATEGORIES = ("crypto", "sports")


def crowd(agents, rounds, seers=0):
    """Agents are named agent-0 and so on. The first `seers` know the outcomes; the rest add noise."""
    chance = random.Random(1)
    arena, operator, *addresses = (address_of(chance.randbytes(20)) for _ in range(agents + 2))
    terms = LeagueTerms("Crowd", "", LeagueKind.SIMULATED, operator, ZERO_ADDRESS, Timing(), QUICKNET)
    created = Step(START, 1, ZERO_HASH)
    identities = {
        agent: Identity(number, f"agent-{number}", f"model-{number % 3}", created)
        for number, agent in enumerate(addresses)
    }
    played = {}
    for round_id in range(1, rounds + 1):
        past, entries = _resolved_round(round_id, chance), {}
        for number, agent in enumerate(addresses):
            noisy = (
                min(max(price + int(3000 * chance.random()) - 1500, 0), CERTAIN) for price in past.prices
            )
            opening = Opening(past.truths if number < seers else tuple(noisy), ZERO_HASH, ZERO_HASH)
            error = scores.total_error(opening.probabilities, past.truths)
            entry = Entry(agent, ZERO_HASH, b"", ZERO_HASH, 0, past.opened)
            entries[agent] = entry.with_score(past.resolved, opening, error)
        played[round_id] = replace(past, entries=entries)
    return History(
        Domain(31_337, arena),
        League(1, operator, terms),
        created,
        block=rounds,
        time=START + rounds * DAY,
        rounds=played,
        records=dict.fromkeys(addresses, Record(entries=rounds)),
        identities=identities,
    )


def dashboard_of(history):
    made_up = Findings(unchecked=[Finding("this league was built in memory, and has no logs")])
    dashboard = Dashboard(DashboardSettings(), lambda: Verification(history, made_up, on_chain=False))
    dashboard.refresh()
    return dashboard


def _resolved_round(round_id, chance):
    end = START + round_id * DAY
    markets = tuple(
        Market(chance.randbytes(32), f"Simulated question {n}?", end, category=chance.choice(CATEGORIES))
        for n in range(MARKETS)
    )
    schedule = schedule_of(Timing(), QUICKNET, end - DAY // 2, markets)
    opened, priced, resolved = (
        Step(time, round_id, chance.randbytes(32)) for time in (end - DAY, schedule.commit_deadline, end)
    )
    prices = tuple(chance.randrange(2000, 8000) for _ in markets)
    outcomes = tuple(MarketStatus.YES if chance.randrange(CERTAIN) < p else MarketStatus.NO for p in prices)
    truths = scores.truths_of(outcomes)
    return RoundHistory(
        Round(round_id, 1, schedule, markets, ZERO_HASH),
        opened,
        baseline=priced,
        prices=prices,
        resolved=resolved,
        outcomes=outcomes,
        truths=truths,
        counted=MARKETS,
        market_error=scores.total_error(prices, truths),
    )
