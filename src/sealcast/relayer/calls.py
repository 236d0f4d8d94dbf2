"""Builds the transactions that carry messages."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sealcast.chain.calls import Call, Reverted, estimate_gas, simulate
from sealcast.chain.networks import TRANSACTION_GAS_CAP
from sealcast.chain.sending.sender import MAX_CALL_BYTES
from sealcast.protocol.types import Opening, RoundState, SignedCommit
from sealcast.relayer.messages import BATCH_GAS, WALLET_CHECK_GAS, Message, SignedRegistration, commit_size
from sealcast.relayer.view import ChainView

Load = tuple[list[Message], Call]


def commit_of(message: Message) -> SignedCommit:
    assert isinstance(message.content, SignedCommit)
    return message.content


def fitting(commits: Sequence[Message]) -> list[Message]:
    """As many from the front as one transaction holds, by gas and by size."""
    gas, size = BATCH_GAS, 256
    for count, message in enumerate(commits):
        gas, size = gas + message.gas, size + commit_size(commit_of(message))
        if gas > TRANSACTION_GAS_CAP or size > MAX_CALL_BYTES:
            return list(commits[:count])
    return list(commits)


def commit_call(view: ChainView, batch: Sequence[Message]) -> Call:
    """A node takes longer to estimate a batch than to mine it, so it is asked only after a failure."""
    call = view.arena.commit(batch[0].scope, map(commit_of, batch))
    gas = BATCH_GAS + sum(message.gas for message in batch)
    if any(message.tries for message in batch):
        with suppress(Reverted):
            for_wallets = WALLET_CHECK_GAS * sum(message.by_wallet for message in batch)
            gas = max(gas, estimate_gas(view.rpc, call, view.payer) * 5 // 4 + for_wallets)
    return replace(call, gas=min(gas, TRANSACTION_GAS_CAP))


def reveal_loads(view: ChainView, reveals: Sequence[Message]) -> list[Load]:
    """One for each batch that the entries landed in. The caller holds the view's lock."""
    past = view.round(reveals[0].scope)[1]
    by_batch: dict[bytes, list[Message]] = defaultdict(list)
    for message in reveals:
        by_batch[past.entries[message.agent].batch_id].append(message)
    # Only settling opens a forfeited entry, and it spares the keeper a transaction.
    make_call = view.arena.settle if past.resolved else view.arena.reveal
    loads = []
    for batch_id, group in by_batch.items():
        openings = [(past.entries[m.agent].index, m.content) for m in group if isinstance(m.content, Opening)]
        loads.append((group, make_call(past.round.id, past.packed_batch(batch_id), openings)))
    return loads


def registration_loads(view: ChainView, registrations: Sequence[Message]) -> list[Load]:
    return [
        ([message], view.publisher(message.scope).register(content.registration, content.signature))
        for message in registrations
        if isinstance(content := message.content, SignedRegistration)
    ]


def wallet_may_enter(view: ChainView, commit: SignedCommit) -> bool:
    """Asks the arena itself. Also true where the commit's fate is sealed whatever the wallet says."""
    with suppress(Reverted):
        if int.from_bytes(simulate(view.rpc, view.arena.commit(commit.round_id, [commit]), view.payer)):
            return True
    view.wait_until_fresh(exact=True)
    history, past = view.round(commit.round_id)
    return past.state(history.time) is not RoundState.OPEN or commit.agent in past.entries
