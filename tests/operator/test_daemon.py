"""The operator's duties, one at a time, and the trouble that each warns of."""

import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import httpx
import pytest

from sealcast.chain.networks import AMOY, PRESETS
from sealcast.chain.rpc import Rpc
from sealcast.chain.sending.fees import Cost
from sealcast.chain.sending.sender import Sender
from sealcast.contracts import settler
from sealcast.errors import SealcastError
from sealcast.keeper.keeper import Keeper
from sealcast.league.config import load_config
from sealcast.league.parts.host import Host
from sealcast.league.parts.operator import operator_part
from sealcast.operator.alerts import Alerts
from sealcast.operator.service import operator_app, running_duties
from sealcast.operator.watch import reserve
from sealcast.protocol.types import NO_PRICE, EntryState, MarketStatus
from sealcast.support.service import serving
from sealcast.support.times import DAY
from sealcast.venues.archive import Archive
from sealcast.venues.mixed import open_venue
from tests.support.cli import sealcast
from tests.support.league import key_of
from tests.support.operated import operated_world, webhook
from tests.support.polymarket import iso
from tests.support.rpc_proxy import RpcProxy
from tests.support.waiting import eventually

QUESTIONS = "question,prior,end,rules,outcome\nRain?,65%,1h,By the gauge.,\nSnow?,10%,1h,,\n"


@pytest.fixture(scope="module")
def world():
    with operated_world() as made:
        made.deploy()
        yield made


@pytest.fixture
def start(world, tmp_path, monkeypatch):
    """Makes a league whose first deadline is in a day, lists two markets, and returns its operator."""

    def make(rpc=None, **sections):
        world.polymarket.markets.clear()
        world.polymarket.down.clear()
        for price in (0.3, 0.6):
            world.list_market(world.chain.now() + 3 * DAY, price)
        schedule = {"first_deadline": iso(world.chain.now() + DAY)} | sections.pop("schedule", {})
        world.new_league(tmp_path, monkeypatch, schedule=schedule, **sections)
        Path("questions.csv").write_text(QUESTIONS)
        assert sealcast("league", "create").code == 0
        config = load_config(Path("league.toml"))
        host = stack.enter_context(Host.apart(config, rpc or world.rpc))
        return stack.enter_context(operator_part(host, retry_after=0))

    with ExitStack() as stack:
        yield make


def step(operator):
    """Does every duty once, and returns the alerts that stand."""
    for duty in operator.duties:
        operator.attempt(duty)
    return dict(operator.alerts.firing())


def first_round(world):
    return next(iter(world.history().rounds.values()))


def test_an_outage_is_warned_of_ahead_and_voids_the_round_without_a_made_up_price(world, start):
    operator = start(schedule={"every": "7d", "open_for": "1d"})
    assert step(operator) == {}
    schedule = first_round(world).round.schedule
    world.polymarket.down.add("/book")
    world.chain.travel_to(schedule.commit_deadline - 1800)
    assert set(step(operator)) == {"clob-down"}
    world.chain.travel_to(schedule.baseline_deadline - 1)
    assert set(step(operator)) == {"baseline-failing", "baseline-late"}
    world.chain.travel_to(schedule.baseline_deadline)
    assert set(step(operator)) == {"round-void"} and not first_round(world).baseline


def test_one_unreadable_book_is_waited_for_and_then_dropped(world, start):
    operator = start()
    step(operator)
    round_ = first_round(world).round
    world.polymarket.down.add(round_.markets[1].token_id)
    world.chain.travel_to(round_.schedule.commit_deadline + 299)
    assert not operator.attempt("baseline")
    world.polymarket.set_book(world.on_gamma(round_.markets[0]), 0.9, 0.91)  # the first reading stands
    world.chain.travel_to(round_.schedule.commit_deadline + 300)
    assert operator.attempt("baseline") and first_round(world).prices == (3000, NO_PRICE)


def test_dear_gas_and_a_stale_node_are_warned_of(start, monkeypatch):
    operator = start()
    operator.sender.prices.cap = 10**6
    monkeypatch.setitem(PRESETS, 31_337, AMOY)
    monkeypatch.setattr(time, "time", lambda: 2**33)
    assert operator.attempt("watch") and set(dict(operator.alerts.firing())) == {
        "gas-price-high",
        "chain-behind",
    }


