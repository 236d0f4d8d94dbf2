"""Verifies a league against a node, and keeps verifying it as it grows."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sealcast.chain.logs.journal import WrongDigest
from sealcast.chain.logs.log import Log
from sealcast.chain.logs.search import WrongLogs
from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.chain.rpc import NoSuchBlock, Rpc
from sealcast.errors import SealcastError
from sealcast.history.findings import BrokenRule, Finding, Findings, Verification
from sealcast.history.model import History, RoundHistory
from sealcast.history.reader import LeagueReader, staleness
from sealcast.history.replay import replay
from sealcast.history.verify.code import check_arena, check_publisher, check_resolver
from sealcast.history.verify.feed_scores import Beacons, FeedScorer
from sealcast.history.verify.feeds import FeedChecks
from sealcast.history.verify.remarks import remarks_on
from sealcast.history.verify.state import StateChecks
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.types import LeagueKind

ATTEMPTS_WITHOUT_PROGRESS = 3


class LiveChecks:
    """What has been established about one reader's league so far."""

    def __init__(self) -> None:
        self._state: StateChecks | None = None
        self._code: Findings | None = None
        self._feeds: FeedChecks | None = None
        self._scorer: FeedScorer | None = None
        self._trusts_resolver = self._trusts_publisher = False
        self._passed: tuple[object, Verification] | None = None
        self._running = threading.Lock()

    def run(self, reader: LeagueReader, beacons: Beacons | None) -> Verification:
        with self._running:
            return self._run(reader, beacons)

    def with_feeds(self, history: History, beacons: Beacons | None, findings: Findings) -> History:
        """A price league's history, with what its feeds add. Only once the feeds have borne out its logs."""
        if self._scorer is None or findings.failures or findings.unchecked:
            return history
        return replace(history, feeds=self._scorer.scores(history, beacons, findings), prices_audited=True)

    def _run(self, reader: LeagueReader, beacons: Beacons | None) -> Verification:
        setbacks = 0
        while True:
            try:
                history = reader.refresh()
            except SealcastError as error:
                if isinstance(error, BrokenRule):
                    self._state = None
                return Verification(
                    self._state.history if self._state else None, _explain(reader, error), on_chain=True
                )
            if self._state is None or not history.continues(self._state.history):
                self._state, self._code, self._passed = StateChecks(reader.arena, history), None, None
                self._feeds = self._scorer = None
            self._state.history = history
            stale = stuck_node_note(history)
            if self._passed and self._passed[0] == (history.block_hash, stale):
                return self._passed[1]

            findings, confirmations = Findings(), self._state.confirmations
            findings.notes += [Finding(stale)] if stale else []
            try:
                self._check(reader, self._state, findings)
                history = self.with_feeds(history, beacons, findings)
            except SealcastError as error:
                # The node may have forgotten the pinned block, or be limiting our rate.
                setbacks = 0 if self._state.confirmations > confirmations else setbacks + 1
                if setbacks < ATTEMPTS_WITHOUT_PROGRESS:
                    continue
                findings.unchecked.append(Finding(str(error)))
            has_passed = not (findings.failures or findings.unchecked)
            findings.unchecked += [Finding(reader.rpc.doubt)] if reader.rpc.doubt else []
            verification = Verification(history, findings, on_chain=True)
            self._passed = ((history.block_hash, stale), verification) if has_passed else None
            return verification

    def _check(self, reader: LeagueReader, state: StateChecks, findings: Findings) -> None:
        history = state.history
        findings.extend(self._code_findings(reader, history))
        state.check_arena(findings)
        if self._trusts_publisher:
            state.check_credentials(findings)
        if self._trusts_resolver:
            state.check_outcomes(findings)
        if self._trusts_resolver and history.is_autonomous:
            self._feeds = self._feeds or FeedChecks(reader.rpc, history.league.terms.resolver)
            self._feeds.check(history, findings)
            self._scorer = self._scorer or FeedScorer(self._feeds.prices_at)
        findings.extend(remarks_on(history))
        if names := sorted(source.name for source in reader.sources_used):
            proven = "the contracts' digests prove all of them but their transaction hashes"
            findings.notes.append(Finding(f"some logs came from {' and '.join(names)}; {proven}"))
        if findings.failures and reader.rpc.block(history.block).hash != history.block_hash:
            findings.failures.clear()  # They compared two different chains.
            raise SealcastError(f"block {history.block} was replaced while it was being checked")

    def _code_findings(self, reader: LeagueReader, history: History) -> Findings:
        """Released code cannot change itself or its settings, so once it passes it is not checked again."""
        if self._code is None or self._code.failures or self._code.unchecked:
            findings = Findings()
            check_arena(reader.arena, findings)
            self._trusts_resolver = check_resolver(reader.rpc, history, findings)
            self._trusts_publisher = check_publisher(reader.rpc, history, findings)
            self._code = findings
        return self._code


def stuck_node_note(history: History) -> str | None:
    """A simulated league's local chain lives in a time of its own, so its blocks are never too old."""
    has_real_time = history.league.terms.kind is LeagueKind.LIVE or history.domain.chain_id != LOCAL_CHAIN_ID
    return staleness(history) if has_real_time else None


def confirm_transactions(rpc: Rpc, past: RoundHistory, agent: Address | None) -> Findings:
    """Looks up each transaction of a trail in its block, since no journal covers transaction hashes."""
    findings, round_id = Findings(), past.round.id
    for name, step in past.steps(agent).items():
        place, transaction = f"block {step.block}", to_hex(step.tx_hash)
        try:
            hashes = rpc.read(_transactions_in, "eth_getBlockByNumber", hex(step.block), False)
        except SealcastError:
            message = f"the node does not list the transactions of {place}"
            findings.unchecked.append(Finding(message, round_id))
            continue
        if transaction not in hashes:
            message = f"the node names a transaction for the step '{name}' that is not in its block"
            findings.failures.append(
                Finding(message, round_id, None, f"a transaction of {place}", transaction)
            )
    return findings


def _transactions_in(block: Any) -> list[str]:
    try:
        return list(block["transactions"])
    except (TypeError, KeyError):
        raise NoSuchBlock("the node does not have the block") from None


def _explain(reader: LeagueReader, error: SealcastError) -> Findings:
    """Why the league could not be read."""
    if isinstance(error, BrokenRule):
        findings = Findings([error.finding])
    elif isinstance(error, WrongDigest):
        findings = Findings([Finding(str(error), expected=error.expected, found=error.found)])
    elif isinstance(error, WrongLogs):
        findings = Findings([Finding(str(error))])
    else:
        return Findings(unchecked=[Finding(str(error))])
    try:
        check_arena(reader.arena, findings)
        if isinstance(error, WrongDigest):
            _locate_false_log(reader, error.logs, findings)
    except BrokenRule as broken:
        findings.failures.append(broken.finding)
    except SealcastError:
        pass  # The failure stands; this was only to say more about it.
    return findings


def _locate_false_log(reader: LeagueReader, logs: Sequence[Log], findings: Findings) -> None:
    """A digest says only that something is wrong. Replaying the false logs often says what."""
    if logs and logs[0].address == reader.arena.address:
        block = reader.rpc.block()
        history = replace(replay(reader.arena.domain, logs), block=block.number)
        if reader.arena.league(reader.league_id, block.number).journal.last_block == logs[-1].block:
            StateChecks(reader.arena, history).check_arena(findings)
