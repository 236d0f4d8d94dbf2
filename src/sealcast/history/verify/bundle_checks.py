"""Replays a bundle, checks its hashes and signature, and compares it with a chain."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from sealcast.chain.logs.log import Log, MalformedLog
from sealcast.chain.rpc import Rpc, RpcError, RpcUnavailable
from sealcast.contracts.events import RoundOpened, decode_event
from sealcast.errors import BadInput
from sealcast.history.bundle import PURPOSE, RULES_FINGERPRINT, Bundle, annex_json, inputs_hash, results_of
from sealcast.history.findings import BrokenRule, Finding, Findings
from sealcast.history.model import History
from sealcast.history.replay import pinned, replay
from sealcast.history.verify.remarks import remarks_on
from sealcast.protocol.attestation import checked_signer, document_hash
from sealcast.protocol.primitives import to_hex
from sealcast.support.text import count_of, shorten


def replay_bundle(bundle: Bundle, findings: Findings) -> History | None:
    """Rules are checked before hashes, since a broken rule names its round and agent, and a hash cannot."""
    history, anchor = None, bundle.anchor
    try:
        replayed = replay(bundle.domain, bundle.logs, bundle.publisher_logs)
        history = pinned(replayed, anchor.block, anchor.hash, anchor.time)
    except BrokenRule as error:
        findings.failures.append(error.finding)
    else:
        findings.expect(history.league.id, bundle.league_id, "the bundle names another league than its logs")
        _compare_results(results_of(history), bundle.results, findings)
        findings.extend(remarks_on(history))
    findings.expect(RULES_FINGERPRINT, bundle.rules, "the bundle was made under other rules")
    inputs = inputs_hash(bundle.domain, bundle.league_id, anchor, bundle.logs, bundle.publisher_logs)
    findings.expect(bundle.inputs_hash, inputs, "the logs and the anchor do not match their hash")
    findings.expect(bundle.results_hash, document_hash(bundle.results), "the results do not match their hash")
    findings.expect(bundle.annex_hash, _annex_hash(bundle), "the annex does not match its hash")
    return history


def _annex_hash(bundle: Bundle) -> str | None:
    return bundle.annex_hash and document_hash(annex_json(bundle.annex))


def facts_of(bundle: Bundle, findings: Findings) -> dict[str, str | None]:
    """Its hash and signer. A changed file may still carry the original's, which are then not its own."""
    signer = _signer_of(bundle, findings)
    if findings.failures:
        inputs = inputs_hash(
            bundle.domain, bundle.league_id, bundle.anchor, bundle.logs, bundle.publisher_logs
        )
        true_hash = replace(
            bundle,
            inputs_hash=inputs,
            results_hash=document_hash(bundle.results),
            annex_hash=_annex_hash(bundle),
        ).hash
        if true_hash != bundle.hash:
            return {"bundle_hash": true_hash, "signer": None}
    return {"bundle_hash": bundle.hash, "signer": signer}


def _signer_of(bundle: Bundle, findings: Findings) -> str | None:
    if bundle.signature is None:
        return None
    try:
        return checked_signer(bundle.signature, PURPOSE, bundle.hash)
    except BadInput as error:
        findings.failures.append(Finding(str(error)))
        return None


def compare_with_chain(bundle: Bundle, live: History, rpc: Rpc, findings: Findings) -> None:
    anchor = bundle.anchor
    if anchor.block > live.block:
        message = f"the bundle is anchored at block {anchor.block:,}, and the node has reached {live.block:,}"
        findings.unchecked.append(Finding(message))
        return
    try:
        block = rpc.block(anchor.block)
    except (RpcError, RpcUnavailable) as error:
        findings.unchecked.append(Finding(f"the bundle's anchor cannot be compared with the chain: {error}"))
    else:
        findings.expect(block.hash, anchor.hash, f"the anchor is not the chain's block {anchor.block}")
        findings.expect(block.time, anchor.time, f"the anchor's time is not that of block {anchor.block}")
    for logs, claimed in ((live.logs, bundle.logs), (live.publisher_logs, bundle.publisher_logs)):
        _compare_logs([log for log in logs if log.block <= anchor.block], claimed, findings)
    if later := sum(log.block > anchor.block for log in live.logs):
        message = (
            f"the league has {count_of(later, 'log')} after the bundle's anchor, so its board has moved on"
        )
        findings.notes.append(Finding(message))


def _compare_results(replayed: dict[str, Any], claimed: dict[str, Any], findings: Findings) -> None:
    def compare(table: str, place_of: Callable[[str], dict[str, Any]]) -> None:
        ours, theirs = replayed[table], claimed[table]
        for key, row in ours.items():
            if key not in theirs:
                findings.failures.append(Finding("the bundle's results leave it out", **place_of(key)))
                continue
            for name in row | theirs[key]:
                message = f"the bundle's {shorten(name)} is not what its logs give"
                findings.expect(row.get(name), theirs[key].get(name), message, **place_of(key))
        for key in sorted(theirs.keys() - ours.keys()):
            findings.failures.append(
                Finding(f"the bundle's {table} hold {shorten(key)}, and its logs do not")
            )

    if replayed != claimed:
        compare("rounds", lambda key: {"round_id": int(key)})
        compare("records", lambda key: {"agent": key})


def _compare_logs(true: Sequence[Log], claimed: Sequence[Log], findings: Findings) -> None:
    """Only the first difference is reported, since one missing log shifts all the rest."""
    for on_chain, in_bundle in zip_longest(true, claimed):
        if on_chain and in_bundle and _content(on_chain) == _content(in_bundle):
            continue
        try:
            event = decode_event(on_chain or in_bundle)
        except MalformedLog:
            event = None
        round_id = event.round.id if isinstance(event, RoundOpened) else getattr(event, "round_id", None)
        message = "the bundle's logs are not the chain's" + (
            f", from a {type(event).__name__} log" if event else ""
        )
        expected, found = _describe(on_chain, in_bundle), _describe(in_bundle, on_chain)
        findings.failures.append(Finding(message, round_id, getattr(event, "agent", None), expected, found))
        return


def _content(log: Log) -> tuple[object, ...]:
    return log.block, log.tx_hash, log.signature, log.subject, log.data


def _describe(log: Log | None, other: Log | None) -> str:
    if log is None:
        return "no log"
    if other and _content(log)[:-1] == _content(other)[:-1]:
        starts = range(0, max(len(log.data), len(other.data)), 32)
        start = next(i for i in starts if log.data[i : i + 32] != other.data[i : i + 32])
        return f"{to_hex(log.data[start : start + 32])} at byte {start} of the log in block {log.block}"
    return f"a log of block {log.block}, transaction {to_hex(log.tx_hash)}"
