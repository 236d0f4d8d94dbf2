"""The pages in real Chromium."""

import re

import pytest
from playwright.sync_api import Error, expect

from sealcast.web.site import Site
from tests.support.accessibility import serious_faults
from tests.support.browser import hurry
from tests.support.cli import sealcast
from tests.support.crowd import crowd, dashboard_of
from tests.support.dashboard import CATEGORY, MARKUP, REASONING, REVERSED, dashboard_for, served
from tests.support.full_league import source_flags
from tests.support.league import address
from tests.support.lying_node import LyingNode, Refusal

ADA = address("ada")


def every_page(web):
    run = web.get("/api/v1/paper/runs").json()["runs"][0]["id"]
    return [
        *("/", "/rounds", "/rounds/3", "/rounds/8", f"/rounds/1/entries/{ADA}", "/verification", "/join"),
        "/standings",
        *("/questions", "/questions/r1m1", "/questions/r7m1", "/questions/r8m1"),
        *(f"/agents/{address(MARKUP)}", f"/agents/{ADA}?vs={address(MARKUP)}"),
        *("/paper", f"/paper/books/{address(MARKUP)}", "/paper/runs", f"/paper/runs/{run}", "/api"),
    ]


def figures(page, selector):
    """For each match, the numbers in its `data-field` elements as a visitor reads them."""
    texts = page.locator(selector).evaluate_all(
        """parts => parts.map(part => Object.fromEntries(
             [...part.querySelectorAll("[data-field]")].map(cell => [cell.dataset.field, cell.innerText])))"""
    )
    return [{field: number_in(text) for field, text in part.items()} for part in texts]


def number_in(text):
    found = re.findall(r"-?\d[\d.]*", text.replace("\N{MINUS SIGN}", "-").replace(",", ""))
    return None if not found else float(found[0]) if len(found) == 1 else tuple(map(float, found))


def as_printed(document, fields, places=4):
    return {key: None if document[key] is None else round(document[key], places) for key in fields}


def test_the_boards_numbers_are_the_command_lines(page, web, shown):
    fields = ("rank", "alpha", "rank_score", "brier", "market_brier", "questions")
    page.goto(web.url)
    seen = []
    for choice, flags in [
        ("All time", []),
        ("7d", ["--window", "7d"]),
        ("sports", ["--window", "7d", "--category", "sports"]),
    ]:
        page.get_by_role("link", name=choice, exact=True).click()
        expect(page.locator(".choices [aria-current]", has_text=choice)).to_be_visible()
        agents = sealcast("leaderboard", shown.bundle, "--json", *flags).json["agents"]
        rows = figures(page, "tbody tr[id]")
        agents = [agent if agent["questions"] else agent | {"rank": None} for agent in agents]
        assert [as_printed(row, fields) for row in rows] == [as_printed(agent, fields) for agent in agents]
        assert rows[0]["interval"] == (round(agents[0]["alpha_low"], 3), round(agents[0]["alpha_high"], 3))
        seen.append(rows)
    assert seen[0] != seen[1] != seen[2]


def test_an_agents_numbers_and_charts_are_the_command_lines(page, web, shown):
    report = sealcast("leaderboard", shown.bundle, "--agent", ADA, "--json").json
    page.goto(f"{web.url}/agents/ada")
    fields = ("alpha", "brier", "rank_score", "questions", "rounds_entered", "forfeits")
    assert figures(page, "main > .stats") == [as_printed(report, fields)]
    assert figures(page, "#credential") == [as_printed(report, ("alpha", "brier"))]

    drawn = page.locator("canvas").evaluate_all(
        "all => all.map(canvas => Chart.getChart(canvas).data.datasets.map(set => set.data.map(p => p.y)))"
    )
    for line, key in zip(drawn[0], ("alpha", "alpha_low", "alpha_high"), strict=False):
        assert line == pytest.approx([point[key] for point in report["cumulative"]], abs=1e-6)
    for line, side in zip(drawn[1], ("agent", "market"), strict=False):
        assert line == pytest.approx([b["observed"] for b in report["reliability_diagram"][side]], abs=1e-6)
    assert [bar for side in drawn[2] for bar in side] == [b["predictions"] for b in report["alpha_histogram"]]

    page.get_by_label("Compare with").fill(address("cy").lower())
    page.keyboard.press("Enter")
    page.wait_for_url("**vs=*")
    comparison = sealcast("compare", ADA, address("cy"), shown.bundle, "--json").json
    assert figures(page, "#comparison") == [as_printed(comparison, ("difference", "rounds_won"))]


