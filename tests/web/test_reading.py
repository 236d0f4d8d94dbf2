"""What a visitor reads and finds, served and static, in a table made to be misread."""

import csv
import random

import pytest
from playwright.sync_api import expect

from sealcast.scoring.ranking import QUALIFYING_ROUNDS
from sealcast.web.site import Site
from tests.support.accessibility import serious_faults
from tests.support.cli import sealcast
from tests.support.crowd import crowd, dashboard_of
from tests.support.dashboard import dashboard_for, served, text_of
from tests.support.league import address

LONG = "meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8-temperature-0."
HEADER = "forecaster,round,question,category,market_price,forecast,outcome,answered,resolved_at"
TITLES = {
    "tennis": "Will Iga Świątek win the Women\u2019s final?",
    "season": "Will “Bodø/Glimt” top the 2025\u201326 league?",
    "street": "Will the final of 2026 be on Große Straße in 2025, for women?",
}
FOUND = {
    "Women's": ["tennis"],
    "womens": ["tennis"],
    "SWIATEK": ["tennis"],
    "2025-26": ["season"],
    "bodo": ["season"],
    "grosse STRAßE": ["street"],
    '"the final"': ["street"],
    "“women\u2019s final” iga": ["tennis"],
    'final "wom': ["street", "tennis"],
    '"final women"': [],
}


def write_table(path, agents, rounds):
    """The tennis is asked in the last four rounds. Everybody gives it the same forecast."""
    chance = random.Random(3)
    names = ["market-echo", "mute", *(f"{LONG}{number}" for number in range(agents))]
    with path.open("w", newline="", encoding="utf-8") as file:
        write = csv.writer(file).writerow
        write(HEADER.split(","))
        for round_ in range(1, rounds + 1):
            asked = [f"Thing {round_}.{number}?" for number in range(8)]
            asked += [TITLES["tennis"]] * (round_ > rounds - 4)
            asked += [TITLES["season"], TITLES["street"]] * (round_ == 1)
            for number, title in enumerate(asked):
                is_tennis = title == TITLES["tennis"]
                outcome = is_tennis or chance.random() < 0.5
                for name in names:
                    guess = 0.7 if is_tennis else round(chance.uniform(0.2, 0.8), 2)
                    row = (
                        "sports" if number % 2 else "news",
                        0.5,
                        guess if LONG in name else 0.5,
                        int(outcome),
                    )
                    write((name, round_, title, *row, name != "mute", f"2026-01-{round_:02}"))
    return path


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    dashboard = dashboard_for(write_table(folder / "table.csv", agents=55, rounds=7))
    with served(dashboard) as web:
        web.site = Site(dashboard, folder / "site", top=3).write().as_uri()
        yield web


def search(page, words):
    """A static page that has all the rows searches as the words are typed, and has no button."""
    page.wait_for_load_state()
    page.get_by_role("searchbox").fill(words)
    if page.locator(".search button").count():
        with page.expect_navigation():
            page.keyboard.press("Enter")


def rows_of(page):
    return page.locator("tbody tr:visible").all_inner_texts()


def test_a_static_search_keeps_its_filter_and_gives_the_served_figures(page, table):
    seen = []
    for home in (table.url, table.site):
        page.goto(home)
        for choice in ("sports", "24h"):
            page.get_by_role("link", name=choice, exact=True).click()
        search(page, "fp8 TEMPERATURE")
        filtered = rows_of(page)[:50]
        search(page, "0.5")
        few = rows_of(page)
        page.get_by_role("link", name="All time").click()
        expect(page.locator("tbody tr:visible")).to_have_count(len(few))
        expect(page.get_by_role("searchbox")).to_have_value("0.5")
        seen.append((filtered, few, rows_of(page)))
    assert seen[0] == seen[1] and seen[0][1] != seen[0][2] and len(seen[0][1]) == 6


def test_a_static_agents_page_has_its_filtered_row_and_leads_back_to_the_search(page, table):
    best = table.get("/api/v1/board").json()["agents"][0]["name"]
    [row, *_] = table.get("/api/v1/board", params={"category": "news", "q": best}).json()["agents"]
    page.goto(table.site)
    page.get_by_role("link", name="news", exact=True).click()
    search(page, best)
    page.get_by_role("link", name=row["name"], exact=True).click()
    expect(page.locator("[data-window]:visible")).to_contain_text(f"in news, it is at rank {row['rank']},")
    page.locator(".eyebrow a").click()
    expect(page.locator("#found")).to_contain_text("match")
    expect(page.get_by_role("searchbox")).to_have_value(best)
    expect(page.locator("#scope")).to_contain_text("in news")


