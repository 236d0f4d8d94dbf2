"""Chooses whose records the keeper pays to publish. Anybody can register addresses, so there is a budget."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import takewhile

from sealcast.chain.rpc import Rpc
from sealcast.contracts.events import Published, decode_event
from sealcast.history.model import History
from sealcast.protocol import scores
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.types import Record
from sealcast.support.times import DAY

_LOOK_UP, _AT_ONCE = "eth_getTransactionByHash", 100


class PublicationQueue:
    def __init__(self, per_day: int) -> None:
        self.per_day = per_day
        self._paid_at: deque[int] = deque()
        self._offered: set[Address] = set()  # handed out for sending, and not yet seen on chain
        # No record is tried twice, or an owner could drain the keeper by withdrawing it each time.
        self._published: dict[Address, Record] = {}
        self._refused: dict[Address, Record] = {}

    def charge(self, times: Iterable[int]) -> None:
        """For the publications that were paid for before this process started."""
        self._paid_at = deque(sorted(times))

    def catch_up(self, history: History) -> None:
        """Only a publication that reached the chain is charged to the budget."""
        for agent, last in history.publications.items():
            if last.record and self._published.get(agent) != (record := _scores(last.record)):
                self._published[agent] = record
                if agent in self._offered:
                    self._offered.remove(agent)
                    self._paid_at.append(history.time)
        while self._paid_at and self._paid_at[0] <= history.time - DAY:
            self._paid_at.popleft()

    @property
    def room(self) -> int:
        return self.per_day - len(self._paid_at)

    def waiting(self, history: History, every: int) -> list[Address]:
        """The most deserving first. `every` is the least time between two publications of one agent."""
        due = [agent for agent in history.records if self._is_due(history, agent, every)]
        return sorted(due, key=lambda agent: _merit(history, agent), reverse=True)

    def offered(self, agent: Address) -> None:
        self._offered.add(agent)

    def refused(self, history: History, agent: Address) -> None:
        self._refused[agent] = _scores(history.records[agent])

    def _is_due(self, history: History, agent: Address, every: int) -> bool:
        """An address that has only ever forfeited is never due. Anybody may still pay to publish it."""
        record, last = history.records[agent], history.publications.get(agent)
        return (
            agent in history.identities
            and record.settled > record.forfeits
            and _scores(record) not in (self._published.get(agent), self._refused.get(agent))
            and not (last and history.time < last.step.time + every)
        )


def paid_for_today(rpc: Rpc, history: History, payer: Address) -> list[int]:
    """The times of the last day's publications that `payer` sent, read from the chain so that no restart
    forgets them. Others' are left out, or a stranger could use up the budget."""
    today = takewhile(lambda log: log.time > history.time - DAY, reversed(history.publisher_logs))
    logs = [
        log
        for log in today
        if isinstance(event := decode_event(log), Published) and event.league_id == history.league.id
    ]
    times = []
    for some in (logs[start : start + _AT_ONCE] for start in range(0, len(logs), _AT_ONCE)):
        found = rpc.batch(_LOOK_UP, [[to_hex(log.tx_hash)] for log in some])
        for at, log in enumerate(some):
            sent = found.get(at) or rpc.call(_LOOK_UP, to_hex(log.tx_hash))
            # One that the node has forgotten may be ours.
            if not isinstance(sent, dict) or str(sent.get("from")).lower() == payer.lower():
                times.append(log.time)
    return times


def _merit(history: History, agent: Address) -> tuple[Fraction, int, Fraction]:
    """The entries that the registry is behind by, weighed by the share of its entries that the agent opened.

    That grows while an agent waits, so every honest one gets its turn. Ties go to the longer record, and
    then to the better.
    """
    record, last = history.records[agent], history.publications.get(agent)
    behind = max(1, record.settled - (last.record.settled if last and last.record else 0))
    opened = record.settled - record.forfeits
    alpha = scores.alpha(record) if record.predictions else Fraction()
    return Fraction(behind * opened, record.settled), opened, alpha


def _scores(record: Record) -> Record:
    """The record without its count of entries, since an unscored entry is not worth a publication."""
    return replace(record, entries=0)