def test_paper_numbers_are_the_command_lines(page, web, shown):
    page.goto(f"{web.url}/paper")
    books = sealcast("paper", "books", shown.bundle, "--json").json["agents"]
    assert figures(page, "#ranking tbody tr") == [
        as_printed(book, ("rank", "rank_score", "realized_pnl"), 2) for book in books
    ]
    page.get_by_role("link", name="Runs over daily bars").click()
    expect(page.locator("#simulated-bars")).to_be_visible()
    board = sealcast("paper", "board", shown.runs, "--json").json
    runs = [*(run for run in board["runs"] if run["valid"]), board["benchmark"]]
    assert [row["final_value"] for row in figures(page, "#results tbody tr")] == [
        round(run["final_value"], 2) for run in runs
    ]


def test_the_replay_steps_from_the_curve_to_a_days_fills(page, web):
    board = web.get("/api/v1/paper/runs").json()
    run = next(run for run in board["runs"] if run["valid"] and run["name"].startswith("random"))
    days = web.get(f"/api/v1/paper/runs/{run['id']}").json()["days"]
    page.goto(f"{web.url}/paper/runs/{run['id']}")
    title = page.locator("#step-title")
    expect(title).to_have_text(days[-1]["date"])

    canvas = page.locator("canvas").first
    x = canvas.evaluate(
        "(canvas, date) => Chart.getChart(canvas).scales.x.getPixelForValue(Date.parse(date) / 1000)",
        days[1]["date"],
    )
    canvas.click(position={"x": x, "y": 100})
    expect(title).to_have_text(days[1]["date"])
    fills = page.get_by_role("region", name="Fills").locator("tbody tr").all_inner_texts()
    assert [row.split("\t")[0] for row in fills] == [fill["symbol"] for fill in days[1]["fills"]] != []
    assert number_in(fills[0].split("\t")[3]) == days[1]["fills"][0]["price"]

    page.locator("#slider").press("ArrowRight")
    expect(page.locator("#step-summary")).to_contain_text("No orders and no fills")
    held = page.get_by_role("region", name="Held at the close").locator("tbody td:first-child")
    expect(held).to_have_text(list(days[1]["positions"]))
    page.get_by_role("button", name="Later decision").press("Enter")
    expect(title).to_have_text(days[2]["date"])


def test_every_page_is_labelled_keeps_text_as_text_and_fits_a_phone(page, web):
    page.set_viewport_size({"width": 360, "height": 740})
    for number, path in enumerate(every_page(web)):
        assert page.goto(web.url + path).ok, path
        notices = page.get_by_label("Notices").inner_text()
        is_of_league = not path.startswith("/paper/runs")
        assert "Simulated" in notices and ("Operator-resolved" in notices) == is_of_league, path
        assert page.locator("img[src=x], main b:not(.axis b), .chart:not(.drawn)").count() == 0, path
        assert "\u202e" not in page.locator("body").inner_text(), path
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        assert (MARKUP in page.title()) == is_of_league, path
        assert serious_faults(page, [("light", "dark")[number % 2]]) == [], path
    page.goto(f"{web.url}/rounds/99")
    assert serious_faults(page, ["dark"]) == []
    page.trouble[:] = [message for message in page.trouble if "status of 404" not in message]


