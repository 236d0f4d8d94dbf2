"""docs/vectors.json, which Solidity and viem are held to as well, in the protocol's types."""

import json
from pathlib import Path

from sealcast.protocol.signing import Domain
from sealcast.protocol.types import Market, Opening, Round, Schedule

VECTORS = json.loads((Path(__file__).parents[2] / "docs/vectors.json").read_bytes())
DOMAIN = Domain(VECTORS["chainId"], VECTORS["arena"])


def raw(text):
    return bytes.fromhex(text[2:])


def round_of(case):
    markets = tuple(
        Market(
            id=raw(market["id"]),
            question=market["question"],
            end=market["end"],
            outcomes=tuple(market["outcomes"]),
            category=market["category"],
            event=market["event"],
            volume=market["volume"],
            token_id=int(market["tokenId"]),
            oracle=market["oracle"],
            question_id=raw(market["questionId"]),
            rules_hash=raw(market["rulesHash"]),
        )
        for market in case["markets"]
    )
    schedule = Schedule(*case["schedule"].values())
    return Round(case["id"], VECTORS["league"]["id"], schedule, markets, raw(case["roundHash"]))


def opening_of(case):
    return Opening(tuple(case["probabilities"]), raw(case["reasoningHash"]), raw(case["salt"]))
