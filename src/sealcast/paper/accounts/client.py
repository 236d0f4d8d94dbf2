"""The HTTP API of a server of paper accounts. Every route may be repeated harmlessly, so each is retried."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self

import httpx

from sealcast.errors import BadInput, SealcastError
from sealcast.paper.accounts.documents import PATH, AccountsBoard, Info, Quote, Statement
from sealcast.paper.accounts.orders import Instruction, Order, Receipt, Terms
from sealcast.paper.accounts.replay import BrokenLog, read_entry
from sealcast.paper.ranking import DEFAULT_WINDOW, PAPER_V1
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.signing import sign_digest
from sealcast.support.fetching import (
    Connect,
    TooLarge,
    TryAgain,
    check_urls,
    fetch,
    host_of,
    open_client,
    retried,
)
from sealcast.support.files import MEGABYTE, parse_json
from sealcast.support.models import M, validated
from sealcast.support.problem_reply import ProblemReply
from sealcast.support.text import shorten

MAX_REPLY_BYTES = 128 * MEGABYTE
_SECONDS, _ATTEMPTS = 30, 6


class Refused(SealcastError):
    def __init__(self, host: str, problem: ProblemReply) -> None:
        super().__init__(f"{host} refused: {shorten(problem.detail or problem.code, 300)}")
        self.status = problem.status


class PaperClient:
    """Holds no key, so any number of accounts and threads can share one."""

    def __init__(self, url: str, connect: Connect = open_client) -> None:
        self._url = check_urls(url, "the address of the paper accounts")[0].rstrip("/").removesuffix(PATH)
        self._host, self._http = host_of(url), connect(url, _SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def info(self) -> Info:
        info = self._read(Info, "/info")
        info.terms.check_known(f"the terms of {self._host}")
        return info

    def quote(self, asked: Instruction) -> Quote:
        return self._read(Quote, "/quotes", json=asked.model_dump())

    def place(self, terms: Terms, key: bytes, order: Order) -> Receipt:
        signature = to_hex(sign_digest(key, order.digest(terms)))
        try:
            receipt = self._read(
                Receipt, "/orders", json={"order": order.model_dump(), "signature": signature}
            )
        except SealcastError as error:
            if isinstance(error, Refused) and error.status < 500:
                raise
            advice = f"the order may have been taken, so repeat it only with the id {order.id}"
            raise SealcastError(f"{error}; {advice}") from None
        with suppress(BrokenLog):
            entry = read_entry(receipt.sequence, receipt.entry.encode())
            is_for_this_order = entry.order and order.repeats(entry.order) and entry.is_signed(terms)
            if is_for_this_order and receipt.is_signed(terms):
                return receipt
        raise SealcastError(f"the receipt of {self._host} is not for this order, or is not signed by it")

    def statement(self, address: Address) -> Statement:
        return self._read(Statement, f"/accounts/{address}")

    def board(self, window: str = DEFAULT_WINDOW, contract: str = PAPER_V1) -> AccountsBoard:
        return self._read(AccountsBoard, "/board", params={"window": window, "contract": contract})

    def pages(self, at_least: int) -> Iterator[list[bytes]]:
        """The log from its start, until it has given that many entries or has no more."""
        count = 0
        while count < at_least and (page := self._send("/log", params={"after": count}).splitlines()):
            count += len(page)
            yield page

    def _read(self, model: type[M], path: str, **options: Any) -> M:
        body = self._send(path, **options)
        try:
            return validated(model, parse_json(body))
        except ValueError as error:  # the server's fault, not the user's
            raise SealcastError(f"{self._host} does not answer like paper accounts: {error}") from None

    def _send(self, path: str, **options: Any) -> bytes:
        method, url = "POST" if "json" in options else "GET", self._url + PATH + path

        def attempt() -> bytes:
            try:
                reply = fetch(self._http, method, url, limit=MAX_REPLY_BYTES, seconds=4 * _SECONDS, **options)
            except TooLarge as limit:
                raise SealcastError(f"the reply of {self._host} is over {limit}") from None
            except httpx.HTTPError as error:
                raise TryAgain(
                    SealcastError(f"{self._host} cannot be reached ({type(error).__name__})")
                ) from None
            if reply.status < 300:
                return reply.body
            failure = SealcastError(f"{self._host} serves no paper accounts (HTTP {reply.status})")
            with suppress(ValueError, BadInput):
                if (problem := validated(ProblemReply, parse_json(reply.body))).code != "unknown-route":
                    failure = Refused(self._host, problem)
            if reply.status == 429 or reply.status >= 500:
                raise TryAgain(failure, reply.retry_after)
            raise failure

        return retried(attempt, _ATTEMPTS)
