"""The form at its worst moments, in real browsers, on a chain whose clock the tests move."""

import json
import os
import re
from dataclasses import replace
from datetime import date
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from sealcast.history.baselines import OWN_PRIORS
from sealcast.protocol.questions import QuestionKind, labelled, option_outcomes, threshold_outcomes
from sealcast.protocol.receipts import DRAFT_MARGIN
from sealcast.support.service import serving
from tests.support.accessibility import serious_faults
from tests.support.agent_kit import relayed_league
from tests.support.dashboard import live_dashboard
from tests.support.firefox import ENTER, find_firefox, firefox
from tests.support.form import PHONE, WALLET, Wallet, fits_the_screen, get, phone, press, seal
from tests.support.league import opened_round
from tests.support.waiting import eventually

HOUR = 3600
ANNOUNCE_TWO_WALLETS = """addEventListener("eip6963:requestProvider", () => {
    const broken = {request: () => Promise.reject(new Error("the wrong wallet"))};
    for (const [name, provider] of [["Acorn", window.ethereum], ["Birch", broken]]) {
        const detail = {info: {name, rdns: `test.${name}`}, provider};
        dispatchEvent(new CustomEvent("eip6963:announceProvider", {detail}));
    }
    window.ethereum = broken;
})"""


@pytest.fixture(scope="module")
def site():
    with (
        relayed_league(OWN_PRIORS) as place,
        serving(place.league.beacon.app()) as beacon,
        serving(live_dashboard(place.league, relayer=place.url, drand=(beacon,))) as url,
    ):
        yield SimpleNamespace(place=place, league=place.league, url=url)


@pytest.fixture
def page(browser):
    with phone(browser.new_context(**PHONE)) as page:
        yield page


def open_round(site, markets=None):
    """Gives the round, and its page's address once the dashboard has it."""
    deadline = site.league.chain.now() + HOUR
    while any(
        past.round.schedule.commit_deadline == deadline for past in site.league.history().rounds.values()
    ):
        deadline += 1
    markets = markets or site.league.markets(3, deadline + 24 * HOUR)
    round_ = opened_round(site.league.send(site.league.opening(deadline, markets)))
    site.place.catch_up()
    eventually(lambda: "round_hash" in get(f"{site.url}/api/v1/rounds/{round_.id}"))
    return round_, f"{site.url}/rounds/{round_.id}"


def send_drafts(site, round_):
    site.league.chain.travel_to(round_.schedule.commit_deadline - DRAFT_MARGIN)
    eventually(lambda: site.league.history().rounds[round_.id].entries)
    site.place.catch_up()


def close(site, round_):
    site.league.baseline(round_)
    site.place.catch_up()
    eventually(lambda: get(f"{site.url}/api/v1/rounds/{round_.id}")["state"] == "pending")


def box_of(page, number=0):
    return page.locator(".percent input").nth(number)


def retype(box, text):
    box.select_text()
    box.press_sequentially(text)


