"""A price league on Anvil, behind Chainlink's own proxy."""

import itertools
import sys
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial

import pytest

import sealcast as kit
from scripts.benchmarks.costs import Meter
from sealcast.chain.drand import Drand, drand_for
from sealcast.chain.networks import LOCAL_CHAIN_ID, POLYGON, PRESETS
from sealcast.chain.sending.fees import Cost
from sealcast.chain.sending.outbox import Outbox
from sealcast.contracts.binding import Contract, function_abi
from sealcast.contracts.feeds import LONGEST_RUN, Feed
from sealcast.contracts.price_league import PriceLeague
from sealcast.documents.verification import verification_json
from sealcast.errors import BadInput
from sealcast.history.findings import Findings, Verification
from sealcast.history.reader import LeagueReader
from sealcast.history.validity import labels_of
from sealcast.history.verify import verify_league
from sealcast.keeper import price_reserve
from sealcast.keeper.keeper import Keeper
from sealcast.keeper.policy import KeeperPolicy
from sealcast.keeper.price_duties import PriceDuties
from sealcast.league.config import LeagueConfig
from sealcast.league.prices import check_price_terms, create_price_league
from sealcast.local.feeds import UNIT, LocalFeed, deploy_aggregator
from sealcast.operator.watch import owed_baselines
from sealcast.protocol.price_legs import AUTONOMOUS_RULES, HOURLY_OFFSETS
from sealcast.protocol.primitives import keccak, to_hex, word
from sealcast.protocol.types import NO_PRICE, RoundState, Timing
from sealcast.support.database import DatabaseUnavailable
from sealcast.support.service import serving
from sealcast.support.times import HOUR
from tests.support.agent_kit import become_new_agent
from tests.support.cli import sealcast
from tests.support.league import PlayedLeague, address, key_of, played_league
from tests.support.relayer import relayer_for
from tests.support.waiting import eventually

OFFSETS = (-50, 50)
_SWAP = [function_abi(name, ["address"]) for name in ("proposeAggregator", "confirmAggregator")]


@pytest.fixture(scope="module")
def base():
    with played_league() as league:
        yield league


def create(base, feeds, offsets=OFFSETS):
    config = LeagueConfig().changed("prices", feeds=tuple(feeds), offsets=offsets)
    return create_price_league(config.changed("schedule", every=HOUR), base.arena, base.operator, base.terms)


