"""An agent's folder, with its profile and its keystore. Only its owner can read them."""

import hashlib
import hmac
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator

from sealcast.chain.keys import (
    KEY_VARIABLE,
    create_keystore,
    has_key_in_environment,
    keystore_address,
    load_account,
)
from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address
from sealcast.protocol.signing import Domain, address_of_key
from sealcast.protocol.wire_fields import HexAddress, Number, Text, WireModel
from sealcast.support.files import check_version, read_json, write_atomically

HOME_VARIABLE = "SEALCAST_HOME"


class AgentFile(WireModel):
    """A JSON file in the folder, which begins with its format and version."""

    format: ClassVar[str]
    version: ClassVar[int] = 1

    @classmethod
    def load(cls, path: Path) -> Self:
        document = read_json(path)
        if not isinstance(document, dict) or document.get("format") != cls.format:
            raise BadInput(f"{path} is not a {cls.format} file")
        check_version(document.get("version"), cls.version, path)
        return cls.read(document, path)

    def save(self, path: Path) -> None:
        document = {"format": self.format, "version": self.version} | self.to_json()
        write_atomically(path, json.dumps(document, indent=1).encode() + b"\n", private=True)


class Profile(AgentFile):
    """What `sealcast agent init` pinned."""

    format = "sealcast-agent"

    chain_id: Number
    arena: HexAddress
    league_id: Number
    relayers: tuple[Text, ...] = ()
    rpc: tuple[Text, ...] = ()
    # Tells apart the runs of `sealcast dev`, which share a chain id, an arena and round ids.
    local_run: Text = ""
    keystore: Annotated[Path | None, BeforeValidator(lambda path: path or None)] = None

    @property
    def domain(self) -> Domain:
        return Domain(self.chain_id, self.arena)


class Home:
    def __init__(self, folder: Path | str | None = None) -> None:
        self.folder = Path(folder or os.environ.get(HOME_VARIABLE) or "~/.sealcast").expanduser()
        self.keystore = self.folder / "keystore.json"
        self.calls = self.folder / "calls" / "calls.sqlite"  # what models have been paid for
        self.evidence = self.folder / "evidence"  # what their searches have found
        self.bridge = self.folder / "bridge"  # what bots have answered
        self.profile_path = self.folder / "agent.json"

    def profile(self) -> Profile | None:
        return Profile.load(self.profile_path) if os.path.lexists(self.profile_path) else None


def find_keystore(home: Home, named: Path | None) -> Path | None:
    """The named keystore comes first, then a key in the environment (None), then the one from `init`."""
    if named or has_key_in_environment():
        return named
    profile = home.profile()
    return (profile and profile.keystore) or (home.keystore if os.path.lexists(home.keystore) else None)


def load_key(keystore: Path | None) -> bytes:
    if keystore is None and not has_key_in_environment():
        raise BadInput(f"no key: run `sealcast agent init` to make a keystore, or set {KEY_VARIABLE}")
    return bytes(load_account(keystore).key)


def own_address(keystore: Path | None, key: Callable[[], bytes]) -> Address:
    """`key` may ask for a password, so it is called only if no keystore states the address."""
    return (keystore and keystore_address(keystore)) or address_of_key(key())


def has_key(home: Home, named: Path | None) -> bool:
    return find_keystore(home, named) is not None or has_key_in_environment()


def ensure_key(home: Home, named: Path | None) -> tuple[Address, Path | None]:
    """It makes a keystore only if there is no key yet, so it can be run again."""
    if not has_key(home, named):
        create_keystore(home.keystore)
    keystore = find_keystore(home, named)
    return own_address(keystore, lambda: load_key(keystore)), keystore


def pin(home: Home, profile: Profile, named: Path | None) -> None:
    remembered = named.resolve() if named else (home.profile() or profile).keystore
    profile.model_copy(update={"keystore": remembered}).save(home.profile_path)


def model_key(key: bytes, name: str) -> bytes:
    """Derives a key for one model of a config file, so that each has an address but no keystore."""
    return hmac.digest(key, b"sealcast-model-1:" + name.encode(), hashlib.sha256)