def test_a_draft_is_edited_across_its_sending_time(page, site):
    round_, url = open_round(site)
    page.goto(url)
    box, bar, badge = box_of(page), page.locator("#enter-bar"), page.locator("#enter-badge")
    expect(bar).to_contain_text(re.compile(r"5[5-9]m"))
    retype(box, "10")
    seal(page)
    expect(bar).to_contain_text(re.compile(r"5[0-4]m"))
    expect(bar).to_contain_text("left to change it")

    retype(box, "12.5")
    page.get_by_label("Your reasoning").press_sequentially("Late news")
    expect(bar).to_contain_text("Changes not sealed")
    # It leaves for the chain between the page's last look and the press of the button.
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")
    send_drafts(site, round_)
    press(page, "Seal the changes")
    expect(page.locator("#enter-alert")).to_contain_text("can no longer be changed")
    expect(page.locator("#enter-alert")).to_be_in_viewport()

    def assert_it_is_kept_and_does_not_count():
        expect(badge).to_have_text("Too late to change")
        expect(bar).to_contain_text("your changes do not count")
        expect(box).to_have_value("12.5")
        expect(box).not_to_be_editable()
        expect(page.get_by_text("Last sealed: 10%")).to_be_visible()
        expect(page.get_by_label("Your reasoning")).to_have_value("Late news")

    assert_it_is_kept_and_does_not_count()
    assert serious_faults(page) == []
    close(site, round_)
    site.league.report(round_, (False, None, None))
    site.league.chain.travel_to(site.league.terms.beacon.time_of(round_.schedule.beacon_round))
    page.reload()
    assert_it_is_kept_and_does_not_count()

    [agent] = site.league.history().rounds[round_.id].entries
    entry = f"{site.url}/api/v1/rounds/{round_.id}/entries/{agent}"
    eventually(lambda: (get(entry)["provisional"] or {}).get("alpha"))
    page.goto(f"{site.url}/mine")
    expect(page.locator(".entry")).to_contain_text("so far you did better than")
    expect(page.locator("[data-field=gain]")).to_have_text(["+0.2400", "\N{EN DASH}", "\N{EN DASH}"])
    expect(page.locator("[data-field=forecast]").first).to_have_text("10%")
    expect(page.locator("[data-field=typed]")).to_have_text("12.5%")
    expect(page.locator(".entry")).to_contain_text("Typed here, but it does not count")


def test_every_keystroke_outlasts_its_tab(page, site):
    markets = site.league.markets(8, site.league.chain.now() + 25 * HOUR)
    options = [
        replace(leg, outcomes=option_outcomes(name)) for leg, name in zip(markets[1:6], "ABCDE", strict=True)
    ]
    days = [
        replace(leg, outcomes=threshold_outcomes(date(2027, n, 30))) for n, leg in enumerate(markets[6:], 3)
    ]
    asked = [
        *labelled(options, QuestionKind.ONE_OF, "Who?"),
        *labelled(days, QuestionKind.THRESHOLDS, "When?"),
    ]
    _, url = open_round(site, [markets[0], *asked])
    page.add_init_script("navigator.storage.persist = async () => (window.wasAsked = true)")
    page.goto(url)
    expect(page.locator(".leg-name").last).to_have_text("By 30 April 2027")

    prices = page.locator(".price").all_inner_texts()
    assert (prices[0], prices[-1]) == ("Prior: 60%", "No price. Even odds: 66.67%")

    typed = ["", "40", "15", "35", "", "", "250", "7."]
    for number, text in enumerate(typed):
        box_of(page, number).press_sequentially(text)
    assert page.evaluate("window.wasAsked")
    page.reload()
    second = page.context.new_page()
    second.goto(url)
    second.get_by_label("Your reasoning").tap()
    second.keyboard.type("Unfinish")
    covered = second.evaluate("""() => {
        const [box, bar] = ["enter-reasoning", "enter-bar"].map((id) => document.getElementById(id));
        scrollBy(0, box.getBoundingClientRect().bottom - innerHeight);
        return box.getBoundingClientRect().bottom > bar.getBoundingClientRect().top;
    }""")
    second.keyboard.type("ed")
    reasoning, bar = (second.locator(name).bounding_box() for name in ("#enter-reasoning", "#enter-bar"))
    assert covered and reasoning["y"] + reasoning["height"] <= bar["y"]
    second.close()

    def assert_it_is_all_there():
        expect(page.get_by_label("Your reasoning")).to_have_value("Unfinished")
        assert [box.input_value() for box in page.locator(".percent input").all()] == typed
        expect(page.get_by_role("group", name="When?")).to_contain_text("Type a percentage from 0 to 100")

    assert_it_is_all_there()
    assert fits_the_screen(page) and serious_faults(page) == []
    # As when the browser is killed before localStorage has reached the disk.
    page.evaluate("localStorage.clear()")
    page.reload()
    assert_it_is_all_there()