class Prices:
    """A new league on one feed, which has swung between 100 and 101 each hour, and is now at 100."""

    def __init__(self, base, feeds=1, offsets=OFFSETS):
        self.chain, self.rpc, self.arena, self.payer = base.chain, base.rpc, base.arena, base.operator
        self.chain.travel_to(now := self.chain.now() // HOUR * HOUR + HOUR)
        past = [(now - ago * HOUR, (100 + ago % 2) * UNIT) for ago in range(14, -1, -1)]
        self.feed, *self.others = [
            LocalFeed.deploy(self.rpc, self.payer, "COIN / USD", past) for _ in range(feeds)
        ]
        self.id = create(base, [feed.proxy for feed in (self.feed, *self.others)], offsets)
        self.reader, account = LeagueReader(self.rpc, self.arena.address, self.id), self.chain.account
        self.keeper = Keeper(
            self.reader,
            account(address("keeper")),
            Drand(base.terms.beacon, [self.chain.url]),
            KeeperPolicy(publish_every=0),
        )
        self.chain.travel_to(now + 1)

    def next_hour(self, price=None):
        self.chain.travel_to(now := self.chain.now() // HOUR * HOUR + HOUR)
        if price:
            self.payer.transact_all([feed.write(price * UNIT) for feed in (self.feed, *self.others)])
        self.chain.travel_to(now + 1)

    def play(self, *prices):
        self.keeper.step()
        for price in prices:
            self.next_hour(price)
            self.keeper.step()
        return list(self.reader.refresh().rounds.values())

    def verify(self):
        return verify_league(LeagueReader(self.rpc, self.arena.address, self.id))

    @contextmanager
    def refusing(self, only_contracts=False):
        """Chainlink's access control can refuse contracts, and still answer everybody else."""
        proxy, code, copy = self.feed.proxy, self.rpc.code(self.feed.proxy), address("the proxy's code")
        # Revert unless the caller is the transaction's origin. Then delegate to the copy.
        gate = f"3332146009575f5ffd5b365f5f3760a05f365f73{copy[2:]}5af45060a05ff3"
        self.rpc.call("anvil_setCode", copy, to_hex(code))
        self.rpc.call("anvil_setCode", proxy, "0x" + (gate if only_contracts else "5f5ffd"))
        yield
        self.rpc.call("anvil_setCode", proxy, to_hex(code))


@pytest.fixture
def league(base):
    return Prices(base)


def outcomes(rounds):
    return [[status.name for status in past.outcomes] for past in rounds if past.resolved]


def test_a_keeper_runs_it_in_transactions_that_fit_polygons_fee_cap(league):
    first_block = league.rpc.block().number + 1
    rounds = league.play(101, 100, 100)

    assert outcomes(rounds) == [["YES", "YES"], ["NO", "YES"]] and rounds[0].prices == (2756, 7244)
    [question] = rounds[0].questions
    assert question.kind == "thresholds" and [*map(str, question.thresholds)] == ["-0.50", "0.50"]
    assert not league.keeper.step()
    blocks = range(first_block, league.rpc.block().number + 1)
    sent = [
        tx for n in blocks for tx in league.rpc.call("eth_getBlockByNumber", hex(n), True)["transactions"]
    ]
    assert max(int(tx["gas"], 16) for tx in sent) < 1_500_000
    result = league.verify()
    assert result.verified and "autonomous" in result.labels and result.validity.grade == "A"
    offline = Verification(result.history, Findings(), on_chain=False)
    assert "follows from the feeds" in result.proves[-1] and result.proves[-1] not in offline.proves
    assert f"that {result.proves[-1]}" in set(offline.does_not_prove) - set(result.does_not_prove)


def test_a_block_with_no_log_is_no_more_work_in_an_older_league(league):
    def follow():
        league.keeper.step()
        verification = verify_league(league.reader)
        assert verification_json(verification)["verified"] and verification.history.version
        assert owed_baselines(verification.history)

    def calls_after(*prices):
        league.play(*prices)
        follow()
        league.chain.travel_to(league.chain.now() + 10)
        files = []
        sys.setprofile(lambda frame, event, _: event == "call" and files.append(frame.f_code.co_filename))
        try:
            follow()
        finally:
            sys.setprofile(None)
        return sum(f"/sealcast/{package}/" in file for file in files for package in ("history", "keeper"))

    assert calls_after(101, 100, 101) == calls_after(100, 101) > 0


def test_with_eight_feeds_no_step_searches_and_each_fits_polygons_fee_cap(base):
    league = Prices(base, feeds=8, offsets=HOURLY_OFFSETS)
    *_, opening, _, _ = (duties := PriceDuties(league.rpc, league.reader.refresh().league)).stages
    meter, feeds = Meter(league.chain).account(address("keeper")), [league.feed, *league.others]
    meter.transact_all(opening(league.reader.refresh()))
    for price in (101, 100):  # No second round is opened, so no baseline finds the price at the end.
        league.next_hour(price)
        for stage in (each for each in duties.stages if each is not opening):
            for call in (calls := stage(league.reader.refresh()))[:1]:
                if call.label == "remember":
                    league.payer.transact_all([replace(each, gas=10**6) for each in calls])
                    continue
                tx_hash = to_hex(meter.transact(call).tx_hash)
                touched = league.rpc.call("debug_traceTransaction", tx_hash, {"tracer": "prestateTracer"})
                assert not {feed.aggregator.address.lower() for feed in feeds} & touched.keys()

    gas = {label: each["polygon"] for label, each in meter.take().items()}
    assert gas.keys() == {"open", "postBaseline", "resolve"} and max(gas.values()) < 2_850_000
    assert gas["postBaseline"] < price_reserve.BASELINE_GAS + 8 * price_reserve.GAS_PER_FEED


def test_a_keeper_keeps_the_money_for_its_baseline_and_opens_no_round_without_it(
    league, monkeypatch, tmp_path
):
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of("poor").hex())
    monkeypatch.chdir(tmp_path)
    where = ("--rpc", league.chain.url, "--arena", league.arena.address, "--league", league.id)

    def step_with(gas):
        league.chain.fund(address("poor"), gas * Cost.of(league.rpc, 0).gas_price)
        return sealcast("keeper", "--once", *where, "--drand", league.chain.url, "--json").json

    first = step_with(5_000_000)
    assert not first["sent"] and "open has to wait" in first["held_up"][0]
    assert step_with(20_000_000)["sent"] == {"open": 1, "remember": 12}
    league.next_hour(101)
    assert step_with(20_000_000)["sent"] == {"postBaseline": 1, "open": 1}
    league.next_hour(100)
    last = step_with(1_500_000)
    assert last["sent"] == {"postBaseline": 1, "resolve": 1} and "kept for baselines" in last["held_up"][0]


@pytest.mark.parametrize(
    ("name", "hours_apart", "silent_hours", "refusal"),
    [
        ("MATIC / USD", 1, 0, None),
        ("POL / USD", 1, 0, None),
        ("POLS / USD", 1, 0, "calls itself 'POLS / USD'"),
        ("POL / USD", 6, 0, "POL updates too seldom: .* over 10m old at 40 of the last 48 full hours"),
        ("POL / USD", 1, 2, "at 2 of the last 48 full hours, and up to 2h old"),
    ],
)
def test_a_new_league_takes_only_a_fast_feed_of_the_right_coin(
    base, monkeypatch, name, hours_apart, silent_hours, refusal
):
    last_hour = base.chain.now() // HOUR * HOUR
    past = [(last_hour - ago * HOUR, UNIT) for ago in range(60, silent_hours - 1, -hours_apart)]
    feed = LocalFeed.deploy(base.rpc, base.operator, name, past)
    monkeypatch.setitem(PRESETS, LOCAL_CHAIN_ID, replace(POLYGON, feeds={"POL": feed.proxy}))
    before = base.arena.league_count()
    with pytest.raises(kit.BadInput, match=refusal) if refusal else nullcontext():
        created = create(base, ["POL"])
        base.chain.travel_to(last_hour + 9 * HOUR)
        assert create(base, ["POL"]) == created, "a league that exists is found, though its feed has stopped"
    assert base.arena.league_count() == before + (not refusal)


def test_a_run_of_rounds_reads_as_single_ones_do_even_if_the_feed_refuses_contracts(league, monkeypatch):
    past = [(0, 0), (5, -UNIT), *((time, time * UNIT) for time in range(6, 200))]
    league.feed = LocalFeed.deploy(league.rpc, league.payer, "COIN / USD", past)
    feed, numbers = Feed(league.rpc, league.feed.proxy), range(1, 1 + LONGEST_RUN)
    singly = feed.rounds(1, numbers)
    assert singly[:2] == [None, (1, 2, -UNIT, 5, 5)]
    with league.refusing(only_contracts=True):
        assert feed.run_of_rounds(1, numbers[:3], "latest") == singly[:3]
    monkeypatch.delattr(Feed, "rounds")
    assert feed.run_of_rounds(1, numbers, "latest") == singly


def failing_on_disk(write):
    def attempt(outbox, *arguments, **options):
        if outbox._database.name.endswith(".sqlite"):
            raise DatabaseUnavailable("the disk is full")
        return write(outbox, *arguments, **options)

    return attempt


@pytest.mark.parametrize("disk_is_full", [False, True])
def test_neither_a_spent_cap_nor_a_full_disk_holds_back_a_baseline(
    league, monkeypatch, tmp_path, disk_is_full
):
    *_, opening, _, _ = PriceDuties(league.rpc, league.reader.refresh().league).stages
    league.payer.transact_all(opening(league.reader.refresh()))
    league.next_hour(101)
    league.chain.fund(address("capped"))
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of("capped").hex())
    monkeypatch.chdir(tmp_path)
    if disk_is_full:
        monkeypatch.setattr(Outbox, "start", failing_on_disk(Outbox.start))

    where = ("--rpc", league.chain.url, "--arena", league.arena.address, "--league", league.id)
    report = sealcast(
        "keeper", "--once", *where, "--drand", league.chain.url, "--daily-cap", 0, "--json"
    ).json

    assert report["sent"] == {"remember": 12, "postBaseline": 1}
    assert "open has to wait" in report["held_up"][0]


