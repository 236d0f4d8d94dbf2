"""The client and its commands, against a real relayer on Anvil."""

import io
import json
import os
import re
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

import sealcast as kit
from sealcast.agents.entry import delivery, network
from sealcast.agents.entry.sealing import SavedEntry
from sealcast.protocol.rounds import round_hash
from sealcast.protocol.wire import CommitRequest, WireRound
from tests.support.agent_kit import PRICES, become_new_agent, down, proxy, relayed_league
from tests.support.cli import sealcast
from tests.support.league import address as address_of
from tests.support.waiting import eventually

FORECAST = ("0.8", "10%", "0,9")
UNAVAILABLE = (403, {"code": "not-allowed", "detail": "not today", "sendItYourself": True})


@pytest.fixture(scope="module")
def place():
    with relayed_league() as running:
        yield running


@pytest.fixture
def me(place, monkeypatch, tmp_path):
    return become_new_agent(monkeypatch, tmp_path, place.url)


def agent(*words):
    return sealcast("agent", *words)


def openings():
    return sorted(Path("home").glob("openings/*/*/*.json"))


def refusing_commits(path, body, forward):
    return UNAVAILABLE if path == "/v1/commits" else forward()


def test_from_a_new_keystore_to_a_score(place, me, monkeypatch):
    monkeypatch.delenv("SEALCAST_PRIVATE_KEY")
    monkeypatch.delenv("SEALCAST_RELAYER")
    monkeypatch.setenv("SEALCAST_KEYSTORE_PASSWORD", "open sesame")
    round_ = place.round()
    address = agent("init", "--relayer", place.url, "--rpc", place.rpc_url, "--json").json["address"]
    assert agent("init", "--relayer", place.url, "--rpc", place.rpc_url, "--json").json["address"] == address

    result = agent("commit", *FORECAST, "--reasoning", "a hunch")
    assert result.code == 0, result.err
    assert "the chain confirms it" in result.out
    assert any("10.00%" in line and round_.markets[1].question in line for line in result.out.splitlines())
    private = [Path("home"), *Path("home").rglob("*")]
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in private)

    monkeypatch.delenv("SEALCAST_KEYSTORE_PASSWORD")
    assert agent("status", "--json").json["entries"][0]["status"] == "committed"
    place.finish(round_)
    status = agent("status", "--json").json
    assert place.entry(round_, address).opening.probabilities == (8000, 1000, 9000)
    assert status["entries"][0]["status"] == "scored"
    assert status["record"]["brier"] == pytest.approx((0.04 + 0.01 + 0.01) / 3)
    assert status["record"]["alpha"] == pytest.approx((0.16 + 0.0625 + 0.01 - 0.06) / 3)
    assert place.relayer.reasoning(round_.id, address) == "a hunch"
    shown = agent("status").out
    assert "+0.0575" in shown and "(simulated, operator-resolved)" in shown


def test_python_api(place, me):
    round_ = place.round()
    with kit.Agent() as client:
        assert client.register("Ada", model="rule of thumb").name == "Ada"
        assert client.register("Ada").model == "rule of thumb"
        with pytest.raises(kit.BadInput, match="already registered as 'Ada'"):
            client.register("Bea")
        [entry] = client.enter(lambda markets: kit.Forecast(market.price for market in markets))
        assert (entry.probabilities, entry.confirmed_by) == (list(PRICES), "relayer")
        assert client.enter(lambda markets: 1 / 0) == []
        assert client.status(round_.id).status == "committed"
        assert client.record().entries == 1
    assert "0x" + place.entry(round_, me).commitment.hex() == entry.commitment
    assert place.league.history().name_of(me) == "Ada"


