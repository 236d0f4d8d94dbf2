import pytest

from sealcast.chain import paced
from sealcast.chain.paced import PacedRpc
from sealcast.local.anvil import local_chain
from tests.support.league import address
from tests.support.rpc_proxy import RpcProxy

ADA = address("ada")


@pytest.fixture(scope="module")
def chain():
    with local_chain(frozen_at=1_800_000_000) as chain:
        yield chain


@pytest.mark.parametrize("cause", ["a request", "sending", "a deadline", "time"])
def test_it_rests_until_there_is_a_cause_to_look(chain, cause, monkeypatch):
    monkeypatch.setattr(paced, "AWAKE_AFTER_SENDING", 10**6)
    with RpcProxy(chain.url) as node, PacedRpc(node.url, resting=10**6) as rpc:
        seen = rpc.block(), rpc.balance(ADA)
        chain.fund(ADA, seen[1] + 1)
        chain.travel_to(chain.now() + 10)
        assert [(rpc.block(), rpc.balance(ADA)) for _ in range(5)] == [seen] * 5
        assert node.requests.total() == 2

        if cause == "a request":
            rpc.wake(0)
        elif cause == "sending":
            rpc.number("eth_getTransactionCount", ADA, "pending")
        elif cause == "a deadline":
            rpc.urgencies.append(lambda now: now >= seen[0].time)
        else:
            rpc._resting = 1e-9
        assert (rpc.block(), rpc.balance(ADA)) == (chain.rpc.block(), seen[1] + 1)
