"""Audits a league's baselines, and turns what the audit finds into findings."""

from collections.abc import Iterable
from typing import Any

from sealcast.history.findings import Finding, Findings
from sealcast.history.model import History, RoundHistory
from sealcast.protocol.types import RESOLVED_EARLY
from sealcast.support.text import count_of
from sealcast.venues.archive import Archive
from sealcast.venues.audit import PriceAudit, Verdict, audit_baseline
from sealcast.venues.polymarket.api import Polymarket


def audit_prices(
    history: History, rounds: Iterable[RoundHistory], archive: Archive | None, polymarket: Polymarket | None
) -> tuple[Findings, dict[str, Any]]:
    """A price with no data is not wrong. An audit with no data at all has checked nothing, and says so."""
    findings, rows, silent = Findings(), [], []
    counts = dict.fromkeys(Verdict, 0)
    for past in rounds:
        if not past.baseline:
            continue
        rules, round_id = history.league.terms.rules, past.round.id
        audits = audit_baseline(past.round, past.prices, past.evidence_hash, archive, polymarket, rules)
        for number, audit in enumerate(audits, 1):
            verdict = _verdict(audit)
            rows.append({"round": round_id, "verdict": verdict.value, **audit.to_json()})
            findings.failures += [
                Finding(f"market {number} differs from its {source}: {check.detail}", round_id)
                for source, check in audit.checks.items()
                if check.verdict is Verdict.DIFFERS
            ]
            # The contract, not the operator, marks a market as resolved early.
            if audit.price != RESOLVED_EARLY:
                counts[verdict] += 1
                silent += [(round_id, audit)] * (verdict is Verdict.NO_DATA)
    if silent:
        round_id, first = silent[0]
        message = (
            f"the price audit has no data for {count_of(len(silent), 'market')}, as in round {round_id}: "
            f"{first.evidence.detail}; {first.history.detail}"
        )
        (findings.unchecked if len(silent) == sum(counts.values()) else findings.notes).append(
            Finding(message)
        )
    totals = {"agree": counts[Verdict.AGREES], "differ": counts[Verdict.DIFFERS], "no_data": len(silent)}
    return findings, {**totals, "markets": rows}


def _verdict(audit: PriceAudit) -> Verdict:
    """The listing can refute a market, but says nothing of its price."""
    if audit.is_wrong:
        return Verdict.DIFFERS
    return (
        Verdict.AGREES
        if Verdict.AGREES in (audit.evidence.verdict, audit.history.verdict)
        else Verdict.NO_DATA
    )