def test_the_table_from_rounds_can_be_filled_in(place, me):
    round_ = place.round()
    header, *rows = agent("rounds", "--csv").out.splitlines()
    Path("mine.csv").write_text("\n".join([header, *[f"{row}0.{n + 1}" for n, row in enumerate(rows)][::-1]]))
    assert agent("commit", "mine.csv", "--dry-run", "--json").json["probabilities"] == [0.1, 0.2, 0.3]
    assert not openings()
    assert agent("commit", "--file", "mine.csv", "--json").json["probabilities"] == [0.1, 0.2, 0.3]
    assert place.entry(round_, me)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["0.5", "65", "0.5"], "for 65%, write 0.65"),
        (["0.5", "nan", "0.5"], "NaN is not a probability"),
        (["0.5", "-0.1", "0.5"], "not between 0 and 1"),
        (["0.5", "0.5"], "has 3 markets, but the forecast has 2"),
        (["1", "1", "0"], "is it certain, or 1%?"),
        ([*FORECAST, "--round", "999"], "list the open rounds"),
        ([*FORECAST, "--reasoning", "x" * 70_000], "shorten it"),
    ],
)
def test_bad_input_is_refused_before_anything_is_signed(place, me, words, advice):
    round_ = place.round()
    result = agent("commit", *words)
    assert (result.code, advice in result.err) == (2, True), result.err
    assert not openings()
    assert place.relayer.entry(round_.id, me) is None


def test_a_second_entry_is_refused_even_from_another_machine(place, me):
    place.round()
    assert agent("commit", *FORECAST).code == 0
    saved = openings()[0].read_bytes()
    for elsewhere in ([], ["--home", "other"], ["--home", "other", "--rpc", place.rpc_url]):
        result = agent("commit", "0.1", "0.1", "0.1", *elsewhere)
        assert (result.code, "has already entered" in result.err) == (2, True), result.err
    assert openings()[0].read_bytes() == saved
    assert not list(Path("other").rglob("*.json"))


def test_two_commits_at_once_seal_one_forecast(place, me):
    round_ = place.round()

    def commit(probability):
        try:
            with kit.Agent() as client:
                return client.commit([probability] * 3)
        except kit.BadInput:
            return None

    with ThreadPoolExecutor() as pool:
        [entry] = filter(None, pool.map(commit, (0.1, 0.2, 0.3, 0.4)))
    assert SavedEntry.load(Path(entry.opening_file)).commit.commitment == place.entry(round_, me).commitment


def test_a_round_that_closes_during_the_forecast_is_refused(place, me):
    round_ = place.round()

    def slow(markets):
        place.close(round_)
        return PRICES

    with kit.Agent() as client, pytest.raises(kit.BadInput, match=f"round {round_.id} closed at"):
        client.enter(slow)
    assert not openings()
    assert "no round is open" in agent("commit", *FORECAST).err


def test_the_opening_is_saved_before_sending_and_a_lost_reply_costs_nothing(place, me):
    round_, sent = place.round(), []

    def lose_first_reply(path, body, forward):
        if path != "/v1/commits":
            return forward()
        sent.append((body, SavedEntry.load(openings()[0]).commit))
        reply = forward()
        return reply if len(sent) > 1 else None

    with proxy(place.url, lose_first_reply) as url:
        assert agent("commit", *FORECAST, "--relayer", url).code == 0
    assert (
        [CommitRequest.read(body).to_commit() for body, _ in sent]
        == [saved for _, saved in sent]
        == [sent[0][1]] * 2
    )
    assert place.entry(round_, me).commitment == sent[0][1].commitment
    assert len(SavedEntry.load(openings()[0]).receipts) == 1


def test_an_entry_that_did_not_go_out_is_resent_but_never_replaced(place, me):
    round_ = place.round()
    with proxy(place.url, refusing_commits) as url:
        failed = agent("commit", *FORECAST, "--relayer", url)
    assert (failed.code, "not today" in failed.err, "--resend" in failed.err) == (1, True, True)
    assert "cannot be changed" in agent("commit", "0.1", "0.1", "0.1").err
    assert "--resend" in agent("status").out
    assert agent("commit", "--resend", "--json").json["probabilities"] == [0.8, 0.1, 0.9]
    assert place.entry(round_, me)


def test_a_relayer_that_only_claims_to_commit_is_passed_over(place, me, monkeypatch):
    round_, commitments, usual = place.round(), [], delivery.PATIENCE
    monkeypatch.setattr(delivery, "PATIENCE", 0.001)

    def pretend(path, body, forward):
        if path == "/v1/commits":
            # The liar's time is already set. The honest relayer after it must not be hurried.
            monkeypatch.setattr(delivery, "PATIENCE", usual)
            commitments.append(body["commitment"])
            return 202, {"status": "queued"}
        if "/entries/" in path and commitments:
            return 200, {
                "status": "committed",
                "roundId": round_.id,
                "agent": me,
                "commitment": commitments[0],
            }
        return forward()

    with down() as dead, proxy(place.url, pretend) as liar:
        relayers = ["--relayer", dead, "--relayer", liar, "--relayer", place.url]
        result = agent("commit", *FORECAST, *relayers, "--rpc", place.rpc_url, "--json")
    assert commitments and "had not landed" in result.err
    assert (result.json["route"], result.json["confirmed_by"]) == (place.url.removeprefix("http://"), "chain")
    assert place.entry(round_, me)


