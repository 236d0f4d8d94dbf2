"""Who may resolve a round that has expired, which drops its open markets for good.

An outside oracle has had its time by then. But the operator's outcomes may be known and only unsent, as when
it or its source is down, and nothing on chain tells that from an operator that is gone. So its markets are
dropped only by its own process, once that has looked for them past the expiry, or by `round resolve`.
"""

from sealcast.chain.rpc import Rpc
from sealcast.contracts.resolver import OracleKind, Resolver, oracle_kind
from sealcast.history.model import History, RoundHistory
from sealcast.protocol.types import CERTAIN


def waits_for_operator(rpc: Rpc, history: History, past: RoundHistory, reported_to: float = 0) -> bool:
    """`reported_to` is the time up to which the operator is known to have reported all that it can."""
    if not reported_to < past.round.schedule.expiry <= history.time:
        return False
    league, chain_id = history.league, history.domain.chain_id
    own = [
        market.id
        for market, price in zip(past.round.markets, past.prices, strict=True)
        if price <= CERTAIN and oracle_kind(market, league.operator, chain_id) is OracleKind.OPERATOR
    ]
    return not all(each.is_paid for each in Resolver(rpc, league.terms.resolver).statuses(own, "latest"))
