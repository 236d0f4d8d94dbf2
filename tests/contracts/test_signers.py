"""Other people's signers against the arena on Anvil. contracts/test/Signers.t.sol has the hostile wallets."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from eth_account import Account
from eth_account.messages import encode_typed_data

from sealcast.protocol import timelock
from sealcast.protocol.envelope import unseal_opening
from sealcast.protocol.primitives import ZERO_HASH, keccak, to_hex
from sealcast.protocol.types import Opening, Record, SignedCommit
from tests.support.league import address, key_of, played_league
from tests.support.vectors import VECTORS

FORECAST = "uint256 roundId,address agent,uint16[] probabilities,bytes32 reasoningHash,bytes32 salt"
COMMIT = "uint256 roundId,bytes32 roundHash,address agent,bytes32 commitment,bytes envelope"
# PUSH4 0x1626ba7e PUSH1 224 SHL PUSH0 MSTORE PUSH1 32 PUSH0 RETURN: a wallet that accepts any signature.
AGREEABLE = "0x631626ba7e60e01b5f5260205ff3"
INVALID = "0xfe"


@pytest.fixture(scope="module")
def league():
    with played_league() as league:
        yield league


def viem(document):
    script = Path(__file__).with_name("sign_with_viem.mjs")
    done = subprocess.run(["node", script], input=json.dumps(document), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def eth_account(document):
    def typed(name, fields, *values):
        domain = {"name": "Sealcast", "version": "1", "chainId": document["chainId"]}
        types = [dict(zip(("type", "name"), field.split(), strict=True)) for field in fields.split(",")]
        message = {field["name"]: value for field, value in zip(types, values, strict=True)}
        return encode_typed_data(domain | {"verifyingContract": document["arena"]}, {name: types}, message)

    account, rounds = Account.from_key(document["privateKey"]), []
    for case in document["rounds"]:
        opening = (case["probabilities"], case["reasoningHash"], case["salt"])
        forecast = typed("Forecast", FORECAST, case["id"], account.address, *opening)
        commitment = to_hex(keccak(b"\x19" + b"".join(forecast)))
        head = (case["id"], case["roundHash"], account.address)
        signed = account.sign_message(typed("Commit", COMMIT, *head, commitment, case["envelope"]))
        rounds.append({"roundHash": head[1], "commitment": commitment, "signature": to_hex(signed.signature)})
    return {"rounds": rounds}


def as_vector(round_, opening):
    markets = [
        {
            "id": to_hex(market.id),
            "question": market.question,
            "outcomes": market.outcomes,
            "category": market.category,
            "event": market.event,
            "end": market.end,
            "volume": market.volume,
            "tokenId": str(market.token_id),
            "oracle": market.oracle,
            "questionId": to_hex(market.question_id),
            "rulesHash": to_hex(market.rules_hash),
        }
        for market in round_.markets
    ]
    times = round_.schedule
    values = (times.commit_deadline, times.baseline_deadline, times.beacon_round, times.end, times.expiry)
    return {
        "id": round_.id,
        "roundHash": to_hex(round_.hash),
        "markets": markets,
        "schedule": dict(zip(VECTORS["rounds"][0]["schedule"], values, strict=True)),
        "probabilities": list(opening.probabilities),
        "reasoningHash": to_hex(opening.reasoning_hash),
        "salt": to_hex(opening.salt),
        "envelope": "0x",
    }


def delegate(league, name, code):
    """Gives a key's account this code with a real EIP-7702 transaction."""
    target, chain_id, sponsor = address(code), league.rpc.chain_id(), f"sponsor of {name}"
    league.rpc.call("anvil_setCode", target, code)
    league.chain.fund(address(sponsor))
    consent = Account.sign_authorization({"chainId": chain_id, "address": target, "nonce": 0}, key_of(name))
    fees = {"gas": 100_000, "maxFeePerGas": 10**11, "maxPriorityFeePerGas": 1}
    transaction = {"chainId": chain_id, "nonce": 0, "to": address(sponsor), "authorizationList": [consent]}
    signed = Account.sign_transaction(transaction | fees, key_of(sponsor))
    league.rpc.call("eth_sendRawTransactionSync", to_hex(signed.raw_transaction))
    assert league.rpc.code(address(name)) == bytes.fromhex("ef0100" + target[2:])


