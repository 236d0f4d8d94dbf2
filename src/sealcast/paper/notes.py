"""Progress and assumptions go to a function that the caller chooses."""

from collections.abc import Callable

Note = Callable[[str], None]


def ignore(_line: str) -> None:
    pass
