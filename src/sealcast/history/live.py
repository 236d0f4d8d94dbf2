"""Verifies a league against a node, again and again."""

from sealcast.chain.events import Log
from sealcast.chain.journal_copy import WrongDigest
from sealcast.chain.log_search import WrongLogs
from sealcast.chain.rpc import RpcError
from sealcast.errors import SealcastError
from sealcast.history import code_checks
from sealcast.history.findings import BrokenRule, Finding, Findings
from sealcast.history.model import History
from sealcast.history.reader import LeagueReader
from sealcast.history.remarks import remarks_on
from sealcast.history.replay import replay
from sealcast.history.state_checks import StateChecks
from sealcast.history.verification import Verification

ATTEMPTS_WITHOUT_PROGRESS = 3


class LiveChecks:
    """What has been established about one reader's league so far."""

    def __init__(self) -> None:
        self._state: StateChecks | None = None
        self._code: Findings | None = None
        self._trusts_resolver = self._trusts_publisher = False
        self._last: tuple[bytes, Verification] | None = None

    def run(self, reader: LeagueReader) -> Verification:
        history, findings = None, Findings()
        try:
            setbacks = 0
            while True:
                history = reader.refresh()
                if self._last and self._last[0] == history.block_hash and self._last[1].history is history:
                    return self._last[1]
                if self._state is None or self._state.history is not history:
                    self._state, self._code = StateChecks(reader.arena, history), None
                findings, confirmations = Findings(), self._state.confirmations
                try:
                    self._check(reader, self._state, findings)
                    break
                except (RpcError, _Reorganised):
                    # Most likely the node no longer has the pinned block's state, so pin a newer one.
                    setbacks = 0 if self._state.confirmations > confirmations else setbacks + 1
                    if setbacks >= ATTEMPTS_WITHOUT_PROGRESS:
                        raise
        except SealcastError as error:
            if history is None and self._state and not isinstance(error, BrokenRule):
                history = self._state.history
            self._explain(reader, error, findings)
            return Verification(history, findings, on_chain=True)
        self._last = (history.block_hash, Verification(history, findings, on_chain=True))
        return self._last[1]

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
            findings.failures.clear()
            raise _Reorganised(f"block {history.block} was replaced while it was being checked")

    def _code_findings(self, reader: LeagueReader, history: History) -> Findings:
        """Released code cannot change itself or its settings, so a pass stands."""
        if self._code is None or self._code.failures or self._code.unchecked:
            findings = Findings()
            code_checks.check_arena(reader.arena, findings)
            self._trusts_resolver = code_checks.check_resolver(reader.rpc, history, findings)
            self._trusts_publisher = code_checks.check_publisher(reader.rpc, history, findings)
            self._code = findings
        return self._code

    def _explain(self, reader: LeagueReader, error: SealcastError, findings: Findings) -> None:
        if isinstance(error, BrokenRule):
            findings.failures.append(error.finding)
        elif isinstance(error, WrongDigest):
            findings.failures.append(Finding(str(error), expected=error.expected, found=error.found))
        elif isinstance(error, WrongLogs):
            findings.failures.append(Finding(str(error)))
        else:
            findings.unchecked.append(Finding(str(error)))
            return
        try:
            code_checks.check_arena(reader.arena, findings)
            if isinstance(error, WrongDigest):
                _locate_lie(reader, list(error.logs), findings)
        except BrokenRule as broken:
            findings.failures.append(broken.finding)
        except SealcastError:
            pass  # The failure stands; this was only to say more about it.


class _Reorganised(SealcastError):
    """What looked like a failure compared two different chains."""


def _locate_lie(reader: LeagueReader, logs: list[Log], findings: Findings) -> None:
    """A digest says only that something is wrong. Replaying the false logs often says what."""
    if logs and logs[0].address == reader.arena.address:
        block = reader.rpc.block()
        history = replay(reader.arena.domain, logs)
        history.block = block.number
        if reader.arena.league(reader.league_id, block.number).journal.last_block == logs[-1].block:
            StateChecks(reader.arena, history).check_arena(findings)