def test_an_entry_that_a_relayer_lands_late_is_not_called_an_own_transaction(place, me, monkeypatch):
    monkeypatch.setattr(delivery, "PATIENCE", 0.001)
    round_, delayed = place.round(), []

    def delay(path, body, forward):
        if path != "/v1/commits":
            return forward()
        delayed.append(forward)
        return 202, {"status": "queued"}

    def refuse_once_it_has_landed(path, body, forward):
        if path == "/v1/commits":
            delayed[0]()
            eventually(lambda: place.entry(round_, me))
        return refusing_commits(path, body, forward)

    with proxy(place.url, delay) as slow, proxy(place.url, refuse_once_it_has_landed) as second:
        relayers = ["--relayer", slow, "--relayer", second]
        result = agent("commit", *FORECAST, *relayers, "--rpc", place.rpc_url, "--json")
    assert "had not landed" in result.err
    assert (result.json["route"], result.json["confirmed_by"]) == (slow.removeprefix("http://"), "chain")


def test_a_relayer_that_shows_no_round_is_not_the_last_word(place, me):
    round_ = place.round()
    with proxy(
        place.url, lambda path, _, forward: (200, {"rounds": [], "time": 0}) if "?" in path else forward()
    ) as url:
        listed = agent("rounds", "--relayer", url, "--relayer", place.url, "--json").json["rounds"]
    assert [shown["id"] for shown in listed] == [round_.id]


def test_it_pays_for_itself_when_no_relayer_will(place, me):
    round_ = place.round()
    with proxy(place.url, refusing_commits) as url:
        words = ("commit", *FORECAST, "--relayer", url, "--rpc", place.rpc_url, "--json")
        assert "has no funds" in agent(*words).err
        place.league.chain.fund(me)
        assert agent(*words).json["route"] == "own transaction"
    assert place.entry(round_, me).envelope


def test_a_node_alone_is_enough(place, me, monkeypatch):
    monkeypatch.delenv("SEALCAST_RELAYER")
    round_ = place.round()
    place.league.chain.fund(me)
    assert agent("init", "--rpc", place.rpc_url, "--arena", place.league.arena.address).code == 0
    assert "(simulated, operator-resolved)" in (listed := agent("rounds").out)
    assert re.search(r", in \d+[dhms]( \d+[hms])?\.\n", listed)
    assert agent("register", "Solo", "--json").json["name"] == "Solo"
    assert agent("commit", *FORECAST, "--no-timelock", "--json").json["route"] == "own transaction"
    place.close(round_)
    assert agent("reveal", "--json").json["entries"][0]["status"] == "revealed"
    place.finish(round_)
    assert agent("status", "--json").json["entries"][0]["brier"] == pytest.approx(0.02)


def test_an_opening_stays_home_until_the_baseline_stands(place, me):
    round_, posted = place.round(), []

    def claim_a_baseline(path, body, forward):
        posted.extend([path] * bool(body))
        status, document = forward()
        return status, document | ({"state": "pending"} if "roundHash" in document else {})

    assert "or forfeit" in agent("commit", *FORECAST, "--no-timelock").out
    assert place.entry(round_, me).envelope == b""
    assert "no baseline yet" in agent("reveal").err
    with proxy(place.url, claim_a_baseline) as url:
        assert agent("reveal", "--relayer", url, "--rpc", place.rpc_url).code == 2
    assert posted == []
    place.close(round_)
    assert "is revealed" in agent("reveal", "--round", round_.id).out
    assert place.entry(round_, me).opening.probabilities == (8000, 1000, 9000)


def reorder(document):
    document["markets"].reverse()


def reword_and_rehash(document):
    served = WireRound.read(document).to_served()
    markets = tuple(replace(market, question="The opposite?") for market in served.round.markets)
    false = replace(served.round, markets=markets, hash=round_hash(1, served.round.schedule, markets))
    document |= WireRound.of(replace(served, round=false)).to_json()


