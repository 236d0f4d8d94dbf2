"""Which key an agent signs with."""

import hashlib
import hmac
import os
from dataclasses import replace
from pathlib import Path

from sealcast.agents.home import Home, Profile
from sealcast.errors import BadInput
from sealcast.keys import (
    KEY_VARIABLE,
    create_keystore,
    has_key_in_environment,
    keystore_address,
    load_account,
)
from sealcast.protocol.primitives import Address
from sealcast.protocol.signing import address_of_key


def find_keystore(home: Home, named: Path | None) -> Path | None:
    """A named keystore, else none if the environment has a key, else the one from `init`."""
    if named or has_key_in_environment():
        return named
    profile = home.profile()
    return (profile and profile.keystore) or (home.keystore if os.path.lexists(home.keystore) else None)


def load_key(keystore: Path | None) -> bytes:
    if keystore is None and not has_key_in_environment():
        raise BadInput(f"no key: run `sealcast agent init` to make a keystore, or set {KEY_VARIABLE}")
    return bytes(load_account(keystore).key)


def initialise(home: Home, profile: Profile, named: Path | None) -> tuple[Address, Path | None]:
    """Pins the profile. It makes a keystore only if there is no key yet, so it can be run again."""
    keystore = find_keystore(home, named)
    if keystore is None and not has_key_in_environment():
        create_keystore(keystore := home.keystore)
    address = (keystore and keystore_address(keystore)) or address_of_key(load_key(keystore))
    earlier = home.profile() or profile
    home.save_profile(replace(profile, keystore=named.resolve() if named else earlier.keystore))
    return address, keystore


def model_key(key: bytes, name: str) -> bytes:
    """Each model of a config file enters under its own address, and one keystore holds them all."""
    return hmac.digest(key, b"sealcast-model-1:" + name.encode(), hashlib.sha256)
