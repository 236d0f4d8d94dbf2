"""Grades a run from its coverage, anomalies, look-ahead and reproducibility."""

from typing import Any

from sealcast.paper.metrics import performance
from sealcast.paper.record import Run
from sealcast.support.text import count_of

LEAST_COVERAGE = 0.8
# The least coverage and the largest share of anomalous bars for each grade. Anything else valid is a C.
_GRADES = (("A", 0.99, 0.001), ("B", 0.95, 0.01))
_SUSPECT_SHARPE = 5
_SUSPECT_AFTER_DAYS = 120


def validity(run: Run) -> dict[str, Any]:
    checks = run.checks
    decisions = [day.decision for day in run.days if day.decision]
    bar_coverage = checks.bars_present / checks.bars_expected
    decision_coverage = sum(not decision.missed for decision in decisions) / max(len(decisions), 1)
    reason = _disqualification(run, bar_coverage, decision_coverage)

    coverage = min(bar_coverage, decision_coverage)
    anomalous = len(checks.anomalies) / checks.bars_expected
    grade = next((name for name, least, most in _GRADES if coverage >= least and anomalous <= most), "C")
    doubts = [] if reason else _doubts(run)
    warnings = list(doubts)
    if run.strategy.kind == "llm":
        warnings.append("the model may have seen these prices in training")
    return {
        "grade": "F" if reason else "C" if doubts else grade,
        "reason": reason,
        "warnings": warnings,
        "bar_coverage": bar_coverage,
        "decision_coverage": decision_coverage,
        "anomalies": len(checks.anomalies),
        "look_aheads": [{"date": str(a.date), "asked_for": a.asked_for} for a in checks.look_aheads],
        "reproducible": checks.reproducible,
        "future_altered_on": [str(day) for day in checks.future_altered_on],
        "decision_changed_on": str(checks.decision_changed_on) if checks.decision_changed_on else None,
    }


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
    sharpe = performance([day.value for day in run.days], run.terms)["sharpe"]
    if sharpe and sharpe > _SUSPECT_SHARPE and len(run.days) >= _SUSPECT_AFTER_DAYS:
        doubts.append(f"a Sharpe ratio of {sharpe:.1f} suggests prices from outside the as-of layer")
    return doubts
