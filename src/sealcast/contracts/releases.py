"""The table of released contracts, and whether a deployed contract is one of them."""

import re
from dataclasses import dataclass
from typing import Any, cast

from sealcast.chain.rpc import Rpc, RpcUnavailable
from sealcast.contracts.binding import artifact
from sealcast.contracts.factory import created_by_factory
from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address, address_bytes, from_hex, keccak


@dataclass(frozen=True, slots=True)
class ReleasedContract:
    name: str  # its artifact's
    release: str  # the first version of Sealcast that shipped this code
    creation_size: int  # bytes; in a deployment, the constructor's arguments follow them
    creation_hash: str
    runtime_hash: str

    def is_created_by(self, init_code: bytes) -> bool:
        return keccak(init_code[: self.creation_size]).hex() == self.creation_hash


# Add a row for each new contract. Never change or remove one: deployed leagues verify against it.
# The hashes are Keccak-256. Runtime code must hold no immutables, so that every deployment has the same.
RELEASES = (
    ReleasedContract(
        name="Arena",
        release="0.1.0",
        creation_size=18_404,
        creation_hash="33df27af1817865e0e9cde562284846945b1e1ba091de875e3e6a915d4b41443",
        runtime_hash="e5c5f738e05088ec2bca1f22ed7193c1d8f6e41eca426fcfda127dd00bfa170d",
    ),
    ReleasedContract(
        name="Publisher",
        release="0.1.0",
        creation_size=8_341,
        creation_hash="d12b0de0926b221f2e1b958eae664e2294e0f77b77a066f2fddc66f8d5a79a65",
        runtime_hash="4e1a341800016980959c0bf45e88ee9dc30403d3b59a8c809fff6421e7fc1e13",
    ),
    ReleasedContract(
        name="CtfResolver",
        release="0.1.0",
        creation_size=1_099,
        creation_hash="0c86d3c3dc4447426b29968a8fd399c5d2ca9f89cc12553433f3948f60ac277f",
        runtime_hash="9907e06e983923c809b6ee531fa3b92251a7c628c88720dbd5f038137e0de571",
    ),
    ReleasedContract(
        name="PolymarketResolver",
        release="0.1.0",
        creation_size=1_910,
        creation_hash="55c14bff4d9c40cbd1ee6f6fa85f82992c739023c24421e3822fb97aeb2a7d56",
        runtime_hash="17fe765f50db7d4de604c3fecf9b641ca08ec21f2f5fead735772f3ea83e6dee",
    ),
    ReleasedContract(
        name="Desk",
        release="0.2.0",
        creation_size=8_507,
        creation_hash="f1bee353aaadf521dfd9aace08ca638797b4c64d1d5ac6c24764893af3e76c48",
        runtime_hash="1e7612ca7c764236db61046982a20f94768abe1c28f2adf62af9cf9a0584821d",
    ),
    ReleasedContract(
        name="Settler",
        release="0.2.0",
        creation_size=1_255,
        creation_hash="d0f931020355b0fa447a274c020c6375f71f777330daeabad02688255ff7db46",
        runtime_hash="41cd4c4ac121751c6436789c380e69309c7256b80ef63a55b93f45ecd2c01465",
    ),
    ReleasedContract(
        name="CompactPublisher",
        release="0.2.0",
        creation_size=9_404,
        creation_hash="0cc71b1c46d6ec716757b3e85fb6c541e94175cef781bd549f0ad56bfbe2b4a4",
        runtime_hash="4d72931c11c269d7bea42b1168b3d4ac751f327d12eebfbf6305dbdf51d45a9f",
    ),
    ReleasedContract(
        name="OrderAnchor",
        release="0.2.0",
        creation_size=1_629,
        creation_hash="4ea866042b32c94981dbf774d12ea238c1e6079910bb600db9256c328b07876f",
        runtime_hash="4c21eb598e64242a126f30239c7652a8c83b80adbfa19712914069d7d4878cac",
    ),
    ReleasedContract(
        name="ChainlinkResolver",
        release="0.2.0",
        creation_size=2_793,
        creation_hash="17906bbe0f0f72a33e6ba1249d98aad848d07d58e39bc31d70d50819e9c02681",
        runtime_hash="818d15ac29f441f0471bedeff6e3d979b9658d461cbee1931e56c87b83f12030",
    ),
    ReleasedContract(
        name="PriceLeague",
        release="0.2.0",
        creation_size=13_166,
        creation_hash="1fbb33cb016e43a0053528a152e8527c67350791322cba2e90bb1facd34a79d9",
        runtime_hash="f3367f26437b9fe294d5751a2120790f68146d7993ee4613b507166e5cb324f4",
    ),
)

_SALT_SIZE = 32
_PUSH_IMMUTABLE = b"\x7f" + bytes(32)


def identify(code: bytes) -> ReleasedContract | None:
    """The released contract that has this runtime code."""
    code_hash = keccak(code).hex()
    return next((released for released in RELEASES if released.runtime_hash == code_hash), None)


def is_released(name: str, code: bytes) -> bool:
    released = identify(code)
    return released is not None and released.name == name


def is_stand_in(name: str, code: bytes) -> bool:
    """For the local stand-ins, whose code holds immutables and so differs between deployments."""
    parts = artifact(name).runtime.split(_PUSH_IMMUTABLE)
    return re.fullmatch(rb"\x7f.{32}".join(map(re.escape, parts)), code, re.DOTALL) is not None


def was_released_constructor(rpc: Rpc, name: str, address: Address, block: int) -> bool:
    """Whether a transaction in that block made the contract from a release's own creation code.

    Another constructor could leave the same code behind, along with forged storage and logs.
    """
    versions = [released for released in RELEASES if released.name == name]

    def shows_it(body: Any) -> bool:
        try:
            return any(_creates(sent, each, address) for sent in body["transactions"] for each in versions)
        except (TypeError, KeyError, ValueError, AttributeError, OverflowError, BadInput):
            raise RpcUnavailable(f"the node does not have the transactions of block {block}") from None

    return rpc.read(shows_it, "eth_getBlockByNumber", hex(block), True)


def created_by(sender: Address, nonce: int) -> Address:
    """The address of the contract that the sender's transaction with this nonce creates."""
    from web3.utils import get_create_address

    return get_create_address(cast(Any, sender), cast(Any, nonce))


def _creates(transaction: dict[str, Any], released: ReleasedContract, address: Address) -> bool:
    data = from_hex(transaction["input"], "the input")
    if transaction.get("to") is None:
        sender, nonce = transaction["from"], int(transaction["nonce"], 16)
        return released.is_created_by(data) and nonce >= 0 and created_by(sender, nonce) == address
    # A CREATE2 factory that takes a salt and then the code, as the standard one does.
    salt, code = data[:_SALT_SIZE], data[_SALT_SIZE:]
    if not released.is_created_by(code):
        return False
    return created_by_factory(address_bytes(transaction["to"]), salt, keccak(code)) == address_bytes(address)
