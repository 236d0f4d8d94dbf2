"""The EIP-712 messages, hashed directly: a general encoder is fifty times slower."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from struct import Struct

from btclib_secp256k1 import CData, ffi, keys, lib, recovery
from btclib_secp256k1.context import ctx

from sealcast.protocol.primitives import ZERO_HASH, Address, address_of, address_word, keccak, word
from sealcast.protocol.types import CERTAIN, Opening, Round, SignedCommit

_DOMAIN = keccak(b"EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)")
_FORECAST = keccak(
    b"Forecast(uint256 roundId,address agent,uint16[] probabilities,bytes32 reasoningHash,bytes32 salt)"
)
_COMMIT = keccak(b"Commit(uint256 roundId,bytes32 roundHash,address agent,bytes32 commitment,bytes envelope)")
_DRAFT = keccak(b"Draft(uint256 roundId,address agent,bytes32 commitment,uint256 sequence)")


@dataclass(frozen=True)
class Domain:
    chain_id: int
    contract: Address

    @cached_property
    def _prefix(self) -> bytes:
        fields = keccak(b"Sealcast") + keccak(b"1") + word(self.chain_id) + address_word(self.contract)
        return b"\x19\x01" + keccak(_DOMAIN + fields)

    def digest(self, encoded_struct: bytes) -> bytes:
        return keccak(self._prefix + keccak(encoded_struct))


def text_hash(text: str) -> bytes:
    """The hash of an agent's reasoning or a market's rules; zero for none."""
    return keccak(text.encode(errors="replace")) if text else ZERO_HASH


def commitment_of(domain: Domain, round_id: int, agent: Address, opening: Opening) -> bytes:
    probabilities = keccak(_words(len(opening.probabilities)).pack(*opening.probabilities))
    head = _FORECAST + word(round_id) + address_word(agent)
    return domain.digest(head + probabilities + opening.reasoning_hash + opening.salt)


@lru_cache
def _words(count: int) -> Struct:
    """Packs that many small numbers, each in 32 bytes."""
    return Struct(">" + "24xQ" * count)


def opens(domain: Domain, round_: Round, agent: Address, commitment: bytes, opening: Opening) -> bool:
    """Whether the arena accepts this opening for the entry."""
    return (
        len(opening.probabilities) == len(round_.markets)
        and max(opening.probabilities) <= CERTAIN
        and commitment_of(domain, round_.id, agent, opening) == commitment
    )


def commit_digest(
    domain: Domain, round_id: int, round_hash: bytes, agent: Address, commitment: bytes, envelope: bytes
) -> bytes:
    head = _COMMIT + word(round_id) + round_hash + address_word(agent)
    return domain.digest(head + commitment + keccak(envelope))


def draft_digest(domain: Domain, commit: SignedCommit, sequence: int) -> bytes:
    head = _DRAFT + word(commit.round_id) + address_word(commit.agent)
    return domain.digest(head + commit.commitment + word(sequence))


def sign_commit(
    key: bytes, domain: Domain, round_: Round, opening: Opening, envelope: bytes = b""
) -> SignedCommit:
    agent = address_of_key(key)
    commitment = commitment_of(domain, round_.id, agent, opening)
    digest = commit_digest(domain, round_.id, round_.hash, agent, commitment, envelope)
    return SignedCommit(round_.id, agent, commitment, envelope, sign_digest(key, digest))


def sign_digest(key: bytes, digest: bytes) -> bytes:
    """The library's check of its own signature is left out: it would more than double the cost."""
    signature, parity = recovery.sign(digest, key, verify=False)
    return signature + bytes([parity + 27])


def recover_signer(digest: bytes, signature: bytes) -> Address | None:
    """The address that the EVM's ecrecover gives, or None if the signature is invalid."""
    if len(signature) != 65 or signature[64] not in (27, 28):
        return None
    try:
        return _address(recovery.recover(digest, signature[:64], signature[64] - 27, compressed=False))
    except ValueError:
        return None


def key_signature(signer: Address, digest: bytes, signature: bytes) -> bytes | None:
    """The signature in the one form that the contracts take, or None if that key did not make it.

    Wallets also write `v` as 0 or 1, or with a chain id in it (EIP-155), or fold it into `s` (EIP-2098).
    """
    if recover_signer(digest, signature) == signer:
        return signature
    if not 64 <= len(signature) <= 72:
        return None
    r, s = signature[:32], signature[32:64]
    if len(signature) == 64:
        s = bytes([s[0] & 0x7F]) + s[1:]
    forms = (r + s + bytes([v]) for v in (27, 28))
    return next((form for form in forms if recover_signer(digest, form) == signer), None)


class KnownSigners:
    """For many signatures by the same keys: checking one is a fifth quicker than recovering its signer.

    `v` only helps to recover a key, so either of its values passes, as in `key_signature`.
    """

    def __init__(self) -> None:
        self._keys: dict[Address, CData] = {}

    def is_signed(self, signer: Address, digest: bytes, signature: bytes) -> bool:
        if len(digest) != 32 or len(signature) != 65 or signature[64] not in (27, 28):
            return False
        if known := self._keys.get(signer):
            # The library's wrapper would parse the key again each time.
            parsed = ffi.new("secp256k1_ecdsa_signature *")
            if not lib.secp256k1_ecdsa_signature_parse_compact(ctx, parsed, signature):
                return False
            if signature[32] >= 0x7F:  # ecrecover takes an s in the upper half too
                lib.secp256k1_ecdsa_signature_normalize(ctx, parsed, parsed)
            return bool(lib.secp256k1_ecdsa_verify(ctx, parsed, digest, known))
        try:
            for parity in (signature[64] - 27, 28 - signature[64]):
                if (
                    _address(key := recovery.recover(digest, signature[:64], parity, compressed=False))
                    == signer
                ):
                    self._keys[signer] = keys.parse(key)
                    return True
        except ValueError:
            pass
        return False


def address_of_key(key: bytes) -> Address:
    return _address(keys.pubkey_from_prvkey(key, compressed=False))


def _address(public_key: bytes) -> Address:
    return address_of(keccak(public_key[1:])[12:])
