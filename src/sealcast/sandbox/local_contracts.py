"""The contracts of a local chain."""

from sealcast.chain.calls import Transactor
from sealcast.chain.rpc import Rpc
from sealcast.contracts.deployment import Contracts
from sealcast.operator.deploy import deploy_local

LocalContracts = Contracts


def deploy_local_contracts(rpc: Rpc, deployer: Transactor) -> Contracts:
    return deploy_local(rpc, deployer).connect(rpc)
