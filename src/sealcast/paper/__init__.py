"""Paper trading. `ranking` ranks trades from any source; `runs` tries strategies on daily bars."""

from collections.abc import Callable

# Receives a line for the user: progress, or an assumption made about a file.
Note = Callable[[str], None]


def ignore(_line: str) -> None:
    pass
