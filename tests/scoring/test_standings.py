"""Standings, against figures that were worked out elsewhere and against a plain loop."""

import random
import statistics

import numpy as np
import pytest

from sealcast.protocol.questions import QuestionKind
from sealcast.scoring import standings
from sealcast.scoring.forecasts import forecasts_from
from sealcast.scoring.standings import standings_of, tally_of
from sealcast.scoring.table_answers import table_answers
from tests.support.cli import sealcast


def table(*rows, columns="forecaster round question option threshold forecast outcome"):
    made = forecasts_from(dict(zip(columns.split(), row, strict=True)) for row in rows)
    return standings_of(tally_of(table_answers(made)))


def points(result):
    return {row.name: pytest.approx(row.points) for row in result.standings}


def test_the_check_values_on_real_forecasts(data):
    found = sealcast("score", data / "forecasts" / "llm_forecasts.csv", "--standings", "--json").json
    by_name = {row["name"]: row for row in found["standings"]}
    expected = {
        "sequential_pipeline": 147.14,
        "independent_ensemble": 71.722499,
        "consensus_alignment": -200.41,
    }
    assert {name: by_name[name]["points"] for name in expected} == pytest.approx(expected, abs=1e-6)
    first = found["standings"][0]
    assert (first["name"], first["questions"]) == ("sequential_pipeline", 100)
    assert first["rank_score"] == pytest.approx(1.177120, abs=1e-6)
    assert found["crowd"]["brier"] == pytest.approx(0.16020904, abs=1e-8)
    assert sum(row["chance_best"] for row in found["standings"]) == pytest.approx(1)
    assert 0.5 < first["chance_best"] < 0.9


def test_a_choice_is_scaled_and_halved_and_a_number_is_averaged():
    choice = {"ann": (0.4, 0.1, 0), "bob": (0.2, 0.4, 0.4), "cy": (0, 0, 0)}  # losses 0.04, 0.48 and 1/3
    rows = [
        (name, 1, "Who?", option, "", forecast, "A")
        for name, given in choice.items()
        for option, forecast in zip("ABC", given, strict=True)
    ]
    result = table(*rows)
    assert points(result)["ann"] == 100 * ((0.48 + 1 / 3) / 2 - 0.04)
    assert result.crowd.brier == pytest.approx((1 / 9 + 1 / 9) / 2)  # The medians, scaled, are 2/3, 1/3, 0.

    number = [("ann", 10, 0.2), ("ann", 20, 0.6), ("bob", 10, 0.5), ("bob", 20, 0.5), ("cy", 20, 1)]
    result = table(*((name, 1, "How many?", "", at, forecast, 15) for name, at, forecast in number))
    assert points(result) == {"ann": 100 * (0.25 - 0.1), "bob": -15}  # cy left a leg out, so did not answer.


@pytest.mark.parametrize(
    ("kind", "answers", "shown"),
    [
        (QuestionKind.ONE_OF, [[0.4, 0.1, 0], [0.2, 0.4, 0.4], [0, 0, 0]], [2 / 3, 1 / 3, 0]),
        (QuestionKind.ONE_OF, np.eye(3), [1 / 3] * 3),
        (QuestionKind.AT_MOST_ONE_OF, (1 - np.eye(3)) / 2, [0.5] * 3),
    ],
)
def test_the_crowd_is_shown_as_it_is_scored_so_scaled_only_where_one_option_must_win(kind, answers, shown):
    assert standings.crowd_forecast(kind, np.array(answers)) == pytest.approx(shown)


def test_repeated_questions_match_a_plain_loop(monkeypatch):
    rng, rows = random.Random(3), []
    for question in range(12):
        outcome = rng.choice([0, 1, 1, 0, "void", ""])
        for week in range(rng.randint(1, 4)):
            names = rng.sample("abcde", rng.randint(1, 5))
            rows += [(name, week, f"q{question}", rng.randint(0, 100) / 100, outcome) for name in names]
    scored = [row for row in rows if row[4] in (0, 1)]
    total, shares, crowd = dict.fromkeys("abcde", 0), dict.fromkeys("abcde", 0), {}
    for name, week, question, forecast, outcome in scored:
        k = len({row[1] for row in scored if row[2] == question})
        asked = {row[0]: row[3] for row in scored if row[1:3] == (week, question)}
        others = [(each - outcome) ** 2 for other, each in asked.items() if other != name]
        total[name] += 100 * (statistics.mean(others) - (forecast - outcome) ** 2) / k if others else 0
        shares[name] += 1 / k
        crowd.setdefault(question, {})[week] = (statistics.median(asked.values()) - outcome) ** 2

    result = table(*rows, columns="forecaster round question forecast outcome")
    scores = {name: total[name] / (shares[name] + len(crowd) / 4) for name in total}
    assert [row.name for row in result.standings] == sorted(scores, key=scores.get, reverse=True)
    assert {row.name: row.rank_score for row in result.standings} == pytest.approx(scores)
    assert result.crowd.brier == pytest.approx(
        statistics.mean(statistics.mean(each.values()) for each in crowd.values())
    )
    monkeypatch.setattr(standings, "_CELLS_AT_ONCE", 500)
    assert table(*rows, columns="forecaster round question forecast outcome") == result


def test_twins_share_a_rank_and_the_chance_of_being_best():
    rows = [(name, f"q{at}", p, 1) for at in range(5) for name, p in (("a", 0.9), ("b", 0.9), ("c", 0.5))]
    result = table(*rows, columns="forecaster question forecast outcome")
    assert [(row.rank, row.chance_best) for row in result.standings] == [(1, 0.5), (1, 0.5), (3, 0)]


def test_the_command_with_nothing_resolved_and_with_other_flags(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("forecaster,question,forecast,outcome\n=ann,rain,0.7,\n")
    assert sealcast("score", path, "--standings", "--json").json["standings"] == []
    assert "0 resolved questions" in sealcast("score", path, "--standings").out
    path.write_text("forecaster,question,forecast,outcome\n=ann,rain,0.7,1\n")
    assert sealcast("score", path, "--standings", "--csv").out.splitlines()[1].startswith('1,"\'=ann"')
    assert sealcast("score", path, "--standings", "--window", "7d").code == 2
