"""Checks what the standings need besides the logs: the early reports, and the operator's signed notices."""

from sealcast.chain.rpc import Rpc
from sealcast.contracts.desk import Desk
from sealcast.contracts.resolver import Resolver
from sealcast.errors import BadInput, SealcastError
from sealcast.history.annex import Annex, annex_of, reports_of
from sealcast.history.findings import Finding, Findings, Verification
from sealcast.history.model import History
from sealcast.history.season import recorded_outcomes, season_questions
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.questions import contradiction
from sealcast.support.text import count_of, shorten
from sealcast.venues.archive import Archive
from sealcast.venues.notices import Notices, read_notices


def with_annex(verification: Verification, rpc: Rpc, archive: Archive | None) -> Verification:
    """For a live league: reads its annex, and checks it. A bundle brings its own."""
    if verification.annex is not None or not verification.has_history:
        return verification
    history, findings, annex = verification.history, Findings(), None
    try:
        annex = annex_of(history, rpc, archive)
        if signer := check_annex(history, annex, findings).signer:
            check_signer(history, signer, rpc, findings)
    except SealcastError as error:
        findings.unchecked.append(Finding(f"the reports or the notices could not be read: {error}"))
    checked = verification.adding(findings)
    checked.annex = annex
    return checked


def needs_archive(history: History, archive: Archive | None) -> bool:
    """Whether its standings would be wrong for lack of one."""
    return archive is None and history.is_season and bool(history.rounds)


def notices_in(annex: Annex, history: History) -> Notices:
    """Raises `BadInput`."""
    return read_notices(annex.archive(), history.domain, history.league.id)


def check_annex(history: History, annex: Annex, findings: Findings) -> Notices:
    """All that needs no node. Notices that are not sound fail, and read as none."""
    markets = {market for past in history.rounds.values() for market in past.round.market_ids}
    recorded = recorded_outcomes(history)
    for market, status in annex.reports.items():
        if market not in markets:
            findings.failures.append(
                Finding(f"a report is of {to_hex(market)}, which the league never asked")
            )
        elif market in recorded:
            message = f"the report of market {to_hex(market)} is not the outcome in the logs"
            findings.expect(recorded[market].name, status.name, message)
    for each in season_questions(history, annex.reports, Notices()) if annex.reports else ():
        is_early = any(market.id in annex.reports for market in each.markets)
        if is_early and (why := contradiction(each.question, each.outcomes)):
            findings.failures.append(Finding(f"{shorten(each.question.title)!r} is reported so that {why}"))
    try:
        notices = notices_in(annex, history)
    except BadInput as error:
        findings.failures.append(Finding(str(error)))
        return Notices()
    if notices.signer:
        message = (
            f"the standings rest on {count_of(len(notices.listed), 'notice')} signed by {notices.signer}. "
            "Who the members are, when outcomes became known and what is annulled is only the operator's word"
        )
        findings.notes.append(Finding(message))
    return notices


def compare_annex(
    history: History, annex: Annex, signer: Address | None, rpc: Rpc, findings: Findings
) -> None:
    """Ties a bundle's annex to the chain. A report never changes, so the latest block will do."""
    statuses = Resolver(rpc, history.league.terms.resolver).statuses(list(annex.reports), "latest")
    for (market, claimed), status in zip(annex.reports.items(), statuses, strict=True):
        findings.expect(
            status.name, claimed.name, f"the report of market {to_hex(market)} is not the chain's"
        )
    if history.is_season and (more := reports_of(history, rpc).keys() - annex.reports.keys()):
        message = (
            f"the chain has {count_of(len(more), 'report')} that the bundle lacks, so its standings differ"
        )
        findings.notes.append(Finding(message))
    if signer:
        check_signer(history, signer, rpc, findings)


def check_signer(history: History, signer: Address, rpc: Rpc, findings: Findings) -> None:
    desk = Desk.at(rpc, history.league.operator)
    if signer in (desk.allowed_keys() if desk else [history.league.operator]):
        return
    if desk and signer in desk.keys_ever():
        findings.notes.append(Finding(f"the notices were signed by {signer}, a key that has been replaced"))
    else:
        findings.failures.append(
            Finding(f"the notices are signed by {signer}, which is no key of the league")
        )
