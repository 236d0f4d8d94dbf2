"""The organiser's forms and the reminders, over plain HTTP."""

import re
from types import SimpleNamespace

import pytest

from sealcast.errors import BadInput
from sealcast.league.config_sections import ReminderSettings
from sealcast.league.reminders.delivery import Delivery
from sealcast.league.reminders.schedule import GATHERING, RETRY_AFTER
from sealcast.support.times import DAY, HOUR, time_text
from sealcast.venues import question_file
from tests.support.cli import sealcast
from tests.support.league import address, key_of
from tests.support.mail import inbox
from tests.support.team import Team, submit, words

PAGES = (
    "/organise",
    "/organise/people",
    "/organise/people/1",
    "/organise/questions",
    "/organise/ask",
    "/organise/log",
)
HOSTILE = '=1+1 <script>alert(1)</script> "x"?'


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with inbox("mail") as mail, inbox("webhook") as channel, pytest.MonkeyPatch.context() as patch:
        patch.setattr(question_file, "REST", 0)
        settings = (
            f'channels = ["json://me:hunter2@127.0.0.1:{channel.port}/"]\n'
            f'email = "mailto://127.0.0.1:{mail.port}?from=league@example.org&mode=insecure"\n'
        )
        with Team(tmp_path_factory.mktemp("team") / "Acme", "--team", settings=settings).running() as team:
            team.boss, team.ada, team.bob = (
                team.joined("boss", "organiser"),
                team.joined("ada"),
                team.joined("bob"),
            )
            team.inboxes = SimpleNamespace(mail=mail, channel=channel)
            yield team


def ask(team, question, action="add", days=60, **more):
    end = time_text(team.now() + days * DAY)[:10]
    return submit(
        team.boss, "/organise/ask", action, **{"kind": "yes-no", "question": question, "end": end, **more}
    )


def page_of(team, title):
    return next(
        f"/organise/questions/{each.id}"
        for each in team.league.operator.season.questions()
        if each.title == title
    )


def test_only_an_organiser_on_the_leagues_own_page_changes_anything(team):
    own = {"authorization": f"Bearer {team.league.membership.gate.own_token}"}
    for path in PAGES:
        assert team.boss.get(path).status_code == 200
        assert (team.ada.get(path).status_code, team.client().get(path, headers=own).status_code) == (
            403,
            401,
        )

    def token_of(client, path):
        return re.search(r'name="token" value="(\w+)"', client.get(path).text)[1]

    good, adas, before = (
        token_of(team.boss, "/organise"),
        token_of(team.ada, "/reminders"),
        team.members.log(1),
    )
    for client, token, site in (
        (team.ada, adas, "same-origin"),
        (team.ada, good, "same-origin"),
        (team.boss, "", "same-origin"),
        (team.boss, adas, "same-origin"),
        (team.boss, good, "same-site"),
    ):
        form = {"action": "remove", "token": token}
        assert (
            client.post("/organise/people/2", data=form, headers={"sec-fetch-site": site}).status_code == 403
        )
    assert team.boss.get("/organise/people/2", params={"action": "remove", "token": good}).status_code == 200
    assert address("bob") in team.members and team.members.log(1) == before


def test_people_are_invited_renamed_and_removed_and_the_log_says_by_whom(team):
    def invite(**fields):
        reply = submit(team.boss, "/organise/people", "invite", **{"uses": 1, **fields})
        return re.search(r"#invitation=([\w-]+)", reply.text)[1] if reply.is_success else words(reply)

    def join(code):
        return team.client().post("/v1/members", json={"agent": address("cy"), "invitation": code})

    assert "name ADA is taken" in invite(name="ADA") and "whole number" in invite(uses="²")
    cancelled = invite(name="Nobody")
    submit(team.boss, "/organise/people", "cancel", invitation=team.members.invitations.find(cancelled).id)
    assert "cancelled" in join(cancelled).text and join(invite(name="Cy", kind="bot")).is_success
    cy, page = team.client("cy"), f"/organise/people/{team.members.roster.admitted[address('cy')].id}"
    assert "A bot" in words(team.boss.get(page)) and cy.get("/").is_success
    renamed = submit(team.boss, page, "describe", name=HOSTILE, kind="bot")
    assert HOSTILE in words(renamed) and "<script>alert" not in renamed.text
    assert "They are removed" in words(submit(team.boss, page, "remove"))
    assert (
        "Removed Each can be" in words(team.boss.get("/organise/people"))
        and address("cy") not in team.members
    )
    assert "They are back" in words(submit(team.boss, page, "bring-back")) and cy.get("/").is_success
    assert team.members.invitations.find(invite(uses=100_000)) and "to 100,000" in invite(uses=100_001)
    assert "Links for several are cancelled" in words(submit(team.boss, page, "remove"))
    assert "brings them back" in words(submit(team.boss, page, "replace"))
    assert team.boss.get("/organise/people/99").status_code == 404 and address("cy") not in team.members
    assert "always has one" in words(
        submit(team.boss, "/organise/people", "remove-organiser", address=address("boss"))
    )
    log = words(team.boss.get("/organise/log"))
    assert f"Boss removed {HOSTILE}" in log and "Boss made an invitation for Cy" in log


