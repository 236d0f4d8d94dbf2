"""`sealcast verify` and `sealcast export`, as their users run them."""

import json
from pathlib import Path

import pytest

from sealcast.protocol.primitives import to_hex
from sealcast.venues.archive import Archive
from sealcast.venues.evidence import Reading, evidence_of
from tests.support.cli import sealcast
from tests.support.full_league import full_league, source_flags
from tests.support.league import PlayedLeague, address, key_of
from tests.support.lying_node import LyingNode, Refusal


@pytest.fixture(scope="module")
def league():
    with full_league() as played:
        yield played


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sealcast.league.source.log_cache_dir", lambda: tmp_path / "cache" / "logs")
    monkeypatch.delenv("SEALCAST_RPC", raising=False)


@pytest.fixture
def node(league):
    with LyingNode(league.rpc) as proxy:
        yield proxy


def test_verify_prints_the_board_its_labels_its_grade_and_the_verdict(league):
    result = sealcast("verify", *source_flags(league))
    assert (result.code, result.err) == (0, "")
    for words in (
        "SIMULATED",
        "OPERATOR-RESOLVED",
        "ada",
        "Validity C",
        "void rounds 1 of 3",
        "8 the operator's",
    ):
        assert words in result.out
    assert result.out.splitlines()[-1].startswith("Verified against the chain: 7 entries in 4 rounds")


def test_the_chain_a_bundle_and_a_csv_give_one_board(league):
    live = sealcast("verify", *source_flags(league), "--json").json
    assert (live["verified"], live["entries"], live["failures"]) == (True, 7, [])
    assert next(row for row in live["agents"] if row["name"] == "ada")["alpha"] == pytest.approx(0.06)

    written = sealcast("export", *source_flags(league), "--out", "a.json.gz", "--csv", "a.csv", "--json").json
    offline = sealcast("verify", written["bundle"], "--json").json
    tied = sealcast("verify", written["bundle"], *source_flags(league), "--json").json
    assert (offline["verified"], offline["on_chain"], tied["verified"], tied["on_chain"]) == (
        True,
        False,
        True,
        True,
    )
    assert (
        offline["agents"]
        == tied["agents"]
        == sealcast("score", "a.csv", "--json").json["agents"]
        == live["agents"]
    )
    assert "nothing was left out" in " ".join(sealcast("verify", written["bundle"]).out.split())


def test_where_exports_go(league):
    assert sealcast("export", *source_flags(league)).code == 0
    bundle = Path("sealcast-out/league-1.json")
    for flags in (["--csv"], ["-o", "b.csv"], ["-o", "again.json"]):
        assert sealcast("export", bundle, *flags).code == 0
    assert bundle.with_suffix(".csv").read_bytes() == Path("b.csv").read_bytes()
    assert Path("again.json").read_bytes() == bundle.read_bytes()
    assert sealcast("export", bundle, "--csv", bundle).code == 2


def test_signing(league, monkeypatch):
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of("signer").hex())
    assert sealcast("export", *source_flags(league), "--sign", "-o", "a.json").code == 0
    assert f"signed by {address('signer')}" in sealcast("verify", "a.json").out
    assert sealcast("export", "a.json", "--sign", "--csv").code == 2


def test_an_edited_number_fails_everywhere(league):
    sealcast("export", *source_flags(league), "-o", "a.json")
    document = json.loads(Path("a.json").read_text())
    document["results"]["records"][address("cy")]["forfeits"] = 0
    Path("a.json").write_text(json.dumps(document))

    result = sealcast("verify", "a.json")
    assert result.code == 1 and "Verified" not in result.out and "NOT VERIFIED" in result.out
    assert (
        f"agent {address('cy')}: the bundle's forfeits is not what its logs give (expected 1, found 0)"
        in result.out
    )
    assert sealcast("verify", "a.json", "--json").json["verified"] is False
    assert sealcast("verify", "a.json", "--agent", "ada", "--round", 1).code == 1
    assert sealcast("export", "a.json", "-o", "laundered.json").code == 1


def test_one_forecast_s_trail(league):
    words = ("verify", *source_flags(league), "--agent", address("cy").lower(), "--round", 1)
    report = sealcast(*words, "--json").json
    (forecast,), steps = report["trail"]["forecasts"], report["trail"]["transactions"]
    assert [row["address"] for row in report["agents"]] == [address("cy")]
    assert (forecast["probabilities"], forecast["brier"], forecast["state"]) == ([9000, 9000], 0.41, "scored")
    assert [step["step"] for step in steps] == [
        "opened",
        "committed",
        "baseline",
        "resolved",
        "forfeited",
        "scored",
    ]
    committed = league.rpc.call("eth_getTransactionByHash", steps[1]["transaction"])
    assert forecast["commitment"][2:] in committed["input"]
    text = sealcast(*words).out
    assert (
        all(step["transaction"] in text for step in steps)
        and forecast["salt"] in text
        and "Validity A" in text
    )


