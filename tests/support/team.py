"""A members-only league that a test hosts in its own process, on a clock that jumps."""

import re
import time
from contextlib import ExitStack, contextmanager
from html import unescape
from pathlib import Path

import httpx

from sealcast.agents.entry.sign_in import SignIn
from sealcast.league.folder import read_folder
from sealcast.league.hosted import hosted_league
from sealcast.league.invitations import Invitation
from sealcast.support.service import listen
from sealcast.support.times import DAY
from tests.support.cli import sealcast
from tests.support.league import address, key_of


class Team:
    def __init__(self, folder, *flags, settings=""):
        self.folder, self.ahead, self.port, self._clients = Path(folder), 0, 0, ExitStack()
        made = sealcast("init", folder, *flags)
        assert made.code == 0, made.err
        with (self.folder / "league.toml").open("a") as config:
            config.write(settings)

    @contextmanager
    def running(self):
        with listen(port=self.port) as listener, self._clients:
            self.port = listener.getsockname()[1]
            with hosted_league(read_folder(self.folder), listener, clock=self.now) as self.league:
                self.url, self.members = self.league.ready.url, self.league.members
                yield self

    def now(self):
        return time.time() + self.ahead

    def travel_to(self, when):
        self.ahead = max(self.ahead, when - time.time() + 1)
        self.league.catch_up()

    def code(self, purpose="member", **more):
        return self.members.invite(Invitation(purpose, int(self.now()) + DAY, **more), "A test")

    def link(self, purpose="member", **more):
        return f"{self.url}/join#invitation={self.code(purpose, **more)}"

    def client(self, name=None):
        """It signs in with that name's key when it is asked to. With no name it is a stranger."""
        auth = name and SignIn(lambda: key_of(name))
        client = httpx.Client(base_url=self.url, auth=auth, trust_env=False, timeout=60)
        self._clients.callback(client.close)
        return client

    def joined(self, name, purpose="member", **more):
        asked = {"agent": address(name), "invitation": self.code(purpose, **more), "name": name.title()}
        self.client().post("/v1/members", json=asked).raise_for_status()
        return self.client(name)


def submit(client, path, action, **fields):
    """Posts one of a page's forms, with the token that the page gives."""
    token = re.search(r'name="token" value="(\w+)"', client.get(path).text)[1]
    return client.post(path, data={"token": token, "action": action, **fields}, follow_redirects=True)


def words(response):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", response.text)).split())