def test_a_bot_joins_as_one_and_is_listed_as_one(team):
    code, stranger = team.code(is_bot=True), team.client()
    assert stranger.post("/v1/members/invitation", json={"invitation": code}).json()["isBot"] is True
    asked = {"agent": address("robo"), "invitation": team.code(), "isBot": True}
    assert stranger.post("/v1/members", json=asked).is_success
    config = ("--config", team.folder)
    listed = {
        each["address"]: each for each in sealcast("league", "members", *config, "--json").json["members"]
    }
    assert (listed[address("robo")]["is_bot"], listed[address("ada")]["is_bot"]) == (True, False)
    assert re.search(rf"{address('robo')} +bot ", sealcast("league", "members", *config).out)
    team.members.remove(address("robo"), "A test")


def test_an_invitation_says_how_it_is_used(team):
    invite = ("league", "invite", "--config", team.folder)
    assert re.fullmatch(
        r"Open it in a browser\. It works until \S+Z\.\n", sealcast(*invite, "--organiser").err
    )
    assert "agent init LINK`. It works until" in sealcast(*invite).err


def test_a_slip_in_a_question_is_named_and_nothing_typed_is_lost(team):
    refused = ask(team, "How many?", kind="number", thresholds="10\nmany", rules="By the\nbooks")
    assert refused.status_code == 400 and "By the\nbooks</textarea>" in refused.text
    assert re.search(r'name="thresholds"[^>]*aria-invalid', refused.text)
    assert "'many', which is not a number" in words(refused)
    [hint] = re.findall(r"such as ([^.]+)\. Members say", words(refused))
    assert "at most 50" in words(ask(team, "How many?", "preview", kind="number", thresholds=hint))
    assert "has passed" in words(ask(team, "Too late?", days=-2))
    assert "at most 20" in words(ask(team, "How many?", "preview", kind="number", thresholds="10\n20"))
    assert team.league.operator.season.questions() == []
    assert HOSTILE in words(ask(team, HOSTILE))
    assert "is removed" in words(submit(team.boss, page_of(team, HOSTILE), "remove"))
    assert team.boss.get("/organise/questions/0x00").status_code == 404


def test_reminders_go_out_once_to_those_who_want_them(team, tmp_path, monkeypatch, caplog):
    def news(at=0):
        if at:
            team.travel_to(at)
        team.league.reminders.send_due()
        mail, channel = team.inboxes.mail.received, team.inboxes.channel.received
        found = {(to, title.removeprefix("Acme: ")): body for to, title, body in mail + channel}
        assert len(found) == len(mail + channel)
        mail.clear(), channel.clear()
        return found

    ada, bob = "ada+league@example.org", "bob@example.org"
    assert submit(team.ada, "/reminders", "save", email=f"{ada},{bob}").status_code == 400
    for client, email in ((team.ada, ada), (team.bob, bob)):
        assert "Reminders are on" in words(submit(client, "/reminders", "save", email=email))
    ask(team, "Will it ship?")
    assert "0 of 2 have entered" in words(submit(team.boss, "/organise", "open"))
    assert news().keys() == {(to, "round 1 is open") for to in (ada, bob, "channel")} and news() == {}

    monkeypatch.setenv("SEALCAST_HOME", str(tmp_path))
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of("ada").hex())
    assert sealcast("agent", "commit", 0.8, "--hold", "--relayer", team.url).code == 0
    assert "1 of 2 have entered. Who has not entered Bob" in words(team.boss.get("/organise"))
    deadline = team.league.operator.latest.rounds[1].round.schedule.commit_deadline
    team.inboxes.channel.is_down = True
    [((to, title), body)] = news(deadline - HOUR).items()
    assert (to, title) == (bob, "round 1 closes soon") and "You have not entered" in body
    assert "reminders did not reach channel 1" in words(team.boss.get("/organise"))
    team.inboxes.channel.is_down = False
    assert "1 person has not entered" in news(team.now() + RETRY_AFTER)["channel", "round 1 closes soon"]
    assert "There are no alerts" in words(team.boss.get("/organise"))

    stop, stranger = body.split()[-1], team.client()
    assert stranger.post(stop.replace("member=2", "member=1")).status_code == 401
    assert stranger.get(stop).is_success and team.members.roster.members[2].email == bob
    cut = team.bob.get(stop[:-3], headers={"accept": "text/html"})
    assert "only part of it" in words(cut) and "enter.js" not in cut.text
    assert "Acme Reminders are stopped" in words(stranger.post(stop))
    assert "are stopped" in words(stranger.get(stop))

    team.travel_to(deadline - 200)
    assert news(deadline).keys() == {(ada, "round 2 is open"), ("channel", "round 2 is open")}
    team.travel_to(deadline + HOUR)
    submit(team.boss, page_of(team, "Will it ship?"), "propose", answer="Yes")
    assert news(deadline + DAY) == {}
    found = news(team.now() + GATHERING)
    assert found.keys() == {(ada, "results are in"), ("channel", "results are in")}
    assert "ship" not in str(found) and "hunter2" not in caplog.text


def test_a_url_that_apprise_does_not_know_is_refused_without_being_quoted():
    with pytest.raises(BadInput, match="URL number 2") as refusal:
        Delivery(ReminderSettings(channels=("json://localhost", "pigeon://me:hunter2@loft")))
    assert "hunter2" not in str(refusal.value)
