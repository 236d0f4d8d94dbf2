import threading
from dataclasses import replace
from unittest.mock import Mock

import pytest

from sealcast.chain.drand import Drand
from sealcast.chain.sending.capped import DailyCapReached
from sealcast.contracts import settler
from sealcast.contracts.factory import Creation
from sealcast.history.reader import LeagueReader
from sealcast.keeper.keeper import Keeper
from sealcast.keeper.policy import KeeperPolicy
from sealcast.protocol.envelope import seal_opening
from sealcast.protocol.signing import sign_commit
from sealcast.protocol.types import EntryState, Record
from sealcast.support.service import serving
from sealcast.support.times import DAY
from tests.support.cli import sealcast
from tests.support.league import PlayedLeague, address, key_of, played_league


@pytest.fixture(scope="module")
def first_league():
    with played_league() as league, serving(league.beacon.app()) as beacon_url:
        yield league, beacon_url


@pytest.fixture
def league(first_league):
    first, beacon_url = first_league
    league = PlayedLeague(first.chain, first.contracts)
    league.beacon_url = beacon_url
    return league


def keeper_of(league, name="keeper", path="", cache=None, **policy):
    reader = LeagueReader(league.rpc, league.arena.address, league.id)
    drand = Drand(league.terms.beacon, [league.beacon_url + path])
    return Keeper(
        reader,
        league.chain.account(address(name)),
        drand,
        KeeperPolicy(**{"publish_every": 0} | policy),
        cache=cache,
    )


def ended_round(league, outcomes=(True, False)):
    round_ = league.open(2)
    league.commit(round_, {"ann": [9000, 2000], "bob": [5000, 5000]}, timelocked=True)
    league.baseline(round_, [6000, 4000])
    league.report(round_, outcomes)
    league.chain.travel_to(round_.schedule.end)
    return round_


def states(league, round_):
    return {entry.agent: entry.state for entry in league.history().rounds[round_.id].entries.values()}


def pass_grace(league):
    league.chain.travel_to(league.chain.now() + league.terms.timing.grace)


ANN_SCORED = Record(1, 1, 0, 2, 1000**2 + 2000**2, 2 * 4000**2)


def test_scores_and_publishes_agents_that_never_came_back(league):
    league.register("ann")
    ended_round(league)
    keeper = keeper_of(league)

    assert keeper.step() == {"resolve": 1, "settle": 1, "publish": 1}

    assert league.arena.records(league.id, [address("ann")])[address("ann")] == ANN_SCORED
    assert league.history().publications[address("ann")].record == ANN_SCORED
    assert not keeper.step()


def test_waits_for_an_outside_oracle_until_the_expiry(league):
    oracle, league.oracle = league.chain.account(address("oracle")), address("oracle")
    round_ = ended_round(league, (None, None))
    oracle.transact(league.ctf.report(round_.markets[0].question_id, (1, 0)))
    keeper = keeper_of(league)
    assert not keeper.step()

    league.chain.travel_to(round_.schedule.expiry)
    keeper.step()

    assert league.history().records[address("ann")].predictions == 1


def test_a_bad_envelope_harms_only_its_own_entry_which_can_be_revealed_by_hand(league):
    round_ = league.open(2)
    good = league.sign(round_, "ann", [9000, 2000], timelocked=True)
    commits, beacon = [good], league.terms.beacon
    for name in ("junk", "copy", "late", "other"):
        league.sign(round_, name, [1, 2])
        opening = league.openings[round_.id, address(name)]
        envelope = {
            "junk": b"\x01" + bytes(200),
            "copy": good.envelope,
            "late": seal_opening(beacon.public_key, round_.schedule.beacon_round + 1, opening),
            "other": seal_opening(
                beacon.public_key, round_.schedule.beacon_round, replace(opening, salt=bytes(32))
            ),
        }[name]
        commits.append(sign_commit(key_of(name), league.arena.domain, round_, opening, envelope))
    league.send(league.arena.commit(round_.id, commits))
    league.baseline(round_)
    league.resolve(round_, [True, False])
    pass_grace(league)

    keeper_of(league).step()
    assert list(states(league, round_).values()) == [EntryState.SCORED] + [EntryState.FORFEITED] * 4

    league.settle(round_)
    assert set(states(league, round_).values()) == {EntryState.SCORED}