def test_too_few_markets_skip_the_round_aloud(world, start):
    operator = start(selection={"min_markets": 3})
    assert "2 markets qualified, of 3 needed" in step(operator)["round-not-opened"]
    world.chain.travel_to(world.chain.now() + DAY - 60)
    assert set(step(operator)) == {"round-skipped"} and not world.history().rounds


def test_a_round_opened_by_hand_is_not_opened_again(world, start):
    operator = start(selection={"markets": 1})
    assert sealcast("round", "open").code == 0
    assert step(operator) == {} and len(world.history().rounds) == 1


def test_an_opening_in_the_pool_is_seen_even_with_the_state_lost(world, start):
    operator, rpc = start(selection={"markets": 1}), world.rpc
    deadline = operator.cadence.first_deadline
    market = operator.steps.candidates(world.history(), deadline)[0].market
    rpc.call("evm_setAutomine", False)
    try:
        with Sender(rpc, key_of(Path.cwd())) as earlier_run:
            earlier_run.submit(operator.steps.desk.open_round(deadline, [market]))
        operator.sender.policy = replace(operator.sender.policy, patience=0)
        assert "not mined yet" in step(operator)["round-not-opened"]
    finally:
        rpc.call("evm_setAutomine", True)
        rpc.call("evm_mine")
    assert step(operator) == {} and len(world.history().rounds) == 1


def test_an_opening_that_never_went_out_is_not_resent_after_a_standby_made_it(world, start):
    with RpcProxy(world.chain.url) as proxy, Rpc(proxy.url) as rpc:
        operator = start(rpc, selection={"markets": 1})
        operator.sender.policy = replace(operator.sender.policy, patience=0, resend_after=0)
        proxy.plan("swallow", 100)
        assert "may still land" in step(operator)["round-not-opened"]
        world.list_market(world.chain.now() + 3 * DAY, volumeNum=10**9)  # or the two would be one transaction
        assert sealcast("round", "open").code == 0
        proxy.calm()

        eventually(lambda: step(operator) == {} and not operator.sender.unfinished)

    assert len(world.history().rounds) == 1


@pytest.mark.parametrize("fault", ["rejects_key", "stuck_at"])
def test_a_first_node_that_answers_but_is_useless_costs_no_baseline(world, start, monkeypatch, fault):
    with RpcProxy(world.chain.url) as proxy, Rpc([proxy.url, world.chain.url]) as rpc:
        operator = start(rpc)
        step(operator)
        setattr(proxy, fault, world.rpc.block().number)
        world.chain.travel_to(now := first_round(world).round.schedule.commit_deadline)
        monkeypatch.setitem(PRESETS, 31_337, AMOY)
        monkeypatch.setattr(time, "time", lambda: now)
        monkeypatch.setattr("sealcast.chain.rpc.COMPARE_SECONDS", 0)  # as if the usual wait were over

        operator.attempt("baseline")

    assert first_round(world).baseline


