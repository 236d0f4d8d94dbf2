"""JSON-ready results of runs over bars, for the command line and the dashboard alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from datetime import UTC, datetime, time
from pathlib import Path
from typing import Any

from sealcast.errors import BadInput, SealcastError
from sealcast.paper.ledger import Trader, run_trades
from sealcast.paper.metrics import drawdowns, performance
from sealcast.paper.ranking import rank
from sealcast.paper.record import Day, Record, Terms, read_record, record_paths
from sealcast.paper.validity import validity

_NO_METRICS = dict.fromkeys(("final_value", "total_return", "sharpe", "max_drawdown", "excess_return"))


def read_records(places: Sequence[Path]) -> tuple[list[Record], list[str]]:
    """The records in these files and folders, once each, and why any others could not be read."""
    records: dict[str, Record] = {}
    problems: list[SealcastError] = []
    for path in record_paths(places):
        try:
            record = read_record(path)
        except SealcastError as error:
            problems.append(error)
            continue
        if record.signer or record.hashes["record"] not in records:
            records[record.hashes["record"]] = record
    if not records:
        raise problems[0]
    return list(records.values()), [str(problem) for problem in problems]


def runs_board(
    records: Sequence[Record], terms: Terms | None = None, window: str = "all", model: str | None = None
) -> dict[str, Any]:
    """Every run is in `runs`; only the valid are in `ranking`. The default terms are the commonest."""
    terms = terms or Counter(record.run.terms for record in records).most_common(1)[0][0]
    comparable = [record.run for record in records if record.run.terms == terms]
    if not comparable:
        raise BadInput(
            f"no run is under these terms; the first has {_difference(records[0].run.terms, terms)}"
        )
    benchmark_values = Counter(run.benchmark_values for run in comparable).most_common(1)[0][0]
    benchmark = performance(benchmark_values, terms)

    name_counts = Counter(record.run.name for record in records)
    rows = []
    books = []
    for record in records:
        row = _row(record, terms, benchmark)
        if name_counts[record.run.name] > 1:
            row["name"] += f" ({row['id'][:8]})"
        rows.append(row)
        if row["valid"]:
            books.append((Trader(row["name"], row["model"], record.signer), list(run_trades(record.run))))
    last_day = max((run.days[-1].date for run in comparable if run.days), default=terms.end)
    ranking = rank(books, "runs", datetime.combine(last_day, time(), UTC).timestamp(), window, model)
    places = {agent["name"]: agent["rank"] for agent in ranking["agents"]}
    for row in rows:
        row["rank"] = places.get(row["name"])
    rows.sort(key=lambda row: (not row["valid"], -row["final_value"] if row["valid"] else 0))
    return {
        "terms": _terms_row(terms),
        "benchmark": {"name": terms.benchmark, **benchmark},
        "runs": rows,
        "ranking": ranking,
    }


def run_curve(record: Record) -> dict[str, Any]:
    """Parallel lists, one item a day. A failed run's stop where it failed."""
    run = record.run
    capital = float(run.terms.capital)
    values = [float(day.value) for day in run.days]
    benchmark = [float(value) for value in run.benchmark_values[: len(values)]]
    return {
        "id": record_id(record),
        "name": run.name,
        "benchmark": run.terms.benchmark,
        "simulated": run.terms.simulated,
        "dates": [str(day.date) for day in run.days],
        "values": values,
        "benchmark_values": benchmark,
        "drawdowns": drawdowns(values, capital),
        "benchmark_drawdowns": drawdowns(benchmark, capital),
        "active_dates": [str(day.date) for day in run.days if _is_active(day)],
    }


def run_days(record: Record) -> list[dict[str, Any]]:
    """Each day on which something was ordered, said or filled: its decision, fills and closing portfolio."""
    return [_day_row(day) for day in record.run.days if _is_active(day)]


def record_id(record: Record) -> str:
    return record.hashes["record"][2:18]


def _is_active(day: Day) -> bool:
    return bool(day.fills or (day.decision and (day.decision.orders or day.decision.note)))


def _day_row(day: Day) -> dict[str, Any]:
    decision = None
    if day.decision:
        orders = [
            {"symbol": o.symbol, "kind": o.kind, "amount": float(o.amount)} for o in day.decision.orders
        ]
        decision = {"orders": orders, "note": day.decision.note, "missed": day.decision.missed}
    return {
        "date": str(day.date),
        "decision": decision,
        "fills": [
            {
                "symbol": fill.symbol,
                "side": "buy" if fill.shares > 0 else "sell",
                "shares": float(abs(fill.shares)),
                "price": float(fill.price),
                "value": float(abs(fill.shares) * fill.price),
                "cost": float(fill.cost),
                "trimmed": fill.trimmed,
            }
            for fill in day.fills
        ],
        "cash": float(day.cash),
        "positions": {symbol: float(shares) for symbol, shares in sorted(day.positions.items())},
        "value": float(day.value),
    }


def _row(record: Record, terms: Terms, benchmark: dict[str, Any]) -> dict[str, Any]:
    run = record.run
    checked = validity(run)
    reason = checked["reason"]
    if run.terms != terms:
        reason = f"other terms: it has {_difference(run.terms, terms)}"
    metrics: dict[str, Any] = dict(_NO_METRICS)
    if len(run.days) == len(run.benchmark_values):
        metrics |= performance([day.value for day in run.days], run.terms)
    if reason is None:
        metrics["excess_return"] = metrics["total_return"] - benchmark["total_return"]
    fills = [fill for day in run.days for fill in day.fills]
    return {
        "id": record_id(record),
        "name": run.name,
        "valid": reason is None,
        "reason": reason,
        "grade": checked["grade"],
        **metrics,
        "fills": len(fills),
        "costs": float(sum(fill.cost for fill in fills)),
        "model": run.strategy.model,
        "prompt_version": run.strategy.prompt_version,
        "validity": checked,
        "output_hash": record.hashes["output"],
        "fingerprint": record.hashes["fingerprint"],
        "signer": record.signer,
        "record": str(record.path),
    }


def _terms_row(terms: Terms) -> dict[str, Any]:
    return {
        **vars(terms),
        "universe": list(terms.universe),
        "start": str(terms.start),
        "end": str(terms.end),
        "capital": float(terms.capital),
        "cost_bps": float(terms.cost_bps),
    }


def _difference(terms: Terms, wanted: Terms) -> str:
    """The bars' hash depends on the other terms, so it is named only when they are all the same."""
    differences = [
        "another universe"
        if name == "universe"
        else f"{name} {getattr(terms, name)}, not {getattr(wanted, name)}"
        for name in (field.name for field in fields(Terms))
        if name != "data_hash" and getattr(terms, name) != getattr(wanted, name)
    ]
    return "; ".join(differences) or "other bars"
