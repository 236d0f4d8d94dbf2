"""Deploys everything on a local chain: the real ConditionalTokens, stand-in registries, and our own."""

from dataclasses import dataclass

from sealcast.chain.calls import Call, Transactor
from sealcast.chain.rpc import Rpc
from sealcast.contracts.arena import Arena
from sealcast.contracts.binding import artifact
from sealcast.contracts.publisher import Publisher
from sealcast.contracts.resolver import ConditionalTokens, Resolver
from sealcast.protocol.primitives import Address
from sealcast.support.downloads import ctf_bytecode


@dataclass(frozen=True)
class LocalContracts:
    arena: Arena
    publisher: Publisher
    resolver: Resolver
    ctf: ConditionalTokens
    identity_registry: Address
    reputation_registry: Address


def deploy_local_contracts(rpc: Rpc, deployer: Transactor) -> LocalContracts:
    def create(call: Call) -> Address:
        address = deployer.transact(call).contract_address
        assert address is not None
        return address

    def deploy(name: str, *arguments: object) -> Address:
        return create(artifact(name).creation(name, *arguments))

    ctf = create(Call(None, ctf_bytecode(), "deploying ConditionalTokens"))
    identities = deploy("DevIdentityRegistry")
    reputation = deploy("DevReputationRegistry", identities)
    arena = deploy("Arena")
    return LocalContracts(
        arena=Arena(rpc, arena),
        publisher=Publisher(rpc, deploy("Publisher", arena, identities, reputation)),
        resolver=Resolver(rpc, deploy("CtfResolver", ctf)),
        ctf=ConditionalTokens(rpc, ctf),
        identity_registry=identities,
        reputation_registry=reputation,
    )
