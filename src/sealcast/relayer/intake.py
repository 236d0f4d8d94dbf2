"""Checks what agents hand in against the chain's own rules, and passes it on for admission in groups."""

import asyncio
from collections.abc import Callable

from fastapi.concurrency import run_in_threadpool

from sealcast.chain.calls import Reverted, estimate_gas
from sealcast.protocol import wire
from sealcast.protocol.envelope import HEADER_SIZE, MAX_REASONING
from sealcast.protocol.receipts import ReceiptSigner, receipt_to_json
from sealcast.protocol.signing import Domain, commit_digest, opens, recover_signer, text_hash
from sealcast.protocol.types import RoundState, SignedCommit
from sealcast.protocol.wire import Fields, Json
from sealcast.relayer.admission import Admission, Offer
from sealcast.relayer.calls import wallet_may_enter
from sealcast.relayer.messages import (
    NO_DEADLINE,
    Kind,
    Message,
    SignedRegistration,
    Standing,
    State,
    commit_gas,
    reveal_gas,
    standing_of,
)
from sealcast.relayer.problems import Problem
from sealcast.relayer.queue import Queue
from sealcast.relayer.reports import entry_status
from sealcast.relayer.view import ChainView


class Intake:
    def __init__(
        self,
        view: ChainView,
        queue: Queue,
        admission: Admission,
        signer: ReceiptSigner,
        on_stored: Callable[[], None],
    ) -> None:
        self._view, self._queue, self._admission = view, queue, admission
        self._signer, self._on_stored = signer, on_stored
        self._waiting: list[tuple[Offer, asyncio.Future[Message]]] = []
        self._admitting: asyncio.Task[None] | None = None

    async def commit(self, document: object) -> Json:
        """A plain key's commit is checked right here, with no thread and no call to the node."""
        commit, view = wire.commit_from_json(document), self._view
        sealed = Fields(document, "the commit").optional_data("sealedReasoning", HEADER_SIZE + MAX_REASONING)
        by_wallet = False
        if not self._is_signed_by_key(commit):
            by_wallet = await run_in_threadpool(self._check_slowly, commit)
        deadline = view.round(commit.round_id)[1].round.schedule.commit_deadline
        gas = commit_gas(commit, by_wallet)
        offered = Message(Kind.COMMIT, commit.round_id, commit.agent, commit, deadline, gas, by_wallet)
        message = await self._admit(Offer(offered, sealed))
        receipt = self._signer.sign(commit, message.accepted_at)
        return {"status": self._status(message), "receipt": receipt_to_json(receipt)}

    async def reveal(self, document: object) -> Json:
        message = await self._admit(Offer(await run_in_threadpool(self._check_reveal, document)))
        status = entry_status(self._view, message.scope, message.agent)
        return {"status": status, "revealQueued": message.state is not State.LANDED}

    async def register(self, document: object) -> Json:
        message = await self._admit(Offer(await run_in_threadpool(self._check_registration, document)))
        return {"status": "registered" if message.state is State.LANDED else message.state.value}

    def _status(self, message: Message) -> str:
        if message.state is State.LANDED:
            return entry_status(self._view, message.scope, message.agent) or State.SENT.value
        return message.state.value

    def _is_signed_by_key(self, commit: SignedCommit) -> bool:
        if not (found := self._view.find_round(commit.round_id)):
            return False
        fields = (commit.round_id, found[1].round.hash, commit.agent, commit.commitment, commit.envelope)
        return recover_signer(commit_digest(self._view.domain, *fields), commit.signature) == commit.agent

    def _check_slowly(self, commit: SignedCommit) -> bool:
        """For a round that has only just opened, or a contract wallet. Says whether it is a wallet's."""
        view = self._view
        view.wait_until_fresh()
        view.round(commit.round_id)
        if self._is_signed_by_key(commit):
            return False
        if view.rpc.code(commit.agent) and wallet_may_enter(view, commit):
            return True
        raise Problem(
            "bad-signature",
            f"the signature is not that of {commit.agent} on this commit: check the domain's chainId "
            f"({view.domain.chain_id}) and verifyingContract ({view.domain.contract}), and the roundHash",
        )

    def _check_reveal(self, document: object) -> Message:
        round_id, agent, opening = wire.reveal_from_json(document)
        reasoning = Fields(document, "the reveal").text("reasoning", "")
        self._view.wait_until_fresh()
        history, past = self._view.round(round_id)
        if not past.baseline:
            is_void = past.state(history.time) is RoundState.VOID
            why = (
                "is void: it got no baseline"
                if is_void
                else "has no baseline yet, so keep the opening secret"
            )
            raise Problem("no-baseline", f"round {round_id} {why}")
        if not (entry := past.entries.get(agent)):
            raise Problem("unknown-entry", f"{agent} has no entry in round {round_id}")
        if not opens(self._view.domain, past.round, agent, entry.commitment, opening):
            raise Problem("wrong-opening", f"this is not the opening that {agent} committed to")
        if reasoning:
            if len(reasoning.encode()) > MAX_REASONING:
                raise Problem("too-large", f"the reasoning is over {MAX_REASONING:,} bytes")
            if text_hash(reasoning) != opening.reasoning_hash:
                raise Problem("wrong-opening", "the reasoning is not the text behind reasoningHash")
            self._queue.keep_reasoning(round_id, agent, reasoning)
        return Message(Kind.REVEAL, round_id, agent, opening, NO_DEADLINE, reveal_gas(opening))

    def _check_registration(self, document: object) -> Message:
        registration, signature = wire.registration_from_json(document)
        fields, view, agent = Fields(document, "the registration"), self._view, registration.agent
        view.wait_until_fresh()
        league = view.league(None if fields.get("leagueId") is None else fields.number("leagueId")).league
        publisher = view.publisher(league.id)
        digest = registration.digest(Domain(view.domain.chain_id, publisher.address))
        by_wallet = recover_signer(digest, signature) != agent
        bad_signature = Problem(
            "bad-signature",
            f"the signature is not that of {agent} on this registration: the domain's verifyingContract "
            f"is the publisher, {publisher.address}",
        )
        if by_wallet and not view.rpc.code(agent):
            raise bad_signature

        content = SignedRegistration(registration, signature)
        message = Message(Kind.REGISTRATION, league.id, agent, content, NO_DEADLINE, 0, by_wallet)
        if standing_of(view, message) is Standing.WANTED:
            call = publisher.register(registration, signature)
            try:
                message.gas = estimate_gas(view.rpc, call, view.payer)
            except Reverted as error:
                if error.reason.startswith("BadSignature"):
                    raise bad_signature from None
                view.wait_until_fresh(exact=True)
                if standing_of(view, message) is Standing.WANTED:
                    raise Problem("cannot-register", str(error)) from None
        return message

    async def _admit(self, offer: Offer) -> Message:
        future: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self._waiting.append((offer, future))
        if self._admitting is None or self._admitting.done():
            self._admitting = asyncio.create_task(self._admit_waiting())
        return await future

    async def _admit_waiting(self) -> None:
        """Whatever arrives while one group is being written makes up the next.

        The checks that may wait on a node have another pool of threads, so they cannot hold this up.
        """
        while self._waiting:
            group, self._waiting = self._waiting, []
            results: list[Message | Exception]
            try:
                results = [*await asyncio.to_thread(self._admission.admit_all, [offer for offer, _ in group])]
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
