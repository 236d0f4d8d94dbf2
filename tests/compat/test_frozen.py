"""What may never change: the released contracts' code, and the bundle's fingerprint."""

import pytest
from eth_utils import keccak

from tests.compat.internals import contract_code
from tests.compat.world import read_json, sealcast

# The keccak256 of the creation code, then of the runtime code.
CODE_HASHES = {
    "Arena": (
        "0x33df27af1817865e0e9cde562284846945b1e1ba091de875e3e6a915d4b41443",
        "0xe5c5f738e05088ec2bca1f22ed7193c1d8f6e41eca426fcfda127dd00bfa170d",
    ),
    "Publisher": (
        "0xd12b0de0926b221f2e1b958eae664e2294e0f77b77a066f2fddc66f8d5a79a65",
        "0x4e1a341800016980959c0bf45e88ee9dc30403d3b59a8c809fff6421e7fc1e13",
    ),
    "CtfResolver": (
        "0x0c86d3c3dc4447426b29968a8fd399c5d2ca9f89cc12553433f3948f60ac277f",
        "0x9907e06e983923c809b6ee531fa3b92251a7c628c88720dbd5f038137e0de571",
    ),
    "PolymarketResolver": (
        "0x55c14bff4d9c40cbd1ee6f6fa85f82992c739023c24421e3822fb97aeb2a7d56",
        "0x17fe765f50db7d4de604c3fecf9b641ca08ec21f2f5fead735772f3ea83e6dee",
    ),
    "ChainlinkResolver": (
        "0x17906bbe0f0f72a33e6ba1249d98aad848d07d58e39bc31d70d50819e9c02681",
        "0x818d15ac29f441f0471bedeff6e3d979b9658d461cbee1931e56c87b83f12030",
    ),
    "CompactPublisher": (
        "0x0cc71b1c46d6ec716757b3e85fb6c541e94175cef781bd549f0ad56bfbe2b4a4",
        "0x4d72931c11c269d7bea42b1168b3d4ac751f327d12eebfbf6305dbdf51d45a9f",
    ),
    "Desk": (
        "0xf1bee353aaadf521dfd9aace08ca638797b4c64d1d5ac6c24764893af3e76c48",
        "0x1e7612ca7c764236db61046982a20f94768abe1c28f2adf62af9cf9a0584821d",
    ),
    "OrderAnchor": (
        "0x4ea866042b32c94981dbf774d12ea238c1e6079910bb600db9256c328b07876f",
        "0x4c21eb598e64242a126f30239c7652a8c83b80adbfa19712914069d7d4878cac",
    ),
    "PriceLeague": (
        "0x1fbb33cb016e43a0053528a152e8527c67350791322cba2e90bb1facd34a79d9",
        "0xf3367f26437b9fe294d5751a2120790f68146d7993ee4613b507166e5cb324f4",
    ),
    "Settler": (
        "0xd0f931020355b0fa447a274c020c6375f71f777330daeabad02688255ff7db46",
        "0x41cd4c4ac121751c6436789c380e69309c7256b80ef63a55b93f45ecd2c01465",
    ),
}
FINGERPRINT = "0x7386b76442dbe5813840c1b38be33b6c08238cf88c9387106120275422da0532"


@pytest.mark.parametrize("name", CODE_HASHES)
def test_a_released_contract_keeps_its_code(name):
    assert tuple("0x" + keccak(hexstr=code).hex() for code in contract_code(name)) == CODE_HASHES[name]


def test_a_bundle_made_from_the_chain_has_the_released_fingerprint(world):
    sealcast("export", *world.node, "--league", 2, "--no-cache", "--out", "new.json")
    assert read_json("new.json")["rules"] == FINGERPRINT
