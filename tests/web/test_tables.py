"""`serve` and `report` on a plain table."""

import html
import json
import re

import pytest

from sealcast.web.api import REPLIES
from tests.support.cli import sealcast
from tests.support.dashboard import MARKUP, dashboard_for, served, text_of
from tests.web.test_serve_and_report import assert_no_broken_links

ROWS = [
    {
        "who": who,
        "question": "Who wins?",
        "option": option,
        "forecast": p,
        "outcome": "Home",
        "later_price": later,
    }
    for who, forecasts in (("meta/llama", (0.6, 0.3, 0.1)), (MARKUP, (0.2, 0.3, 0.5)))
    for option, p, later in zip(("Home", "Draw", "Away"), forecasts, (0.5, 0.3, 0.2), strict=True)
] + [
    {
        "who": "meta/llama",
        "question": "Rain?",
        "option": "",
        "forecast": 0.3,
        "outcome": "",
        "later_price": "",
    }
]
COLUMNS = ("--columns", "forecaster=who")


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "mine.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    return path


@pytest.mark.parametrize("ranking", ["v1", "v3"])
def test_a_real_tables_board_is_that_of_score(data, ranking):
    path = data / "forecasts/llm_forecasts.csv"
    printed = sealcast("score", path, "--ranking", ranking, "--json").json
    with served(dashboard_for(path, "--ranking", ranking)) as web:
        board = web.get("/api/v1/board", params={"page_size": 1000}).json()
        assert f"sealcast-ranking-{ranking}" in web.get("/").text
        standings = web.get("/api/v1/standings").json()
        REPLIES["standings"].model_validate(standings)
        assert standings["standings"] == sealcast("score", path, "--standings", "--json").json["standings"]
        assert "The crowd Brier 0.1602" in text_of(web.get("/standings").text)
    assert (board["agents"], board["verified"]) == (printed["agents"], False)


def test_every_page_of_a_table_opens_says_what_it_is_and_names_no_market(table):
    with served(dashboard_for(table, *COLUMNS)) as web:
        waiting, seen = ["/"], set()
        while waiting:
            seen.add(path := waiting.pop())
            page = web.get(path)
            assert page.status_code == 200 and "<img src=x" not in page.text, path
            assert "A plain table" in page.text and not re.findall(
                ".{30}[Mm]arket.{30}", text_of(page.text)
            ), path
            links = {html.unescape(link) for link in re.findall(r'<a [^<>]*href="[./]*(/[^"#]*)', page.text)}
            waiting += [link for link in links - seen if not link.startswith("/api")]
        assert {"/questions/q1", "/questions/q2"} < seen and sum("/agents/" in path for path in seen) == 4
        assert "It is an early sign, and never ranks" in web.get("/").text
        assert web.get("/rounds").status_code == web.get("/api/v1/verification").status_code == 404

        question = web.get("/api/v1/questions/q1").json()
        REPLIES["question"].model_validate(question)
        REPLIES["board"].model_validate(web.get("/api/v1/board").json())
        assert (question["title"], question["answer"]) == ("Who wins?", "Home")
        best = web.get("/api/v1/board?q=llama").json()["agents"][0]
        assert question["forecasts"][0]["brier"] == 0.26
        assert question["forecasts"][0]["alpha"] == pytest.approx(best["question_alpha"])


def test_a_tables_site_is_whole(table, tmp_path):
    result = sealcast("report", table, *COLUMNS, "--out", "site", "--json")
    assert (result.code, result.json["verified"]) == (0, None)
    assert assert_no_broken_links(tmp_path / "site", "A plain table") == result.json["pages"]
    refused = sealcast("report", table, *COLUMNS, "--rpc", "http://127.0.0.1:1")
    assert refused.code == 2 and "is a table" in refused.err


def test_a_leagues_export_keeps_its_labels_and_its_questions(web, shown):
    sealcast("export", shown.bundle, "--csv", "league.csv")
    with served(dashboard_for("league.csv")) as exported:
        assert 'id="labels"' in exported.get("/").text
        ours, theirs = exported.get("/api/v1/questions/q1").json(), web.get("/api/v1/questions/r1m1").json()
    assert ours["forecasts"] == theirs["forecasts"]
