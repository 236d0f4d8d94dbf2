"""A league in which everything has happened, and the forgeries that can be made of its logs."""

from contextlib import contextmanager
from dataclasses import replace

from sealcast.contracts.events import signatures
from sealcast.history.bundle import inputs_hash, results_of
from sealcast.history.findings import BrokenRule
from sealcast.history.reader import LeagueReader
from sealcast.history.replay import replay
from sealcast.history.verify import verify_league
from sealcast.protocol.attestation import document_hash
from sealcast.protocol.primitives import keccak, word
from sealcast.protocol.types import NO_PRICE
from tests.support.league import address, played_league

KINDS = list(signatures())


@contextmanager
def full_league(**chain_options):
    """Every kind of log. Round 1: a forfeit, later opened. 2: void. 3: drops and a forfeit. 4: open."""
    with played_league(**chain_options) as league:
        league.register("ada", "model-a")
        league.register("bob")
        first = league.open(2)
        league.commit(first, {"ada": [7000, 2000], "bob": [4000, 5000]}, timelocked=True)
        league.commit(first, {"cy": [9000, 9000]})
        league.baseline(first, [6000, 3000], keccak(b"evidence"))
        league.reveal(first, hidden=["bob", "cy"])
        league.resolve(first, [True, False])
        league.settle(first, hidden=["cy"])
        league.forfeit(first)
        league.settle(first)
        league.publish("ada")
        league.publish("bob")

        void = league.open(1)
        league.commit(void, {"bob": [1]})
        league.chain.travel_to(void.schedule.baseline_deadline)

        forecasts = {"bob": [1000, 2000, 3000, 4000], "cy": [0, 0, 0, 0]}
        league.play(forecasts, [5000, NO_PRICE, 5000, 5000], [False, None, (1, 1), None], hidden=["cy"])
        approval = league.publisher.identities.call("setApprovalForAll", league.publisher.address, True)
        league.chain.account(address("bob")).transact(approval)
        league.publish("bob")
        league.commit(league.open(1), {"dee": [5000]})
        yield league


def reader_of(league, rpc=None, cache=None):
    return LeagueReader(rpc or league.rpc, league.arena.address, league.id, cache)


def verified(league, rpc=None, cache=None):
    return verify_league(reader_of(league, rpc, cache))


def source_flags(league, url=None):
    return "--rpc", url or league.chain.url, "--arena", league.arena.address, "--league", league.id


def place_of(logs, kind):
    """Of the first log of that kind, or None."""
    return next((i for i, log in enumerate(logs) if log.signature == signatures()[kind]), None)


def flip(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position:][1:]


def edited(logs, place, **fields):
    return [*logs[:place], replace(logs[place], **fields), *logs[place + 1 :]]


def restamped(logs):
    """With each stamp naming the log that is now before it, as a careful forger would leave them."""
    blocks = [0, *(log.block for log in logs)]
    return [replace(log, data=log.data[:32] + word(blocks[i]) + log.data[64:]) for i, log in enumerate(logs)]


def forgeries(logs, place):
    """Named changes to one log of a journal: to each of its fields, and to its place among the others."""
    log = logs[place]
    for start in range(0, len(log.data), 32):
        yield f"word {start // 32}", edited(logs, place, data=flip(log.data, start + 31))
    yield "shortened", edited(logs, place, data=log.data[:-32])
    yield "kind", edited(logs, place, signature=next(s for s in signatures().values() if s != log.signature))
    yield "subject", edited(logs, place, subject=flip(log.subject, 31))
    yield "block", restamped(edited(logs, place, block=log.block + 1))

    start = min(place, len(logs) - 2)
    one, other = logs[start : start + 2]
    swapped = [replace(other, block=one.block), replace(one, block=other.block)]
    moves = {
        "removed": logs[:place] + logs[place + 1 :],
        "repeated": logs[: place + 1] + logs[place:],
        "reordered": logs[:start] + swapped + logs[start + 2 :],
    }
    for name, moved in moves.items():
        yield name, moved
        yield f"{name} and restamped", restamped(moved)


def rehashed(bundle, **changes):
    """A changed bundle whose hashes are right again, and its results too if its logs still replay."""
    bundle = replace(bundle, **changes)
    try:
        history = replay(bundle.domain, bundle.logs, bundle.publisher_logs)
        results = changes.get("results") or results_of(replace(history, time=bundle.anchor.time))
    except BrokenRule:
        results = bundle.results
    inputs = inputs_hash(bundle.domain, bundle.league_id, bundle.anchor, bundle.logs, bundle.publisher_logs)
    return replace(bundle, results=results, inputs_hash=inputs, results_hash=document_hash(results))
