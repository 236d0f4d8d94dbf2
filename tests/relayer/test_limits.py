"""A stranger cannot drain the wallet, and a refusal comes while the agent can still act."""

from dataclasses import replace

import pytest

from sealcast.errors import BadInput
from sealcast.relayer.kinds.commit import commit_gas
from sealcast.relayer.limits import NO_LIMITS, read_allowlist
from sealcast.support.budgets import Storage
from tests.support.league import address
from tests.support.relayer import refusal, relayer_for, signed_registration, transactions_of
from tests.support.waiting import eventually


def limited(league, linger=0.02, database=None, **limits):
    return relayer_for(league, limits=replace(NO_LIMITS, **limits), linger=linger, database=database)


def outcome(reply):
    if reply.status_code == 202:
        return "taken"
    assert reply.json()["sendItYourself"], reply.text
    return refusal(reply)[1]


def test_newcomers_cannot_spend_the_share_that_is_kept_for_returning_agents(league):
    league.commit(league.open(1), {name: [1] for name in ("old 1", "old 2", "old 3")})
    round_, next_round = league.open(1), league.open(1)
    budget = 4 * commit_gas(league.sign(round_, "any", [1]), by_wallet=False)
    with limited(league, linger=600, round_gas=budget, returning_share=0.5) as api:
        names = ("new 1", "new 2", "new 3", "old 1", "old 2", "old 3", "new 1")
        outcomes = [outcome(api.commit(league.sign(round_, name, [1]))) for name in names]

        assert outcomes == ["taken", "taken", "budget-spent", "taken", "taken", "budget-spent", "taken"]
        assert outcome(api.commit(league.sign(next_round, "new 3", [1]))) == "taken"


def test_commits_that_trickle_in_are_charged_what_they_really_cost_and_can_still_be_revealed(league):
    round_, budget, taken = league.open(1), 400_000, []
    with limited(league, round_gas=budget) as api:
        while outcome(api.commit(commit := league.sign(round_, len(taken), [1]))) == "taken":
            taken.append(commit)
            eventually(lambda: api.metric("queue") == 0)
        spent = api.metric("gas_used_total")
        assert abs(spent - budget) < spent / len(taken)

        league.commit(round_, {"stranger": [1]})
        league.baseline(round_)
        assert outcome(api.reveal(league, round_, "stranger")) == "budget-spent"
        assert outcome(api.reveal(league, round_, 0)) == "taken"
        api.wait_for(taken[0], "revealed")


def test_the_ration_of_new_addresses_outlasts_a_restart_and_spares_returning_agents(league, tmp_path):
    league.commit(league.open(1), {"old": [1]})
    round_, outcomes = league.open(1), []
    for names in (["new 1", "new 2"], ["new 3", "old"]):
        with limited(league, database=tmp_path / "queue", new_addresses=2) as api:
            outcomes += [outcome(api.commit(league.sign(round_, name, [1]))) for name in names]
    assert outcomes == ["taken", "taken", "ration-spent", "taken"]


@pytest.mark.parametrize(
    ("limits", "code"),
    [({"new_addresses": 1}, "ration-spent"), ({"registration_gas": 700_000}, "budget-spent")],
)
def test_registrations_are_limited_by_the_day(league, limits, code):
    with limited(league, **limits) as api:

        def register(number):
            return outcome(
                api.post("/v1/registrations", json=signed_registration(league, f"{code} {number}"))
            )

        assert [register(1), register(2)] == ["taken", code]
        league.chain.travel_to(league.chain.now() + 86_400)
        assert register(2) == "taken"


def test_entries_stop_at_the_days_room_on_disk_but_their_reveals_do_not(league):
    round_ = league.open(1)
    ann, bob, cy = (league.sign(round_, name, [1]) for name in ("ann", "bob", "cy"))
    with limited(league, storage=Storage(4000, "room for entries", 1000)) as api:
        outcomes = [outcome(api.commit(commit)) for commit in (ann, ann, bob, cy)]
        assert outcomes == ["taken", "taken", "taken", "budget-spent"]
        api.wait_for(ann)
        league.baseline(round_)
        assert outcome(api.reveal(league, round_, "ann")) == "taken"


def test_an_allowlist_keeps_everybody_else_from_costing_gas(league):
    round_, before = league.open(1), transactions_of(league)
    with limited(league, allowlist=frozenset([address("ann")]), new_addresses=0) as api:
        assert outcome(api.commit(league.sign(round_, "bob", [1]))) == "not-allowed"
        assert (
            outcome(api.post("/v1/registrations", json=signed_registration(league, "bob"))) == "not-allowed"
        )
        assert outcome(api.commit(league.sign(round_, "ann", [1]))) == "taken"
    assert transactions_of(league) == before + 1
    assert list(league.history().rounds[round_.id].entries) == [address("ann")]
    with limited(league, allowlist=frozenset(), members_only=True) as api:
        problem = api.commit(league.sign(round_, "bob", [1])).json()
    assert "invitation" in problem["detail"] and not problem["sendItYourself"]


def test_a_commit_too_late_to_land_is_refused_while_the_agent_can_still_send_it(league):
    round_ = league.open(1)
    with limited(league, margin=10) as api:
        league.chain.travel_to(round_.schedule.commit_deadline - 11)
        assert outcome(api.commit(league.sign(round_, "ann", [1]))) == "taken"
        league.chain.travel_to(round_.schedule.commit_deadline - 10)
        reply = api.commit(late := league.sign(round_, "bob", [1]))

    assert outcome(reply) == "too-late" and "closes in 10 s" in reply.json()["detail"]
    league.send(league.arena.commit(round_.id, [late]))
    assert len(league.history().rounds[round_.id].entries) == 2


def test_an_allowlist_is_read_however_it_is_laid_out(tmp_path):
    ann, bob, path = address("ann"), address("bob"), tmp_path / "list"
    for text in (
        f"{ann}\n\n{bob.lower()}  # not {address('cat')}",
        f'Our agents\r\nname;address\r\nann;"{ann}"\r\nbob;{bob.upper()}\r\n',
        f'["{ann}", "{bob}"]',
    ):
        path.write_text(text, encoding="utf-16")
        assert read_allowlist(path) == {ann, bob}
    for text, words in ((f"{ann}\n{bob[:-1]}", "line 2"), (ann[2:], "line 1"), ("nobody", "no address")):
        path.write_text(text)
        with pytest.raises(BadInput, match=words):
            read_allowlist(path)
