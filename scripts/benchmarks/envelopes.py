"""How fast one round's envelopes are opened: on every core, beside one core in the same run."""

import argparse
import random
import time
from dataclasses import replace

from loky import cpu_count

from sealcast.cli.render import output
from sealcast.history.envelopes import open_envelope, open_envelopes
from sealcast.history.model import Entry, History, RoundHistory, Step
from sealcast.protocol import timelock
from sealcast.protocol.envelope import seal_opening
from sealcast.protocol.primitives import ZERO_ADDRESS, ZERO_HASH
from sealcast.protocol.rounds import round_hash, schedule_of
from sealcast.protocol.signing import Domain, sign_commit
from sealcast.protocol.types import League, LeagueKind, LeagueTerms, Market, Opening, Round, Timing

SECRET, DEADLINE, MARKETS = 7, 1_767_225_600, 7


def sealed_round(agents: int) -> tuple[History, RoundHistory]:
    draws, domain, step = random.Random(1), Domain(31_337, ZERO_ADDRESS), Step(0, 0, ZERO_HASH)
    beacon = replace(timelock.QUICKNET, public_key=timelock.public_key_of(SECRET))
    markets = tuple(Market(draws.randbytes(32), "?", DEADLINE + 86_400) for _ in range(MARKETS))
    schedule = schedule_of(Timing(), beacon, DEADLINE, markets)
    round_ = Round(
        id=1, league_id=1, hash=round_hash(1, schedule, markets), schedule=schedule, markets=markets
    )
    entries = {}
    for index in range(agents):
        opening = Opening(tuple(draws.choices(range(10_001), k=MARKETS)), ZERO_HASH, draws.randbytes(32))
        envelope = seal_opening(beacon.public_key, schedule.beacon_round, opening)
        commit = sign_commit(draws.randbytes(32), domain, round_, opening, envelope)
        entries[commit.agent] = Entry(commit.agent, commit.commitment, envelope, ZERO_HASH, index, step)
    terms = LeagueTerms("", "", LeagueKind.SIMULATED, ZERO_ADDRESS, ZERO_ADDRESS, Timing(), beacon)
    return History(domain, League(1, ZERO_ADDRESS, terms), step, 0, 0), RoundHistory(round_, step, entries)


def measure(agents: int) -> dict[str, float]:
    history, past = sealed_round(agents)
    signature = timelock.sign_round(SECRET, past.round.schedule.beacon_round)
    started = time.perf_counter()
    alone = {a: open_envelope(history.domain, past.round, signature, e) for a, e in past.entries.items()}
    between = time.perf_counter()
    shared = open_envelopes(history, past, signature)
    ended = time.perf_counter()
    if shared != alone:
        raise SystemExit("the two ways gave different openings")
    return {
        "envelopes": agents,
        "cores": cpu_count(),
        "one_core_seconds": round(between - started, 2),
        "all_cores_seconds": round(ended - between, 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench envelopes", description=__doc__)
    parser.add_argument("--agents", type=int, default=5000, help="default: 5000")
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    arguments = parser.parse_args()
    figures = measure(arguments.agents)
    if arguments.json:
        output.print_json(figures)
    else:
        output.say(
            f"{figures['envelopes']:,} envelopes took {figures['one_core_seconds']} s on one core, "
            f"and {figures['all_cores_seconds']} s on {figures['cores']}."
        )


if __name__ == "__main__":
    main()