def test_a_phone_shows_the_chosen_category_an_entrys_state_and_a_books_pnl(page, web):
    page.set_viewport_size({"width": 360, "height": 740})
    for path, part in [
        ("/?category=sports", "[aria-label=Category] [aria-current]"),
        ("/rounds/2", "#entries .badge:has-text('Forfeited')"),
        (f"/paper/books/{ADA}", "#step-tables tbody tr:first-child td:last-child"),
    ]:
        page.goto(web.url + path)
        page.locator(part).evaluate("part => scrollBy(0, part.getBoundingClientRect().top - 200)")
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)


def test_a_paper_window_keeps_its_place_and_leads_to_a_books_score(page, web, shown):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{web.url}/paper")
    page.get_by_role("link", name="7d").click()
    expect(page.locator("[aria-label=Window] [aria-current]", has_text="7d")).to_be_in_viewport()
    page.get_by_role("link", name="ada", exact=True).click()
    books = sealcast("paper", "books", shown.bundle, "--window", "7d", "--json").json["agents"]
    (book,), (stats,) = [row for row in books if row["address"] == ADA], figures(page, "main > .stats")
    assert as_printed(book, ("rank_score", "realized_pnl"), 2).items() <= stats.items()
    assert stats["decided"] == (book["wins"], book["losses"]) != (0, 0)
    assert book["decided"] < book["decided_all_time"]


def test_hostile_text_reads_as_it_was_written(page, web):
    page.goto(f"{web.url}/rounds/1")
    expect(page.locator("#markets tbody th a").first).to_have_text(MARKUP)
    expect(page.locator("#reasoning blockquote")).to_have_text(REASONING)
    expect(page.locator(f"[id='{address(REVERSED)}'] .name")).to_have_text("bob\\u202eevil")
    page.locator(f"[id='{ADA}']").get_by_role("link", name="Trail").click()
    assert page.locator("#reasoning pre").inner_text() == REASONING
    page.goto(f"{web.url}/paper/books/{ADA}")
    expect(page.locator("#step-tables td").first).to_have_text(MARKUP)
    page.goto(web.url)
    page.get_by_role("link", name=CATEGORY).click()
    page.get_by_label("Search the agents").fill(MARKUP)
    page.keyboard.press("Enter")
    page.wait_for_url("**q=*")
    expect(page.get_by_label("Search the agents")).to_have_value(MARKUP)
    expect(page.locator("tbody tr[id]")).to_have_count(3)


def test_the_policy_would_stop_markup_that_got_through(page, web):
    page.goto(web.url)
    with pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<p>'")
    page.evaluate("document.body.setAttribute('style', 'display: none')")
    expect(page.locator("h1")).to_be_visible()
    assert any("style-src" in message for message in page.trouble)
    page.trouble.clear()


def test_the_keyboard_reaches_the_board_and_the_theme_is_kept(page, web):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.goto(web.url)
    page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_text("Skip to the content")
    page.keyboard.press("Enter")
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.locator("a.name:focus").count():
            break
    assert page.locator("a.name:focus").evaluate("link => getComputedStyle(link).outlineStyle") == "solid"
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("ada")
    expect(page.locator(".chart.drawn")).to_have_count(4)

    light, light_ink = background(), page.evaluate("Chart.defaults.color")
    page.emulate_media(color_scheme="dark")
    dark = background()
    assert dark != light
    page.emulate_media(color_scheme="light")
    page.get_by_role("button", name="light and dark").press("Enter")
    assert page.evaluate("Chart.defaults.color") != light_ink
    page.reload()
    assert background() == dark


def test_a_command_is_copied_exactly(page, web):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{web.url}/verification")
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "sealcast verify bundle.json"


