"""Provisional scores, questions and badges."""

import re
from dataclasses import replace
from decimal import Decimal
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from sealcast.contracts.arena import opened_round
from sealcast.history.baselines import NO_PRICES
from sealcast.protocol.answered import declaring_salt
from sealcast.protocol.primitives import keccak, to_hex
from sealcast.protocol.questions import (
    QuestionKind,
    even_odds_of,
    labelled,
    leg_question,
    option_outcomes,
    threshold_outcomes,
)
from sealcast.protocol.signing import sign_commit, text_hash
from sealcast.protocol.types import LeagueKind, Opening
from sealcast.support.service import serving
from sealcast.web import previews
from sealcast.web.site import Site
from tests.support.cli import sealcast
from tests.support.crowd import crowd, dashboard_of
from tests.support.dashboard import MARKUP, REASONING, dashboard_for, served, text_of
from tests.support.full_league import source_flags
from tests.support.league import PlayedLeague, address, key_of
from tests.support.lying_node import LyingNode
from tests.support.waiting import eventually

ADA = address("ada")


def get(web, path, **query):
    return eventually(lambda: (reply := web.get(f"/api/v1/{path}", params=query)).is_success and reply.json())


def test_envelopes_are_opened_and_scored_provisionally_as_markets_resolve(league, tmp_path, monkeypatch):
    monkeypatch.setattr(previews, "INTERVAL", 0)
    (tmp_path / to_hex(text_hash("Polls."))).write_text("Polls.")
    round_ = league.open(2)
    league.commit(round_, {"ada": [9000, 2000]}, timelocked=True, reasoning_hash=text_hash("Polls."))
    league.commit(round_, {"bob": [1000, 1000]})
    league.baseline(round_, [6000, 3000])
    entry, flags = f"rounds/{round_.id}/entries/{ADA}", ("--no-cache", "--reasoning", tmp_path)
    with (
        serving(league.beacon.app()) as beacon,
        served(dashboard := dashboard_for(*source_flags(league), *flags, "--drand", beacon)) as web,
    ):
        board = get(web, "board")
        dashboard.look_ahead(None)
        assert get(web, entry)["provisional"] is None

        league.chain.travel_to(league.terms.beacon.time_of(round_.schedule.beacon_round) + 60)
        opened = eventually(lambda: (found := get(web, entry))["provisional"] and found)
        assert [each["forecast"]["probabilities"] for each in opened["questions"]] == [[0.9], [0.2]]
        assert (opened["provisional"]["alpha"], opened["reasoning"]["text"]) == (None, "Polls.")

        version = get(web, "status")["version"]
        league.report(round_, [True, None])
        scored = eventually(lambda: (found := get(web, entry))["provisional"]["predictions"] and found)
        assert scored["provisional"] == {"predictions": 1, "brier": 0.01, "market_brier": 0.16, "alpha": 0.15}
        assert get(web, "status")["version"] != version
        # What the released fields and the board say is still only what is on chain.
        assert (scored["state"], scored["alpha"], scored["markets"][0]["forecast"]) == (
            "committed",
            None,
            None,
        )
        assert get(web, "board")["agents"] == board["agents"]

        site = Site(dashboard, tmp_path / "site", top=9).write().parent
        pages = [f"/{entry}", f"/rounds/{round_.id}", f"/questions/r{round_.id}m1", f"/agents/{ADA}"]
        for text in (*(web.get(path).text for path in pages), (site / f"round-{round_.id}.html").read_text()):
            said = text_of(text)
            assert said.count("+0.1500") == len(re.findall(r"alpha \+0.1500|\+0.1500 provisional", said)) > 0
            assert "provisional" in said.lower()
        assert (
            "1 of 2 questions has an outcome" in text_of(web.get("/").text)
            and "0.1500" not in web.get("/").text
        )
        _, sealed = get(web, f"questions/r{round_.id}m1")["forecasts"]
        assert (sealed["address"], sealed["probabilities"]) == (address("bob"), None)

        league.report(round_, [None, False])
        league.chain.travel_to(round_.schedule.end)
        league.send(league.arena.resolve(round_))
        eventually(lambda: len(get(web, "verification")["notes"]) >= 3)
        notes = text_of(web.get("/verification").text)
        assert (
            "1 unopened entry withheld" in notes
            and "could be opened: its true Brier score is 0.0250" in notes
        )
        league.settle(round_)
        final = eventually(lambda: (found := get(web, entry))["alpha"] and found)
        assert (final["alpha"], final["provisional"]) == (0.1, None)
        assert "rovisional" not in text_of(web.get(f"/{entry}").text)


