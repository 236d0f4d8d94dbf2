"""Paper books derived from a league's sealed forecasts, and so from its logs alone."""

import heapq
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from sealcast.errors import BadInput
from sealcast.history.model import History, RoundHistory
from sealcast.paper import baselines
from sealcast.paper.ledger import PREDICTION, Trade, Trader
from sealcast.paper.metrics import drawdowns
from sealcast.paper.money import ZERO
from sealcast.paper.ranking import DEFAULT_WINDOW, rank
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import CERTAIN, LeagueKind
from sealcast.support.text import shorten
from sealcast.support.times import time_text

CAPITAL = 50_000
STAKE = 10
_PLACES = 6
_LOSS = Decimal(-STAKE)
RULE = {
    "currency": "mUSD",
    "capital": CAPITAL,
    "stake": STAKE,
    "rule": "buy the side of the edge at the baseline price; no edge, no trade; a forfeit loses its stakes",
}


class _Call(NamedTuple):
    """A trader's forecasts in a round, by market position. None is a forecast that is still sealed."""

    past: RoundHistory
    forecasts: Iterable[tuple[int, int | None]]
    forfeited: bool = False


class _Bet(NamedTuple):
    past: RoundHistory
    position: int
    forecast: int | None
    trade: Trade


def league_board(
    history: History, window: str = DEFAULT_WINDOW, model: str | None = None, *, is_proven: bool = False
) -> dict[str, Any]:
    """The ranking of every agent's book and the mechanical baselines', as of the history's last block.

    It proves nothing unless the history `is_proven`: verified, and against the chain.
    """
    books = ((trader, [bet.trade for bet in _bets(calls)]) for trader, calls in _traders(history))
    board = rank(books, "league", history.time, window, model)
    claims = {**board["proves"], "no_hindsight": history.league.terms.kind == LeagueKind.LIVE}
    proves = {claim: holds and is_proven for claim, holds in claims.items()}
    return {**board, "proves": proves, "league": _league(history), "books": RULE}


def league_book(history: History, agent: str) -> dict[str, Any]:
    """One book's trades and its curve of realized equity. `agent` is an address, or a name that is unique."""
    # An exact address or a baseline's name needs no search through everybody's entries.
    known = [agent] if agent in history.records else [] if agent in baselines.FORECASTS else None
    traders = list(_traders(history, known))
    # Anybody can take a name, so addresses and the baselines' names come first.
    matches = [each for each in traders if (each[0].address or each[0].name).lower() == agent.lower()]
    matches = matches or [each for each in traders if each[0].name == agent]
    if len(matches) != 1:
        raise BadInput(f"{len(matches) or 'no'} books belong to {shorten(agent)!r}: give the agent's address")
    trader, calls = matches[0]
    bets = list(_bets(calls))
    trades = [_bet_row(bet) for bet in bets]
    return {**vars(trader), "league": _league(history), **RULE, **_curve(history, bets), "trades": trades}


def _league(history: History) -> dict[str, Any]:
    terms = history.league.terms
    return {"id": history.league.id, "name": terms.name, "kind": terms.kind.name.lower()}


def _traders(history: History, only: list[Address] | None = None) -> Iterator[tuple[Trader, Iterable[_Call]]]:
    """Every agent, or `only` some, and then the mechanical baselines."""
    rounds = [past for past in history.rounds.values() if past.baseline]
    rounds.sort(key=_staked_at)
    agents = history.records if only is None else only
    entered: dict[Address, list[RoundHistory]] = {agent: [] for agent in agents}
    for past in rounds:
        for address in entered.keys() & past.entries.keys():
            entered[address].append(past)
    for address in agents:
        identity = history.identities.get(address)
        trader = Trader(history.name_of(address), (identity and identity.model) or None, address)
        yield trader, _agent_calls(address, entered[address])
    picked = baselines.picks(rounds)
    for name in baselines.FORECASTS:
        yield Trader(name, mechanical=True), _baseline_calls(name, rounds, picked)