def test_a_stale_feed_drops_its_legs_and_a_missed_window_voids_only_its_round(league):
    league.play(101, None)
    league.next_hour(100)
    league.chain.travel_to(league.chain.now() + 600)
    rounds = league.play(101, 100)

    assert outcomes(rounds) == [["SPLIT", "SPLIT"], ["UNKNOWN", "UNKNOWN"], ["YES", "YES"]]
    assert rounds[1].prices == (NO_PRICE,) * 2 and rounds[2].state(league.chain.now()) is RoundState.VOID
    assert league.verify().verified


@pytest.fixture
def beacon_url(base):
    with serving(base.beacon.app()) as url:
        yield url


def test_a_keeper_gains_nothing_by_voiding_or_holding_back_its_losing_rounds(
    base, league, beacon_url, tmp_path
):
    league.keeper = Keeper(
        league.reader, league.payer, Drand(base.terms.beacon, [beacon_url]), KeeperPolicy()
    )

    def enter(past):
        base.commit(past.round, {"keeper": [0, 10_000]}, timelocked=True)
        base.commit(past.round, {"no envelope": [0, 10_000]} if past is not won else {})

    [won] = league.play()
    enter(won)
    enter(void := league.play(100)[-1])
    league.next_hour(100)  # The first round's price stood still, as the keeper said.
    league.chain.travel_to(league.chain.now() + 600)
    enter(held := league.play()[-1])
    league.next_hour(102)
    league.payer.transact(
        PriceLeague(league.rpc, league.reader.refresh().league.operator).post_baseline(
            held.round.schedule.commit_deadline
        )
    )
    for price in (104, 104):
        league.next_hour(price)

    where = ("--rpc", league.chain.url, "--arena", league.arena.address, "--league", league.id, "--no-cache")
    board = sealcast("leaderboard", *where, "--drand", beacon_url, "--json").json
    assert board["prices_audited"] and "leaves out 2 void or overdue rounds" in board["cautions"][0]
    # Of the 15 known changes, 14 were about 1% and one was 0, so s is 0.93% where the baseline's is 0.95%.
    [rule] = board["references"]
    assert (rule["name"], rule["predictions"]) == ("volatility-rule", 2)
    assert (rule["brier"], rule["market_brier"]) == pytest.approx((0.2630**2, 0.2677**2), abs=1e-4)
    old = sealcast("leaderboard", *where, "--ranking", "v2", "--json").json
    keeper, before = (next(r for r in each["agents"] if r["predictions"]) for each in (board, old))
    assert keeper["alpha"] == before["alpha"] > 0 and not old["references"]
    assert keeper["e_value"] < 1 < before["e_value"]

    beacons = partial(drand_for, urls=[beacon_url])
    verified = verify_league(LeagueReader(league.rpc, league.arena.address, league.id), beacons)
    completed = verified.history.feeds.completed
    assert {number: past.truths for number, past in completed.items()} == {
        void.round.id: (0, 0),
        held.round.id: (0, 0),
    }
    assert [entry.state for entry in completed[void.round.id].entries.values()] == ["scored", "forfeited"]
    page = sealcast("report", *where, "--drand", beacon_url, "--out", site := tmp_path / "site")
    text = (site / "index.html").read_text()
    assert page.code == 0 and 'data-reference="volatility-rule"' in text and "void or overdue rounds" in text

    shut = sealcast("leaderboard", *where)
    assert "volatility-rule" in shut.out and "1 agent with entries there must wait" in shut.out


