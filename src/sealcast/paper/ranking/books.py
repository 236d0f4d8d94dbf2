"""The paper books that a league's sealed forecasts imply, and those of three mechanical baselines."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from itertools import compress
from typing import Any, Literal, NamedTuple

from sealcast.errors import BadInput
from sealcast.history.baselines import baseline_of
from sealcast.history.model import History, RoundHistory
from sealcast.history.predictions import league_predictions
from sealcast.paper.money import ZERO, drawdowns
from sealcast.paper.ranking import ARENA_V1, DEFAULT_WINDOW
from sealcast.paper.ranking.board import Ranking, rank
from sealcast.paper.ranking.ledger import PREDICTION, Trade, Trader
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import CERTAIN, LeagueKind
from sealcast.scoring.ranking import Baseline
from sealcast.support.models import Model
from sealcast.support.text import shorten
from sealcast.support.times import time_text

CAPITAL = 50_000
STAKE = 10
MARKET_IMPLIED = "baseline:market-implied"
_PLACES = 6
_LOSS = Decimal(-STAKE)
_FNV_OFFSET, _FNV_PRIME, _FNV_MASK = 0x811C9DC5, 0x01000193, 0xFFFFFFFF


class BookRule(Model):
    currency: str = "mUSD"
    capital: int = CAPITAL
    stake: int = STAKE
    rule: str = (
        "buy the side of the edge at the baseline price; no edge, no trade; a forfeit loses its stakes"
    )


class BookLeague(Model):
    id: int
    name: str
    kind: str


class LeagueRanking(Ranking):
    league: BookLeague
    books: BookRule


class BookTrade(Model):
    """`forecast`, `side` and `price` are null while the forecast is sealed."""

    round: int
    market: str
    question: str
    baseline: float
    forecast: float | None
    side: str | None
    price: float | None
    status: Literal["open", "closed"]
    pnl: float
    time: str


class _Owner(Model):
    name: str
    model: str | None
    address: str | None
    mechanical: bool
    league: BookLeague


class LeagueBook(BookRule, _Owner):
    """`times`, `values` and `drawdowns` are parallel lists: the curve of realized equity."""

    final_value: float
    max_drawdown: float
    times: list[str]
    values: list[int | float]  # the opening value is a whole number
    drawdowns: list[float]
    trades: list[BookTrade]


class _Entry(NamedTuple):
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
    history: History,
    window: str = DEFAULT_WINDOW,
    model: str | None = None,
    *,
    is_proven: bool = False,
    contract: str = ARENA_V1,
) -> LeagueRanking:
    """The ranking of every agent's book and the mechanical baselines', as of the history's last block.

    `is_proven` says that the history was verified against the chain. Without that the board proves nothing.
    """
    books = ((trader, [bet.trade for bet in _bets(entries)]) for trader, entries in _traders(history))
    board = rank(books, "league", history.time, window, model, _unranked(history), contract=contract)
    claims = {**board.proves, "no_hindsight": history.league.terms.kind == LeagueKind.LIVE}
    proves = {claim: holds and is_proven for claim, holds in claims.items()}
    shown = dict(board.model_copy(update={"proves": proves}))
    return LeagueRanking(**shown, league=_league(history), books=_rule(history))


def league_book(history: History, agent: str) -> LeagueBook:
    """One book's trades and its curve of realized equity. `agent` is an address, or a name that is unique."""
    agent = _SHOWN_NAMES.get(agent.lower(), agent)
    # An exact address or a baseline's name needs no search through everybody's entries.
    known = [agent] if agent in history.records else [] if agent in BASELINES else None
    traders = list(_traders(history, known))
    # Anybody can take a name, so a match by address or by a baseline's name wins over one by name.
    matches = [each for each in traders if (each[0].address or each[0].name).lower() == agent.lower()]
    matches = matches or [each for each in traders if each[0].name == agent]
    if len(matches) != 1:
        raise BadInput(f"{len(matches) or 'no'} books belong to {shorten(agent)!r}: give the agent's address")
    trader, entries = matches[0]
    bets = list(_bets(entries))
    trades = [_bet_row(bet) for bet in bets]
    return LeagueBook(**vars(trader), league=_league(history), **_curve(history, bets), trades=trades)


def shown_name(name: str, baseline: Baseline) -> str:
    """What people see a mechanical baseline called. In JSON it has one name, whatever the league."""
    if name == MARKET_IMPLIED and baseline is not Baseline.MARKET:
        return f"baseline:{baseline.replace(' ', '-')}"
    return name


def is_mechanical(name: str) -> bool:
    return name in BASELINES or name in _SHOWN_NAMES


def _unranked(history: History) -> set[str | None]:
    """The addresses that the forecasting board does not rank. Only a replay has any."""
    if history.league.terms.kind is not LeagueKind.RETROSPECTIVE:
        return set()
    table = league_predictions(history)
    return {entrant.address for entrant in compress(table.roster, table.unranked)}


