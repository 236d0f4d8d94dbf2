"""Finds an entry's reasoning, which is off chain, and checks it against the sealed hash."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx

from sealcast.documents.rounds import Reasoning
from sealcast.errors import BadInput, SealcastError
from sealcast.history.model import Entry
from sealcast.protocol.envelope import MAX_REASONING
from sealcast.protocol.primitives import ZERO_HASH, Address, to_hex
from sealcast.protocol.signing import text_hash
from sealcast.support.fetching import Connect, TooLarge, fetch, open_client
from sealcast.support.files import parse_json, read_bytes

# Is given a round's id and an agent, and returns the reasoning or raises.
OwnRelayer = Callable[[int, Address], str]

_TIMEOUT = 3
# JSON can spend six bytes on a character.
_MAX_REPLY = 7 * MAX_REASONING
_MAX_WAITING = 8
_REST_AFTER_FAILURE = 30


class ReasoningSource:
    """Looks in a folder of files named by their hashes, and then asks a relayer. Neither is trusted."""

    def __init__(
        self,
        folder: Path | None,
        relayer: str | None,
        own: OwnRelayer | None = None,
        connect: Connect = open_client,
    ) -> None:
        self._connect = connect
        self._folder, self._relayer, self._own = folder, relayer, own
        # A slow relayer may hold only so many of the server's threads.
        self._slots = threading.Semaphore(_MAX_WAITING)
        self._client: httpx.Client | None = None
        self._ask_again_at = 0.0

    def find(self, round_id: int, entry: Entry) -> Reasoning:
        if entry.opening is None:
            return Reasoning(status="sealed")
        if (wanted := entry.opening.reasoning_hash) == ZERO_HASH:
            return Reasoning(status="none")
        text = self._read(wanted)
        if text is None and self._own:
            with suppress(SealcastError):
                text = self._own(round_id, entry.agent)
        elif text is None and self._relayer and time.monotonic() >= self._ask_again_at:
            text = self._fetch(f"{self._relayer}/v1/rounds/{round_id}/entries/{entry.agent}/reasoning")
        if text is None:
            return Reasoning(status="unavailable")
        if text_hash(text) != wanted:
            return Reasoning(status="altered")
        return Reasoning(status="matches", text=text)

    def close(self) -> None:
        if self._client:
            self._client.close()
            self._client = None

    def _read(self, wanted: bytes) -> str | None:
        if self._folder is None:
            return None
        try:
            return read_bytes(self._folder / to_hex(wanted), MAX_REASONING).decode(errors="replace")
        except BadInput:
            return None

    def _fetch(self, url: str) -> str | None:
        if not self._slots.acquire(blocking=False):
            return None
        try:
            self._client = self._client or self._connect(url, _TIMEOUT)
            reply = fetch(self._client, "GET", url, limit=_MAX_REPLY, seconds=2 * _TIMEOUT)
            text = parse_json(reply.body)["reasoning"]
        except httpx.HTTPError:
            self._ask_again_at = time.monotonic() + _REST_AFTER_FAILURE
            return None
        except (TooLarge, ValueError, KeyError, TypeError):
            return None
        finally:
            self._slots.release()
        return text if isinstance(text, str) else None
