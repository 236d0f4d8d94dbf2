"""A relayer's signed word that it took a commit in time. The agent can show it if the commit never lands."""

from dataclasses import dataclass

from coincurve import PrivateKey

from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address, address_word, keccak, to_hex, word
from sealcast.protocol.signing import Domain, address_of_key, recover_signer
from sealcast.protocol.types import SignedCommit
from sealcast.protocol.wire import Fields, Json

_RECEIPT = keccak(
    b"Receipt(uint256 roundId,address agent,bytes32 commitment,bytes32 envelopeHash,uint256 acceptedAt)"
)


@dataclass(frozen=True, slots=True)
class CommitReceipt:
    domain: Domain  # the arena's
    round_id: int
    agent: Address
    commitment: bytes
    envelope_hash: bytes
    accepted_at: int  # by the chain's clock
    relayer: Address
    signature: bytes


class ReceiptSigner:
    def __init__(self, key: bytes, domain: Domain) -> None:
        # Preparing a key costs as much as signing with it, so it is done once.
        self._key, self._domain, self.address = PrivateKey(bytes(key)), domain, address_of_key(key)

    def sign(self, commit: SignedCommit, accepted_at: int) -> CommitReceipt:
        fields = (commit.round_id, commit.agent, commit.commitment, keccak(commit.envelope), accepted_at)
        raw = self._key.sign_recoverable(_digest(self._domain, *fields), hasher=None)
        return CommitReceipt(self._domain, *fields, self.address, raw[:64] + bytes([raw[64] + 27]))


def check_receipt(
    receipt: CommitReceipt, domain: Domain, commit: SignedCommit, relayer: Address | None = None
) -> None:
    """Raises `BadInput` unless it is for this commit, and signed by the relayer that it names."""
    fields = (commit.round_id, commit.agent, commit.commitment, keccak(commit.envelope))
    claimed = (receipt.round_id, receipt.agent, receipt.commitment, receipt.envelope_hash)
    if (receipt.domain, claimed) != (domain, fields):
        raise BadInput("the receipt is for another commit")
    signer = recover_signer(_digest(domain, *fields, receipt.accepted_at), receipt.signature)
    if signer != receipt.relayer or relayer not in (None, signer):
        raise BadInput(f"the receipt is not signed by {relayer or receipt.relayer}")


def receipt_to_json(receipt: CommitReceipt) -> Json:
    return {
        "chainId": receipt.domain.chain_id,
        "arena": receipt.domain.contract,
        "roundId": receipt.round_id,
        "agent": receipt.agent,
        "commitment": to_hex(receipt.commitment),
        "envelopeHash": to_hex(receipt.envelope_hash),
        "acceptedAt": receipt.accepted_at,
        "relayer": receipt.relayer,
        "signature": to_hex(receipt.signature),
    }


def receipt_from_json(document: object) -> CommitReceipt:
    fields = Fields(document, "the receipt")
    return CommitReceipt(
        domain=Domain(fields.number("chainId"), fields.address("arena")),
        round_id=fields.number("roundId"),
        agent=fields.address("agent"),
        commitment=fields.data("commitment", 32),
        envelope_hash=fields.data("envelopeHash", 32),
        accepted_at=fields.number("acceptedAt"),
        relayer=fields.address("relayer"),
        signature=fields.data("signature", 65),
    )


def _digest(
    domain: Domain, round_id: int, agent: Address, commitment: bytes, envelope_hash: bytes, accepted_at: int
) -> bytes:
    head = _RECEIPT + word(round_id) + address_word(agent)
    return domain.digest(head + commitment + envelope_hash + word(accepted_at))
