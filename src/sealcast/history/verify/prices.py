"""Audits a league's baselines, and turns what the audit finds into findings."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sealcast.history.findings import Finding, Findings
from sealcast.history.model import History, RoundHistory
from sealcast.protocol.types import CERTAIN, RESOLVED_EARLY
from sealcast.support.text import count_of
from sealcast.venues.archive import Archive
from sealcast.venues.audit import Baseline, Verdict
from sealcast.venues.mixed import open_venue
from sealcast.venues.polymarket.api import Polymarket
from sealcast.venues.polymarket.exchanges import Exchanges
from sealcast.venues.polymarket.fill_audit import FillAudit


def audit_prices(
    history: History,
    rounds: Iterable[RoundHistory],
    archive: Archive | None,
    polymarket: Polymarket | None,
    exchanges: Exchanges | None = None,
) -> tuple[Findings, dict[str, Any]]:
    """Prices with no data get a note. If no price has any, the whole audit counts as unchecked."""
    findings, rows, no_data = Findings(), [], []
    if history.is_autonomous:
        message = "a price league needs no audit: verifying it against a node checks its prices at the feeds"
        findings.notes.append(Finding(message))
        rounds = ()
    venue = open_venue(polymarket, archive)
    counts = dict.fromkeys(Verdict, 0)
    confirmed = []
    for past in rounds:
        if not past.baseline:
            continue
        rules, round_id = history.league.terms.rules, past.round.id
        baseline = Baseline.read(past.round, past.prices, past.evidence_hash, archive, rules)
        audits = venue.audit(baseline, past.round.markets)
        if exchanges:
            fills = FillAudit(exchanges, baseline, past.baseline.block, past.baseline.time)
            audits = [replace(audit, fills=fills.check(audit.market)) for audit in audits]
        for number, audit in enumerate(audits, 1):
            rows.append({"round": round_id, **audit.to_json()})
            findings.failures += [
                Finding(f"market {number} differs from its {source}: {check.detail}", round_id)
                for source, check in audit.checks.items()
                if check.verdict is Verdict.DIFFERS
            ]
            # The operator wrote its own evidence, so only the venue's records can vouch for a price.
            if audit.price <= CERTAIN:
                confirmed.append(Verdict.AGREES in (audit.history.verdict, audit.fills.verdict))
            # The contract, not the operator, marks a market as resolved early.
            if audit.price != RESOLVED_EARLY:
                counts[audit.verdict] += 1
                if audit.verdict is Verdict.NO_DATA:
                    no_data.append((round_id, audit))
    if no_data:
        round_id, first = no_data[0]
        message = (
            f"the price audit has no data for {count_of(len(no_data), 'market')}, as in round {round_id}: "
            f"{first.evidence.detail}; {first.history.detail}; {first.fills.detail}"
        )
        (findings.unchecked if len(no_data) == sum(counts.values()) else findings.notes).append(
            Finding(message)
        )
    totals = {"agree": counts[Verdict.AGREES], "differ": counts[Verdict.DIFFERS], "no_data": len(no_data)}
    return findings, {**totals, "audited": bool(confirmed) and all(confirmed), "markets": rows}
