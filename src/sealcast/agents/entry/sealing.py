"""Turns a checked forecast into a signed entry, once it is sure that the time lock will hold."""

import secrets
import time

from sealcast.agents.entry.home import SavedEntry
from sealcast.agents.forecast import CheckedForecast
from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.errors import SealcastError
from sealcast.protocol.envelope import seal_opening, seal_reasoning
from sealcast.protocol.signing import sign_commit, text_hash
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import Opening
from sealcast.protocol.wire import ServedRound


def seal(key: bytes, served: ServedRound, forecast: CheckedForecast, *, timelock: bool = True) -> SavedEntry:
    opening = Opening(forecast.basis_points, text_hash(forecast.reasoning), secrets.token_bytes(32))
    envelope = sealed_reasoning = b""
    if timelock:
        check_timelock(served)
        lock = (served.beacon.public_key, served.round.schedule.beacon_round)
        envelope = seal_opening(*lock, opening)
        sealed_reasoning = seal_reasoning(*lock, forecast.reasoning) if forecast.reasoning else b""
    commit = sign_commit(key, served.domain, served.round, opening, envelope)
    return SavedEntry(served, opening, forecast.reasoning, commit, sealed_reasoning)


def check_timelock(served: ServedRound) -> None:
    """Whoever chooses the beacon's key, or a beacon round that is out, can read the forecast at once."""
    schedule, is_local = served.round.schedule, served.domain.chain_id == LOCAL_CHAIN_ID
    opens_at = served.beacon.time_of(schedule.beacon_round)
    if not is_local and served.beacon != QUICKNET:
        problem = "names another beacon than drand's quicknet"
    elif opens_at <= schedule.baseline_deadline:
        problem = "names a beacon round that comes out before its baseline deadline"
    elif not is_local and opens_at <= time.time():
        problem = "names a beacon round that is already out by this machine's clock"
    else:
        return
    raise SealcastError(
        f"round {served.round.id} {problem}, so an envelope could be read early. Nothing was signed; "
        "to enter all the same, use --no-timelock and reveal after the baseline"
    )
