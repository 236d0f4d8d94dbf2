"""A JSON-RPC endpoint that passes on only listed methods, so that a node's other powers stay out of reach."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any

from fastapi import Request, Response

from sealcast.chain.networks import TRANSACTION_GAS_CAP
from sealcast.chain.rpc import RpcError
from sealcast.errors import BadInput, SealcastError
from sealcast.gateway.guard import read_document
from sealcast.gateway.problems import Problem

Answer = Callable[[str, Sequence[Any]], Any]

# Each with the most parameters that it takes. A third one of eth_call would override the state.
READING = {
    "eth_chainId": 0,
    "net_version": 0,
    "eth_blockNumber": 0,
    "eth_gasPrice": 0,
    "eth_maxPriorityFeePerGas": 0,
    "eth_getBlockByNumber": 2,
    "eth_getBalance": 2,
    "eth_getCode": 2,
    "eth_getStorageAt": 3,
    "eth_getTransactionCount": 2,
    "eth_getTransactionByHash": 1,
    "eth_getTransactionReceipt": 1,
    "eth_getLogs": 1,
    "eth_call": 2,
}
SENDING = READING | {"eth_estimateGas": 2, "eth_sendRawTransaction": 1}
MAX_BATCH = 100
_BAD_REQUEST, _NO_SUCH_METHOD, _BAD_PARAMS = -32600, -32601, -32602


def node_gate(
    answer: Answer, methods: dict[str, int], secrets: Collection[str] = ()
) -> Callable[[Request], Awaitable[Response]]:
    """A route for POST. `secrets` are texts that a node's errors may quote, and a caller must not see."""
    # One call at a time, so that however many callers there are, the league's own work gets its turn.
    turn = asyncio.Lock()

    async def reply_to(call: object) -> dict[str, Any]:
        call = call if isinstance(call, dict) else {}
        head = {"jsonrpc": "2.0", "id": call.get("id") if isinstance(call.get("id"), int | str) else None}
        try:
            method, params = _checked(call, methods)
            async with turn:
                return head | {"result": await asyncio.to_thread(answer, method, params)}
        except RpcError as error:
            message = "the node refused" if any(each in error.message for each in secrets) else error.message
            data = {"data": error.data} if isinstance(error.data, str) and error.is_revert else {}
            return head | {"error": {"code": error.code, "message": message, **data}}
        except BadInput as error:
            return head | {"error": {"code": _BAD_PARAMS, "message": str(error)}}
        except ValueError:  # such as half a character, which cannot be passed on
            return head | {"error": {"code": _BAD_PARAMS, "message": "the params are malformed"}}

    async def route(request: Request) -> Response:
        try:
            document = await read_document(request)
            if not isinstance(document, list):
                return _json(await reply_to(document))
            if not 0 < len(document) <= MAX_BATCH:
                raise Problem("too-large", f"a batch holds 1 to {MAX_BATCH} calls")
            return _json([await reply_to(call) for call in document])
        except Problem as problem:
            return problem.response()
        except SealcastError:
            return Problem("unavailable", "the league's node does not answer", retry_after=2).response()

    return route


def _json(document: object) -> Response:
    return Response(json.dumps(document), media_type="application/json")


def _checked(call: dict[str, Any], methods: dict[str, int]) -> tuple[str, list[Any]]:
    method, params = call.get("method"), call.get("params") or []
    if not isinstance(method, str) or not isinstance(params, list):
        raise RpcError("the request", _BAD_REQUEST, "a call has a method and a list of params")
    if method not in methods:
        raise RpcError("the method", _NO_SUCH_METHOD, "this node is read-only, and has no such method")
    if len(params) > methods[method]:
        raise BadInput(f"{method} takes at most {methods[method]} params here")
    if method == "eth_call" and params and isinstance(params[0], dict):
        return method, [params[0] | {"gas": hex(TRANSACTION_GAS_CAP)}, *params[1:]]
    return method, params
