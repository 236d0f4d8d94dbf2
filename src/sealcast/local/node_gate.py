"""A JSON-RPC endpoint that passes on only listed methods, so that a node's other powers stay out of reach."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from sealcast.chain.networks import TRANSACTION_GAS_CAP
from sealcast.chain.rpc import Rpc, RpcError
from sealcast.errors import BadInput
from sealcast.support.budgets import BudgetSpent
from sealcast.support.files import MEGABYTE
from sealcast.support.guard import next_turn, read_document
from sealcast.support.problems import Problem
from sealcast.support.turns import Weight

Answer = Callable[[str, Sequence[Any]], Any]
Gate = Callable[[Request], Awaitable[Response]]  # a route for POST
Outcome = dict[str, Any]  # a reply's `result` or `error`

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
LONGEST_GIVING_WAY = 15  # seconds, which is half of what our clients wait
OVER_LIMIT = -32005  # the error code that providers use too
_BAD_REQUEST, _NO_SUCH_METHOD, _BAD_PARAMS = -32600, -32601, -32602
_CALL_FIELDS = ("from", "to", "value", "data", "input")


def node_gate(answer: Answer, methods: dict[str, int]) -> Gate:
    """To the league's own chain, which answers one call at a time. So each call takes a turn of its own."""

    async def ask(request: Request, method: str, params: list[Any]) -> Any:
        await next_turn(request, Weight.LIGHT, method, holds_chain=True)
        return await run_in_threadpool(answer, method, params)

    async def route(request: Request) -> Response:
        return await _reply_to(read_document(request), partial(_outcome, partial(ask, request), methods, ()))

    return route


def inner_gate(answer: Answer) -> Gate:
    """To the same chain, for the league's own parts, which take no turns.

    So a batch goes to a thread once, since going there for each call would cost more than the calls do.
    """

    async def ask(method: str, params: list[Any]) -> Any:
        return await run_in_threadpool(answer, method, params)

    def results_of(calls: dict[int, list[Any]]) -> dict[int, Outcome]:
        known = {}
        for place, params in calls.items():
            with suppress(RpcError, BadInput, ValueError):  # It then goes alone, and is told why it fails.
                known[place] = {"result": answer("eth_call", params)}
        return known

    async def route(request: Request) -> Response:
        together = _eth_calls(_calls_in(document := read_document(request)))
        known = await run_in_threadpool(results_of, together) if len(together) > 1 else {}
        return await _reply_to(document, partial(_outcome, ask, SENDING, ()), known)

    return route


def remote_gate(node: Rpc, secrets: Collection[str], gives_way: Callable[[], bool]) -> Gate:
    """To a provider's node, for reading. `secrets` are texts that its errors may quote, and nobody may see.

    Calls wait while `gives_way` holds, since a provider also limits the calls in a second.
    """

    async def route(request: Request) -> Response:
        document, give_up = read_document(request), time.monotonic() + LONGEST_GIVING_WAY

        async def in_turn(work: Callable[[], Any]) -> Any:
            await next_turn(request, Weight.REMOTE)
            while gives_way() and time.monotonic() < give_up:
                await asyncio.sleep(0.1)
            return await run_in_threadpool(work)

        async def ask(method: str, params: list[Any]) -> Any:
            return await in_turn(partial(node.call, method, *params))

        # Other methods go alone, since a batch of their replies could be of any size.
        together, known = _eth_calls(_calls_in(document)), {}
        if len(places := list(together)) > 1:
            with suppress(ValueError, BudgetSpent):  # They then go alone, and each is told why it fails.
                results = await in_turn(partial(node.batch, "eth_call", list(together.values())))
                known = {places[number]: {"result": result} for number, result in results.items()}
        return await _reply_to(document, partial(_outcome, ask, READING, secrets), known)

    return route


def _calls_in(document: object) -> list[dict[str, Any]]:
    listed = document if isinstance(document, list) else [document]
    if not 0 < len(listed) <= MAX_BATCH:
        raise Problem("too-large", f"a batch holds 1 to {MAX_BATCH} calls")
    return [each if isinstance(each, dict) else {} for each in listed]


def _eth_calls(calls: Sequence[dict[str, Any]]) -> dict[int, list[Any]]:
    """The params of those that may be passed on, by place."""
    found = {}
    for place, call in enumerate(calls):
        if call.get("method") == "eth_call":
            with suppress(RpcError, BadInput):
                found[place] = _checked(call, READING)[1]
    return found


async def _reply_to(
    document: object,
    outcome_of: Callable[[dict[str, Any]], Awaitable[Outcome]],
    known: dict[int, Outcome] | None = None,
) -> Response:
    """The call that passes the limit on a reply's size is refused, and so are those after it."""
    replies, room = [], MAX_REPLY_BYTES
    for place, call in enumerate(_calls_in(document)):
        head = {"jsonrpc": "2.0", "id": call.get("id") if isinstance(call.get("id"), int | str) else None}
        reply = json.dumps(head | ((known or {}).get(place) or await outcome_of(call))) if room >= 0 else ""
        if (room := room - len(reply)) < 0:
            reply = json.dumps(head | _error(OVER_LIMIT, f"a reply is at most {MAX_REPLY_BYTES:,} bytes"))
        replies.append(reply)
    body = f"[{','.join(replies)}]" if isinstance(document, list) else replies[0]
    return Response(body, media_type="application/json")


async def _outcome(
    ask: Callable[[str, list[Any]], Awaitable[Any]],
    methods: dict[str, int],
    secrets: Collection[str],
    call: dict[str, Any],
) -> Outcome:
    try:
        return {"result": await ask(*_checked(call, methods))}
    except RpcError as error:
        message = "the node refused" if any(each in error.message for each in secrets) else error.message
        data = {"data": error.data} if isinstance(error.data, str) and error.is_revert else {}
        return _error(error.code, message, **data)
    except BudgetSpent as error:
        return _error(OVER_LIMIT, f"{error}; use a node of your own")
    except BadInput as error:
        return _error(_BAD_PARAMS, str(error))
    except ValueError:  # such as half a character, which cannot be passed on
        return _error(_BAD_PARAMS, "the params are malformed")


def _error(code: object, message: str, **more: object) -> Outcome:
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
