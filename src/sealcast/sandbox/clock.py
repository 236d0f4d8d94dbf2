"""A clock that keeps real time between its jumps, and a league whose rounds are played by moving it."""

import time

from sealcast.errors import SealcastError
from sealcast.league.hosted import HostedLeague
from sealcast.operator.watch import rounds_in
from sealcast.protocol.receipts import DRAFT_MARGIN
from sealcast.protocol.types import RoundState


class JumpingClock:
    def __init__(self) -> None:
        self._ahead = 0.0

    def __call__(self) -> float:
        return time.time() + self._ahead

    def jump_to(self, when: float) -> None:
        """Never backwards."""
        self._ahead = max(self._ahead, when - time.time())


def play_open_round(league: HostedLeague, clock: JumpingClock) -> int:
    """Returns its id. Only the clock is moved: the league's own parts do the rest as it falls due."""
    league.catch_up()
    if not (open_rounds := rounds_in(league.operator.refresh(), RoundState.OPEN)):
        raise SealcastError("no round is open")
    round_, schedule = open_rounds[0], open_rounds[0].schedule
    # The relayer sends its drafts shortly before the deadline, so the clock must stop there first.
    for moment in (schedule.commit_deadline - DRAFT_MARGIN, schedule.commit_deadline, schedule.end):
        clock.jump_to(moment)
        league.catch_up()
    if not league.operator.refresh().rounds[round_.id].resolved:
        reasons = "; ".join(detail for _, detail in league.operator.alerts.firing())
        raise SealcastError(f"round {round_.id} was not resolved: {reasons}")
    return round_.id