@pytest.mark.parametrize("library", [eth_account, viem])
def test_a_wallet_library_reproduces_the_vectors(library):
    made = library(VECTORS)

    keys = ("roundHash", "commitment", "signature")
    assert made["rounds"] == [{key: case[key] for key in keys} for case in VECTORS["rounds"]]
    if library is viem:
        assert (made["register"], made["link"]) == tuple(
            VECTORS[k]["signature"] for k in ("register", "link")
        )


@pytest.mark.parametrize("library", [eth_account, viem])
def test_what_a_wallet_library_signs_is_scored(league, library):
    name, agent = library.__name__, address(library.__name__)
    openings = [Opening(each, ZERO_HASH, keccak(b"salt")) for each in [(5000,), (0, 10_000)]]
    rounds = [league.open(len(opening.probabilities), question="Zürich?") for opening in openings]
    here = {"chainId": league.rpc.chain_id(), "arena": league.arena.address, "league": {"id": league.id}}
    mine = {"privateKey": to_hex(key_of(name)), "rounds": list(map(as_vector, rounds, openings))}

    for round_, opening, made in zip(rounds, openings, library(VECTORS | here | mine)["rounds"], strict=True):
        commitment, signature = (bytes.fromhex(made[key][2:]) for key in ("commitment", "signature"))
        league.send(
            league.arena.commit(round_.id, [SignedCommit(round_.id, agent, commitment, b"", signature)])
        )
        league.openings[round_.id, agent] = opening
    for round_ in rounds:
        league.baseline(round_)
    for round_ in rounds:
        league.resolve(round_, [True] * len(round_.markets))
        league.settle(round_)

    assert league.arena.records(league.id, [agent])[agent] == Record(2, 2, 0, 3, 5000**2 + 10**8, 3 * 5000**2)


def test_an_eip_7702_account_signs_with_its_key_or_through_its_code(league):
    delegate(league, "by key", INVALID)
    delegate(league, "by code", AGREEABLE)
    delegate(league, "by neither", INVALID)
    round_ = league.open(1)
    commits = [league.sign(round_, name, [1]) for name in ("by neither", "by code", "by key")]
    commits[:2] = [replace(commit, signature=b"not from the key") for commit in commits[:2]]

    league.send(league.arena.commit(round_.id, commits))

    assert list(league.history().rounds[round_.id].entries) == [address("by code"), address("by key")]


def test_an_agent_may_send_its_own_transaction(league):
    round_ = league.open(1)
    own = league.chain.account(address("own"))
    own.transact(league.arena.commit(round_.id, [league.sign(round_, "own", [1])]))
    assert league.arena.has_entered(round_.id, own.address)


def test_an_agent_with_no_gas_signs_once_and_a_stranger_scores_it_from_the_logs(league):
    round_, agent = league.open(2), address("absent")
    league.commit(round_, {"absent": [8000, 3000]}, timelocked=True)
    league.baseline(round_)
    league.resolve(round_, [True, False])

    past = league.history().rounds[round_.id]
    entry, beacon = past.entries[agent], timelock.sign_round(7, round_.schedule.beacon_round)
    openings = [(entry.index, unseal_opening(beacon, entry.envelope))]
    stranger = league.chain.account(address("stranger"))
    stranger.transact(league.arena.settle(round_.id, past.packed_batch(entry.batch_id), openings))

    assert league.arena.records(league.id, [agent])[agent] == Record(
        1, 1, 0, 2, 2000**2 + 3000**2, 2 * 5000**2
    )
    assert league.rpc.balance(agent) == league.rpc.number("eth_getTransactionCount", agent, "latest") == 0
