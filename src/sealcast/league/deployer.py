"""Deploys the contracts. It stores no progress: a rerun finds on chain what is already there.

Our own contracts go through the CREATE2 factory where the chain has one. Stand-ins are created directly.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sealcast.chain.calls import Call, Transactor, estimate_gas
from sealcast.chain.networks import LOCAL_CHAIN_ID, Preset
from sealcast.chain.rpc import Rpc, RpcUnavailable
from sealcast.contracts.binding import Contract, artifact
from sealcast.contracts.deployment import Deployment
from sealcast.contracts.factory import PUBLISHED_SALTS, SHARED_SALT, Creation, has_factory
from sealcast.contracts.publisher import COMPACT_PUBLISHER
from sealcast.contracts.releases import created_by, is_released, is_stand_in
from sealcast.contracts.resolver import BINARY_MODULE, NEG_RISK_MODULE, ConditionalTokens
from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.primitives import ZERO_HASH, Address, address_bytes, address_of, keccak, word
from sealcast.support.downloads import ctf_bytecode

CTF = "ConditionalTokens"
# How many of a key's latest transactions are searched for contracts.
SEARCHED_NONCES = 64
_ERC721 = bytes.fromhex("80ac58cd")
# Stands for a contract that is not there yet. Constructors only store their arguments.
_PLACEHOLDER = address_of(b"\x11" * 20)


@dataclass(frozen=True)
class Part:
    """One contract to deploy. `role` is its field in a `Deployment`.

    `arguments` are its constructor's, in order. Each key is the getter that reads the argument back, and each
    value is a number, or the role whose address is passed.
    """

    role: str
    contract: str
    arguments: Mapping[str, str | int] = field(default_factory=dict)

    def values(self, addresses: Mapping[str, Address]) -> list[Address | int]:
        return [addresses.get(a, _PLACEHOLDER) if isinstance(a, str) else a for a in self.arguments.values()]

    def creation(self, addresses: Mapping[str, Address]) -> Call:
        if self.contract == CTF:
            return Call(None, ctf_bytecode(), f"deploying {CTF}")
        return artifact(self.contract).creation(self.contract, *self.values(addresses))


BASIC_STAND_INS = (
    Part("ctf", CTF),
    Part("identity_registry", "DevIdentityRegistry"),
    Part("reputation_registry", "DevReputationRegistry", {"getIdentityRegistry": "identity_registry"}),
)
MODULE_STAND_INS = (
    Part("binary_module", "DevPolymarketModule", {"moduleId": BINARY_MODULE}),
    Part("neg_risk_module", "DevPolymarketModule", {"moduleId": NEG_RISK_MODULE}),
)
STAND_INS = (*BASIC_STAND_INS, *MODULE_STAND_INS)


def outside_of(named: Preset | Deployment) -> dict[str, Address]:
    """The addresses of other people's contracts, by role."""
    return {part.role: address for part in STAND_INS if (address := getattr(named, part.role))}


def own_parts(*, reads_modules: bool, publisher: str) -> tuple[Part, ...]:
    modules = {"binaryModule": "binary_module", "negRiskModule": "neg_risk_module"} if reads_modules else {}
    registries = {"identities": "identity_registry", "reputation": "reputation_registry"}
    return (
        Part("arena", "Arena"),
        Part("resolver", "PolymarketResolver" if modules else "CtfResolver", {"ctf": "ctf", **modules}),
        Part("publisher", publisher, {"arena": "arena", **registries}),
    )


