"""Receipts: a relayer signs that it took a commit, which the agent can show if the commit never lands."""

from typing import Any, TypeVar

from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address, address_word, keccak, word
from sealcast.protocol.signing import Domain, address_of_key, recover_signer, sign_digest
from sealcast.protocol.types import SignedCommit
from sealcast.protocol.wire_fields import (
    DraftSequence,
    Hash,
    HexAddress,
    KeySignature,
    Number,
    Time,
    WireModel,
)

# A relayer sends a draft at least this many seconds before the deadline.
DRAFT_MARGIN = 300

_FIELDS = b"uint256 roundId,address agent,bytes32 commitment,bytes32 envelopeHash,uint256 acceptedAt"
_RECEIPT = keccak(b"Receipt(" + _FIELDS + b")")
_DRAFT_RECEIPT = keccak(b"DraftReceipt(" + _FIELDS + b",uint256 sequence,uint256 sendAt)")


class CommitReceipt(WireModel):
    noun = "the receipt"

    chain_id: Number
    arena: HexAddress
    round_id: Number
    agent: HexAddress
    commitment: Hash
    envelope_hash: Hash
    accepted_at: Time
    relayer: HexAddress
    signature: KeySignature

    def encoded(self) -> bytes:
        """The EIP-712 struct that the relayer signs."""
        return _RECEIPT + self._encoded_fields()

    def _encoded_fields(self) -> bytes:
        head = word(self.round_id) + address_word(self.agent)
        return head + self.commitment + self.envelope_hash + word(self.accepted_at)


class DraftReceipt(CommitReceipt):
    sequence: DraftSequence
    send_at: Time

    def encoded(self) -> bytes:
        return _DRAFT_RECEIPT + self._encoded_fields() + word(self.sequence) + word(self.send_at)


R = TypeVar("R", bound=CommitReceipt)


class ReceiptSigner:
    def __init__(self, key: bytes, domain: Domain) -> None:
        self._key, self._domain, self.address = key, domain, address_of_key(key)

    def sign(self, commit: SignedCommit, accepted_at: int) -> CommitReceipt:
        return self._signed(CommitReceipt, commit, accepted_at=accepted_at)

    def sign_draft(self, commit: SignedCommit, accepted_at: int, sequence: int, send_at: int) -> DraftReceipt:
        return self._signed(DraftReceipt, commit, accepted_at=accepted_at, sequence=sequence, send_at=send_at)

    def _signed(self, kind: type[R], commit: SignedCommit, **more: Any) -> R:
        unsigned = kind(
            chain_id=self._domain.chain_id,
            arena=self._domain.contract,
            round_id=commit.round_id,
            agent=commit.agent,
            commitment=commit.commitment,
            envelope_hash=keccak(commit.envelope),
            relayer=self.address,
            signature=b"",
            **more,
        )
        signature = sign_digest(self._key, self._domain.digest(unsigned.encoded()))
        return unsigned.model_copy(update={"signature": signature})


def check_receipt(
    receipt: CommitReceipt, domain: Domain, commit: SignedCommit, relayer: Address | None = None
) -> None:
    """Raises `BadInput` unless it is for this commit, and signed by the relayer that it names."""
    fields = (commit.round_id, commit.agent, commit.commitment, keccak(commit.envelope))
    claimed = (receipt.round_id, receipt.agent, receipt.commitment, receipt.envelope_hash)
    if (Domain(receipt.chain_id, receipt.arena), claimed) != (domain, fields):
        raise BadInput("the receipt is for another commit")
    signer = recover_signer(domain.digest(receipt.encoded()), receipt.signature)
    if signer != receipt.relayer or relayer not in (None, signer):
        raise BadInput(f"the receipt is not signed by {relayer or receipt.relayer}")
