"""A quarter in Chromium: an organiser, three colleagues and a bot, on phones, with no terminal after `up`.

With $SEALCAST_SCREENSHOTS naming a folder, it also saves a picture of each page, light and dark.
"""

import os
import re
import shlex
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

import pytest
from playwright.sync_api import expect

from sealcast.support.times import DAY, HOUR, parse_iso_time, time_text
from sealcast.web.formats import MISSING
from tests.support.accessibility import serious_faults
from tests.support.cli import sealcast
from tests.support.form import PHONE, fits_the_screen, phone, press, seal
from tests.support.jumping import jumping_up
from tests.support.league import key_of

PLAN, BID, OUTAGES = "Will we end the quarter above plan?", "Who wins the <Oslo> bid?", "How many outages?"
RAIN, SHIP = "Will it rain at the offsite?", "When does version 2 ship?"
TRUTHS = {PLAN: [1], BID: [0, 1, 0], OUTAGES: [0, 1], RAIN: [1], SHIP: [0, 1]}
# The weeks whose deadlines come before each outcome is known.
COUNTED = {PLAN: range(1, 14), BID: (1, 2), OUTAGES: range(1, 7), RAIN: (1,), SHIP: (6, 7, 8)}
BOT = """
from sealcast import per_question

@per_question
def forecast(question):
    if question.kind == "binary":
        return 0.8 if "Clarified on" in question.rules else 0.6
    return [0.2, 0.5, 0.3] if question.options else [0.3, 0.7]
"""


def answers_of(name, week):
    """In percent, by question. Whatever is missing in a later week is sealed again as it stood."""
    plan = {"Ada": 35 + 4 * week, "Bob": 70 - 2 * week, "Cy": 60 + 2 * week}[name]
    others = {
        ("Ada", 1): {BID: [50, 30, 20], OUTAGES: [20, 70], RAIN: [10]},
        ("Bob", 1): {BID: [20, 60, 20], RAIN: [95]},
        ("Ada", 2): {BID: [30, 60, 10]},
        ("Bob", 3): {OUTAGES: [50, 60]},
        ("Ada", 6): {SHIP: [10, 80]},
        ("Cy", 7): {SHIP: [40, 90]},
        ("Bob", 8): {SHIP: [70, 75]},
    }
    return {PLAN: [plan]} | others.get((name, week), {})


def by_hand(sealed, questions):
    """Each one's points and questions, straight from the rule. `sealed` is by week, name and question."""
    points, shares, crowd = defaultdict(float), defaultdict(float), []
    for title in questions:

        def loss(percents, title=title):
            errors = [(each / 100 - truth) ** 2 for each, truth in zip(percents, TRUTHS[title], strict=True)]
            return sum(errors) / 2 if title == BID else mean(errors)

        crowds = []
        for week in COUNTED[title]:
            given = {name: answers[title] for name, answers in sealed[week].items() if title in answers}
            people = {name: each for name, each in given.items() if name != "Robo"}
            for name, own in given.items():
                others = [loss(each) for other, each in people.items() if other != name]
                points[name] += 100 * (mean(others) - loss(own)) / len(COUNTED[title]) if others else 0
                shares[name] += 1 / len(COUNTED[title])
            crowds.append(loss([median(leg) for leg in zip(*people.values(), strict=True)]))
        crowd.append(mean(crowds))
    scores = {name: points[name] / (shares[name] + len(questions) / 4) for name in points}
    order = sorted(scores, key=lambda name: -scores[name])
    return {name: (scores[name], points[name], shares[name]) for name in order}, mean(crowd)


def look(page, name):
    assert fits_the_screen(page) and serious_faults(page) == [], name
    for scheme in ("light", "dark") if (folder := os.environ.get("SEALCAST_SCREENSHOTS")) else ():
        page.emulate_media(color_scheme=scheme)
        page.screenshot(path=Path(folder) / f"{name}-{scheme}.png", full_page=True, animations="disabled")


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def says(page, words):
    expect(page.locator("main")).to_contain_text(words)


