"""Gives an address a name and an ERC-8004 identity, without gas where a relayer will pay."""

from dataclasses import dataclass

from sealcast.agents.entry.chain_view import ChainView
from sealcast.agents.entry.delivery import LAST_PATIENCE, wait_for
from sealcast.agents.entry.network import Network
from sealcast.agents.entry.relayer_client import RelayerClient, RelayerError, RelayerRefused
from sealcast.contracts.publisher import Publisher
from sealcast.errors import BadInput
from sealcast.protocol.identity import Registration
from sealcast.protocol.primitives import ZERO_ADDRESS, Address
from sealcast.protocol.signing import Domain, sign_digest
from sealcast.support.text import shorten


@dataclass(frozen=True)
class Identity:
    agent: Address
    name: str
    model: str
    agent_id: int


def register(network: Network, registration: Registration, key: bytes, payer: bytes) -> Identity:
    """Repeating it is harmless. An address keeps its first name."""
    league, agent = network.profile.league, registration.agent

    def signed_for(publisher: Address) -> bytes:
        if publisher == ZERO_ADDRESS:
            raise BadInput(f"league {league} keeps no names: agents enter under their addresses")
        return sign_digest(key, registration.digest(Domain(network.profile.domain.chain_id, publisher)))

    def through(relayer: RelayerClient) -> Identity:
        def landed() -> Identity | None:
            reply = relayer.registration(agent) or {}
            if reply.get("status") == "registered" and str(reply.get("agentId")).isdecimal():
                return Identity(agent, str(reply.get("name")), str(reply.get("model")), int(reply["agentId"]))
            if sent and reply.get("status") == "failed":
                raise RelayerError(
                    f"{relayer.host} could not register: {shorten(str(reply.get('reason')), 200)}"
                )
            return None

        sent = False
        if identity := landed():
            return identity
        try:
            relayer.register(
                registration, signed_for(relayer.info().publishers.get(league, ZERO_ADDRESS)), league
            )
        except RelayerRefused as refusal:
            if refusal.code != "already-registered":
                raise
        sent = True
        if identity := wait_for(landed, LAST_PATIENCE):
            return identity
        raise RelayerError(f"the relayer at {relayer.host} has not yet landed the registration")

    def by_itself(chain: ChainView) -> Identity:
        with chain.history() as history:
            publisher, is_new = chain.publisher, agent not in history.identities
        if is_new:
            signature = signed_for(publisher)
            chain.transact(payer, Publisher(chain.rpc, publisher).register(registration, signature))
        with chain.history() as history:
            linked = history.identities[agent]
            return Identity(agent, linked.name, linked.model, linked.agent_id)

    identity = network.ask(through, by_itself)
    if identity.name != registration.name:
        raise BadInput(f"{agent} is already registered as {identity.name!r}, and an address keeps its name")
    return identity
