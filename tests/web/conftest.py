import os

import pytest
from playwright.sync_api import expect

from sealcast.protocol.types import LeagueKind
from tests.support.browser import PATIENCE_MS, chromium, find_chromium
from tests.support.dashboard import dashboard_for, hostile_league, served
from tests.support.league import PlayedLeague


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch, tmp_path):
    for variable in ("SEALCAST_RPC", "SEALCAST_RELAYER", "SEALCAST_PRIVATE_KEY"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shown(tmp_path_factory):
    with hostile_league(tmp_path_factory.mktemp("shown")) as shown:
        yield shown


@pytest.fixture(scope="session")
def web(shown):
    with served(dashboard_for(shown.bundle, "--runs", shown.runs)) as client:
        yield client


@pytest.fixture
def league(shown):
    """A new league on the shared chain. Playing it moves the clock, which no bundle minds."""
    return PlayedLeague(shown.league.chain, shown.league.contracts, kind=LeagueKind.RETROSPECTIVE)


# Playwright keeps an event loop running in this thread, which other modules' tests must not meet.
@pytest.fixture(scope="module")
def browser():
    if find_chromium() is None:
        reason = "Chromium is absent (install it, or set SEALCAST_CHROMIUM to its path)"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the policy, a dialog, or a request to another host."""
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.set_default_timeout(PATIENCE_MS)
    page, trouble = context.new_page(), []

    def on_console(message):
        if message.type == "error" and "status of 503" not in message.text:
            trouble.append(message.text)

    def on_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:")):
            trouble.append(request.url)

    page.on("console", on_console)
    page.on("request", on_request)
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.trouble = trouble
    yield page
    context.close()
    assert not trouble
