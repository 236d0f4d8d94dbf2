from dataclasses import replace

import numpy as np
import pytest

from sealcast.history.predictions import league_csv, league_predictions
from sealcast.history.standings import LeagueStandings
from sealcast.history.verify import verify_bundle
from sealcast.protocol import scores
from sealcast.protocol.types import NO_PRICE
from sealcast.scoring.board import build_board
from sealcast.scoring.forecasts import read_forecasts
from sealcast.scoring.report import agent_report
from sealcast.scoring.tabulate import tabulate
from sealcast.support.times import DAY
from sealcast.venues.notices import Notices
from tests.support.cli import sealcast
from tests.support.crowd import crowd
from tests.support.league import address, played_league

FORMULA = "=1+1"


@pytest.fixture(scope="module")
def league():
    """Rounds in every state: forfeited, with drops, void, opened late, unsettled, pending, empty."""
    with played_league() as league:
        league.unplayed = league.history()
        league.empty = league_predictions(league.unplayed)
        for name in ("ann", FORMULA):
            league.register(name)
        first = {"ann": [7001, 1234, 9999], "echo": [6123, 3333, 5001], FORMULA: [1, 2, 3]}
        league.play(first, first["echo"], [True, False, True], [FORMULA], category="Crypto", event=" final")
        second = {"ann": [10, 4000, 8000], "echo": [5000, 4567, 7777]}
        league.play(second, [NO_PRICE, 4567, 7777], [None, (1, 1), False], category="crypto", event="final")

        void = league.open(2)
        league.commit(void, {"ann": [1, 2], "ghost": [3, 4]})
        league.chain.travel_to(void.schedule.baseline_deadline)

        late = league.play({"ann": [9000], "echo": [2500]}, [2500], [True], ["ann"], category="sports")
        league.settle(late, hidden=["echo"])

        unsettled = league.open(2)
        league.commit(unsettled, {"ann": [9000, 9000], "echo": [1111, 2222]})
        league.baseline(unsettled, [1111, 2222])
        league.resolve(unsettled, [False, False])
        league.settle(unsettled, hidden=["ann"])

        pending = league.open(2)
        league.commit(pending, {"ann": [5, 6], "newcomer": [7, 8]})
        league.baseline(pending, [5000, NO_PRICE])
        league.open(1)
        yield league


def test_a_league_with_no_rounds_has_an_empty_board(league):
    assert build_board(league.empty, "7d").to_dict()["agents"] == []


def test_the_board_equals_the_contracts_records(league):
    board = build_board(league_predictions(league.history()))
    assert len(board.agents) == 5
    records = league.arena.records(league.id, [standing.address for standing in board.agents])
    for standing in board.agents:
        record = records[standing.address]
        counts = (standing.rounds_entered, standing.predictions, standing.forfeits)
        assert counts == (record.entries, record.predictions, record.forfeits)
        if record.predictions:
            assert standing.alpha == float(scores.alpha(record))
            assert standing.brier == float(scores.brier(record.agent_error, record.predictions))
    assert agent_report(board, address("echo"))["alpha"] == 0


def test_what_is_not_scored_is_counted(league):
    board = build_board(league_predictions(league.history()))
    document, ann = board.to_dict(), agent_report(board, "ann")
    assert (document["rounds"], document["rounds_scored"], document["latest_pending_rounds"]) == (6, 4, ["6"])
    assert document["left_out"] == {"pending": 4, "void": 10}
    assert document["categories"] == ["crypto", "sports", "uncategorized"]
    assert (ann["rounds_scored"], ann["rounds_pending"], ann["rounds_unsettled"]) == (3, 1, 1)
    assert ann["share_of_rounds"] == 1  # the seventh round has only just opened


def test_markets_with_one_label_are_one_event(league):
    table = league_predictions(league.history())
    assert len(np.unique(table.event[table.round == 0])) == 1
    assert len(np.unique(table.event)) == 5