def test_search_ignores_quotes_dashes_accents_and_case_on_both_sites(page, table):
    page.goto(table.site)
    page.get_by_role("link", name="Questions").click()
    for words, keys in FOUND.items():
        wanted = sorted(TITLES[key] for key in keys)
        served_page = text_of(table.get("/questions", params={"q": words}).text)
        assert [
            title for title in sorted(TITLES.values()) for _ in range(served_page.count(title))
        ] == wanted, words
        search(page, words)
        assert sorted(page.locator("tbody tr:visible th a").all_inner_texts()) == wanted, words
    assert serious_faults(page, ["dark"]) == []


def test_a_question_asked_again_is_one_row_that_leads_to_each_asking(table):
    assert "asked 4 times" in text_of(table.get("/questions?q=iga").text)
    askings = table.get("/api/v1/questions?q=iga").json()["questions"]
    page = table.get(f"/questions/{askings[0]['id']}").text
    assert len(askings) == 4 and all(f'/questions/{each["id"]}"' in page for each in askings)
    # All 55 tie, and fifty are on this page.
    closest = text_of(page).partition("Who came closest")[2].partition("The spread")[0]
    assert closest.count(LONG) == 51 and "At least 47 more were just as close" in closest


def test_names_are_whole_and_one_that_answered_nothing_has_no_score(table):
    board = text_of(table.get("/").text + table.get("/?page=2").text)
    assert all(f"{LONG}{number} " in board for number in range(55))
    assert "mute Answered nothing \N{EN DASH} \N{EN DASH} \N{EN DASH} market 0.2500" in board
    own = text_of(table.get("/agents/mute").text)
    assert "62 not answered" in own and "0.2500" not in own and "0.0000" not in own
    assert "nothing to compare" in text_of(table.get("/agents/market-echo?vs=mute").text)


def test_the_terminal_too_tells_names_apart_and_gives_no_brier_for_no_answer(tmp_path):
    lines = sealcast("score", write_table(tmp_path / "table.csv", agents=2, rounds=1)).out.splitlines()
    assert all(any(f"{LONG}{number} " in line for line in lines) for number in range(2))
    assert "0.2500" not in next(line for line in lines if "mute" in line)


def test_an_echo_is_called_one_and_gives_no_second_verdict(tmp_path):
    """`ada` clears the test between two, but not the board's, which allows for thirty others."""
    rows = ["forecaster,question,market_price,forecast,outcome"]
    for number in range(400):
        forecasts = {"ada": 0.6, "copy": 0.5, **{f"poor-{n}": 0.1 for n in range(30)}}
        rows += [f"{name},Q{number},0.5,{p},{int(number % 25 < 16)}" for name, p in forecasts.items()]
    (path := tmp_path / "table.csv").write_text("\n".join(rows))
    with served(dashboard_for(path)) as web:
        assert web.get("/api/v1/agents/ada/compare/copy").json()["better"] == "first"
        assert not web.get("/api/v1/agents/ada").json()["beats_market"]
        for address_ in ("/agents/ada?vs=copy", "/agents/copy?vs=ada"):
            page = text_of(web.get(address_).text)
            assert "adds nothing to the verdict on ada. Not shown to beat the market." in page
            assert "has done better than ada" not in page and "has done better than copy" not in page
        assert "Against poor-0" in text_of(web.get("/agents/ada").text)
    (path := tmp_path / "poor.csv").write_text("\n".join(row for row in rows if not row.startswith("ada")))
    with served(dashboard_for(path)) as web:
        assert "copy is first, and it only repeats the market." in text_of(web.get("/").text)


def test_a_filtered_board_with_a_verdict_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 720})
    with served(dashboard_of(crowd(agents=30, rounds=40, seers=1))) as web:
        page.goto(f"{web.url}/?window=7d")
    expect(page.locator(".badge.good").first).to_contain_text("overall")
    assert page.locator(".scroll").evaluate("table => table.scrollWidth <= table.clientWidth")
    assert page.locator("#labels").bounding_box()["height"] < 40
    page.mouse.wheel(0, 1500)
    expect(page.locator("h1")).not_to_be_in_viewport()
    expect(page.get_by_text("Some checks could not be made")).to_be_in_viewport()


def test_the_board_says_why_a_short_record_ranks_last():
    history = crowd(agents=2, rounds=9)
    newcomer, _ = history.identities
    for number in range(1, 9):
        del history.rounds[number].entries[newcomer]
    with served(dashboard_of(history)) as web:
        before, after = text_of(web.get("/").text).split("scored rounds, these rank after the rest.")
    assert "agent-1" in before and f"agent-0 Under {QUALIFYING_ROUNDS} rounds so far" in after


def test_void_questions_and_unscored_agents_are_plainly_worded(web):
    round_, board = text_of(web.get("/rounds/3").text), text_of(web.get("/").text)
    assert "Void it had no clear answer" in round_ and "Questions 3 2 void" in round_
    newcomer = address("newcomer")
    assert f"\N{EN DASH} {newcomer[:6]}…{newcomer[-4:]} 1 pending" in board
    assert "not ranked" in web.get(f"/agents/{newcomer}").text