class Deployer:
    """`outside` gives the addresses of other people's contracts, by role.

    With none, it deploys `stand_ins` in their place: the real CTF, and our imitations of the rest.
    `salt` is the arena's, and by default `look` chooses it. `publisher` names that contract's artifact.
    """

    def __init__(
        self,
        rpc: Rpc,
        outside: Mapping[str, Address],
        stand_ins: Sequence[Part] = STAND_INS,
        *,
        salt: int | None = None,
        publisher: str = COMPACT_PUBLISHER,
    ) -> None:
        self._rpc, self._outside, self._salt = rpc, outside, salt
        self.uses_factory = has_factory(rpc)
        self.addresses = dict(outside)
        first = () if outside else stand_ins
        reads_modules = "binary_module" in {*outside, *(part.role for part in first)}
        self.parts = (*first, *own_parts(reads_modules=reads_modules, publisher=publisher))

    @property
    def missing(self) -> list[Part]:
        return [part for part in self.parts if part.role not in self.addresses]

    def check_outside(self) -> None:
        for role in self._outside:
            self.check_role(role)

    def check_role(self, role: str) -> None:
        """Raises `BadInput` unless its outside address holds a contract that answers as that role should."""
        address = self._outside[role]
        what = f"the {role.replace('_', ' ')} at {address}"
        if not self._rpc.code(address):
            raise BadInput(f"{what} is not a contract on chain {self._rpc.chain_id()}")
        try:
            fits = self._answers_as(role, address)
        except RpcUnavailable:
            raise
        except SealcastError:
            fits = False
        if not fits:
            raise BadInput(f"{what} does not answer as one: is it the right address?")

    def adopt(self, deployment: Deployment) -> bool:
        """Takes over its addresses and returns True, if it is exactly what this would deploy."""
        addresses = {role: address for role, address in deployment if isinstance(address, str)}
        is_same = deployment.chain_id == self._rpc.chain_id() and all(
            addresses.get(role) == address for role, address in self._outside.items()
        )
        for part in self.parts:
            address = addresses.get(part.role)
            if part.role == "publisher" and address and is_released("Publisher", self._rpc.code(address)):
                part = replace(part, contract="Publisher")  # Older deployments have the first one.
            is_same = is_same and bool(
                address and self._is_deployed(part, address, self._rpc.code(address), addresses)
            )
        if is_same:
            self.addresses = addresses
        return is_same

    def look(self, payer: Address | None, *, fresh: bool = False) -> None:
        """Finds the contracts that are there already. `fresh` passes over the payer's, and every arena.

        The arena is the payer's newest, if it has one. Otherwise it is the one that everybody shares, except
        on a local chain: those all have one id, so a signature for a shared arena would hold on each of them.
        """
        if self.uses_factory and self._salt is None:
            newest, unused = self._own_salts(payer or _PLACEHOLDER)
            if fresh or (newest is None and self._rpc.chain_id() == LOCAL_CHAIN_ID):
                self._salt = unused
            elif newest is not None:
                self._salt, self.addresses["arena"] = newest, Creation.of("Arena", salt=newest).address
        created = created_directly(self._rpc, payer) if payer and not fresh else {}
        for part in self.missing:
            found = [a for a, code in created.items() if self._is_deployed(part, a, code, self.addresses)]
            if not found and (creation := self._through_factory(part)) and creation.is_deployed(self._rpc):
                found = [creation.address]
            if found:
                self.addresses[part.role] = found[0]

    def gas(self, part: Part) -> int:
        creation = self._through_factory(part)
        # Anybody could have deployed it with the placeholder's address, and it cannot be created twice.
        is_free = creation and not creation.is_deployed(self._rpc)
        call = creation.call if creation and is_free else part.creation(self.addresses)
        return estimate_gas(self._rpc, call, _PLACEHOLDER)

    def deploy(self, transactor: Transactor, report: Callable[[Part, Address], object]) -> Deployment:
        for part in self.missing:
            if creation := self._through_factory(part):
                address: Address | None = creation.deploy(self._rpc, transactor)
            else:
                address = transactor.transact(part.creation(self.addresses)).contract_address
            assert address is not None
            self.addresses[part.role] = address
            report(part, address)
        return Deployment.model_validate({"chain_id": self._rpc.chain_id(), **self.addresses})

    def _through_factory(self, part: Part) -> Creation | None:
        if part in STAND_INS or not self.uses_factory:
            return None
        salt = self._salt if part.role == "arena" and self._salt is not None else SHARED_SALT
        return Creation(part.creation(self.addresses), salt)

    def _own_salts(self, payer: Address) -> tuple[int | None, int]:
        """A key's arenas take published salts in a row. Returns the last one that is used, and the next."""
        is_local = self._rpc.chain_id() == LOCAL_CHAIN_ID
        start = int.from_bytes(keccak(address_bytes(payer) + (self._rpc.block(0).hash if is_local else b"")))
        newest, arena = None, artifact("Arena").creation("Arena")
        for step in range(PUBLISHED_SALTS - 1):
            salt = 1 + (start + step) % (PUBLISHED_SALTS - 1)
            if not Creation(arena, salt).is_deployed(self._rpc):
                return newest, salt
            newest = salt
        raise SealcastError("every published salt has an arena already")

    def _is_deployed(
        self, part: Part, address: Address, code: bytes, addresses: Mapping[str, Address]
    ) -> bool:
        if part.contract == CTF:
            return len(code) > 1000 and code in ctf_bytecode()
        if not (is_stand_in if part in STAND_INS else is_released)(part.contract, code):
            return False
        built = artifact(part.contract)
        stored = [Contract(self._rpc, address, built.abi).read(getter) for getter in part.arguments]
        return [str(value).lower() for value in stored] == [str(v).lower() for v in part.values(addresses)]

    def _answers_as(self, role: str, address: Address) -> bool:
        if role == "ctf":
            return not ConditionalTokens(self._rpc, address).is_prepared(ZERO_HASH)
        part = next(part for part in STAND_INS if part.role == role)
        read = Contract(self._rpc, address, artifact(part.contract).abi).read
        if role == "identity_registry":
            return bool(read("supportsInterface", _ERC721))
        if role == "reputation_registry":
            return bool(read("getIdentityRegistry").lower() == self._outside["identity_registry"].lower())
        module = int(part.arguments["moduleId"])
        unused_id = word(module << 248 | (2 << 104 if module == NEG_RISK_MODULE else 0))[:31]
        return bool(read("moduleId") == module and not read("getResult", unused_id))


def created_directly(rpc: Rpc, sender: Address) -> dict[Address, bytes]:
    """The code of each contract that the sender's latest transactions created, the newest first."""
    count = rpc.number("eth_getTransactionCount", sender, "latest")
    created = [created_by(sender, nonce) for nonce in range(max(0, count - SEARCHED_NONCES), count)]
    return {address: code for address in reversed(created) if (code := rpc.code(address))}


def deploy_local(rpc: Rpc, payer: Transactor, salt: int, publisher: str = COMPACT_PUBLISHER) -> Deployment:
    """What a local chain lacks. Its markets all settle in the CTF, so there are no V2 modules."""
    deployer = Deployer(rpc, {}, BASIC_STAND_INS, salt=salt, publisher=publisher)
    deployer.look(payer.address)
    return deployer.deploy(payer, report=lambda *_: None)
