"""Opens entries' envelopes with the beacon's signature, for the keeper, the verifier and the dashboard."""

from collections.abc import Iterable
from functools import partial

from sealcast.chain.drand import BeaconUnavailable, Drand, Outage
from sealcast.history.model import Entry, History, RoundHistory
from sealcast.protocol.envelope import unseal_opening
from sealcast.protocol.primitives import Address
from sealcast.protocol.signing import Domain, opens
from sealcast.protocol.timelock import CannotOpen
from sealcast.protocol.types import Opening, Round

# Starting a process takes about as long as opening this many envelopes.
ENVELOPES_PER_PROCESS = 200
_CHUNK = 50
_IDLE_SECONDS = 5  # after which a worker exits, even if its parent was killed


def open_envelope(domain: Domain, round_: Round, signature: bytes, entry: Entry) -> Opening:
    """Raises `CannotOpen` with the reason if the envelope is bad."""
    opening = unseal_opening(signature, entry.envelope)
    if not opens(domain, round_, entry.agent, entry.commitment, opening):
        raise CannotOpen("the envelope does not hold what was committed")
    return opening


def sealed_entries(past: RoundHistory) -> list[Entry]:
    """The entries that have an envelope, and no opening on chain."""
    return [entry for entry in past.entries.values() if entry.envelope and not entry.opening]


def open_envelopes(
    history: History, past: RoundHistory, signature: bytes, entries: Iterable[Entry] | None = None
) -> dict[Address, Opening | None]:
    """What each envelope holds, or None for a bad one. Without `entries`, all of the round's sealed entries.

    Many envelopes are shared among processes, since the pairing library holds Python's lock.
    """
    sealed = sealed_entries(past) if entries is None else list(entries)
    attempt = partial(_opening_or_none, history.domain, past.round, signature)
    if (processes := _processes_for(len(sealed))) == 1:
        return {entry.agent: attempt(entry) for entry in sealed}

    # Unlike multiprocessing's, loky's workers do not run the caller's script again.
    from loky import ProcessPoolExecutor

    with ProcessPoolExecutor(processes, timeout=_IDLE_SECONDS) as pool:
        openings = pool.map(attempt, sealed, chunksize=_CHUNK)
        return {entry.agent: opening for entry, opening in zip(sealed, openings, strict=True)}


def _processes_for(envelopes: int) -> int:
    if envelopes < 2 * ENVELOPES_PER_PROCESS:
        return 1
    from loky import cpu_count

    return min(int(cpu_count()), envelopes // ENVELOPES_PER_PROCESS)


def _opening_or_none(domain: Domain, round_: Round, signature: bytes, entry: Entry) -> Opening | None:
    try:
        return open_envelope(domain, round_, signature, entry)
    except CannotOpen:
        return None


class EnvelopeAdvice:
    """Tells an agent that its envelope is bad."""

    def __init__(self, drand: Drand) -> None:
        self._drand = drand
        self._outage = Outage()

    def on(self, history: History, past: RoundHistory, entry: Entry) -> str | None:
        """None if nothing is wrong, or if that cannot be known yet."""
        number = past.round.schedule.beacon_round
        is_due = past.baseline and history.time >= history.league.terms.beacon.time_of(number)
        if not is_due or entry.opening or not entry.envelope or not self._outage.is_over:
            return None
        try:
            open_envelope(history.domain, past.round, self._drand.signature(number), entry)
        except BeaconUnavailable:
            self._outage.begin()
        except CannotOpen:
            return (
                "its envelope is bad, so only you can open it, even after a forfeit: run `sealcast agent "
                f"reveal --round {past.round.id}`, or post its opening to a relayer's /v1/reveals"
            )
        return None
