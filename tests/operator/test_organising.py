"""What an organiser does to a team's league, through the one file of questions."""

import pytest

from sealcast.errors import BadInput
from sealcast.league.folder import read_folder
from sealcast.protocol.types import MarketStatus
from sealcast.support.times import DAY, HOUR
from sealcast.venues.notices import read_notices
from sealcast.venues.question_store import NewQuestion, QuestionRefused, QuestionStore
from sealcast.venues.rule import QUESTIONS, Rule
from tests.support.cli import sealcast
from tests.support.operated import operated_world
from tests.support.season import WAIT, team_league


@pytest.fixture(scope="module")
def world():
    with operated_world() as made:
        made.deploy()
        yield made


@pytest.fixture
def team(world, tmp_path, monkeypatch):
    with team_league(world, tmp_path, monkeypatch) as made:
        yield made


def notices(team):
    steps = team.operator.steps
    return read_notices(steps.archive, steps.arena.domain, steps.league.id)


def test_open_questions_are_asked_again_until_their_outcomes_are_in(team):
    season = team.season
    assert team.work() == {} and team.rounds == []
    ship = team.add("Will we ship?", 90, prior="30%", rules="To every customer.")
    assert team.work(team.now + 800) == {} and team.rounds == []
    bugs = season.add(NewQuestion("number", "How many bugs?", "10d", thresholds="-5\n20")).id
    assert team.work(team.now + 800) == {} and team.rounds == []  # The organiser may still be typing.
    assert team.work(team.now + 100) == {}
    [first] = team.rounds
    lunch = team.add("Where is lunch?", 40, "choice", options="In|out\nHome")
    assert team.listed(lunch).legs == ("In|out", "Home")

    team.close(first)
    second = team.rounds[1]
    assert second.markets[:3] == first.markets and len(second.markets) == 5
    kept = team.operator.steps.archive.with_text(second.markets[0], prior=True)
    assert (kept.rules, kept.price) == ("To every customer.", 0.3)

    wrong = season.propose(ship, "no")
    assert (wrong.state, wrong.answer, wrong.final_at) == (
        "proposed",
        "No",
        pytest.approx(team.now + WAIT, abs=5),
    )
    with pytest.raises(BadInput, match="not final until"):
        season.end()
    season.withdraw(ship)
    assert team.work(team.now + WAIT + 10) == {}
    assert (team.listed(ship).state, team.listed(ship).known_at) == ("open", None)

    known = team.now - HOUR
    season.propose(ship, "yes", known)
    assert team.work(team.now + WAIT + 10) == {}
    assert team.operator.steps.resolver.status(first.markets[0].id) is MarketStatus.YES
    assert (team.listed(ship).state, notices(team).known_at(ship)) == ("resolved", known)
    with pytest.raises(BadInput, match="is final"):
        season.withdraw(ship)

    team.close(second)
    assert team.rounds[2].markets == second.markets[3:]  # The number ends before that deadline.
    assert list(team.work(team.listed(bugs).end)) == ["outcomes-missing"]
    assert team.listed(bugs).state == "ended"
    with pytest.raises(BadInput, match="outcome 'lots' is not a number"):
        season.propose(bugs, "lots")
    assert season.propose(bugs, "-7").answer == "at most -5"


def test_a_report_that_a_reorg_removes_is_forgotten_and_sent_again(team):
    ship, _ = team.add("Will we ship?", 90), team.add("Will it sell?", 90)
    team.close(first := team.season.open_round())
    team.season.propose(ship, "no")
    rpc, steps = team.world.rpc, team.operator.steps
    snapshot = rpc.call("evm_snapshot")
    by_hand = steps.desk.report([(first.markets[0], MarketStatus.NO)])
    team.world.chain.account(team.operator.sender.address).transact(by_hand)
    team.work(team.now + HOUR)
    assert (team.listed(ship).state, team.listed(ship).answer) == ("resolved", "No")

    assert rpc.call("evm_revert", snapshot)
    team.work(team.now + 2 * HOUR)
    assert team.listed(ship).state == "proposed"
    team.season.propose(ship, "yes")
    assert team.work(team.now + WAIT + 10) == {}
    assert steps.resolver.status(first.markets[0].id) is MarketStatus.YES
    assert (team.listed(ship).state, team.listed(ship).answer) == ("resolved", "Yes")


