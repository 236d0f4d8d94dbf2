"""Keeps back the gas money that baselines need, since a missed one voids its round."""

from collections.abc import Sequence

from sealcast.chain.calls import Call
from sealcast.chain.sending.sender import Sender

BASELINE_GAS = 200_000  # an upper bound on Polygon, before what its markets or feeds add
FEE_HEADROOM = 4  # how much dearer gas may be by the deadline


def affordable(sender: Sender, calls: Sequence[Call], spare: int, gas_price: int) -> list[Call]:
    """The first of `calls`, with their gas: as many as `spare` wei pay for."""
    allowed = []
    for call in map(sender.sized, calls if spare > 0 else ()):
        if (spare := spare - (call.gas or 0) * gas_price) < 0:
            break
        allowed.append(call)
    return allowed
