"""The EIP-712 messages with which a key signs in to a private league, and brings a model into one."""

from sealcast.protocol.primitives import Address, address_word, keccak
from sealcast.protocol.signing import Domain

_SIGN_IN = keccak(b"SignIn(address agent,string host,string challenge)")
_MODEL = keccak(b"Model(address parent,address agent,string name)")


def sign_in_digest(domain: Domain, agent: Address, host: str, challenge: str) -> bytes:
    """`host` is the name that the client called, so that another server cannot pass a challenge on."""
    return domain.digest(_SIGN_IN + address_word(agent) + keccak(host.encode()) + keccak(challenge.encode()))


def model_digest(domain: Domain, parent: Address, agent: Address, name: str) -> bytes:
    return domain.digest(_MODEL + address_word(parent) + address_word(agent) + keccak(name.encode()))
