"""Whether this machine's clock is wrong, or a service is behind. Each that tells the time has a vote."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sealcast.history.witnessing import EARLY_SECONDS
from sealcast.league.doctor.checks import Check, Checks, Fault, Weight
from sealcast.support.times import span_text

TOLERANCE = EARLY_SECONDS // 2
_REMEDY = "Set this machine's clock, and turn on network time (`timedatectl set-ntp true`)."


def with_clock(checks: Sequence[Check], written: Sequence[Path]) -> list[Check]:
    """Adds the clock's check, and fails each answer that is out of date.

    With no service to ask, it can only see that the clock is not before the files in `written`.
    """
    answers, clock = [each.dated for each in checks if each.dated], Checks()

    def voters(ahead: float) -> set[str]:
        return {each.source for each in answers if each.agrees_with(ahead)}

    # A tie goes to the machine.
    ahead = max((0, *(each.ahead for each in answers)), key=lambda each: len(voters(each)))
    ahead = ahead if abs(ahead) > TOLERANCE else 0

    def compare() -> str:
        whom = ", ".join(sorted(sources := voters(ahead)))
        if not ahead:
            return f"it agrees with {whom}"
        doubt = f" If it is right, {whom} is at fault: use another." if len(sources) == 1 else ""
        raise Fault(f"it is {_gap(-ahead)} {whom}", _REMEDY + doubt)

    if answers:
        clock.run("clock", compare, _REMEDY)
    else:
        clock.run("clock", lambda: _not_before(written), _REMEDY, Weight.WARNS)
    return [*clock, *(_judged(each, ahead) for each in checks)]


def _judged(check: Check, ahead: float) -> Check:
    if check.dated is None:
        return check
    if check.dated.agrees_with(ahead):
        return replace(check, detail=f"{check.detail} is on time")
    return replace(
        check, passed=False, detail=f"{check.detail} is {_gap(check.dated.ahead - ahead)} the time"
    )


def _not_before(written: Sequence[Path]) -> str:
    for path in filter(Path.exists, written):
        if (lead := path.stat().st_mtime - time.time()) > TOLERANCE:
            raise Fault(f"it is {_gap(-lead)} the last change to {path.name}")
    return "it is not before the league's own files; no outside service told the time"


def _gap(ahead: float) -> str:
    return f"{span_text(round(abs(ahead)))} {'ahead of' if ahead > 0 else 'behind'}"
