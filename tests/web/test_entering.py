"""The round's form and "My forecasts", in Chromium at the size of a phone."""

import json
import re
from importlib.resources import files

import httpx
import pytest
from eth_account import Account
from playwright.sync_api import expect

from sealcast.protocol.receipts import DRAFT_MARGIN
from sealcast.support.service import serving
from sealcast.venues import question_file
from tests.support.accessibility import serious_faults
from tests.support.agent_kit import relayed_league
from tests.support.browser import hurry, launch_options
from tests.support.cli import sealcast
from tests.support.dashboard import live_dashboard
from tests.support.form import (
    PHONE,
    WALLET,
    Wallet,
    boxes,
    fits_the_screen,
    get,
    open_form,
    phone,
    posts,
    press,
    seal,
    type_in,
)
from tests.support.league import address, key_of
from tests.support.processes import running, running_dev
from tests.support.team import Team
from tests.support.waiting import eventually

REASONING = "A <b>secret</b> hunch, für später"


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    with running_dev(tmp_path_factory.mktemp("dev") / "home", "--markets", 12) as dev:
        yield dev


@pytest.fixture
def page(browser):
    with phone(browser.new_context(**PHONE)) as page:
        yield page


def test_a_visitor_seals_revises_closes_the_browser_and_finds_it_scored(browser, dev, tmp_path, monkeypatch):
    def visit():
        return phone(browser.browser_type.launch_persistent_context(tmp_path, **launch_options(), **PHONE))

    with visit() as page:
        round_ = open_form(page, dev["dashboard"], dev["relayer"])
        expect(page.locator("#enter-notes")).to_contain_text("code comes from the league's operator")
        expect(page.locator("#enter-notes")).to_contain_text("they also hold the key to the time lock")
        expect(page.locator(".price").first).to_contain_text(f"{round_['markets'][0]['price'] * 100:g}%")
        expect(page.locator(".ask details").first).to_contain_text(round_["markets"][0]["rules"])
        page.get_by_role("slider").first.fill("20")
        seal(page)
        type_in(boxes(page, round_), "87,65 %")
        for leg, text in enumerate(["10", "25"]):
            type_in(boxes(page, round_, "one-of").nth(leg), text)
        type_in(boxes(page, round_, "thresholds").first, "99")
        page.get_by_label("Your reasoning").fill(REASONING)
        expect(page.locator("#enter-progress")).to_contain_text("not sealed")
        expect(page.get_by_text("Make it final now")).to_be_hidden()
        seal(page, "Seal the changes")
        assert fits_the_screen(page)
        page.get_by_role("link", name="Follow it in My forecasts").click()
        expect(page.locator(".entry .badge")).to_have_text("Sealed as a draft")
        me, key = page.locator("#mine-address").inner_text(), page.locator("#mine-secret").text_content()
        sent = " ".join(f"{each.url} {each.headers} {each.post_data}" for each in page.sent)
        drafts = posts(page)

    assert Account.from_key(key).address == me
    sealed_fields = {"commitment", "envelope", "sealedReasoning", "signature", "draftSignature"}
    assert drafts[1].keys() == {"roundId", "agent", "sequence", *sealed_fields}
    assert [draft["sequence"] for draft in drafts] == [1, 2]

    monkeypatch.setenv("SEALCAST_HOME", str(dev["home"]))
    assert sealcast("dev", "next").code == 0
    entry = get(f"{dev['relayer']}/v1/rounds/{round_['id']}/entries/{me}")
    prices = [round(market["price"] * 10_000) for market in round_["markets"]]
    assert entry["probabilities"] == [8765, *prices[1:-6], 1000, 2500, 6500, 9900, 9900, 9900]
    assert entry["answered"] == [True, *[False] * 5, *[True] * 6]
    reasoning = get(f"{dev['relayer']}/v1/rounds/{round_['id']}/entries/{me}/reasoning")
    assert (entry["status"], reasoning["reasoning"]) == ("scored", REASONING)
    packed = b"".join(points.to_bytes(2) for points in entry["probabilities"])
    for secret in (key[2:], packed.hex(), "87.65", "0.8765", "hunch", b"hunch".hex()):
        assert secret not in sent

    with visit() as page:
        hurry(page)
        page.goto(dev["dashboard"])
        page.get_by_role("link", name="Mine").click()
        card = page.get_by_role("region", name=f"Round {round_['id']}")
        expect(card.locator(".badge")).to_have_text("Scored")
        expect(card.locator("[data-field=forecast]").first).to_have_text("87.65%")
        expect(card.get_by_text("not answered")).to_have_count(5)
        expect(card.locator(".prose")).to_have_text(REASONING)
        gains = card.locator("[data-field=gain]").all_inner_texts()
        assert [float(text.replace("\N{MINUS SIGN}", "-")) for text in gains] == pytest.approx(
            [result["alpha"] for result in entry["results"]], abs=0.000051
        )
        totals = [
            sum(each["alpha"] for each in entry["results"][legs]) for legs in (slice(6, 9), slice(9, 12))
        ]
        shown = [f"{total:+.4f}".replace("-", "\N{MINUS SIGN}") for total in totals]
        expect(card.locator("[data-field=total]")).to_have_text(shown)
        rank = eventually(lambda: get(f"{dev['dashboard']}/api/v1/agents/{me}").get("rank"))
        expect(page.locator("#mine-record")).to_contain_text(f"Rank{rank}")
        assert serious_faults(page) == []
        page.set_viewport_size({"width": 320, "height": 640})
        assert card.evaluate("card => card.scrollWidth === card.clientWidth")