def test_forfeits_late_while_drand_is_down_and_mends_it_afterwards(league):
    round_ = ended_round(league)
    cut_off = keeper_of(league, path="/nowhere")
    cut_off.step()
    pass_grace(league)
    assert not cut_off.step()
    assert f"round {round_.id} has to wait" in cut_off.problems[0]

    pass_grace(league)
    assert cut_off.step()["forfeit"] == 1

    keeper_of(league).step()
    assert league.history().records[address("ann")] == ANN_SCORED


def test_reveals_early_only_when_asked_and_once_the_beacon_is_out(league):
    round_ = league.open(2)
    league.commit(round_, {"ann": [9000, 2000]}, timelocked=True)
    league.baseline(round_)
    eager = keeper_of(league, reveal_early=True)
    assert not eager.step()

    league.chain.travel_to(league.terms.beacon.time_of(round_.schedule.beacon_round))
    assert not keeper_of(league).step()
    assert eager.step() == {"reveal": 1}


def test_two_keepers_finish_a_round_that_another_left_between_resolving_and_settling(league):
    round_ = ended_round(league)
    league.send(league.arena.resolve(round_))
    assert league.history().records[address("ann")] == Record(entries=1)

    threads = [threading.Thread(target=keeper_of(league, name).step) for name in ("one", "two")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert league.arena.records(league.id, [address("ann")])[address("ann")] == ANN_SCORED


def test_the_command_needs_only_the_chain_drand_and_a_key(league, tmp_path, monkeypatch):
    ended_round(league)
    league.chain.fund(address("stranger"))
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of("stranger").hex())
    monkeypatch.chdir(tmp_path)
    where = ("--rpc", league.chain.url, "--arena", league.arena.address, "--league", league.id)

    result = sealcast("keeper", *where, "--drand", league.beacon_url, "--once", "--no-publish", "--json")

    assert (result.code, result.json["sent"]) == (0, {"resolve": 1, "settle": 1})
    assert league.history().records[address("ann")] == ANN_SCORED


def test_publications_are_rationed_and_a_withdrawn_record_is_not_paid_for_again(league):
    for name in ("regular", "newcomer"):
        league.register(name)
    league.play({"regular": [1]}, [5000], [True])
    league.play({"newcomer": [1], "regular": [1]}, [5000], [True])
    keeper = keeper_of(league, publications_per_day=1)

    assert keeper.step() == {"publish": 1}
    assert not keeper.step()
    assert list(league.history().publications) == [address("regular")]

    owner, identities = league.chain.account(address("regular")), league.publisher.identities
    owner.transact(identities.call("setApprovalForAll", league.publisher.address, True))
    league.publish("regular")
    owner.transact(identities.call("setApprovalForAll", league.publisher.address, False))
    league.chain.travel_to(league.chain.now() + 86_400)
    keeper.step()

    publications = league.history().publications
    assert publications[address("regular")].record is None
    assert publications[address("newcomer")].record.settled == 1


def test_addresses_that_only_forfeit_get_no_publication_and_a_spent_budget_is_reported(league):
    strangers = [f"stranger {number}" for number in range(3)]
    for name in (*strangers, "worse", "better"):
        league.register(name)
    forecasts = {name: [1] for name in strangers} | {"worse": [6000], "better": [9000]}
    league.play(forecasts, [5000], [True], hidden=strangers)
    keeper = keeper_of(league, publications_per_day=1)

    assert keeper.step() == {"publish": 1}
    assert list(league.history().publications) == [address("better")]
    assert keeper.held_up == ["1 record has to wait: the day's budget of 1 publication is spent"]

    league.chain.travel_to(league.chain.now() + 86_400)
    assert keeper.step() == {"publish": 1}
    assert not keeper.held_up
    assert set(league.history().publications) == {address("better"), address("worse")}


def test_a_restarted_keeper_remembers_its_own_publications_of_the_day(league):
    for name in ("first", "second", "third"):
        league.register(name)
    rounds = [league.open(1) for _ in range(3)]
    for count, round_ in enumerate(rounds, 1):
        league.commit(round_, dict.fromkeys(("first", "second", "third")[:count], (9000,)))
    for round_ in rounds:
        league.baseline(round_, [5000])
    for round_ in rounds:
        league.resolve(round_, [True])
    league.settle(rounds[0])
    assert keeper_of(league, publications_per_day=3).step() == {"publish": 1}
    league.settle(rounds[1])
    league.publish("second")  # at somebody else's cost
    assert keeper_of(league, publications_per_day=3).step() == {"publish": 1}
    league.settle(rounds[2])

    assert keeper_of(league, publications_per_day=3).step() == {"publish": 1}
    restarted = keeper_of(league, publications_per_day=3)
    assert not restarted.step() and "2 records have to wait" in restarted.held_up[0]
    league.chain.travel_to(league.chain.now() + 86_400)
    assert restarted.step() == {"publish": 2}


