"""The leagues that 0.2.0 left in mid-round, taken over by today's `up`. README.md tells their story.

The club's tests share one league, and hold in any order. They read it as its members do.
"""

import os
from contextlib import chdir
from datetime import datetime
from pathlib import Path

import httpx
import pytest
from eth_account import Account
from playwright.sync_api import expect

from tests.compat.examples import Reader
from tests.compat.folders import taken_over
from tests.compat.world import (
    ADDRESSES,
    HOUR,
    RELEASED_0_2,
    attempt,
    node,
    read_json,
    sealcast,
    stand_ins,
)
from tests.support.browser import PATIENCE_MS, chromium, find_chromium
from tests.support.waiting import eventually

ADA, CY = "0x73Ea19669717413a7226B7954Aa6045B10760F97", "0xB846B9618F8255424753bf42Cab00e31f39EA2Fa"
AS_ADA, AS_BOB = {"SEALCAST_HOME": "ada"}, {"SEALCAST_HOME": "bob", "key": "bob"}
CONFIG = ("--config", "club/league.toml")
UNUSED_INVITATION = "/join#invitation=zIaGiio3AXkX3gYC-bDrQQ"
CLUB_STOPPED = datetime.fromisoformat("2026-03-04T14:01Z").timestamp()
THIRD_DEADLINE = datetime.fromisoformat("2026-03-05T12:00Z").timestamp()
PRICE_ROUND_ENDS = datetime.fromisoformat("2026-03-05T14:00Z").timestamp()
READ_SAVED_ENTRIES = """
import { Agent } from "sealcast";
import { FolderStore } from "sealcast/node";
import { privateKeyToAccount } from "viem/accounts";

const { SEALCAST_RELAYER: relayer, SEALCAST_PRIVATE_KEY: key } = process.env;
const agent = new Agent({ relayer, signer: privateKeyToAccount(key), store: new FolderStore("entries") });
const [first, third] = [await agent.status(1), await agent.status(3)];
console.log((await agent.saved()).length, first.status, third.probabilities.join(), third.reasoning);
"""


def entries(agent):
    return {entry["round_id"]: entry for entry in sealcast("agent", "status", **agent)["entries"]}


def entry_pages(url, number, *addresses):
    sealcast("report", url, "--out", "site", **AS_BOB)
    return [Path(f"site/entry-{number}-{each.lower()}.html").read_text("utf-8") for each in addresses]


def test_a_price_league_that_was_killed_scores_its_round_and_is_found_by_its_description(tmp_path):
    ed = {"SEALCAST_HOME": "ed", "key": "ed"}
    with taken_over("prices", tmp_path, at=PRICE_ROUND_ENDS + 60), stand_ins(clock=None) as outside:
        eventually(lambda: entries(ed)[1]["status"] == "scored")
        outside.routes["/.well-known/sealcast.json"] = lambda _: read_json("description.json")
        report = sealcast("verify", outside.url, **ed)
        assert entries(ed)[1]["probabilities"] == [0.1, 0.3, 0.5, 0.7, 0.9]
    assert (report["status"], report["labels"]) == ("verified", ["simulated", "autonomous"])
    assert [(row["address"], row["predictions"]) for row in report["agents"]] == [(ADDRESSES["ed"], 5)]


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    with taken_over("club", tmp_path_factory.mktemp("club"), at=CLUB_STOPPED) as club:
        yield club


def test_paper_accounts_keep_their_cash_positions_orders_and_receipts(club):
    url, _ = club
    eventually(lambda: attempt("paper", "account", **AS_BOB)[0] == 0)
    bob, ada = (sealcast("paper", "account", **agent) for agent in (AS_BOB, AS_ADA))
    assert (bob["cash"], bob["events"][0]["pnl"], bob["positions"]) == ("49999.47743665", "-0.52256335", [])
    assert ada["cash"] == "43488.73860617"
    assert [
        (each["symbol"], each["quantity"], each["paid"], each["stop_loss"]) for each in ada["positions"]
    ] == [
        ("BTC", "0.1", "6010.76139383", None),
        ("ETH", "0.33318141", "500.5", "1800"),
    ]
    assert [(order["id"], order["limit"]) for order in ada["waiting"]] == [("bargain", "100")]

    sale = sealcast("paper", "order", "sell", "BTC", 0.1, "--wait", **AS_ADA)
    assert (sale["receipt"]["sequence"], sale["event"]["outcome"]) == (7, "filled")
    check = sealcast("paper", "verify", url, **AS_ADA)
    # Entry 6 moved the log to today's rules.
    assert (check["receipts"], check["board"]["rules"]) == (4, 2) and check["board"]["rules_since"]


def test_it_has_become_private(club):
    url, _ = club
    assert httpx.get(f"{url}/v1/rounds", trust_env=False, timeout=60).status_code == 401