def test_a_tab_that_was_open_under_0_2_0_keeps_its_unsealed_answers(page, site):
    round_, url = open_round(site)
    kept = json.dumps({"answers": [None, [1250], None], "reasoning": "From before"})
    page.add_init_script(f"sessionStorage['0x{round_.hash.hex()}'] = {kept!r}")
    page.goto(url)
    expect(box_of(page, 1)).to_have_value("12.5")
    expect(page.get_by_label("Your reasoning")).to_have_value("From before")


def test_a_slow_seal_does_not_interrupt_typing(page, site):
    page.goto(open_round(site)[1])
    retype(box_of(page), "10")
    waiting = []
    page.route(f"{site.place.url}/v1/drafts", lambda route: waiting.append(route), times=1)
    page.locator("#enter-seal").click()
    page.locator("#enter-reasoning").press_sequentially("Half")
    eventually(lambda: page.evaluate("true") and waiting)[0].continue_()
    expect(page.locator("#enter-seal")).not_to_have_attribute("aria-disabled", "true")

    page.keyboard.type(" and half")
    expect(page.locator("#enter-reasoning")).to_have_value("Half and half")
    expect(page.locator("#enter-progress")).to_have_text("Changes not sealed")


def test_an_outage_is_in_view_and_ends_by_itself(page, site):
    round_, url = open_round(site)
    page.clock.install()
    page.goto(url)
    retype(box_of(page), "10")
    seal(page)
    page.route(f"{site.place.url}/**", lambda route: route.abort())
    page.clock.fast_forward(1000 * HOUR)
    expect(page.locator("#enter-bar")).to_contain_text("It may not have been entered")
    expect(page.get_by_text("The site is not answering")).to_be_in_viewport()

    page.goto(f"{site.url}/mine")
    expect(page.locator(".entry .badge")).to_have_text("Not confirmed")
    expect(page.locator("[data-field=forecast]").first).to_have_text("10%")
    expect(page.locator("#entering-outage")).to_contain_text("The site cannot be reached")

    page.goto(url)
    expect(page.locator("#enter-badge")).to_have_text("Not confirmed")
    send_drafts(site, round_)
    page.unroute_all()
    page.clock.fast_forward(10_000)
    expect(page.locator("#enter-badge")).to_have_text("Sealed")
    expect(page.locator("#enter-warning")).to_be_empty()


def test_a_second_browser_revises_and_the_first_follows(browser, page, site, tmp_path):
    _, url = open_round(site)
    page.goto(url)
    for text, button in (("10", "Seal as a draft"), ("11", "Seal the changes")):
        retype(box_of(page), text)
        seal(page, button)
    page.goto(f"{site.url}/mine")
    expect(page.locator("#mine-address")).not_to_be_empty()
    with phone(browser.new_context(**PHONE)) as second:
        second.goto(f"{site.url}/mine")
        second.get_by_text("Restore a key", exact=True).click()
        second.get_by_label("Or paste the key").fill(page.locator("#mine-secret").text_content())
        second.keyboard.press("Enter")
        expect(second.locator("#mine-done")).to_contain_text("Restored the key")
        expect(second.get_by_label("Or paste the key")).to_be_focused()
        second.get_by_role("link", name="Change my forecast").click()
        retype(box_of(second), "20")
        seal(second, "Replace that draft")
        second.goto(f"{site.url}/mine")
        with second.expect_download() as download:
            press(second, "Download a backup")
        download.value.save_as(backup := tmp_path / "backup.json")

    page.goto(url)
    expect(page.locator("#enter-badge")).to_have_text("Draft from elsewhere")
    expect(box_of(page)).to_have_value("11")
    page.goto(f"{site.url}/mine")
    page.get_by_text("Restore a key", exact=True).click()
    page.get_by_label("From a backup file").set_input_files(backup)
    expect(page.locator("#mine-done")).to_contain_text("with its forecasts in 1 round.")

    # Its holder has entered nothing, and so is on no board.
    site.league.register("Zoë Kim")
    eventually(lambda: get(f"{site.url}/api/v1/names?name=zoekim")["agents"])
    page.get_by_label("Your name").fill("zoe  KIM.")
    page.keyboard.press("Enter")
    expect(page.locator("#mine-name-alert")).to_contain_text("Somebody in this league has that name")
    page.get_by_role("link", name="Change my forecast").click()
    expect(page.locator("#enter-progress")).to_have_text("All sealed")
    expect(box_of(page)).to_have_value("20")


