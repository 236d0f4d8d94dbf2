"""What a league and a plain table have in common: a board, agents and questions, to look up and page."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np

from sealcast.documents.common import Json
from sealcast.documents.dashboard import Paging
from sealcast.documents.questions import Given, QuestionDocument, brier_of, closest_first, forecast_of
from sealcast.errors import BadInput
from sealcast.history.preview import Preview
from sealcast.protocol.primitives import ZERO_ADDRESS
from sealcast.scoring.board import Board, build_board
from sealcast.scoring.compare import compare
from sealcast.scoring.diagnosis import copies_baseline
from sealcast.scoring.misses import worst_misses
from sealcast.scoring.predictions import Predictions, category_name
from sealcast.scoring.ranking import Baseline
from sealcast.scoring.report import agent_report
from sealcast.support.text import shorten
from sealcast.web.catalogue import Catalogue
from sealcast.web.links import agent_key
from sealcast.web.problems import NotFound, NotYet
from sealcast.web.search import matcher, searchable

Item = TypeVar("Item")

PAGE_SIZE = 50
MAX_PAGE_SIZE = 1000
_CACHED_BOARDS = 8  # few, since a board of one window or category holds a copy of its predictions
_CACHED_QUESTIONS = 8
_CACHED_REPORTS = 32
_ECHO = "market-echo"


class BoardView(ABC):
    """Its figures never change, so requests share it. An agent's key is that of `links.agent_key`."""

    def __init__(self, table: Predictions, name: str, labels: Sequence[str], ranking: str) -> None:
        self.table, self.name, self.labels, self._ranking = table, name, labels, ranking
        self._whole = self._narrow("all", None)
        self._narrowing = threading.Lock()
        self._narrowed = lru_cache(_CACHED_BOARDS)(self._narrow)
        self._report = lru_cache(_CACHED_REPORTS)(self._make_report)
        self._rounds_report = lru_cache(1)(self._make_report)  # which may list a million rounds
        self._comparison = lru_cache(_CACHED_REPORTS)(self._compare)
        self.misses = lru_cache(_CACHED_REPORTS)(self._misses)
        self.echoes = cache(self._echoes)
        self._ranked = lru_cache(_CACHED_QUESTIONS)(lambda question, _preview: self._rank(question))

    @property
    @abstractmethod
    def written_categories(self) -> Iterable[str]: ...

    @property
    @abstractmethod
    def catalogue(self) -> Catalogue: ...

    @abstractmethod
    def leg_at(self, round_code: int, market_code: int) -> tuple[str, str]:
        """For a row of `table`: its question's id, and its leg's name."""

    @abstractmethod
    def round_name(self, question: str) -> str: ...

    @abstractmethod
    def question_summary(self, question: str) -> QuestionDocument: ...

    @abstractmethod
    def forecasts_of(self, question: str) -> tuple[QuestionDocument, list[Given]]: ...

    def preview(self) -> Preview | None:
        """What is known beyond the chain. It grows while the view lasts, and reaches no board."""
        return None

    def model_of(self, key: str) -> str | None:
        return None

    def credential_of(self, key: str) -> Json | None:
        return None

    @cached_property
    def has_times(self) -> bool:
        """Whether it can be narrowed to a window."""
        return not np.isnan(self.table.resolved_at).any()

    @cached_property
    def category_titles(self) -> dict[str, str]:
        """The board folds a category's name, so that NBA becomes nba. This is how it was written."""
        return {
            category_name(label): label for label in dict.fromkeys(self.written_categories) if label.strip()
        }

    def board(self, window: str = "all", category: str | None = None) -> Json:
        return self._scoped(window, category)[1]

    def page_of(self, ranking: Json, query: str, page: int, size: int) -> Json:
        """A ranking with one page of the agents that match `query`. They keep their ranks."""
        rows = ranking["agents"]
        if query.strip():
            matches = matcher(query)
            rows = [row for row in rows if matches(self.search_text(row))]
        return ranking | paged("agents", rows, page, size)

    def search_text(self, row: Json) -> str:
        return self._search_texts.get(agent_key(row)) or searchable(f"{row['name']} {row['address'] or ''}")

    @cached_property
    def _search_texts(self) -> dict[str, str]:
        """By key. An address comes last."""
        return {
            key: searchable(
                f"{self.table.roster[place].name} {self.model_of(key) or ''} {self._address(place)}"
            )
            for key, place in self._places.items()
        }

    def has_entered(self, key: str) -> bool:
        return key in self._places

    def key_of(self, agent: str) -> str:
        """`agent` is a key, the start of an address, or a name that only one agent has."""
        try:
            return (
                agent
                if agent in self._places
                else agent_key(vars(self.table.roster[self.table.find_agent(agent)]))
            )
        except BadInput as error:
            # A whole address is seldom typed: it comes in a link, perhaps from a first entry.
            raise (NotYet if len(agent) == len(ZERO_ADDRESS) else NotFound)(str(error)) from None

    def best_match(self, query: str, besides: str) -> str:
        """Like `key_of`, but it also takes whatever the search finds just one other agent for."""
        try:
            return self.key_of(query)
        except NotFound:
            matches = matcher(query)
            found = [key for key, text in self._search_texts.items() if matches(text) and key != besides]
            if not found:
                raise
        if len(found) > 1:
            some = ", ".join(self.table.roster[self._places[key]].name for key in found[:3])
            raise BadInput(f"{len(found):,} agents match {shorten(query)!r}, such as {some}")
        return found[0]

    def row_of(self, agent: str, window: str = "all", category: str | None = None) -> Json:
        return self._scoped(window, category)[0].standing(self._places[self.key_of(agent)]).to_dict()

    def baseline_of(self, agent: str) -> Baseline:
        """What its own record is measured against."""
        if self.table.baselines is None:
            return self.table.baseline
        return self.table.of_agent(self._places[self.key_of(agent)]).baseline

    def agent(
        self, agent: str, window: str = "all", category: str | None = None, *, lists_rounds: bool = True
    ) -> Json:
        key, report = self.key_of(agent), self._rounds_report if lists_rounds else self._report
        return report(key, window, category, lists_rounds) | {"credential": self.credential_of(key)}

    def comparison(self, agent: str, rival: str, window: str = "all", category: str | None = None) -> Json:
        first, second = (self._known_as(self.key_of(each)) for each in (agent, rival))
        return self._comparison(first, second, window, category)

    def question_list(self, query: str, page: int, size: int, *, each_once: bool = False) -> Json:
        catalogue = self.catalogue

        def summary(place: int) -> Json:
            document = self.question_summary(catalogue.ids[place]).to_json()
            return document | {"times_asked": catalogue.times_asked(place)} if each_once else document

        return paged("questions", catalogue.find(query, each_once=each_once), page, size, summary)

    def question(self, question: str, page: int, size: int) -> Json:
        if question not in self.catalogue.places:
            raise NotFound(f"there is no question {shorten(question)!r}")
        document, ranked = self._ranked(question, self.preview())
        return (
            document.to_json()
            | {"baseline_brier": brier_of(document.legs, (leg.baseline for leg in document.legs))}
            | paged("forecasts", ranked, page, size, lambda given: forecast_of(document, given).to_json())
        )

    @cached_property
    def _places(self) -> dict[str, int]:
        return {agent_key(vars(entrant)): place for place, entrant in enumerate(self.table.roster)}

    def _make_report(self, key: str, window: str, category: str | None, lists_rounds: bool) -> Json:
        board = self._scoped(window, category)[0]
        return agent_report(board, self._known_as(key), lists_rounds=lists_rounds)

    def _misses(self, key: str, window: str, category: str | None) -> list[Json]:
        table = self._scoped(window, category)[0].table.of_agent(self._places[key])
        misses: list[Json] = []
        for row, alpha in zip(*worst_misses(table), strict=True):
            question, leg = self.leg_at(table.round[row], table.market[row])
            asked = self.question_summary(question)
            given = {"forecast": table.forecast[row] / table.scale, "price": table.price[row] / table.scale}
            facts = {"id": question, "round": asked.round, "title": asked.title, "leg": leg}
            misses.append({**facts, **given, "happened": table.outcome[row], "alpha": alpha})
        return misses

    def _compare(self, first: str, second: str, window: str, category: str | None) -> Json:
        return compare(self._scoped(window, category)[0].table, first, second, self._ranking)

    def _echoes(self, key: str) -> bool:
        """Whether it only repeats the baseline. The built-in one does, though at an earlier price."""
        if (place := self._places.get(key)) is None:
            return False
        rows = self.table.of_agent(place)
        return self.table.roster[place].name == _ECHO or copies_baseline(rows.take(rows.is_own))

    def _rank(self, question: str) -> tuple[QuestionDocument, list[Given]]:
        document, forecasts = self.forecasts_of(question)
        return document, closest_first(document, forecasts)

    def _address(self, place: int) -> str:
        return self.table.roster[place].address or ""

    def _known_as(self, key: str) -> str:
        """What the statistics find the agent by."""
        entrant = self.table.roster[self._places[key]]
        return entrant.address or entrant.name

    def _scoped(self, window: str, category: str | None) -> tuple[Board, Json]:
        if window == "all" and not category:
            return self._whole
        with self._narrowing:  # one at a time, which bounds the memory
            return self._narrowed(window, category or None)

    def _narrow(self, window: str, category: str | None) -> tuple[Board, Json]:
        board = build_board(self.table, window, category, self._ranking)
        return board, board.to_dict()


def paged(
    key: str, items: Sequence[Item], page: int, size: int, show: Callable[[Item], Any] = lambda item: item
) -> Json:
    """One page under `key`, with the counts beside it. `show` runs on that page's items alone."""
    pages = max(1, -(-len(items) // size))
    if not 1 <= page <= pages:
        raise NotFound(f"there is no page {page}; the last is {pages}")
    shown = [show(item) for item in items[(page - 1) * size : page * size]]
    return {key: shown, **Paging(page=page, pages=pages, page_size=size, total=len(items)).to_json()}
