"""The store of members, on both databases."""

import hashlib

import pytest

from sealcast.errors import BadInput
from sealcast.league import members as store
from sealcast.league.invitations import Invitation, NotInvited
from sealcast.league.members import Members
from sealcast.support.database import open_database
from tests.support.league import address
from tests.support.postgres import postgres_server

ADA, BOB, NEW, GPT, NEW_GPT = map(address, ("ada", "bob", "new", "gpt", "new gpt"))


@pytest.fixture
def members():
    with open_database(None) as database:
        yield Members(database, lambda: 100)


@pytest.fixture(params=["sqlite", "postgres"])
def location(request):
    if request.param == "sqlite":
        yield None
        return
    with postgres_server() as server:
        yield server.new_database()


def code(members, purpose="member", expires=101, **more):
    return members.invite(Invitation(purpose, expires, **more), "me")


def test_addresses_of_the_last_release_become_members_and_their_notes_stay_notes(location):
    with open_database(location) as database:
        database.migrate("members", store._SCHEMA[:1])
        database.run_many("INSERT INTO members VALUES (?, ?, ?)", [(BOB, "Team", 7), (ADA, "Team", 5)])
        database.run("INSERT INTO invitations VALUES (?, 'Old', 1, 200)", hashlib.sha256(b"old").hexdigest())
        members = Members(database, lambda: 100)
        members.accept("old", NEW, "Cy")
        found = Members(database).roster.present
    assert [(each.id, each.address, each.name, each.note, each.is_bot) for each in found] == [
        (1, ADA, "", "Team", False),
        (2, BOB, "", "Team", False),
        (3, NEW, "Cy", "Old", False),
    ]


def test_each_use_is_a_member_and_a_refusal_uses_nothing_up(members):
    shared = code(members, uses_left=2)
    for _ in range(2):
        members.accept(shared, ADA, " Ada\u00a0 L ")
    for name in ("ADA l", "The crowd", "0x1234…abcd", "A\u202eda", "x" * 61):
        with pytest.raises(BadInput, match="name"):
            members.accept(shared, BOB, name)
    members.accept(shared, BOB, "Bob", is_bot=True)
    assert [(each.name, each.is_bot) for each in members.roster.present] == [("Ada L", False), ("Bob", True)]
    for given, why in ((shared, "used up"), (code(members, expires=100), "expired"), ("x", "unknown")):
        with pytest.raises(NotInvited, match=why):
            members.accept(given, NEW)


def test_a_replacement_keeps_the_member_and_their_models_and_ends_every_old_key(members):
    members.accept(code(members), ADA, "Ada")
    members.accept(code(members, "organiser"), ADA, "Ada")
    members.add_model(ADA, GPT, "gpt")
    earlier, link = (code(members, "replacement", member=1) for _ in range(2))
    with pytest.raises(NotInvited, match="unknown"):
        members.accept(earlier, NEW)
    members.accept(link, NEW)
    assert (set(members.roster.admitted), members.roster.organisers) == ({NEW}, {})
    with pytest.raises(NotInvited, match="was replaced"):
        members.accept(code(members), ADA)
    with pytest.raises(NotInvited, match="not one"):
        members.add_model(ADA, NEW_GPT, "gpt")
    members.add_model(NEW, NEW_GPT, "gpt")
    assert [(each.name, each.is_bot, each.keys) for each in members.roster.present] == [
        ("Ada", False, ((ADA, 100), (NEW, None))),
        ("gpt", True, ((GPT, 100), (NEW_GPT, None))),
    ]


def test_models_leave_and_return_with_their_agent_but_one_that_was_removed_stays_out(members):
    members.accept(code(members), ADA, "Ada")
    members.accept(code(members), BOB, "Bob")
    members.add_model(ADA, GPT, "gpt")
    members.add_model(BOB, NEW_GPT, "gpt")
    assert members.roster.admitted[NEW_GPT].name == "gpt (Bob)"
    with pytest.raises(NotInvited, match="not one"):
        members.add_model(GPT, NEW, "a model's model")
    members.remove(ADA, "me")
    members.remove(NEW_GPT, "me")
    assert set(members.roster.admitted) == {BOB}
    with pytest.raises(NotInvited, match="was removed"):
        members.add_model(BOB, NEW_GPT, "gpt")
    members.accept(code(members), ADA)
    assert {each: member.id for each, member in members.roster.admitted.items()} == {ADA: 1, BOB: 2, GPT: 3}


@pytest.mark.parametrize("key", [ADA, NEW], ids=["old key", "new key"])
@pytest.mark.parametrize(
    "link", [{"name": "ADA"}, {"purpose": "replacement", "member": 1}], ids=["by name", "replacement"]
)
def test_a_link_for_a_removed_member_brings_them_back_with_their_record(members, link, key):
    members.add(ADA, "me", "Ada")
    members.add_model(ADA, GPT, "gpt")
    members.remove(ADA, "me")
    given = code(members, **link)
    assert not members.roster.admitted
    members.accept(given, key)
    members.add_model(key, GPT if key == ADA else NEW_GPT, "gpt")
    assert [(each.id, each.name) for each in members.roster.admitted.values()] == [(1, "Ada"), (2, "gpt")]
    assert members.roster.members[1].address == key


def test_a_removed_member_cannot_come_back_unaided(location):
    now = 50
    with open_database(location) as database:
        members = Members(database, lambda: now)
        shared, spare = code(members, uses_left=2), code(members)
        members.accept(shared, ADA, "Ada")
        replacement = code(members, "replacement", member=1)
        now = 60
        assert members.remove(ADA, "me") == 1
        for given, key in ((shared, ADA), (shared, NEW), (replacement, NEW), (spare, ADA), ("", ADA)):
            with pytest.raises(NotInvited):
                members.accept(given, key)
        with pytest.raises(BadInput, match="If it is yours"):
            members.accept(spare, NEW, "Ada")
        unused = code(members, name="Ada")
        members.bring_back(members.roster.members[1], "me")
        with pytest.raises(NotInvited, match="cancelled"):
            members.accept(unused, NEW)
        members.accept(spare, BOB, "Bob")
        assert set(members.roster.admitted) == {ADA, BOB}


@pytest.mark.parametrize("how", ["remove_organiser", "remove"])
def test_a_removed_organiser_cannot_come_back_with_a_link_that_they_kept(members, how):
    members.add(ADA, "me", "Ada")
    members.add(BOB, "me", "Bob")
    members.accept(code(members, "organiser"), ADA)
    kept, colleagues = [code(members, "organiser"), code(members, "replacement", member=2)], code(members)
    getattr(members, how)(ADA, "me")
    for link in kept:
        with pytest.raises(NotInvited, match="cancelled"):
            members.accept(link, NEW)
    members.accept(colleagues, NEW, "Cy")
    assert NEW in members
    assert not members.roster.organisers
