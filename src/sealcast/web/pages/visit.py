"""What every page is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sealcast.support.text import shorten
from sealcast.web.board import BoardView
from sealcast.web.dashboard import Dashboard, State
from sealcast.web.league_view import LeagueView
from sealcast.web.problems import NotFound

Context = dict[str, Any]
# Gives a page's address, or None if the static site leaves that page out.
Link = Callable[..., str | None]


@dataclass(frozen=True)
class Visit:
    dashboard: Dashboard
    state: State
    link: Link
    asset: Callable[[str], str]
    is_static: bool = False
    member: str | None = None  # the key that signed in

    @property
    def league(self) -> LeagueView:
        return self.dashboard.league(self.state)

    @property
    def view(self) -> BoardView:
        """The league or the table."""
        return self.dashboard.view(self.state)


def number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 20):
        raise NotFound(f"{shorten(text)!r} is not a number")
    return int(text)