class Office:
    def __init__(self, league, new_phone):
        self.league, self.url, self._new_phone = league, league.ready["url"], new_phone
        self.boss, self.phones, self.links, self.start = new_phone(), {}, {}, league.now()
        self.sealed, self._last = defaultdict(dict), defaultdict(dict)

    def day(self, number):
        return time_text(self.start + number * DAY)[:10]

    def organise(self, section):
        """A day later the session has run out, and the page signs in again by itself."""
        self.boss.goto(f"{self.url}/organise/{section}".rstrip("/"))
        expect(self.boss.get_by_role("link", name="Overview")).to_be_visible()
        return self.boss

    def ask(self, title, days, kind="yes-no", **fields):
        page = self.organise(f"ask?kind={kind}")
        for name, text in {"question": title, "end": self.day(days), **fields}.items():
            page.locator(f"[name={name}]").fill(text)
        press(page, "Preview")
        if title == BID:
            look(page, "organise-preview")
        page.locator("button[value=add]").click()
        says(page, "The question is added")

    def about(self, title):
        follow(self.organise("questions"), title)
        return self.boss

    def propose(self, title, answer):
        page = self.about(title)
        if title in (OUTAGES, SHIP):
            page.locator("[name=answer]").fill(answer)
        else:
            page.get_by_label(answer, exact=True).check()
        press(page, "Propose this outcome")
        says(page, "The outcome is proposed")

    def invitation(self, name, kind="person"):
        page = self.organise("people")
        page.locator("[name=name]").fill(name)
        page.locator("[name=kind]").select_option(kind)
        press(page, "Make a link")
        self.links[name] = page.locator("#new-link pre").inner_text()
        return self.links[name]

    def arrive(self, name, link):
        self.phones[name] = page = self._new_phone()
        page.goto(link)
        return page

    def visit(self, name, path="/"):
        self.league.travel_to(0)
        (page := self.phones[name]).goto(self.url + path)
        expect(page.get_by_role("link", name="Home")).to_be_visible()
        return page

    def forecast(self, name, week, answers=None):
        page = self.phones[name]
        if not page.url.endswith(f"/rounds/{week}"):
            page.goto(self.url)
            follow(page, f"Forecast round {week}")
        expect(page.locator("#enter-form")).to_be_visible()
        answers = answers or answers_of(name, week)
        for title, percents in answers.items():
            boxes = page.get_by_role("group", name=title, exact=True).get_by_role("textbox")
            for leg, percent in enumerate(percents):
                boxes.nth(leg).fill(str(percent))
        seal(page)
        self.sealed[week][name] = self._last[name] = self._last[name] | answers

    def lose_laptop(self, name, week):
        follow(self.organise("people"), name)
        press(self.boss, "Make a replacement link")
        look(self.boss, "organise-member")
        lost, page = self.phones[name], self.arrive(name, self.boss.locator("#new-link pre").inner_text())
        says(page, f"Welcome back, {name}")
        look(page, "door-replacement")
        press(page, "Use this browser from now on")
        expect(page.locator("#enter-form")).to_be_visible()
        lost.goto(self.url)
        says(lost, "replaced")
        look(lost, "door-closed")
        expect(page.locator(".ask-head .badge").first).to_have_text(f"From round {week - 1}")
        del self.sealed[week][name]
        self._last[name] = self.sealed[week - 1][name]

    def close_round(self):
        [closing] = re.findall(r"closes at ([\d :-]+) UTC", self.organise("").locator("main").inner_text())
        deadline = parse_iso_time(closing.replace(" ", "T") + "Z")
        for moment in (deadline - 200, deadline, deadline + 2 * HOUR):
            self.league.travel_to(moment)

    def wait_a_day(self):
        self.league.travel_to(self.league.now() + DAY)


def assert_standings(page, expected, crowd):
    rows = page.locator("#standings tbody tr:not(#crowd)")
    expect(rows.locator(".name")).to_have_text(list(expected))
    for field, place, form in (("rank_score", 0, "+.2f"), ("points", 1, "+.1f")):
        figures = [format(each[place], form).replace("-", "\N{MINUS SIGN}") for each in expected.values()]
        expect(rows.locator(f"[data-field={field}]")).to_have_text(figures)
    expect(page.locator("#crowd [data-field=brier]")).to_have_text(f"{crowd:.4f}")


