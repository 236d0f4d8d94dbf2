"""Web search for the LLM agent, through SearXNG, Brave or Tavily."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx

from sealcast.errors import BadInput, SealcastError
from sealcast.llm.settings import read_api_key
from sealcast.support.fetching import TooLarge, TooSlow, check_urls, fetch, open_client
from sealcast.support.files import MEGABYTE, parse_json
from sealcast.support.text import shorten

# SearXNG is self-hosted, so it has no usual address.
PROVIDERS = {
    "searxng": "",
    "brave": "https://api.search.brave.com/res/v1/web/search",
    "tavily": "https://api.tavily.com/search",
}
MAX_QUERY = 400
MAX_REPLY_BYTES = 2 * MEGABYTE
TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class WebSearch:
    provider: str
    url: str
    max_results: int
    key: str = field(repr=False)

    @classmethod
    def from_table(cls, table: Mapping[str, Any], place: str) -> "WebSearch":
        for name in table.keys() - {"provider", "url", "api_key_env", "max_results"}:
            raise BadInput(
                f"{place}: unknown setting {name!r}; use provider, url, api_key_env or max_results"
            )
        provider, variable, most = (
            table.get("provider"),
            table.get("api_key_env"),
            table.get("max_results", 5),
        )
        if not isinstance(provider, str) or (provider := provider.lower()) not in PROVIDERS:
            raise BadInput(f"{place}: provider must be one of {', '.join(PROVIDERS)}")
        if type(most) is not int or not 1 <= most <= 20:
            raise BadInput(f"{place}: max_results must be a whole number from 1 to 20")
        is_name = isinstance(variable, str) and variable.isidentifier() and variable.isupper()
        if not is_name and (variable is not None or provider != "searxng"):
            raise BadInput(f"{place}: api_key_env must name the environment variable that holds the key")
        key = read_api_key(variable, provider)
        url = check_urls(str(table.get("url", PROVIDERS[provider])), f"{place}: url")[0]
        return cls(provider, url, most, key)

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
        url, body = httpx.URL(self.url), None
        if self.provider == "brave":
            headers["X-Subscription-Token"] = self.key
            url = url.copy_merge_params({"q": query, "count": self.max_results})
        elif self.provider == "tavily":
            body = {"query": query, "max_results": self.max_results}
        else:
            url = url.copy_merge_params({"q": query, "format": "json"})
        if self.key and self.provider != "brave":
            headers["Authorization"] = f"Bearer {self.key}"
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
