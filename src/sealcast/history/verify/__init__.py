"""Verifies a league against a node, or a bundle with or without one."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from sealcast.chain.rpc import Rpc
from sealcast.errors import BadInput, SealcastError
from sealcast.history.bundle import Bundle, as_log_source
from sealcast.history.bundle_file import read_bundle
from sealcast.history.findings import Finding, Findings, Verification
from sealcast.history.reader import LeagueReader
from sealcast.history.verify.bundle_checks import compare_with_chain, facts_of, replay_bundle
from sealcast.history.verify.feed_scores import Beacons
from sealcast.history.verify.live import LiveChecks
from sealcast.protocol.witness_terms import witness_terms

if TYPE_CHECKING:
    from sealcast.venues.archive import ArchivePlace

_checks: WeakKeyDictionary[LeagueReader, LiveChecks] = WeakKeyDictionary()


def verify_league(
    reader: LeagueReader,
    beacons: Beacons | None = None,
    *,
    archive: "ArchivePlace" = None,
    polygon_rpc: Sequence[str] = (),
    seen: Sequence[Path] = (),
) -> Verification:
    """Refreshes the reader, and asks the node only about what has changed since the last call.

    Trouble with the node is reported in the result, and never raised. `beacons` gives the client with which
    to open the envelopes of a price league's void rounds. The other arguments are for a witnessed league,
    and are those of `sealcast verify`.
    """
    verification = _checks.setdefault(reader, LiveChecks()).run(reader, beacons)
    return _with_witnesses(verification, reader, archive, polygon_rpc, seen)


def verify_bundle(
    path: Path,
    rpc: Rpc | None = None,
    beacons: Beacons | None = None,
    *,
    archive: "ArchivePlace" = None,
    polygon_rpc: Sequence[str] = (),
    seen: Sequence[Path] = (),
) -> Verification:
    """Offline, or with `rpc` against the chain too. A file that is not a bundle raises `BadInput`."""
    bundle, findings = read_bundle(path), Findings()
    history = replay_bundle(bundle, findings)
    signer = None
    if history and bundle.annex:
        from sealcast.history.verify.annex_checks import check_annex

        signer = check_annex(history, bundle.annex, findings).signer
    facts = facts_of(bundle, findings)
    if rpc is not None:
        try:
            checks = LiveChecks()
            _tie_to_chain(bundle, rpc, checks, findings)
            history = history and checks.with_feeds(history, beacons, findings)
            if history and not findings.failures:
                from sealcast.history.verify.annex_checks import compare_annex

                compare_annex(history, bundle.annex, signer, rpc, findings)
        except BadInput as error:
            findings.failures.append(Finding(str(error)))
        except SealcastError as error:
            findings.unchecked.append(Finding(str(error)))
    verification = Verification(history, findings, on_chain=rpc is not None, bundle=facts, annex=bundle.annex)
    return _with_witnesses(verification, None, archive, polygon_rpc, seen)


def _with_witnesses(
    verification: Verification,
    reader: LeagueReader | None,
    archive: "ArchivePlace",
    polygon_rpc: Sequence[str],
    seen: Sequence[Path],
) -> Verification:
    if not (verification.has_history and (seen or witness_terms(verification.history.league.terms.rules))):
        return verification
    from sealcast.history.verify.witnessed import with_witnesses

    return with_witnesses(verification, reader, archive, polygon_rpc, seen)


def _tie_to_chain(bundle: Bundle, rpc: Rpc, checks: LiveChecks, findings: Findings) -> None:
    arena = bundle.domain.contract
    if not findings.expect(
        rpc.chain_id(), bundle.domain.chain_id, "the bundle is of another chain than the node"
    ):
        return
    if not rpc.code(arena):
        findings.failures.append(Finding(f"the node's chain has no contract at the bundle's arena, {arena}"))
        return
    # The digest proves the bundle's own logs as well as it would a node's.
    itself = as_log_source(bundle, "the bundle", is_spare=True)
    reader = LeagueReader(rpc, arena, bundle.league_id, sources=[itself])
    live = checks.run(reader, None)
    if live.has_history:
        compare_with_chain(bundle, live.history, rpc, findings)
    findings.failures[:] = dict.fromkeys(findings.failures + live.failures)
    findings.unchecked += live.unchecked
    findings.notes[:] = dict.fromkeys(findings.notes + live.notes)