def test_a_wallet_is_chosen_among_several_and_can_be_given_up(page, site):
    _, url = open_round(site)
    wallet = Wallet()
    page.expose_function("askWallet", lambda call: wallet.answer(call))
    page.add_init_script(f"{WALLET};{ANNOUNCE_TWO_WALLETS}")
    page.goto(url)
    expect(page.get_by_role("button", name="Use Birch instead")).to_be_visible()
    press(page, "Use Acorn instead")
    retype(box_of(page), "10")
    press(page, "Seal as a draft")
    expect(page.locator("#enter-alert")).to_contain_text("declined in the wallet")
    press(page, "Use this browser's key instead")
    expect(page.locator("#enter-signer")).to_contain_text("the key in this browser")
    seal(page)


def test_a_question_that_is_asked_again_starts_from_the_last_answer(browser, page, site):
    markets = site.league.markets(3, site.league.chain.now() + 25 * HOUR)
    first, url = open_round(site, markets[:2])
    page.goto(url)
    retype(box_of(page, 1), "70")
    seal(page)
    send_drafts(site, first)
    close(site, first)

    _, url = open_round(site, [markets[1], markets[2]])
    page.goto(url)
    expect(page.locator(".ask-head .badge")).to_have_text([f"From round {first.id}", "Not answered"])
    expect(box_of(page)).to_have_value("70")
    expect(page.get_by_text("only once you seal it again")).to_be_visible()
    expect(page.locator("#enter-progress")).to_have_text("Not sealed yet")
    seal(page)
    expect(page.locator(".ask-head .badge").first).to_have_text("Answered")


def test_the_main_journeys_in_firefox(site, tmp_path):
    if find_firefox() is None:
        reason = "Firefox is absent (install it, or set SEALCAST_FIREFOX to its path)"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    round_, url = open_round(site)
    box = ".percent input"
    with firefox(tmp_path / "profile") as tab:
        tab.goto(url)
        tab.type(box, "10")
        tab.click("#enter-seal")
        tab.wait_for("#enter-progress", "All sealed")
        tab.click("#enter-backup")
        tab.type("#enter-reasoning", "Für später")
        tab.type(box, "70")
        [backup] = eventually(
            lambda: [each for each in tmp_path.glob("profile/sealcast-*.json") if each.stat().st_size]
        )

    with firefox(tmp_path / "profile") as tab:
        tab.goto(url)
        tab.wait_for("#enter-progress", "Changes not sealed")
        assert (tab.read(box, "value"), tab.read("#enter-reasoning", "value")) == ("70", "Für später")
        tab.click("#enter-seal")
        tab.wait_for("#enter-progress", "All sealed")
        tab.click("#enter-finishing summary")
        tab.click("#enter-release")
        tab.wait_for("#enter-progress", "Sealed for good")
        site.place.finish(round_)

        tab.goto(f"{site.url}/mine")
        tab.wait_for(".entry .badge", "Scored")
        assert (tab.read("[data-field=gain]"), tab.read(".entry .prose")) == ("+0.0700", "Für später")
        tab.type("#mine-name", f"Fox{ENTER}")
        tab.wait_for("h1", "Fox: my forecasts")
        tab.click("#mine-keys > div > details summary")
        tab.choose_file("#mine-file", backup)
        tab.wait_for("#mine-done", "with its forecasts in 1 round.")
        assert tab.read("html", "scrollWidth") <= PHONE["viewport"]["width"]
