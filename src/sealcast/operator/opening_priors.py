"""Puts the priors of own questions on chain when their round opens, so that no file is needed for a baseline.

They follow the arguments of the opening call, where contracts ignore them: each market's prior in basis
points as two bytes, or `NO_PRICE` for one that has none, and then `MARK`.
"""

import struct
from collections.abc import Sequence
from dataclasses import replace

from sealcast.chain.calls import Call
from sealcast.chain.rpc import Rpc
from sealcast.history.model import RoundHistory
from sealcast.protocol.primitives import from_hex, to_hex
from sealcast.protocol.types import CERTAIN
from sealcast.venues.evidence import Reading

MARK = b"priors/1"  # The number is the format's version.


def with_priors(opening: Call, priors: Sequence[float | None]) -> Call:
    if all(prior is None for prior in priors):
        return opening
    points = struct.pack(f">{len(priors)}H", *(Reading.of_prior(prior).posted for prior in priors))
    return replace(opening, data=opening.data + points + MARK)


def priors_at_opening(rpc: Rpc, past: RoundHistory) -> dict[bytes, float]:
    """By market id. Empty if the round was opened without them, or the node has forgotten its transaction."""
    transaction, ids = (
        rpc.call("eth_getTransactionByHash", to_hex(past.opened.tx_hash)),
        past.round.market_ids,
    )
    data = from_hex(transaction.get("input"), "the node's input") if isinstance(transaction, dict) else b""
    # The journal's digest does not cover a log's transaction hash, so it may name another transaction.
    if not data.endswith(MARK) or not all(market_id in data for market_id in ids):
        return {}
    points = struct.unpack(f">{len(ids)}H", data.removesuffix(MARK)[-2 * len(ids) :])
    return {market_id: each / CERTAIN for market_id, each in zip(ids, points, strict=True) if each <= CERTAIN}
