"""How long a message waits for others to share its transaction."""

import pytest

from sealcast.protocol.wire import CommitRequest
from sealcast.relayer.kinds import COMMIT, REGISTRATION, REVEAL
from sealcast.relayer.linger import AUTO, NEAR_DEADLINE, SHORT_LINGER, Linger
from tests.support.league import address
from tests.support.relayer import Api, RelayerProcess, relayer_for

FAR = 3600


def patiently(api, commit):
    return api.post("/v1/commits", json=CommitRequest.of(commit).to_json() | {"patient": True})


@pytest.mark.parametrize(
    ("linger", "kind", "is_patient", "seconds_left", "expected"),
    [
        (AUTO, COMMIT, True, FAR, 60),
        (AUTO, COMMIT, False, FAR, 20),
        (AUTO, COMMIT, True, NEAR_DEADLINE - 1, SHORT_LINGER),
        (AUTO, REVEAL, False, FAR, 20),
        (AUTO, REGISTRATION, False, FAR, 0),
        (Linger.fixed(3), COMMIT, True, FAR, 3),
        (Linger.fixed(3), REVEAL, False, FAR, 30),
    ],
)
def test_the_rule(linger, kind, is_patient, seconds_left, expected):
    assert linger.of(kind, is_patient, seconds_left) == expected


def test_patient_commits_wait_and_leave_with_one_that_is_not(league):
    round_ = league.open(1)
    commits = [league.sign(round_, n, [1]) for n in range(3)]
    with relayer_for(league, linger=Linger(commit=0, patient_commit=600, longest=0)) as api:
        for commit in commits[:2]:
            assert patiently(api, commit).json()["sendAt"] == league.chain.now() + 600
        api.commit(commits[2])
        api.wait_for(commits[0])
    assert [len(batch) for batch in league.history().rounds[round_.id].batches.values()] == [3]


def test_auto_says_when_it_will_send_and_stops_waiting_near_the_deadline(league, tmp_path):
    round_, now = league.open(1), league.chain.now()
    ann, bob = (league.sign(round_, name, [1]) for name in ("ann", "bob"))
    league.chain.fund(address("relayer"))
    flags = ("--linger", "auto", "--database", tmp_path / "queue")
    with RelayerProcess(league, tmp_path / "log", *flags) as relayer, Api(relayer.url) as api:
        assert patiently(api, ann).json()["sendAt"] == api.entry(round_.id, ann.agent)["sendAt"] == now + 60
        assert api.commit(bob).json()["sendAt"] == now + 20

        league.chain.travel_to(now := round_.schedule.commit_deadline - NEAR_DEADLINE + 1)
        late = league.sign(round_, "cy", [1])
        assert patiently(api, late).json()["sendAt"] == now + 1
        api.wait_for(late)
