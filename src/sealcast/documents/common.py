"""The base of every document, and the parts that many of them share."""

from functools import lru_cache
from typing import Any

from pydantic import ConfigDict, Field

from sealcast.history.model import Entry, RoundHistory, Step
from sealcast.protocol import scores
from sealcast.protocol.primitives import ZERO_HASH, to_hex
from sealcast.support.models import Model
from sealcast.support.times import time_text

Json = dict[str, Any]


class Document(Model):
    """Later releases may add fields."""

    model_config = ConfigDict(use_enum_values=True)

    def to_json(self) -> Json:
        return self.model_dump()


class Means(Document):
    """Mean scores, which are null until something is scored."""

    brier: float | None
    market_brier: float | None
    alpha: float | None = Field(description="The baseline's Brier score minus the agent's.")


class Transaction(Document):
    """When and where something happened on chain."""

    time: str
    block: int
    transaction: str


@lru_cache(1024)  # the entries of a batch share their transactions
def transaction_of(step: Step | None) -> Transaction | None:
    if step is None:
        return None
    return Transaction(time=time_text(step.time), block=step.block, transaction=to_hex(step.tx_hash))


def market_alpha(past: RoundHistory, entry: Entry, index: int) -> float | None:
    """None unless the market counts and the entry is opened or forfeited. A forfeit has the worst error."""
    truth = past.truths[index] if past.resolved else None
    if truth is None or not (entry.opening or entry.forfeited):
        return None
    error = scores.WORST_ERROR
    if entry.opening:
        error = scores.total_error([entry.opening.probabilities[index]], (truth,))
    return scores.means(error, scores.total_error([past.prices[index]], (truth,)), 1)["alpha"]


def hash_or_none(value: bytes) -> str | None:
    """The contracts store a hash that was not given as zeros."""
    return None if value == ZERO_HASH else to_hex(value)