@pytest.mark.parametrize(("window", "is_flagged"), [(600, False), (3000, True)])
def test_verify_flags_a_baseline_window_in_which_to_watch_the_outcome(base, monkeypatch, window, is_flagged):
    monkeypatch.setattr(base, "terms", replace(base.terms, timing=Timing(window)))
    (league := Prices(base)).play()
    assert any("watch the outcome" in note.message for note in league.verify().notes) is is_flagged


def test_a_change_of_phase_drops_the_legs_that_it_cuts(league):
    league.play(101)
    successor = deploy_aggregator(league.rpc, league.payer, "COIN / USD", [(league.chain.now(), 90 * UNIT)])
    for step in _SWAP:
        league.payer.transact(
            Contract(league.rpc, league.feed.proxy, _SWAP).call(step["name"], successor.address)
        )
    league.feed = replace(league.feed, aggregator=successor)

    rounds = league.play(90, 91)

    assert outcomes(rounds) == [["SPLIT", "SPLIT"], ["UNKNOWN", "UNKNOWN"]]
    assert rounds[2].prices == (NO_PRICE,) * 2, "the new phase has too little history for a baseline"
    assert league.verify().verified


def test_a_search_is_offered_until_it_is_done_but_not_while_the_feed_is_silent(league):
    history = league.reader.refresh()
    *_, opening, searches, _ = PriceDuties(league.rpc, history.league).stages
    league.payer.transact_all(opening(history))
    history = league.reader.refresh()

    league.payer.transact_all(searches(history)[:5])
    with league.refusing():
        assert not searches(history)
    assert len(searches(history)) == 7


def test_a_feed_that_refuses_readers_fails_no_honest_league(league):
    league.play(101, 100)
    league.next_hour(101)
    with league.refusing():
        league.keeper.step()
    with league.refusing(only_contracts=True):
        refused = league.verify()
    result = league.verify()

    assert not refused.failures and "no longer shows its prices" in refused.unchecked[0].message
    assert result.verified and any("refused readers" in note.message for note in result.notes)


