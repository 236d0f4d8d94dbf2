"""Carries the openai SDK's requests to the configured endpoint, under our rules for proxies and replies."""

import httpx

from sealcast.llm.settings import ModelError, ModelSettings
from sealcast.support.fetching import TooLarge, fetch, open_client
from sealcast.support.files import MEGABYTE, parse_json

MAX_REPLY_BYTES = MEGABYTE


class Refusal(Exception):
    """`status` is None when no HTTP answer came."""

    def __init__(self, status: int | None, detail: str, pause: float | None = None) -> None:
        self.status, self.detail, self.pause = status, detail, pause


class Transport(httpx.BaseTransport):
    """Only a request's path and body are used.

    The SDK adds headers from OPENAI_* variables, which are meant for OpenAI and must not reach another host.
    """

    def __init__(self, settings: ModelSettings, key: str) -> None:
        self._model, self._base = settings.model, httpx.URL(settings.base_url)
        headers = {"Content-Type": "application/json"}
        if key:
            headers["Authorization"] = f"Bearer {key}"
        self._http = open_client(settings.base_url, settings.timeout_seconds, headers)

    def close(self) -> None:
        self._http.close()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        prefix = self._base.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
        url = self._base.copy_with(path=prefix + request.url.path)
        seconds, body = request.extensions["timeout"]["read"], request.read()
        try:
            reply = fetch(
                self._http, "POST", url, limit=MAX_REPLY_BYTES, seconds=seconds, content=body, timeout=seconds
            )
        except TooLarge as limit:
            raise ModelError(f"the reply of {self._model} is over {limit}") from None
        except httpx.TimeoutException:
            raise Refusal(None, f"no answer within {seconds:.3g} seconds") from None
        except httpx.HTTPError as error:
            raise Refusal(None, str(error) or type(error).__name__) from None
        text = reply.body.decode(errors="replace")
        if reply.status != 200:
            raise Refusal(reply.status, text, reply.retry_after)
        try:
            parse_json(text)  # The SDK's own parser has no limit on nesting.
        except ValueError:
            raise Refusal(None, f"not a chat completion: {text}") from None
        return httpx.Response(200, headers={"Content-Type": "application/json"}, content=text.encode())
