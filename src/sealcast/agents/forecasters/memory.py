"""Lets a live forecast that was cut off go on where it stopped.

A prompt holds the time and the prices, so its stored call is found again only if the model is shown the same.
"""

from pathlib import Path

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
            store.forget(key_of("gaps", memory.occasion))


def note_gaps(memory: Memory) -> None:
    """A saved draft does not say whether its gaps were skipped or failed, and a restart needs to know."""
    with open_calls(memory, live=True) as store:
        store.put(key_of("gaps", memory.occasion), memory.attempt)


def attempts_with_gaps(memory: Memory) -> int:
    """How many attempts have left failed questions on this occasion."""
    if not Path(memory.calls).exists():
        return 0
    with open_calls(memory, live=True) as store:
        last = store.get(key_of("gaps", memory.occasion))
    return 0 if last is None else int(last) + 1