def test_nobody_watching_costs_no_look_and_no_beacon_is_said(league, monkeypatch):
    monkeypatch.setattr(previews, "INTERVAL", 0)
    league.commit(round_ := league.open(1), {"ada": [9000]}, timelocked=True)
    league.baseline(round_)
    league.report(round_, [True])
    league.chain.travel_to(league.terms.beacon.time_of(round_.schedule.beacon_round))
    with LyingNode(league.rpc) as node:
        dashboard = dashboard_for(*source_flags(league, node.url), "--no-cache")
        dashboard.refresh()
        node.reset()
        dashboard.refresh()
        assert node.calls["eth_call"] == 0
        dashboard.look_ahead(None)
        assert node.calls["eth_call"] == 1
        with served(dashboard) as web:
            assert "has not opened the 1 envelope still sealed" in text_of(
                web.get(f"/rounds/{round_.id}").text
            )


def grouped_round(league):
    """A choice of three, a number with two thresholds, and a plain market."""
    deadline = league.chain.now() + 3600
    markets = league.markets(6, deadline + 86_400, category="NBA")

    def question(legs, kind, title, outcomes):
        worded = zip(legs, outcomes, strict=True)
        return labelled(
            [replace(leg, question=leg_question(title, o), outcomes=o) for leg, o in worded], kind, title
        )

    markets[:3] = question(
        markets[:3], QuestionKind.ONE_OF, "Who wins?", map(option_outcomes, ("Home", "Draw", "Away"))
    )
    thresholds = [threshold_outcomes(Decimal(each)) for each in ("1.5", "2.5")]
    markets[3:5] = question(markets[3:5], QuestionKind.THRESHOLDS, "How many goals?", thresholds)
    return opened_round(league.send(league.opening(deadline, markets)))


def enter(league, round_, name, forecasts):
    """None is a forecast that takes even odds, and is declared as filled in."""
    points = tuple(
        even if p is None else p for p, even in zip(forecasts, even_odds_of(round_.markets), strict=True)
    )
    salt = declaring_salt([each is not None for each in forecasts], keccak(name.encode()))
    league.openings[round_.id, address(name)] = opening = Opening(points, bytes(32), salt)
    commit = sign_commit(key_of(name), league.arena.domain, round_, opening, b"")
    league.send(league.arena.commit(round_.id, [commit]))


def play_grouped(league):
    round_ = grouped_round(league)
    enter(league, round_, "ann", [6000, 3000, 1000, 2000, 7000, None])
    enter(league, round_, "bot", [1000, 2000, 7000, None, None, 1000])
    enter(league, round_, "mute", [None] * 6)
    league.baseline(round_, even_odds_of(round_.markets))
    league.resolve(round_, [True, False, False, False, True, True])
    league.settle(round_)
    return round_