@pytest.mark.timeout(3000)  # Each step has its own limit, and a busy machine takes ten times as long.
def test_a_season_of_13_weeks(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("SEALCAST_HOME", str(tmp_path / "bot"))
    assert sealcast("init", tmp_path / "Acme", "--team").code == 0
    with jumping_up(tmp_path / "Acme", tmp_path) as league, ExitStack() as phones:
        office = Office(league, lambda: phones.enter_context(phone(browser.new_context(**PHONE))))
        monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of("robo").hex())
        set_up(office)
        for week in range(1, 14):
            play_week(office, week)
        finish(office)


def set_up(office):
    boss = office.boss
    boss.goto(office.league.ready["organiser"])
    boss.locator("#door-organiser-name").fill("Grace")
    look(boss, "door-organiser")
    press(boss, "Start organising")
    says(boss, "No round is open")
    office.ask(PLAN, 95, rules="By the finance team's report.")
    office.ask(BID, 60, "choice", options="Us\nThem\nNobody")
    office.ask(OUTAGES, 70, "number", thresholds="1\n3")
    office.ask(RAIN, 12)
    look(boss, "organise-questions")
    press(office.organise(""), "Open it now")
    for name in ("Ada", "Bob"):
        join(office, name)
    office.invitation("Dee")
    page = office.arrive("Robo", office.invitation("Robo", "bot"))
    look(boss, "organise-people")
    says(page, "sealcast agent init")
    look(page, "door-bot")
    # The bot's author does have a terminal, on a machine of their own.
    assert sealcast(*shlex.split(page.locator("#door-init").inner_text())[1:]).code == 0
    Path("my_bot.py").write_text(BOT)
    look(office.visit("Ada"), "front-empty")


def join(office, name):
    link = office.invitation(name)
    page = arrive_by_bad_links(office, name, link) if name == "Cy" else office.arrive(name, link)
    expect(page.get_by_text("A forecasting tournament among colleagues")).to_be_visible()
    if name == "Ada":
        assert not re.search(r"\b(gas|keys?|wallet|chain)\b", page.locator("main").inner_text())
        look(page, "door-invited")
    press(page, "Join and start forecasting")
    expect(page.locator("#enter-form")).to_be_visible()


def arrive_by_bad_links(office, name, good):
    page, why = office.arrive(name, office.links["Ada"]), "#door-why"
    expect(page.locator(why)).to_contain_text("used up")
    look(page, "door-used")
    for link, words in ((office.links["Dee"], "expired"), (good[:-1], "unknown")):
        page.goto(link)
        expect(page.locator(why)).to_contain_text(words)
    page.goto(good)
    expect(page.locator("#door-invited")).to_be_visible()
    page.goto(office.links["Dee"])
    says(page, "your earlier one still does")
    return page


