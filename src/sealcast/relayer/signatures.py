"""Takes signatures in the forms that wallets give, and says plainly when one cannot be used."""

from contextlib import suppress

from eth_abi.abi import decode, encode
from eth_abi.exceptions import DecodingError

from sealcast.chain.calls import Call, Reverted, simulate
from sealcast.chain.rpc import Rpc, RpcError
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import WALLET_GAS
from sealcast.support.problems import Problem

# ERC-6492 wraps the signature of a wallet that may not be deployed yet, and ends it with this.
_WRAPPED = bytes.fromhex("6492" * 16)
# ERC-1271's function, whose selector is also its answer for "yes".
_IS_VALID_SIGNATURE = bytes.fromhex("1626ba7e")


def wallet_signature(rpc: Rpc, agent: Address, signature: bytes) -> bytes | None:
    """The signature as the agent's contract wallet takes it, or None if the agent is no contract."""
    is_wrapped = signature.endswith(_WRAPPED)
    if not rpc.code(agent):
        if is_wrapped:
            raise Problem(
                "undeployed-wallet",
                f"the signature is from a smart wallet that is not on this chain yet (ERC-6492): deploy "
                f"{agent} first, by sending any transaction from it, and then sign again",
            )
        return None
    if is_wrapped:
        with suppress(DecodingError, OverflowError):
            return bytes(decode(["address", "bytes", "bytes"], signature.removesuffix(_WRAPPED))[2])
    return signature


def wallet_accepts(rpc: Rpc, wallet: Address, digest: bytes, signature: bytes) -> bool:
    """For a message that no contract of ours checks. The wallet gets about the gas that the arena gives."""
    data = _IS_VALID_SIGNATURE + encode(["bytes32", "bytes"], [digest, signature])
    try:
        reply = simulate(rpc, Call(wallet, data, "isValidSignature", gas=WALLET_GAS + 110_000))
    except (Reverted, RpcError):  # a wallet that runs out of gas is reported as the node's error
        return False
    return reply[:32] == _IS_VALID_SIGNATURE.ljust(32, b"\0")
