"""Posts a request to a model's endpoint, and reads its reply, whether that comes whole or streamed."""

import json
import re
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

import httpx

from sealcast.llm.apis import MALFORMED
from sealcast.llm.settings import ModelError, ModelSettings
from sealcast.llm.streams import ChatStream, ResponsesStream, Stream, StreamFailed
from sealcast.support.fetching import TooLarge, open_client, pause_asked, pieces_of
from sealcast.support.files import MEGABYTE

CHAT, RESPONSES = "/chat/completions", "/responses"
MAX_REPLY_BYTES = MEGABYTE
# A stream wraps each token in some 300 bytes.
MAX_STREAM_BYTES = 64 * MEGABYTE
# For each request httpx looks at every connection of its client, so hundreds are spread over many clients.
_CONNECTIONS_A_CLIENT = 8
# Gemini gives its wait as a field of the error, and OpenAI, Groq and Azure as words in its message.
_SPAN = r"([0-9]{1,9}(?:\.[0-9]{1,12})?) ?(ms|milli|s|m|h)"
_WAITS = [
    re.compile(rf"{words}((?:{_SPAN}[a-z]{{0,7}} ?){{1,3}})", re.IGNORECASE)
    for words in (r'retry_?delay\\?"\s?:\s?\\?"', r"(?:try again|retry) (?:in|after) ")
]
_UNIT_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}


class Refusal(Exception):
    """`status` is None when no HTTP answer came."""

    def __init__(self, status: int | None, detail: str, pause: float | None = None) -> None:
        self.status, self.detail, self.pause = status, detail, pause


class NoAnswerInTime(Refusal):
    def __init__(self, seconds: float) -> None:
        super().__init__(None, f"no answer within {seconds:.3g} seconds")


class Transport:
    def __init__(self, settings: ModelSettings, key: str) -> None:
        base = httpx.URL(settings.base_url)
        prefix = base.path.rstrip("/").removesuffix(CHAT).removesuffix(RESPONSES)
        self._urls = {route: base.copy_with(path=prefix + route) for route in (CHAT, RESPONSES)}
        self._model = settings.model
        headers = {"Content-Type": "application/json"}
        if key:
            headers["Authorization"] = f"Bearer {key}"
        self._open = partial(open_client, settings.base_url, settings.timeout_seconds, headers)
        self._in_use = Counter({self._open(): 0})
        self._lock = threading.Lock()

    def close(self) -> None:
        for client in list(self._in_use):
            client.close()

    def post(self, route: str, body: bytes, seconds: float) -> str:
        """The reply's JSON. That of a streamed reply is as if it had come whole."""
        give_up = time.monotonic() + seconds
        try:
            with (
                self._client() as http,
                http.stream("POST", self._urls[route], content=body, timeout=seconds) as response,
            ):
                is_taken = response.status_code == 200
                if is_taken and "event-stream" in response.headers.get("Content-Type", "").lower():
                    stream = ChatStream() if route == CHAT else ResponsesStream()
                    return _read_stream(stream, pieces_of(response, MAX_STREAM_BYTES, give_up))
                text = b"".join(pieces_of(response, MAX_REPLY_BYTES, give_up)).decode(errors="replace")
        except TooLarge as limit:
            raise ModelError(f"the reply of {self._model} is over {limit}") from None
        except httpx.TimeoutException:
            raise NoAnswerInTime(seconds) from None
        except httpx.HTTPError as error:
            raise Refusal(None, str(error) or type(error).__name__) from None
        if not is_taken:
            raise Refusal(response.status_code, text, pause_in(text) or pause_asked(response))
        return text

    @contextmanager
    def _client(self) -> Iterator[httpx.Client]:
        with self._lock:
            with_room = (each for each, count in self._in_use.items() if count < _CONNECTIONS_A_CLIENT)
            client = next(with_room, None) or self._open()
            self._in_use[client] += 1
        try:
            yield client
        finally:
            with self._lock:
                self._in_use[client] -= 1


def pause_in(error: str) -> float | None:
    """The seconds that an error's body asks us to wait. Of a rounded and an exact figure, the longer."""
    spans = (found[1].lower() for pattern in _WAITS if (found := pattern.search(error)))
    waits = (sum(float(n) * _UNIT_SECONDS[unit] for n, unit in re.findall(_SPAN, span)) for span in spans)
    return max(waits, default=None)


def _read_stream(stream: Stream, pieces: Iterable[bytes]) -> str:
    try:
        for piece in pieces:
            stream.feed(piece)
            if stream.has_ended:
                break
        whole = json.dumps(stream.finish(), ensure_ascii=False).encode(errors="replace")
    except StreamFailed as failure:
        raise Refusal(None, str(failure)) from None
    except MALFORMED:
        raise Refusal(None, "the streamed reply is malformed") from None
    if len(whole) > MAX_REPLY_BYTES:
        raise TooLarge(MAX_REPLY_BYTES)
    return whole.decode()
