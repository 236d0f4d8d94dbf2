"""The logs of a large simulated league, written as the arena would write them but with no chain."""

import random
from collections.abc import Iterator
from dataclasses import astuple

from eth_abi.abi import encode

from sealcast.chain.logs.log import Log
from sealcast.contracts.binding import artifact, wire_types
from sealcast.contracts.events import signatures
from sealcast.protocol.packing import pack_entries, pack_openings
from sealcast.protocol.primitives import ZERO_ADDRESS, address_of, keccak, word
from sealcast.protocol.rounds import market_to_abi, round_hash, schedule_of
from sealcast.protocol.signing import Domain, commitment_of
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import CERTAIN, LeagueKind, Market, MarketStatus, Opening, Timing
from sealcast.support.times import DAY

DOMAIN = Domain(31_337, address_of(keccak(b"arena")[12:]))
LEAGUE = 1
AGENTS = 100
MARKETS = 7
ENVELOPE_SIZE = 207  # that of a time-locked opening of 7 markets
START = 1_767_225_600


def league_logs(predictions: int) -> Iterator[Log]:
    """As many rounds as give at least that many predictions, each settled in one batch."""
    types = {e["name"]: wire_types(e["inputs"][1:]) for e in artifact("Arena").abi if e["type"] == "event"}
    for block, (name, time, *fields) in enumerate(_events(-(-predictions // (AGENTS * MARKETS))), 1):
        data = encode(types[name], [(time, block - 1), *fields])
        yield Log(DOMAIN.contract, signatures()[name], word(LEAGUE), data, block, 0, keccak(word(block)))


def _events(rounds: int) -> Iterator[tuple]:
    chance, timing = random.Random(1), Timing()
    operator, *agents = (address_of(chance.randbytes(20)) for _ in range(AGENTS + 1))
    terms = (
        b"Simulated",
        b"",
        LeagueKind.SIMULATED,
        operator,
        ZERO_ADDRESS,
        astuple(timing),
        astuple(QUICKNET),
    )
    yield "LeagueCreated", START, operator, terms

    for round_id in range(1, rounds + 1):
        now = START + 2 * DAY * round_id
        deadline = now + 3600
        markets = [
            Market(chance.randbytes(32), chance.randbytes(60).hex(), deadline + DAY, category="simulated")
            for _ in range(MARKETS)
        ]
        schedule = schedule_of(timing, QUICKNET, deadline, markets)
        opened = (round_hash(LEAGUE, schedule, markets), astuple(schedule), [*map(market_to_abi, markets)])
        yield "RoundOpened", now, round_id, *opened

        openings = [Opening(_prices(chance), chance.randbytes(32), chance.randbytes(32)) for _ in agents]
        entries = pack_entries(
            (agent, commitment_of(DOMAIN, round_id, agent, opening))
            for agent, opening in zip(agents, openings, strict=True)
        )
        envelopes = b"".join(ENVELOPE_SIZE.to_bytes(2) + chance.randbytes(ENVELOPE_SIZE) for _ in agents)
        yield "Committed", now, round_id, entries, envelopes
        yield "BaselinePosted", deadline, round_id, _prices(chance), chance.randbytes(32)
        yield (
            "Resolved",
            schedule.end,
            round_id,
            chance.choices((MarketStatus.YES, MarketStatus.NO), k=MARKETS),
        )
        yield "Scored", schedule.end, round_id, keccak(entries), pack_openings(enumerate(openings))


def _prices(chance: random.Random) -> tuple[int, ...]:
    return tuple(chance.choices(range(CERTAIN + 1), k=MARKETS))
