"""Real Chromium, from PATH or $SEALCAST_CHROMIUM."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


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