@pytest.mark.parametrize(("window", "category"), [("all", None), ("7d", None), ("all", "crypto")])
def test_the_csv_reads_back_to_the_same_board(league, tmp_path, window, category):
    path = tmp_path / "league.csv"
    path.write_bytes(league_csv(league.history()))
    forecasts = read_forecasts(path)
    direct = build_board(league_predictions(league.history()), window, category)
    again = build_board(tabulate(forecasts), window, category)
    assert again.to_dict() == direct.to_dict()
    assert agent_report(again, FORMULA) == agent_report(direct, FORMULA)
    assert forecasts.notes == [f"{path} is of a league labelled simulated, operator-resolved"]
    assert sealcast("score", path, "--json").json["labels"] == ["simulated", "operator-resolved"]
    assert f"'{FORMULA}" in path.read_text()


def test_no_name_makes_the_csv_look_like_a_binary_file(tmp_path):
    history = crowd(agents=1, rounds=1)
    history = replace(
        history, identities={a: replace(each, name="\x01" * 64) for a, each in history.identities.items()}
    )
    (path := tmp_path / "league.csv").write_bytes(league_csv(history))
    assert tabulate(read_forecasts(path)).roster[0].name == "\x01" * 64


def test_an_export_carries_legs_marks_the_baseline_and_the_order_of_entry(tmp_path):
    rows = ["forecaster,round,question,option,threshold,forecast,outcome,answered"]
    for number in range(1, 4):
        for name in ("early", "crashed", "late")[: 2 if number == 1 else 3]:
            legs = (("who", "x", "", 0.7, "x"), ("who", "y", "", 0.2, "x"), ("who", "z", "", 0.1, "x"))
            legs += (("size", "", 1, 0.2, 2), ("size", "", 2.5, 0.9, 2))
            for title, option, threshold, forecast, outcome in legs:
                given = "" if name == "crashed" else forecast
                rows.append(
                    f"{name},{number},{title}{number},{option},{threshold},{given},{outcome},{given != ''}"
                )
    (tmp_path / "table.csv").write_text("\n".join(rows))
    assert sealcast("replay", tmp_path / "table.csv", "--out", tmp_path / "out").code == 0

    history = verify_bundle(tmp_path / "out/bundle.json").history
    (path := tmp_path / "league.csv").write_bytes(league_csv(history))
    direct, again = league_predictions(history), tabulate(read_forecasts(path))
    board = build_board(direct).to_dict()
    assert build_board(again).to_dict() == board
    assert list(again.first_deadlines) == direct.first_deadlines and len(set(direct.first_deadlines)) == 2
    by_name = {row["name"]: row for row in board["agents"]}
    assert (board["baseline"], by_name["early"]["questions"], by_name["early"]["answered"]) == (
        "even odds",
        6,
        15,
    )
    assert (by_name["crashed"]["rank"], by_name["crashed"]["filled_in"]) == (None, 15)


def test_a_board_says_what_its_operator_could_be_hiding(league):
    history = league.history()
    now, later = (
        " ".join(build_board(league_predictions(replace(history, time=history.time + wait))).cautions)
        for wait in (0, 30 * DAY)
    )
    assert "10 predictions are void or dropped" in now and "unresolved" not in now
    assert "1 round is still unresolved" in later
    [caution] = LeagueStandings(history, {}, Notices()).season().cautions
    assert "no list of members" in caution
    assert LeagueStandings(league.unplayed, {}, Notices()).season().cautions == []


def test_only_an_events_first_asking_counts_for_the_sample(tmp_path):
    with played_league() as league:
        end, rounds = league.chain.now() + DAY, []
        markets = league.markets(2, end, event="final") + league.markets(1, end)
        for name, asked in (("first", markets[:1]), ("copy", markets[1:])):
            league.send(league.opening(league.chain.now() + 600, asked))
            rounds.append(round_ := list(league.history().rounds.values())[-1].round)
            league.commit(round_, {name: [9000] * len(asked)})
            league.baseline(round_)
        league.resolve(rounds[1], [True, True])
        league.settle(rounds[1])
        history = league.history()
    (path := tmp_path / "league.csv").write_bytes(league_csv(history))
    for table in (league_predictions(history), tabulate(read_forecasts(path))):
        copy = build_board(table).agents[0]
        assert (copy.questions, copy.events) == (2, 1)
