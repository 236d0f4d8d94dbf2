"""What a check has to say."""

from dataclasses import dataclass, field
from typing import Any

from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address, to_hex
from sealcast.text import shorten


@dataclass(frozen=True, slots=True)
class Finding:
    message: str
    round_id: int | None = None
    agent: Address | None = None
    expected: object = None
    found: object = None

    def __str__(self) -> str:
        place = ", ".join(
            f"{what} {which}"
            for what, which in (("round", self.round_id), ("agent", self.agent))
            if which is not None
        )
        text = f"{place}: {self.message}" if place else self.message
        if self.expected is None and self.found is None:
            return text
        expected, found = (
            "nothing" if v is None else shorten(str(_plain(v)), 300) for v in (self.expected, self.found)
        )
        return f"{text} (expected {expected}, found {found})"

    def to_json(self) -> dict[str, Any]:
        return {
            "message": self.message,
            "round": self.round_id,
            "agent": self.agent,
            "expected": _plain(self.expected),
            "found": _plain(self.found),
        }


@dataclass
class Findings:
    failures: list[Finding] = field(default_factory=list)
    unchecked: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)

    def expect(
        self,
        expected: object,
        found: object,
        otherwise: str,
        round_id: int | None = None,
        agent: Address | None = None,
    ) -> bool:
        if expected != found:
            self.failures.append(Finding(otherwise, round_id, agent, expected, found))
        return expected == found

    def extend(self, more: "Findings") -> None:
        self.failures += more.failures
        self.unchecked += more.unchecked
        self.notes += more.notes


class BrokenRule(SealcastError):
    """The logs tell of something that the contracts do not allow."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(str(finding))
        self.finding = finding


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return to_hex(value)
    return value if value is None or isinstance(value, int | str) else str(value)
