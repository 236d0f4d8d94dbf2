"""One assumption about what a league uses, whether it holds, and what its failure means for a first start."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple, Self

from sealcast.errors import BadInput, SealcastError

OUR_MISTAKE = "If the service works, the mistake may be ours: send this report with a bug report."


class Weight(Enum):
    """What a failure does to the first start."""

    WARNS = auto()  # It can be mended while the league runs.
    NEEDS_SPARE = auto()  # It stops the start, unless enough others of its kind work.
    STOPS = auto()


class Service(NamedTuple):
    """One of several that can stand in for each other, of which `needed` must work."""

    kind: str
    name: str
    needed: int = 1


class Fault(SealcastError):
    """For a failure whose remedy or weight is not its check's usual one."""

    def __init__(self, detail: str, remedy: str | None = None, weight: Weight | None = None) -> None:
        super().__init__(detail)
        self.remedy, self.weight = remedy, weight


@dataclass(frozen=True)
class Dated:
    """An answer that tells the time. It is judged once all have, since this machine's clock may be wrong."""

    detail: str
    source: str  # The same for answers that would be late together.
    ahead: float  # of this machine's clock, in seconds
    tolerance: int

    @classmethod
    def of(cls, detail: str, source: str, told: int, asked_at: float, tolerance: int) -> Self:
        """Any moment between the question and the answer is on time."""
        return cls(detail, source, told - min(max(told, asked_at), time.time()), tolerance)

    def agrees_with(self, ahead: float) -> bool:
        return abs(self.ahead - ahead) <= self.tolerance


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str
    remedy: str
    weight: Weight
    service: Service | None = None
    dated: Dated | None = None
    is_bad_input: bool = False  # such as a wrong password or a taken port

    @property
    def stops(self) -> bool:
        return not self.passed and self.weight is not Weight.WARNS


class Checks(list[Check]):
    """Those of one service, or of none."""

    def __init__(self, service: Service | None = None) -> None:
        self._service = service

    def run(
        self, name: str, look: Callable[[], str | Dated], remedy: str, weight: Weight | None = None
    ) -> bool:
        """`look` says what it found, or raises. Returns whether it passed, as far as is known yet."""
        name = f"{self._service.name}: {name}" if self._service else name
        weight = weight or (Weight.NEEDS_SPARE if self._service else Weight.STOPS)
        passed, found, is_bad_input = False, None, False
        try:
            found = look()
            passed, detail = True, found.detail if isinstance(found, Dated) else found
        except Fault as fault:
            detail, remedy, weight = str(fault), fault.remedy or remedy, fault.weight or weight
        except SealcastError as error:
            detail, is_bad_input = str(error), isinstance(error, BadInput)
        except Exception as error:  # A live service may answer in a way that nobody foresaw.
            detail, remedy = f"unexpected {type(error).__name__}: {error}", OUR_MISTAKE
        dated = found if isinstance(found, Dated) else None
        self.append(Check(name, passed, detail, remedy, weight, self._service, dated, is_bad_input))
        return passed


def with_spares(checks: Sequence[Check]) -> list[Check]:
    """A service's failure only warns if enough others of its kind work."""
    working = {each.service for each in checks} - {each.service for each in checks if each.stops}

    def is_spared(check: Check) -> bool:
        if not (service := check.service) or check.weight is not Weight.NEEDS_SPARE:
            return False
        return sum(each.kind == service.kind for each in working if each) >= service.needed

    return [replace(each, weight=Weight.WARNS) if is_spared(each) else each for each in checks]
