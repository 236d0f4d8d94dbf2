"""`sealcast replay --agent` with models that cost money."""

import json
import signal
from pathlib import Path

import pytest

from sealcast.llm.calls import CallStore
from tests.support.chat_server import completion, error
from tests.support.cli import sealcast
from tests.support.forecastbench import question, resolution, write_set
from tests.support.paid_model import COST, PaidModel, asked, half_way, stored_replies

REPLAY = ("replay", "sets", "--agent", "models.toml", "--out", "out")
STORE = Path("out/calls.sqlite")
QUESTIONS = 12


@pytest.fixture(autouse=True)
def sets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for due, numbers in (("2026-03-01", range(1, 9)), ("2026-03-15", range(9, 13))):
        write_set(Path(f"sets/q{due}.json"), due, questions=[question(n) for n in numbers])
        write_set(Path(f"sets/r{due}.json"), due, resolutions=[resolution(n, n % 2) for n in numbers])


def rows(board):
    return {row["name"]: row for row in board["agents"]}


def to_make(*words):
    return sealcast(*REPLAY, "--dry-run", "--json", *words).json["requests"]


def test_after_a_kill_no_call_is_repeated_and_the_result_is_that_of_an_unbroken_run():
    with PaidModel(most=QUESTIONS) as model:
        model.write_config("a", "b", settings="show_price = false")
        with half_way(model, STORE, *REPLAY) as process:
            process.kill()
        model.go_on(pays_waiting=False)
        resumed = sealcast(*REPLAY, "--json")
        assert len(model.paid) == len(set(model.paid)) == 2 * QUESTIONS
        reasoning = sorted(Path("out/reasoning").iterdir())

        unbroken = sealcast(*REPLAY, "--fresh", "--json").json
        assert len(model.paid) == 4 * QUESTIONS

    board, usage = resumed.json, resumed.json["usage"]
    assert (resumed.code, board["verified"]) == (0, True)
    assert (usage["requests"], usage["reused"], usage["cost"]) == (QUESTIONS, QUESTIONS, 0.12)
    assert board["agents"] == unbroken["agents"] and reasoning == sorted(Path("out/reasoning").iterdir())
    assert rows(board)["a"]["answered"] == QUESTIONS
    assert [each["blind"] for each in board["backtests"]] == [True, True]
    for command in (("leaderboard", "out"), ("study", "out", "--out", "study")):
        shown = sealcast(*command)
        assert "shown no price: " in shown.out + shown.err


def test_ctrl_c_keeps_the_replies_on_their_way_and_a_change_is_a_new_call():
    with PaidModel(most=2) as model:
        model.write_config("a", settings="parallel = 1")
        with half_way(model, STORE, *REPLAY) as process:
            process.send_signal(signal.SIGINT)
            assert any("Waiting for the replies" in line for line in process.stderr)
            model.go_on(pays_waiting=True)
            assert "made 3 requests of 360 tokens, for $0.0300" in process.stderr.read()
            assert process.wait(120) in (130, -signal.SIGINT)
        assert len(model.paid) == stored_replies(STORE) == 3

        estimate = sealcast(*REPLAY, "--dry-run", "--json").json
        assert (estimate["questions"], estimate["requests"], estimate["cost"]) == (QUESTIONS, 9, 0.09)
        for settings, expected in {
            "timeout_seconds = 9\nmax_cost = 5\ncalibration = {slope = 2}": 9,
            "samples = 2": 21,
            "temperature = 0.5": 12,
            'system_prompt = "Guess."': 12,
            'instructions = "Be bold."': 12,
            "show_price = false": 12,
            "tools = []": 12,
        }.items():
            model.write_config("a", settings=settings)
            assert to_make() == expected, settings
        model.write_config("b")
        assert to_make() == 12
        model.write_config("a")
        assert (to_make("--fresh"), to_make(), len(model.paid)) == (12, 9, 3)


def test_a_dry_run_prices_the_questions_since_a_date_and_touches_nothing():
    with PaidModel() as model:
        model.write_config("a", "b", settings="samples = 3\ninput_price = 0\noutput_price = 10")
        estimate = sealcast(*REPLAY, "--dry-run", "--since", "2026-03-15", "--json").json
        assert (estimate["questions"], estimate["requests"], estimate["cost"]) == (4, 24, 24 * 300 * 10 / 1e6)
        too_late = sealcast(*REPLAY, "--since", "2026-03-16")
        assert too_late.code == 2 and "12 questions from before 2026-03-16" in too_late.err
        assert sealcast(*REPLAY, "--since", "soon").code == 2
    assert not model.requests and not Path("out").exists()


def test_one_limit_holds_for_all_models_and_for_functions_that_wrap_one():
    Path("mine.py").write_text(
        "import sealcast\n"
        "ask = sealcast.llm_forecaster('models.toml', name='b')\n"
        "each = sealcast.per_question(lambda question: ask(question.markets).probabilities[0])\n"
    )
    with PaidModel() as model:
        model.write_config("a", "b", settings="max_reply_tokens = 1000\noutput_price = 10")
        agents = ("--agent", "mine:each", "--agent", "models.toml:a")
        result = sealcast("replay", "sets", *agents, "--out", "out", "--max-cost", 15.5 * COST, "--json")
        assert (len(model.paid), to_make()) == (15, 9)
    board = result.json
    assert (result.code, board["verified"], board["usage"]["cost"]) == (1, True, 0.15)
    assert [(each["answered"], each["failed"]) for each in board["backtests"]] == [(3, 9), (12, 0)]
    assert "would pass the run's limit" in result.err