def test_the_static_site_works_from_disk(page, shown, tmp_path):
    index = sealcast("report", shown.bundle, "--runs", shown.runs, "--json").json["index"]
    page.goto(f"file://{index}")
    best = sealcast("leaderboard", shown.bundle, "--json").json["agents"][0]
    assert figures(page, "tbody tr[id]")[0]["alpha"] == round(best["alpha"], 4)
    page.get_by_label("Search the agents").fill("ADA <")
    expect(page.locator("tbody tr:visible")).to_have_count(1)
    page.get_by_label("Search the agents").fill(f"{ADA[:6]}...{ADA[-4:]}")
    page.get_by_role("link", name="ada", exact=True).click()
    page.go_back()
    expect(page.locator("tbody tr:visible")).to_have_count(1)
    page.get_by_role("link", name="ada", exact=True).click()
    expect(page.locator(".chart.drawn")).to_have_count(4)
    expect(page.locator("#labels")).to_contain_text("Simulated")
    page.get_by_role("link", name="Paper book").click()
    expect(page.locator("#step-title")).to_contain_text("Round 5")


def test_a_large_static_site_finds_agents_on_other_pages(page, tmp_path):
    dashboard = dashboard_of(crowd(agents=120, rounds=2))
    last = dashboard.state().league.board()["agents"][-1]
    page.goto(Site(dashboard, tmp_path / "site", top=1).write().as_uri())
    page.get_by_label("Search the agents").fill(last["address"])
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr:visible")).to_have_text([re.compile(f"120\\s+{last['name']} ")])


def test_a_live_page_waits_for_its_node_counts_down_and_reports_an_outage(page, league):
    def refuse(*_):
        raise Refusal("gone", status=503)

    hurry(page)
    with LyingNode(league.rpc) as node:
        dashboard = dashboard_for(*source_flags(league, node.url), "--no-cache")
        node.hooks["*"] = refuse
        with served(dashboard) as web:
            page.goto(web.url)
            expect(page.locator("h1")).to_have_text("The league can't be read")
            node.reset()
            expect(page.get_by_text("Nobody has entered yet")).to_be_visible()

            round_ = league.open(1, open_for=1800)
            page.get_by_role("button", name="Show the latest").click()
            page.get_by_role("link", name=f"Round {round_.id}").click()
            countdown = page.locator("[data-field=countdown]")
            expect(countdown).to_have_text(re.compile(r"2\dm [1-9]\d?s"))

            node.hooks["*"] = refuse
            expect(page.locator("#node-down")).to_be_visible()
            page.reload()
            expect(page.locator("#verdict")).to_have_text("Not verified", use_inner_text=True)
            expect(page.locator("#markets")).to_contain_text(round_.markets[0].question)
            node.reset()
            expect(page.locator("#node-down")).to_be_hidden()
            page.get_by_role("link", name="Verification").click()
            expect(page.locator("h1")).to_have_text("Every number matches the chain.", use_inner_text=True)
        expect(page.locator("#server-down")).to_be_visible()
        expect(page.locator("h1")).to_have_text(
            "Nothing is checking these numbers just now.", use_inner_text=True
        )
        expect(page.get_by_text("This proves that")).to_be_hidden()
        page.goto("about:blank")
        page.trouble[:] = [message for message in page.trouble if "net::ERR_" not in message]


def test_each_interval_is_drawn_where_its_numbers_say(page, web):
    page.goto(web.url)
    end = number_in(page.locator(".axis > span").last.inner_text())
    plot = page.locator("td.plot > svg").first
    width = plot.bounding_box()["width"]
    drawn = plot.evaluate(
        """svg => [".interval", ".estimate", ".zero"].map(part => svg.querySelector(part).getBBox())
                   .flatMap((box, index) => index ? [box.x + box.width / 2] : [box.x, box.x + box.width])"""
    )
    best = web.get("/api/v1/board").json()["agents"][0]
    expected = [best["alpha_low"], best["alpha_high"], best["alpha"], 0]
    assert [(2 * x / width - 1) * end for x in drawn] == pytest.approx(expected, abs=end / 100)
