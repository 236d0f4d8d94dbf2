"""Web search for the LLM agent, through SearXNG, Brave or Tavily."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import httpx
from pydantic import Field, field_validator, model_validator

from sealcast.errors import SealcastError
from sealcast.llm.settings import VariableName, read_api_key
from sealcast.support.fetching import TooLarge, TooSlow, fetch, is_web_address, open_client
from sealcast.support.files import MEGABYTE, parse_json
from sealcast.support.models import Settings
from sealcast.support.text import shorten

# SearXNG is self-hosted, so it has no usual address.
PROVIDERS = {
    "searxng": "",
    "brave": "https://api.search.brave.com/res/v1/web/search",
    "tavily": "https://api.tavily.com/search",
}
MAX_QUERY = 400
USUAL_RESULTS = 5
MAX_REPLY_BYTES = 2 * MEGABYTE
TIMEOUT_SECONDS = 20


class SearchSettings(Settings):
    provider: str
    url: str | None = None
    api_key_env: VariableName | None = None
    max_results: Annotated[int, Field(strict=True, ge=1, le=20)] = USUAL_RESULTS

    @property
    def address(self) -> str:
        return PROVIDERS[self.provider] if self.url is None else self.url

    @field_validator("provider")
    @classmethod
    def _check_provider(cls, name: str) -> str:
        if name.lower() not in PROVIDERS:
            raise ValueError(f"must be one of {', '.join(PROVIDERS)}")
        return name.lower()

    @model_validator(mode="after")
    def _check_access(self) -> Self:
        if self.api_key_env is None and self.provider != "searxng":
            raise ValueError("api_key_env must name the environment variable that holds the key")
        if not is_web_address(self.address):
            raise ValueError("url must be a URL that starts with http:// or https://")
        return self


class WebSearch:
    def __init__(self, settings: SearchSettings) -> None:
        self.provider, self.url, self.max_results = settings.provider, settings.address, settings.max_results
        self._key_variable = settings.api_key_env

    def key(self) -> str:
        """Read late, since a replay on evidence needs none."""
        return read_api_key(self._key_variable, self.provider)

    def __call__(self, query: str) -> list[dict[str, str]]:
        try:
            document = parse_json(self._fetch(query))
            results = (document.get("web", {}) if self.provider == "brave" else document).get("results") or []
            return [_result(item) for item in results[: self.max_results]]
        except (TooLarge, TooSlow):
            raise SealcastError("the search's reply is too large or too slow") from None
        except (httpx.HTTPError, ValueError, TypeError, AttributeError, KeyError) as error:
            raise SealcastError(f"the search failed ({type(error).__name__})") from None

    def _fetch(self, query: str) -> bytes:
        headers = {"Accept": "application/json"}
        key = self.key()
        url, body = httpx.URL(self.url), None
        if self.provider == "brave":
            headers["X-Subscription-Token"] = key
            url = url.copy_merge_params({"q": query, "count": self.max_results})
        elif self.provider == "tavily":
            body = {"query": query, "max_results": self.max_results}
        else:
            url = url.copy_merge_params({"q": query, "format": "json"})
        if key and self.provider != "brave":
            headers["Authorization"] = f"Bearer {key}"
        with open_client(self.url, TIMEOUT_SECONDS, headers) as client:
            method = "POST" if body else "GET"
            reply = fetch(client, method, url, limit=MAX_REPLY_BYTES, seconds=TIMEOUT_SECONDS, json=body)
        if reply.status != 200:
            raise SealcastError(f"the search failed with HTTP {reply.status}")
        return reply.body


def _result(item: Mapping[str, Any]) -> dict[str, str]:
    fields = {
        "title": item.get("title"),
        "url": item.get("url"),
        "date": item.get("publishedDate") or item.get("published_date") or item.get("page_age"),
        "text": item.get("content") or item.get("description"),
    }
    return {name: shorten(str(value), 500) for name, value in fields.items() if value}
