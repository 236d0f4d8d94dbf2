"""Gives an address a name and an ERC-8004 identity, without gas where a relayer will pay."""

from dataclasses import dataclass

from sealcast.agents.entry.delivery import LAST_PATIENCE, wait_for
from sealcast.agents.entry.network import Network
from sealcast.agents.entry.node import Node
from sealcast.agents.entry.relayer_client import RelayerClient, RelayerError, RelayerRefused
from sealcast.chain.networks import PRESETS
from sealcast.contracts.binding import Contract, artifact
from sealcast.contracts.publisher import Publisher
from sealcast.errors import BadInput
from sealcast.protocol.identity import Place, Registration, with_agent_id
from sealcast.protocol.primitives import ZERO_ADDRESS, Address, parse_address
from sealcast.protocol.signing import Domain, address_of_key, sign_digest
from sealcast.support.text import shorten


@dataclass(frozen=True)
class AgentIdentity:
    agent: Address
    name: str
    model: str
    agent_id: int


def registration_place(network: Network) -> Place:
    """On a public chain the registry is the canonical one, whatever a relayer says."""
    profile = network.profile

    def from_relayer(relayer: RelayerClient) -> Address | None:
        served = relayer.info().league(profile.league_id)
        return served.identity_registry if served else None

    def from_node(node: Node) -> Address | None:
        node.history()
        return (
            None if node.publisher == ZERO_ADDRESS else Publisher(node.rpc, node.publisher).identities.address
        )

    preset = PRESETS.get(profile.chain_id)
    registry = preset.identity_registry if preset else network.ask(from_relayer, from_node)
    return Place(profile.chain_id, profile.arena, registry)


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


def complete_file(network: Network, place: Place, agent_id: int, key: bytes) -> None:
    """Adds the id to the registration file. Only its owner can, so a key with no gas leaves it out."""
    node = network.node
    if not (node and place.identity_registry and node.can_pay(key)):
        return
    registry = Contract(node.rpc, place.identity_registry, artifact("DevIdentityRegistry").abi)
    if parse_address(registry.read("ownerOf", agent_id)) != address_of_key(key):
        return
    uri = registry.read("tokenURI", agent_id).decode(errors="replace")
    if (complete := with_agent_id(uri, place.account(place.identity_registry), agent_id)) != uri:
        node.transact(key, registry.call("setAgentURI", agent_id, complete.encode()))