def test_members_stay_and_an_unused_invitation_still_admits(club):
    url, _ = club

    def members():
        return {each["address"]: each["note"] for each in sealcast("league", "members", *CONFIG)["members"]}

    released = {ADA: "Ada at work", CY: "Cy on a phone", ADDRESSES["bob"]: "", ADDRESSES["di"]: ""}
    assert members() == released
    code, _, refusal = attempt("agent", "init", url, "--home", "removed", key="ed")
    assert code != 0 and "invitation" in refusal
    sealcast("agent", "init", url + UNUSED_INVITATION, "--home", "new", key="cy")
    assert members().keys() == {*released, ADDRESSES["cy"]}

    with chdir("club"):
        *links, listed = Reader().follow("0.2.0 docs/operating/members.md 1")
    sealcast("agent", "init", links[1]["link"], "--home", "newer", key="operator")
    assert len(members()) == len(listed["members"]) + 1 == 6


def test_the_scored_round_keeps_its_reasoning_evidence_and_credentials(club):
    url, _ = club
    assert sealcast("verify", url, "--audit-prices", "--round", 1, **AS_BOB)["status"] == "verified"
    assert sealcast("verify", RELEASED_0_2 / "club.json.gz", "--rpc", f"{url}/rpc", **AS_BOB)["on_chain"]
    credential = sealcast("reputation", CY, url, **AS_BOB)
    assert (credential["name"], credential["agrees"]) == ("Cy", True)

    ada, bob = entry_pages(url, 1, ADA, ADDRESSES["bob"])
    assert "We are on time, and the café is shut." in ada
    # Once beside its market, and once in the whole text.
    assert bob.count("Releases slip.") == bob.count("It is nearest.") == 2


def test_held_drafts_land_and_are_scored(club):
    url, clock = club
    assert entries(AS_ADA)[3]["status"] == "held"

    def board():
        return {row["address"]: row for row in sealcast("verify", url, **AS_BOB)["agents"]}

    def state_of(number):
        entries(AS_BOB)  # A league at rest looks at its chain only when somebody calls.
        return sealcast("round", "list", *CONFIG)["rounds"][number - 1]["state"]

    clock.travel_to(THIRD_DEADLINE - 300)
    eventually(lambda: state_of(3) and sealcast("verify", url, **AS_BOB)["entries"] == 8)
    clock.travel_to(THIRD_DEADLINE)
    eventually(lambda: state_of(3) == "pending")
    questions = Path("club/questions.csv")
    text = questions.read_text()
    for prior, outcome in (("25%", "no"), ("70%", "yes"), ("50%", "yes")):
        text = text.replace(f"1h,,,{prior},", f"1h,,,{prior},{outcome}")
    questions.write_text(text)
    # An hour at each look, however long an outcome has to wait.
    eventually(lambda: clock.travel_to(clock.now() + HOUR) or state_of(3) == "resolved")
    eventually(lambda: state_of(3) and board()[ADA]["predictions"] == board()[CY]["predictions"] == 10)

    entry = entries(AS_ADA)[3]
    assert (entry["status"], entry["probabilities"]) == ("scored", [0.1, 0.8, 0.6])
    assert entry["brier"] == pytest.approx((0.1**2 + 0.2**2 + 0.4**2) / 3)
    assert board()[ADA]["brier"] == pytest.approx((0.65 + 0.21) / 10)
    eventually(lambda: "Second thoughts." in entry_pages(url, 3, ADA)[0])


def test_the_typescript_client_reads_its_folder_of_entries(club):
    url, _ = club
    Path("saved.mjs").write_text(READ_SAVED_ENTRIES)
    assert node("saved.mjs", key="di", SEALCAST_RELAYER=url) == "2 scored 0.25,0.7,0.5 I trust the market.\n"


@pytest.fixture(scope="module")
def browser(club):
    if find_chromium() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


def assert_shows_cy(page):
    expect(page.locator("#mine-address")).to_have_text(CY)
    assert Account.from_key(page.locator("#mine-secret").text_content()).address == CY
    for number, forecast, reasoning in ((1, "80%", "A hunch."), (3, "35%", "Still a hunch.")):
        card = page.get_by_role("region", name=f"Round {number}")
        expect(card).to_contain_text(forecast)
        expect(card).to_contain_text(reasoning)
    expect(page.get_by_role("region", name="Round 1")).to_contain_text("Scored")


def test_a_browsers_storage_gives_the_same_key_and_entries(club, browser):
    url, _ = club
    with browser.new_context(storage_state="browser-storage.json") as context:
        page = context.new_page()
        page.goto(f"{url}/mine")
        assert_shows_cy(page)


def test_another_browser_still_holds_its_invitation_and_restores_the_backup(club, browser):
    url, _ = club
    with browser.new_context(storage_state="browser-invited.json") as context:
        page = context.new_page()
        page.goto(f"{url}/join")
        expect(page.get_by_text("You have an invitation.")).to_be_visible()
        page.goto(f"{url}/mine")
        page.get_by_text("I have a backup").click()
        page.get_by_label("From a backup file").set_input_files("browser-backup.json")
        assert_shows_cy(page)
