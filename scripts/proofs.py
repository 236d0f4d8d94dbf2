"""Proves the properties in contracts/proofs with halmos, on the bytecode that the package ships.

By default it runs the quick proofs, whose names start with check_. docs/security.md has their bounds.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from scripts.build_artifacts import ARTIFACTS, ROOT, compile_contracts

# Where each contract under proof comes from. The libraries are built here, as no artifact holds them alone.
SOURCES = {
    "Arena": "contracts/src/Arena.sol",
    "ChainlinkResolver": "contracts/src/ChainlinkResolver.sol",
    "Libraries": "contracts/proofs/Libraries.sol",
}
HALMOS = [
    *("halmos", "--forge-build-out", "build/forge-proofs", "--no-status", "--early-exit"),
    *("--loop", "300", "--panic-error-codes", "*"),
    # The solver comes with halmos. Given by name, it might be downloaded instead.
    *("--solver-command", "yices-smt2 --smt2-model-format --bvconst-in-decimal", "--solver-threads", "1"),
]
# By a proof's prefix. The quick proofs' slowest question takes the solver about a second.
LONGEST_QUESTION = {"check_": "1m", "deep_": "10m"}
LONGEST_RUN = 3600  # seconds
PASSED, COUNTEREXAMPLE = 0, 1  # halmos has other codes for a timeout, or for a proof whose every path reverts


@dataclass(frozen=True)
class Bug:
    proof: str  # the one that must find it, without its prefix
    contract: str
    file: str  # in contracts/src
    right: str
    wrong: str


PACKED, SCORES = ("Libraries", "libraries/Packed.sol"), ("Libraries", "libraries/Scores.sol")
ARENA, RESOLVER = ("Arena", "Arena.sol"), ("ChainlinkResolver", "ChainlinkResolver.sol")
BUGS = [
    Bug("appendIsConcat", *PACKED, "add(add(target, 32), length)", "add(target, 32)"),
    Bug("readAndLoadAreBigEndian", *PACKED, "add(data.offset, offset)", "data.offset"),
    Bug("hashUint16sIsTheHashOfAnArray", *PACKED, "gt(value, largest)", "gt(value, add(largest, 1))"),
    Bug("firstWordIsTheStartOfALongEnoughReply", *PACKED, "returndatasize(), 31", "returndatasize(), 30"),
    Bug("squaredErrorIsTheSquaredMiss", *SCORES, "miss * miss", "uint128(miss) * miss"),
    Bug("totalErrorIsTheSumOverCountedMarkets", *SCORES, "yes >>= 1", "yes >>= 2"),
    Bug(
        "statusOfFollowsThePayouts",
        *SCORES,
        "return noPayout == 0 ? MarketStatus.Yes",
        "return noPayout < 2 ? MarketStatus.Yes",
    ),
    Bug(
        "openingNeverScoresWorseThanForfeiting",
        *ARENA,
        "largest > Scores.CERTAIN",
        "largest > Scores.CERTAIN + 1",
    ),
    Bug(
        "anybodyCanGiveAnEntryItsTrueScore",
        *ARENA,
        "_score(round, entries, accepted, batch.settled);",
        "require(batch.settled & indexes == 0); _score(round, entries, accepted, batch.settled);",
    ),
    Bug(
        "anybodyCanGiveAnEntryItsTrueScore",
        *ARENA,
        "_score(round, entries, accepted, batch.settled);",
        "require(msg.sender == _agentAt(entries, 0)); _score(round, entries, accepted, batch.settled);",
    ),
    Bug(
        "aCommitLandsUntilTheDeadline",
        *ARENA,
        "block.timestamp < round.commitDeadline",
        "block.timestamp + 1 < round.commitDeadline",
    ),
    Bug("noEntryCountsTwice", *ARENA, "(skipped | indexes) & bit", "skipped & bit"),
    Bug(
        "aBaselineAndOutcomesNeverChange",
        *ARENA,
        "require(round.prices.length == 0, BaselineAlreadyPosted());",
        "",
    ),
    Bug("aBaselineAndOutcomesNeverChange", *ARENA, "require(round.resolvedAt == 0, AlreadyResolved());", ""),
    Bug("theSearchFindsTheLastRoundAtOrBeforeATime", *RESOLVER, "updatedAt <= time", "updatedAt < time"),
    Bug("laterRoundsNeverChangeAPrice", *RESOLVER, "number + 2, time)", "number + 2, type(uint32).max)"),
    Bug(
        "laterRoundsNeverChangeAPrice",
        *RESOLVER,
        "require(block.timestamp > time, TooEarly(uint256(time) + 1));",
        "",
    ),
    Bug("laterRoundsNeverChangeAPrice", *RESOLVER, "block.timestamp > time,", "block.timestamp >= time,"),
    Bug("aPriceThatAGapHidesStaysHidden", *RESOLVER, "number + 2, time)", "number + 3, time + 1)"),
    Bug("aMissingRoundNeverGivesAWrongPrice", *RESOLVER, "if (!isPastAGap) ", ""),
]


def built(contract: str, changed: dict[str, str] | None = None) -> str:
    return "0x" + str(compile_contracts([SOURCES[contract]], changed)[contract]["evm"]["bytecode"]["object"])


def shipped_code() -> dict[str, str]:
    shipped = [name for name in SOURCES if name != "Libraries"]
    codes = {name: json.loads((ARTIFACTS / f"{name}.json").read_text())["bytecode"] for name in shipped}
    return codes | {"Libraries": built("Libraries")}


def run_halmos(
    prefix: str, pattern: str, codes: dict[str, str], *, quiet: bool, case: str = "none"
) -> dict[str, int | None]:
    """Each proof's exit code, or None if it passed with a loop cut short, which proves too little."""
    environment = os.environ | {f"SEALCAST_CODE_{name}": code for name, code in codes.items()}
    environment["SEALCAST_CASE"] = "0x" + case.encode().hex()
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        command = [*HALMOS, "--function", prefix, "--match-test", pattern, "--json-output", str(report)]
        command += ["--solver-timeout-assertion", LONGEST_QUESTION[prefix]]
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=LONGEST_RUN, check=False
        )
        if not quiet:  # halmos prints the whole of any code that forge did not build
            print(re.sub(r"WARNING +unknown deployed bytecode:[\s0-9a-fx]+\n", "", done.stdout + done.stderr))
        contracts = json.loads(report.read_text())["test_results"] if report.exists() else {}
    return {
        result["name"].partition("(")[0]: None if result["num_bounded_loops"] else result["exitcode"]
        for results in contracts.values()
        for result in results
    }


