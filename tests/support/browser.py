"""Real Chromium, from PATH or $SEALCAST_CHROMIUM."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.waiting import GIVE_UP_SECONDS

PATIENCE_MS = GIVE_UP_SECONDS * 1000

# The address bar's pop-ups cost a second of CPU in every context. Chromium reads only the last such list, so
# this one repeats those of Playwright's that keep it off the network and its navigations predictable.
_FEATURES_OFF = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "AimEnabled,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch,"
    "AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,"
    "HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,PaintHolding,ThirdPartyStoragePartitioning"
)
_QUIET = [
    f"--disable-features={_FEATURES_OFF}",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# The pages ask their servers for news every 4, 10 or 20 seconds.
_HURRY = """for (const name of ["setTimeout", "setInterval"]) {
    const set = window[name];
    window[name] = (act, ms) => set(act, ms >= 4000 ? ms / 10 : ms);
}"""


def find_chromium():
    names = [os.environ.get("SEALCAST_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, filter(None, names))), None)


def launch_options():
    return {"executable_path": find_chromium(), "args": _QUIET}


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(**launch_options())
        try:
            yield browser
        finally:
            browser.close()


def hurry(page):
    """From its next load, the page looks for news ten times as often. Requests keep their time limits."""
    page.add_init_script(_HURRY)
