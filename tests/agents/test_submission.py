"""`sealcast agent run --question-set`."""

import json
from datetime import date, timedelta
from pathlib import Path

import pytest

from sealcast.agents.submission import BATCH, QuestionSet
from sealcast.venues.forecastbench import read_set, rounds_of
from sealcast.venues.past import LeftOut
from tests.support.chat_server import ChatServer, error
from tests.support.cli import sealcast
from tests.support.forecastbench import condition, question, resolution, write_set

FUNCTION = """
import pathlib, sealcast

@sealcast.per_question
def forecast(question):
    with open("asked", "a") as asked:
        print(question.title, file=asked)
    if question.title == "Question 3?" and pathlib.Path("broken").exists():
        raise OSError("no luck")
    return sealcast.Forecast(0.8, "Why " + question.title)
"""
SERIES = {
    "id": "DPRIME",
    "source": "fred",
    "question": "Up by {resolution_date}?",
    "freeze_datetime_value": "6.75",
}


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEALCAST_HOME", str(tmp_path / "home"))
    Path("mine.py").write_text(FUNCTION)
    rows = [*map(question, range(1, BATCH + 3)), SERIES | {"resolution_dates": ["2026-03-08", "2026-03-31"]}]
    write_set(Path("sets/questions.json"), questions=rows)


def answer(forecaster, *words, questions="sets/questions.json"):
    return sealcast("agent", "run", forecaster, "--question-set", questions, "--out", "sets/out.json", *words)


def submitted():
    return json.loads(Path("sets/out.json").read_text())


def test_a_failed_row_is_left_out_then_asked_again_and_scored():
    Path("broken").touch()
    first = answer("mine:forecast", "--json", "--organization", "A lab")
    assert (first.code, first.json["missing"], "no luck" in first.err) == (1, 1, True)
    assert condition(3) not in [row["id"] for row in submitted()["forecasts"]]

    Path("broken").unlink()
    assert answer("mine:forecast").code == 0
    assert len(Path("asked").read_text().splitlines()) == BATCH + 4 + 1
    rows = (document := submitted()).pop("forecasts")
    names = {"organization": "A lab", "model": "mine:forecast", "model_organization": "A lab"}
    assert document == names | {"question_set": "2026-03-01-llm.json"}
    market = {"id": condition(3), "source": "polymarket", "resolution_date": None}
    assert rows[2] == market | {"forecast": 0.8, "reasoning": "Why Question 3?"}
    assert [(row["resolution_date"], row["reasoning"]) for row in rows[-2:]] == [
        (day, f"Why Up by {day}?") for day in ("2026-03-08", "2026-03-31")
    ]

    series = resolution(0, 0.0, id="DPRIME", source="fred", resolution_date="2026-03-08")
    write_set(Path("sets/resolutions.json"), resolutions=[resolution(1), resolution(2), series])
    board = sealcast("replay", "sets", "--sources", "all", "--json", "--out", "replayed").json
    # Dataset questions have no price, so they have a board of their own.
    mine = [
        next(a for a in each["agents"] if a["name"] == "mine:forecast")
        for each in (board, board["even_odds"])
    ]
    assert [(agent["answered"], agent["brier"]) for agent in mine] == [(2, 0.04), (1, 0.64)]


def test_each_run_asks_once_more_about_an_unusable_answer():
    write_set(Path("sets/questions.json"), questions=[question(1)])
    reply = {}
    with ChatServer(lambda request: dict(reply) or {"reasoning": "no number"}) as chat:
        Path("models.toml").write_text(f'[models.one]\nbase_url = "{chat.url}"\nmodel = "m"\nmax_repairs = 0')
        for runs in range(1, 5):
            assert (answer("models.toml").code, len(chat.requests)) == (1, runs)
        reply.update(reasoning="because", probability=0.7)
        for _ in range(2):
            assert (answer("models.toml").code, len(chat.requests)) == (0, 5)


def test_a_replayed_function_cannot_open_an_earlier_runs_outcomes():
    write_set(Path("sets/resolutions.json"), resolutions=[resolution(1)])
    Path("out/even-odds").mkdir(parents=True)
    for name in ("bundle", "originals"):
        Path(f"{name}_reader.py").write_text(f"def forecast(markets):\n    open('out/even-odds/{name}.json')")
    agents = ("--agent", "bundle_reader:forecast", "--agent", "originals_reader:forecast")
    backtests = sealcast("replay", "sets", *agents, "--out", "out", "--json").json["backtests"]
    assert [len(each["blocked"]) for each in backtests] == [1, 1]


def test_a_model_pays_only_for_what_failed():
    is_broken = True

    def reply(request):
        fails = is_broken and "Question 3?" in json.dumps(request)
        return error(400, "too long") if fails else {"reasoning": "because", "probability": 0.7}

    with ChatServer(reply) as chat:
        Path("models.toml").write_text(f'[models.one]\nbase_url = "{chat.url}"\nmodel = "m"')
        assert answer("models.toml").code == 1
        is_broken, before = False, len(chat.requests)
        report = answer("models.toml", "--json").json
        assert (report["forecasts"], report["usage"]["requests"]) == (BATCH + 4, 1)
        assert len(chat.requests) == before + 1
    assert {(row["forecast"], row["reasoning"]) for row in submitted()["forecasts"]} == {(0.7, "because")}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('{"notes": 1}', "is not a submission"),
        ("my notes", "out.json"),
        (
            '{"organization":"","model":"rival","model_organization":"","question_set":"q","forecasts":[]}',
            "holds the answers of rival",
        ),
    ],
)
def test_another_file_is_never_overwritten(content, complaint):
    Path("sets/out.json").write_text(content)
    result = answer("mine:forecast")
    assert (result.code, complaint in result.err) == (2, True), result.err
    assert Path("sets/out.json").read_text() == content and not Path("asked").exists()


def test_only_a_set_that_is_still_due_is_live():
    tomorrow = (date.today() + timedelta(1)).isoformat()
    assert QuestionSet(write_set(Path("next.json"), tomorrow, questions=[question(1)])).is_live
    assert not QuestionSet(Path("sets/questions.json")).is_live


def test_a_real_set_is_answered_whole(data):
    real = data / "forecastbench" / "unfiltered"
    Path("mine.py").write_text("def forecast(markets):\n    return [0.25] * len(markets)")
    published = json.loads((path := real / "2026-03-01-llm.json").read_bytes())["questions"]
    wanted = [
        (row["source"], row["id"], day)
        for row in published
        for day in (row["resolution_dates"] if row["resolution_dates"] != "N/A" else [None])
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sealcast.agents.submission.BATCH", 128)  # Each batch starts a process.
        assert answer("mine:forecast", questions=path).code == 0
    assert [(row["source"], row["id"], row["resolution_date"]) for row in submitted()["forecasts"]] == wanted
    sets = [read_set(each, "all") for each in (*real.iterdir(), Path("sets/out.json"))]
    markets = [past for round_ in rounds_of(sets, LeftOut(), "all") for past in round_.markets]
    assert len(markets) > 700 and all(past.answers == {"mine:forecast": 0.25} for past in markets)
