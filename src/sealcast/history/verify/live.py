"""Verifies a league against a node, again and again."""

from collections.abc import Sequence
from dataclasses import replace

from sealcast.chain.logs.journal import WrongDigest
from sealcast.chain.logs.log import Log
from sealcast.chain.logs.search import WrongLogs
from sealcast.errors import SealcastError
from sealcast.history.findings import BrokenRule, Finding, Findings, Verification
from sealcast.history.model import History
from sealcast.history.reader import LeagueReader
from sealcast.history.replay import replay
from sealcast.history.verify import code as code_checks
from sealcast.history.verify.remarks import remarks_on
from sealcast.history.verify.state import StateChecks

ATTEMPTS_WITHOUT_PROGRESS = 3


class LiveChecks:
    """What has been established about one reader's league so far."""

    def __init__(self) -> None:
        self._state: StateChecks | None = None
        self._code: Findings | None = None
        self._trusts_resolver = self._trusts_publisher = False
        self._passed: tuple[bytes, Verification] | None = None

    def run(self, reader: LeagueReader) -> Verification:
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
            self._state.history = history
            if self._passed and self._passed[0] == history.block_hash:
                return self._passed[1]

            findings, confirmations = Findings(), self._state.confirmations
            try:
                self._check(reader, self._state, findings)
            except SealcastError as error:
                # The node may have forgotten the pinned block, or be limiting our rate.
                setbacks = 0 if self._state.confirmations > confirmations else setbacks + 1
                if setbacks < ATTEMPTS_WITHOUT_PROGRESS:
                    continue
                findings.unchecked.append(Finding(str(error)))
            verification = Verification(history, findings, on_chain=True)
            self._passed = (history.block_hash, verification) if verification.verified else None
            return verification

    def _check(self, reader: LeagueReader, state: StateChecks, findings: Findings) -> None:
        history = state.history
        findings.extend(self._code_findings(reader, history))
        state.check_arena(findings)
        if self._trusts_publisher:
            state.check_credentials(findings)
        if self._trusts_resolver:
            state.check_outcomes(findings)
        findings.extend(remarks_on(history))
        if findings.failures and reader.rpc.block(history.block).hash != history.block_hash:
            findings.failures.clear()  # They compared two different chains.
            raise SealcastError(f"block {history.block} was replaced while it was being checked")

    def _code_findings(self, reader: LeagueReader, history: History) -> Findings:
        """Released code cannot change itself or its settings, so a pass stands."""
        if self._code is None or self._code.failures or self._code.unchecked:
            findings = Findings()
            code_checks.check_arena(reader.arena, findings)
            self._trusts_resolver = code_checks.check_resolver(reader.rpc, history, findings)
            self._trusts_publisher = code_checks.check_publisher(reader.rpc, history, findings)
            self._code = findings
        return self._code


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
        code_checks.check_arena(reader.arena, findings)
        if isinstance(error, WrongDigest):
            _locate_lie(reader, error.logs, findings)
    except BrokenRule as broken:
        findings.failures.append(broken.finding)
    except SealcastError:
        pass  # The failure stands; this was only to say more about it.
    return findings


def _locate_lie(reader: LeagueReader, logs: Sequence[Log], findings: Findings) -> None:
    """A digest says only that something is wrong. Replaying the false logs often says what."""
    if logs and logs[0].address == reader.arena.address:
        block = reader.rpc.block()
        history = replace(replay(reader.arena.domain, logs), block=block.number)
        if reader.arena.league(reader.league_id, block.number).journal.last_block == logs[-1].block:
            StateChecks(reader.arena, history).check_arena(findings)