@pytest.mark.parametrize(
    ("number", "words"), [(10, "made from other prices"), (17, "outcome that its feed gives")]
)
def test_verify_fails_when_the_feed_no_longer_shows_what_was_used(league, number, words):
    league.play(101, 100)
    aggregator, slot = league.feed.aggregator.address, hex(int.from_bytes(keccak(word(3))) + number - 1)
    stored = int(league.rpc.call("eth_getStorageAt", aggregator, slot, "latest"), 16)
    league.rpc.call("anvil_setStorageAt", aggregator, slot, to_hex(word(stored + 5 * UNIT)))

    assert any(words in failure.message for failure in league.verify().failures)


def test_an_operator_that_only_claims_to_be_autonomous_fails_and_gets_no_keepers_gas(base, league):
    resolver = league.reader.refresh().league.terms.resolver
    fake = PlayedLeague(base.chain, base.contracts, rules=AUTONOMOUS_RULES, resolver=resolver)
    reader = LeagueReader(base.rpc, base.arena.address, fake.id)

    assert any("code of the operator" in failure.message for failure in verify_league(reader).failures)
    assert not Keeper(
        reader, base.operator, Drand(base.terms.beacon, [base.chain.url]), KeeperPolicy()
    ).step()


def test_copying_its_rules_does_not_hide_that_an_operator_resolves_its_own_questions(base):
    fake = PlayedLeague(base.chain, base.contracts, rules=AUTONOMOUS_RULES)
    fake.open(2)

    assert "operator-resolved" in labels_of(fake.history())


def test_an_agent_sees_the_feeds_prices_and_runs_the_league_by_itself(league, monkeypatch, tmp_path):
    seen = []

    def forecast(markets):
        seen.append(([market.price for market in markets], markets[0].history()))
        return [0.2, 0.8]

    with relayer_for(league) as api:
        league.chain.fund(me := become_new_agent(monkeypatch, tmp_path, api.url))
        with kit.Agent() as without_a_node, pytest.raises(kit.BadInput, match="--rpc"):
            without_a_node.advance()
        with kit.Agent(rpc=league.chain.url) as agent:
            assert agent.advance()[0] == "open" and agent.advance() == []
            eventually(lambda: agent.rounds()[0].markets[0].price)
            agent.enter(forecast)
            league.next_hour(101)
            assert agent.advance() == ["postBaseline", "open"]
            league.next_hour(100)
            assert "resolve" in agent.advance()

    [(prices, history)] = seen
    assert prices == [0.2756, 0.7244] and [price for _, price in history[-3:]] == [100, 101, 100]
    assert all(later[0] - earlier[0] == HOUR for earlier, later in itertools.pairwise(history))
    assert me in league.reader.refresh().records


def test_the_demo_on_real_prices_ends_verified_and_never_says_market(data, tmp_path):
    words = (
        "--prices",
        data / "crypto" / "btc_usd_hourly.csv",
        "--rounds",
        6,
        "--agents",
        4,
        "--out",
        tmp_path,
    )
    played = sealcast("demo", "--price-league", *words, "--json").json

    assert played["verified"] and played["labels"] == ["retrospective", "autonomous"]
    assert played["baseline"] == "random walk" and {row["predictions"] for row in played["agents"]} == {30}
    board = sealcast("leaderboard", tmp_path / "bundle.json").out
    assert played["references"][0]["predictions"] == 30 and "The feeds were not read" in board
    assert "the random walk" in board and "the market" not in board and "Market" not in board
    checked = sealcast("verify", tmp_path / "bundle.json").out
    assert "mid-prices" not in checked and "the market" not in checked
    assert "dropped outcomes" in " ".join(checked.split())


@pytest.mark.parametrize("local", [True, False])
def test_a_config_with_another_feed_name_or_delay_is_refused(base, local):
    real = Prices(base, feeds=2)
    feeds = ["BTC", "ETH"] if local else [real.feed.proxy, real.others[0].proxy]
    config = LeagueConfig().changed("prices", feeds=feeds[:1]).changed("schedule", every=HOUR)
    config = config.changed("chain", local=local).changed("league", kind=base.terms.kind)
    terms = replace(base.terms, timing=Timing())
    league_id = create_price_league(config, base.arena, base.operator, terms)
    history = LeagueReader(base.rpc, base.arena.address, league_id).refresh()

    check_price_terms(config.changed("prices", feeds=[feeds[0].lower()]), base.rpc, history)
    for other, words in (
        (config.changed("prices", feeds=feeds[1:]), "other feeds"),
        (config.changed("league", name="Another"), "with name ="),
        (config.changed("league", grace=HOUR), "with grace ="),
    ):
        with pytest.raises(BadInput, match=words):
            check_price_terms(other, base.rpc, history)