def test_slips_and_a_lost_connection_lose_nothing(page, dev):
    round_ = open_form(page, dev["dashboard"], dev["relayer"])
    alert, box = page.locator("#enter-alert"), boxes(page, round_)
    press(page, "Seal as a draft")
    expect(alert).to_contain_text("Answer at least one question")
    type_in(box, "120")
    press(page, "Seal as a draft")
    expect(alert).to_contain_text("put question 1 right")
    expect(box).to_be_focused()
    assert posts(page) == []

    # By the keyboard alone, and through a reload.
    type_in(box, "40")
    page.get_by_role("slider", name=re.compile("^Chance of Yes: ")).first.press("ArrowRight")
    page.reload()
    expect(box).to_have_value("41")
    page.get_by_role("button", name="Seal as a draft").press("Enter")
    expect(page.locator("#enter-standing")).to_be_focused()

    page.route("**/v1/drafts", lambda route: route.abort())
    type_in(box, "60")
    press(page, "Seal the changes")
    expect(alert).to_contain_text("The site cannot be reached")
    expect(page.locator("#enter-words")).to_contain_text("Your last change did not reach the site")
    page.unroute("**/v1/drafts")
    seal(page, "Seal the changes")
    expect(alert).to_be_empty()

    page.get_by_text("Make it final now").click()
    press(page, "Yes, make it final")
    expect(page.locator("#enter-badge")).to_have_text("Sealed")
    expect(box).not_to_be_editable()
    expect(box).to_have_value("60")


def test_a_backup_carries_the_key_and_the_draft_to_another_browser(browser, page, dev, tmp_path):
    with phone(browser.new_context(**PHONE)) as old:
        round_ = open_form(old, dev["dashboard"], dev["relayer"])
        type_in(boxes(old, round_), "33")
        seal(old)
        with old.expect_download() as download:
            press(old, "Download a backup")
        download.value.save_as(backup := tmp_path / "backup.json")
        expect(old.get_by_text("Back up your key.")).to_be_hidden()
    me = json.loads(backup.read_text())["address"]

    page.goto(f"{dev['dashboard']}/mine")
    page.get_by_text("Restore a key", exact=True).click()
    (tmp_path / "other.json").write_text("[]")
    page.get_by_label("From a backup file").set_input_files(tmp_path / "other.json")
    expect(page.locator("#mine-alert")).to_contain_text("other.json is not a backup")
    for pasted, shown in [
        ("0x12", "That is not a key"),
        (f" {key_of('earlier').hex().upper()} ", address("earlier")),
    ]:
        page.get_by_label("Or paste the key").fill(pasted)
        press(page, "Restore")
        expect(page.locator("#mine-keys")).to_contain_text(shown)
    page.get_by_label("From a backup file").set_input_files(backup)
    expect(page.locator("[data-field=forecast]").first).to_have_text("33%")
    expect(page.get_by_role("button", name=f"Switch to key {address('earlier')[:6]}")).to_be_visible()

    page.get_by_label("Your name").fill("Zoë")
    press(page, "Take it for good")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Zoë")
    expect(page.get_by_role("link", name=f"Round {round_['id']} is open")).to_be_visible()
    page.get_by_role("link", name="Change my forecast").click()
    type_in(boxes(page, round_), "34")
    seal(page, "Seal the changes")
    assert get(f"{dev['relayer']}/v1/rounds/{round_['id']}/entries/{me}")["sequence"] == 2


def test_an_injected_wallet_signs(page, dev):
    wallet = Wallet()
    page.expose_function("askWallet", lambda call: wallet.answer(call))
    page.add_init_script(WALLET)
    hurry(page)
    round_ = open_form(page, dev["dashboard"], dev["relayer"])
    press(page, "Use my wallet instead")
    expect(page.locator("#enter-signer")).to_contain_text(address("wallet"))
    type_in(boxes(page, round_), "12")
    press(page, "Seal as a draft")
    expect(page.locator("#enter-alert")).to_contain_text("declined in the wallet")
    assert posts(page) == []
    seal(page)
    page.get_by_text("Make it final now").click()
    press(page, "Yes, make it final")
    expect(page.locator("#enter-badge")).to_have_text("Sealed")
    assert wallet.added["0x7a69"]["rpcUrls"] == [f"{dev['dashboard']}/rpc"]
    assert {post["signature"][-2:] for post in posts(page)} <= {"1b", "1c"}
    assert (
        get(f"{dev['relayer']}/v1/rounds/{round_['id']}/entries/{address('wallet')}")["status"] == "committed"
    )

    # The page is left open past the deadline.
    badge = page.locator(".hero .badge:visible")
    expect(badge).to_have_text("Open")
    assert sealcast("dev", "next", "--rpc", dev["rpc"]).code == 0
    expect(badge).to_have_text("Closed")
    expect(page.locator(".lead:visible")).to_contain_text("Entries have closed")


