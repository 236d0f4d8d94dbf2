"""Looks up, caches and pages the documents of one snapshot of a league."""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from sealcast.documents import rounds
from sealcast.documents.common import Json
from sealcast.documents.credential import logged_credential
from sealcast.documents.dashboard import Paging
from sealcast.documents.league import league_summary
from sealcast.errors import BadInput
from sealcast.history.findings import Verification
from sealcast.history.model import Entry, RoundHistory
from sealcast.history.predictions import league_predictions
from sealcast.paper.ranking.league import BASELINES, league_book
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import RoundState
from sealcast.scoring.board import Board, build_board
from sealcast.scoring.compare import compare
from sealcast.scoring.predictions import Predictions, category_name
from sealcast.scoring.report import agent_report
from sealcast.support.text import shorten
from sealcast.web.problems import NotFound

Item = TypeVar("Item")

PAGE_SIZE = 50
MAX_PAGE_SIZE = 1000
_CACHED_BOARDS = 8  # few, since a board of one window or category holds a copy of its predictions
# As pages and wallets show an address: 0x1234…abcd. search.js has the same pattern.
_SHORTENED_ADDRESS = re.compile(r"(0x[0-9a-f]*)(?:…|\.{2,})([0-9a-f]*)")


class LeagueView:
    """Its figures never change, so requests share it.

    `before` is the view that it replaces, whose table of predictions is reused if the league has not changed.
    """

    def __init__(self, verification: Verification, before: "LeagueView | None" = None) -> None:
        self.history = verification.history
        self.version = self.history.version
        self._labels, self.validity = verification.labels, verification.validity
        self.is_verified = verification.verified
        self.is_proven = verification.verified and verification.on_chain
        if before and before.version == self.version:
            self.table: Predictions = replace(before.table, as_of=self.history.time)
        else:
            self.table = league_predictions(self.history)
        self._whole = _with_document(build_board(self.table))
        self._narrowing = threading.Lock()
        self._narrowed = lru_cache(_CACHED_BOARDS)(self._narrow)
        self._ranked_entries = lru_cache(64)(lambda round_id: rounds.ranked_entries(self._past(round_id)))

    @cached_property
    def summary(self) -> Json:
        return league_summary(self.history, self._labels).to_json()

    def board(self, window: str = "all", category: str | None = None) -> Json:
        return self._scoped(window, category)[1]

    def page_of(self, ranking: Json, query: str, page: int, size: int) -> Json:
        """A ranking with one page of the agents that match `query`. They keep their ranks."""
        rows = ranking["agents"]
        if query.strip():
            matches = _matcher(query)
            rows = [row for row in rows if matches(self.search_texts.get(row["address"], row["name"]))]
        return ranking | paged("agents", rows, page, size)

    @cached_property
    def search_texts(self) -> dict[Address, str]:
        name_of = self.history.name_of
        return {
            agent: f"{name_of(agent)} {self.model_of(agent) or ''} {agent}".lower()
            for agent in self.history.records
        }

    def model_of(self, agent: Address) -> str | None:
        identity = self.history.identities.get(agent)
        return identity.model or None if identity else None

    def address_of(self, agent: str) -> Address:
        """`agent` is an address, or a name that only one agent has."""
        try:
            address = self.table.roster[self.table.find_agent(agent)].address
        except BadInput as error:
            raise NotFound(str(error)) from None
        assert address
        return address

    def best_match(self, query: str, besides: Address) -> Address:
        """Like `address_of`, but it also takes whatever the search finds just one other agent for."""
        try:
            return self.address_of(query)
        except NotFound:
            matches = _matcher(query)
            found = [agent for agent, text in self.search_texts.items() if matches(text) and agent != besides]
            if not found:
                raise
        if len(found) > 1:
            some = ", ".join(shorten(self.history.name_of(agent), 42) for agent in found[:3])
            raise BadInput(f"{len(found):,} agents match {shorten(query)!r}, such as {some}")
        return found[0]

    @cached_property
    def category_titles(self) -> dict[str, str]:
        """The board folds a category's name, so that NBA becomes nba. This is how it was written."""
        markets = (market for past in self.history.rounds.values() for market in past.round.markets)
        return {category_name(label): label for label in {m.category: 0 for m in markets} if label.strip()}

    def agent(self, agent: str, window: str = "all", category: str | None = None) -> Json:
        address = self.address_of(agent)
        report = agent_report(self._scoped(window, category)[0], address)
        credential = logged_credential(self.history, address)
        return report | {"credential": credential.to_json() if credential else None}

    def comparison(self, agent: str, rival: str, window: str = "all", category: str | None = None) -> Json:
        table = self._scoped(window, category)[0].table
        return compare(table, self.address_of(agent), self.address_of(rival))

    def agent_entries(self, agent: str, page: int, size: int) -> Json:
        address = self.address_of(agent)
        entered = [past for past in self.history.rounds.values() if address in past.entries][::-1]
        return paged(
            "entries",
            entered,
            page,
            size,
            lambda past: rounds.entry_summary(self.history, past, past.entries[address]).to_json(),
        )

    def round_list(self, page: int, size: int) -> Json:
        latest_first = list(self.history.rounds.values())[::-1]
        return paged("rounds", latest_first, page, size, self._round_summary)

    @cached_property
    def open_round(self) -> Json | None:
        """The open round that closes first."""
        history = self.history
        open_rounds = [
            past for past in history.rounds.values() if past.state(history.time) is RoundState.OPEN
        ]
        past = min(open_rounds, key=lambda past: past.round.schedule.commit_deadline, default=None)
        return self._round_summary(past) if past else None

    def round(self, round_id: int) -> Json:
        return rounds.round_detail(self.history, self._past(round_id), self.validity).to_json()

    def entries(self, round_id: int, page: int, size: int) -> Json:
        past, ranked = self._past(round_id), self._ranked_entries(round_id)
        return paged(
            "entries",
            ranked,
            page,
            size,
            lambda entry: rounds.entry_summary(self.history, past, entry).to_json(),
        )

    def find_entry(self, round_id: int, agent: str) -> tuple[RoundHistory, Entry]:
        past, address = self._past(round_id), self.address_of(agent)
        if address not in past.entries:
            raise NotFound(f"{address} did not enter round {round_id}")
        return past, past.entries[address]

    def book(self, agent: str) -> Json:
        """`agent` may also be a mechanical baseline's name."""
        owner = agent if agent in BASELINES else self.address_of(agent)
        return league_book(self.history, owner).model_dump(mode="json")

    def _past(self, round_id: int) -> RoundHistory:
        if round_id not in self.history.rounds:
            raise NotFound(f"this league has no round {round_id}")
        return self.history.rounds[round_id]

    def _round_summary(self, past: RoundHistory) -> Json:
        return rounds.round_summary(self.history, past, self.validity).to_json()

    def _scoped(self, window: str, category: str | None) -> tuple[Board, Json]:
        if window == "all" and not category:
            return self._whole
        with self._narrowing:  # one at a time, which bounds the memory
            return self._narrowed(window, category or None)

    def _narrow(self, window: str, category: str | None) -> tuple[Board, Json]:
        return _with_document(build_board(self.table, window, category))


def paged(
    key: str, items: Sequence[Item], page: int, size: int, show: Callable[[Item], Any] = lambda item: item
) -> Json:
    """One page under `key`, with the counts beside it. `show` runs on that page's items alone."""
    pages = max(1, -(-len(items) // size))
    if not 1 <= page <= pages:
        raise NotFound(f"there is no page {page}; the last is {pages}")
    shown = [show(item) for item in items[(page - 1) * size : page * size]]
    return {key: shown, **Paging(page=page, pages=pages, page_size=size, total=len(items)).to_json()}


def _matcher(query: str) -> Callable[[str], bool]:
    """Tests a search text, which is in lower case and ends with the address."""
    words = query.strip().lower()
    if shortened := _SHORTENED_ADDRESS.fullmatch(words):
        start, end = shortened.groups()
        return lambda text: text[-42:].startswith(start) and text.endswith(end)
    return lambda text: words in text


def _with_document(board: Board) -> tuple[Board, Json]:
    return board, board.to_dict()