def proofs_text() -> str:
    return "".join(path.read_text() for path in sorted(ROOT.glob("contracts/proofs/*.sol")))


def proof_names(prefix: str, pattern: str) -> list[str]:
    names = re.findall(rf"function ({prefix}\w+)", proofs_text())
    return [name for name in names if re.search(pattern, name)]


def prove(prefix: str, pattern: str) -> bool:
    """Every proof that is written must report back: halmos only warns of a contract that it cannot set up."""
    results = run_halmos(prefix, pattern, shipped_code(), quiet=False)
    wanted = proof_names(prefix, pattern)
    unproved = [name for name in wanted if results.get(name) != PASSED]
    for name in unproved:
        print(f"not proved: {name}")
    print(f"{len(wanted) - len(unproved)} of {len(wanted)} proved")
    return bool(wanted) and not unproved


def find_planted_bugs(prefix: str, pattern: str) -> bool:
    codes, found = shipped_code(), []
    for name in proof_names(prefix, pattern):
        bugs = [bug for bug in BUGS if name.startswith(prefix + bug.proof)]
        if not bugs:
            sys.exit(f"{name} has no planted bug: add one to scripts/proofs.py")
        for bug in bugs:
            path = f"contracts/src/{bug.file}"
            text = (ROOT / path).read_text()
            if text.count(bug.right) != 1:
                sys.exit(f"{path} does not hold `{bug.right}` exactly once")
            broken = built(bug.contract, {path: text.replace(bug.right, bug.wrong)})
            results = run_halmos(prefix, rf"^{name}\(", codes | {bug.contract: broken}, quiet=True)
            found.append(results.get(name) == COUNTEREXAMPLE)
            print(f"{'found' if found[-1] else 'MISSED':7}{name}: `{bug.right}` to `{bug.wrong}`", flush=True)
    print(f"{sum(found)} of {len(found)} planted bugs found")
    return bool(found) and all(found)


def reach_cases(prefix: str, pattern: str) -> bool:
    """A proof that is told to fail at one of its cases must give a counterexample, or it never gets there."""
    codes, reached = shipped_code(), []
    cases = re.findall(r'covers\(\s*"(.+?)"', proofs_text())
    for case in cases:
        if not proof_names("check_", "^check_" + case.partition(":")[0]):
            sys.exit(f'the case "{case}" names no proof')
    for name in proof_names(prefix, pattern):
        for case in (case for case in cases if name.startswith(prefix + case.partition(":")[0])):
            results = run_halmos(prefix, rf"^{name}\(", codes, quiet=True, case=case)
            reached.append(results.get(name) == COUNTEREXAMPLE)
            print(f"{'reached' if reached[-1] else 'MISSED':9}{name}:{case.partition(':')[2]}", flush=True)
    print(f"{sum(reached)} of {len(reached)} cases reached")
    return bool(reached) and all(reached)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/prove", description=__doc__)
    parser.add_argument(
        "only", nargs="?", default="", metavar="WORD", help="only the proofs with it in their name"
    )
    parser.add_argument("--deep", action="store_true", help="the slow proofs instead, with wider bounds")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--planted", action="store_true", help="show that each proof fails on a planted bug")
    instead.add_argument("--cases", action="store_true", help="show that each proof reaches its named cases")
    arguments = parser.parse_args()
    run = find_planted_bugs if arguments.planted else reach_cases if arguments.cases else prove
    return 0 if run("deep_" if arguments.deep else "check_", re.escape(arguments.only)) else 1


if __name__ == "__main__":
    sys.exit(main())
