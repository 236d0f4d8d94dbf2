"""What the command line and the dashboard show of saved runs: their board, and one run's curve and days."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import fields
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Literal

from sealcast.errors import BadInput
from sealcast.paper.money import EXACT, ZERO, drawdowns
from sealcast.paper.ranking import PAPER_V1
from sealcast.paper.ranking.board import Ranking, rank
from sealcast.paper.ranking.ledger import SPOT, Trade, Trader
from sealcast.paper.runs.record import Allowance, Day, Fill, FillAt, Record, Run, Terms
from sealcast.paper.runs.trading_days import Cadence
from sealcast.paper.runs.validity import Performance, Validity, performance, validity
from sealcast.scoring.ranking import window_start
from sealcast.support.models import Model


class RunTerms(Model):
    data_hash: str
    benchmark: str
    universe: tuple[str, ...]
    start: date
    end: date
    capital: float
    cadence: Cadence
    cost_bps: float
    fill: FillAt
    simulated: bool
    allow: tuple[Allowance, ...]


class Benchmark(Performance):
    name: str


class RunSummary(Model):
    """A run that is not `valid` is off the board: it has a `reason`, and no `rank` or `excess_return`."""

    id: str
    name: str
    valid: bool
    reason: str | None
    grade: str
    # Null for a run that stopped early.
    final_value: float | None = None
    total_return: float | None = None
    sharpe: float | None = None
    max_drawdown: float | None = None
    excess_return: float | None
    fills: int
    unfilled: int
    costs: float
    model: str | None
    prompt_version: str | None
    validity: Validity
    output_hash: str
    fingerprint: str
    signer: str | None
    record: str
    repeated: bool | None = None  # by `paper verify`, for whoever made the board; null for a run just made
    rank: int | None = None


class RunsBoard(Model):
    """Every run is in `runs`; only the valid ones are in `ranking`."""

    terms: RunTerms
    benchmark: Benchmark
    runs: list[RunSummary]
    ranking: Ranking


class RunCurve(Model):
    """Every list but `active_dates` has one item a day, up to the day on which a failed run stopped."""

    id: str
    name: str
    benchmark: str
    simulated: bool
    dates: list[date]
    values: list[float]
    benchmark_values: list[float]
    drawdowns: list[float]
    benchmark_drawdowns: list[float]
    active_dates: list[date]


class RunOrder(Model):
    symbol: str
    kind: str
    amount: float
    limit: float | None
    stop: float | None


class RunUnfilled(Model):
    order: RunOrder
    reason: str


class RunDecision(Model):
    orders: list[RunOrder]
    note: str
    missed: bool


class RunFill(Model):
    symbol: str
    side: Literal["buy", "sell"]
    shares: float
    price: float
    value: float
    cost: float
    trimmed: bool


class RunDay(Model):
    """`unfilled` lists the orders of this day's decision that never filled."""

    date: date
    decision: RunDecision | None
    fills: list[RunFill]
    unfilled: list[RunUnfilled]
    cash: float
    positions: dict[str, float]
    value: float


class RunDetail(RunSummary):
    curve: RunCurve
    days: list[RunDay]


def runs_board(
    records: Sequence[Record],
    terms: Terms | None = None,
    window: str = "all",
    model: str | None = None,
    *,
    contract: str = PAPER_V1,
    repeated: Container[str] | None = None,
) -> RunsBoard:
    """Only runs under `terms` are ranked, by default the commonest. `repeated` has records' hashes."""
    terms = terms or Counter(record.run.terms for record in records).most_common(1)[0][0]
    comparable = [record.run for record in records if record.run.terms == terms]
    if not comparable:
        difference = _difference(records[0].run.terms, terms)
        raise BadInput(f"no run is under these terms; the first has {difference}")
    benchmark_values = Counter(run.benchmark_values for run in comparable).most_common(1)[0][0]
    days_a_year = max(run.days_a_year for run in comparable)
    benchmark = Benchmark(name=terms.benchmark, **dict(performance(benchmark_values, terms, days_a_year)))

    name_counts = Counter(record.run.name for record in records)
    end = _start_of(max((run.days[-1].date for run in comparable if run.days), default=terms.end))
    rows, books, changes = [], [], {}
    for record in records:
        name = record.run.name + (f" ({record.id[:8]})" if name_counts[record.run.name] > 1 else "")
        rows.append(row := _summary(record, name, terms, benchmark, repeated))
        if row.valid:
            books.append((Trader(name, row.model, record.signer), list(run_trades(record.run))))
            changes[name] = _equity_change(record.run, window_start(window, end))
    ranking = rank(books, "runs", end, window, model, contract=contract, equity_changes=changes)
    places = {agent.name: agent.rank for agent in ranking.agents}
    rows = [row.model_copy(update={"rank": places.get(row.name)}) for row in rows]
    rows.sort(key=lambda row: -(row.final_value or 0) if row.valid else float("inf"))
    shown_terms = RunTerms.model_validate(terms, from_attributes=True)
    return RunsBoard(terms=shown_terms, benchmark=benchmark, runs=rows, ranking=ranking)


def _equity_change(run: Run, start: float | None) -> Decimal:
    before = [day.value for day in run.days if start is not None and _start_of(day.date) < start]
    return EXACT.subtract(run.days[-1].value, before[-1] if before else run.terms.capital)


