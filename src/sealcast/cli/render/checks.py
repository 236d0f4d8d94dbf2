"""The doctor's checks, for a terminal. Nothing is wrapped, so that an address or a command can be copied."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from sealcast.cli.render.output import program

if TYPE_CHECKING:
    from sealcast.league.doctor.checks import Check


def print_checks(checks: Sequence["Check"], write: Callable[[str], None]) -> None:
    for check in checks:
        verdict = "ok" if check.passed else "FAILED" if check.stops else "WARNING"
        write(f"{verdict:9}{check.name}: {check.detail}")
        if not check.passed:
            write(" " * 9 + check.remedy.replace("`sealcast ", f"`{program()} "))
