"""web3 adds no requests and no rules of its own."""

import pytest

from sealcast.chain.calls import Call, Reverted, find_receipt, simulate
from sealcast.chain.rpc import RpcError, RpcUnavailable
from sealcast.contracts.arena import Arena
from sealcast.contracts.binding import Contract, artifact
from sealcast.protocol.primitives import keccak, to_hex, word
from tests.support.league import played_league
from tests.support.lying_node import LyingNode, Refusal


@pytest.fixture(scope="module")
def league():
    with played_league() as league:
        yield league


@pytest.fixture
def node(league):
    with LyingNode(league.rpc) as node:
        yield node


def test_each_read_is_one_request(league, node):
    arena = Arena(node.rpc, league.arena.address.lower())
    assert arena.league_count() == arena.league_count(league.rpc.block().number) == 1
    with pytest.raises(Reverted):
        simulate(node.rpc, arena.forfeit(999, b""), league.operator.address.lower())
    assert find_receipt(node.rpc, word(1)) is None
    assert node.calls == {"eth_call": 3, "eth_getTransactionReceipt": 1}


def test_a_string_that_is_not_utf8_is_read(league, node):
    node.hooks["eth_call"] = lambda *_: to_hex(word(32) + word(2) + b"\xff\xfe".ljust(32, b"\0"))
    registry = Contract(node.rpc, league.arena.address, artifact("DevIdentityRegistry").abi)
    assert registry.read("tokenURI", 1) == b"\xff\xfe"


def test_polygons_long_extra_data_is_read(league, node):
    node.hooks["eth_getBlockByNumber"] = lambda p, honest: honest(*p) | {"extraData": to_hex(bytes(400))}
    assert node.rpc.block() == league.rpc.block()
    assert node.rpc.web3.eth.get_block("latest")["number"] == league.rpc.block().number


def test_a_lagging_node_is_not_taken_for_a_revert(league, node):
    def lag(*_):
        raise Refusal("header not found", -32000)

    node.hooks["eth_call"] = lag
    with pytest.raises(RpcError, match="header not found"):
        Arena(node.rpc, league.arena.address).league_count()


@pytest.mark.parametrize("junk", ["zz", [1], {"blockNumber": None}, {"blockNumber": "zz"}])
def test_a_malformed_answer_is_the_nodes_fault(league, node, junk):
    node.hooks["eth_call"] = node.hooks["eth_getTransactionReceipt"] = lambda *_: junk
    with pytest.raises(RpcUnavailable):
        Arena(node.rpc, league.arena.address).league_count()
    with pytest.raises(RpcUnavailable):
        find_receipt(node.rpc, word(1))


def test_a_revert_is_named_by_the_errors_that_the_call_carries(league):
    address, data = "0x" + "77" * 20, keccak(b"Odd(uint256,(bool,bool))")[:4] + word(5) + word(1) + word(0)
    # CODECOPY the data that follows these ten bytes, and REVERT with it.
    league.rpc.call("anvil_setCode", address, to_hex(bytes.fromhex("6064600a5f3960645ffd") + data))
    with pytest.raises(Reverted) as refusal:
        simulate(league.rpc, Call(address, b"", "a call", errors=("Even()", "Odd(uint256,(bool,bool))")))
    assert refusal.value.reason == "Odd(5, (True, False))"