def test_a_members_only_league_is_entered_with_an_invitation(page, tmp_path):
    assert sealcast("init", tmp_path / "team", "--members-only").code == 0
    settings = tmp_path / "team/league.toml"
    settings.write_text(settings.read_text().replace("# public = true", "public = true"))
    config = ("--config", settings, "--json")
    with running(tmp_path / "home", "up", tmp_path / "team", "--port", 0) as league:
        # Not the name that the league knows itself by.
        url = league["url"].replace("127.0.0.1", "localhost")
        round_ = open_form(page, url, league["url"])
        type_in(boxes(page, round_), "70")
        press(page, "Seal as a draft")
        expect(page.locator("#enter-alert")).to_contain_text("Only members can enter")
        expect(page.locator("#enter-badge")).to_have_text("Not sealed")

        page.goto(sealcast("league", "invite", *config).json["link"].replace(league["url"], url))
        expect(page.get_by_text("You have an invitation.")).to_be_visible()
        page.get_by_role("textbox", name="Your name").fill("Ada")
        press(page, "Join and start forecasting")
        seal(page)
        [member] = sealcast("league", "members", *config).json["members"]
        assert member["address"] == posts(page)[-1]["agent"]


def test_questions_that_cannot_count_are_marked_and_not_asked_for(page, tmp_path, monkeypatch):
    monkeypatch.setattr(question_file, "REST", 0)
    team, titles = Team(tmp_path / "acme", "--team"), ("Live?", "Annulled?", "Proposed?", "In the file?")
    rows = team.folder / "questions.csv"
    rows.write_text("question,end,outcome\n" + "".join(f"{title},60d,\n" for title in titles))
    live, annulled, proposed, in_file = (page.get_by_role("group", name=each, exact=True) for each in titles)

    def counts(words):
        team.league.catch_up()
        page.reload()
        expect(page.locator("#enter-count")).to_have_text(words)

    with team.running():
        page.goto(team.link(name="Ada"))
        press(page, "Join and start forecasting")
        type_in(annulled.get_by_role("textbox"), "7o")
        expect(page.locator("#enter-count")).to_have_text("1 of 4 answered")

        rows.write_text(rows.read_text().replace("file?,60d,", "file?,60d,no"))
        season = team.league.operator.season
        ids = {each.title: each.id for each in season.questions()}
        season.annul(ids["Annulled?"], "It was unclear.")
        season.propose(ids["Proposed?"], "yes")
        counts("0 of 1 answered")
        marks = ["Not answered", "Annulled", "Does not count", "Does not count"]
        expect(page.locator("#enter-questions .badge")).to_have_text(marks)
        for each in (proposed, in_file):
            expect(each.locator("input[type=text]")).to_be_hidden()
        assert fits_the_screen(page) and serious_faults(page) == []
        type_in(annulled.get_by_role("textbox"), "")  # A slip would stop the seal, so it stays in view.
        type_in(live.get_by_role("textbox"), "70")
        seal(page)

        season.withdraw(ids["Proposed?"])
        counts("1 of 2 answered")
        expect(proposed.get_by_role("textbox")).to_be_visible()


def test_a_forfeit_shows_no_gains_and_is_opened_from_my_forecasts(page):
    with relayed_league() as place:
        league, round_ = place.league, place.round()
        with serving(live_dashboard(league, relayer=place.url)) as url:
            type_in(boxes(page, open_form(page, url, place.url)), "70")
            seal(page)
            league.chain.travel_to(round_.schedule.commit_deadline - DRAFT_MARGIN)
            eventually(lambda: league.history().rounds[round_.id].entries)
            place.close(round_)
            league.resolve(round_, (True, False, True))
            league.forfeit(round_)

            hurry(page)
            page.goto(f"{url}/mine")
            card, record = page.locator(".entry"), page.locator("#mine-record")
            expect(card).to_contain_text("As a forfeit it counts as \N{MINUS SIGN}0.9225")
            expect(card.locator("[data-field=gain]")).to_have_text(["\N{EN DASH}"] * 3)
            press(page, "Open it now")
            expect(card.locator("[data-field=gain]").first).to_have_text("+0.0700")
            expect(record).to_contain_text("+0.0233")


def test_the_policy_names_no_other_server_and_a_bundle_has_no_form(dev, web):
    policy = httpx.get(dev["dashboard"], trust_env=False, timeout=60).headers["content-security-policy"]
    assert "connect-src 'self';" in policy
    assert "script-src 'self';" in policy and "require-trusted-types-for 'script'" in policy
    assert web.get("/mine").status_code == 404
    assert "enter.js" not in web.get("/rounds/8").text
    script = (files("sealcast.web") / "static" / "enter.js").read_text()
    assert all(re.search(rf"^{name} \d", script, re.MULTILINE) for name in ("viem", "@noble/curves"))
