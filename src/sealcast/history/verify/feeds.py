"""Works out a price league's baselines and outcomes again, from the feeds' own rounds."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from sealcast.chain.rpc import Rpc
from sealcast.contracts.feeds import Feed, FeedRound
from sealcast.contracts.price_league import ChainlinkResolver
from sealcast.history.findings import Finding, Findings
from sealcast.history.model import History, RoundHistory
from sealcast.protocol.price_legs import Leg, Moment, evidence_hash, outcome, random_walk
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import CERTAIN, NO_PRICE, MarketStatus
from sealcast.support.text import count_of

_LARGEST_PRICE = 2**128 - 1


class FeedChecks:
    """A price at a past time never changes, so each is read once, and a sound round is checked once."""

    def __init__(self, rpc: Rpc, resolver: Address) -> None:
        self._rpc, self._resolver = rpc, ChainlinkResolver(rpc, resolver)
        self._prices: dict[Moment, int] = {}
        self._passed: set[tuple[bytes, bytes, tuple[int, ...], tuple[MarketStatus, ...]]] = set()
        self._all_passed: Mapping[int, RoundHistory] | None = None

    def check(self, history: History, findings: Findings) -> None:
        if history.rounds is self._all_passed:
            return
        priced = (past for past in history.rounds.values() if past.baseline)
        rounds = {(p.round.hash, p.evidence_hash, p.prices, p.outcomes): p for p in priced}
        rounds = {facts: past for facts, past in rounds.items() if facts not in self._passed}
        self._read({moment for past in rounds.values() for moment in _moments_of(past)}, findings)
        unread = []
        for facts, past in rounds.items():
            if not all(moment in self._prices for moment in _moments_of(past)):
                unread.append(past)
            elif refused := self._feeds_that_refused(past):
                message = (
                    f"feed {min(refused)} was dropped though it has prices: it must have refused readers"
                )
                findings.notes.append(Finding(message, past.round.id))
                findings.failures += self._problems(past, refused)
            elif problems := list(self._problems(past)):
                findings.failures += problems
            else:
                self._passed.add(facts)
        if self._passed.issuperset(rounds):
            self._all_passed = history.rounds
        if counted := [past for past in unread if min(past.prices) <= CERTAIN]:
            message = f"a feed no longer shows its prices for {count_of(len(counted), 'round')}"
            findings.unchecked.append(Finding(message, counted[0].round.id))

    def prices_at(self, moments: set[Moment], findings: Findings) -> Mapping[Moment, int]:
        """Without those of a feed that no longer shows them."""
        self._read(moments, findings)
        return self._prices

    def _feeds_that_refused(self, past: RoundHistory) -> set[Address]:
        """The contract finds no price in a feed that refuses it, and the feed keeps no trace of that."""
        legs = (Leg.of(market.id) for market in past.round.markets)
        dropped = (leg for leg, posted in zip(legs, past.prices, strict=True) if posted == NO_PRICE)
        return {leg.feed for leg in dropped if random_walk(leg.offset, self._recent(leg)) != NO_PRICE}

    def _recent(self, leg: Leg) -> list[int]:
        return [self._prices[moment] for moment in leg.looking_back()]

    def _problems(self, past: RoundHistory, refused: Collection[Address] = ()) -> Iterator[Finding]:
        legs, round_id = [Leg.of(market.id) for market in past.round.markets], past.round.id
        recent = {leg.feed: self._recent(leg) for leg in legs}
        if not refused and (found := evidence_hash(list(recent.values()))) != past.evidence_hash:
            message = "its baseline was made from other prices than the feeds show"
            yield Finding(message, round_id, None, found.hex(), past.evidence_hash.hex())
        for index, (leg, posted) in enumerate(zip(legs, past.prices, strict=True)):
            if posted == NO_PRICE and leg.feed in refused:
                continue
            place = f"market {index + 1}"
            if (chance := random_walk(leg.offset, recent[leg.feed])) != posted:
                yield Finding(
                    f"{place} does not have the random walk's chance", round_id, None, chance, posted
                )
            elif past.resolved and posted <= CERTAIN:
                status = outcome(leg.offset, recent[leg.feed][0], self._prices[leg.at_end])
                if past.outcomes[index] not in (status, MarketStatus.UNKNOWN):
                    message = f"{place} does not have the outcome that its feed gives"
                    yield Finding(message, round_id, None, status.name, past.outcomes[index].name)

    def _read(self, moments: Iterable[Moment], findings: Findings) -> None:
        """The resolver's search only says where to look. The rounds found there show whether it is right."""
        by_phase = defaultdict[tuple[Address, int], list[Moment]](list)
        for moment in sorted({each for each in moments if each not in self._prices}):
            by_phase[moment.feed, moment.phase].append(moment)
        for (address, phase), wanted in by_phase.items():
            if self._resolver.is_silent(address, phase):
                continue
            hints = self._resolver.last_round_numbers(wanted)
            numbers = sorted({hint + step for hint in hints for step in range(3)} - {0})
            rounds = dict(zip(numbers, Feed(self._rpc, address).rounds(phase, numbers), strict=True))
            for moment, hint in zip(wanted, hints, strict=True):
                around = [rounds.get(hint + step) for step in range(3)]
                if (price := self._price(moment.time, hint, around)) is None:
                    message = f"round {hint} of feed {address} is not its last at or before {moment.time}"
                    findings.failures.append(Finding(message))
                else:
                    self._prices[moment] = price

    def _price(self, time: int, number: int, around: Sequence[FeedRound | None]) -> int | None:
        """0 if there is no usable price, and None if the first of `around` is not the last round by then."""
        last, following, beyond = (each if each and each.time <= time else None for each in around)
        if following or (number and not last):
            return None
        if not last or beyond or time - last.time > self._resolver.max_age:
            return 0
        return last.answer if 0 < last.answer <= _LARGEST_PRICE else 0


def _moments_of(past: RoundHistory) -> Iterator[Moment]:
    for question in past.questions:
        leg = Leg.of(past.round.markets[question.legs[0]].id)
        yield from leg.looking_back()
        if past.resolved:
            yield leg.at_end
