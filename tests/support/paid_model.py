"""A model that remembers what it was paid for, and a command that is interrupted while it asks."""

import json
import sqlite3
import subprocess
import sys
import threading
import zlib
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.chat_server import ChatServer, completion, error
from tests.support.waiting import GIVE_UP_SECONDS, eventually

COST = 0.01


def asked(request):
    return request["messages"][1]["content"]


class PaidModel(ChatServer):
    """Its answer depends on the prompt alone. Past `most` replies, requests wait until `go_on`."""

    def __init__(self, most=None):
        super().__init__(self._reply)
        self.paid, self.waiting, self.most = [], [], most
        self.refuse = lambda request: None
        self._released, self._counting = threading.Event(), threading.Lock()
        self._pays_waiting = False

    def go_on(self, *, pays_waiting):
        self.most, self._pays_waiting = None, pays_waiting
        self._released.set()

    def write_config(self, *names, settings=""):
        tables = "".join(f'[models.{name}]\nmodel = "{name}"\n' for name in names)
        Path("models.toml").write_text(f'[defaults]\nbase_url = "{self.url}"\n{settings}\n{tables}')

    def _reply(self, request):
        if refusal := self.refuse(request):
            return refusal
        if self.has_caller_gone():  # It was on its way at a kill, and may be read after `go_on`.
            return error(500, "its caller has gone")
        call = (request["model"], asked(request))
        with self._counting:
            must_wait = self.most is not None and len(self.paid) >= self.most
            (self.waiting if must_wait else self.paid).append(call)
        if must_wait:
            self._released.wait(GIVE_UP_SECONDS)
            if not self._pays_waiting:
                return error(500, "its caller has gone")
            self.paid.append(call)
        answer = {"reasoning": "so", "probability": zlib.crc32(repr(call).encode()) % 100 / 100}
        return completion({"content": json.dumps(answer)}, cost=COST)


def stored_replies(path):
    try:
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as store:
            return store.execute("SELECT COUNT(*) FROM calls WHERE document LIKE '%charge%'").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


@contextmanager
def half_way(model, store, *words):
    """Yields the command's process once the model has given its `most` replies, and keeps others waiting."""
    command = [sys.executable, "-m", "sealcast", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            eventually(lambda: model.waiting and stored_replies(store) == model.most)
            yield process
        finally:
            process.kill()
