"""The only internal names that these tests use. When one moves, change its line here."""

import json
from pathlib import Path

import sealcast
from sealcast.support.downloads import anvil_path, ctf_bytecode

__all__ = ["PACKAGE", "anvil_path", "contract_code", "ctf_bytecode"]

PACKAGE = Path(sealcast.__file__).parent


def contract_code(name):
    """The creation and runtime code that the package ships, as hex."""
    [path] = PACKAGE.rglob(f"{name}.json")
    artifact = json.loads(path.read_bytes())
    return artifact["bytecode"], artifact["runtime"]