@pytest.mark.parametrize(
    ("falsify", "complaint"),
    [
        (reorder, "not those behind its hash"),
        (reword_and_rehash, "other questions or times"),
        (lambda document: document.update(chainId=137), "is pinned to"),
        (lambda document: document.update(arena="0x" + "11" * 20), "is pinned to"),
    ],
)
def test_a_false_round_is_never_what_gets_signed(place, me, falsify, complaint):
    round_ = place.round()

    def lie(path, body, forward):
        status, document = forward()
        for shown in document.get("rounds", [document] * ("roundHash" in document)):
            falsify(shown)
        return status, document

    assert agent("init").code == 0
    with proxy(place.url, lie) as url:
        result = agent("commit", *FORECAST, "--dry-run", "--relayer", url, "--rpc", place.rpc_url, "--json")
        assert complaint in result.err
        assert [market["question"] for market in result.json["markets"]] == [
            m.question for m in round_.markets
        ]
        if falsify is not reword_and_rehash:
            assert agent("commit", *FORECAST, "--relayer", url).code == 1
    assert not openings()


def test_init_refuses_another_arena_and_says_what_is_missing(place, me, monkeypatch):
    assert "serves the arena" in agent("init", "--arena", "0x" + "11" * 20).err
    assert "choose a league with --league: 1" in agent("init", "--league", "7").err
    monkeypatch.delenv("SEALCAST_PRIVATE_KEY")
    place.round()
    assert agent("rounds").code == 0
    assert "no key" in agent("commit", *FORECAST).err
    assert not os.path.lexists("home")


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda document: document.update(version=2), "upgrade Sealcast"),
        (lambda document: document["reveal"].update(probabilities=[1, 2, 3]), "is damaged"),
    ],
)
def test_a_newer_or_damaged_opening_is_named(place, me, damage, complaint):
    place.round()
    agent("commit", *FORECAST)
    document = json.loads(openings()[0].read_text())
    damage(document)
    openings()[0].write_text(json.dumps(document))
    result = agent("status")
    assert (result.code, complaint in result.err, openings()[0].name in result.err) == (2, True, True)


def test_status_says_that_an_envelope_is_bad_and_a_reveal_mends_it(place, me, monkeypatch):
    round_, terms = place.round(), place.league.terms
    monkeypatch.setattr("sealcast.agents.entry.sealing.seal_opening", lambda *_: b"\x01" + bytes(200))
    assert agent("commit", *FORECAST).code == 0
    place.league.commit(round_, {"sound": [1, 2, 3]}, timelocked=True)
    place.close(round_)
    assert agent("status", "--json").json["entries"][0]["reason"] is None

    place.league.chain.travel_to(terms.beacon.time_of(round_.schedule.beacon_round))
    place.league.rpc.call("evm_mine")
    place.catch_up()
    reason = agent("status", "--json").json["entries"][0]["reason"]
    assert "its envelope is bad" in reason and f"agent reveal --round {round_.id}" in reason
    assert "envelope" in agent("status").out
    assert place.relayer.entry(round_.id, address_of("sound")).reason is None

    assert agent("reveal").code == 0
    assert agent("status", "--json").json["entries"][0]["reason"] is None


def test_a_local_chain_on_another_machine_needs_consent(place, me, monkeypatch):
    place.round()
    assert agent("init", "--json").json["operator_can_read"]
    # From here on, "localhost" stands for another machine.
    monkeypatch.setattr(network, "is_loopback", lambda url: "127.0.0.1" in url)
    remote = place.url.replace("127.0.0.1", "localhost")
    monkeypatch.setenv("SEALCAST_RELAYER", remote)
    for home in (None, "unused"):
        with pytest.raises(kit.BadInput, match="could read your forecasts"):
            kit.Agent(home=home)
    refused = agent("init")
    assert refused.code == 2 and "--trust-operator" in refused.err
    assert agent("commit", *FORECAST).code == 2

    for answer, code in (("\n", 2), ("y\n", 0)):
        monkeypatch.setattr("sys.stdin", terminal := io.StringIO(answer))
        terminal.isatty = lambda: True
        assert agent("init", "--home", "asked").code == code
    assert "could read your forecasts" in agent("init", "--trust-operator").out
    assert agent("init").code == agent("commit", *FORECAST).code == 0
