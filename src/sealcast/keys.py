"""Private keys come from an encrypted keystore or the environment, never from an argument."""

import getpass
import json
import os
import sys
from pathlib import Path

from eth_account import Account
from eth_account.signers.local import LocalAccount

from sealcast.errors import BadInput
from sealcast.files import read_json, write_atomically

KEY_VARIABLE = "SEALCAST_PRIVATE_KEY"
PASSWORD_VARIABLE = "SEALCAST_KEYSTORE_PASSWORD"


def load_account(keystore: Path | None = None, variable: str = KEY_VARIABLE) -> LocalAccount:
    """The keystore's key if one is named, else the one in the environment."""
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
    return account


def create_keystore(path: Path) -> LocalAccount:
    if path.exists():
        raise BadInput(f"{path} already exists, and a key is never overwritten")
    password = _password("Choose a password: ")
    if not password or password != _password("Repeat it: "):
        raise BadInput("the password must not be empty, and must be the same both times")
    account: LocalAccount = Account.create()
    write_atomically(path, json.dumps(Account.encrypt(account.key, password)).encode(), private=True)
    return account


def _password(prompt: str) -> str:
    if (password := os.environ.get(PASSWORD_VARIABLE)) is not None:
        return password
    if not sys.stdin.isatty():
        raise BadInput(f"the keystore needs a password: set {PASSWORD_VARIABLE}, or run in a terminal")
    return getpass.getpass(prompt)
