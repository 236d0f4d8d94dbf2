"""Reveals: openings that agents hand in themselves, however late."""

from collections import defaultdict
from collections.abc import Sequence

from sealcast.documents.relayer import RevealReply
from sealcast.protocol.envelope import MAX_REASONING
from sealcast.protocol.receipts import ReceiptSigner
from sealcast.protocol.signing import opens, text_hash
from sealcast.protocol.types import EntryState, Opening, RoundState
from sealcast.protocol.wire import RevealRequest
from sealcast.relayer.kinds.commit import COMMIT
from sealcast.relayer.messages import NO_DEADLINE, Batch, Kind, Message, QueueState, Verdict
from sealcast.relayer.view import ChainView
from sealcast.support.problems import Problem

Reveal = Message[Opening]


class RevealKind(Kind[RevealRequest, Opening]):
    name = "reveal"
    request = RevealRequest
    reply = RevealReply
    # A reveal has no deadline, and its transaction repeats every entry of its batch, so sharing saves more.
    linger_factor = 10
    taken_at_once = 2000
    follows = COMMIT
    # A reveal that passed `check` can be refused only by a node that lags, so it stays in the queue.
    fails_on_revert = False

    def check(self, view: ChainView, request: RevealRequest) -> Reveal:
        round_id, agent, opening = request.round_id, request.agent, request.to_opening()
        view.wait_until_fresh()
        history, past = view.round(round_id)
        if past.state(history.time) is RoundState.VOID:
            raise Problem("no-baseline", f"round {round_id} is void: it got no baseline")
        if not past.baseline:
            raise Problem("no-baseline", f"round {round_id} has no baseline yet, so keep the opening secret")
        if not (entry := past.entries.get(agent)):
            raise Problem("unknown-entry", f"{agent} has no entry in round {round_id}")
        if not opens(view.domain, past.round, agent, entry.commitment, opening):
            raise Problem("wrong-opening", f"this is not the opening that {agent} committed to")
        if len(request.reasoning.encode()) > MAX_REASONING:
            raise Problem("too-large", f"the reasoning is over {MAX_REASONING:,} bytes")
        if request.reasoning and text_hash(request.reasoning) != opening.reasoning_hash:
            raise Problem("wrong-opening", "the reasoning is not the text behind reasoningHash")
        gas = 35_000 + 400 * len(opening.probabilities)
        return Message(self, round_id, agent, opening, NO_DEADLINE, gas, reasoning=request.reasoning)

    def verdict(self, view: ChainView, message: Reveal) -> Verdict:
        if not (found := view.find_round(message.scope)):
            return Verdict.UNSEEN
        history, past = found
        if not (entry := past.entries.get(message.agent)) or not past.baseline:
            return Verdict.TOO_LATE if past.state(history.time) is RoundState.VOID else Verdict.UNSEEN
        return Verdict.LANDED if entry.state in (EntryState.REVEALED, EntryState.SCORED) else Verdict.WANTED

    def acknowledge(self, view: ChainView, signer: ReceiptSigner, message: Reveal) -> RevealReply:
        status = view.entry_state(message.scope, message.agent) or EntryState.SENT
        return RevealReply(status=status, reveal_queued=message.state is not QueueState.LANDED)

    def to_request(self, message: Reveal) -> RevealRequest:
        return RevealRequest.of(message.scope, message.agent, message.content)

    def content_of(self, request: RevealRequest) -> Opening:
        return request.to_opening()

    def batches(self, view: ChainView, messages: Sequence[Reveal]) -> list[Batch]:
        """One for each batch that the entries were committed in."""
        _, past = view.round(messages[0].scope)
        groups: dict[bytes, list[Reveal]] = defaultdict(list)
        for message in messages:
            if entry := past.entries.get(message.agent):  # a reorg may just have removed it
                groups[entry.batch_id].append(message)
        # Only settling opens a forfeited entry, and it spares the keeper a transaction.
        make_call = view.arena.settle if past.resolved else view.arena.reveal
        batches = []
        for batch_id, group in groups.items():
            openings = [(past.entries[message.agent].index, message.content) for message in group]
            batches.append(Batch(group, make_call(past.round.id, past.packed_batch(batch_id), openings)))
        return batches


REVEAL = RevealKind()
