"""The signs that a round is about to be lost. Each check returns what is wrong, in words."""

from sealcast.chain.networks import PRESETS
from sealcast.chain.sending.fees import COIN, GWEI, Cost
from sealcast.history.model import History
from sealcast.history.reader import staleness
from sealcast.keeper.reserve import BASELINE_GAS, FEE_HEADROOM
from sealcast.protocol.types import Round, RoundState
from sealcast.support.times import DAY, time_text

LATE_AFTER = 60
NEAR_THE_CAP = 0.8
# An upper bound on Polygon, where reading storage costs more than on Ethereum.
BASELINE_GAS_PER_MARKET = 50_000


def rounds_in(history: History, *states: RoundState) -> list[Round]:
    rounds = history.rounds.values() if RoundState.RESOLVED in states else history.unresolved
    return [past.round for past in rounds if past.state(history.time) in states]


def owed_baselines(history: History) -> list[Round]:
    return rounds_in(history, RoundState.OPEN, RoundState.CLOSED)


def reserve(history: History, gas_price: int) -> int:
    """Wei to keep for the baselines still owed, since a late baseline voids its round."""
    gas = sum(BASELINE_GAS + BASELINE_GAS_PER_MARKET * len(each.markets) for each in owed_baselines(history))
    return FEE_HEADROOM * gas * gas_price


def low_balance(history: History, balance: float, min_balance: float, price: Cost) -> str | None:
    floor = max(min_balance, reserve(history, price.gas_price) / COIN)
    return f"the key has {balance:.4g} {price.currency}, under {floor:.4g}" if balance < floor else None


def high_gas_price(gas_price: int, cap: int) -> str | None:
    if gas_price <= NEAR_THE_CAP * cap:
        return None
    return f"gas costs {gas_price / GWEI:.4g} gwei, and the cap is {cap / GWEI:g}"


def chain_behind(history: History, chain_id: int) -> str | None:
    """Only on the public chains: a local one's clock may stand still or jump."""
    return staleness(history) if chain_id in PRESETS else None


def late_baselines(history: History) -> dict[int | None, str]:
    late: dict[int | None, str] = {}
    for round_ in rounds_in(history, RoundState.CLOSED):
        opens, closes = round_.schedule.commit_deadline, round_.schedule.baseline_deadline
        if history.time - opens >= min(LATE_AFTER, (closes - opens) // 4):
            late[round_.id] = f"round {round_.id} is void at {time_text(closes)} without a baseline"
    return late


def recent_voids(history: History) -> dict[int | None, str]:
    return {
        round_.id: f"round {round_.id} got no baseline, and is void"
        for round_ in rounds_in(history, RoundState.VOID)
        if history.time < round_.schedule.baseline_deadline + DAY
    }
