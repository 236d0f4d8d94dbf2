"""Receipts: a relayer signs that it took a commit, which the agent can show if the commit never lands."""

from coincurve import PrivateKey

from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address, address_word, keccak, word
from sealcast.protocol.signing import Domain, address_of_key, recover_signer
from sealcast.protocol.types import SignedCommit
from sealcast.protocol.wire import Hash, HexAddress, KeySignature, Number, Time, WireModel

_RECEIPT = keccak(
    b"Receipt(uint256 roundId,address agent,bytes32 commitment,bytes32 envelopeHash,uint256 acceptedAt)"
)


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


class ReceiptSigner:
    def __init__(self, key: bytes, domain: Domain) -> None:
        # Preparing a key costs as much as signing with it, so it is done once.
        self._key, self._domain, self.address = PrivateKey(bytes(key)), domain, address_of_key(key)

    def sign(self, commit: SignedCommit, accepted_at: int) -> CommitReceipt:
        envelope_hash = keccak(commit.envelope)
        fields = (commit.round_id, commit.agent, commit.commitment, envelope_hash, accepted_at)
        raw = self._key.sign_recoverable(_digest(self._domain, *fields), hasher=None)
        return CommitReceipt(
            chain_id=self._domain.chain_id,
            arena=self._domain.contract,
            round_id=commit.round_id,
            agent=commit.agent,
            commitment=commit.commitment,
            envelope_hash=envelope_hash,
            accepted_at=accepted_at,
            relayer=self.address,
            signature=raw[:64] + bytes([raw[64] + 27]),
        )


def check_receipt(
    receipt: CommitReceipt, domain: Domain, commit: SignedCommit, relayer: Address | None = None
) -> None:
    """Raises `BadInput` unless it is for this commit, and signed by the relayer that it names."""
    fields = (commit.round_id, commit.agent, commit.commitment, keccak(commit.envelope))
    claimed = (receipt.round_id, receipt.agent, receipt.commitment, receipt.envelope_hash)
    if (Domain(receipt.chain_id, receipt.arena), claimed) != (domain, fields):
        raise BadInput("the receipt is for another commit")
    signer = recover_signer(_digest(domain, *fields, receipt.accepted_at), receipt.signature)
    if signer != receipt.relayer or relayer not in (None, signer):
        raise BadInput(f"the receipt is not signed by {relayer or receipt.relayer}")


def _digest(
    domain: Domain, round_id: int, agent: Address, commitment: bytes, envelope_hash: bytes, accepted_at: int
) -> bytes:
    head = _RECEIPT + word(round_id) + address_word(agent)
    return domain.digest(head + commitment + envelope_hash + word(accepted_at))
