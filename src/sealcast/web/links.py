"""Where each page lives: on the server, and as a file of the static site."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlencode

from sealcast.paper.accounts.documents import PATH as PAPER_API
from sealcast.paper.ranking import DEFAULT_WINDOW

API = "/api/v1"
PATHS = {
    "board": "/",
    # A team's league has a front page of its own, and its board is at /leaderboard.
    "front": "/",
    "leaderboard": "/leaderboard",
    "standings": "/standings",
    "season": "/seasons/{season}",
    "all_asked": "/asked",
    "asked": "/asked/{question}",
    "agent": "/agents/{agent}",
    "badge": "/agents/{agent}/badge.svg",
    "questions": "/questions",
    "question": "/questions/{question}",
    "rounds": "/rounds",
    "round": "/rounds/{round}",
    "entry": "/rounds/{round}/entries/{agent}",
    "verification": "/verification",
    "books": "/paper",
    "book": "/paper/books/{agent}",
    "runs": "/paper/runs",
    "run": "/paper/runs/{run}",
    "accounts": "/paper/accounts",
    "account": "/paper/accounts/{address}",
    "join": "/join",
    "bots": "/bots",
    "organise": "/organise",
    "reminders": "/reminders",
    "mine": "/mine",
    "api": "/api",
    "api.schema": "/openapi.json",
    "api.status": f"{API}/status",
    "api.league": f"{API}/league",
    "api.board": f"{API}/board",
    "api.standings": f"{API}/standings",
    "api.agent": f"{API}/agents/{{agent}}",
    "api.comparison": f"{API}/agents/{{agent}}/compare/{{rival}}",
    "api.agent_entries": f"{API}/agents/{{agent}}/entries",
    "api.name": f"{API}/names",
    "api.questions": f"{API}/questions",
    "api.question": f"{API}/questions/{{question}}",
    "api.rounds": f"{API}/rounds",
    "api.round": f"{API}/rounds/{{round}}",
    "api.entries": f"{API}/rounds/{{round}}/entries",
    "api.entry": f"{API}/rounds/{{round}}/entries/{{agent}}",
    "api.verification": f"{API}/verification",
    "api.bundle": f"{API}/bundle",
    "api.accounts": f"{PAPER_API}/board",
    "api.account": f"{PAPER_API}/accounts/{{address}}",
    "api.books": f"{API}/paper/books",
    "api.book": f"{API}/paper/books/{{agent}}",
    "api.runs": f"{API}/paper/runs",
    "api.run": f"{API}/paper/runs/{{run}}",
    "api.record": f"{API}/paper/runs/{{run}}/record",
}

_ADDRESS = "0x[0-9a-fA-F]{40}"

Parameters = Mapping[str, object]


def agent_key(agent: Mapping[str, Any]) -> str:
    """What names an agent in a link. In a table it may have no address, and any text for a name."""
    known_as: str = agent["address"] or agent["name"]
    return known_as if re.fullmatch(_ADDRESS, known_as) else _slug(known_as)


def essentials(page: str, parameters: Parameters) -> dict[str, str]:
    """The parameters, sorted and without defaults, so that each page has a single address."""
    defaults = {
        "page": "1",
        "window": DEFAULT_WINDOW if page.endswith(("book", "books", "account", "accounts")) else "all",
    }
    given = {key: str(value) for key, value in sorted(parameters.items()) if value not in (None, "")}
    return {key: value for key, value in given.items() if defaults.get(key) != value}


def server_path(page: str, parameters: Parameters) -> str:
    query = essentials(page, parameters)
    path = re.sub(r"\{(\w+)\}", lambda slot: quote(query.pop(slot[1]), safe=""), PATHS[page])
    return f"{path}?{urlencode(query)}" if query else path


def file_name(page: str, parameters: Parameters) -> str:
    """One flat folder, so that links work from any page, on any host or from disk."""
    query = essentials(page, parameters)
    slots = [query.pop(slot) for slot in re.findall(r"\{(\w+)\}", PATHS[page])]
    parts = [page, *map(_slug, slots), *(f"{key}-{_slug(value)}" for key, value in query.items())]
    return "-".join(parts) + (".svg" if page == "badge" else ".html")


def record_name(run: str) -> str:
    """What a visitor's download of a run is called."""
    return f"run-{run}.json"


def _slug(text: str) -> str:
    """A category is anybody's text, so it never reaches a file's name as it is."""
    if re.fullmatch(f"[0-9a-z]{{1,42}}|{_ADDRESS}", text):
        return text.lower()
    letters = re.sub(r"[^0-9a-z]+", "_", text.lower())[:24]
    return f"{letters}_{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:12]}"
