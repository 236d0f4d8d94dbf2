"""Writes a verified league as a bundle."""

from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.chain.rpc import NoSuchBlock, Rpc, RpcError
from sealcast.errors import BadInput, SealcastError
from sealcast.history.bundle import PURPOSE, Anchor, Bundle, bundle_of
from sealcast.history.bundle_file import write_bundle
from sealcast.history.findings import Verification
from sealcast.history.model import History
from sealcast.history.reader import LeagueReader
from sealcast.history.verify import verify_league
from sealcast.history.verify.annex_checks import needs_archive, with_annex
from sealcast.protocol.attestation import sign_hash
from sealcast.protocol.witness_terms import witness_terms
from sealcast.venues.archive import Archive, ArchivePlace, archive_at

if TYPE_CHECKING:
    from eth_account.signers.local import LocalAccount


def export_bundle(
    reader: LeagueReader, path: Path, signer: "LocalAccount | None" = None, *, archive: ArchivePlace = None
) -> str:
    """Returns the bundle's hash. A witnessed league and a team's need `archive`, a folder or a URL."""
    archive = archive_at(archive)
    verification = with_documents(verify_league(reader, archive=archive), reader.rpc, archive)
    bundle = make_bundle(verification, reader.rpc, signer)
    write_bundle(bundle, path)
    return bundle.hash


def with_documents(verification: Verification, rpc: Rpc, archive: Archive | None) -> Verification:
    """Adds what a bundle carries besides the logs, without which it would get another label or standings."""
    history = verified_history(verification)
    if needs_archive(history, archive) or (archive is None and witness_terms(history.league.terms.rules)):
        raise BadInput(
            "this league's export needs the signed notices or timestamps in its archive: name the league by "
            "its URL or its folder, or give --archive (in Python, archive=)"
        )
    return with_annex(verification, rpc, archive)


def make_bundle(verification: Verification, rpc: Rpc | None, signer: "LocalAccount | None" = None) -> Bundle:
    """With no `rpc`, the history must come from a bundle, whose anchor is kept.

    The archive's documents go along if `with_documents` has been given the archive.
    """
    if rpc:
        verification = with_annex(verification, rpc, None)
    history = verified_history(verification)
    anchor = Anchor(history.block, history.block_hash, history.time)
    if rpc:
        with suppress(NoSuchBlock, RpcError):  # The nodes have forgotten the block of the last change.
            anchor = _last_change(history, rpc)
        if rpc.block(history.block).hash != history.block_hash:
            raise SealcastError(f"block {history.block} was replaced during the export; run it again")
    bundle = bundle_of(history, anchor, verification.annex)
    return replace(bundle, signature=sign_hash(signer, PURPOSE, bundle.hash)) if signer else bundle


def verified_history(verification: Verification) -> History:
    """Raises unless verified: a bundle holds no findings, so offline it could hide what failed here."""
    if not verification.verified:
        cause = (verification.failures or verification.unchecked)[0]
        raise SealcastError(f"nothing was exported, because the league does not verify: {cause}")
    return verification.history


def _last_change(history: History, rpc: Rpc) -> Anchor:
    """The block of the league's last change, so that later empty blocks don't change the bundle."""
    number = max(history.journal.last_block, history.publisher_journal.last_block)
    # A round also changes state when a deadline passes, which writes no log.
    waiting = [past.round.schedule for past in history.rounds.values() if not past.baseline]
    deadlines = [time for times in waiting for time in (times.commit_deadline, times.baseline_deadline)]
    moment = max((time for time in deadlines if time <= history.time), default=0)
    if (block := rpc.block(number)).time < moment:
        later = range(number + 1, history.block)
        block = rpc.block(later.start + bisect_left(later, moment, key=lambda n: rpc.block(n).time))
    return Anchor(block.number, block.hash, block.time)
