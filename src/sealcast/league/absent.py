"""Who has not entered a round yet."""

from sealcast.history.model import RoundHistory
from sealcast.league.roster import Member, Roster
from sealcast.relayer.kinds import COMMIT
from sealcast.relayer.queue import Queue


def absent_from(past: RoundHistory, roster: Roster, queue: Queue) -> list[Member]:
    """A draft counts as an entry, since the relayer will send it."""
    entered = past.entries.keys() | queue.agents_with(COMMIT, past.round.id)
    return [each for each in roster.admitted.values() if entered.isdisjoint(key.address for key in each.keys)]
