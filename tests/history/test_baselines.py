"""Each question's baseline is called what it is."""

from dataclasses import replace

import pytest

from sealcast.history.baselines import NO_PRICES, OWN_PRIORS, baseline_of, baselines_of
from sealcast.history.predictions import league_csv, league_predictions
from sealcast.protocol.types import LeagueKind
from sealcast.sandbox.replay_script import EVEN_ODDS_RULES
from sealcast.scoring.board import build_board
from sealcast.scoring.forecasts import read_forecasts
from sealcast.scoring.report import agent_report
from sealcast.scoring.tabulate import tabulate
from sealcast.venues.rule import Rule
from tests.support.cli import sealcast
from tests.support.forecasts import predictions
from tests.support.league import PlayedLeague, address, played_league


@pytest.fixture(scope="module")
def league():
    """Ann beats even odds. Then Bob beats a prior, and even odds on one question of that round."""
    with played_league() as base:
        league = PlayedLeague(base.chain, base.contracts, kind=LeagueKind.LIVE)
        league.play({"ann": [9000] * 2}, [5000] * 2, [True] * 2, category="old")
        league.before = league.history()
        league.play({"bob": [9000] * 3}, [5001, 7000, 5000], [True] * 3, category="new")
        league.open(2)
        yield league


def test_one_prior_does_not_relabel_past_rounds(league):
    history = league.history()
    assert (baseline_of(league.before), baseline_of(history)) == ("even odds", "mixed")
    first, second, still_open = history.rounds.values()
    assert baselines_of(history, first) == ["even odds"] * 2
    assert baselines_of(history, second) == ["prior", "prior", "even odds"]
    assert baselines_of(history, still_open) == ["mixed"] * 2
    assert baselines_of(history, still_open, [7000, 5000]) == ["prior", "even odds"]

    table = league_predictions(history)
    board = build_board(table)
    assert board.to_dict()["baselines"] == {"prior": 2, "even odds": 3}
    assert [agent_report(board, address(name))["baseline"] for name in ("ann", "bob")] == [
        "even odds",
        "mixed",
    ]
    assert build_board(table, category="old").scope.baseline == "even odds"


def test_an_export_keeps_each_questions_baseline(league, tmp_path):
    (path := tmp_path / "league.csv").write_bytes(league_csv(league.history()))
    direct, again = league_predictions(league.history()), tabulate(read_forecasts(path))
    assert build_board(again).to_dict() == build_board(direct).to_dict()
    text = " ".join(sealcast("score", path).out.split())
    assert "2 against the operator's prior, 3 against even odds" in text and "Caution: A prior" in text
    assert "the market" not in text


def test_naming_a_friend_as_the_oracle_does_not_make_a_market_on_a_public_chain(league):
    history = league.history()
    friendly = replace(history, league=replace(history.league, operator=address("somebody else")))
    assert baseline_of(friendly) == "market"  # a local chain's stand-ins
    assert baseline_of(replace(friendly, domain=replace(history.domain, chain_id=137))) == "mixed"


def test_the_rules_hold_the_words_that_tell_leagues_apart():
    assert NO_PRICES in EVEN_ODDS_RULES
    assert OWN_PRIORS in Rule().published("questions") and OWN_PRIORS not in Rule().published("polymarket")


@pytest.mark.parametrize(
    ("kinds", "is_audited", "beats"),
    [
        ([0], False, "the market (prices not audited)"),
        ([0], True, "the market (prices audited)"),
        ([1], True, "the operator's prior (prices not audited)"),
        ([2], False, "even odds (no prices to audit)"),
        ([0, 1], True, "a mix of the market and the operator's prior (prices not audited)"),
    ],
)
def test_a_verdict_names_what_was_beaten(kinds, is_audited, beats):
    table = predictions([[0.9] * 140, [0.5] * 140], 0.5, True, baselines=[(kinds * 140)[:140], [3] * 140])
    board = build_board(replace(table, prices_audited=is_audited))
    assert [row.beats for row in board.agents] == [beats, None]
    assert board.conclusion == f"1 agent beats {beats}."
