"""How long a message waits for others to share its transaction."""

import pytest

from sealcast.agents.entry.delivery import PATIENCE
from sealcast.protocol.wire import CommitRequest
from sealcast.relayer.kinds import COMMIT, REGISTRATION, REVEAL
from sealcast.relayer.linger import AUTO, NEAR_DEADLINE, SHORT_LINGER, wait_of
from tests.support.league import address
from tests.support.relayer import Api, RelayerProcess

FAR = 3600


@pytest.mark.parametrize(
    ("linger", "kind", "seconds_left", "expected"),
    [
        (AUTO, COMMIT, FAR, 60),
        (AUTO, COMMIT, NEAR_DEADLINE - 1, SHORT_LINGER),
        (AUTO, REVEAL, FAR, 20),
        (AUTO, REGISTRATION, FAR, 0),
        (3, COMMIT, FAR, 3),
        (0.5, REVEAL, FAR, 5),
        (4, REVEAL, FAR, 20),
    ],
)
def test_the_rule(linger, kind, seconds_left, expected):
    assert wait_of(kind, linger, seconds_left) == expected
    assert kind is COMMIT or expected < PATIENCE


def test_auto_says_when_it_will_send_and_stops_waiting_near_the_deadline(league, tmp_path):
    round_, now = league.open(1), league.chain.now()
    ann, bob = (league.sign(round_, name, [1]) for name in ("ann", "bob"))
    league.chain.fund(address("relayer"))
    flags = ("--linger", "auto", "--database", tmp_path / "queue")
    with RelayerProcess(league, tmp_path / "log", *flags) as relayer, Api(relayer.url) as api:
        assert api.commit(ann).json()["sendAt"] == api.entry(round_.id, ann.agent)["sendAt"] == now + 60
        as_released_clients_send_it = CommitRequest.of(bob).to_json() | {"patient": True}
        assert api.post("/v1/commits", json=as_released_clients_send_it).json()["sendAt"] == now + 60

        league.chain.travel_to(now := round_.schedule.commit_deadline - NEAR_DEADLINE + 1)
        late = league.sign(round_, "cy", [1])
        assert api.commit(late).json()["sendAt"] == now + 1
        api.wait_for(late)
        api.wait_for(ann)
