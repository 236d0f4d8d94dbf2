import subprocess
import sys
from dataclasses import replace

import pytest

from sealcast.chain.drand import Drand
from sealcast.history import envelopes
from sealcast.history.envelopes import open_envelopes
from sealcast.protocol.envelope import seal_opening
from sealcast.protocol.signing import sign_commit
from sealcast.support.service import serving
from tests.support.cli import sealcast
from tests.support.league import address, key_of, played_league


@pytest.fixture(scope="module")
def league():
    """One round in which nobody opened anything, and every entry was forfeited."""
    with played_league() as league, serving(league.beacon.app()) as league.beacon_url:
        league.round = round_ = league.open(2)
        honest = league.sign(round_, "honest", [9000, 2000], timelocked=True)
        plain = league.sign(round_, "no envelope", [1, 2])
        league.sign(round_, "false envelope", [1, 2])
        opening = league.openings[round_.id, address("false envelope")]
        lock = (league.terms.beacon.public_key, round_.schedule.beacon_round)
        other = seal_opening(*lock, replace(opening, probabilities=(10_000, 0)))
        false = sign_commit(key_of("false envelope"), league.arena.domain, round_, opening, other)
        league.send(league.arena.commit(round_.id, [honest, plain, false]))
        league.baseline(round_, [6000, 4000])
        league.resolve(round_, [True, False])
        league.forfeit(round_)
        yield league


def verify(league, *flags):
    return sealcast("verify", "--rpc", league.chain.url, "--arena", league.arena.address, *flags)


def verdicts(result):
    return [each["verdict"] for each in result.json["unopened"]]


@pytest.mark.parametrize("processes", [1, 2])
def test_one_process_or_several_open_the_good_envelope_alone(league, monkeypatch, processes):
    monkeypatch.setattr(envelopes, "_processes_for", lambda count: processes)
    history, round_ = league.history(), league.round
    signature = Drand(league.terms.beacon, [league.beacon_url]).signature(round_.schedule.beacon_round)

    assert open_envelopes(history, history.rounds[round_.id], signature) == {
        address("honest"): league.openings[round_.id, address("honest")],
        address("false envelope"): None,
    }


def test_workers_do_not_run_an_unguarded_script_again(league, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from sealcast.chain.rpc import Rpc\n"
        "from sealcast.history import envelopes, reader\n"
        "print('started')\n"
        "envelopes._processes_for = lambda count: 2\n"
        f"history = reader.LeagueReader(Rpc([{league.chain.url!r}]), {league.arena.address!r}).refresh()\n"
        "print(len(envelopes.open_envelopes(history, history.rounds[1], bytes(48))))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("started\n2\n", "")


def test_verify_gives_the_true_score_of_an_honest_forfeit_and_calls_the_others_withheld(league):
    result = verify(league, "--drand", league.beacon_url, "--json")

    assert (result.code, verdicts(result)) == (0, ["could be opened", "withheld", "withheld"])
    honest = result.json["unopened"][0]
    assert (honest["state"], honest["probabilities"]) == ("forfeited", [0.9, 0.2])
    assert (honest["brier"], honest["alpha"]) == (0.025, 0.135)
    text = verify(league, "--drand", league.beacon_url).out
    assert "its true Brier score is 0.0250" in text
    assert "2 unopened entries withheld" in text


def test_without_the_beacon_verify_passes_and_accuses_no_envelope(league):
    for flags, why in (((), "--drand URL"), (("--drand", league.beacon_url + "/gone"), "no signature")):
        result = verify(league, *flags, "--json")
        assert (result.code, verdicts(result)) == (0, ["unknown", "withheld", "unknown"])
        assert any(why in note["message"] for note in result.json["notes"])


def test_a_bundle_is_judged_with_the_beacon_alone_and_for_one_agent(league, tmp_path):
    bundle = tmp_path / "bundle.json"
    sealcast("export", "--rpc", league.chain.url, "--arena", league.arena.address, "--out", bundle)

    result = sealcast("verify", bundle, "--drand", league.beacon_url, "--agent", address("honest"), "--json")

    assert verdicts(result) == ["could be opened"]