def test_the_keeper_stops_short_of_the_gas_that_a_baseline_needs(world, start, monkeypatch):
    monkeypatch.setattr(settler, "ENTRIES_PER_CALL", 1)
    operator = start(league={"questions": "questions.csv"})
    step(operator)
    round_ = first_round(world).round
    for name in range(16):
        world.commit(round_, {name: [9000, 1000]})
    world.chain.travel_to(round_.schedule.commit_deadline)
    Path("questions.csv").write_text(QUESTIONS + "Hail?,5%,1h,,\n")
    step(operator)
    known = dict.fromkeys(round_.market_ids, MarketStatus.YES)
    plan = operator.steps.plan_outcomes(first_round(world), world.chain.now(), known)
    operator.steps.report(operator.sender, plan)
    world.chain.travel_to(round_.schedule.end)
    operator.sender.transact(world.arena.resolve(round_))
    reserved = reserve(world.history(), Cost.of(world.rpc, 0).gas_price)
    world.chain.fund(operator.sender.address, reserved * 3 // 2)

    operator.attempt("keeper")

    states = {entry.state for entry in first_round(world).entries.values()}
    assert world.rpc.balance(operator.sender.address) >= reserved
    assert states == {EntryState.SCORED, EntryState.COMMITTED}


def test_own_outcomes_are_reported_and_the_keeper_leaves_gas_for_baselines(world, start):
    operator = start(league={"questions": "questions.csv"})
    step(operator)
    round_ = first_round(world).round
    world.commit(round_, {"ann": [9000, 1000]})
    world.register("ann")
    world.chain.travel_to(round_.schedule.commit_deadline)
    Path("questions.csv").write_text("a slip in the file must not cost the baseline")
    assert set(step(operator)) == {"outcomes-failing", "round-not-opened"} and first_round(world).baseline

    rained = QUESTIONS.replace("gauge.,", "gauge.,yes")
    Path("questions.csv").write_text(rained + "Hail?,5%,1h,,\n")
    assert step(operator) == {} and operator.done["outcomes reported"] == 0
    world.chain.travel_to(round_.schedule.end)
    assert "needs the outcomes of 1 question" in step(operator)["outcomes-missing"]
    Path("questions.csv").write_text(rained.replace("1h,,", "1h,,no") + "Hail?,5%,1h,,\n")
    operator.attempt("outcomes")
    world.chain.travel_to(round_.schedule.end + DAY // 10)
    operator.attempt("outcomes")

    world.chain.fund(operator.sender.address, 9 * 10**14)
    assert set(step(operator)) == {"low-balance"} and not first_round(world).resolved
    world.chain.fund(operator.sender.address, 10**18)
    assert set(step(operator)) == {"low-balance"} and first_round(world).truths == (10_000, 0)
    assert [entry.state for entry in first_round(world).entries.values()] == [EntryState.SCORED]
    assert not world.history().publications
    world.chain.fund(operator.sender.address)
    assert step(operator) == {} and world.history().publications


def test_a_hanging_keeper_holds_up_no_baseline_and_the_archive_is_served(world, start, monkeypatch):
    release, hanging = threading.Event(), threading.Event()
    monkeypatch.setattr(Keeper, "step", lambda _: hanging.set() or (release.wait() and {}))
    operator = start(league={"questions": "questions.csv"})
    with (
        running_duties(operator, 0.05),
        serving(operator_app(operator)) as url,
        httpx.Client(base_url=url, verify=False) as http,
    ):
        try:
            eventually(lambda: hanging.is_set() and world.history().rounds)
            round_ = first_round(world).round
            rain, _ = open_venue(None, Archive(url)).shown(round_.markets)
            assert (rain.rules, rain.price) == ("By the gauge.", 0.65)
            world.chain.travel_to(round_.schedule.commit_deadline)
            eventually(lambda: 'sealcast_operator_rounds{state="pending"} 1.0' in http.get("/metrics").text)
            assert (
                http.get(f"/evidence/0x{first_round(world).evidence_hash.hex()}.json").json()["round_id"]
                == round_.id
            )
            assert http.get("/healthz").json()["status"] == "ok"
            for path in ("/evidence/0x00.json", "/drafts/x", "/evidence/..%2f..%2ftransactions.sqlite"):
                assert http.get(path).status_code == 404
        finally:
            release.set()


def test_an_alert_is_told_again_for_a_new_cause_but_not_for_new_figures_or_a_flapping_one(
    caplog, monkeypatch
):
    alerts = Alerts()

    def told(*problems):
        caplog.clear()
        for problem in problems:
            alerts.set("outcomes-failing", problem)
        return [record.detail for record in caplog.records if record.name.endswith("alerts")]

    late = "1 block (0xab12) is 59s late at 2027-01-04T13:59:59Z"
    assert told(late, "1,200 blocks (0x9f) is 1m 5s late at 2027-01-04T14:00:05Z") == [late]
    assert told("a comma", "a word", "a comma", "a word", "a comma") == ["a comma", "a word"]
    assert len(told(*(f"cause {letter}" for letter in "abcdefghijklmnopq"))) == 7
    monkeypatch.setattr("sealcast.operator.alerts.CALM_SECONDS", 0)
    assert told("a comma", "a comma") == ["a comma"]


def test_the_webhook_hears_once_of_each_start_cause_and_end_even_after_its_own_outage():
    with webhook() as hook:
        alerts, hook.status = Alerts(), 503
        problems = ["<!channel> is down", "<!channel> is gone", "<!channel> is gone", None, None]
        alerts.watch("clob-down", lambda: problems.pop(0))
        while problems:
            alerts.look()
        alerts.send_to(1, hook.url)
        with pytest.raises(SealcastError, match="HTTP 503") as caught:
            alerts.deliver()
        hook.status = 200
        alerts.deliver()
    assert "secret" not in str(caught.value)
    assert [message["state"] for message in hook.received] == ["firing", "firing", "ended"]
    assert hook.received[0]["text"] == "Sealcast league 1, clob-down firing: &lt;!channel&gt; is down"
