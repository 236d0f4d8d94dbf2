"""What a batch of JSON-RPC calls teaches the client about the node."""

from sealcast.chain.rpc import CALLS_PER_REQUEST
from sealcast.local.anvil import local_chain


def test_a_forgotten_transaction_does_not_shrink_later_batches():
    with local_chain() as chain:
        assert chain.rpc.batch("eth_getTransactionByHash", [["0x" + "11" * 32]]) == {0: None}
        assert chain.rpc.batch_size == CALLS_PER_REQUEST
