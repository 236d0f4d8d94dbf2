"""Keeps every finished call on disk, so that no run pays for one twice."""

import hashlib
import itertools
import json
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from sealcast.llm.adjustments import Adjustment
from sealcast.llm.budget import Budget, Charge
from sealcast.llm.client import Call, ChatClient, Conversation
from sealcast.llm.conversation import ChatReply, Json, Tool, ToolCall
from sealcast.support.database import open_database

CALLS_NAME = "calls.sqlite"
_MIGRATIONS = [
    ["CREATE TABLE calls (key TEXT PRIMARY KEY, saved_at BIGINT NOT NULL, document TEXT NOT NULL)"]
]
_ROWS_A_WRITE = 300
# The settings that shape a reply. Limits, prices and timeouts do not, so they can change between runs.
_SHAPING = {"base_url", "model", "api", "temperature", "reasoning_effort", "max_reply_tokens", "extra_body"}


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class CallStore:
    """JSON documents by key, in an SQLite file or, with no path, in memory. Threads may share one."""

    def __init__(self, path: Path | None) -> None:
        self.path, self._database = path, open_database(path)
        # A write then outlasts a kill without waiting for the disk, while further replies would pile up.
        self._database.run("PRAGMA synchronous = NORMAL")
        self._database.migrate("calls", _MIGRATIONS)
        self._turns: dict[str, threading.Lock] = {}
        self._unsaved: dict[str, str] = {}
        self._saving, self._reading = threading.Lock(), threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def get(self, key: str) -> Any:
        """None if there is none."""
        if (text := self._unsaved.get(key)) is not None:
            return json.loads(text)
        with self._reading:  # so that a write never queues behind hundreds of reads
            rows = self._database.run("SELECT document FROM calls WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def put(self, key: str, document: object) -> None:
        """Replies come in hundreds, so if another thread is writing, its next write takes this too."""
        self._unsaved[key] = json.dumps(document)
        while self._unsaved and self._saving.acquire(blocking=False):
            try:
                self._save(list(self._unsaved.copy().items())[:_ROWS_A_WRITE])
            finally:
                self._saving.release()

    def _save(self, texts: Sequence[tuple[str, str]]) -> None:
        if texts:
            marks = ", ".join([f"(?, {int(time.time())}, ?)"] * len(texts))
            self._database.run(f"INSERT OR REPLACE INTO calls VALUES {marks}", *itertools.chain(*texts))
        for key, text in texts:
            if self._unsaved.get(key) is text:
                del self._unsaved[key]

    def remember(self, key: str, fetch: Callable[[], Any]) -> Any:
        with self.turn(key):
            if (document := self.get(key)) is None:
                self.put(key, document := fetch())
            return document

    @contextmanager
    def turn(self, key: str) -> Iterator[None]:
        """A thread that wants what another is fetching waits for it."""
        with self._turns.setdefault(key, threading.Lock()):
            yield

    def forget(self, key: str) -> None:
        self._database.run("DELETE FROM calls WHERE key = ?", key)

    def forget_older(self, seconds: float) -> None:
        self._database.run("DELETE FROM calls WHERE saved_at <= ?", time.time() - seconds)

    def clear(self) -> None:
        self._database.run("DELETE FROM calls")

    def hold(self) -> bool:
        """Takes it for this process, unless another has."""
        return self._database.hold("calls")


class NotStored(Exception):
    """A conversation that may not pay has come to a request that would."""

    def __init__(self, prompt_tokens: int) -> None:
        self.prompt_tokens = prompt_tokens


class StoredModel:
    """A chat model for one conversation, which asks the endpoint only for what the store lacks.

    `draw` tells apart conversations that are the same on purpose, such as samples. With no `budget` it
    raises `NotStored` in place of asking.
    """

    def __init__(self, client: ChatClient, store: CallStore, draw: object, budget: Budget | None) -> None:
        self._client, self._store, self._budget = client, store, budget
        self._identity = (client.settings.model_dump(include=_SHAPING), draw)
        self.calls: dict[str, Call] = {}  # by key, in order
        self.messages: Sequence[Json] = ()  # so far, even if it has failed

    def complete(
        self,
        messages: Sequence[Json],
        *,
        tools: Sequence[Tool] = (),
        schema: Json | None = None,
        may_call: bool = True,
    ) -> ChatReply:
        self.messages = messages
        offered = [(tool.name, tool.description, tool.parameters) for tool in tools]
        key = key_of(self._identity, messages, offered, schema, may_call)

        def keep(call: Call) -> None:
            self._store.put(key, asdict(call))
            self.calls[key] = call

        if self._budget is None:
            call = self._stored(key)
            if call is None or self._client.needs_more_room(call):
                raise NotStored(len(json.dumps([messages, offered, schema])) // 4)
            return call.reply
        with self._store.turn(key):
            conversation = Conversation(messages, tools, schema, may_call)
            return self._client.call(conversation, self._budget, self._stored(key), keep).reply

    def _stored(self, key: str) -> Call | None:
        if (document := self._store.get(key)) is None:
            return None
        tool_calls = tuple(ToolCall(**each) for each in document["reply"]["tool_calls"])
        parts = {
            "reply": ChatReply(**document["reply"] | {"tool_calls": tool_calls}),
            "charge": Charge(**document["charge"]),
            "adjustments": tuple(map(Adjustment, document["adjustments"])),
        }
        self.calls[key] = Call(**document | parts)
        return self.calls[key]
