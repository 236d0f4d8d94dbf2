"""A JSON-RPC endpoint that passes on only listed methods, so that a node's other powers stay out of reach."""

import asyncio
import json
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

from fastapi import Request, Response

from sealcast.chain.networks import TRANSACTION_GAS_CAP
from sealcast.chain.rpc import RpcError
from sealcast.errors import BadInput, SealcastError
from sealcast.support.files import MEGABYTE
from sealcast.support.guard import read_document
from sealcast.support.problems import Problem

Answer = Callable[[str, Sequence[Any]], Any]
# As `Rpc.batch`: it takes one method and each call's params, and returns the results that came, by position.
AnswerBatch = Callable[[str, Sequence[Sequence[Any]]], dict[int, Any]]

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
MAX_REPLY_BYTES = 32 * MEGABYTE
MAX_WAITING = 8  # requests of one visitor; a verifier makes up to four at once
OVER_LIMIT = -32005  # the error code that providers use too
_BAD_REQUEST, _NO_SUCH_METHOD, _BAD_PARAMS = -32600, -32601, -32602
_CALL_FIELDS = ("from", "to", "value", "data", "input")


def node_gate(
    answer: Answer,
    methods: dict[str, int],
    secrets: Collection[str] = (),
    max_waiting: int | None = MAX_WAITING,
    answer_batch: AnswerBatch | None = None,
) -> Callable[[Request], Awaitable[Response]]:
    """A route for POST. `secrets` are texts that a node's errors may quote, and a caller must not see.

    With `answer_batch`, a batch's `eth_call`s go on together, and any that get no result then go alone.
    """
    # One request to the node at a time, so that callers cannot crowd out the league's own work.
    turn, waiting = asyncio.Lock(), Counter[str]()

    async def outcome_of(call: dict[str, Any]) -> dict[str, Any]:
        try:
            method, params = _checked(call, methods)
            async with turn:
                return {"result": await asyncio.to_thread(answer, method, params)}
        except RpcError as error:
            message = "the node refused" if any(each in error.message for each in secrets) else error.message
            data = {"data": error.data} if isinstance(error.data, str) and error.is_revert else {}
            return _error(error.code, message, **data)
        except BadInput as error:
            return _error(_BAD_PARAMS, str(error))
        except ValueError:  # such as half a character, which cannot be passed on
            return _error(_BAD_PARAMS, "the params are malformed")

    async def batched_outcomes(calls: Sequence[dict[str, Any]]) -> dict[int, dict[str, Any]]:
        """By position. Other methods are left out, since a batch of their replies could be of any size."""
        each_params = {}
        for position, call in enumerate(calls):
            if call.get("method") == "eth_call":
                with suppress(RpcError, BadInput):  # `outcome_of` words the refusal
                    each_params[position] = _checked(call, methods)[1]
        if answer_batch is None or len(positions := list(each_params)) < 2:
            return {}
        try:
            async with turn:
                results = await asyncio.to_thread(answer_batch, "eth_call", list(each_params.values()))
        except ValueError:
            return {}
        return {positions[number]: {"result": result} for number, result in results.items()}

    async def replies_to(documents: Sequence[object]) -> list[str]:
        """As JSON. The call that passes the limit on a reply's size is refused, and so are those after it."""
        calls = [each if isinstance(each, dict) else {} for each in documents]
        replies, room, known = [], MAX_REPLY_BYTES, await batched_outcomes(calls)
        for position, call in enumerate(calls):
            head = {"jsonrpc": "2.0", "id": call.get("id") if isinstance(call.get("id"), int | str) else None}
            reply = json.dumps(head | (known.get(position) or await outcome_of(call))) if room >= 0 else ""
            if (room := room - len(reply)) < 0:
                reply = json.dumps(head | _error(OVER_LIMIT, f"a reply is at most {MAX_REPLY_BYTES:,} bytes"))
            replies.append(reply)
        return replies

    async def body_for(document: object) -> str:
        if not isinstance(document, list):
            return (await replies_to([document]))[0]
        if not 0 < len(document) <= MAX_BATCH:
            raise Problem("too-large", f"a batch holds 1 to {MAX_BATCH} calls")
        return f"[{','.join(await replies_to(document))}]"

    async def route(request: Request) -> Response:
        visitor = request.client.host if request.client else ""
        if max_waiting is not None and waiting[visitor] >= max_waiting:
            return Problem("rate-limited", "too many requests at once", retry_after=1).response()
        waiting[visitor] += 1
        try:
            return Response(await body_for(await read_document(request)), media_type="application/json")
        except Problem as problem:
            return problem.response()
        except SealcastError:
            return Problem("unavailable", "the league's node does not answer", retry_after=2).response()
        finally:
            waiting[visitor] -= 1
            if not waiting[visitor]:
                del waiting[visitor]

    return route


def _error(code: object, message: str, **more: object) -> dict[str, Any]:
    return {"error": {"code": code, "message": message, **more}}


def _checked(call: dict[str, Any], methods: dict[str, int]) -> tuple[str, list[Any]]:
    method, params = call.get("method"), call.get("params") or []
    if not isinstance(method, str) or not isinstance(params, list):
        raise RpcError("the request", _BAD_REQUEST, "a call has a method and a list of params")
    if method not in methods:
        raise RpcError("the method", _NO_SUCH_METHOD, "this node is read-only, and has no such method")
    if len(params) > methods[method]:
        raise BadInput(f"{method} takes at most {methods[method]} params here")
    if method != "eth_call":
        return method, params
    if not (params and isinstance(params[0], dict)):
        raise BadInput("eth_call takes an object first")
    fields = {name: value for name, value in params[0].items() if name in _CALL_FIELDS}
    return method, [fields | {"gas": hex(TRANSACTION_GAS_CAP)}, *params[1:]]