def test_groups_are_one_question_filled_in_forecasts_are_marked_and_even_odds_is_no_market(shown):
    league = PlayedLeague(
        shown.league.chain, shown.league.contracts, kind=LeagueKind.RETROSPECTIVE, rules=NO_PRICES
    )
    league.register("ann", model="human")
    round_ = play_grouped(league)
    ann, first = address("ann"), f"r{round_.id}m1"
    with served(dashboard_for(*source_flags(league), "--no-cache")) as web:
        listed = get(web, "questions")["questions"]
        assert [(each["title"], each["answer"]) for each in listed[:2]] == [
            ("Who wins?", "Home"),
            ("How many goals?", "above 1.5, at most 2.5"),
        ]
        assert [each["id"] for each in get(web, "questions", q="DRAW nba")["questions"]] == [first]
        forecasts = get(web, f"questions/{first}")["forecasts"]
        # Even odds did better than bot, but nobody made that forecast.
        assert [(row["address"], row["brier"]) for row in forecasts[:2]] == [
            (ann, 0.26),
            (address("bot"), 1.34),
        ]
        detail, anns = get(web, f"rounds/{round_.id}"), get(web, f"rounds/{round_.id}/entries/ann")
        assert detail["questions"][1]["legs"][0]["spread"]["forecasts"] == 1
        assert [market["spread"]["forecasts"] for market in detail["markets"]] == [2, 2, 2, 1, 1, 1]
        assert [market["answered"] for market in anns["markets"]] == [True] * 5 + [False]
        assert "Answered 0 3 not answered" in text_of(web.get(f"/agents/{address('mute')}").text)
        total = sum(each["forecast"]["alpha"] for each in anns["questions"])
        assert total / 3 == pytest.approx(get(web, "agents/ann")["question_alpha"])

        paths = ("/", "/rounds", f"/rounds/{round_.id}", f"/rounds/{round_.id}/entries/ann", "/agents/ann")
        pages = [web.get(path).text for path in (*paths, f"/questions/{first}", "/agents/ann/badge.svg")]
        assert "Dropped outcomes" in text_of(web.get("/verification").text)
        books, followed = (
            text_of(web.get(path).text) for path in ("/paper", "/paper/books/baseline:even-odds")
        )
        ranked = get(web, "paper/books")["agents"]
        assert (ranked[-1]["address"], ranked[-1]["rank"]) == (address("mute"), None)
        assert [row["rank"] for row in ranked[:-1]] == [1, 2, 3, 4, 5]
        assert "not ranked" in web.get(f"/paper/books/{address('mute')}").text
    assert "Answered nothing" in books and "baseline:even-odds" in books
    assert "answered nothing" in sealcast("paper", "books", *source_flags(league), "--no-cache").out
    board, rounds, round_page, entry, agent, question, badge = map(text_of, pages)
    for text in (rounds, round_page, entry):
        assert text.count("Who wins?") == 1 and "(Home)" not in text
    assert "Answered nothing" in board and "ann Human" in board and "ann Human" in question
    assert "Not answered scored as 50%" in entry and "3 questions, 1 not answered" in badge
    assert "1 of 3 not answered" in round_page and "3 of 3 not answered" in round_page
    assert "Answered 2 1 not answered" in agent and "too little evidence" in agent
    assert address("mute")[:6] not in question[question.index("Who came closest") : question.index("Options")]
    for text in (board, rounds, round_page, entry, agent, question, badge, books, followed):
        assert "market" not in text.lower().replace("past markets were replayed", ""), text


def test_a_questions_page_says_who_came_closest_and_why(web):
    page = text_of(web.get("/questions/r1m1").text)
    closest = page[page.index("Who came closest") :]
    assert closest.index("ada alpha +0.1200") < closest.index("First line") < closest.index("bob")
    assert web.get("/questions/r99m1").status_code == 404
    *_, forfeit = get(web, "questions/r2m1")["forecasts"]
    assert (forfeit["address"], forfeit["forfeited"], forfeit["brier"]) == (address("cy"), True, 1)


def test_a_badge_and_a_preview_carry_the_sample_and_the_labels(web, shown):
    row = sealcast("leaderboard", shown.bundle, "--agent", address(MARKUP), "--json").json
    badge = web.get(f"/agents/{address(MARKUP)}/badge.svg")
    assert badge.headers["content-type"] == "image/svg+xml"
    image = ElementTree.fromstring(badge.text)
    drawn = " ".join(part.text for part in image.iter("{http://www.w3.org/2000/svg}text"))
    preview = re.search(r'og:description" content="([^"]*)', web.get(f"/agents/{address(MARKUP)}").text)[1]
    for text in (drawn, preview):
        for fact in (
            f"{abs(row['alpha']):.4f}",
            f"{row['questions']} questions",
            "simulated",
            "operator-resolved",
        ):
            assert fact in text
    assert MARKUP[:20] in drawn and "not verified" not in drawn
    with served(dashboard_of(crowd(agents=1, rounds=1))) as unverified:
        assert "not verified" in unverified.get("/agents/agent-0/badge.svg").text


def test_a_visitor_finds_a_question_and_copies_a_badge(page, web, tmp_path):
    page.goto(f"{web.url}/agents/ada?window=7d")
    image, link = re.fullmatch(
        r"\[!\[.*\]\((.*)\)\]\((.*)\)", page.locator("#badge code").inner_text()
    ).groups()
    assert (web.get(image).status_code, link) == (200, f"{web.url}/agents/{ADA}")
    assert page.locator(".agent-badge").evaluate("image => image.naturalWidth") > 200
    page.goto(f"{web.url}/questions/r1m1")
    expect(page.locator("#closest blockquote")).to_have_text(REASONING)

    site = Site(dashboard_of(crowd(agents=2, rounds=8)), tmp_path / "site", top=1).write()
    page.goto(site.as_uri())
    page.get_by_role("link", name="Questions").click()
    page.get_by_label("Search the questions").fill("6? simulated")
    page.keyboard.press("Enter")
    expect(page.locator("#found")).to_contain_text("8 questions match")
    page.locator("tbody th a:visible").last.click()
    expect(page.locator("h1")).to_have_text("Simulated question 6?")
    page.go_back()
    expect(page.locator("tbody tr:visible")).to_have_count(8)