def test_extra_rounds_notices_and_the_end_of_a_season(team):
    season, long = team.season, team.add("Will we ship?", 90)
    regular = season.open_round()
    soon = team.add("Rain today?", 1)
    assert "only an extra round" in team.listed(soon).remark
    with pytest.raises(BadInput, match="another round closes"):
        season.open_round(regular.schedule.commit_deadline)
    extra = season.open_round(team.now + HOUR)
    assert [market.question for market in extra.markets] == ["Rain today?"]
    with pytest.raises(BadInput, match="annul it instead"):
        season.remove(soon)
    season.remove(team.add("A slip?", 5))
    assert [each.id for each in season.questions()] == [long, soon]

    before = team.file.read_text()
    season.clarify(long, "=A beta counts.")
    team.file.write_text(team.file.read_text().replace("'=A beta counts.", "A preview does not."))
    team.close(extra)
    season.annul(soon, "The gauge broke.")
    team.file.write_text(before)  # An old copy, saved over it, undoes nothing.
    season.end("Winter")
    assert team.work(regular.schedule.commit_deadline).keys() <= {"outcomes-missing"}
    signed = notices(team)
    assert [each.text for each in signed.clarifications[long]] == ["=A beta counts.", "A preview does not."]
    assert (signed.annulments[soon].reason, signed.signer) == (
        "The gauge broke.",
        team.operator.sender.address,
    )
    assert (signed.season_ends[0].questions, len(team.rounds)) == ((soon,), 2)
    season.start()
    team.work()
    assert team.rounds[2].markets == regular.markets

    [path] = (team.archive / "notices").iterdir()
    path.write_text(changed := path.read_text().replace("gauge", "meter"))
    (team.archive / "notices" / "touched").touch()
    assert "changed after it was signed" in team.work()["notices-failing"]
    assert path.read_text() == changed


def test_a_question_that_would_pass_the_open_legs_is_refused(team):
    for name, count in (("a", 50), ("b", 50), ("c", 27)):
        team.add(name, 30, "number", thresholds="|".join(map(str, range(count))))
    with pytest.raises(QuestionRefused, match="127 are open, so there is no room for 2 more"):
        team.add("d", 30, "choice", options="x|y")
    for words, days, field in (("A ", 30, "question"), ("e", -1, "end")):
        with pytest.raises(QuestionRefused) as refusal:
            team.add(words, days)
        assert refusal.value.field == field
    team.add("The last?", 30)
    assert len(team.season.questions()) == 4


@pytest.mark.parametrize(
    ("kind", "fields", "field", "words"),
    [
        ("yes-no", {"question": " "}, "question", "question is empty"),
        ("yes-no", {"question": "x" * 501}, "question", "limit of 500"),
        ("yes-no", {"end": "soon"}, "end", "end 'soon'"),
        ("yes-no", {"prior": "140%"}, "prior", "between 0 and 1"),
        ("choice", {"options": "Only"}, "options", "two or more"),
        ("choice", {}, "options", "two or more"),
        ("choice", {"options": "A|B", "prior": "10%|20%"}, "prior", "add up to 0.3"),
        ("number", {"thresholds": "5\n1"}, "thresholds", "must rise"),
        ("date", {"thresholds": "5|10"}, "thresholds", "one or more days"),
        ("essay", {}, "", "one of these kinds"),
    ],
)
def test_a_refusal_names_its_field(kind, fields, field, words):
    with pytest.raises(QuestionRefused, match=words) as refusal:
        NewQuestion(**{"kind": kind, "question": "Why?", "end": "7d"} | fields).read()
    assert refusal.value.field == field and "row" not in str(refusal.value)


def test_an_edit_keeps_the_file_as_its_author_wrote_it(tmp_path):
    path = tmp_path / "questions.csv"
    path.write_bytes(
        "Our quiz\r\nTitle;Owner;Ends;Chance\r\nCafé open?;Zoë;31.01.2030;0,4\r\n".encode("cp1252")
    )
    store = QuestionStore(path, {"prior": "Chance"})
    new = NewQuestion("date", "When; roughly?", "14d", thresholds="2030-01-31\n2030-06-30", prior="12.5%|60%")
    with store.editing() as draft:
        draft.add(new.read())
    with store.editing() as draft:
        draft.change(0, outcome="yes")
    assert path.read_text("utf-8-sig").splitlines() == [
        "Our quiz",
        "Title;Owner;Ends;Chance;thresholds;outcome",
        "Café open?;Zoë;31.01.2030;0,4;;yes",
        '"When; roughly?";;14d;12.5%|60%;2030-01-31|2030-06-30;',
    ]
    assert store.at_rest().questions[1].end == 14 * DAY

    with pytest.raises(BadInput, match="csv just now"), store.editing() as draft:
        draft.change(0, outcome="no")
        path.write_text("Title,Ends,Chance\nMine?,7d,\n")
    assert "Mine?" in path.read_text()


def test_init_team_writes_a_weekly_private_season(tmp_path):
    assert sealcast("init", tmp_path / "office", "--team").code == 0
    config = read_folder(tmp_path / "office")
    assert (config.selection.rule.ask_again, config.selection.rule.markets) == (True, 128)
    assert config.schedule.every == 7 * DAY and config.relayer.members_only and config.keeper.reveal_early
    assert sealcast("init", tmp_path / "other", "--team", "--chain", "amoy").code == 2
    assert "ask_again" not in Rule().published(QUESTIONS)
    assert config.selection.rule.first_difference(Rule(markets=128).published(QUESTIONS), QUESTIONS) == (
        "ask_again",
        False,
        True,
    )
