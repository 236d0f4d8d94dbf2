"""The relayer as a process, and everything that can happen to it. `scripts/bench faults` is the long run."""

import json
import shutil
from dataclasses import replace

from sealcast.protocol.signing import commit_digest, sign_digest
from sealcast.protocol.types import EntryState, Record
from sealcast.support.service import serving
from tests.support.cli import sealcast
from tests.support.faults import FAULTS, run_faults
from tests.support.league import address, key_of
from tests.support.relayer import Api, RelayerProcess


def test_every_accepted_commit_lands_once_or_says_why_not(tmp_path):
    result = run_faults(len(FAULTS), seed=1, folder=tmp_path)

    assert result["kinds"].keys() == set(FAULTS)
    assert (result["lost"], result["sent_twice"], result["wrong_status"]) == (0, 0, 0)
    assert result["landed"] > 20 and result["failed_with_reason"] > 0
    assert result["drafts_lost"] == 0 and result["revisions"] > result["drafts"] > 0


def test_a_stranger_scores_everybody_after_relayer_and_agents_are_destroyed(league, tmp_path, monkeypatch):
    round_, home = league.open(2), tmp_path / "relayer"
    commits = [league.sign(round_, n, [10_000 - 100 * n, 100 * n], timelocked=True) for n in range(20)]
    spoilt = replace(league.sign(round_, "spoilt", [1, 2]), envelope=commits[0].envelope[::-1])
    digest = commit_digest(
        league.arena.domain, round_.id, round_.hash, spoilt.agent, spoilt.commitment, spoilt.envelope
    )
    commits.insert(10, replace(spoilt, signature=sign_digest(key_of("spoilt"), digest)))
    league.chain.fund(address("relayer"))
    with (
        RelayerProcess(league, tmp_path / "log", "--database", home / "queue") as relayer,
        Api(relayer.url) as api,
    ):
        assert {api.commit(commit).status_code for commit in commits} == {202}
        for commit in commits:
            api.wait_for(commit)
        league.baseline(round_)
    shutil.rmtree(home)
    league.openings.clear()
    league.report(round_, [True, False])
    league.chain.travel_to(round_.schedule.end)

    league.chain.fund(address("stranger"))
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of("stranger").hex())
    monkeypatch.setenv("SEALCAST_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    with serving(league.beacon.app()) as drand:
        where = ("--rpc", league.chain.url, "--arena", league.arena.address, "--league", league.id)
        keeper = sealcast("keeper", "--once", "--drand", drand, *where)

    assert keeper.code == 0, keeper.err
    records = league.arena.records(league.id, [address(n) for n in range(20)])
    assert list(records.values()) == [Record(1, 1, 0, 2, 2 * (100 * n) ** 2, 2 * 5000**2) for n in range(20)]
    assert league.history().rounds[round_.id].entries[spoilt.agent].state is EntryState.COMMITTED


def test_a_stop_request_sends_what_is_queued_and_logs_no_secret(league, tmp_path):
    commit, log = league.sign(league.open(1), "ann", [1]), tmp_path / "log"
    league.chain.fund(address("relayer"))
    flags = ("--database", tmp_path / "queue", "--linger", 60, "--log-level", "debug")
    nodes = [league.chain.url.replace("//", "//me:node-secret@")]
    with RelayerProcess(league, log, *flags, rpc_urls=nodes) as relayer, Api(relayer.url) as api:
        assert api.commit(commit).json()["status"] == "queued"
        relayer.process.terminate()
        assert relayer.process.wait() == 0

    assert league.arena.has_entered(commit.round_id, commit.agent)
    events = [json.loads(line) for line in log.read_text().splitlines()]
    assert any(event["event"] == "transaction sent" and event["call"] == "commit" for event in events)
    assert key_of("relayer").hex() not in log.read_text() and "node-secret" not in log.read_text()
