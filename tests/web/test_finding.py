"""Filters, searches and groups: each page shows what was asked for, and says so."""

import html
import re
from dataclasses import replace

import pytest

from sealcast.support.text import printable
from tests.support.crowd import crowd, dashboard_of
from tests.support.dashboard import dashboard_for, served, text_of
from tests.support.league import address
from tests.support.paper import Desk

CY = address("cy")


def test_a_filter_names_its_own_leader_and_is_kept_by_links():
    with served(dashboard_of(crowd(agents=12, rounds=9))) as web:
        scope = {"window": "24h", "category": "sports"}
        overall, leader = (web.get("/api/v1/board", params=p).json()["agents"][0] for p in ({}, scope))
        assert overall["name"] != leader["name"]
        board = web.get("/", params=scope).text
        assert f"{leader['name']} leads in sports over the last 24 hours" in text_of(board)

        page = web.get(html.unescape(re.search(r'class="name" href="\.([^"]+)', board)[1])).text
        assert f"Alpha {leader['alpha']:+.4f}" in text_of(page)
        links = re.findall(r'href="(\./|\.\./)(\?[^"]*|agents/[^"]*vs=[^"]*)"', page)
        assert links and all("category=sports" in link and "window=24h" in link for _, link in links)


def test_under_a_filter_a_verdict_says_that_it_is_of_the_whole_record():
    with served(dashboard_of(crowd(agents=3, rounds=40, seers=1))) as web:
        whole, narrowed = text_of(web.get("/").text), text_of(web.get("/?window=24h").text)
    assert "Beats the market" in whole and "overall" not in whole
    assert "Beats the market overall" in narrowed and "judged on the whole record" in narrowed


@pytest.mark.parametrize("query", [f"{CY[:6]}…{CY[-4:]}", f"{CY[:10]}...{CY[-8:]}", CY[-9:]])
def test_a_shortened_address_finds_its_agent(web, query):
    assert [row["address"] for row in web.get("/api/v1/board", params={"q": query}).json()["agents"]] == [CY]
    assert f"Against {CY[:6]}…{CY[-4:]} over" in text_of(web.get("/agents/ada", params={"vs": query}).text)


def test_compare_takes_part_of_a_name_if_it_fits_one_agent(web):
    assert "Against bob" in text_of(web.get("/agents/ada?vs=EVIL").text)
    assert "4 agents match '0x'" in text_of(web.get("/agents/ada?vs=0x").text)


def test_a_category_keeps_its_spelling():
    history = crowd(agents=1, rounds=1)
    past = history.rounds[1]
    first, *others = past.round.markets
    history.rounds[1] = replace(
        past, round=replace(past.round, markets=(replace(first, category="NBA"), *others))
    )
    with served(dashboard_of(history)) as web:
        for path in ("/", "/agents/agent-0"):
            assert "<bdi>NBA</bdi>" in web.get(path).text


@pytest.mark.parametrize("text", ["👩\u200d🔬", "🏳\ufe0f\u200d🌈", "پیش\u200cبینی"], ids=ascii)
def test_joiners_stay_where_a_script_needs_them(text):
    assert printable(f"{text}\n") == f"{text}\\n"


def test_a_joiner_cannot_disguise_a_name():
    assert printable("a\u200dda 👩\u200d\u200d") == "a\\u200dda 👩\u200d\\u200d"


def test_real_runs_keep_their_board_and_their_label_beside_simulated_ones(shown, tmp_path):
    desk = Desk(tmp_path)
    desk.run("momentum")
    with served(dashboard_for(shown.bundle, "--runs", desk.out)) as web:
        version = web.get("/api/v1/status").json()["version"]
        assert "Simulated" not in web.get("/paper/runs").text
        desk.run("buy-and-hold", "random", simulated=True)
        assert web.get("/api/v1/status").json()["version"] != version

        real, simulated = web.get("/api/v1/paper/runs").json()["groups"]
        first, second = web.get("/paper/runs").text, web.get(f"/paper/runs?group={simulated['id']}").text
        assert "momentum" in first and "buy-and-hold" not in first and 'id="simulated-bars"' not in first
        assert "buy-and-hold" in second and "momentum" not in second and 'id="simulated-bars"' in second
        (run,) = web.get(f"/api/v1/paper/runs?group={real['id']}").json()["runs"]
        page = web.get(f"/paper/runs/{run['id']}").text
        assert run["valid"] and "Off the board" not in page and "imulated" not in page
