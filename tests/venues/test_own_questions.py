"""A file of questions beside what its league has asked, after it was saved, sorted or half-written."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from sealcast.errors import BadInput
from sealcast.protocol.questions import questions_of
from sealcast.protocol.types import LeagueKind, MarketStatus
from sealcast.venues import question_file
from sealcast.venues.asked import Asked
from sealcast.venues.own_questions import OwnQuestions
from sealcast.venues.question_file import QuestionFile
from sealcast.venues.rule import Rule
from sealcast.venues.venue import LeagueContext, chosen

HEADER = "id,question,end,options,thresholds,outcome\n"
DEADLINE = 1_800_000_000  # 15 January 2027
DAYS = "2027-03-31|2027-06-30"
LEAGUE = SimpleNamespace(id=1, operator="0x" + "1" * 40, terms=SimpleNamespace(kind=LeagueKind.LIVE))


class League:
    """It has asked every row of `rows`."""

    def __init__(self, folder, rows, *, is_finished=False):
        self.path = folder / "questions.csv"
        self.venue = OwnQuestions(None, self.path)
        self.context = LeagueContext(LEAGUE, "arena", Rule(), lambda _: MarketStatus.UNKNOWN)
        self.save(rows)
        self.ask(is_finished)

    def save(self, rows):
        self.path.write_bytes(HEADER.encode() + (rows if isinstance(rows, bytes) else rows.encode()))

    def ask(self, is_finished=False):
        markets = chosen(self.venue.candidates(self.context, DEADLINE, ()))
        new = [
            Asked(each, tuple(markets[leg] for leg in each.legs), 1, DEADLINE, is_finished)
            for each in questions_of(markets)
        ]
        assert not {leg for each in new for leg in each.ids} & {
            leg for each in self.context.asked for leg in each.ids
        }
        self.context = replace(self.context, asked=(*self.context.asked, *new))
        return [each.title for each in new]

    def answers(self):
        known = self.venue.outcomes(self.context)
        return [
            each.answer([known[leg] for leg in each.ids]) if each.ids[0] in known else None
            for each in self.context.asked
        ]

    def faults(self):
        return [each.fault.value for each in self.venue.differences(self.context)]


@pytest.mark.parametrize("ask_again", [False, True])
def test_a_row_whose_outcome_cannot_be_read_is_neither_answered_nor_asked(tmp_path, ask_again):
    league = League(tmp_path, "a,Rain?,7d,,,\nb,Lunch?,7d,Canteen|Out,,\n")
    league.context = replace(league.context, rule=Rule(ask_again=ask_again))
    league.save("a,Rain?,7d,,,yes\nb,Lunch?,7d,Canteen|Out,,Cantine\nc,Hail?,7d,,,yse\nd,Fog?,7d,,,\n")
    assert league.answers() == ["Yes", None]
    assert league.faults() == ["outcome-differs", "question-held-back"]
    assert league.ask() == ["Fog?"]
    with pytest.raises(BadInput, match="'Cantin' is not"), league.venue.store.editing() as draft:
        draft.change(1, outcome="Cantin")
    with league.venue.store.editing() as draft:
        draft.change(1, outcome="Canteen")
    assert league.answers() == ["Yes", "Canteen", None]


@pytest.mark.parametrize("is_finished", [False, True])
@pytest.mark.parametrize(
    ("asked", "saved"),
    [
        ("007,Rain?,7d", "7,Rain?,7d"),
        ("1.10,Rain?,7d", "1.1,Rain?,7d"),
        ("1-2,Rain?,7d", "02-Jan,Rain?,7d"),
        ("SEP1,Rain?,7d", "Sep-01,Rain?,7d"),
        ("12345678901234567,Rain?,7d", "1.23457E+16,Rain?,7d"),
        ("rain,Rain?,7d", ",Rain?,7d"),
        (",Rain?,7d", "1,Rain?,7d"),
        (",Rain?,2027-01-31 12:30:45", ",Rain?,1/31/2027 12:30"),
        (",Rain?,2027-01-31 12:30:45", ",Rain?,31.01.2027 12:31"),
        (",Rain?,2027-01-31 12:30:45", ",Rain?,2027-01-31"),
        (",Is it Ann's?,7d", ",is it Ann\u2019s?,7d"),
        (",Will Świątek win?,7d", ",Will ?wi?tek win?,7d"),
        (",Will Świątek win?,7d", ",Will Swiatek win?,7d"),
        (",Is the café open?,7d", ",Is the cafÃ© open?,7d"),
        ("rain,Rain?,7d", "rain,Will it rain?,7d"),
    ],
)
def test_a_rewritten_row_is_not_asked_anew_and_still_takes_its_outcome(tmp_path, asked, saved, is_finished):
    league = League(tmp_path, f"{asked},,,\n", is_finished=is_finished)
    assert league.faults() == []
    league.save(f"new,Snow?,7d,,,\n{saved},,,\n")
    assert (league.ask(), league.faults()) == (["Snow?"], ["question-changed"])
    league.save(f"new,Snow?,7d,,,\n{saved},,,no\n")
    assert league.answers() == ["No", None]


@pytest.mark.parametrize(
    ("asked", "saved"),
    [
        ("1,Rain?,7d,,,\n2,Snow?,7d,,,\n", "1,Snow?,7d,,,no\n2,Rain?,7d,,,yes\n"),
        ("01,Rain?,7d,,,\n02,Rain?,7d,,,\n", "2,Rain?,7d,,,no\n1,Rain?,7d,,,yes\n"),
        (
            ",Rain?,2027-02-01 12:00:59,,,\n,Rain?,2027-02-02 12:00:59,,,\n",
            ",Rain?,2027-02-02 12:00,,,no\n,Rain?,2027-02-01 12:00,,,yes\n",
        ),
    ],
    ids=["renumbered", "the same words, with numbers", "the same words, with times"],
)
def test_a_sort_gives_no_question_another_s_outcome(tmp_path, asked, saved):
    league = League(tmp_path, asked)
    league.save(saved)
    assert league.answers() == ["Yes", "No"]


def test_a_new_row_that_took_an_asked_question_s_id_is_asked_once(tmp_path):
    league = League(tmp_path, "1,Rain?,7d,,,\n")
    league.save("1,Hail?,7d,,,\n2,Rain?,7d,,,\n")
    assert (league.ask(), league.ask(), league.faults()) == (["Hail?"], [], ["question-changed"])
    league.save("1,Hail?,7d,,,no\n2,Rain?,7d,,,yes\n")
    assert league.answers() == ["Yes", "No"]


def test_rows_that_cannot_be_told_apart_give_no_outcome_and_are_not_asked(tmp_path):
    league = League(tmp_path, "1-2,Rain?,7d,,,\n1-3,Rain?,7d,,,\n")
    league.save("02-Jan,Rain?,7d,,,yes\n03-Jan,Rain?,7d,,,\n")
    assert (league.answers(), league.ask()) == ([None, None], [])
    assert league.faults() == ["question-held-back"] * 2 + ["question-missing"] * 2


@pytest.mark.parametrize(
    ("asked", "is_finished", "saved"),
    [
        ("1,Rain?,7d", False, "1,Rain?,7d,,,\n2,Rain?,7d"),
        ("week-1,Rain?,7d", True, "week-2,Rain?,7d"),
        (",Rain?,2027-02-01", True, ",Rain?,2027-02-02"),
    ],
)
def test_the_same_words_can_be_asked_again_on_purpose(tmp_path, asked, is_finished, saved):
    league = League(tmp_path, f"{asked},,,\n", is_finished=is_finished)
    league.save(f"{saved},,,\n")
    assert (league.faults(), league.ask()) == ([], ["Rain?"])


@pytest.mark.parametrize(("is_finished", "faults"), [(False, ["question-missing"]), (True, [])])
def test_only_a_finished_question_may_leave_the_file(tmp_path, is_finished, faults):
    league = League(tmp_path, "a,Rain?,7d,,,\nb,Snow?,7d,,,\n", is_finished=is_finished)
    league.save("b,Snow?,7d,,,\n")
    assert league.faults() == faults


@pytest.mark.parametrize(
    ("asked", "saved", "answer", "faults"),
    [
        (",10|20,", ",5|15|25,17", "above 10, at most 20", ["question-changed"]),
        (f",{DAYS},", f",{DAYS},10 May 2027", "after 2027-03-31, by 2027-06-30", []),
        (f",{DAYS},", ",31/03/2027|30/06/2027,01/04/2027", "after 2027-03-31, by 2027-06-30", []),
        (f",{DAYS},", f",{DAYS},2027-03-31T23:59:59Z", "by 2027-03-31", []),
        (f",{DAYS},", f",{DAYS},2027-03-31T23:00-05:00", "after 2027-03-31, by 2027-06-30", []),
        (f",{DAYS},", f",{DAYS},never", "after 2027-06-30", []),
        (f",{DAYS},", ",10|20,15", None, ["question-changed", "outcome-differs"]),
        (",10|20,", ",5|10,>10", None, ["question-changed", "outcome-differs"]),
        (",1000|2000,", ',"1,000|2,000","1,500"', "above 1000, at most 2000", []),
        (",10|20,", ",10|20,Annulled", "void", []),
        (",10|20,", ",10|20,below_lower_bound", "at most 10", []),
        ('"Doe, J|Roe",,', "\"['Doe, J', 'Roe']\",,\"doe, j\"", "Doe, J", []),
        ("Ann|Bo,,", "Bo|Ann,,Bo", "Bo", []),
        ("Ann|Bo,,", "ANN|BO,,bo", "Bo", ["question-changed"]),
        ("Ann|Bo,,", "Ann|Bo|Cy,,Cy", None, ["question-changed", "outcome-differs"]),
        ("Ann|Bo,,", ",,yes", None, ["question-changed", "outcome-differs"]),
        (",,", "Ann|Bo,,void", "void", ["question-changed"]),
    ],
)
def test_an_outcome_answers_the_question_as_it_was_asked(tmp_path, asked, saved, answer, faults):
    league = League(tmp_path, f",Which?,7d,{asked}\n")
    league.save(f",Which?,7d,{saved}\n")
    assert (league.answers(), league.faults(), league.ask()) == ([answer], faults, [])


def test_no_part_of_a_row_is_asked_however_long_the_save_has_stalled(tmp_path):
    league, row = League(tmp_path, "a,Rain?,7d,,,\n"), "b,Who wins?,1d 12h,Ann|Bob|Cyril,"
    for length in range(1, len(row) + 1):
        league.save(f"a,Rain?,7d,,,\n{row[:length]}")
        try:
            assert (league.ask(), league.faults()) == ([], ["question-held-back"]), row[:length]
        except BadInput as error:
            assert "row 3" in str(error)
    league.save(f"a,Rain?,7d,,,\n{row}\n")
    assert league.ask() == ["Who wins?"]


@pytest.mark.parametrize(("pause", "cut"), [(1.5, "1\n"), (9, "1")])
def test_a_file_is_believed_only_once_it_has_stopped_changing(tmp_path, monkeypatch, pause, cut):
    path, now = tmp_path / "questions.csv", [0.0]

    def sleep(seconds):
        now[0] += seconds
        if now[0] > pause:
            path.write_text(f"{HEADER}a,Bugs?,7d,,5|20,17\n")

    clock = SimpleNamespace(time=lambda: path.stat().st_ctime, monotonic=lambda: now[0], sleep=sleep)
    monkeypatch.setattr(question_file, "time", clock)
    monkeypatch.setattr(question_file, "REST", 2)
    monkeypatch.setattr(question_file, "REST_MID_LINE", 10)
    path.write_text(f"{HEADER}a,Bugs?,7d,,5|20,{cut}")
    assert QuestionFile(path).at_rest().questions[0].number == 17
