"""web3, connected through our `Rpc`. Its import is slow, so `Rpc.web3` loads this module on first use."""

from collections.abc import Callable
from typing import Any

from web3 import Web3
from web3.providers import BaseProvider
from web3.types import RPCEndpoint, RPCResponse


class RpcProvider(BaseProvider):
    """Gives web3 the failover, rate-limit waits and reply limits of `Rpc.call`.

    A node's error passes through web3 as our own exception. web3 would take any error with empty `data`,
    such as a lagging node's "header not found", for a revert.
    """

    # Otherwise a contract could make us fetch any URL (EIP-3668).
    global_ccip_read_enabled = False

    def __init__(self, call: Callable[..., Any]) -> None:
        super().__init__()
        self._call = call

    def make_request(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        return {"jsonrpc": "2.0", "id": 1, "result": self._call(method, *params)}


def connect(call: Callable[..., Any]) -> Web3:
    # web3's usual middleware asks for the chain id before every call, resolves ENS names, and refuses
    # Polygon's blocks for their long extraData.
    return Web3(RpcProvider(call), middleware=[])
