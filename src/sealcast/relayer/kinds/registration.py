"""Registrations: requests for a name and an ERC-8004 identity, each sent in a transaction of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

from sealcast.chain.calls import Call, Reverted, estimate_gas
from sealcast.chain.sending.sender import MAX_UNMINED
from sealcast.documents.relayer import RegisterReply
from sealcast.protocol.identity import Registration
from sealcast.protocol.receipts import ReceiptSigner
from sealcast.protocol.signing import Domain, key_signature
from sealcast.protocol.wire import RegistrationRequest
from sealcast.relayer.limits import Limits
from sealcast.relayer.messages import NO_DEADLINE, Batch, Budget, Kind, Message, QueueState, Verdict
from sealcast.relayer.signatures import wallet_signature
from sealcast.relayer.view import ChainView
from sealcast.support.problems import Problem
from sealcast.support.times import DAY


@dataclass(frozen=True, slots=True)
class SignedRegistration:
    registration: Registration
    signature: bytes


Application = Message[SignedRegistration]


class RegistrationKind(Kind[RegistrationRequest, SignedRegistration]):
    name = "registration"
    request = RegistrationRequest
    reply = RegisterReply
    linger_factor = 0
    taken_at_once = MAX_UNMINED
    fails_on_revert = True
    share_of_cap = 0.25  # one costs as much as twenty commits

    def check(self, view: ChainView, request: RegistrationRequest) -> Application:
        registration, agent = request.to_registration(), request.agent
        view.wait_until_fresh()
        league_id = view.league(request.league_id).league.id
        publisher = view.publisher(league_id).address
        digest = registration.digest(Domain(view.domain.chain_id, publisher))
        signature = key_signature(agent, digest, request.signature)
        if by_wallet := signature is None:
            signature = wallet_signature(view.rpc, agent, request.signature)
        bad_signature = Problem(
            "bad-signature",
            f"the signature is not that of {agent} on this registration: the domain's verifyingContract "
            f"is the publisher, {publisher}",
        )
        if signature is None:
            raise bad_signature

        content = SignedRegistration(registration, signature)
        message = Message(self, league_id, agent, content, NO_DEADLINE, 0, by_wallet)
        if self.verdict(view, message) is Verdict.WANTED:
            try:
                message.gas = estimate_gas(view.rpc, _call(view, message), view.payer)
            except Reverted as error:
                if error.reason.startswith("BadSignature"):
                    raise bad_signature from None
                view.wait_until_fresh(exact=True)
                if self.verdict(view, message) is Verdict.WANTED:
                    raise Problem("cannot-register", str(error)) from None
        return message

    def verdict(self, view: ChainView, message: Application) -> Verdict:
        if not (history := view.histories.get(message.scope)):
            return Verdict.UNSEEN
        if not (identity := history.identities.get(message.agent)):
            return Verdict.WANTED
        asked = message.content.registration
        same = (identity.name, identity.model) == (asked.name, asked.model)
        return Verdict.LANDED if same and asked.agent_id in (None, identity.agent_id) else Verdict.BEATEN

    def is_same(self, one: SignedRegistration, other: SignedRegistration) -> bool:
        return one.registration == other.registration

    def conflict(self, message: Application) -> Problem:
        detail = f"{message.agent} has another registration, and the first stands"
        return Problem("already-registered", detail)

    def budget(self, view: ChainView, limits: Limits, message: Application) -> Budget:
        name = f"registrations of day {view.now() // DAY}"
        return Budget(name, limits.registration_gas, view.league(message.scope), "today's")

    def acknowledge(self, view: ChainView, signer: ReceiptSigner, message: Application) -> RegisterReply:
        if message.state is QueueState.LANDED:
            return RegisterReply(status="registered")
        return RegisterReply(status="queued" if message.state is QueueState.QUEUED else "sent")

    def to_request(self, message: Application) -> RegistrationRequest:
        return RegistrationRequest.of(message.content.registration, message.content.signature)

    def content_of(self, request: RegistrationRequest) -> SignedRegistration:
        return SignedRegistration(request.to_registration(), request.signature)

    def batches(self, view: ChainView, messages: Sequence[Application]) -> list[Batch]:
        return [Batch([message], _call(view, message)) for message in messages]


REGISTRATION = RegistrationKind()


def _call(view: ChainView, message: Application) -> Call:
    return view.publisher(message.scope).register(message.content.registration, message.content.signature)
