"""The server and a stranger's replay, on Anvil with Chainlink's proxy and the real CTF."""

import itertools
import json
import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from sealcast import BadInput, PaperAccount, SealcastError
from sealcast.chain.sending.sender import SendPolicy
from sealcast.contracts.binding import Contract, function_abi
from sealcast.contracts.feeds import Feed
from sealcast.contracts.order_anchor import OrderAnchor
from sealcast.contracts.resolver import YES_PAYOUTS
from sealcast.league.deployer import deploy_local
from sealcast.local.anvil import local_chain
from sealcast.local.feeds import LocalFeed, deploy_aggregator, read_hourly_prices
from sealcast.paper.accounts import checkpoint, client, exchange, kept_news, log, news, rules, signatures
from sealcast.paper.accounts.client import PaperClient, Refused
from sealcast.paper.accounts.engine import Engine
from sealcast.paper.accounts.log import Log
from sealcast.paper.accounts.markets import polymarket_books
from sealcast.paper.accounts.orders import Entry, NewPhase, Settlement
from sealcast.paper.accounts.service import PaperLimits
from sealcast.paper.accounts.verify import verify_accounts
from sealcast.protocol.primitives import from_hex, to_hex
from sealcast.protocol.signing import sign_digest
from sealcast.support.budgets import Storage
from sealcast.support.times import HOUR, parse_iso_time
from tests.support.cli import sealcast
from tests.support.league import address, key_of
from tests.support.paper_accounts import Floor, order_for, units
from tests.support.polymarket import LoopbackPolymarket
from tests.support.postgres import postgres_server
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def chain():
    with local_chain(frozen_at=1_700_000_000) as chain:
        yield chain


