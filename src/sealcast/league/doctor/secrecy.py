"""Takes secrets out of a report. Its own words name only hosts, but a service may echo what it was sent."""

import os
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote, urlsplit

from sealcast.chain.keys import KEY_VARIABLE
from sealcast.league.config import LeagueConfig
from sealcast.league.config_sections import WEBHOOK_VARIABLE
from sealcast.league.members import DATABASE_VARIABLE

HIDDEN = "[hidden]"
# Shorter pieces of an address are ordinary words, such as "v2", unless they stand where a password does.
_SHORTEST, _SHORTEST_PASSWORD, _SHORTEST_IN_HOST = 8, 4, 16


class Secrets:
    def __init__(self, config: LeagueConfig, more_urls: Iterable[str]) -> None:
        urls = [*config.chain.rpc, *config.witness.named_nodes, *config.drand.urls, *config.polymarket.urls]
        urls += [*config.reminders.channels, config.reminders.email, config.alerts.webhook, *more_urls]
        urls += [config.service.url, *map(os.environ.get, (WEBHOOK_VARIABLE, DATABASE_VARIABLE))]
        urls += [os.environ.get(KEY_VARIABLE, "").strip().removeprefix("0x")]  # It reads as one long path.
        found = {form for url in urls if url for each in _pieces(url) for form in (each, unquote(each))}
        self._longest_first = sorted(found, key=len, reverse=True)

    def hidden_in(self, text: str) -> str:
        for secret in self._longest_first:
            # A message that was shortened may end in the first part of one.
            starts = (secret[:size] for size in range(len(secret) - 1, _SHORTEST_PASSWORD - 1, -1))
            forms = [secret, *(start + "…" for start in starts)] if "…" in text else [secret]
            text = re.sub("|".join(map(re.escape, forms)), HIDDEN, text, flags=re.IGNORECASE)
        return text


def _pieces(url: str) -> Iterator[str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        yield url
        return
    user, _, host = parts.netloc.rpartition("@")
    passwords = [*user.split(":"), *(pair.rpartition("=")[2] for pair in parts.query.split("&"))]
    yield from (each for each in (*passwords, parts.path, parts.fragment) if len(each) >= _SHORTEST_PASSWORD)
    yield from (
        each
        for each in parts.path.split("/")
        if len(each) >= (_SHORTEST if each.isalpha() else _SHORTEST_PASSWORD)
    )
    # Some providers put a key in the host's name, and apprise puts one in its place.
    labels = host.split(".")[:-2] if parts.scheme in ("http", "https") else [host]
    yield from (each for each in labels if len(each) >= _SHORTEST_IN_HOST and re.search(r"\d", each))
