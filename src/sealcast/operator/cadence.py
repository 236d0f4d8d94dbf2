"""When rounds are due. Deadlines follow from the clock alone, so a restart finds the same ones."""

from dataclasses import dataclass

from sealcast.errors import BadInput
from sealcast.support.times import DAY

MAX_OPEN_AT_ONCE = 64


@dataclass(frozen=True, slots=True)
class Cadence:
    """Commit deadlines come `every` so many seconds from the first. Each round opens `open_for` before its
    deadline, or late after an outage, but never with less than `min_open` to go."""

    every: int = DAY
    open_for: int | None = None  # by default, `every`
    min_open: int | None = None  # by default, a quarter of `open_for`
    first_deadline: int = 12 * 3600  # by default, noon UTC
    last_deadline: int | None = None

    @property
    def lead(self) -> int:
        return self.every if self.open_for is None else self.open_for

    @property
    def least_lead(self) -> int:
        return max(self.lead // 4, 30) if self.min_open is None else self.min_open

    def check(self) -> None:
        if min(self.every, self.lead) < 60 or self.least_lead < 30:
            raise BadInput("every and open_for must be at least 1m, and min_open at least 30s")
        if self.least_lead >= self.lead:
            raise BadInput("min_open must be shorter than open_for")
        if self.lead > MAX_OPEN_AT_ONCE * self.every:
            raise BadInput(f"open_for would keep more than {MAX_OPEN_AT_ONCE} rounds open at once")
        if self.last_deadline is not None and self.last_deadline < self.first_deadline:
            raise BadInput("last_deadline is before first_deadline")

    def next_deadline(self, now: int) -> int | None:
        """The earliest deadline for which a round could still be opened."""
        earliest = max(now + self.least_lead, self.first_deadline)
        deadline = earliest + (self.first_deadline - earliest) % self.every
        return deadline if self.last_deadline is None or deadline <= self.last_deadline else None

    def due(self, now: int) -> range:
        """The deadlines whose rounds should be open now."""
        if (first := self.next_deadline(now)) is None:
            return range(0)
        return range(first, min(now + self.lead, self.last_deadline or now + self.lead) + 1, self.every)
