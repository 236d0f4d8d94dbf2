"""A run's performance, and its grade for coverage, anomalies, look-ahead and reproducibility."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from sealcast.paper.money import drawdowns, sharpe
from sealcast.paper.runs.record import LookAheadAttempt, Run, Terms, UnfilledOrder
from sealcast.support.models import Model
from sealcast.support.text import count_of, shorten

LEAST_COVERAGE = 0.8
# The least coverage and the largest share of anomalous bars for each grade. Anything else valid is a C.
_GRADES = (("A", 0.99, 0.001), ("B", 0.95, 0.01))
_SUSPECT_SHARPE = 5
_SUSPECT_AFTER_DAYS = 120


class Performance(Model):
    final_value: float
    total_return: float
    sharpe: float | None
    max_drawdown: float


class Validity(Model):
    """`reason` says why the run is off the board, and is null if it is on it."""

    grade: str
    reason: str | None
    warnings: list[str]
    bar_coverage: float
    decision_coverage: float
    anomalies: int
    look_aheads: tuple[LookAheadAttempt, ...]
    reproducible: bool | None
    future_altered_on: tuple[date, ...]
    decision_changed_on: date | None


def performance(closing_values: Sequence[Decimal], terms: Terms, days_a_year: int) -> Performance:
    capital = float(terms.capital)
    values = [float(value) for value in closing_values]
    # Filled at the close, the first day is not a day in the market. Its costs count in the second's return.
    invested = values[1:] if terms.fill == "close" else values
    return Performance(
        final_value=values[-1],
        total_return=values[-1] / capital - 1,
        sharpe=sharpe([capital, *invested], days_a_year),
        max_drawdown=min(drawdowns(values, capital)),
    )


def validity(run: Run) -> Validity:
    checks = run.checks
    decisions = [day.decision for day in run.days if day.decision]
    bar_coverage = checks.bars_present / checks.bars_expected
    decision_coverage = sum(not decision.missed for decision in decisions) / max(len(decisions), 1)
    reason = _disqualification(run, bar_coverage, decision_coverage)

    coverage = min(bar_coverage, decision_coverage)
    anomalous = len(checks.anomalies) / checks.bars_expected
    grade = next((name for name, least, most in _GRADES if coverage >= least and anomalous <= most), "C")
    doubts = [] if reason else _doubts(run)
    warnings = [*doubts, *_unfilled_warnings(run)]
    if run.strategy.kind == "llm":
        warnings.append("the model may have seen these prices in training")
    return Validity(
        grade="F" if reason else "C" if doubts else grade,
        reason=reason,
        warnings=warnings,
        bar_coverage=bar_coverage,
        decision_coverage=decision_coverage,
        anomalies=len(checks.anomalies),
        look_aheads=checks.look_aheads,
        reproducible=checks.reproducible,
        future_altered_on=checks.future_altered_on,
        decision_changed_on=checks.decision_changed_on,
    )


def _disqualification(run: Run, bar_coverage: float, decision_coverage: float) -> str | None:
    checks = run.checks
    if checks.look_aheads:
        first = checks.look_aheads[0]
        return f"look-ahead: before the bar on {first.date} it asked for {first.asked_for}"
    if checks.failure or len(run.days) != len(run.benchmark_values):
        return f"failed: {checks.failure or 'days are missing'}"
    if not checks.reproducible:
        return "not reproducible: a second run on the same bars decided differently (use view.random)"
    if checks.decision_changed_on:
        return f"look-ahead: altering later bars changed its decision on {checks.decision_changed_on}"
    if bar_coverage < LEAST_COVERAGE:
        return f"coverage: only {bar_coverage:.1%} of the bars are there; narrow the universe or the dates"
    if decision_coverage < LEAST_COVERAGE:
        return f"coverage: the model answered only {decision_coverage:.1%} of its decisions"
    return None


def _doubts(run: Run) -> list[str]:
    doubts = []
    if outside := run.checks.days_outside_data:
        span = f"{run.days[0].date} to {run.days[-1].date}"
        doubts.append(f"the bars cover only {span}, {count_of(outside, 'day')} short of the terms")
    ratio = performance([day.value for day in run.days], run.terms, run.days_a_year).sharpe
    if ratio and ratio > _SUSPECT_SHARPE and len(run.days) >= _SUSPECT_AFTER_DAYS:
        doubts.append(f"a Sharpe ratio of {ratio:.1f} suggests that the strategy knew later prices")
    return doubts


def _unfilled_warnings(run: Run) -> list[str]:
    by_reason: dict[str, list[UnfilledOrder]] = defaultdict(list)
    for unfilled in run.unfilled:
        if unfilled.reason != "its other order filled":  # which is how a bracket ends
            by_reason[unfilled.reason].append(unfilled)
    return [
        f"{count_of(len(orders), 'order')} never filled ({reason}); "
        f"the first was for {shorten(orders[0].order.symbol)} on {orders[0].placed}"
        for reason, orders in by_reason.items()
    ]