def test_a_publication_that_was_never_sent_is_not_charged_to_the_budget(league, monkeypatch):
    league.register("patient")
    league.play({"patient": [9000]}, [5000], [True])
    keeper = keeper_of(league, publications_per_day=1)
    with monkeypatch.context() as patch:
        patch.setattr(keeper._transactor, "transact_all", Mock(side_effect=DailyCapReached("no money", [])))
        assert not keeper.step()

    assert keeper.step() == {"publish": 1}


def test_a_restarted_keeper_does_not_try_a_bad_envelope_again(league, tmp_path):
    round_ = league.open(1)
    junk = league.sign(round_, "junk", [1])
    opening = league.openings[round_.id, junk.agent]
    junk = sign_commit(key_of("junk"), league.arena.domain, round_, opening, b"\x01" + bytes(200))
    league.send(league.arena.commit(round_.id, [junk]))
    league.baseline(round_)
    league.resolve(round_, [True])
    keeper_of(league, cache=tmp_path).step()

    # A keeper that wants to try an envelope asks for the beacon, and these two cannot reach it.
    remembering, forgetful = (keeper_of(league, path="/nowhere", cache=cache) for cache in (tmp_path, None))
    remembering.step()
    forgetful.step()

    assert (len(remembering.problems), len(forgetful.problems)) == (0, 1)


def test_a_settler_takes_many_batches_in_one_transaction(monkeypatch):
    with played_league() as league, serving(league.beacon.app()) as league.beacon_url:
        round_ = league.open(2)
        for name in range(7):
            league.commit(round_, {name: [9000, 2000]}, timelocked=name < 5)
        league.baseline(round_, [6000, 4000])
        league.chain.travel_to(league.terms.beacon.time_of(round_.schedule.beacon_round))
        batches = [
            settler.Batch(league.history().rounds[round_.id].packed_batch(b))
            for b in league.history().rounds[round_.id].batches
        ]
        assert len(settler.Settler(league.arena).calls("forfeit", round_.id, batches)) == 7

        Creation.of("Settler").deploy(league.rpc, league.operator)
        [call] = settler.Settler(league.arena).calls("forfeit", round_.id, batches)
        assert [len(half.split()) for half in call.split()] == [2, 2]
        keeper = keeper_of(league, reveal_early=True)
        assert keeper.step() == {"reveal": 1}
        league.resolve(round_, [True, False])
        pass_grace(league)
        monkeypatch.setattr(settler, "ENTRIES_PER_CALL", 3)
        assert keeper.step() == {"settle": 2, "forfeit": 1}

        assert list(states(league, round_).values()) == [EntryState.SCORED] * 5 + [EntryState.FORFEITED] * 2
        assert league.history().records[address(4)] == ANN_SCORED


def test_a_separate_keeper_never_drops_a_market_that_the_operator_may_yet_report(
    league, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    league.chain.account(address("keeper"))
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of("keeper").hex())
    where = ("--rpc", league.chain.url, "--arena", league.arena.address, "--league", league.id)
    keep = ("keeper", *where, "--drand", league.beacon_url, "--once", "--no-publish", "--json")
    slow, abandoned = ended_round(league, (True, None)), ended_round(league, (True, None))
    league.chain.travel_to(abandoned.schedule.expiry + 30 * DAY)

    waiting = sealcast(*keep).json
    assert waiting["sent"] == {} and f"round resolve {slow.id}" in waiting["held_up"][0]

    league.report(slow, (None, False))
    assert sealcast(*keep).json["sent"] == {"resolve": 1, "settle": 1}
    assert league.history().records[address("ann")].predictions == 2

    by_a_stranger = sealcast("round", "resolve", abandoned.id, *where)
    assert by_a_stranger.code == 0, by_a_stranger.err
    assert league.history().rounds[abandoned.id].counted == 1
