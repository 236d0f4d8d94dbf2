"""Builds the ABI and bytecode that the package ships, so that users need no compiler."""

import json
import sys
import tomllib
from pathlib import Path
from typing import Any

import solcx

ROOT = Path(__file__).resolve().parent.parent
ARTIFACTS = ROOT / "src" / "sealcast" / "contracts" / "artifacts"


def compile_contracts(paths: list[str], changed: dict[str, str] | None = None) -> dict[str, Any]:
    """Builds the contract that each file is named after, as a release does. `changed` replaces texts."""
    profiles = tomllib.loads((ROOT / "foundry.toml").read_text())["profile"]
    profile = profiles["default"] | profiles["release"]
    wanted = ["abi", "evm.bytecode.object", "evm.deployedBytecode.object"]
    settings: dict[str, Any] = {
        "remappings": profile["remappings"],
        "evmVersion": profile["evm_version"],
        "optimizer": {"enabled": profile["optimizer"], "runs": profile["optimizer_runs"]},
        "viaIR": profile["via_ir"],
        "metadata": {"bytecodeHash": profile["bytecode_hash"], "appendCBOR": profile["cbor_metadata"]},
        "outputSelection": {path: {Path(path).stem: wanted} for path in paths},
    }
    texts = {path: (ROOT / path).read_text() for path in paths} | (changed or {})
    contents = {path: {"content": text} for path, text in texts.items()}
    output = solcx.compile_standard(
        {"language": "Solidity", "sources": contents, "settings": settings},
        solc_binary=ROOT / "scripts" / "solc",
    )
    return {Path(path).stem: output["contracts"][path][Path(path).stem] for path in paths}


def artifact_texts() -> dict[str, str]:
    """The artifact files' texts, by file name."""
    paths = sorted([*ROOT.glob("contracts/src/*.sol"), *ROOT.glob("contracts/dev/*.sol")])
    texts = {}
    for name, contract in compile_contracts([path.relative_to(ROOT).as_posix() for path in paths]).items():
        artifact = {
            "abi": contract["abi"],
            "bytecode": "0x" + contract["evm"]["bytecode"]["object"],
            "runtime": "0x" + contract["evm"]["deployedBytecode"]["object"],
        }
        texts[f"{name}.json"] = json.dumps(artifact, sort_keys=True) + "\n"
    return texts


def main() -> int:
    built = artifact_texts()
    shipped = {path.name: path.read_text() for path in ARTIFACTS.glob("*.json")}
    stale = sorted(name for name in built.keys() | shipped.keys() if built.get(name) != shipped.get(name))
    if "--check" in sys.argv:
        if stale:
            print(f"stale artifacts: {', '.join(stale)}; run scripts/build-artifacts", file=sys.stderr)
        return 1 if stale else 0
    for name in stale:
        if name in built:
            (ARTIFACTS / name).write_text(built[name])
        else:
            (ARTIFACTS / name).unlink()
    return 0


if __name__ == "__main__":
    sys.exit(main())