def play_week(office, week):
    boss = office.boss
    if week == 2:
        office.propose(RAIN, "Yes")
    if week == 3:  # An early outcome: this week's round has the question, but it does not count there.
        office.propose(BID, "Them")
    if week == 4:
        office.about(PLAN).get_by_text("Clarify", exact=True).click()
        boss.locator("[name=text]").fill("Signed deals count, <b>paid or not</b>.")
        press(boss, "Publish the clarification")
    if week == 5:
        office.ask(SHIP, 80, "date", thresholds=f"{office.day(45)}\n{office.day(75)}")
        office.propose(OUTAGES, "0")
        look(boss, "organise-question")
        page = office.visit("Bob")
        expect(page.locator("#proposed")).to_contain_text("at most 1, final at")
        look(page, "front-proposed")
        office.league.travel_to(office.league.now() + 3 * HOUR)
        press(office.about(OUTAGES), "Withdraw this outcome")
        says(boss, "The outcome is withdrawn")
    if week == 7:
        office.propose(OUTAGES, "2")
        join(office, "Cy")
    if week == 8:
        office.forecast("Bob", week, {PLAN: [1]})
        office.lose_laptop("Bob", week)
    if week == 9:
        office.propose(SHIP, office.day(55))

    absent = {4: "Bob", 11: "Ada"}.get(week)
    for name in ("Ada", "Bob", "Cy")[: 3 if week >= 7 else 2]:
        if name != absent:
            office.forecast(name, week)
    run = sealcast("agent", "run", "my_bot:forecast", "--once")
    assert run.code == 0, run.err
    bots = {PLAN: [80 if week >= 4 else 60], RAIN: [60], BID: [20, 50, 30], OUTAGES: [30, 70], SHIP: [30, 70]}
    office.sealed[week]["Robo"] = bots

    if week == 4:
        expect(office.phones["Ada"].locator(".clarified")).to_contain_text("<b>paid or not</b>")
        look(office.phones["Ada"], "form")
        expect(office.organise("").locator(".absent")).to_have_text("Bob")
        look(boss, "organise")
    if week == 10:  # The drafts are with the relayer, and not on chain yet.
        office.league.kill()
    if week in (2, 3, 7, 9):
        office.wait_a_day()
    if week == 3:  # The long question holds nothing up.
        assert_standings(office.visit("Ada"), *by_hand(office.sealed, [RAIN, BID]))
    if week == 11:
        look(page := office.visit("Cy"), "front")
        follow(page, PLAN)
        expect(page.locator(".chart.drawn")).to_have_count(1)
        for field, figures in (("people", [MISSING, "75%", "71%"]), ("bots", [MISSING, "80%", "80%"])):
            assert [
                each.split()[0] for each in page.locator(f"[data-field={field}]").all_inner_texts()[:3]
            ] == figures
        look(page, "asked-open")
        says(page := office.visit("Cy", "/mine"), "in the standings")
        says(page, "Does not count")  # the early outcome, in a round that still waits for the long question
        look(page, "mine")
    office.close_round()


def finish(office):
    boss = office.boss
    office.propose(PLAN, "Yes")
    office.wait_a_day()
    before, _ = by_hand(office.sealed, list(TRUTHS))
    office.about(RAIN).get_by_text("Annul", exact=True).click()
    boss.locator("[name=reason]").fill("The offsite moved indoors.")
    press(boss, "Annul it for good")
    office.organise("").get_by_text("End the season", exact=True).click()
    says(boss, "There are no alerts")
    boss.locator("[name=season]").fill("Spring")
    press(boss, "End the season for good")
    verified = sealcast("verify", office.url, "--json").json
    press(boss, "Start a new season")
    look(office.organise("log"), "organise-log")
    says(boss, "Grace withdrew")

    expected, crowd = by_hand(office.sealed, [PLAN, BID, OUTAGES, SHIP])
    follow(page := office.visit("Bob"), "Earlier seasons")
    assert_standings(page, expected, crowd)
    expect(page.locator(".chosen")).to_contain_text("Bob You")
    moved = f"Bob from {list(before).index('Bob') + 1} to {list(expected).index('Bob') + 1}"
    expect(page.locator("#annulments")).to_contain_text(moved)
    look(page, "season")
    for title, name, words in (
        (OUTAGES, "asked-number", "That outcome was withdrawn"),
        (BID, "asked-choice", "does not count: the outcome was known"),
        (RAIN, "asked-annulled", moved),
    ):
        follow(page, "Questions")
        follow(page, title)
        says(page, words)
        look(page, name)
    follow(page, "Questions")
    look(page, "all-asked")
    page.goto(f"{office.url}/reminders")
    look(page, "reminders")

    follow(office.organise("people"), "Bob")
    boss.get_by_text("Remove", exact=True).click()
    press(boss, "Remove Bob")
    says(boss, "They are removed")
    page.goto(office.url)
    says(page, "no longer a member")

    assert verified["status"] == "verified" and verified["crowd"]["brier"] == pytest.approx(crowd)
    rows = {
        row["name"]: (row["rank_score"], row["points"], row["questions"]) for row in verified["standings"]
    }
    assert rows == {name: pytest.approx(figures) for name, figures in expected.items()}
