"""The only internal names that these tests use. When one moves, change its line here."""

import json
from pathlib import Path

import sealcast
from sealcast.cli.main import build_parser, main
from sealcast.support.downloads import anvil_path, chainlink_proxy_bytecode, ctf_bytecode

__all__ = [
    "JS_MODULES",
    "PACKAGE",
    "ROOT",
    "anvil_path",
    "build_parser",
    "chainlink_proxy_bytecode",
    "contract_code",
    "ctf_bytecode",
    "main",
]

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = Path(sealcast.__file__).parent
JS_MODULES = {
    "sealcast": ROOT / "typescript/src/index.ts",
    "sealcast/node": ROOT / "typescript/src/folder-store.ts",
}


def contract_code(name):
    """The creation and runtime code that the package ships, as hex."""
    [path] = PACKAGE.rglob(f"{name}.json")
    artifact = json.loads(path.read_bytes())
    return artifact["bytecode"], artifact["runtime"]
