"""Drafts: commits that are held until shortly before the deadline, and can be replaced until then.

A draft has a request and a receipt of its own. In the queue it is a commit with a sequence.
"""

from dataclasses import replace

from sealcast.documents.relayer import DraftReply
from sealcast.protocol.receipts import ReceiptSigner
from sealcast.protocol.signing import draft_digest, key_signature
from sealcast.protocol.types import SignedCommit
from sealcast.protocol.wire import DraftRequest
from sealcast.relayer.kinds.commit import COMMIT, Commit, commit_status
from sealcast.relayer.messages import RequestKind
from sealcast.relayer.signatures import wallet_accepts, wallet_signature
from sealcast.relayer.view import ChainView
from sealcast.support.problems import Problem


class DraftKind(RequestKind[DraftRequest, SignedCommit]):
    request = DraftRequest
    reply = DraftReply

    def check_quickly(self, view: ChainView, request: DraftRequest) -> Commit | None:
        digest = draft_digest(view.domain, request.to_commit(), request.sequence)
        if not key_signature(request.agent, digest, request.draft_signature):
            return None
        message = COMMIT.check_quickly(view, request)
        return message and replace(message, sequence=request.sequence)

    def check(self, view: ChainView, request: DraftRequest) -> Commit:
        message, agent = COMMIT.check(view, request), request.agent
        digest = draft_digest(view.domain, message.content, request.sequence)
        if not key_signature(agent, digest, request.draft_signature):
            signature = wallet_signature(view.rpc, agent, request.draft_signature)
            if signature is None or not wallet_accepts(view.rpc, agent, digest, signature):
                detail = f"draftSignature is not that of {agent} on this commitment and sequence"
                raise Problem("bad-signature", detail)
        return replace(message, sequence=request.sequence)

    def acknowledge(self, view: ChainView, signer: ReceiptSigner, message: Commit) -> DraftReply:
        # A commit that was on its way already has no sequence, and no time of sending still to come.
        sequence, send_at = max(message.sequence, 1), max(message.send_at, message.accepted_at)
        receipt = signer.sign_draft(message.content, message.accepted_at, sequence, send_at)
        return DraftReply(status=commit_status(view, message), receipt=receipt)


DRAFT = DraftKind()
