"""One league at one block as JSON-ready documents, from the functions that the command line prints."""

import threading
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from sealcast.errors import BadInput
from sealcast.history.findings import Verification
from sealcast.history.model import Entry, History, RoundHistory
from sealcast.history.predictions import league_predictions
from sealcast.paper.ranking.league import BASELINES, league_book
from sealcast.protocol.primitives import ZERO_ADDRESS, Address, keccak
from sealcast.protocol.types import RoundState
from sealcast.scoring.board import Board, build_board
from sealcast.scoring.compare import compare
from sealcast.scoring.predictions import Predictions
from sealcast.scoring.report import agent_report
from sealcast.support.times import time_text
from sealcast.web import rounds
from sealcast.web.credential import credential_document
from sealcast.web.paging import paged
from sealcast.web.problems import NotFound

Document = dict[str, Any]

# A narrowed board holds a copy of its predictions.
_CACHED_BOARDS = 8


def version_of(history: History) -> str:
    """Changes with each log of the league, and when the clock closes or voids a round."""
    states = [past.state(history.time) for past in history.rounds.values()]
    return keccak(repr((history.journal, history.publisher_journal, states)).encode())[:8].hex()


class LeagueView:
    """Its figures never change, so requests share it. `before` lends what is still true."""

    def __init__(self, verification: Verification, before: "LeagueView | None" = None) -> None:
        self.history = verification.history
        self.version = version_of(self.history)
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
    def summary(self) -> Document:
        history, terms = self.history, self.history.league.terms
        return {
            "id": history.league.id,
            "name": terms.name,
            "kind": terms.kind.name.lower(),
            "labels": list(self._labels),
            "rules": terms.rules,
            "chain_id": history.domain.chain_id,
            "arena": history.domain.contract,
            "operator": history.league.operator,
            "resolver": terms.resolver,
            "publisher": None if terms.publisher == ZERO_ADDRESS else terms.publisher,
            "agents": len(history.records),
            "rounds": len(history.rounds),
            "block": history.block,
            "as_of": time_text(history.time),
        }

    def board(self, window: str = "all", category: str | None = None) -> Document:
        return self._scoped(window, category)[1]

    def page_of(self, ranking: Document, query: str, page: int, size: int) -> Document:
        """A ranking with one page of the agents that match `query`. They keep their ranks."""
        rows = ranking["agents"]
        if words := query.strip().lower():
            rows = [row for row in rows if words in self.search_texts.get(row["address"], row["name"])]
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

    def agent(self, agent: str, window: str = "all", category: str | None = None) -> Document:
        address = self.address_of(agent)
        report = agent_report(self._scoped(window, category)[0], address)
        return report | {"credential": credential_document(self.history, address)}

    def comparison(
        self, agent: str, rival: str, window: str = "all", category: str | None = None
    ) -> Document:
        table = self._scoped(window, category)[0].table
        return compare(table, self.address_of(agent), self.address_of(rival))

    def agent_entries(self, agent: str, page: int, size: int) -> Document:
        address = self.address_of(agent)
        entered = [past for past in self.history.rounds.values() if address in past.entries][::-1]
        return paged(
            "entries",
            entered,
            page,
            size,
            lambda past: rounds.entry_summary(self.history, past, past.entries[address]),
        )

    def round_list(self, page: int, size: int) -> Document:
        return paged(
            "rounds",
            list(self.history.rounds.values())[::-1],
            page,
            size,
            lambda past: rounds.round_summary(self.history, past) | self._grade(past),
        )

    @cached_property
    def open_round(self) -> Document | None:
        """Of those that take entries, the first to close."""
        history = self.history
        open_rounds = [
            past for past in history.rounds.values() if past.state(history.time) is RoundState.OPEN
        ]
        past = min(open_rounds, key=lambda past: past.round.schedule.commit_deadline, default=None)
        return rounds.round_summary(history, past) if past else None

    def round(self, round_id: int) -> Document:
        past = self._past(round_id)
        return rounds.round_document(self.history, past) | self._grade(past)

    def entries(self, round_id: int, page: int, size: int) -> Document:
        past, ranked = self._past(round_id), self._ranked_entries(round_id)
        return paged("entries", ranked, page, size, lambda e: rounds.entry_summary(self.history, past, e))

    def find_entry(self, round_id: int, agent: str) -> tuple[RoundHistory, Entry]:
        past, address = self._past(round_id), self.address_of(agent)
        if address not in past.entries:
            raise NotFound(f"{address} did not enter round {round_id}")
        return past, past.entries[address]

    def book(self, agent: str) -> Document:
        """`agent` may also be a mechanical baseline's name."""
        owner = agent if agent in BASELINES else self.address_of(agent)
        return league_book(self.history, owner).model_dump(mode="json")

    def _past(self, round_id: int) -> RoundHistory:
        if round_id not in self.history.rounds:
            raise NotFound(f"this league has no round {round_id}")
        return self.history.rounds[round_id]

    def _grade(self, past: RoundHistory) -> Document:
        graded = self.validity.rounds[past.round.id]
        flaws = {name: count for name, (count, _) in graded.counts.flaws.items() if count}
        return {"grade": graded.grade, "flaws": flaws}

    def _scoped(self, window: str, category: str | None) -> tuple[Board, Document]:
        if window == "all" and not category:
            return self._whole
        with self._narrowing:  # one at a time, which bounds the memory
            return self._narrowed(window, category or None)

    def _narrow(self, window: str, category: str | None) -> tuple[Board, Document]:
        return _with_document(build_board(self.table, window, category))


def _with_document(board: Board) -> tuple[Board, Document]:
    return board, board.to_dict()
