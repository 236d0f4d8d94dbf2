"""The league as the operator's threads see it, and the signs in it of a round about to be lost."""

import time
from dataclasses import dataclass

from sealcast.chain.networks import PRESETS
from sealcast.chain.sending.fees import COIN, GWEI, Cost
from sealcast.protocol.types import Market, Round, RoundState
from sealcast.support.times import DAY, span_text, time_text

MAX_CLOCK_LAG = 120
LATE_AFTER = 60
NEAR_THE_CAP = 0.8
# Above a baseline's gas on Polygon, where reading storage costs more than on Ethereum.
BASELINE_GAS, BASELINE_GAS_PER_MARKET = 200_000, 50_000
FEE_HEADROOM = 4


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The league at one block, which threads can hold while the reader moves on."""

    now: int
    block: int
    rounds: tuple[tuple[Round, RoundState, tuple[int, ...]], ...]  # each with its baseline's prices

    def in_state(self, *states: RoundState) -> list[Round]:
        return [round_ for round_, state, _ in self.rounds if state in states]

    def has_deadline(self, deadline: int) -> bool:
        return any(round_.schedule.commit_deadline == deadline for round_, _, _ in self.rounds)

    @property
    def markets(self) -> list[Market]:
        return [market for round_, _, _ in self.rounds for market in round_.markets]

    @property
    def owed_baselines(self) -> list[Round]:
        return self.in_state(RoundState.OPEN, RoundState.CLOSED)

    def reserve(self, gas_price: int) -> int:
        """Wei for the baselines still owed. A late settlement loses nothing; a late baseline does."""
        gas = sum(BASELINE_GAS + BASELINE_GAS_PER_MARKET * len(each.markets) for each in self.owed_baselines)
        return FEE_HEADROOM * gas * gas_price


def low_balance(league: Snapshot, balance: float, min_balance: float, price: Cost) -> str | None:
    floor = max(min_balance, league.reserve(price.gas_price) / COIN)
    return f"the key has {balance:.4g} {price.currency}, under {floor:.4g}" if balance < floor else None


def high_gas_price(gas_price: int, cap: int) -> str | None:
    if gas_price <= NEAR_THE_CAP * cap:
        return None
    return f"gas costs {gas_price / GWEI:.4g} gwei, and the cap is {cap / GWEI:g}"


def chain_behind(league: Snapshot, chain_id: int) -> str | None:
    """Only on the public chains: a local one's clock may stand still or jump."""
    lag = int(time.time()) - league.now
    if chain_id not in PRESETS or lag <= MAX_CLOCK_LAG:
        return None
    return f"the node's last block is {span_text(lag)} old"


def late_baselines(league: Snapshot) -> dict[int | None, str]:
    late: dict[int | None, str] = {}
    for round_ in league.in_state(RoundState.CLOSED):
        opens, closes = round_.schedule.commit_deadline, round_.schedule.baseline_deadline
        if league.now - opens >= min(LATE_AFTER, (closes - opens) // 4):
            late[round_.id] = f"round {round_.id} is void at {time_text(closes)} without a baseline"
    return late


def recent_voids(league: Snapshot) -> dict[int | None, str]:
    return {
        round_.id: f"round {round_.id} got no baseline, and is void"
        for round_ in league.in_state(RoundState.VOID)
        if league.now < round_.schedule.baseline_deadline + DAY
    }
