"""Twenty overlapping rounds under a real `sealcast operator run`, which is killed along the way.

The chain has Polygon's id and addresses, behind a node with its fees and limits that soon forgets logs.
Polymarket is the recordings, and made-up markets in their shape.
"""

import itertools
import random
from collections import Counter
from fractions import Fraction

import pytest

from sealcast.chain.sending.fees import GWEI
from sealcast.contracts.desk import Desk
from sealcast.contracts.resolver import module_of
from sealcast.history.reader import LeagueReader
from sealcast.history.validity import oracle_counts
from sealcast.protocol.types import NO_PRICE, RESOLVED_EARLY, EntryState, Market, MarketStatus
from sealcast.support.times import DAY
from tests.support.cli import sealcast
from tests.support.league import address
from tests.support.operated import OperatorProcess, operated_world, place_preset_contracts, webhook
from tests.support.polygon_node import PolygonNode
from tests.support.polymarket import RECORDED_AT, iso, position_id, token_of
from tests.support.waiting import eventually

ROUNDS, SIZE = 20, 5
FIRST = RECORDED_AT + DAY
CATEGORIES = ("politics", "crypto", "economy", "tech", "weather")
RECORDED_PRICES = {"Will Spain win the 2026 FIFA World Cup?": 1065, "Iran Nuke before 2027?": 655}


