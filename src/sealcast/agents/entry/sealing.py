"""Seals a checked forecast into a signed entry, and keeps that on disk until it has been opened."""

import os
import secrets
import shlex
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Self

from filelock import FileLock
from pydantic import Field, PlainSerializer, PlainValidator

from sealcast.agents.entry.home import AgentFile, Home, Profile
from sealcast.agents.forecast import NOT_ANSWERED, CheckedForecast
from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.answered import answered_of, declaring_salt
from sealcast.protocol.envelope import seal_opening, seal_reasoning
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.receipts import CommitReceipt, DraftReceipt
from sealcast.protocol.signing import Domain, draft_digest, opens, sign_commit, sign_digest, text_hash
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import Beacon, Opening, Round, SignedCommit
from sealcast.protocol.wire import CommitRequest, DraftRequest, RevealRequest, ServedRound, WireRound
from sealcast.protocol.wire_fields import DraftSequence, KeySignature, Number, Text, WireModel

_SavedRound = Annotated[
    ServedRound,
    PlainValidator(
        lambda given: given if isinstance(given, ServedRound) else WireRound.read(given).to_served()
    ),
    PlainSerializer(lambda served: WireRound.of(served).model_dump(mode="json", exclude={"questions"})),
]


class SavedDraft(WireModel):
    sequence: DraftSequence
    signature: KeySignature
    released: bool = False  # sent as a commit too, so it can no longer be replaced
    receipt: DraftReceipt | None = None


def commit_command(flag: str, round_id: int, label: str) -> str:
    """The words after `sealcast` that resend or release an entry. A model's is named by its `label`."""
    return f"agent commit {flag} --round {round_id}" + (f" --label={shlex.quote(label)}" if label else "")


class SavedEntry(AgentFile):
    """All that it takes to send an entry again, or to open it."""

    format = "sealcast-opening"

    served: _SavedRound = Field(validation_alias="round", serialization_alias="round")
    reveal_request: RevealRequest = Field(validation_alias="reveal", serialization_alias="reveal")
    commit_request: CommitRequest = Field(validation_alias="commit", serialization_alias="commit")
    label: Text = ""  # the model's name, if it enters with a key derived from the agent's
    block: Number | None = None  # a block at which the entry was not yet on chain
    receipts: tuple[CommitReceipt, ...] = ()
    finished: bool = False  # scored, void or lost, so there is nothing more to send
    draft: SavedDraft | None = Field(default=None, exclude_if=lambda draft: draft is None)

    @classmethod
    def load(cls, path: Path) -> Self:
        entry = super().load(path)
        if not opens(entry.served.domain, entry.round, entry.agent, entry.commit.commitment, entry.opening):
            raise BadInput(f"{path} is damaged: its opening does not give {to_hex(entry.commit.commitment)}")
        return entry

    @property
    def round(self) -> Round:
        return self.served.round

    @property
    def agent(self) -> Address:
        return self.commit_request.agent

    @property
    def commit(self) -> SignedCommit:
        return self.commit_request.to_commit()

    @property
    def opening(self) -> Opening:
        return self.reveal_request.to_opening()

    @property
    def reasoning(self) -> str:
        """Empty if it has been edited, since a relayer would then refuse the whole reveal."""
        reveal = self.reveal_request
        return reveal.reasoning if text_hash(reveal.reasoning) == reveal.reasoning_hash else ""

    @property
    def can_be_replaced(self) -> bool:
        return self.draft is not None and not self.draft.released

    def as_draft(self, key: bytes, sequence: int) -> Self:
        signature = sign_digest(key, draft_digest(self.served.domain, self.commit, sequence))
        return self.model_copy(update={"draft": SavedDraft(sequence=sequence, signature=signature)})

    def with_draft(self, **changes: object) -> Self:
        return self.model_copy(update={"draft": self.draft and self.draft.model_copy(update=changes)})

    def draft_request(self) -> DraftRequest:
        assert self.draft is not None
        signed = {"sequence": self.draft.sequence, "draft_signature": self.draft.signature}
        return DraftRequest.model_validate(dict(self.commit_request) | signed)

    @property
    def forecast(self) -> CheckedForecast:
        marks = answered_of(self.opening) or ()
        gaps = tuple((index, NOT_ANSWERED) for index, is_answered in enumerate(marks) if not is_answered)
        return CheckedForecast(self.opening.probabilities, self.reasoning, gaps)


