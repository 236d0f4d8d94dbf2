"""Posts a request to a model's endpoint, and reads its reply, whether that comes whole or streamed."""

import json
import time
from collections.abc import Iterable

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


class Refusal(Exception):
    """`status` is None when no HTTP answer came."""

    def __init__(self, status: int | None, detail: str, pause: float | None = None) -> None:
        self.status, self.detail, self.pause = status, detail, pause


class Transport:
    def __init__(self, settings: ModelSettings, key: str) -> None:
        base = httpx.URL(settings.base_url)
        prefix = base.path.rstrip("/").removesuffix(CHAT).removesuffix(RESPONSES)
        self._urls = {route: base.copy_with(path=prefix + route) for route in (CHAT, RESPONSES)}
        self._model = settings.model
        headers = {"Content-Type": "application/json"}
        if key:
            headers["Authorization"] = f"Bearer {key}"
        self._http = open_client(settings.base_url, settings.timeout_seconds, headers)

    def close(self) -> None:
        self._http.close()

    def post(self, route: str, body: bytes, seconds: float) -> str:
        """The reply's JSON. That of a streamed reply is as if it had come whole."""
        give_up = time.monotonic() + seconds
        try:
            with self._http.stream("POST", self._urls[route], content=body, timeout=seconds) as response:
                is_taken = response.status_code == 200
                if is_taken and "event-stream" in response.headers.get("Content-Type", "").lower():
                    stream = ChatStream() if route == CHAT else ResponsesStream()
                    return _read_stream(stream, pieces_of(response, MAX_STREAM_BYTES, give_up))
                text = b"".join(pieces_of(response, MAX_REPLY_BYTES, give_up)).decode(errors="replace")
        except TooLarge as limit:
            raise ModelError(f"the reply of {self._model} is over {limit}") from None
        except httpx.TimeoutException:
            raise Refusal(None, f"no answer within {seconds:.3g} seconds") from None
        except httpx.HTTPError as error:
            raise Refusal(None, str(error) or type(error).__name__) from None
        if not is_taken:
            raise Refusal(response.status_code, text, pause_asked(response))
        return text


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