def test_one_round_or_one_agent(league):
    trail = sealcast("verify", *source_flags(league), "--round", 3, "--json").json["trail"]
    outcomes = [market["outcome"] for market in trail["round"]["markets"]]
    assert outcomes == ["no", "dropped: no price", "dropped: split", "dropped: unresolved"]
    assert [(each["state"], each["brier"]) for each in trail["forecasts"]] == [
        ("scored", 0.01),
        ("forfeited", 1),
    ]
    trail = sealcast("verify", *source_flags(league), "--agent", "bob", "--json").json["trail"]
    assert [each["state"] for each in trail["forecasts"]] == ["scored", "void", "scored"]
    for flags in (["--agent", "bob"], ["--round", 2], ["--round", 4, "--agent", address("dee")]):
        assert sealcast("verify", *source_flags(league), *flags).code == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--round", 99], "has no round 99"),
        (["--agent", "adda"], "did you mean 'ada'"),
        (["--agent", "ada", "--round", 2], "did not enter round 2"),
        (["--league", 99], "there is no league 99"),
        (["--arena", address("nobody")], "there is no contract"),
        (["--audit-prices"], "needs --archive"),
        (["--archive", "nowhere"], "neither a folder nor a URL"),
        (["absent.json"], "cannot read absent.json"),
    ],
)
def test_bad_input(league, flags, message):
    result = sealcast("verify", *source_flags(league), *flags)
    assert (result.code, result.out) == (2, "") and message in result.err


def test_a_contract_that_is_not_an_arena(league):
    result = sealcast("verify", "--rpc", league.chain.url, "--arena", league.ctf.address)
    assert result.code == 1 and "is not the arena of any release" in result.out


def test_a_bundle_of_another_league_than_the_one_named(league):
    sealcast("export", *source_flags(league), "-o", "a.json")
    assert sealcast("verify", "a.json", "--league", 2).code == 2
    assert sealcast("verify", "a.json", "--arena", address("other")).code == 2


@pytest.mark.parametrize("method", ["*", "eth_getLogs"])
def test_could_not_check_is_not_verified_and_shows_no_api_key(league, node, method):
    def refuse(*_):
        raise Refusal("no", -32000)

    node.hooks[method] = refuse
    result = sealcast("verify", *source_flags(league, node.url + "/secret-key"), "--json")
    assert (result.code, result.json["verified"], result.json["status"]) == (1, False, "unchecked")
    assert "Could not check" in result.err and "secret-key" not in result.out + result.err


def test_the_cache_is_on_unless_it_is_turned_off(league, node):
    for flags, asks in (([], True), ([], False), (["--no-cache"], True)):
        node.reset()
        assert sealcast("verify", *source_flags(league, node.url), *flags).code == 0
        assert bool(node.log_ranges) == asks


def test_false_transaction_hashes_are_caught_where_they_show_and_leave_the_cache(league, node):
    node.rewrite_logs(lambda logs: [log | {"transactionHash": to_hex(bytes(32))} for log in logs])
    words = ("verify", *source_flags(league, node.url), "--round", 1)
    result = sealcast(*words)
    assert result.code == 1 and "not in its block" in result.out
    node.reset()
    assert sealcast(*words).code == 0


def test_the_price_audit(league, tmp_path):
    audited, archive, rounds = PlayedLeague(league.chain, league.contracts), Archive(tmp_path), []
    for markup, is_kept in ((0, True), (100, True), (0, False)):
        rounds.append(round_ := audited.open(1))
        evidence = evidence_of(round_, {round_.markets[0].id: Reading(4000)})
        audited.baseline(round_, [4000 + markup], archive.save_evidence(evidence) if is_kept else b"x" * 32)

    def audit(*flags):
        return sealcast(
            "verify", *source_flags(audited), "--audit-prices", "--archive", tmp_path, "--json", *flags
        )

    unaudited = sealcast("verify", *source_flags(audited), "--archive", tmp_path, "--json")
    assert unaudited.code == 0 and "audit" not in unaudited.json

    whole = audit()
    assert [row["verdict"] for row in whole.json["audit"]["markets"]] == ["agrees", "differs", "no data"]
    assert whole.code == 1 and [failure["round"] for failure in whole.json["failures"]] == [rounds[1].id]
    # The operator's own evidence agrees with the first price, but vouches for nothing.
    assert not whole.json["prices_audited"] and not audit("--round", rounds[0].id).json["audit"]["audited"]
    assert [audit("--round", each.id).json["status"] for each in rounds] == [
        "verified",
        "failed",
        "unchecked",
    ]
