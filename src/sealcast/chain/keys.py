"""Private keys come from an encrypted keystore or the environment, never from an argument."""

import getpass
import json
import os
import secrets
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address, parse_address
from sealcast.protocol.signing import address_of_key
from sealcast.support.files import read_json, read_text, write_atomically

# eth-account takes most of a second to import, so it waits until a key is needed.
if TYPE_CHECKING:
    from eth_account.signers.local import LocalAccount

KEY_VARIABLE = "SEALCAST_PRIVATE_KEY"
PASSWORD_VARIABLE = "SEALCAST_KEYSTORE_PASSWORD"


def load_account(
    keystore: Path | None = None, variable: str = KEY_VARIABLE, *, password: str | None = None
) -> "LocalAccount":
    """The keystore's key if one is named, else the one in the environment."""
    from eth_account import Account

    if keystore is not None:
        document = read_json(keystore)
        if password is None or password_file(keystore).exists():
            password = password_for(keystore)
        try:
            key: bytes | str = bytes(Account.decrypt(document, password))
        except (ValueError, KeyError, TypeError, AttributeError, NotImplementedError):
            raise BadInput(f"cannot unlock {keystore}: wrong password, or not a keystore") from None
    elif not (key := os.environ.get(variable, "").strip()):
        raise BadInput(f"no key: set {variable}, or name an encrypted keystore with --keystore")
    try:
        account: LocalAccount = Account.from_key(key)
        address_of_key(account.key)  # eth-account takes zero for a key, and nothing can be signed with it.
    except Exception:  # The library's own messages may quote the key.
        raise BadInput(f"{keystore or variable} does not hold a private key (64 hex digits)") from None
    if keystore and keystore_address(keystore) not in (None, account.address):
        raise BadInput(f"{keystore} states another address than its key's, {account.address}")
    return account


def create_keystore(path: Path, password: str | None = None) -> "LocalAccount":
    _refuse_to_overwrite(path)
    return _write_keystore(path, password or choose_password())


def create_keystore_for(chain_id: int, path: Path, password: str | None = None) -> "LocalAccount":
    """Only a local chain's key, which can hold no money, may do without a chosen password."""
    is_unattended = chain_id == LOCAL_CHAIN_ID and not password
    return _create_unattended(path) if is_unattended else create_keystore(path, password)


def _create_unattended(path: Path) -> "LocalAccount":
    """Its password is random and kept beside it, so only the files' permissions protect the key."""
    _refuse_to_overwrite(path)
    write_atomically(password_file(path), (password := secrets.token_hex(32)).encode(), private=True)
    # Nobody can guess such a password, so there is no need to make guessing slow.
    return _write_keystore(path, password, kdf="pbkdf2", iterations=1)


def create_keystore_like(chain_id: int, old: Path, path: Path) -> "LocalAccount":
    """With the same password, unless that is kept beside the old one."""
    if password_file(old).exists():
        return create_keystore_for(chain_id, path)
    password = password_for(old)
    if old.exists():
        load_account(old, password=password)  # so that a mistyped password locks nothing
    return create_keystore(path, password)


def move_keystore(path: Path, to: Path) -> None:
    """With its password, which is copied first, so that a crash leaves no key without one."""
    if password_file(path).exists():
        write_atomically(password_file(to), password_for(path).encode(), private=True)
    path.replace(to)
    password_file(path).unlink(missing_ok=True)


def choose_password() -> str:
    password = _password("Choose a password: ")
    if not password or password != _password("Repeat it: "):
        raise BadInput("the password must not be empty, and must be the same both times")
    return password


def password_file(keystore: Path) -> Path:
    return keystore.with_name(f"{keystore.name}.password")


def password_for(keystore: Path) -> str:
    """From the file beside it, else the environment, else the terminal."""
    if (beside := password_file(keystore)).exists():
        return read_text(beside, 4096).rstrip("\r\n")
    return _password(f"Password for {keystore}: ")


def keystore_address(path: Path) -> Address | None:
    """The address that a keystore states, which needs no password."""
    document = read_json(path)
    stated = document.get("address") if isinstance(document, dict) else None
    if not isinstance(stated, str):
        return None
    return parse_address("0x" + stated.lower().removeprefix("0x"), f"{path}: address")


def address_in(keystore: Path) -> Address:
    """It is unlocked only if it states no address."""
    return keystore_address(keystore) or load_account(keystore).address


def has_key_in_environment() -> bool:
    return bool(os.environ.get(KEY_VARIABLE, "").strip())


def _refuse_to_overwrite(path: Path) -> None:
    if path.exists():
        raise BadInput(f"{path} already exists, and a key is never overwritten")


def _write_keystore(path: Path, password: str, **options: Any) -> "LocalAccount":
    from eth_account import Account

    account: LocalAccount = Account.create()
    document = Account.encrypt(account.key, password, **options)
    write_atomically(path, json.dumps(document).encode(), private=True)
    return account


def _password(prompt: str) -> str:
    if (password := os.environ.get(PASSWORD_VARIABLE)) is not None:
        return password
    if not sys.stdin.isatty():
        raise BadInput(f"the keystore needs a password: set {PASSWORD_VARIABLE}, or run in a terminal")
    return getpass.getpass(prompt)
