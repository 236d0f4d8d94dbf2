"""Commits: sealed forecasts, which must land before their round's deadline."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sealcast.chain.calls import Reverted, estimate_gas, simulate
from sealcast.chain.networks import TRANSACTION_GAS_CAP
from sealcast.chain.sending.sender import MAX_CALL_BYTES
from sealcast.documents.relayer import CommitReply
from sealcast.history.model import Entry
from sealcast.protocol.receipts import ReceiptSigner
from sealcast.protocol.signing import commit_digest, key_signature
from sealcast.protocol.types import MAX_BATCH, WALLET_GAS, EntryState, RoundState, SignedCommit
from sealcast.protocol.wire import CommitRequest
from sealcast.relayer.messages import Batch, Kind, Message, QueueState, Verdict
from sealcast.relayer.signatures import wallet_signature
from sealcast.relayer.view import BATCH_GAS, ChainView
from sealcast.support.problems import Problem

# The arena wants this much left before it asks a contract wallet, and the wallet may burn nearly all of it.
WALLET_CHECK_GAS = WALLET_GAS + 25_000

Commit = Message[SignedCommit]


class CommitKind(Kind[CommitRequest, SignedCommit]):
    name = "commit"
    request = CommitRequest
    reply = CommitReply
    is_urgent = True
    taken_at_once = MAX_BATCH

    def check_quickly(self, view: ChainView, request: CommitRequest) -> Commit | None:
        """Nearly every commit ends here: one signed by a plain key, for a round that is already known."""
        if not (found := view.find_round(request.round_id)):
            return None
        fields = (request.round_id, found[1].round.hash, request.agent, request.commitment, request.envelope)
        signature = key_signature(request.agent, commit_digest(view.domain, *fields), request.signature)
        return self._message(view, request, signature, by_wallet=False) if signature else None

    def check(self, view: ChainView, request: CommitRequest) -> Commit:
        """For a round that has only just opened, or a contract wallet."""
        view.wait_until_fresh()
        view.round(request.round_id)  # refuses an unknown round
        if message := self.check_quickly(view, request):
            return message
        if (signature := wallet_signature(view.rpc, request.agent, request.signature)) is not None:
            message = self._message(view, request, signature, by_wallet=True)
            if _wallet_may_enter(view, message.content):
                return message
        raise Problem(
            "bad-signature",
            f"the signature is not that of {request.agent} on this commit: check the domain's chainId "
            f"({view.domain.chain_id}) and verifyingContract ({view.domain.contract}), and the roundHash",
        )

    def verdict(self, view: ChainView, message: Commit) -> Verdict:
        # The time is read before the history, so the history holds every entry made by then.
        is_late = view.head.time >= message.deadline
        if not (found := view.find_round(message.scope)):
            return Verdict.TOO_LATE if is_late else Verdict.UNSEEN
        if not (entry := found[1].entries.get(message.agent)):
            return Verdict.TOO_LATE if is_late else Verdict.WANTED
        return Verdict.LANDED if self.is_same(entry, message.content) else Verdict.BEATEN

    def is_same(self, one: SignedCommit | Entry, other: SignedCommit) -> bool:
        return (one.commitment, one.envelope) == (other.commitment, other.envelope)

    def landed_at(self, view: ChainView, message: Commit) -> int:
        return view.round(message.scope)[1].entries[message.agent].committed.time

    def acknowledge(self, view: ChainView, signer: ReceiptSigner, message: Commit) -> CommitReply:
        return CommitReply(
            status=commit_status(view, message),
            receipt=signer.sign(message.content, message.accepted_at),
            send_at=message.send_at if message.state is QueueState.QUEUED else None,
        )

    def to_request(self, message: Commit) -> CommitRequest:
        return CommitRequest.of(message.content)

    def content_of(self, request: CommitRequest) -> SignedCommit:
        return request.to_commit()

    def fitting(self, messages: Sequence[Commit], most_gas: int) -> Sequence[Commit]:
        gas, size = BATCH_GAS, 256
        for count, message in enumerate(messages):
            gas, size = gas + message.gas, size + _packed_size(message.content)
            if gas > most_gas or size > MAX_CALL_BYTES:
                return messages[: max(count, 1)]
        return messages

    def is_revoked(self, view: ChainView, message: Commit) -> bool:
        return message.by_wallet and not _wallet_may_enter(view, message.content)

    def batches(self, view: ChainView, messages: Sequence[Commit]) -> list[Batch]:
        call = view.arena.commit(messages[0].scope, [message.content for message in messages])
        gas = BATCH_GAS + sum(message.gas for message in messages)
        # A node takes longer to estimate a batch than to mine it, so it is asked only after a failure.
        if any(message.tries for message in messages):
            with suppress(Reverted):
                for_wallets = WALLET_CHECK_GAS * sum(message.by_wallet for message in messages)
                gas = max(gas, estimate_gas(view.rpc, call, view.payer) * 5 // 4 + for_wallets)
        return [Batch(messages, replace(call, gas=min(gas, TRANSACTION_GAS_CAP)))]

    def _message(self, view: ChainView, request: CommitRequest, signature: bytes, by_wallet: bool) -> Commit:
        commit = SignedCommit(
            request.round_id, request.agent, request.commitment, request.envelope, signature
        )
        _, past = view.round(request.round_id)
        return Message(
            self,
            commit.round_id,
            commit.agent,
            commit,
            deadline=past.round.schedule.commit_deadline,
            gas=commit_gas(commit, by_wallet),
            by_wallet=by_wallet,
            sealed_reasoning=request.sealed_reasoning,
        )


COMMIT = CommitKind()


def commit_status(view: ChainView, message: Commit) -> EntryState:
    if message.state is QueueState.LANDED:
        return view.entry_state(message.scope, message.agent) or EntryState.SENT
    return EntryState(message.state.value)


def commit_gas(commit: SignedCommit, by_wallet: bool) -> int:
    """An upper bound for one entry in a batch: a new slot at Polygon's prices, its signature, its bytes."""
    return 34_000 + 40 * _packed_size(commit) + (WALLET_CHECK_GAS if by_wallet else 0)


def _packed_size(commit: SignedCommit) -> int:
    return 56 + len(commit.envelope) + len(commit.signature)


def _wallet_may_enter(view: ChainView, commit: SignedCommit) -> bool:
    """Tries a dry run. A failure is not blamed on the wallet if the round is closed or already entered."""
    with suppress(Reverted):
        if int.from_bytes(simulate(view.rpc, view.arena.commit(commit.round_id, [commit]), view.payer)):
            return True
    view.wait_until_fresh(exact=True)
    history, past = view.round(commit.round_id)
    return past.state(history.time) is not RoundState.OPEN or commit.agent in past.entries
