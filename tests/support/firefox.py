"""Real Firefox, from PATH or $SEALCAST_FIREFOX, driven by WebDriver BiDi. Playwright needs its own build."""

import itertools
import json
import os
import shutil
import subprocess
from contextlib import contextmanager, suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support.waiting import eventually

ENTER = "\ue007"

# Remote control turns off most of Firefox's own traffic, and these the rest.
_QUIET = {
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "network.proxy.type": 0,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.download.folderList": 2,
}


def find_firefox():
    names = [os.environ.get("SEALCAST_FIREFOX"), "firefox-esr", "firefox"]
    return next(filter(None, map(shutil.which, filter(None, names))), None)


class Firefox:
    """One tab. `errors` has what its scripts threw."""

    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, itertools.count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self._tab = self.send("browsingContext.getTree")["contexts"][0]["context"]
        self.send("browsingContext.setViewport", context=self._tab, viewport={"width": 390, "height": 720})

    def send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(120))).get("id") != number:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def goto(self, url):
        self.send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def read(self, selector, attribute="innerText"):
        return self._evaluate(f"document.querySelector({selector!r})?.{attribute}").get("value")

    def wait_for(self, selector, text, attribute="innerText"):
        with suppress(AssertionError):
            eventually(lambda: text in (self.read(selector, attribute) or ""))
        assert text in (self.read(selector, attribute) or "")

    def click(self, selector):
        origin = {"type": "element", "element": self._element(selector)}
        steps = [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}]
        steps += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", steps)

    def type(self, selector, keys):
        """In place of what is in the box."""
        self._element(selector, then="focus()")
        self.read(selector, "select()")
        self._perform("key", [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")])

    def choose_file(self, selector, path):
        self.send("input.setFiles", context=self._tab, element=self._element(selector), files=[str(path)])

    def _element(self, selector, then="scrollIntoView({block: 'center'})"):
        eventually(lambda: self.read(selector, "checkVisibility()"))
        self.read(selector, then)
        return {"sharedId": self._evaluate(f"document.querySelector({selector!r})")["sharedId"]}

    def _perform(self, device, steps):
        actions = [{"type": device, "id": device, "actions": steps}]
        self.send("input.performActions", context=self._tab, actions=actions)

    def _evaluate(self, expression):
        target = {"context": self._tab}
        return self.send("script.evaluate", expression=expression, target=target, awaitPromise=True)["result"]


@contextmanager
def firefox(profile):
    """Downloads go to the profile's folder too."""
    profile.mkdir(exist_ok=True)
    settings = _QUIET | {"browser.download.dir": str(profile)}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in settings.items())
    (profile / "user.js").write_text("".join(lines))
    (address := profile / "WebDriverBiDiServer.json").unlink(missing_ok=True)
    command = [find_firefox(), "--headless", "--no-remote", "--remote-debugging-port=0", "--profile", profile]
    environment = os.environ | {"HOME": str(profile), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with subprocess.Popen([*command, "about:blank"], env=environment) as process:
        try:
            port = json.loads(eventually(lambda: address.exists() and address.read_text()))["ws_port"]
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None) as socket:
                yield (browser := Firefox(socket))
                with suppress(ConnectionClosed):
                    browser.send("browser.close")
            process.wait(60)
        finally:
            process.kill()
    assert browser.errors == []
