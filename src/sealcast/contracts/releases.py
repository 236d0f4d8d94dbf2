"""Tells whether a deployed contract is one that we released."""

import re
from typing import Any

from sealcast.chain.rpc import Rpc, RpcUnavailable
from sealcast.contracts.binding import artifact
from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address, address_bytes, address_of, from_hex, keccak

_SALT_SIZE = 32
_PUSH_IMMUTABLE = b"\x7f" + bytes(32)


def is_released(name: str, code: bytes) -> bool:
    """Runtime code holds no immutables and no metadata, so every deployment of a release is identical."""
    return code == artifact(name).runtime


def is_stand_in(name: str, code: bytes) -> bool:
    """For the local registries, whose code does hold immutables."""
    parts = artifact(name).runtime.split(_PUSH_IMMUTABLE)
    return re.fullmatch(rb"\x7f.{32}".join(map(re.escape, parts)), code, re.DOTALL) is not None


def was_released_constructor(rpc: Rpc, name: str, address: Address, block: int) -> bool:
    """Whether a transaction in that block made the contract from the release's own creation code.

    Another constructor could leave the same code behind, along with forged storage and logs.
    """
    body = rpc.call("eth_getBlockByNumber", hex(block), True)
    try:
        return any(_creates(sent, artifact(name).bytecode, address) for sent in body["transactions"])
    except (TypeError, KeyError, ValueError, AttributeError, OverflowError, BadInput):
        raise RpcUnavailable(f"the node does not have the transactions of block {block}") from None


def created_by(sender: Address, nonce: int) -> Address:
    """The address of the contract that a transaction creates: the hash of RLP([sender, nonce])."""
    digits = nonce.to_bytes((nonce.bit_length() + 7) // 8)
    number = digits if 0 < nonce < 0x80 else bytes([0x80 + len(digits)]) + digits
    items = b"\x94" + address_bytes(sender) + number
    return address_of(keccak(bytes([0xC0 + len(items)]) + items)[12:])


def _creates(transaction: dict[str, Any], creation_code: bytes, address: Address) -> bool:
    data = from_hex(transaction["input"], "the input")
    if transaction.get("to") is None:
        sender, nonce = transaction["from"], int(transaction["nonce"], 16)
        return data.startswith(creation_code) and created_by(sender, nonce) == address
    # A CREATE2 factory that takes a salt and then the code, as the standard one does.
    salt, code = data[:_SALT_SIZE], data[_SALT_SIZE:]
    made = keccak(b"\xff" + address_bytes(transaction["to"]) + salt + keccak(code))
    return code.startswith(creation_code) and address_of(made[12:]) == address
