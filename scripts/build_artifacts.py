"""Builds the ABI and bytecode that the package ships, so that users need no compiler."""

import json
import sys
import tomllib
from pathlib import Path
from typing import Any

import solcx

ROOT = Path(__file__).resolve().parent.parent
ARTIFACTS = ROOT / "src" / "sealcast" / "contracts" / "artifacts"


def compile_contracts() -> dict[str, str]:
    """The artifact files' texts, by file name."""
    profiles = tomllib.loads((ROOT / "foundry.toml").read_text())["profile"]
    profile = profiles["default"] | profiles["release"]
    paths = sorted([*ROOT.glob("contracts/src/*.sol"), *ROOT.glob("contracts/dev/*.sol")])
    sources = {path.relative_to(ROOT).as_posix(): {"content": path.read_text()} for path in paths}
    wanted = ["abi", "evm.bytecode.object", "evm.deployedBytecode.object"]
    settings: dict[str, Any] = {
        "remappings": profile["remappings"],
        "evmVersion": profile["evm_version"],
        "optimizer": {"enabled": profile["optimizer"], "runs": profile["optimizer_runs"]},
        "viaIR": profile["via_ir"],
        "metadata": {"bytecodeHash": profile["bytecode_hash"], "appendCBOR": profile["cbor_metadata"]},
        "outputSelection": {source: {Path(source).stem: wanted} for source in sources},
    }
    output = solcx.compile_standard(
        {"language": "Solidity", "sources": sources, "settings": settings},
        solc_binary=ROOT / "scripts" / "solc",
    )
    texts = {}
    for source in sources:
        name = Path(source).stem
        contract = output["contracts"][source][name]
        artifact = {
            "abi": contract["abi"],
            "bytecode": "0x" + contract["evm"]["bytecode"]["object"],
            "runtime": "0x" + contract["evm"]["deployedBytecode"]["object"],
        }
        texts[f"{name}.json"] = json.dumps(artifact, sort_keys=True) + "\n"
    return texts


def main() -> int:
    built = compile_contracts()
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
