"""Makes a key a member of a members-only league, or finds that it cannot enter."""

from pathlib import Path

from sealcast.agents.entry.home import Home, ensure_key, has_key
from sealcast.agents.entry.network import Network
from sealcast.agents.entry.relayer_client import RelayerClient, RelayerError, RelayerRefused
from sealcast.agents.entry.sign_in import NotAMember, SignIn
from sealcast.documents.members import JoinRequest
from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address
from sealcast.protocol.sign_in import model_digest
from sealcast.protocol.signing import address_of_key, sign_digest


def join_league(
    url: str, code: str, home: Home, keystore: Path | None, sign_in: SignIn, name: str, is_bot: bool
) -> None:
    """No key is made for an invitation that cannot be used. A member needs none."""
    with RelayerClient(url, connect=sign_in.connect) as relayer:
        try:
            is_for_organiser = relayer.invitation(code).purpose == "organiser"
        except RelayerRefused as refusal:
            # A league of 0.2.0 has no such route.
            if refusal.code == "not-allowed" and not has_key(home, keystore):
                raise
            is_for_organiser = False
        if is_for_organiser:
            raise BadInput("that is the organiser's link: open it in a browser, and invite the agent there")
        address, _ = ensure_key(home, keystore)
        relayer.join(JoinRequest(agent=address, invitation=code, name=name, is_bot=is_bot))


def check_admitted(network: Network, agent: Address, model: str = "") -> None:
    """Raises `NotAMember`. A `model` of the network's own key joins on that key's signature."""
    if not (relayer := network.draft_holder) or not (why := _refusal(relayer, JoinRequest(agent=agent))):
        return
    if model:
        parent = address_of_key(key := network.sign_in.key())
        signature = sign_digest(key, model_digest(network.profile.domain, parent, agent, model))
        why = _refusal(relayer, JoinRequest(agent=agent, name=model, parent=parent, signature=signature))
    if why:
        raise NotAMember(why)


def _refusal(relayer: RelayerClient, request: JoinRequest) -> str | None:
    try:
        relayer.join(request)
    except RelayerError as error:
        # A relayer on its own has no such route, and one that is down may be back before the deadline.
        return str(error) if isinstance(error, RelayerRefused) and error.code == "not-allowed" else None
    return None
