"""Creates contracts through the standard CREATE2 factory.

Such an address is a hash of the salt and the creation code. So it proves which constructor ran, with no need
for an old block, and it is the same whoever pays.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from sealcast.chain.calls import Call, Reverted, Transactor, simulate
from sealcast.chain.rpc import Rpc
from sealcast.contracts.binding import artifact
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address, address_bytes, address_of, keccak, word

# It is at this address on Polygon, Amoy, Anvil and most other chains. It takes a salt and then the code.
FACTORY = "0x4e59b44847b379578588920cA78FbF26c0B4956C"
FACTORY_CODE_HASH = bytes.fromhex("2fa86add0aed31f33a762c9d88e807c475bd51d0f52bd0955754b2608f7e4989")
_FACTORY = address_bytes(FACTORY)
SHARED_SALT = 0
# Every salt below this is published: a verifier tries them all, and so need not be told which was used.
PUBLISHED_SALTS = 1 << 16


@dataclass(frozen=True, slots=True)
class Creation:
    """One of our contracts with its constructor's arguments, at the address that the factory gives it."""

    plain: Call  # the same creation without the factory
    salt: int = SHARED_SALT

    @classmethod
    def of(cls, name: str, *arguments: object, salt: int = SHARED_SALT) -> Self:
        return cls(artifact(name).creation(name, *arguments), salt)

    @property
    def address(self) -> Address:
        return address_of(created_by_factory(_FACTORY, word(self.salt), keccak(self.plain.data)))

    @property
    def call(self) -> Call:
        return replace(self.plain, to=FACTORY, data=word(self.salt) + self.plain.data)

    def is_deployed(self, rpc: Rpc) -> bool:
        return bool(rpc.code(self.address))

    def deploy(self, rpc: Rpc, transactor: Transactor) -> Address:
        """Sends nothing if the contract is there already."""
        if self.is_deployed(rpc):
            return self.address
        if not has_factory(rpc):
            raise SealcastError(f"{self.plain.label} needs the CREATE2 factory at {FACTORY}, which is absent")
        # The factory hides a constructor's reason for reverting, and a plain creation shows it.
        simulate(rpc, self.plain, transactor.address)
        with suppress(Reverted):  # Somebody else may have created it in the meantime.
            transactor.transact(self.call)
        if not self.is_deployed(rpc):
            raise Reverted(self.plain.label, "the factory did not create it")
        return self.address

    def gives_with_a_published_salt(self, address: Address) -> bool:
        wanted, code_hash = address_bytes(address), keccak(self.plain.data)
        salts = map(word, range(PUBLISHED_SALTS))
        return any(created_by_factory(_FACTORY, salt, code_hash) == wanted for salt in salts)


def has_factory(rpc: Rpc) -> bool:
    return bool(rpc.code(FACTORY))


def created_by_factory(factory: bytes, salt: bytes, code_hash: bytes) -> bytes:
    """The address that CREATE2 gives. Addresses are raw bytes here, since a search tries many."""
    return keccak(b"\xff" + factory + salt + code_hash)[12:]
