"""Checks each request against the contracts' own rules, and passes it on for admission in groups."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fastapi.concurrency import run_in_threadpool

from sealcast.protocol.receipts import ReceiptSigner
from sealcast.protocol.wire_fields import WireModel
from sealcast.relayer.admission import Admission
from sealcast.relayer.messages import Key, Message, RequestKind
from sealcast.relayer.view import ChainView
from sealcast.support.budgets import BudgetSpent, Storage

MAX_REMEMBERED = 100_000


class Intake:
    def __init__(
        self,
        view: ChainView,
        admission: Admission,
        signer: ReceiptSigner,
        on_stored: Callable[[], None],
        storage: Storage | None,
    ) -> None:
        self._view, self._admission, self._signer, self._on_stored = view, admission, signer, on_stored
        self._storage = storage
        self._charged: dict[Key, int] = {}  # the most bytes that each recent message has taken
        self._waiting: list[tuple[Message[Any], asyncio.Future[Message[Any]]]] = []
        self._admitting: asyncio.Task[None] | None = None

    async def take(self, kind: RequestKind[Any, Any], document: object) -> WireModel:
        """Returns the reply once the message is on disk, or raises the refusal."""
        view, request = self._view, kind.request.read(document)
        message = kind.check_quickly(view, request) or await run_in_threadpool(kind.check, view, request)
        admitted = await (
            self._admit_within(self._storage, message) if self._storage else self._admit(message)
        )
        return kind.acknowledge(view, self._signer, admitted)

    async def _admit_within(self, storage: Storage, message: Message[Any]) -> Message[Any]:
        """A repeat or a revised draft is charged only for what it adds."""
        size = storage.row_bytes + len(message.sealed_reasoning) + len(message.reasoning.encode())
        if size <= (charged := self._charged.get(message.key, 0)):
            return await self._admit(message)
        try:
            storage.require(size - charged)
        except BudgetSpent:
            if not message.kind.follows:
                raise
            # Without its reveal an entry would be forfeited. Its agent can hand the text over later.
            return await self._admit(replace(message, reasoning=""))
        if message.kind.follows:  # Its text is kept even beside a refusal.
            self._charge(storage, message.key, size)
        admitted = await self._admit(message)
        self._charge(storage, message.key, size)
        return admitted

    def _charge(self, storage: Storage, key: Key, size: int) -> None:
        if len(self._charged) >= MAX_REMEMBERED:
            self._charged.clear()
        if size > (charged := self._charged.get(key, 0)):
            storage.record(size - charged)
            self._charged[key] = size

    async def _admit(self, message: Message[Any]) -> Message[Any]:
        future: asyncio.Future[Message[Any]] = asyncio.get_running_loop().create_future()
        self._waiting.append((message, future))
        if self._admitting is None or self._admitting.done():
            self._admitting = asyncio.create_task(self._admit_waiting())
        return await future

    async def _admit_waiting(self) -> None:
        """Whatever arrives while one group is being written makes up the next.

        It uses asyncio's threads, not FastAPI's, so that checks which wait for the node cannot hold it up.
        """
        while self._waiting:
            group, self._waiting = self._waiting, []
            results: list[Message[Any] | Exception]
            try:
                results = [*await asyncio.to_thread(self._admission.admit_all, [m for m, _ in group])]
            except Exception as error:
                results = [error] * len(group)
            self._on_stored()
            for (_, future), result in zip(group, results, strict=True):
                if future.cancelled():
                    continue
                if isinstance(result, Exception):
                    future.set_exception(result)
                else:
                    future.set_result(result)
