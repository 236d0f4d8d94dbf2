import shutil

import pytest

from sealcast.sandbox.past_rounds import find_past_rounds
from sealcast.sandbox.replay_script import replay_script
from tests.support.cli import sealcast
from tests.support.forecastbench import condition, forecast, question, resolution, write_set


@pytest.fixture
def sets(tmp_path):
    write_set(tmp_path / "q.json", questions=[question(1), question(2, "0.12345")])
    write_set(tmp_path / "r.json", resolutions=[resolution(1), resolution(2, 0.0)])
    return tmp_path


def test_a_market_keeps_its_real_id_as_its_event_and_its_price_rounds_half_even(sets):
    (round_,), _ = find_past_rounds([sets])
    found = [(past.market.event, past.market.price, past.happened) for past in round_.markets]
    assert found == [(condition(1), 0.25, True), (condition(2), 0.1234, False)]


def test_says_why_each_question_is_left_out(tmp_path):
    questions = [question(n) for n in range(1, 6)] + [question(1), question(6, "N/A")]
    questions += [question(7, id=[condition(1), condition(2)]), question(8, "350.2", source="yfinance")]
    write_set(tmp_path / "q.json", questions=questions)
    results = [resolution(1), resolution(2, 0.4, resolved=False), resolution(3, 0.5), resolution(6)]
    write_set(tmp_path / "r.json", resolutions=[*results, resolution(4, resolution_date="2026-02-28")])

    (round_,), left_out = find_past_rounds([tmp_path])

    assert len(round_.markets) == 1
    assert left_out.counts == {
        "questions from other sources than Polymarket": 1,
        "questions that are unresolved": 1,
        "questions that resolved to neither YES nor NO": 1,
        "questions that resolved before their set was due": 1,
        "questions that have no resolution row": 1,
        "questions that repeat within their set": 1,
        "questions that have no price": 1,
        "questions that are not one market with a condition id": 1,
    }


def test_a_set_counts_once_and_strays_and_lone_sets_are_named(sets):
    shutil.copy(sets / "q.json", sets / "z-copy.json")
    (sets / "notes.txt").write_text("hello")
    (sets / "package.json").write_text("{}")
    write_set(sets / "lone-q.json", "2026-05-01", questions=[question(1)])
    write_set(sets / "lone-r.json", "2026-06-01", resolutions=[resolution(1)])

    rounds, left_out = find_past_rounds([sets, sets / "q.json", sets])

    assert len(rounds) == 1
    reasons = {path.rpartition("/")[2]: reason for path, reason in left_out.files}
    assert reasons.keys() == {"z-copy.json", "notes.txt", "package.json", "lone-q.json", "lone-r.json"}
    assert reasons["z-copy.json"].startswith("the same set as")


def test_the_newer_of_two_resolution_sets_is_used(sets):
    write_set(sets / "a-older.json", resolutions=[resolution(1), resolution(2, 0.1, resolved=False)])
    (round_,), _ = find_past_rounds([sets])
    assert len(round_.markets) == 2


def test_unanswered_markets_take_the_baseline_and_nobody_takes_a_built_in_name(sets):
    write_set(sets / "f.json", model="random", forecasts=[forecast(1, 0.9)])

    replay = replay_script(find_past_rounds([sets])[0], 1)

    assert replay.script.rounds[0].forecasts["random (2)"] == [9000, 1234]
    assert replay.unanswered == {"random (2)": 1}


def test_a_forecast_that_forecastbench_imputed_is_not_an_answer(sets):
    forecasts = [forecast(1, 0.9, imputed=False), forecast(2, 0.5, imputed=True)]
    write_set(sets / "f.json", model="llm", forecasts=forecasts)

    (played,) = replay_script(find_past_rounds([sets])[0], 1).script.rounds

    assert (played.forecasts["llm"], list(played.answered["llm"])) == ([9000, 1234], [True, False])


