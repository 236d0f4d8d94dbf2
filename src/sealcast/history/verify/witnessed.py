"""What a witnessed league is checked against besides its own chain: stamps, Polygon, and agents' digests."""

from collections.abc import Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from sealcast.chain.rpc import Rpc
from sealcast.history.findings import Verification
from sealcast.history.reader import LeagueReader
from sealcast.history.seen import compare_with_seen
from sealcast.history.verify.stamps import Digests, StampChecks
from sealcast.venues.archive import Archive, ArchivePlace, archive_at

_followed: WeakKeyDictionary[LeagueReader, tuple[ArchivePlace, Archive | None, StampChecks]] = (
    WeakKeyDictionary()
)


def with_witnesses(
    verification: Verification,
    reader: LeagueReader | None,
    place: ArchivePlace,
    polygon_rpc: Sequence[str],
    seen: Sequence[Path],
) -> Verification:
    """With the `reader` of a live league, each stamp is checked only once. A bundle has none."""
    if reader is None:
        archive = documents_of(verification, archive_at(place))
        stamps = StampChecks(archive)
    else:
        if reader not in _followed or _followed[reader][0] != place:
            _followed[reader] = place, (archive := archive_at(place)), StampChecks(archive)
        _, archive, stamps = _followed[reader]
    return with_comparisons(stamps.added_to(verification), archive, polygon_rpc, seen)


def with_comparisons(
    verification: Verification, archive: Archive | None, polygon_rpc: Sequence[str], seen: Sequence[Path]
) -> Verification:
    history = verification.history
    if polygon_rpc and history.copies_polygon:
        from sealcast.history.verify.copies import compare_with_polygon
        from sealcast.venues.polymarket.settlement import Settlement

        with Rpc(polygon_rpc, attempts=3) as rpc:
            findings = compare_with_polygon(history, Settlement(rpc), documents_of(verification, archive))
        is_compared = not (findings.failures or findings.unchecked)
        verification = verification.adding(findings, outcomes_compared=is_compared)
    if seen:
        verification = verification.adding(compare_with_seen(history, Digests().of(history), seen))
    return verification


def documents_of(verification: Verification, archive: Archive | None) -> Archive | None:
    """Those that a bundle carries, or else the league's archive."""
    annex = verification.annex
    return annex.archive() if verification.bundle and annex and annex.documents else archive
