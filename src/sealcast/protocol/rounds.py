"""A round's schedule, its hash, and the ABI encoding of its markets."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

from sealcast.errors import BadInput
from sealcast.protocol.primitives import address_bytes, address_of, keccak
from sealcast.protocol.types import MAX_MARKETS, Beacon, Market, Schedule, Timing
from sealcast.support.times import DAY

MAX_HORIZON = 3650 * DAY
# What a transaction of 128 KB has room for, beside its other fields.
MAX_MARKETS_BYTES = 126 * 1024
TIMING_LIMITS = {
    "baseline_window": (60, 3600),
    "unlock_delay": (60, DAY),
    "expiry_delay": (DAY, 365 * DAY),
    "grace": (3600, 30 * DAY),
}

SCHEDULE_ABI = "(uint40,uint40,uint40,uint40,uint40)"
# Strings are declared as `bytes`, which encodes the same, because one from the chain may not be UTF-8.
MARKETS_ABI = "(bytes32,bytes,bytes[2],bytes,bytes,uint40,uint64,uint256,address,bytes32,bytes32)[]"


def check_timing(timing: Timing) -> None:
    for name, (lowest, highest) in TIMING_LIMITS.items():
        if not lowest <= (seconds := getattr(timing, name)) <= highest:
            raise BadInput(f"{name} is {seconds:,} seconds, but must be from {lowest:,} to {highest:,}")


def check_round(now: int, commit_deadline: int, markets: Sequence[Market]) -> None:
    """The checks that the arena makes when a round opens, except those that ask the resolver."""
    if commit_deadline <= now:
        raise BadInput(f"the commit deadline passed {now - commit_deadline:,} seconds ago")
    if not 1 <= len(markets) <= MAX_MARKETS:
        raise BadInput(f"a round has 1 to {MAX_MARKETS} markets, not {len(markets)}")
    seen: dict[bytes, int] = {}
    for number, market in enumerate(markets, 1):
        if not commit_deadline < market.end <= now + MAX_HORIZON:
            raise BadInput(f"market {number} must end after the commit deadline and within ten years")
        if seen.setdefault(market.id, number) != number:
            raise BadInput(f"market {number} repeats market {seen[market.id]}")


def fit_one_round(markets: Sequence[Market]) -> bool:
    """Whether there are few enough, with texts short enough, to open in one transaction."""
    texts = (text for each in markets for text in (each.question, *each.outcomes, each.category, each.event))
    # The ABI takes 19 words for a market, and whole words for each text.
    words = 19 * len(markets) + sum((len(text.encode()) + 31) // 32 for text in texts)
    return len(markets) <= MAX_MARKETS and 32 * words <= MAX_MARKETS_BYTES


def unlock_round(timing: Timing, beacon: Beacon, commit_deadline: int) -> int:
    """The first beacon at or after the delay."""
    return beacon.latest_round(commit_deadline + timing.baseline_window + timing.unlock_delay - 1) + 1


def schedule_of(timing: Timing, beacon: Beacon, commit_deadline: int, markets: Sequence[Market]) -> Schedule:
    baseline_deadline = commit_deadline + timing.baseline_window
    beacon_round = unlock_round(timing, beacon, commit_deadline)
    end = max(beacon.time_of(beacon_round), *(market.end for market in markets))
    return Schedule(commit_deadline, baseline_deadline, beacon_round, end, end + timing.expiry_delay)


def round_hash(league_id: int, schedule: Schedule, markets: Sequence[Market]) -> bytes:
    from eth_abi.abi import encode  # It is slow to import, and verifying a bundle does without it.

    values = [league_id, astuple(schedule), [market_to_abi(market) for market in markets]]
    return keccak(encode(["uint256", SCHEDULE_ABI, MARKETS_ABI], values))


def market_to_abi(market: Market) -> tuple[Any, ...]:
    return (
        market.id,
        market.question.encode(),
        [label.encode() for label in market.outcomes],
        market.category.encode(),
        market.event.encode(),
        market.end,
        market.volume,
        market.token_id,
        address_bytes(market.oracle),
        market.question_id,
        market.rules_hash,
    )


def market_from_abi(fields: Sequence[Any]) -> Market:
    """Bytes that are not UTF-8 become U+FFFD, so the round's hash cannot be recomputed from them."""
    market_id, question, (yes, no), category, event, end, volume, token_id, oracle, question_id, rules = (
        fields
    )
    return Market(
        id=market_id,
        question=decode_text(question),
        outcomes=(decode_text(yes), decode_text(no)),
        category=decode_text(category),
        event=decode_text(event),
        end=end,
        volume=volume,
        token_id=token_id,
        oracle=address_of(address_bytes(oracle)),
        question_id=question_id,
        rules_hash=rules,
    )


def decode_text(raw: bytes) -> str:
    return raw.decode(errors="replace")
