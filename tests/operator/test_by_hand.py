"""`sealcast league` and `sealcast round`."""

from pathlib import Path

import pytest

from sealcast.support.times import DAY
from tests.support.cli import sealcast
from tests.support.league import address, key_of
from tests.support.operated import operated_world
from tests.support.polymarket import token_of

QUESTIONS = "question,prior,end,rules,outcome\nRain?,65%,1d,By the gauge.,\nSnow?,10%,1d,,\nHail?,5%,1d,,\n"


@pytest.fixture(scope="module")
def world():
    with operated_world() as made:
        made.deploy()
        yield made


@pytest.fixture
def private(world, tmp_path, monkeypatch):
    """The operator of a new league of its own questions."""
    operator = world.new_league(tmp_path, monkeypatch, league={"questions": "questions.csv"})
    Path("questions.csv").write_text(QUESTIONS)
    assert sealcast("league", "create").code == 0
    return operator


def ok(*words):
    result = sealcast(*words, "--json")
    assert result.code == 0, result.err
    return result.json


def refused(code, words, *command):
    result = sealcast(*command)
    assert (result.code, words in result.err) == (code, True), result.err


def test_a_private_round_from_start_to_end(world, private):
    founded = world.sent(private)
    assert ok("round", "open", "--dry-run")["dry_run"] and world.sent(private) == founded
    opened = ok("round", "open", "--open-for", "1h")
    assert opened["labels"] == ["operator-resolved"] and "round baseline" in opened["next"]
    round_ = world.history().rounds[opened["id"]].round
    world.commit(round_, {"ann": [9000, 1000, 5000]})
    refused(1, "is open. Next: Agents commit until", "round", "baseline", round_.id)

    # The priors are those of the opening, whatever the file says later.
    Path("questions.csv").write_text(QUESTIONS.replace("65%", "99%"))
    world.chain.travel_to(round_.schedule.commit_deadline)
    assert ok("round", "baseline", "--dry-run")["state"] == "closed"
    assert [market["baseline"] for market in ok("round", "baseline")["markets"]] == [0.65, 0.1, 0.05]
    refused(1, "it ends at", "round", "resolve")

    world.chain.travel_to(round_.schedule.end)
    refused(2, "from 1 to 3", "round", "resolve", "--outcome", "4=yes")
    refused(2, "two outcomes", "round", "resolve", "--outcome", "1=yes", "--outcome", "1=no")
    partly = ok("round", "resolve", "--outcome", "1=yes")
    assert (partly["state"], [m["outcome"] for m in partly["markets"]]) == ("pending", ["yes", None, None])
    refused(2, "reported as YES", "round", "resolve", "--outcome", "1=no")
    refused(1, "no outcome yet for market 2, 3", "round", "resolve")
    resolved = ok("round", "resolve", "--outcome", "2=no", "--outcome", "3=void")
    assert [market["outcome"] for market in resolved["markets"]] == ["yes", "no", "dropped: split"]

    assert ok("round", "settle")["entry_states"] == {"scored": 1}
    record = world.history().records[address("ann")]
    assert (record.agent_error, record.market_error) == (2 * 1000**2, 3500**2 + 1000**2)
    sent = world.sent(private)
    for step in ("baseline", "resolve", "settle"):
        assert ok("round", step, round_.id)["state"] == "resolved"
    refused(2, "already in this league", "round", "open")
    assert world.sent(private) == sent

    node = ("--rpc", world.chain.url)
    for view in (("round", "list"), ("round", "show"), ("league", "list", *node)):
        assert "operator-resolved" in sealcast(*view).out
    verified = ok(
        "verify", *node, "--league", round_.league_id, "--audit-prices", "--archive", "league-data/archive"
    )
    assert verified["verified"] and verified["audit"]["agree"] == 3


def test_settling_keeps_to_the_configs_publication_limits(world, tmp_path, monkeypatch):
    keeper = {"publications_per_day": 1, "publish_every": "7d"}
    league, selection = {"questions": "questions.csv"}, {"markets": 1}
    operator = world.new_league(tmp_path, monkeypatch, league=league, selection=selection, keeper=keeper)
    Path("questions.csv").write_text(QUESTIONS.replace("1d", "1h"))
    ok("league", "create")
    names = ("cy", "di")
    for name in names:
        world.register(name)

    def play_round():
        round_id = ok("round", "open", "--open-for", "1h")["id"]
        round_ = world.history().rounds[round_id].round
        world.commit(round_, {name: [9000] for name in names})
        world.chain.travel_to(round_.schedule.commit_deadline)
        ok("round", "baseline")
        world.chain.travel_to(round_.schedule.end)
        ok("round", "resolve", "--outcome", "1=yes")
        assert ok("round", "settle")["entry_states"] == {"scored": 2}
        return round_id

    def published():
        return sorted(last.record.settled for last in world.history().publications.values())

    play_round()
    assert published() == [1]
    last = play_round()
    assert published() == [1], "the day's one publication was used by the earlier command"

    world.chain.travel_to(world.chain.now() + DAY)
    world.chain.fund(operator, 10**18)
    assert "min_balance" in sealcast("round", "settle", last).err and published() == [1]
    world.chain.fund(operator)
    for _ in range(2):
        ok("round", "settle", last)
        assert published() == [1, 2], "the first agent must wait for publish_every"
        world.chain.travel_to(world.chain.now() + DAY)


