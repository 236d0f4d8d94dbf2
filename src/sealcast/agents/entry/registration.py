"""Gives an address a name and an ERC-8004 identity, without gas where a relayer will pay."""

from dataclasses import dataclass

from sealcast.agents.entry.delivery import LAST_PATIENCE, wait_for
from sealcast.agents.entry.network import Network
from sealcast.agents.entry.node import Node
from sealcast.agents.entry.relayer_client import RelayerClient, RelayerError, RelayerRefused
from sealcast.contracts.publisher import Publisher
from sealcast.errors import BadInput
from sealcast.protocol.identity import Registration
from sealcast.protocol.primitives import ZERO_ADDRESS, Address
from sealcast.protocol.signing import Domain, sign_digest
from sealcast.support.text import shorten


@dataclass(frozen=True)
class AgentIdentity:
    agent: Address
    name: str
    model: str
    agent_id: int


def register_agent(network: Network, registration: Registration, key: bytes, payer: bytes) -> AgentIdentity:
    """Repeating it is harmless. An address keeps its first name."""
    league, agent = network.profile.league_id, registration.agent

    def signed_for(publisher: Address | None) -> bytes:
        if publisher is None or publisher == ZERO_ADDRESS:
            raise BadInput(f"league {league} keeps no names: agents enter under their addresses")
        return sign_digest(key, registration.digest(Domain(network.profile.chain_id, publisher)))

    def through(relayer: RelayerClient) -> AgentIdentity:
        def landed() -> AgentIdentity | None:
            reply = relayer.registration(agent)
            if reply and reply.status == "registered" and reply.agent_id is not None:
                return AgentIdentity(agent, reply.name, reply.model, reply.agent_id)
            if sent and reply and reply.status == "failed":
                raise RelayerError(f"{relayer.host} could not register: {shorten(str(reply.reason), 200)}")
            return None

        sent = False
        if identity := landed():
            return identity
        served = relayer.info().league(league)
        signature = signed_for(served.publisher if served else None)
        try:
            relayer.register(registration, signature, league)
        except RelayerRefused as refusal:
            if refusal.code != "already-registered":
                raise
        sent = True
        if identity := wait_for(landed, LAST_PATIENCE):
            return identity
        raise RelayerError(f"the relayer at {relayer.host} has not yet landed the registration")

    def by_itself(node: Node) -> AgentIdentity:
        if agent not in node.history().identities:
            signature = signed_for(node.publisher)
            node.transact(payer, Publisher(node.rpc, node.publisher).register(registration, signature))
        linked = node.history().identities[agent]
        return AgentIdentity(agent, linked.name, linked.model, linked.agent_id)

    identity = network.ask(through, by_itself)
    if identity.name != registration.name:
        raise BadInput(f"{agent} is already registered as {identity.name!r}, and an address keeps its name")
    return identity
