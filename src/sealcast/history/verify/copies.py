"""Compares the outcomes that a witnessed league copied with Polymarket's contracts on Polygon."""

from sealcast.chain.networks import POLYGON
from sealcast.chain.rpc import Block
from sealcast.contracts.resolver import condition_id, module_of
from sealcast.errors import BadInput, SealcastError
from sealcast.history.findings import Finding, Findings
from sealcast.history.model import History, RoundHistory
from sealcast.protocol.types import CERTAIN, RESOLVED_EARLY, MarketStatus
from sealcast.support.text import count_of
from sealcast.support.times import time_text
from sealcast.venues.archive import Archive
from sealcast.venues.polymarket.copies import origin_holds
from sealcast.venues.polymarket.settlement import Settlement


def compare_with_polygon(history: History, polygon: Settlement, archive: Archive | None) -> Findings:
    findings = Findings()
    rounds = [past for past in history.rounds.values() if past.baseline]
    ids = list({market.question_id: None for past in rounds for market in past.round.markets})
    try:
        head = polygon.head()
        statuses = polygon.statuses(ids, head.number)
        for past in rounds:
            _check_markets(history, past, statuses, archive, findings)
            _check_outcomes(past, statuses, polygon, head, findings)
            is_paid = all(statuses[each.question_id].is_paid for each in past.round.markets)
            if is_paid and not past.resolved and history.time > past.round.schedule.expiry:
                message = "its markets have all paid out on Polygon, but it is past its expiry and unscored"
                findings.unchecked.append(Finding(message, past.round.id))
    except BadInput:
        raise
    except SealcastError as error:
        findings.unchecked.append(Finding(f"the outcomes could not be compared with Polygon's: {error}"))
    else:
        compared = count_of(sum(each.is_paid for past in rounds for each in past.outcomes), "outcome")
        findings.notes.append(Finding(f"compared {compared} with Polygon, as of its block {head.number:,}"))
    return findings


def _check_markets(
    history: History,
    past: RoundHistory,
    statuses: dict[bytes, MarketStatus],
    archive: Archive | None,
    findings: Findings,
) -> None:
    """Anybody can prepare a condition on Polygon, so one that is called Polymarket's must have its oracle."""
    for number, market in enumerate(past.round.markets, 1):
        is_copy = market.id == condition_id(history.league.operator, market.question_id)
        if not is_copy or statuses[market.question_id] is MarketStatus.UNKNOWN:
            findings.failures.append(Finding(f"market {number} is not one of Polygon's", past.round.id))
        elif not module_of(market.question_id) and market.oracle in POLYGON.polymarket_oracles:
            holds = origin_holds(market, archive) if archive else None
            if holds is None:
                message = f"the archive does not show who decides market {number} on Polygon"
                findings.unchecked.append(Finding(message, past.round.id))
            elif not holds:
                message = f"market {number} names Polymarket's oracle, but another decides it on Polygon"
                findings.failures.append(Finding(message, past.round.id))


def _check_outcomes(
    past: RoundHistory,
    statuses: dict[bytes, MarketStatus],
    polygon: Settlement,
    head: Block,
    findings: Findings,
) -> None:
    round_id, expiry = past.round.id, past.round.schedule.expiry
    for index, market in enumerate(past.round.markets):
        name, true, price = f"market {index + 1}", statuses[market.question_id], past.prices[index]
        copied = past.outcomes[index] if past.resolved and price <= CERTAIN else None
        if copied is None and price != RESOLVED_EARLY:
            continue
        if (
            true is MarketStatus.OPEN
            and head.time < (past.resolved or past.baseline or past.opened).time - 60
        ):
            message = f"Polygon's node has only reached {time_text(head.time)}, when {name} was still open"
            findings.unchecked.append(Finding(message, round_id))
        elif copied is None:
            if true is MarketStatus.OPEN:
                message = f"{name} was dropped as resolved, but it is still open on Polygon"
                findings.failures.append(Finding(message, round_id))
        elif copied.is_paid:
            findings.expect(true.name, copied.name, f"the outcome of {name} is not Polygon's", round_id)
        elif true.is_paid:
            was_paid = polygon.paid_out_before(market.question_id, expiry, past.opened.time, head)
            if was_paid:
                message = f"{name} was left to expire, though it had paid out as {true.name} on Polygon"
                findings.failures.append(Finding(message, round_id))
            elif was_paid is None:
                message = f"{name} expired, and the node cannot say when it paid out: use an archive node"
                findings.unchecked.append(Finding(message, round_id))
