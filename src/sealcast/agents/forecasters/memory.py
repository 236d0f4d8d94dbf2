"""Lets a live forecast that was cut off go on where it stopped.

A prompt holds the time and the prices, so its stored call is found again only if the model is shown the same.
"""

from pathlib import Path

from sealcast.agents.forecast import CheckedForecast
from sealcast.agents.forecasters.observation import Memory, Observation
from sealcast.errors import BadInput
from sealcast.llm.calls import CallStore, key_of
from sealcast.support.times import DAY, HOUR

# Older prices would cost a forecast more than asking again does.
RESUMED_WITHIN = HOUR
_LIVE_CALLS_KEPT = 30 * DAY


def open_calls(memory: Memory | None, *, live: bool) -> CallStore:
    if memory is None or not live:
        return CallStore(memory and Path(memory.calls))
    path = Path(memory.calls)
    try:
        # It holds forecasts that are still secret. `mkdir` gives its mode only to the last folder.
        for folder in (path.parent.parent, path.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"cannot keep a model's calls in {path.parent}: {error.strerror}") from None
    store = CallStore(path)
    store.forget_older(_LIVE_CALLS_KEPT)
    return store


def first_look(observation: Observation, store: CallStore) -> Observation:
    """A live round as it was shown when this forecast began, with the look-ups that were made for it."""
    if not (observation.live and observation.memory):
        return observation
    shown = {name: observation.to_json()[name] for name in ("cutoff", "markets", "prices", "feed_prices")}
    if occasion := observation.memory.occasion:
        with store.turn(key := key_of("look", occasion)):
            first = store.get(key)
            if first and 0 <= observation.cutoff - first["cutoff"] <= RESUMED_WITHIN:
                shown = first
            else:
                store.put(key, shown)
    look = observation.changed(**shown)
    look.keep = lambda what, fetch: store.remember(key_of("look-up", look.cutoff, what), fetch)
    return look


def finish(memory: Memory) -> None:
    """The next forecast on this occasion is a new one, and looks at the round afresh."""
    if Path(memory.calls).exists():
        with open_calls(memory, live=True) as store:
            store.forget(key_of("look", memory.occasion))


def note_gaps(memory: Memory, forecast: CheckedForecast) -> None:
    """A saved draft does not say whether its gaps were skipped or failed, and a restart needs to know."""
    with open_calls(memory, live=True) as store:
        store.put(_gaps_key(memory, forecast), {"attempts": memory.attempt, "failures": forecast.failures})


def gaps_in(memory: Memory, draft: CheckedForecast) -> tuple[int, tuple[tuple[int, str], ...]]:
    """How many attempts it took, and its failures. Nothing for a draft that needs no more work."""
    if not Path(memory.calls).exists():
        return 0, ()
    with open_calls(memory, live=True) as store:
        noted = store.get(_gaps_key(memory, draft))
    return (noted["attempts"], tuple((index, why) for index, why in noted["failures"])) if noted else (0, ())


def _gaps_key(memory: Memory, forecast: CheckedForecast) -> str:
    return key_of("gaps", memory.occasion, forecast.basis_points, forecast.answered, forecast.reasoning)
