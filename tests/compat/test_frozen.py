"""What may never change: the core contracts' code, and the bundle's fingerprint."""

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
}
FINGERPRINT = "0x7386b76442dbe5813840c1b38be33b6c08238cf88c9387106120275422da0532"


@pytest.mark.parametrize("name", CODE_HASHES)
def test_a_core_contract_keeps_its_code(name):
    assert tuple("0x" + keccak(hexstr=code).hex() for code in contract_code(name)) == CODE_HASHES[name]


def test_a_bundle_made_from_the_chain_has_the_released_fingerprint(world):
    sealcast("export", *world.node, "--league", 2, "--no-cache", "--out", "new.json")
    assert read_json("new.json")["rules"] == FINGERPRINT
