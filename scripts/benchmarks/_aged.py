"""Makes a league's folder that looks as if `sealcast up` had run in it for a long time.

Every round is played with real transactions on the league's own chain, whose clock starts in the past and
jumps. The entries go straight to the chain, so the relayer's database starts empty.
"""

import random
import time
from contextlib import ExitStack
from pathlib import Path

from sealcast.chain.paced import PacedRpc
from sealcast.history.reader import LeagueReader
from sealcast.league.folder import Wishes, read_folder, write_folder
from sealcast.league.parts.chain import own_chain
from sealcast.league.parts.host import Host
from sealcast.league.parts.operator import operator_part
from sealcast.operator.round_steps import RoundSteps
from sealcast.protocol.envelope import seal_opening
from sealcast.protocol.identity import Registration, registration_uri
from sealcast.protocol.primitives import ZERO_HASH
from sealcast.protocol.signing import sign_commit, sign_digest
from sealcast.protocol.types import CERTAIN, Opening
from sealcast.support.times import DAY
from sealcast.venues.scripted import ScriptedVenue
from sealcast.venues.simulation import simulated_rounds
from tests.support.league import address, key_of

MARKETS = 7


def age_league(folder: Path, days: int = 365, agents: int = 10) -> None:
    """A round a day until now, of seven simulated markets. `key_of(n)` is the key of agent n, from 0."""
    write_folder(folder, Wishes("Aged", "local"), None)
    now = int(time.time()) - (days + 1) * DAY
    with ExitStack() as stack:
        own = stack.enter_context(own_chain(read_folder(folder), lambda: now))
        rpc = stack.enter_context(PacedRpc(own.config.chain.rpc, resting=0))
        rpc.identity = ["its own chain"]
        operator = stack.enter_context(operator_part(Host(own.config, rpc, chain=own.chain)))
        sender, arena, league = operator.sender, operator.steps.arena, operator.steps.league
        venue = ScriptedVenue(simulated_rounds(0, MARKETS))
        steps, draws = RoundSteps(arena, league, venue, operator.steps.archive), random.Random(0)
        sender.transact_all([*_registrations(LeagueReader(rpc, arena.address, league.id), agents)])
        for deadline in range(now + DAY, now + (days + 1) * DAY, DAY):
            round_ = steps.open(sender, steps.plan_opening(operator.refresh(), deadline))
            commits = [_commit(arena, league, round_, name, draws) for name in range(agents)]
            sender.transact(arena.commit(round_.id, commits))
            now = deadline
            steps.post_baseline(sender, steps.plan_baseline(round_, operator.refresh().time))
            now = round_.schedule.end
            past = operator.refresh().rounds[round_.id]
            steps.report(sender, steps.plan_outcomes(past, now, steps.known_outcomes()))
            operator.keep()
            own.chain.look_after()


def _registrations(reader, agents):
    reader.refresh()
    for name in range(agents):
        label = f"agent-{name}"
        registration = Registration(address(name), label, "", registration_uri(label))
        signature = sign_digest(key_of(name), registration.digest(reader.publisher.domain))
        yield reader.publisher.register(registration, signature)


def _commit(arena, league, round_, name, draws):
    chances = tuple(draws.randrange(CERTAIN) for _ in round_.markets)
    opening = Opening(chances, ZERO_HASH, draws.randbytes(32))
    envelope = seal_opening(league.terms.beacon.public_key, round_.schedule.beacon_round, opening)
    return sign_commit(key_of(name), arena.domain, round_, opening, envelope)
