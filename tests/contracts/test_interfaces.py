"""What the shipped contracts offer, and whether it fits what they meet on a real chain."""

import json
import re
from pathlib import Path

import pytest
from eth_utils.abi import collapse_if_tuple

from sealcast.contracts.binding import artifact, signature_of
from sealcast.protocol.primitives import keccak

ROOT = Path(__file__).parents[2]
SHIPPED = ["Arena", "Publisher", "CtfResolver", "PolymarketResolver"]
MAX_CODE_SIZE = 24_576
CREATE, CALL, CALLCODE, DELEGATECALL, CREATE2, SELFDESTRUCT = 0xF0, 0xF1, 0xF2, 0xF4, 0xF5, 0xFF


def shapes(abi):
    return {
        signature_of(item): (
            item.get("stateMutability"),
            [collapse_if_tuple(output) for output in item.get("outputs", [])],
            [parameter.get("indexed") for parameter in item["inputs"]],
        )
        for item in abi
        if item["type"] in ("function", "event")
    }


def canonical(data, name):
    return shapes(json.loads((data / "erc-8004" / f"{name}Registry.json").read_text()))


def opcodes(code):
    """Those before the code ends and its table of constants begins."""
    found, position = set(), 0
    while position < len(code) and code[position] != 0xFE:
        found.add(opcode := code[position])
        position += 1 + (opcode - 0x5F if 0x60 <= opcode <= 0x7F else 0)
    assert position > 0.9 * len(code)
    return found


# The registry's source has isAuthorizedOrOwner, but the recorded ABI does not. The publisher does without it.
@pytest.mark.parametrize(
    ("name", "unrecorded"), [("Identity", {"isAuthorizedOrOwner(address,uint256)"}), ("Reputation", set())]
)
def test_the_stand_in_registries_have_the_canonical_signatures(data, name, unrecorded):
    ours, theirs = shapes(artifact(f"Dev{name}Registry").abi), canonical(data, name)
    assert {signature for signature, shape in ours.items() if theirs.get(signature) != shape} == unrecorded


def test_the_publisher_calls_only_what_the_canonical_registries_have(data):
    source = (ROOT / "contracts/src/interfaces/IERC8004.sol").read_text()
    declared = {
        f"{name}({','.join(parameter.split()[0] for parameter in parameters.split(','))})"
        for name, parameters in re.findall(r"function (\w+)\(([^)]+)\)", source)
    }
    assert "giveFeedback(uint256,int128,uint8,string,string,string,string,bytes32)" in declared
    assert declared <= canonical(data, "Identity").keys() | canonical(data, "Reputation").keys()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Arena", "commit createLeague forfeit openRound postBaseline resolve reveal settle"),
        ("Publisher", "link publish register"),
        ("CtfResolver", ""),
        ("PolymarketResolver", ""),
    ],
)
def test_there_is_no_owner_pause_or_setter(name, expected):
    entry_points = [
        item for item in artifact(name).abi if item["type"] in ("function", "fallback", "receive")
    ]
    writers = [item.get("name") for item in entry_points if item["stateMutability"] != "view"]
    assert sorted(writers) == expected.split()


@pytest.mark.parametrize("name", SHIPPED)
def test_the_code_fits_any_chain_and_can_neither_be_replaced_nor_run_anothers(name):
    code = artifact(name).runtime
    assert len(code) <= MAX_CODE_SIZE
    assert not opcodes(code) & {CREATE, CREATE2, CALLCODE, DELEGATECALL, SELFDESTRUCT}
    # All other calls are static, so only the publisher can ever be re-entered.
    assert (CALL in opcodes(code)) == (name == "Publisher")


def test_the_protocol_page_gives_each_log_as_the_contracts_do():
    page = (ROOT / "docs/protocol.md").read_text()
    events = [
        item for name in ("Arena", "Publisher") for item in artifact(name).abi if item["type"] == "event"
    ]
    assert len(events) == 11
    for event in events:
        row = next(line for line in page.splitlines() if line.startswith(f"| `{event['name']}`"))
        assert keccak(signature_of(event).encode()).hex() in row


def test_the_testing_page_gives_the_bounds_of_every_proof():
    proofs = "".join(path.read_text() for path in ROOT.glob("contracts/proofs/*.sol"))
    listed = re.findall(r"^\| `([a-z]\w+)` \|", (ROOT / "docs/security.md").read_text(), re.MULTILINE)
    assert len(listed) > 10
    assert sorted(listed) == sorted(re.findall(r"function check_(\w+)", proofs))


def test_the_security_page_names_only_tests_that_exist():
    named = set(re.findall(r"`((?:test|testFuzz|invariant)_\w+)`", (ROOT / "docs/security.md").read_text()))
    files = [*ROOT.glob("contracts/test/*.sol"), *ROOT.glob("tests/contracts/*.py")]
    written = set(re.findall(r"(?:function|def) (\w+)\(", "".join(path.read_text() for path in files)))
    assert len(named) > 20
    assert named <= written
