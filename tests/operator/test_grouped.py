"""Choices and numbers through live rounds: the operator's own, and a recorded neg-risk event."""

from datetime import date
from pathlib import Path

import pytest

from sealcast.contracts.resolver import NO_PAYOUTS, YES_PAYOUTS
from sealcast.history.baselines import baseline_of
from sealcast.protocol.types import MarketStatus
from sealcast.scoring.forecasts import read_forecasts
from tests.support.cli import sealcast
from tests.support.league import address
from tests.support.operated import operated_world

QUESTIONS = (
    "question,end,options,thresholds,outcome\n"
    "Who wins?,1d,Home|Draw|Away,,\nHow many goals?,1d,,0|1|2,\nRain?,1d,,,\nLater?,1d,A|B,,\n"
)


@pytest.fixture(scope="module")
def world():
    with operated_world() as made:
        made.deploy()
        yield made


def ok(*words):
    result = sealcast(*words, "--json")
    assert result.code == 0, result.err
    return result.json


def refused(words, *command):
    result = sealcast(*command)
    assert (result.code, words in result.err) == (2, True), result.err


def opened(world):
    ok("league", "create")
    round_id = ok("round", "open", "--open-for", "1h")["id"]
    return world.history().rounds[round_id].round


def to_the_end(world, round_):
    world.chain.travel_to(round_.schedule.commit_deadline)
    ok("round", "baseline")
    world.chain.travel_to(round_.schedule.end)


def verify(world, round_):
    flags = ("--rpc", world.chain.url, "--league", round_.league_id, "--archive", "league-data/archive")
    return sealcast("verify", *flags, "--audit-prices", *world.polymarket.flags, "--json").json


@pytest.fixture
def own(world, tmp_path, monkeypatch):
    world.new_league(tmp_path, monkeypatch, league={"questions": "questions.csv"}, selection={"markets": 3})
    Path("questions.csv").write_text(QUESTIONS)
    return opened(world)


def test_own_questions_with_no_prior_are_resolved_by_name(world, own):
    assert [each.kind for each in world.history().rounds[own.id].questions] == [
        "one-of",
        "thresholds",
        "binary",
    ]
    world.commit(own, {"ann": [6000, 3000, 1000, 1000, 5000, 9000, 5000]})
    to_the_end(world, own)

    refused("nor one of: Home, Draw, Away", "round", "resolve", "--outcome", "1=Hmoe")
    refused("two outcomes", "round", "resolve", "--outcome", "1=Home", "--outcome", "3=yes")
    refused("'at most 0', but not 'at most 2'", "round", "resolve", "--outcome", "4=yes", "--outcome", "6=no")
    ok("round", "resolve", "--outcome", "2=home", "--outcome", "7=no")
    outcomes = [market["outcome"] for market in ok("round", "resolve", "--outcome", "4=1")["markets"]]
    assert outcomes == ["yes", "no", "no", "no", "yes", "yes", "no"]
    ok("round", "settle")

    history = world.history()
    assert history.rounds[own.id].prices == (3333, 3333, 3333, 2500, 5000, 7500, 5000)
    assert baseline_of(history) == "even odds"
    assert history.records[address("ann")].agent_error == (26 + 27 + 25) * 10**6
    assert verify(world, own)["verified"]
    assert [market["question"] for market in ok("round", "open")["markets"]] == ["Later? (A)", "Later? (B)"]


def test_a_date_question_is_asked_resolved_exported_and_scored_in_dates(world, tmp_path, monkeypatch):
    world.new_league(tmp_path, monkeypatch, league={"questions": "questions.csv"}, selection={"markets": 1})
    Path("questions.csv").write_text("question,end,thresholds\nLaunch?,1d,31/03/2027|30 June 2027\n")
    round_ = opened(world)
    assert [each.question for each in round_.markets] == [
        "Launch? (by 2027-03-31)",
        "Launch? (by 2027-06-30)",
    ]
    world.commit(round_, {"ann": [2000, 6000]})
    to_the_end(world, round_)

    refused("is not a date", "round", "resolve", "--outcome", "1=17")
    ok("round", "resolve", "--outcome", "1=10 May 2027")
    ok("round", "settle")
    assert verify(world, round_)["verified"]
    ok("export", "--rpc", world.chain.url, "--league", round_.league_id, "--out", "all.csv")
    assert [row.threshold for row in read_forecasts(Path("all.csv"))] == [
        date(2027, 3, 31),
        date(2027, 6, 30),
    ]
    (ann,) = ok("score", "all.csv")["agents"]
    assert (ann["brier"], ann["questions"]) == (pytest.approx(0.1), 1)


def test_verify_fails_a_question_whose_outcomes_contradict_each_other(world, own):
    to_the_end(world, own)
    for market in own.markets:
        world.pay_out(market, YES_PAYOUTS)
    ok("round", "resolve")
    report = verify(world, own)
    assert [failure["message"] for failure in report["failures"]] == [
        "the outcomes of 'Who wins?' contradict each other: both 'Home' and 'Draw' won"
    ]


def test_the_recorded_world_cup_plays_through_a_live_round_as_one_question(data, tmp_path, monkeypatch):
    with operated_world() as world:
        world.deploy()
        world.polymarket.load_recordings(data)
        teams = [
            each for each in world.polymarket.markets if "World Cup" in each["question"] and each["active"]
        ]
        world.polymarket.markets[:] = [
            each for each in world.polymarket.markets if "World Cup" in each["question"]
        ]
        world.prepare(teams)
        for team in teams:  # Only one of their books was recorded, so these follow the recorded quotes.
            world.polymarket.set_book(team, team.get("bestBid"), team["bestAsk"])
        selection = {"group_events": True, "max_horizon": "30d"}
        world.new_league(tmp_path, monkeypatch, selection=selection)
        round_ = opened(world)

        [question] = world.history().rounds[round_.id].questions
        assert (question.kind, question.title, len(question.legs)) == (
            "at-most-one-of",
            "World Cup Winner",
            29,
        )
        assert question.options[:3] == ("France", "Argentina", "Spain")
        world.commit(round_, {"ann": [5000, 0, 5000] + [0] * 26})
        to_the_end(world, round_)
        for market, option in zip(round_.markets, question.options, strict=True):
            world.pay_out(market, YES_PAYOUTS if option == "Spain" else NO_PAYOUTS)
        ok("round", "resolve")
        ok("round", "settle")

        history = world.history()
        assert history.rounds[round_.id].outcomes.count(MarketStatus.YES) == 1
        assert (history.rounds[round_.id].prices[0], baseline_of(history)) == (2295, "market")
        assert history.records[address("ann")].agent_error == 2 * 5000**2
        report = verify(world, round_)
        assert (report["verified"], report["audit"]["agree"]) == (True, 29)
