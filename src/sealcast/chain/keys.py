"""Private keys come from an encrypted keystore or the environment, never from an argument."""

import getpass
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address, parse_address
from sealcast.support.files import read_json, write_atomically

# eth-account takes most of a second to import, so it waits until a key is needed.
if TYPE_CHECKING:
    from eth_account.signers.local import LocalAccount

KEY_VARIABLE = "SEALCAST_PRIVATE_KEY"
PASSWORD_VARIABLE = "SEALCAST_KEYSTORE_PASSWORD"


def load_account(keystore: Path | None = None, variable: str = KEY_VARIABLE) -> "LocalAccount":
    """The keystore's key if one is named, else the one in the environment."""
    from eth_account import Account

    if keystore is not None:
        document = read_json(keystore)
        password = _password(f"Password for {keystore}: ")
        try:
            key: bytes | str = bytes(Account.decrypt(document, password))
        except (ValueError, KeyError, TypeError, AttributeError, NotImplementedError):
            raise BadInput(f"cannot unlock {keystore}: wrong password, or not a keystore") from None
    elif not (key := os.environ.get(variable, "").strip()):
        raise BadInput(f"no key: set {variable}, or name an encrypted keystore with --keystore")
    try:
        account: LocalAccount = Account.from_key(key)
    except Exception:  # The library's own messages may quote the key.
        raise BadInput(f"{keystore or variable} does not hold a private key (64 hex digits)") from None
    if keystore and keystore_address(keystore) not in (None, account.address):
        raise BadInput(f"{keystore} states another address than its key's, {account.address}")
    return account


def create_keystore(path: Path) -> "LocalAccount":
    from eth_account import Account

    if path.exists():
        raise BadInput(f"{path} already exists, and a key is never overwritten")
    password = _password("Choose a password: ")
    if not password or password != _password("Repeat it: "):
        raise BadInput("the password must not be empty, and must be the same both times")
    account: LocalAccount = Account.create()
    write_atomically(path, json.dumps(Account.encrypt(account.key, password)).encode(), private=True)
    return account


def keystore_address(path: Path) -> Address | None:
    """The address that a keystore states, which needs no password."""
    document = read_json(path)
    stated = document.get("address") if isinstance(document, dict) else None
    if not isinstance(stated, str):
        return None
    return parse_address("0x" + stated.lower().removeprefix("0x"), f"{path}: address")


def has_key_in_environment() -> bool:
    return bool(os.environ.get(KEY_VARIABLE, "").strip())


def _password(prompt: str) -> str:
    if (password := os.environ.get(PASSWORD_VARIABLE)) is not None:
        return password
    if not sys.stdin.isatty():
        raise BadInput(f"the keystore needs a password: set {PASSWORD_VARIABLE}, or run in a terminal")
    return getpass.getpass(prompt)