def test_failed_questions_and_a_silent_model_give_exit_1_and_a_league_is_a_source():
    with PaidModel() as model:
        model.refuse = lambda request: (
            (request["model"] == "b" or "Question 3?" in asked(request)) and error(400, "no")
        )
        model.write_config("a", "b")
        result = sealcast(*REPLAY)
        assert result.code == 1
        assert "a answered 11 markets, failed on 1" in result.out and "b answered 0 markets" in result.out
        assert to_make() == 1 + QUESTIONS

        model.refuse = lambda request: None
        model.write_config("new")
        again = sealcast("replay", "out/bundle.json", "--agent", "models.toml", "--out", "again", "--json")
        assert sealcast("replay", "out", "--out", "out").code == 2
    first, second = rows(sealcast("leaderboard", "out/bundle.json", "--json").json), rows(again.json)
    assert (again.code, second["new"]["answered"]) == (0, QUESTIONS)
    assert [second["a"][key] for key in ("alpha", "answered")] == [first["a"]["alpha"], 11]
    # The bundle's markets end when they resolved, which would hint at how.
    assert not any("2026-04-01" in prompt for _, prompt in model.paid)


def test_unusable_replies_are_asked_again_only_on_request_and_both_results_can_be_repeated():
    Path("mine.py").write_text("import sealcast\nask = sealcast.llm_forecaster('models.toml', name='b')\n")
    agents = ("--agent", "models.toml:a", "--agent", "mine:ask")
    replay = ("replay", "sets", *agents, "--since", "2026-03-15", "--out", "out")
    unusable = ["Question 9?", "Question 10?"]
    with PaidModel() as model:
        model.refuse = lambda request: (
            any(each in asked(request) for each in unusable) and completion({"content": "Hard to say."})
        )
        model.write_config("a", "b", settings="max_repairs = 0")
        first = sealcast(*replay, "--json").json
        assert [(each["answered"], each["asked_again"]) for each in first["backtests"]] == [(2, 0)] * 2
        assert len(model.requests) == 8

        unusable.pop()
        again = sealcast(*replay, "--ask-again").out
        assert all(f"{name} was asked again for 1 of its 3 answers" in again for name in ("a", "mine:ask"))
        # Each has one more attempt at the question that it now answers, and two at the other.
        assert len(model.requests) == 8 + 6
        sealed = [json.loads(path.read_text()) for path in Path("out/reasoning").iterdir()]
        marks = {(each["source"], each.get("attempts")) for text in sealed for each in text["markets"]}
        assert {("model", None), ("model", 2), ("price", 3)} <= marks
        assert "ran with --ask-again" in sealcast("study", "out").out

        assert to_make("--since", "2026-03-15", "--ask-again") == 0
        assert sealcast(*replay, "--json").json["agents"] == first["agents"]
        assert len(model.requests) == 8 + 6
        assert "--ask-again" not in sealcast("study", "out").out


def test_a_calibrated_model_is_not_asked_what_it_was_fitted_on_even_in_a_later_round():
    def replay(until):
        line = f"calibration = {{slope = 0.5, fitted_until = {until}}}"
        Path("m.toml").write_text(f'[models.m]\nbase_url = "http://127.0.0.1:9/v1"\nmodel = "m"\n{line}')
        return sealcast("replay", "sets", "--agent", "m.toml", "--dry-run", "--json")

    due, numbers = "2026-04-01", (1, 13)
    write_set(Path("sets/q.json"), due, questions=[question(n) for n in numbers])
    write_set(Path("sets/r.json"), due, resolutions=[resolution(n, n % 2) for n in numbers])
    assert replay("2026-02-28").json["questions"] == 14
    for until in ("2026-03-01", '"2026-03-01"'):
        result = replay(until)
        assert result.json["questions"] == 5 and "Left out 9 questions that the calibration" in result.err
    for until in (due, '"unknown"'):
        result = replay(until)
        assert result.code == 2 and "sets: 14 questions that the calibration of 'm'" in result.err
    assert "fitted_until" in replay('"soon"').err


def test_an_empty_replay_names_its_cause_before_the_files_that_it_skipped():
    Path("sets/LICENSE").write_text("Free.")
    assert (
        "in sets: 12 questions from before 2026-12-01"
        in sealcast("replay", "sets", "--since", "2026-12-01").err
    )


def test_two_replays_cannot_share_a_folder():
    Path("out").mkdir()
    with PaidModel() as model, CallStore(STORE.absolute()) as store:
        model.write_config("a")
        assert store.hold()
        result = sealcast(*REPLAY)
    assert result.code == 2 and "another replay" in result.err and not model.requests


def test_a_wrapped_model_is_not_asked_what_its_calibration_may_have_seen():
    Path("mine.py").write_text("import sealcast\nask = sealcast.llm_forecaster('models.toml')\n")
    replay = ("replay", "sets", "--agent", "mine:ask", "--out", "out")
    with PaidModel() as model:
        model.write_config("a", settings="calibration = {slope = 0.5, fitted_until = 2026-03-01}")
        refused = sealcast(*replay)
        assert refused.code == 1 and "fitted_until = 2026-03-01" in " ".join(refused.out.split())
        assert not any("Now: 2026-03-01" in prompt for _, prompt in model.paid)
        assert sealcast(*replay, "--since", "2026-03-02").code == 0