@pytest.fixture
def floor(chain, tmp_path, monkeypatch):
    monkeypatch.setattr(exchange, "_BOARD_SECONDS", 0)
    monkeypatch.setenv("SEALCAST_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of("ada").hex())
    return Floor(chain, tmp_path, tmp_path / "paper.sqlite")


def check(floor, receipts=()):
    return verify_accounts(floor.client, floor.chain.rpc, receipts)


def test_an_order_fills_at_the_first_round_after_its_anchor_and_a_stranger_agrees(floor):
    with floor.serving():

        def paper(*words):
            return sealcast("paper", *words, "--url", floor.url)

        assert (
            paper("order", "long", "btc", "100", "--leverage", "20", "--quote", "--json").json[
                "liquidation_price"
            ]
            == "95.5"
        )
        words = ("order", "buy", "btc", "10", "--id", "first", "--reason", "cheap", "--json")
        first = paper(*words).json
        floor.pass_time()
        floor.write(70)  # before the anchor
        assert "Not anchored yet: first, buy 10 BTC" in paper("account").out
        floor.exchange.anchor()
        floor.write(80)  # in its second
        floor.play(100)
        again = paper(*words, "--wait").json
        assert (again["receipt"], again["event"]["price"]) == (first["receipt"], "100.04")
        assert "48,999.10 mUSD in cash" in paper("account").out
        assert "Active in the last five minutes: 1 account" in paper("account", "--board").out
        result = sealcast("paper", "verify", floor.url, "--rpc", floor.chain.url, "--json")
        assert (result.code, result.json["receipts"], result.json["anchors"]) == (0, 1, 1)
        assert result.json["board"] == paper("account", "--board", "--json").json


def test_verify_takes_the_receipts_of_the_home_that_is_named(floor, tmp_path):
    home = tmp_path / "other agent"
    with floor.serving():

        def verify(*flags):
            return sealcast("paper", "verify", floor.url, "--rpc", floor.chain.url, *flags)

        placed = sealcast("paper", "order", "buy", "BTC", "1", "--url", floor.url, "--home", home)
        assert f"paper account --url {floor.url} --home '{home}'" in placed.out
        floor.exchange.log._database.run("DELETE FROM paper_log")
        assert verify().code == 0
        assert "lacks entry 1" in verify("--home", home).err
        assert "is not an agent's folder" in verify("--home", tmp_path / "typo").err


def test_orders_stop_at_the_days_room_on_disk_and_a_repeat_takes_none(floor):
    with floor.serving(PaperLimits(None, None, storage=Storage(50_000, "room for orders", 10_000))):

        def status(number):
            order = order_for("ada", number, "buy", size=1)
            signature = to_hex(sign_digest(key_of("ada"), order.digest(floor.exchange.terms)))
            document = {"order": order.model_dump(), "signature": signature}
            return httpx.post(f"{floor.url}/v1/paper/orders", json=document, trust_env=False).status_code

        assert [status(number) for number in (1, 1, 1, 2, 3, 1)] == [202, 202, 202, 202, 429, 202]


def test_refusals_say_why(floor):
    with floor.serving(PaperLimits(None, 0.3, {address("ada")})):

        def refusal(name, order, signer=None):
            signature = to_hex(sign_digest(key_of(signer or name), order.digest(floor.exchange.terms)))
            return post(json={"order": order.model_dump(), "signature": signature})

        def post(**body):
            return httpx.post(f"{floor.url}/v1/paper/orders", trust_env=False, **body).json().get("code")

        assert refusal("ada", order_for("ada", 1, "buy", size=1), signer="bob") == "bad-signature"
        assert refusal("bob", order_for("bob", 1, "buy", size=1)) == "not-allowed"
        assert refusal("ada", order_for("ada", 1, "buy", size=1, expires=5)) == "too-late"
        assert refusal("ada", order_for("ada", 1, "buy", "DOGE", size=1)) == "unknown-market"
        # Anybody can send an order from the log again, which must not lock its account out.
        assert [refusal("ada", order_for("ada", 1, "buy", size=1)) for _ in range(20)] == [None] * 20
        assert "rate-limited" in [refusal("ada", order_for("ada", 2, "buy", "X", size=1)) for _ in range(20)]
        assert [post(content=b"["), post(json=[]), post(content=b" " * 500_000)] == ["bad-request"] * 2 + [
            "too-large"
        ]
        assert floor.exchange.log.last().sequence == 1
    with floor.serving(), PaperAccount(floor.url) as account:
        with pytest.raises(Refused, match="used the id 1 for another order"):
            account.order("buy", "BTC", 2, id="1")
        with pytest.raises(BadInput, match="reason"):
            account.order("buy", "BTC", 1, reason="half a character: \ud800")
        for size in ("1e-9", "nan", -1, "lots", "1e999999999"):
            with pytest.raises(BadInput, match="size must be a number with at most 8 decimals"):
                account.order("buy", "BTC", size)
        assert account.quote("buy", "BTC", 1 / 3).quantity == "0.33333333"


def test_a_full_server_or_one_that_cannot_anchor_takes_no_more(floor, monkeypatch):
    def status(path):
        return httpx.get(floor.url + path, trust_env=False).status_code

    monkeypatch.setattr(log, "MAX_ACCOUNTS", 1)
    monkeypatch.setattr(rules, "GOOD_FOR", 0)
    with floor.serving():
        floor.place("ada", 1, "buy", size=1)
        floor.play(100)
        with pytest.raises(Refused, match="limit of 1 accounts"):
            floor.place("bob", 1, "buy", size=1)
        floor.place("ada", 2, "buy", size=1)
        floor.chain.fund(floor.exchange.terms.server, 0)
        with monkeypatch.context() as impatient:
            impatient.setattr(floor.exchange._sender, "policy", SendPolicy(patience=0, resend_after=0))
            impatient.setattr(client, "_ATTEMPTS", 1)
            with pytest.raises(SealcastError):
                floor.exchange.anchor()
            with pytest.raises(SealcastError, match=r"cannot anchor its log.*only with the id 3"):
                floor.place("ada", 3, "buy", size=1)
        assert (status("/healthz"), status("/readyz")) == (200, 503)
    with pytest.raises(BadInput, match="fund it first"), floor.serving():
        pass


def test_anchors_slow_down_at_half_of_the_daily_cap_and_orders_stop_at_all_of_it(floor, chain, monkeypatch):
    monkeypatch.setattr(client, "_ATTEMPTS", 1)
    with floor.serving(daily_cap=100):
        ledger = floor.exchange._sender.ledger
        floor.place("ada", 1, "buy", size=1)
        floor.play(100)
        ledger.add(50 * 10**18, chain.now())
        floor.place("ada", 2, "buy", size=1)
        floor.play(100)
        assert floor.client.board().entries == 1
        ledger.add(50 * 10**18, chain.now())
        monkeypatch.setattr(exchange, "_THRIFTY_SECONDS", 0)
        floor.play(100)
        assert floor.client.board().entries == 2
        with pytest.raises(Refused, match="daily cap"):
            floor.place("ada", 3, "buy", size=1)
        floor.pass_time(24 * HOUR)
        floor.exchange.follow()
        floor.exchange.anchor()
        assert floor.place("ada", 3, "buy", size=1).sequence == 3


def test_spending_over_a_day_old_does_not_count_during_a_restarts_replay(floor, chain, monkeypatch):
    monkeypatch.setattr(client, "_ATTEMPTS", 1)
    with floor.serving(daily_cap=100):
        floor.exchange._sender.ledger.add(100 * 10**18, chain.now())
    monkeypatch.setattr(exchange.Exchange, "follow", lambda _: None)
    with floor.serving(daily_cap=100), pytest.raises(Refused, match="daily cap"):
        floor.place("ada", 1, "buy", size=1)
    floor.pass_time(25 * HOUR)
    with floor.serving(daily_cap=100):
        assert floor.place("ada", 1, "buy", size=1).sequence == 1


def test_the_limit_of_accounts_and_expiry_hold_before_an_anchor_and_during_a_replay(floor, monkeypatch):
    def check_refusals(number):
        with pytest.raises(Refused, match="limit of 2 accounts"):
            floor.place("cy", number, "buy", size=1)
        with pytest.raises(Refused, match="expired"):
            floor.place("ada", number, "buy", size=1, expires=5)
        assert floor.place("ada", number, "buy", size=1)

    monkeypatch.setattr(log, "MAX_ACCOUNTS", 2)
    with floor.serving():
        floor.exchange.log.append(Entry(rules=rules.VERSION)).result()  # which is no account's
        floor.place("ada", 1, "buy", size=1)
    with floor.serving():
        floor.place("bob", 1, "buy", size=1)
        check_refusals(2)
    monkeypatch.setattr(exchange.Exchange, "follow", lambda _: None)
    with floor.serving():
        check_refusals(3)


def test_orders_that_are_written_together_cannot_pass_the_limit_of_accounts(floor, monkeypatch):
    monkeypatch.setattr(log, "MAX_ACCOUNTS", 2)
    orders = [order_for(name, number, "close") for number, name in enumerate(["ada", "bob", "cy", "ada"])]
    with floor.serving():
        kept, queued = floor.exchange.log, threading.Event()
        kept._writer.submit(queued.wait)
        results = [kept.append(Entry(order=order, signature="0x" + "11" * 65)) for order in orders]
        queued.set()
        assert [bool(result.exception()) for result in results] == [False, False, True, False]
        assert kept.last().sequence == 3


def test_a_missing_round_is_passed_over_and_a_new_phase_closes_positions_and_trades_on(floor, chain):
    swap = [function_abi(name, ["address"]) for name in ("proposeAggregator", "confirmAggregator")]
    past = [(chain.now() - 9, units(90)), (0, 0), (chain.now(), units(95))]  # a time of 0 is a missing round
    floor.feed = LocalFeed.deploy(chain.rpc, floor.writer, "BTC / USD", past)
    with floor.serving():
        floor.place("ada", 1, "buy", size=1)
        floor.play(100)
        successor = deploy_aggregator(chain.rpc, floor.writer, "BTC / USD", [(chain.now(), units(500))])
        for step in swap:
            floor.writer.transact(
                Contract(chain.rpc, floor.feed.proxy, swap).call(step["name"], successor.address)
            )
        floor.play(110)  # the old phase goes on for a while
        with pytest.raises(Refused, match="is changing phase"):
            floor.place("ada", 2, "sell", size=1)
        assert "has left the log's phase" in check(floor).notes[1]
        floor.play(120)  # after the anchor of the change, so it counts for nothing
        floor.place("ada", 2, "buy", size=1)
        floor.feed = LocalFeed(floor.feed.proxy, successor)
        floor.play(500)
    with floor.serving():
        events = floor.client.statement(address("ada")).events
        assert [(e.outcome, e.price) for e in events] == [
            ("filled", "500.2"),
            ("settled", "110"),
            ("filled", "100.04"),
        ]
        assert check(floor).verified
        floor.exchange.log.append(Entry(phase=NewPhase(coin="BTC", phase=3))).result()
        floor.play(500)
        assert "phase 3, which its feed lacks" in check(floor).failures[0]


def test_a_restart_plays_on_from_a_checkpoint_only_if_that_can_be_trusted(floor, chain, monkeypatch):
    monkeypatch.setattr(checkpoint, "_LEAST_STEPS", 4)
    taken, take = [], Engine.take
    monkeypatch.setattr(Engine, "take", lambda *given: taken.append(given[1]) or take(*given))

    def restart():
        taken.clear()
        with floor.serving():
            replayed = list(taken)
            assert check(floor).verified
            return replayed, floor.client.statement(address("ada")).cash

    with floor.serving():
        floor.place("ada", 1, "buy", size=1, limit=90)
        floor.place("ada", 2, "long", size=100, leverage=1, take_profit=150)
        snapshot = chain.rpc.call("evm_snapshot")
        floor.play(100)
        floor.place("ada", 3, "buy", size=1)
        floor.play(200)
    assert restart() == ([3], "49899.66996")
    with floor.serving():
        floor.exchange.log._database.run("UPDATE paper_checkpoint SET state = ?", pickle.dumps(None))
    assert restart() == ([1, 2, 3], "49899.66996")
    assert restart()[0] == []
    assert chain.rpc.call("evm_revert", snapshot)
    floor.pass_time(60)
    assert restart() == ([], "50000")


def test_after_a_deep_reorganisation_the_log_is_anchored_and_played_again(floor, chain):
    with floor.serving():
        receipt = floor.place("ada", 1, "buy", size=1)
        snapshot = chain.rpc.call("evm_snapshot")
        floor.play(100)
        assert chain.rpc.call("evm_revert", snapshot)
        for _ in range(5):
            floor.pass_time()
        floor.exchange.follow()
        floor.play(200)
        assert [event.price for event in floor.client.statement(address("ada")).events] == ["200.08"]
        assert check(floor, [receipt]).verified


@pytest.mark.parametrize(
    ("tamper", "failure"),
    [
        (lambda a, b, c: [a.replace(b'"size":1', b'"size":2'), b, c], "entry 1 is not signed"),
        (lambda a, b, c: [b, a, c], "entries 1 to 3 are not those"),
        (lambda a, b, c: [a, c], "an entry was dropped"),
        (lambda a, b, c: [a, b, c, a], "entry 4 repeats an earlier one"),
        (lambda a, b, c: [a, b"{}", c], "entry 2 of the log is malformed"),
    ],
)
def test_a_tampered_log_is_caught(floor, monkeypatch, tamper, failure):
    with floor.serving():
        for name in ("ada", "bob", "cy"):
            floor.place(name, 1, "buy", size=1)
        floor.play(100)
        assert check(floor).verified
        lines = tamper(*floor.exchange.log.page(0))
        monkeypatch.setattr(Log, "page", lambda _, after: lines[after:])
        assert failure in check(floor).failures[0]


def test_a_long_logs_signatures_are_checked_too(floor, monkeypatch):
    monkeypatch.setattr(log, "_PAGE_BYTES", 400)
    monkeypatch.setattr(signatures, "_WORTH_WORKERS", 2)
    with floor.serving():
        for number in range(5):
            floor.place("ada", number, "buy", size=1)
        floor.exchange.log.append(
            Entry(order=order_for("bob", 1, "close"), signature="0x" + "11" * 65)
        ).result()
        floor.play(100)
        assert len(floor.exchange.log.page(0)) == 2
        assert "entry 6 is not signed" in check(floor).failures[0]


def test_a_receipt_convicts_a_server_that_drops_an_order_before_anchoring_it(floor):
    with floor.serving():
        receipt = floor.place("ada", 1, "buy", size=1)
        floor.exchange.log._database.run("DELETE FROM paper_log")
        assert "lacks entry 1" in check(floor, [receipt]).failures[0]
        floor.place("bob", 1, "buy", size=1)
        floor.play(100)
        assert check(floor).verified
        assert "differs from the server's receipt for entry 1" in check(floor, [receipt]).failures[0]


def test_a_receipt_convicts_a_server_that_starts_again_under_other_terms(floor, chain, tmp_path):
    with floor.serving():
        receipt = floor.place("ada", 1, "buy", size=1)
    floor.database, floor.feed = tmp_path / "new.sqlite", Floor(chain, "other", None).feed
    with floor.serving():
        assert "signed 1 receipt under other terms" in check(floor, [receipt]).failures[0]


def test_a_false_or_old_board_is_caught(floor):
    with floor.serving():
        floor.place("ada", 1, "buy", size=1)
        floor.play(100)
        floor.pass_time(HOUR)
        assert "leaves out all that happened since" in check(floor).unchecked[0]
        floor.exchange._replay.engine.accounts[address("ada")].coins["BTC"].quantity *= 2
        floor.play(100)
        assert "another rank_score" in check(floor).failures[0]


def test_a_server_keeps_its_terms_and_never_starts_a_second_log(floor, tmp_path):
    with floor.serving():
        floor.place("ada", 1, "buy", size=1)
        floor.play(100)
        with pytest.raises(BadInput, match="another process"), floor.serving():
            pass
    with pytest.raises(BadInput, match="began with resolver"), floor.serving(resolver=floor.feed.proxy):
        pass
    floor.database = tmp_path / "empty.sqlite"
    with pytest.raises(BadInput, match="has anchored 1 entries"), floor.serving():
        pass


def test_a_slow_feed_is_refused_when_accounts_begin_and_never_later(floor, tmp_path):
    with floor.serving():
        floor.pass_time(5 * HOUR)
    with floor.serving():
        floor.database = tmp_path / "new.sqlite"
    with pytest.raises(BadInput, match="the feed for BTC updates too seldom"), floor.serving():
        pass


def test_a_restart_reads_only_new_rounds_unless_the_chain_has_changed(floor, chain, monkeypatch):
    monkeypatch.setattr(news, "LONGEST_RUN", 2)
    monkeypatch.setattr(kept_news, "_AT_ONCE", 2)
    with floor.serving():
        floor.place("ada", 1, "buy", size=1, limit=90)
        for price in (100, 99, 98, 97):
            floor.play(price)
        snapshot = chain.rpc.call("evm_snapshot")
        floor.play(80)
    asked, rounds = set(), Feed.run_of_rounds
    monkeypatch.setattr(Feed, "run_of_rounds", lambda *given: asked.update(given[2]) or rounds(*given))
    floor.write(70)
    floor.pass_time()
    with floor.serving():
        assert asked == {7} and floor.client.statement(address("ada")).events[0].price == "80.032"
    assert chain.rpc.call("evm_revert", snapshot)
    floor.write(85)
    floor.pass_time(5)
    with floor.serving():
        assert floor.client.statement(address("ada")).events[0].price == "85.034" and check(floor).verified


def test_a_stake_fills_against_polymarkets_book_and_settles_from_the_resolver(floor, chain):
    deployer = chain.account(address("deployer"))
    contracts = deploy_local(chain.rpc, deployer, salt=1).connect(chain.rpc)
    with (
        LoopbackPolymarket() as polymarket,
        floor.serving(resolver=contracts.resolver.address, books=polymarket_books(polymarket.client)),
    ):
        markets = [polymarket.add(chain.now() + HOUR, 0.49) for _ in range(2)]
        (won, open_), oracle = (
            [each["conditionId"] for each in markets],
            chain.account(markets[0]["resolvedBy"]),
        )
        with pytest.raises(Refused, match="resolver knows no market"):
            floor.place("ada", 1, "yes", won, size=50)
        questions = [from_hex(each["questionID"], "") for each in markets]
        deployer.transact_all([contracts.ctf.prepare(oracle.address, each) for each in questions])
        with pytest.raises(Refused, match="cannot take the whole stake"):
            floor.place("ada", 1, "yes", won, size=200)
        receipt = floor.place("ada", 1, "yes", won, size=50)
        assert json.loads(receipt.entry)["book"]["asks"][0] == [50_000_000, 100 * 10**8]
        floor.place("ada", 2, "no", open_, size=10)
        floor.play(100)
        oracle.transact(contracts.ctf.report(questions[0], YES_PAYOUTS))
        assert floor.place("ada", 1, "yes", won, size=50) == receipt
        with pytest.raises(Refused, match="has resolved"):
            floor.place("ada", 3, "yes", won, size=50)
        floor.play(100)
        floor.play(100)
        assert check(floor).verified and floor.client.board().agents[0].realized_pnl_exact == "50"
        # The other market moves against its stake, and nobody trades in it.
        before, read = floor.client.board().agents[0].counted_pnl, floor.exchange._books
        floor.exchange.mark()
        floor.exchange._books = lambda id_: read(id_).model_copy(update={"asks": ((units(0.99), 1),)})
        floor.pass_time(HOUR)
        floor.exchange.follow()
        floor.exchange.mark()
        floor.play(100)
        result = check(floor)
        assert result.verified and result.entries == 4
        assert (round(before), round(result.board.agents[0].counted_pnl)) == (50, 40)
        floor.exchange.log.append(Entry(settlement=Settlement(market=open_, outcome="no"))).result()
        floor.play(100)
        assert "not settled as the resolver says" in check(floor).failures[0]


def test_orders_sent_at_once_to_postgres_form_one_chain(floor, monkeypatch):
    monkeypatch.setattr(checkpoint, "_LEAST_STEPS", 1)
    monkeypatch.setattr(checkpoint, "_PART_BYTES", 1000)
    with postgres_server() as postgres:
        floor.database = postgres.new_database()
        with floor.serving(), ThreadPoolExecutor(8) as pool:
            receipts = list(
                pool.map(lambda n: floor.place(f"agent {n % 5}", n % 20, "buy", size=1), range(40))
            )
            assert sorted({receipt.sequence for receipt in receipts}) == list(range(1, 21))
            assert len(floor.client.statement(address("agent 0")).unanchored) == 4
        with floor.serving():
            floor.play(100)
            assert check(floor, receipts).verified and check(floor).entries == 20
            assert floor.exchange._checkpoint.load().entries == 20


@contextmanager
def killable_server(floor):
    with (
        floor.served_by_a_process("--rate", "1e6", "--order-rate", "1e6") as (_, url),
        PaperClient(url) as client,
    ):
        yield client


def days_orders(draws, price):
    """One order for each of five agents."""
    side, way = draws.choice([("long", 1), ("short", -1)])
    levels = {"stop_loss": round(price * (1 - way * 0.02)), "take_profit": round(price * (1 + way * 0.02))}
    return {
        "market": {"action": draws.choice(["buy", "sell"]), "size": 0.1},
        "limit": {
            "action": "buy" if way > 0 else "sell",
            "size": 0.1,
            "limit": round(price * (1 - way * 0.01)),
        },
        "stop": {
            "action": "buy" if way > 0 else "sell",
            "size": 0.1,
            "stop": round(price * (1 + way * 0.01)),
        },
        "careful": {"action": side, "size": 500, "leverage": 3, **levels},
        "reckless": {"action": "long", "size": 100, "leverage": 20}
        if draws.random() < 0.8
        else {"action": "close"},
    }


def test_a_month_of_real_prices_with_a_kill_gives_a_stranger_the_same_board(floor, chain, data):
    start = parse_iso_time("2018-11-01T00:00:00Z")
    hourly = read_hourly_prices(data / "crypto/btc_usd_hourly.csv")[0]
    month = [answer for time, answer in hourly.items() if start <= time < start + 720 * HOUR]
    draws, receipts, ids = random.Random(1), [], itertools.count()

    def order(client, price):
        terms = client.info().terms
        for name, fields in days_orders(draws, price / 10**8).items():
            receipts.append(client.place(terms, key_of(name), order_for(name, next(ids), **fields)))

    def trade(client, prices):
        for day in range(0, len(prices), 24):
            order(client, prices[day])
            anchors = OrderAnchor(chain.rpc, client.info().terms.anchor, client.info().terms.server)
            eventually(lambda anchors=anchors: (last := anchors.latest()) and last.entries == len(receipts))
            for answer in prices[day : day + 24]:
                floor.pass_time(HOUR)
                floor.writer.transact(floor.feed.write(answer))

    with killable_server(floor) as client:
        trade(client, month[:360])
        order(client, month[360])  # killed as soon as these are acknowledged
    with killable_server(floor) as client:
        trade(client, month[360:])
        floor.pass_time()
        eventually(lambda: parse_iso_time(client.board().as_of) == chain.now())
        result, board = verify_accounts(client, chain.rpc, receipts), client.board()
        statements = [client.statement(agent.address) for agent in board.agents]
    assert len(month) == 720 and result.verified, result.failures
    assert result.board == board and (result.entries, result.receipts, len(board.agents)) == (155, 155, 5)
    assert all(agent.decided for agent in board.agents)
    outcomes = {event.outcome for statement in statements for event in statement.events}
    assert outcomes >= {"filled", "liquidated", "stop-loss", "take-profit"}
    assert not board.chainlink_prices