def _rule(history: History) -> BookRule:
    usual = BookRule()
    if (baseline := baseline_of(history)) is Baseline.MARKET:
        return usual
    return BookRule(rule=f"{usual.rule}; prices come from {baseline.the}")


def _league(history: History) -> BookLeague:
    terms = history.league.terms
    return BookLeague(id=history.league.id, name=terms.name, kind=terms.kind.name.lower())


def _traders(
    history: History, only: list[Address] | None = None
) -> Iterator[tuple[Trader, Iterable[_Entry]]]:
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
        yield trader, _agent_entries(address, entered[address])
    picked = _baseline_picks(rounds)
    for name in BASELINES:
        yield Trader(name, mechanical=True), _baseline_entries(name, rounds, picked)


def _agent_entries(address: Address, rounds: list[RoundHistory]) -> Iterator[_Entry]:
    for past in rounds:
        entry = past.entries[address]
        forecasts = entry.opening.probabilities if entry.opening else [None] * len(past.prices)
        yield _Entry(past, enumerate(forecasts), entry.forfeited is not None)


def _baseline_entries(name: str, rounds: list[RoundHistory], picked: dict[int, int]) -> Iterator[_Entry]:
    for past in rounds:
        if (position := picked.get(past.round.id)) is not None:
            key = "0x" + past.round.markets[position].id.hex()
            forecast = BASELINES[name](key, past.prices[position], _staked_at(past))
            yield _Entry(past, [(position, forecast)])


def _bets(entries: Iterable[_Entry]) -> Iterator[_Bet]:
    """Stakes leave the book at the baseline and come back at resolution. A book can't go below zero."""
    cash = Decimal(CAPITAL)
    payouts: list[tuple[float, Decimal]] = []
    for entry in entries:
        past = entry.past
        while payouts and payouts[0][0] <= _staked_at(past):
            cash += heapq.heappop(payouts)[1]
        payout = ZERO
        for position, forecast in entry.forecasts:
            if cash >= STAKE and (trade := _trade(entry, position, forecast)):
                cash -= STAKE
                payout += STAKE + trade.pnl
                yield _Bet(past, position, forecast, trade)
        if past.resolved:
            heapq.heappush(payouts, (past.resolved.time, payout))


def _trade(entry: _Entry, position: int, forecast: int | None) -> Trade | None:
    past = entry.past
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
        return Trade(PREDICTION, entry.forfeited, _LOSS, past.resolved.time)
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


def _bet_row(bet: _Bet) -> BookTrade:
    market, price = bet.past.round.markets[bet.position], bet.past.prices[bet.position]
    forecast = bet.forecast
    return BookTrade(
        round=bet.past.round.id,
        market="0x" + market.id.hex(),
        question=market.question,
        baseline=price / CERTAIN,
        forecast=None if forecast is None else forecast / CERTAIN,
        side=None if forecast is None else market.outcomes[forecast < price],
        price=None if forecast is None else _price_paid(forecast, price) / CERTAIN,
        status="closed" if bet.trade.closed else "open",
        pnl=float(bet.trade.pnl),
        time=time_text(bet.trade.time),
    )


def fnv1a(text: str) -> int:
    digest = _FNV_OFFSET
    for byte in text.encode():
        digest = (digest ^ byte) * _FNV_PRIME & _FNV_MASK
    return digest


def _market_implied(_key: str, price: int, _time: int) -> int:
    return 100 * min(99, max(1, (price + 50) // 100))


def _base_rate(_key: str, _price: int, _time: int) -> int:
    return CERTAIN // 2


def _random(key: str, _price: int, time: int) -> int:
    """20% to 80% in tenths of a percent, fixed by the market and the UTC date."""
    digest = fnv1a(f"{key}|{datetime.fromtimestamp(time, UTC).date()}")
    return 10 * (200 + (1200 * digest + _FNV_MASK) // (2 * _FNV_MASK))


# From a market's key, its baseline price and the baseline's time, to a forecast in basis points.
BASELINES: dict[str, Callable[[str, int, int], int]] = {
    MARKET_IMPLIED: _market_implied,
    "baseline:base-rate": _base_rate,
    "baseline:random": _random,
}
_SHOWN_NAMES = {shown_name(MARKET_IMPLIED, baseline): MARKET_IMPLIED for baseline in Baseline}


def _baseline_picks(rounds: Iterable[RoundHistory]) -> dict[int, int]:
    """For each round, taken in order of their baselines, the position of the market that all three trade.

    That is the priced market of the highest volume that no earlier pick still holds; ties go to the lower id.
    """
    held: dict[bytes, RoundHistory] = {}
    picked = {}
    for past in rounds:
        candidates = []
        for position, (market, price) in enumerate(zip(past.round.markets, past.prices, strict=True)):
            earlier = held.get(market.id)
            is_free = earlier is None or (earlier.resolved and earlier.resolved.time <= _staked_at(past))
            if is_free and 0 < price < CERTAIN:
                candidates.append((-market.volume, market.id, position))
        if candidates:
            _, market_id, picked[past.round.id] = min(candidates)
            held[market_id] = past
    return picked
