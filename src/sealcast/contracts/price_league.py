"""The price league's operator contract, and its resolver."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property

from sealcast.chain.calls import Call
from sealcast.chain.rpc import Rpc
from sealcast.contracts.binding import Contract, artifact
from sealcast.contracts.feeds import Feed
from sealcast.protocol.price_legs import Moment
from sealcast.protocol.primitives import Address, parse_address
from sealcast.protocol.types import LeagueTerms

PRICE_LEAGUE, CHAINLINK_RESOLVER = "PriceLeague", "ChainlinkResolver"
_LAST_TIME = 2**32 - 1


@dataclass(frozen=True)
class PriceQuestions:
    """What a price league asks, for good."""

    feeds: Sequence[Address]
    offsets: Sequence[int]  # basis points of change, rising
    period: int

    def constructor_arguments(self, arena: Address, terms: LeagueTerms) -> tuple[object, ...]:
        """The rules are left empty, since the contract writes its own."""
        head = (terms.name, "", terms.kind, terms.resolver, terms.publisher)
        fields = (*head, astuple(terms.timing), astuple(terms.beacon))
        return arena, fields, list(self.feeds), list(self.offsets), self.period


class PriceLeague:
    def __init__(self, rpc: Rpc, address: Address) -> None:
        self.address, self.contract = address, Contract(rpc, address, artifact(PRICE_LEAGUE).abi)

    @cached_property
    def questions(self) -> PriceQuestions:
        feeds, _, offsets = self.contract.read("questions")
        return PriceQuestions([*map(parse_address, feeds)], offsets, self.contract.read("period"))

    def league_id(self) -> int:
        return int(self.contract.read("leagueId"))

    def open(self) -> Call:
        return self.contract.call("open")

    def post_baseline(self, deadline: int) -> Call:
        return self.contract.call("postBaseline", deadline)

    def resolve(self, deadline: int) -> Call:
        return self.contract.call("resolve", deadline)


class ChainlinkResolver:
    """What it says of a time that has passed is final, so it is always asked at the latest block."""

    def __init__(self, rpc: Rpc, address: Address) -> None:
        self.address, self.contract = address, Contract(rpc, address, artifact(CHAINLINK_RESOLVER).abi)

    @cached_property
    def max_age(self) -> int:
        return int(self.contract.read("maxAge"))

    def prices(self, moments: Sequence[Moment]) -> list[int]:
        return list(self.contract.read_all("priceAt", moments, "latest"))

    def last_round_numbers(self, moments: Sequence[Moment]) -> list[int]:
        return [number for number, _, _ in self.contract.read_all("lastRound", moments, "latest")]

    def is_silent(self, feed: Address, phase: int) -> bool:
        """Whether the phase's first round is hidden from it. A feed can refuse contracts and answer us."""
        [last] = self.last_round_numbers([Moment(feed, phase, _LAST_TIME)])
        return not last or Feed(self.contract.rpc, feed).rounds(phase, [1]) == [None]

    def not_remembered(self, moments: Sequence[Moment]) -> list[Moment]:
        known = self.contract.read_all("isRemembered", moments, "latest")
        return [moment for moment, is_known in zip(moments, known, strict=True) if not is_known]

    def remember(self, moment: Moment) -> Call:
        return self.contract.call("remember", *moment)