def test_market_sources_keep_their_ids_apart_and_leave_the_datasets_out(data, tmp_path):
    rounds, left_out = find_past_rounds([data / "forecastbench" / "unfiltered"], sources="markets")
    assert [(len(each.markets), each.is_priced) for each in rounds] == [(128, True), (4, True)]
    assert left_out.counts["questions from sources that are not markets"] == 250

    ids = [
        {"id": "aB", "source": "manifold"},
        {"id": "Ab", "source": "manifold"},
        {"id": "aB", "source": "infer"},
    ]
    write_set(tmp_path / "q.json", questions=[question(1, **each) for each in ids])
    write_set(tmp_path / "r.json", resolutions=[resolution(1, n % 2, **each) for n, each in enumerate(ids)])
    (round_,), _ = find_past_rounds([tmp_path], sources="markets")
    assert [past.happened for past in round_.markets] == [False, True, False]


def test_a_forecast_of_a_dataset_belongs_to_its_horizon(tmp_path):
    series, dates = {"id": "DFF", "source": "fred"}, ("2026-03-08", "2026-03-31")
    write_set(
        tmp_path / "q.json", questions=[question(1, "4.33", question="Up by {resolution_date}?", **series)]
    )
    write_set(
        tmp_path / "r.json", resolutions=[resolution(1, resolution_date=each, **series) for each in dates]
    )
    write_set(
        tmp_path / "f.json", model="m", forecasts=[forecast(1, 0.9, resolution_date=dates[1], **series)]
    )
    rounds, _ = find_past_rounds([tmp_path], sources="all")
    found = [
        (past.market.question, past.market.price, past.answers) for each in rounds for past in each.markets
    ]
    assert found == [("Up by 2026-03-08?", 0.5, {}), ("Up by 2026-03-31?", 0.5, {"m": 0.9})]


@pytest.mark.parametrize(("round_column", "sizes"), [("note", {1, 20}), ("round", {1})])
def test_hundreds_of_choices_with_no_rounds_share_them_if_the_same_people_answered(
    tmp_path, round_column, sizes
):
    rows = [
        f"{who},r{n},Q{n},{option},0.5,A"
        for n in range(201)
        for who in ["ann", "bob"][: 1 + (n == 7)]
        for option in "AB"
    ]
    (table := tmp_path / "t.csv").write_text(
        "\n".join([f"agent,{round_column},question,option,p,outcome", *rows])
    )
    rounds, _ = find_past_rounds([table])
    assert {len(each.markets) // 2 for each in rounds} == sizes
    assert sum(len(each.markets) for each in rounds) == 402
    assert not replay_script(rounds, 1).unanswered


def test_a_set_too_large_for_a_round_is_split(tmp_path):
    write_set(tmp_path / "q.json", questions=[question(n) for n in range(130)])
    write_set(tmp_path / "r.json", resolutions=[resolution(n) for n in range(130)])
    rounds, left_out = find_past_rounds([tmp_path])
    assert [len(each.markets) for each in rounds] == [128, 2]
    assert "became 2 rounds" in left_out.regrouped[0]


def cut_short(folder):
    (folder / "q.json").write_text((folder / "q.json").read_text()[:-40])
    return folder


def wrong_kind(folder):
    (folder / "picture.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    return folder / "picture.png"


def nested(folder):
    (folder / "q.json").write_text('{"questions": ' + "[" * 100_000)
    return folder


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda folder: folder / "missing.json", "No such file"),
        (cut_short, "q.json, line 1: not JSON, or cut short"),
        (wrong_kind, "picture.png"),
        (nested, "nested more than"),
        (lambda folder: folder / "q.json", "no resolution set has its date"),
        (
            lambda folder: write_set(folder / "q.json", questions=[question(1, "1.2")]).parent,
            "question 1: the price is 1.2",
        ),
        (
            lambda folder: write_set(folder / "f.json", forecasts=[forecast(1, -1)]).parent,
            "the forecast is -1",
        ),
        (lambda folder: write_set(folder / "q.json", questions=[3]).parent, "question 1 has no id"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(sets, spoil, words):
    result = sealcast("replay", spoil(sets), "--out", sets / "out")
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert words in result.err
