"""`export --training` reads its source with the options that `replay` has."""

import json

import pytest

from tests.support.cli import sealcast
from tests.support.forecastbench import question, resolution, write_set


def exported(source, out, *words):
    result = sealcast("export", source, "--training", out, *words)
    assert result.code == 0, result.err
    return [json.loads(line)["question"] for line in out.read_text().splitlines()], result.err


def test_a_table_may_have_its_own_headers_and_encoding(tmp_path):
    table, out = tmp_path / "table.csv", tmp_path / "out.jsonl"
    table.write_text("forecaster,zz,price,forecast,outcome\nann,Дождь?,0.4,0.7,1\n", "cp1251")
    assert exported(table, out, "--columns", "question=zz", "--encoding", "cp1251")[0] == ["Дождь?"]


def test_what_the_reader_assumed_is_said_but_nothing_of_a_chain(tmp_path):
    rows = "".join(f"ann,Question {number}?,{40 + number},0.7,1\n" for number in range(30))
    (table := tmp_path / "table.csv").write_text("forecaster,question,price,forecast,outcome\n" + rows)
    questions, notes = exported(table, tmp_path / "out.jsonl")
    assert len(questions) == 30 and "as percentages" in notes and "chain" not in notes


def test_sources_chooses_among_forecastbenchs_questions(tmp_path):
    sets, out = tmp_path / "sets", tmp_path / "out.jsonl"
    write_set(sets / "questions.json", questions=[question(1), question(2, source="manifold")])
    write_set(sets / "resolutions.json", resolutions=[resolution(1), resolution(2, source="manifold")])
    assert exported(sets, out)[0] == ["Question 1?"]
    assert sorted(exported(sets, out, "--sources", "markets")[0]) == ["Question 1?", "Question 2?"]


@pytest.mark.parametrize("words", [("--columns", "question=a"), ("--encoding", "gbk"), ("--sources", "all")])
def test_they_are_refused_without_training(words):
    result = sealcast("export", *words)
    assert result.code == 2 and f"{words[0]} goes with --training" in result.err