def test_a_live_league_takes_no_question_whose_outcome_is_known(world, private):
    Path("questions.csv").write_text(QUESTIONS.replace("5%,1d,,", "5%,1d,,no"))
    opened = ok("round", "open")
    assert [market["question"] for market in opened["markets"]] == ["Rain?", "Snow?"]
    Path("questions.csv").write_text(QUESTIONS.replace("10%,1d,,", "10%,1d,,no"))
    world.chain.travel_to(opened["commit_deadline"])
    assert [market["baseline"] for market in ok("round", "baseline")["markets"]] == [0.65, None]


def test_a_polymarket_round_with_flags_alone(world, tmp_path, monkeypatch):
    world.new_league(tmp_path, monkeypatch)
    Path("league.toml").unlink()
    node = ("--rpc", world.chain.url, *world.polymarket.flags)
    node += ("--league", ok("league", "create", "--name", "Flags", *node)["id"])
    markets = [world.list_market(world.chain.now() + 5 * DAY, price) for price in (0.3, 0.6)]
    Path("questions.csv").write_text(QUESTIONS)
    refused(2, "cannot take your own", "round", "open", "--questions", "questions.csv", *node)
    opened = ok("round", "open", *node)
    assert {each["reason"] for each in ok("markets", *node)["markets"]} == {"already in this league"}

    world.chain.travel_to(opened["commit_deadline"])
    world.polymarket.down.add(token_of(markets[1]))
    refused(1, "--drop-unread", "round", "baseline", *node)
    posted = ok("round", "baseline", "--drop-unread", *node)
    assert [(m["baseline"], m["outcome"]) for m in posted["markets"]] == [
        (0.3, None),
        (None, "dropped: no price"),
    ]
    refused(2, "its own oracle decides", "round", "resolve", "--outcome", "1=yes", *node)
    world.chain.travel_to(opened["expiry"])
    assert ok("round", "resolve", *node)["markets"][0]["outcome"] == "dropped: unresolved"


def test_bad_input_is_refused_before_any_gas(world, private, monkeypatch):
    config, league = Path("league.toml").read_text(), world.arena.league_count()
    founded = world.sent(private)
    assert ok("league", "create")["created"] is False
    refused(2, "must be after now", "round", "open", "--deadline", "2020-01-01")
    refused(2, "--open-for must be a span", "round", "open", "--open-for", "soon")
    refused(
        2,
        "is not a Sealcast arena",
        "round",
        "open",
        "--config",
        "league.toml",
        "--arena",
        world.deployment.ctf,
    )
    refused(2, "has no round 999", "round", "show", 999)
    for changed, words in [
        (config.replace("[chain]", "[chain]\nchain_id = 137"), "is for chain 137"),
        (config.replace("[league]", '[league]\ngrace = "1d"'), "was created with grace = 259200"),
        (config + "[selection]\nmarkets = 2", "was created with markets = 10"),
        (config.replace("questions.csv", "missing.csv"), "cannot read"),
    ]:
        Path("league.toml").write_text(changed)
        for command in (("round", "open"), ("league", "create"), ("operator", "run", "--once")):
            refused(2, words, *command)
    Path("league.toml").write_text(config.replace('name = "', 'name = "Typo '))
    refused(2, "put that back", "operator", "run", "--once")
    Path("league.toml").write_text(config)
    Path("questions.csv").write_text("question,prior,end\nRain?,0.5,2020-01-01\n")
    refused(2, "ends before the commit deadline", "round", "open")
    assert world.sent(private) == founded

    Path("questions.csv").write_text(QUESTIONS)
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of("stranger").hex())
    refused(2, f"is operated by {private}", "round", "open", "--league", league)


def test_a_keystore_is_made_once(tmp_path, monkeypatch):
    monkeypatch.setenv("SEALCAST_KEYSTORE_PASSWORD", "a password")
    made = ok("operator", "key", tmp_path / "operator.json")
    assert made["address"][2:].lower() in (tmp_path / "operator.json").read_text().lower()
    refused(2, "never overwritten", "operator", "key", tmp_path / "operator.json")