class Season:
    """Plays Polymarket, its oracles and two agents, and keeps its own account of what should count."""

    def __init__(self, world, node, operator, process, hook):
        self.world, self.node, self.operator, self.process, self.hook = world, node, operator, process, hook
        self.chain, self.polymarket, self.random = world.chain, world.polymarket, random.Random(7)
        self.prices, self.payouts, self.forecasts = {}, {}, {}  # by market id; no price if dropped
        self.withheld = set()

    def list_markets(self):
        add, far = self.polymarket.add, RECORDED_AT + 90 * DAY
        self.dead = add(FIRST + 2 * DAY, bestBid=None, bestAsk=0.001, volumeNum=9e9)
        self.dead["gameStartTime"] = iso(RECORDED_AT - 3 * 3600).replace("T", " ").replace("Z", "+00")
        self.paid_before = add(far, category="science", volumeNum=8e9)
        self.paid_after = add(far, category="science", volumeNum=7e9)
        for number in range(250):
            fields = {"category": CATEGORIES[number % 5], "volumeNum": 500_000 - number}
            if number % 5 == 1:
                fields["position"] = position_id(1, number)
            if number % 10 == 2:
                fields |= {"position": position_id(2, number, 1), "negRiskMarketID": f"0x{number:016x}"}
            if number % 10 == 3:
                fields["outcomes"] = '["Up", "Down"]'
            add(FIRST + (number // SIZE + 5) * DAY, self.random.randrange(20, 80) / 100, **fields)
        self.world.prepare(self.polymarket.markets)

    def rounds(self):
        return list(self.reader.refresh().rounds.values())

    def alerted(self, name, words):
        return any(each["alert"] == name and words in each["detail"] for each in self.hook.received)

    def play(self):
        self.process.start()
        self.reader = LeagueReader(self.world.rpc, self.world.deployment.arena, 1)
        for index in range(ROUNDS):
            eventually(lambda index=index: len(self.rounds()) >= min(index + 2, ROUNDS))
            round_ = self.rounds()[index].round
            self.enter(round_)
            getattr(self, f"deadline_of_round_{round_.id}", self.pass_deadline)(round_)
            eventually(lambda index=index: self.rounds()[index].baseline)
            self.pay_out_ended(self.chain.now())
        last_end = max(past.round.schedule.end for past in self.rounds())
        self.pay_out_ended(last_end)
        self.chain.travel_to(last_end)
        eventually(
            lambda: {e.state for r in self.rounds() for e in r.entries.values()} == {EntryState.SCORED}
        )

    def enter(self, round_):
        """Moves each book, so that only the price at the deadline can be the right one."""
        deadline = round_.schedule.commit_deadline
        for market in round_.markets:
            price = self.prices[market.id] = RECORDED_PRICES.get(
                market.question, self.random.randrange(1000, 9000, 10)
            )
            if market.question not in RECORDED_PRICES:
                self.polymarket.set_book(
                    self.world.on_gamma(market), (price - 100) / 1e4, (price + 100) / 1e4
                )
            self.polymarket.histories[market.token_id] = [
                (deadline - 60, price / 1e4),
                (deadline + 60, 0.999),
            ]
            self.payouts[market.id] = self.random.choice([(1, 0), (0, 1)])
            self.forecasts[market.id] = self.random.randrange(10_001)
        forecast = [self.forecasts[market.id] for market in round_.markets]
        self.world.commit(round_, {"guesser": forecast, "even": [5000] * len(forecast)})

    def pass_deadline(self, round_):
        self.chain.travel_to(round_.schedule.commit_deadline)

    def pay_out_ended(self, now):
        for market in [market for past in self.rounds() if past.baseline for market in past.round.markets]:
            gamma = self.world.on_gamma(market)
            if market.end <= now and not gamma.get("paid") and market.id not in self.withheld:
                self.pay_out(market)
                gamma["closed"] = True

    def pay_out(self, market):
        self.world.on_gamma(market)["paid"] = True
        if module_of(market.id) == 2 and self.payouts[market.id] == (0, 1):
            # A neg-risk loser gets no report of its own: a sibling wins.
            self.world.pay_out(Market(market.id[:30] + b"\x02\x00", "", 0), (1, 0))
        else:
            self.world.pay_out(market, self.payouts[market.id])

    def deadline_of_round_1(self, round_):
        """Two markets pay out NO on chain while they are still active, with their ends 90 days off."""
        before, after = round_.markets[:2]
        self.payouts[before.id] = self.payouts[after.id] = (0, 1)
        self.pay_out(before)
        del self.prices[before.id]
        self.pass_deadline(round_)
        eventually(lambda: self.rounds()[0].baseline)
        self.pay_out(after)

    def deadline_of_round_3(self, round_):
        """Gamma will say closed at 1 and 0 while the chain has nothing."""
        self.slow = round_.markets[2]
        self.payouts[self.slow.id] = (1, 0)
        self.withheld.add(self.slow.id)
        self.pass_deadline(round_)

    def deadline_of_round_4(self, round_):
        in_ctf = [market.id for market in round_.markets if not module_of(market.id)]
        binary = next(market.id for market in round_.markets if module_of(market.id) == 1)
        self.payouts |= dict(
            zip([binary, *in_ctf], [(500_000, 500_000), (1, 1), (3, 1), (7, 0)], strict=False)
        )
        self.world.on_gamma(self.slow).update(closed=True, outcomePrices='["1", "0"]')
        self.pass_deadline(round_)

    def deadline_of_round_5(self, round_):
        self.no_history = round_.markets[0]
        del self.polymarket.histories[self.no_history.token_id]
        self.pass_deadline(round_)

    def deadline_of_round_6(self, round_):
        """Gamma repeats one page for ever, just as round 8 is due. The baseline does not wait for that."""
        self.polymarket.repeats_page = True
        self.pass_deadline(round_)
        eventually(lambda: self.alerted("round-not-opened", "repeats a page") and self.rounds()[5].baseline)
        assert len(self.rounds()) == 7
        self.polymarket.repeats_page = False

    def deadline_of_round_8(self, round_):
        """One book is gone, one has no bid, and one is too wide."""
        gone, one_sided, wide = map(self.world.on_gamma, round_.markets[:3])
        del self.polymarket.books[token_of(gone)]
        self.polymarket.set_book(one_sided, None, 0.001)
        self.polymarket.set_book(wide, 0.2, 0.6)
        for market in round_.markets[:3]:
            del self.prices[market.id]
        self.pass_deadline(round_)

    def deadline_of_round_9(self, round_):
        """Killed while it is opening round 11, whose transaction is mined only after the restart."""
        self.polymarket.down.add("/markets/keyset")
        self.pass_deadline(round_)
        eventually(lambda: self.rounds()[8].baseline)
        self.world.rpc.call("evm_setAutomine", False)
        self.polymarket.down.clear()
        selector = Desk(self.world.rpc, self.world.arena.address).open_round(0, []).data[:4].hex()

        def openings_in_pool():
            pool = self.world.rpc.call("txpool_content")["pending"].values()
            inputs = [sent["input"][2:10] for by_nonce in pool for sent in by_nonce.values()]
            if inputs and selector not in inputs:  # the keeper's
                self.world.rpc.call("evm_mine")
            return inputs.count(selector)

        eventually(openings_in_pool)
        self.process.kill()
        self.hook.received.clear()
        # A market that would change the round, so that a second opening could not pass for the first.
        self.world.polymarket.add(FIRST + 15 * DAY, position=position_id(1, "late"), volumeNum=6e9)
        self.process.start()
        eventually(lambda: self.alerted("round-not-opened", "not mined yet"))
        assert openings_in_pool() == 1
        self.world.rpc.call("evm_setAutomine", True)
        self.world.rpc.call("evm_mine")

    def deadline_of_round_12(self, round_):
        """Down at the deadline, and back inside the window. Round 3 is still pending, long past its end."""
        self.process.kill()
        self.chain.travel_to(round_.schedule.commit_deadline + 120)
        self.process.start()
        third, fourth = self.rounds()[2:4]
        eventually(lambda: self.rounds()[3].resolved)
        assert third.round.schedule.end < fourth.round.schedule.end and not self.rounds()[2].resolved
        self.withheld.clear()

    def deadline_of_round_15(self, round_):
        """Killed with the books half read. Those that it has are not fetched again."""
        stuck, moved = round_.markets[:2]
        self.polymarket.down.add(stuck.token_id)
        self.pass_deadline(round_)
        eventually(lambda: self.alerted("baseline-failing", "round 15"))
        self.process.kill()
        self.polymarket.set_book(self.world.on_gamma(moved), 0.97, 0.98)
        self.polymarket.down.clear()
        self.process.start()

    def expected_scores(self):
        """The guesser's and the market's Brier scores, and how many markets count."""
        truths = {key: 10_000 * (no == 0) for key, (yes, no) in self.payouts.items() if 0 in (yes, no)}
        counted = [key for key in self.prices if key in truths]
        return len(counted), *(
            float(Fraction(sum((said[key] - truths[key]) ** 2 for key in counted), len(counted) * 10**8))
            for said in (self.forecasts, self.prices)
        )


@pytest.fixture(scope="module")
def season(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("season")
    with (
        operated_world(137) as world,
        PolygonNode(world.chain.url, base_fee=195 * GWEI, memory=50) as node,
        webhook() as hook,
        pytest.MonkeyPatch.context() as monkeypatch,
    ):
        place_preset_contracts(world.chain)
        operator = world.new_league(
            folder,
            monkeypatch,
            chain={"rpc": node.url},
            league={"kind": "simulated"},
            selection={"markets": SIZE, "min_markets": SIZE, "per_category": 2, "max_horizon": "200d"},
            schedule={"open_for": "2d", "first_deadline": iso(FIRST), "last_deadline": iso(FIRST + 19 * DAY)},
            alerts={"webhook": hook.url},
        )
        deployed = sealcast("deploy", "--rpc", node.url, "--preset", "polygon", "--confirmations", 1)
        assert deployed.code == 0, deployed.err
        node.set_fee(250 * GWEI)
        world.load_deployment(folder)
        world.polymarket.load_recordings(data)
        played = Season(world, node, operator, OperatorProcess(folder), hook)
        try:
            played.list_markets()
            played.play()
            yield played
        finally:
            if played.process.running:
                played.process.kill()


def test_twenty_overlapping_rounds_end_verified(season):
    """One test, so that parallel workers don't each play the season."""
    rounds = season.rounds()
    check_schedule(rounds)
    check_markets(season, rounds)
    check_listing(season)
    check_outcomes(season, rounds)
    check_verified(season)
    log = season.process.log.read_text()
    assert "traceback" not in log and "/secret" not in log


def check_schedule(rounds):
    assert [past.round.schedule.commit_deadline for past in rounds] == [
        FIRST + n * DAY for n in range(ROUNDS)
    ]
    for earlier, later in itertools.pairwise(rounds):
        assert later.opened.time < earlier.round.schedule.commit_deadline < earlier.resolved.time


def check_markets(season, rounds):
    markets = [market for past in rounds for market in past.round.markets]
    assert (
        len({market.id for market in markets}) == len({market.event for market in markets}) == ROUNDS * SIZE
    )
    assert set(Counter(module_of(market.id) for market in markets)) == {None, 1, 2}
    assert oracle_counts(season.reader.refresh()) == {"polymarket": ROUNDS * SIZE}
    questions = {market.question for market in markets}
    assert season.dead["question"] not in questions and questions >= set(RECORDED_PRICES)
    assert ("Up", "Down") in {market.outcomes for market in markets}


def check_listing(season):
    listed = sealcast("markets", "--all", "--json").json["markets"]
    still_open = [market["question"].strip() for market in season.polymarket.markets if not market["closed"]]
    assert len(listed) > 200 and sorted(each["question"] for each in listed) == sorted(still_open)
    dead = next(each for each in listed if each["question"] == season.dead["question"])
    assert dead["reason"].startswith("no bid; its match or period starts before the deadline")


def check_outcomes(season, rounds):
    for past in rounds:
        posted = {market.id: price for market, price in zip(past.round.markets, past.prices, strict=True)}
        assert {key: price for key, price in posted.items() if price <= 10_000} == {
            key: season.prices[key] for key in posted if key in season.prices
        }
    assert (rounds[0].prices[0], rounds[0].outcomes[1]) == (RESOLVED_EARLY, MarketStatus.NO)
    assert rounds[2].outcomes[2] == MarketStatus.YES
    by_payouts = {
        season.payouts[m.id]: each
        for m, each in zip(rounds[3].round.markets, rounds[3].outcomes, strict=True)
    }
    assert {by_payouts[each] for each in [(1, 1), (500_000, 500_000), (3, 1)]} == {MarketStatus.SPLIT}
    assert by_payouts[7, 0] == MarketStatus.YES
    assert rounds[7].prices[:3] == (NO_PRICE,) * 3


def check_verified(season):
    audit = ("--audit-prices", "--archive", season.process.url, *season.polymarket.flags)
    result = sealcast(
        "verify", "--rpc", season.node.url, "--no-cache", "--logs", season.process.url, *audit, "--json"
    )
    assert result.code == 0, result.err
    assert result.json["verified"] and result.json["entries"] == 2 * ROUNDS
    assert any("some logs came from" in note["message"] for note in result.json["notes"])
    guesser = next(agent for agent in result.json["agents"] if agent["address"] == address("guesser"))
    scores = (guesser["predictions"], guesser["brier"], guesser["market_brier"])
    assert scores == pytest.approx(season.expected_scores(), abs=1e-12)

    rows = {row["question"]: row for row in result.json["audit"]["markets"]}
    assert {(row["evidence"]["verdict"], row["listing"]["verdict"]) for row in rows.values()} == {
        ("agrees",) * 2
    }
    assert rows[season.no_history.question]["history"]["verdict"] == "no data"
    assert Counter(row["history"]["verdict"] for row in rows.values()) == {"agrees": 95, "no data": 5}
