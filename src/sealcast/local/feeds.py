"""Local price feeds: Chainlink's own proxy over a stand-in aggregator, and prices to write to them."""

import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sealcast.chain.calls import Call, Transactor
from sealcast.chain.rpc import Rpc
from sealcast.contracts.binding import Contract, artifact, function_abi
from sealcast.contracts.feeds import Feed
from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address, address_word, parse_address
from sealcast.support.downloads import chainlink_proxy_bytecode
from sealcast.support.times import HOUR, time_text
from sealcast.tables import Column, read_table

UNIT = 10**8  # Chainlink's USD feeds have eight decimals.
_AGGREGATOR = "DevAggregator"
_MOOD_KEPT = 0.97  # after an hour
_COLUMNS = (
    Column("time", ("date", "datetime", "timestamp", "open_time", "unix")),
    Column("price", required=False),
    Column("open", required=False),
    Column("close", required=False),
)


@dataclass(frozen=True)
class LocalFeed:
    proxy: Address
    aggregator: Contract

    @classmethod
    def deploy(cls, rpc: Rpc, writer: Transactor, name: str, past: Sequence[tuple[int, int]] = ()) -> Self:
        """`past` has earlier rounds as (time, answer), oldest first. Only `writer` can add more."""
        aggregator = deploy_aggregator(rpc, writer, name, past)
        code = chainlink_proxy_bytecode() + address_word(aggregator.address)
        proxy = writer.transact(Call(None, code, "deploying Chainlink's proxy")).contract_address
        assert proxy is not None
        return cls(proxy, aggregator)

    @classmethod
    def at(cls, rpc: Rpc, proxy: Address) -> Self:
        aggregator = Contract(rpc, proxy, [function_abi("aggregator", [], ["address"])]).read("aggregator")
        return cls(proxy, Contract(rpc, parse_address(aggregator), artifact(_AGGREGATOR).abi))

    def write(self, answer: int) -> Call:
        return self.aggregator.call("write", answer)


def deploy_aggregator(rpc: Rpc, writer: Transactor, name: str, past: Sequence[tuple[int, int]]) -> Contract:
    creation = artifact(_AGGREGATOR).creation(_AGGREGATOR, name, [(answer, time) for time, answer in past])
    address = writer.transact(creation).contract_address
    assert address is not None
    return Contract(rpc, address, artifact(_AGGREGATOR).abi)


class Walk:
    """A walk with no drift, whose volatility has calm and wild spells. With no seed nobody can foresee it."""

    def __init__(self, seed: object) -> None:
        self._draws = random.SystemRandom() if seed is None else random.Random(f"prices {seed}")
        self._mood = 0.0

    def change(self, seconds: int) -> float:
        """The factor by which the price moves in that time."""
        hours = seconds / HOUR
        kept = _MOOD_KEPT**hours
        unrest = 0.15 * math.sqrt((1 - kept**2) / (1 - _MOOD_KEPT**2))
        self._mood = self._mood * kept + self._draws.gauss(0, unrest)
        return math.exp(self._draws.gauss(0, 0.004 * math.exp(self._mood) * math.sqrt(hours)))


class SimulatedPrices:
    """Carries each feed on from its latest price. A price is drawn only when it is about to be written."""

    def __init__(self, rpc: Rpc, proxies: Sequence[Address], seed: object = None) -> None:
        self._feeds = [
            (Feed(rpc, proxy), LocalFeed.at(rpc, proxy), Walk(None if seed is None else f"{seed} {place}"))
            for place, proxy in enumerate(proxies)
        ]

    def writes(self, now: int, unless_since: int, min_gap: int = 0) -> list[Call]:
        """For each feed that has no price from after `unless_since`, nor from the last `min_gap` seconds."""
        return [
            local.write(max(1, round(latest.answer * walk.change(now - latest.time))))
            for feed, local, walk in self._feeds
            if (latest := feed.latest()).time <= min(unless_since, now - min_gap)
        ]


def simulated_prices(seed: object, start: float = 60_000, step: int = HOUR) -> Iterator[int]:
    """Answers that are `step` seconds apart."""
    walk, price = Walk(seed), start
    while True:
        yield round(price * UNIT)
        price *= walk.change(step)


def read_hourly_prices(
    path: Path, encoding: str | None = None, renames: Mapping[str, str] | None = None
) -> tuple[dict[int, int], list[str]]:
    """A feed's answers by the hour, oldest first, and notes on what was assumed. An hour may be missing."""
    table = read_table(path, _COLUMNS, encoding=encoding, renames=renames)
    if not (column := next((name for name in ("price", "open", "close") if table.has(name)), None)):
        raise BadInput(f"{path} has no column price, open or close")
    # A bar is stamped with its start, so its close is the price an hour later.
    shift, answers = HOUR if column == "close" else 0, dict[int, int]()
    for index, (moment, price) in enumerate(zip(table.times("time"), table.decimals(column), strict=True)):
        time, answer = int(moment.timestamp()) + shift, round(price * UNIT)
        if time % HOUR or not 13 * HOUR < time < 2**32 - 2 * HOUR:
            raise table.error(index, f"{time_text(time)} is not the start of an hour from 1971 to 2105")
        if not 0 < answer < 2**128:
            raise table.error(index, f"{column} must be a price above zero, not {price}")
        if answers.setdefault(time, answer) != answer:
            raise table.error(index, f"{time_text(time - shift)} is there twice, with different prices")
    if all(later - earlier > HOUR for earlier, later in itertools.pairwise(sorted(answers))):
        raise BadInput(f"{path} has no two prices an hour apart, and a price league needs hourly prices")
    return dict(sorted(answers.items())), table.notes
