"""Records while they are being added to. Making a new frozen `Record` for each entry would be slow."""

from dataclasses import dataclass, fields
from operator import attrgetter

from sealcast.history.model import RoundHistory
from sealcast.protocol.primitives import Address
from sealcast.protocol.scores import WORST_ERROR
from sealcast.protocol.types import Record

_totals = attrgetter(*(field.name for field in fields(Record)))


@dataclass(slots=True)
class Tally:
    entries: int = 0
    settled: int = 0
    forfeits: int = 0
    predictions: int = 0
    agent_error: int = 0
    market_error: int = 0

    def settle(self, past: RoundHistory, error: int) -> None:
        self.settled += 1
        self.predictions += past.counted
        self.agent_error += error
        self.market_error += past.market_error

    def forfeit(self, past: RoundHistory) -> int:
        """Returns the error that it costs."""
        self.settle(past, error := past.counted * WORST_ERROR)
        self.forfeits += 1
        return error

    def replace_forfeit(self, past: RoundHistory, error: int) -> None:
        self.forfeits -= 1
        self.agent_error += error - past.counted * WORST_ERROR


class Tallies(dict[Address, Tally]):
    """Each starts from the agent's saved record when it is first used."""

    def __init__(self, records: dict[Address, Record]) -> None:
        self._records = records

    def __missing__(self, agent: Address) -> Tally:
        saved = self._records.get(agent)
        self[agent] = tally = Tally(*_totals(saved)) if saved else Tally()
        return tally

    def record(self, agent: Address) -> Record | None:
        return Record(*_totals(self[agent])) if agent in self else self._records.get(agent)

    def save(self) -> None:
        self._records.update((agent, Record(*_totals(tally))) for agent, tally in self.items())
