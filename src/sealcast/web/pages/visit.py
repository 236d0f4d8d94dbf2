"""What every page is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sealcast.support.text import shorten
from sealcast.web.board import PAGE_SIZE, BoardView
from sealcast.web.dashboard import Dashboard, State
from sealcast.web.league_view import LeagueView
from sealcast.web.problems import NotFound

Context = dict[str, Any]
# Gives a page's address, or None if the static site leaves that page out.
Link = Callable[..., str | None]

# In place of a page's number: the page on which a static site searches a list.
SEARCH_PAGE = "search"
_SEARCHED_PER_FILTER = 500  # since there may be hundreds of filters


@dataclass(frozen=True)
class Visit:
    dashboard: Dashboard
    state: State
    link: Link
    asset: Callable[[str], str]
    is_static: bool = False
    member_keys: tuple[str, ...] = ()  # of the member who has signed in, oldest first
    # For a static site: each agent's rows of the filtered boards, with their windows and categories.
    filtered_rows: Mapping[str, list[Context]] = field(default_factory=dict)

    @property
    def member(self) -> str | None:
        return self.member_keys[-1] if self.member_keys else None

    @property
    def league(self) -> LeagueView:
        return self.dashboard.league(self.state)

    @property
    def view(self) -> BoardView:
        """The league or the table."""
        return self.dashboard.view(self.state)

    def paging(self, page: str, *, is_filtered: bool = False) -> tuple[int, int]:
        """The number and the size of a page of a list that can be searched."""
        if self.is_static and page == SEARCH_PAGE:
            return 1, _SEARCHED_PER_FILTER if is_filtered else 10**9
        return number(page), PAGE_SIZE


def number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 20):
        raise NotFound(f"{shorten(text)!r} is not a number")
    return int(text)
