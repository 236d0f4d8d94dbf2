"""Breaks the contracts in hundreds of small ways, in a copy, and counts how many the forge tests catch.

A mutant swaps one operator, adds one to one number, or leaves out one statement. Assembly is not mutated: it
is fuzzed against plain Solidity instead.
"""

import argparse
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
ARTIFACTS = Path("src/sealcast/contracts/artifacts")
# Each source, and the contract that is rebuilt with it.
SOURCES = {
    "Arena.sol": "Arena",
    "libraries/Journal.sol": "Arena",
    "libraries/Scores.sol": "Arena",
    "libraries/Signatures.sol": "Arena",
    "Publisher.sol": "Publisher",
    "CompactPublisher.sol": "CompactPublisher",
    "Desk.sol": "Desk",
    "Settler.sol": "Settler",
    "OrderAnchor.sol": "OrderAnchor",
    "ChainlinkResolver.sol": "ChainlinkResolver",
    "libraries/Legs.sol": "ChainlinkResolver",
    "PriceLeague.sol": "PriceLeague",
    "libraries/RandomWalk.sol": "PriceLeague",
}
# The quick suites run first, since they catch nearly everything.
STAGES = {
    "Arena": ["Promises", "Rounds|Signers|KnownFailures", "Entries", "GasLimits|Vectors|Invariants"],
    "Publisher": ["^Publisher", "Vectors|GasLimits"],
    "CompactPublisher": ["CompactPublisher", "ServicesCampaign"],
    "Desk": ["Desk", "KeysCampaign"],
    "Settler": ["Settler", "ServicesCampaign"],
    "OrderAnchor": ["OrderAnchor", "KeysCampaign"],
    "ChainlinkResolver": ["ChainlinkResolver", "PriceLeague|PriceCampaign"],
    "PriceLeague": ["PriceLeague", "PriceCampaign"],
}
SWAPS = {
    **{"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "&&": "||", "||": "&&"},
    **{"+": "-", "-": "+", "*": "+", "/": "*", "%": "/", "&": "|", "|": "&", "<<": ">>", ">>": "<<"},
    **{"+=": "=", "-=": "+=", "|=": "=", "&=": "|=", ">>=": "<<=", "++": "--", "--": "++", "!": "", "~": ""},
}
STATEMENTS = ("ExpressionStatement", "EmitStatement", "IfStatement")


@dataclass(frozen=True)
class Mutant:
    source: str
    start: int
    end: int
    replacement: str

    def applied_to(self, text: bytes) -> bytes:
        return text[: self.start] + self.replacement.encode() + text[self.end :]

    def name(self, text: bytes) -> str:
        line, column = text.count(b"\n", 0, self.start) + 1, self.start - text.rfind(b"\n", 0, self.start)
        original = " ".join(text[self.start : self.end].decode().split())[:70]
        return f"{self.source}:{line}:{column}: `{original}` to `{self.replacement}`"


def span(node: dict[str, Any]) -> tuple[int, int]:
    start, length, _ = map(int, node["src"].split(":"))
    return start, start + length


def mutants_in(source: str, text: bytes, node: Any) -> Iterator[Mutant]:
    if isinstance(node, dict) and node.get("nodeType") != "InlineAssembly":
        kind, operator = node.get("nodeType"), node.get("operator")
        if operator in SWAPS:
            left = node.get("leftExpression") or node.get("leftHandSide")
            is_postfix = kind == "UnaryOperation" and not node["prefix"]
            after = span(left or node["subExpression"])[1] if left or is_postfix else span(node)[0]
            start = text.index(operator.encode(), after)
            yield Mutant(source, start, start + len(operator), SWAPS[operator])
        if kind == "Literal" and node["kind"] == "number":
            written = text[slice(*span(node))].decode()
            yield Mutant(source, *span(node), f"({written} + 1)")
        for statement in node.get("statements") or []:
            if statement["nodeType"] in STATEMENTS:
                start, end = span(statement)
                yield Mutant(source, start, end + (text[end : end + 1] == b";"), "{}")
        node = [child for key, child in node.items() if key != "typeName"]
    for child in node if isinstance(node, list) else []:
        yield from mutants_in(source, text, child)


class Workshop:
    """A copy of the project. Only the artifacts change, so the tests are compiled once."""

    def __init__(self, folder: Path, compiler: subprocess.Popen[str]) -> None:
        self.folder, self.compiler = folder, compiler
        self.profile = tomllib.loads((ROOT / "foundry.toml").read_text())["profile"]["default"]
        for part in ("contracts", ARTIFACTS, self.profile["out"], self.profile["cache_path"]):
            if (ROOT / part).exists():
                shutil.copytree(ROOT / part, folder / part)
        for part in ("foundry.toml", "docs/vectors.json", "scripts/forge", "scripts/solc"):
            (folder / part).parent.mkdir(exist_ok=True)
            shutil.copy(ROOT / part, folder / part)
        (folder / "node_modules").symlink_to(ROOT / "node_modules")
        self.texts = {source: (folder / "contracts/src" / source).read_bytes() for source in SOURCES}

    def mutants(self, source: str) -> list[Mutant]:
        tree = self._compile({}, source, {"": ["ast"]})["sources"][f"contracts/src/{source}"]["ast"]
        return sorted(mutants_in(source, self.texts[source], tree), key=lambda mutant: mutant.start)

    def bytecode(self, contract: str, changed: dict[str, bytes]) -> str | None:
        output = self._compile(changed, f"{contract}.sol", {contract: ["evm.bytecode.object"]})
        if any(error["severity"] == "error" for error in output.get("errors", [])):
            return None
        return str(
            output["contracts"][f"contracts/src/{contract}.sol"][contract]["evm"]["bytecode"]["object"]
        )

    def passes(self, contract: str, bytecode: str) -> bool:
        path = ARTIFACTS / f"{contract}.json"
        (self.folder / path).write_text(json.dumps({"bytecode": "0x" + bytecode}))
        try:
            return all(map(self._suites_pass, STAGES[contract]))
        finally:
            shutil.copy(ROOT / path, self.folder / path)

    def _suites_pass(self, suites: str) -> bool:
        quick = {"FUZZ_RUNS": "24", "INVARIANT_RUNS": "2", "INVARIANT_SHRINK_RUN_LIMIT": "0"}
        environment = os.environ | {f"FOUNDRY_{key}": value for key, value in quick.items()}
        environment["SEALCAST_UNOPTIMIZED"] = "true"
        command = [self.folder / "scripts/forge", "test", "--fail-fast", "--threads", "1", "--mc", suites]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        shutil.rmtree(self.folder / "build/forge-failures", ignore_errors=True)  # or forge would replay them
        if done.returncode and "[FAIL" not in done.stdout:
            sys.exit(f"forge broke down, which says nothing about a mutant:\n{done.stderr}")
        return done.returncode == 0

    def _compile(self, changed: dict[str, bytes], source: str, wanted: dict[str, list[str]]) -> Any:
        texts = {source: self.texts[source]} | changed
        job = {
            "language": "Solidity",
            "sources": {f"contracts/src/{name}": {"content": text.decode()} for name, text in texts.items()},
            "settings": {
                "remappings": self.profile["remappings"],
                "evmVersion": self.profile["evm_version"],
                "metadata": {"appendCBOR": False},
                "outputSelection": {f"contracts/src/{source}": wanted},
            },
        }
        assert self.compiler.stdin and self.compiler.stdout
        print(json.dumps(job), file=self.compiler.stdin, flush=True)
        return json.loads(self.compiler.stdout.readline())


def judge(workshop: Workshop, only: list[str], minutes: float) -> dict[str, Counter[str]]:
    stop = time.monotonic() + 60 * minutes
    mutants = [mutant for source in SOURCES for mutant in workshop.mutants(source)]
    mutants = [m for m in mutants if m.name(workshop.texts[m.source]).startswith(tuple(only or [""]))]
    contracts = {SOURCES[mutant.source] for mutant in mutants}
    originals = {contract: workshop.bytecode(contract, {}) for contract in contracts}
    if not all(code and workshop.passes(contract, code) for contract, code in originals.items()):
        sys.exit("the tests fail with no mutation: run scripts/forge test")
    random.Random(1).shuffle(mutants)  # so that a run that is cut short is a fair sample
    print(f"{len(mutants)} mutants", flush=True)

    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for mutant in itertools.takewhile(lambda _: time.monotonic() < stop, mutants):
        contract, text = SOURCES[mutant.source], workshop.texts[mutant.source]
        code = workshop.bytecode(contract, {mutant.source: mutant.applied_to(text)})
        if code is None or code == originals[contract]:
            verdict = "left out"  # it does not compile, or is no part of this contract
        else:
            verdict = "survived" if workshop.passes(contract, code) else "caught"
        tallies[mutant.source][verdict] += 1
        print(f"{verdict:9}{mutant.name(text)}", flush=True)
    return tallies


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/contract-mutants", description=__doc__)
    parser.add_argument("only", nargs="*", metavar="PLACE", help="such as Publisher.sol or Arena.sol:120:")
    parser.add_argument("--minutes", type=float, default=60, help="stop after so long (default: 60)")
    arguments = parser.parse_args()
    command, pipe = [ROOT / "scripts/solc", "--json-lines"], subprocess.PIPE
    with (
        tempfile.TemporaryDirectory(prefix="sealcast-mutants-") as folder,
        subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, text=True) as compiler,
    ):
        tallies = judge(Workshop(Path(folder), compiler), arguments.only, arguments.minutes)
    for source, tally in sorted(tallies.items()):
        print(f"{source}: {tally['caught']} of {tally['caught'] + tally['survived']} caught")


if __name__ == "__main__":
    main()
