"""Cuts long lists into pages."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from sealcast.web.problems import NotFound

Item = TypeVar("Item")

PAGE_SIZE = 50
MAX_PAGE_SIZE = 1000
# How many agents get pages of their own in a static site.
DEFAULT_TOP = 100


def paged(
    key: str, items: Sequence[Item], page: int, size: int, show: Callable[[Item], Any] = lambda item: item
) -> dict[str, Any]:
    """One page under `key`, with the counts beside it. `show` runs on that page's items alone."""
    pages = max(1, -(-len(items) // size))
    if not 1 <= page <= pages:
        raise NotFound(f"there is no page {page}; the last is {pages}")
    shown = [show(item) for item in items[(page - 1) * size : page * size]]
    return {key: shown, "page": page, "pages": pages, "page_size": size, "total": len(items)}