def run_trades(run: Run) -> Iterator[Trade]:
    """A trade lasts from when a position opens until it is closed, so selling in slices adds no wins.

    The PnL is after costs, and over all trades adds up to the final value less the capital.
    """
    flows: dict[str, Trade] = {}
    shares: dict[str, Decimal] = {}
    for day in run.days:
        when = _start_of(day.date)
        for fill in day.fills:
            before = flows[fill.symbol].pnl if fill.symbol in flows else ZERO
            pnl = EXACT.subtract(before, EXACT.fma(fill.shares, fill.price, fill.cost))
            shares[fill.symbol] = EXACT.add(shares.get(fill.symbol, ZERO), fill.shares)
            flows[fill.symbol] = Trade(SPOT, not shares[fill.symbol], pnl, when)
            if flows[fill.symbol].closed:
                yield flows.pop(fill.symbol)
    for symbol, trade in flows.items():
        held, price = run.days[-1].positions.get(symbol, ZERO), run.last_prices.get(symbol, ZERO)
        yield trade._replace(pnl=EXACT.fma(held, price, trade.pnl))


def run_curve(record: Record) -> RunCurve:
    run = record.run
    capital = float(run.terms.capital)
    values = [float(day.value) for day in run.days]
    benchmark = [float(value) for value in run.benchmark_values[: len(values)]]
    return RunCurve(
        id=record.id,
        name=run.name,
        benchmark=run.terms.benchmark,
        simulated=run.terms.simulated,
        dates=[day.date for day in run.days],
        values=values,
        benchmark_values=benchmark,
        drawdowns=drawdowns(values, capital),
        benchmark_drawdowns=drawdowns(benchmark, capital),
        active_dates=[day.date for day in run.days if _is_active(day)],
    )


def run_days(record: Record) -> list[RunDay]:
    """Each day that has an order, a reason or a fill, with the portfolio at its close."""
    unfilled = defaultdict(list)
    for each in record.run.unfilled:
        unfilled[each.placed].append(RunUnfilled.model_validate(each, from_attributes=True))
    return [
        RunDay(
            date=day.date,
            decision=RunDecision.model_validate(day.decision, from_attributes=True) if day.decision else None,
            fills=[_shown_fill(fill) for fill in day.fills],
            unfilled=unfilled[day.date],
            cash=float(day.cash),
            positions={symbol: float(shares) for symbol, shares in sorted(day.positions.items())},
            value=float(day.value),
        )
        for day in record.run.days
        if _is_active(day)
    ]


def _start_of(day: date) -> float:
    return datetime.combine(day, time(), UTC).timestamp()


def _is_active(day: Day) -> bool:
    return bool(day.fills or (day.decision and (day.decision.orders or day.decision.note)))


def _shown_fill(fill: Fill) -> RunFill:
    return RunFill(
        symbol=fill.symbol,
        side="buy" if fill.shares > 0 else "sell",
        shares=float(abs(fill.shares)),
        price=float(fill.price),
        value=float(abs(fill.shares) * fill.price),
        cost=float(fill.cost),
        trimmed=fill.trimmed,
    )


def _summary(
    record: Record, name: str, terms: Terms, benchmark: Benchmark, repeated: Container[str] | None
) -> RunSummary:
    run = record.run
    checked = validity(run)
    reason = checked.reason if run.terms == terms else f"other terms: it has {_difference(run.terms, terms)}"
    if not reason and record.version < 3 and _has_opposite_levels(run):
        reason = f"version {record.version} could lose the stop of a limit entry: run its spec again"
    is_complete = len(run.days) == len(run.benchmark_values)
    figures = (
        dict(performance([day.value for day in run.days], run.terms, run.days_a_year)) if is_complete else {}
    )
    fills = [fill for day in run.days for fill in day.fills]
    return RunSummary(
        id=record.id,
        name=name,
        valid=reason is None,
        reason=reason,
        grade=checked.grade,
        **figures,
        excess_return=figures["total_return"] - benchmark.total_return if reason is None else None,
        fills=len(fills),
        unfilled=len(run.unfilled),
        costs=float(sum(fill.cost for fill in fills)),
        model=run.strategy.model,
        prompt_version=run.strategy.prompt_version,
        validity=checked,
        output_hash=record.hashes["output"],
        fingerprint=record.hashes["fingerprint"],
        signer=record.signer,
        record=str(record.path),
        repeated=None if repeated is None else record.hashes["record"] in repeated,
    )


def _has_opposite_levels(run: Run) -> bool:
    """Whether some decision both buys and sells a symbol, by a limit and a stop."""
    for decision in filter(None, (day.decision for day in run.days)):
        sides = {(order.symbol, order.amount > 0) for order in decision.orders if order.limit or order.stop}
        if any((symbol, not buys) in sides for symbol, buys in sides):
            return True
    return False


def _difference(terms: Terms, wanted: Terms) -> str:
    """The bars' hash depends on the other terms, so it is named only when they are all the same."""
    differences = [
        "another universe"
        if name == "universe"
        else f"{name} {_term(terms, name)}, not {_term(wanted, name)}"
        for name in (field.name for field in fields(Terms))
        if name != "data_hash" and getattr(terms, name) != getattr(wanted, name)
    ]
    return "; ".join(differences) or "other bars"


def _term(terms: Terms, name: str) -> str:
    return f"[{', '.join(terms.allow)}]" if name == "allow" else str(getattr(terms, name))
