"""Live paper accounts in a league of members, as a visitor on a phone meets them."""

from playwright.sync_api import expect

from sealcast import PaperAccount
from sealcast.league.parts import accounts as paper_accounts
from tests.support.accessibility import serious_faults
from tests.support.browser import hurry
from tests.support.dashboard import text_of
from tests.support.form import PHONE, fits_the_screen
from tests.support.league import address, key_of
from tests.support.team import Team
from tests.support.waiting import eventually

REASON = "The chart says so. " * 20 + "That is all."


def trade(monkeypatch, team, name, *order, **levels):
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of(name).hex())
    with PaperAccount(team.url) as account:
        assert account.wait(account.order(*order, reason=REASON, **levels)).outcome == "filled"


def test_an_account_has_a_name_and_a_rank_and_its_page_keeps_up(page, monkeypatch):
    monkeypatch.setattr(paper_accounts, "MIN_GAP", 1)
    team = Team("club", "--team")
    config = team.folder / "league.toml"
    text = config.read_text().replace("[paper]\nenabled = false", "[paper]\nenabled = true")
    config.write_text(text.replace("[service]\n", "[service]\npublic = true\n"))
    page.set_viewport_size(PHONE["viewport"])
    hurry(page)
    with team.running():
        web = team.joined("zoë")
        team.joined("bob")
        trade(monkeypatch, team, "zoë", "long", "ETH", 1000, leverage=5)
        eventually(lambda: web.get("/paper/accounts/ZOE").status_code == 200)
        page.goto(f"{team.url}/paper/accounts?q=zoe")
        assert fits_the_screen(page) and serious_faults(page, ["dark"]) == []
        page.get_by_role("link", name="Zoë").click()
        expect(page.locator("main")).to_contain_text("long, 5x leverage, entered at")
        expect(page.locator("main")).to_contain_text(REASON)
        assert fits_the_screen(page) and serious_faults(page, ["light"]) == []

        trade(monkeypatch, team, "bob", "buy", "ETH", 1)
        trade(monkeypatch, team, "zoë", "close", "ETH")
        expect(page.get_by_role("heading", name="Open positions")).to_be_hidden()
        expect(page.locator("[data-field=rank]")).to_contain_text("of 2")
        with PaperAccount(team.url) as account:
            assert account.wait(account.order("cancel", "x" * 66)).outcome == "rejected"
        events = page.get_by_role("region", name="Latest events").last
        expect(events.get_by_text("Rejected: no order")).to_be_visible()
        expect(events.get_by_text("UTC").first).to_be_visible()
        assert events.evaluate("table => table.scrollWidth <= table.clientWidth")

        first = web.get("/v1/paper/board").json()["agents"][0]["address"]
        team.members.remove(first, "A test")
        left = "Bob" if first == address("zoë") else "Zoë"
        board = text_of(team.client().get("/paper/accounts").text)
        assert f"1 {left}" in board and first[-4:] not in board and "leaves out 1 account" in board
        page.goto("about:blank")
