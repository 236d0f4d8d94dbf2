"""Paper trading: live `accounts`, `runs` of strategies over daily bars, and the `ranking` of all trades."""

from collections.abc import Callable

# Receives a line for the user: progress, or an assumption made about a file.
Note = Callable[[str], None]


def ignore(_line: str) -> None:
    pass
