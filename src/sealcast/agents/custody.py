"""Which key an agent signs with. `sealcast.keys` is imported late, since it takes most of a second."""

import hashlib
import hmac
import os
from dataclasses import replace
from pathlib import Path

from sealcast.agents.home import Home, Profile
from sealcast.errors import BadInput
from sealcast.files import read_json
from sealcast.protocol.primitives import Address, parse_address
from sealcast.protocol.signing import address_of_key


def find_keystore(home: Home, named: Path | None) -> Path | None:
    """A named keystore, else none if the environment has a key, else the one from `init`."""
    if named or _has_key_in_environment():
        return named
    profile = home.profile()
    return (profile and profile.keystore) or (home.keystore if os.path.lexists(home.keystore) else None)


def load_key(keystore: Path | None) -> bytes:
    if keystore is None and not _has_key_in_environment():
        raise BadInput("no key: run `sealcast agent init` to make a keystore, or set SEALCAST_PRIVATE_KEY")
    from sealcast.keys import load_account

    account = load_account(keystore)
    if keystore and keystore_address(keystore) not in (None, account.address):
        raise BadInput(f"{keystore} states another address than its key's, {account.address}")
    return bytes(account.key)


def initialise(home: Home, profile: Profile, named: Path | None) -> tuple[Address, Path | None]:
    """Pins the profile. It makes a keystore only if there is no key yet, so it can be run again."""
    keystore = find_keystore(home, named)
    if keystore is None and not _has_key_in_environment():
        from sealcast.keys import create_keystore

        create_keystore(keystore := home.keystore)
    address = (keystore and keystore_address(keystore)) or address_of_key(load_key(keystore))
    earlier = home.profile() or profile
    home.save_profile(replace(profile, keystore=named.resolve() if named else earlier.keystore))
    return address, keystore


def keystore_address(path: Path) -> Address | None:
    """The address that a keystore states, which needs no password."""
    document = read_json(path)
    stated = document.get("address") if isinstance(document, dict) else None
    if not isinstance(stated, str):
        return None
    return parse_address("0x" + stated.lower().removeprefix("0x"), f"{path}: address")


def model_key(key: bytes, name: str) -> bytes:
    """Each model of a config file enters under its own address, and one keystore holds them all."""
    return hmac.digest(key, b"sealcast-model-1:" + name.encode(), hashlib.sha256)


def _has_key_in_environment() -> bool:
    return bool(os.environ.get("SEALCAST_PRIVATE_KEY", "").strip())