def _agent_calls(address: Address, rounds: list[RoundHistory]) -> Iterator[_Call]:
    for past in rounds:
        entry = past.entries[address]
        forecasts = entry.opening.probabilities if entry.opening else [None] * len(past.prices)
        yield _Call(past, enumerate(forecasts), entry.forfeited is not None)


def _baseline_calls(name: str, rounds: list[RoundHistory], picked: dict[int, int]) -> Iterator[_Call]:
    for past in rounds:
        if (position := picked.get(past.round.id)) is not None:
            key = "0x" + past.round.markets[position].id.hex()
            forecast = baselines.FORECASTS[name](key, past.prices[position], _staked_at(past))
            yield _Call(past, [(position, forecast)])


def _bets(calls: Iterable[_Call]) -> Iterator[_Bet]:
    """Stakes leave the book at the baseline and come back at resolution. A book can't go below zero."""
    cash = Decimal(CAPITAL)
    payouts: list[tuple[float, Decimal]] = []
    for call in calls:
        past = call.past
        while payouts and payouts[0][0] <= _staked_at(past):
            cash += heapq.heappop(payouts)[1]
        payout = ZERO
        for position, forecast in call.forecasts:
            if cash >= STAKE and (trade := _trade(call, position, forecast)):
                cash -= STAKE
                payout += STAKE + trade.pnl
                yield _Bet(past, position, forecast, trade)
        if past.resolved:
            heapq.heappush(payouts, (past.resolved.time, payout))


def _trade(call: _Call, position: int, forecast: int | None) -> Trade | None:
    past = call.past
    price = past.prices[position]
    if price > CERTAIN:
        return None
    # Nothing can be bought at a price of zero.
    if forecast is not None and (forecast == price or price in (0, CERTAIN)):
        return None
    if not past.resolved:
        return Trade(PREDICTION, False, ZERO, _staked_at(past))
    truth = past.truths[position]
    if truth is None:
        return Trade(PREDICTION, True, ZERO, past.resolved.time)
    if forecast is None:
        # Until the grace period ends and somebody forfeits it, the loss is open PnL.
        return Trade(PREDICTION, call.forfeited, _LOSS, past.resolved.time)
    won = (forecast > price) == bool(truth)
    return Trade(
        PREDICTION, True, _winnings(_price_paid(forecast, price)) if won else _LOSS, past.resolved.time
    )


def _price_paid(forecast: int, price: int) -> int:
    return price if forecast > price else CERTAIN - price


@cache
def _winnings(price_paid: int) -> Decimal:
    return Decimal(STAKE * (CERTAIN - price_paid) * 10**_PLACES // price_paid).scaleb(-_PLACES)


def _staked_at(past: RoundHistory) -> int:
    assert past.baseline
    return past.baseline.time


def _curve(history: History, bets: list[_Bet]) -> dict[str, Any]:
    equity = Decimal(CAPITAL)
    points: dict[float, float] = {history.created.time: CAPITAL}
    for trade in sorted((bet.trade for bet in bets if bet.trade.closed), key=lambda trade: trade.time):
        equity += trade.pnl
        points[trade.time] = float(equity)
    values = list(points.values())
    falls = drawdowns(values, CAPITAL)
    return {
        "final_value": values[-1],
        "max_drawdown": min(falls),
        "times": [time_text(time) for time in points],
        "values": values,
        "drawdowns": falls,
    }


def _bet_row(bet: _Bet) -> dict[str, Any]:
    market, price, forecast = (
        bet.past.round.markets[bet.position],
        bet.past.prices[bet.position],
        bet.forecast,
    )
    return {
        "round": bet.past.round.id,
        "market": "0x" + market.id.hex(),
        "question": market.question,
        "baseline": price / CERTAIN,
        "forecast": None if forecast is None else forecast / CERTAIN,
        "side": None if forecast is None else market.outcomes[forecast < price],
        "price": None if forecast is None else _price_paid(forecast, price) / CERTAIN,
        "status": "closed" if bet.trade.closed else "open",
        "pnl": float(bet.trade.pnl),
        "time": time_text(bet.trade.time),
    }