class Openings:
    """One file an entry. No opening is ever lost, not even a replaced draft's: its commit can still land."""

    def __init__(self, home: Home, profile: Profile, owner: Address) -> None:
        arena = f"{profile.chain_id}-{profile.arena}-{profile.local_run}".rstrip("-")
        self.folder = home.folder / "openings" / arena / owner

    def path(self, round_: Round, agent: Address) -> Path:
        return self.folder / f"{round_.id}-{round_.hash[:8].hex()}-{agent}.json"

    def paths(self, round_id: int | None = None) -> list[Path]:
        """Oldest round first."""
        found = self.folder.glob(f"{round_id or '[0-9]*'}-*-0x*.json")
        return sorted(found, key=lambda path: (path.name.index("-"), path.name))

    def find(self, round_: Round, agent: Address) -> SavedEntry | None:
        path = self.path(round_, agent)
        return SavedEntry.load(path) if os.path.lexists(path) else None

    def save(self, entry: SavedEntry) -> None:
        entry.save(self.path(entry.round, entry.agent))

    def keep_replaced(self, entry: SavedEntry) -> None:
        entry.save(self._replaced_path(to_hex(entry.commit.commitment)))

    def find_replaced(self, commitment: str) -> SavedEntry | None:
        path = self._replaced_path(commitment)
        return SavedEntry.load(path) if os.path.lexists(path) else None

    def _replaced_path(self, commitment: str) -> Path:
        return self.folder / "replaced" / f"{commitment}.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps two processes from each sealing a forecast for the same round."""
        with ExitStack() as stack:
            try:
                # One by one from the home down, since `mkdir` gives its mode only to the last folder.
                for folder in (*reversed(self.folder.parents[:3]), self.folder):
                    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                stack.enter_context(FileLock(self.folder / ".lock", mode=0o600))
            except OSError as error:
                raise BadInput(f"cannot keep openings in {self.folder}: {error.strerror}") from None
            yield


def seal(key: bytes, served: ServedRound, forecast: CheckedForecast, *, timelock: bool = True) -> SavedEntry:
    if timelock:
        check_timelock(served)
    beacon = served.beacon if timelock else None
    opening, commit, sealed_reasoning = seal_with(
        key, served.domain, served.round, forecast, secrets.token_bytes(32), beacon
    )
    return SavedEntry(
        served=served,
        reveal_request=RevealRequest.of(commit.round_id, commit.agent, opening, forecast.reasoning),
        commit_request=CommitRequest.of(commit, sealed_reasoning),
    )


def seal_with(
    key: bytes, domain: Domain, round_: Round, forecast: CheckedForecast, secret: bytes, beacon: Beacon | None
) -> tuple[Opening, SignedCommit, bytes]:
    """The opening, the signed commit and the sealed reasoning. With no `beacon` there is no envelope."""
    salt = declaring_salt(forecast.answered, secret)
    opening = Opening(forecast.basis_points, text_hash(forecast.reasoning), salt)
    envelope = sealed_reasoning = b""
    if beacon:
        lock = (beacon.public_key, round_.schedule.beacon_round)
        envelope = seal_opening(*lock, opening)
        sealed_reasoning = seal_reasoning(*lock, forecast.reasoning) if forecast.reasoning else b""
    return opening, sign_commit(key, domain, round_, opening, envelope), sealed_reasoning


def check_timelock(served: ServedRound) -> None:
    """Refuses a lock that could be opened early: with a stranger's key, or a beacon round already out."""
    schedule, is_local = served.round.schedule, served.domain.chain_id == LOCAL_CHAIN_ID
    opens_at = served.beacon.time_of(schedule.beacon_round)
    if not is_local and served.beacon != QUICKNET:
        problem = "names another beacon than drand's quicknet"
    elif opens_at <= schedule.baseline_deadline:
        problem = "names a beacon round that comes out before its baseline deadline"
    elif not is_local and opens_at <= time.time():
        problem = "names a beacon round that is already out by this machine's clock"
    else:
        return
    raise SealcastError(
        f"round {served.round.id} {problem}, so an envelope could be read early. Nothing was signed; "
        "to enter all the same, use --no-timelock and reveal after the baseline"
    )
