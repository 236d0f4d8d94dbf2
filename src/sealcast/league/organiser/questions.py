"""Writing questions, clarifying them, and saying how they turned out."""

import re
from dataclasses import fields

from sealcast.errors import BadInput
from sealcast.league.access.forms import Caller, Context, Done, NoSuchPage, Page
from sealcast.league.members import Members
from sealcast.operator.season import Season
from sealcast.operator.season_view import Listed
from sealcast.support.times import parse_iso_time
from sealcast.venues.question_store import KINDS, NewQuestion

_QUESTIONS = "/organise/questions"


class Questions:
    def __init__(self, members: Members, season: Season) -> None:
        self._members, self._season = members, season

    def pages(self) -> list[Page]:
        of_one = {
            "propose": self._propose,
            "withdraw": self._withdraw,
            "clarify": self._clarify,
            "annul": self._annul,
            "remove": self._remove,
        }
        return [
            Page(_QUESTIONS, "organise_questions", lambda _: {"questions": self._season.questions()}),
            Page(
                "/organise/ask", "organise_ask", self._show_form, {"preview": self._preview, "add": self._add}
            ),
            Page(
                f"{_QUESTIONS}/{{id}}",
                "organise_question",
                lambda caller: {"question": self._one(caller)},
                of_one,
            ),
        ]

    def _show_form(self, caller: Caller) -> Context:
        return {"kind": caller["kind"] if caller["kind"] in KINDS else KINDS[0], "preview": None}

    def _preview(self, caller: Caller) -> Context:
        return {"preview": self._season.preview(_new_question(caller)), "typed": caller.given}

    def _add(self, caller: Caller) -> Done:
        return self._logged(caller, "added", self._season.add(_new_question(caller)), path=_QUESTIONS)

    def _remove(self, caller: Caller) -> Done:
        self._season.remove((question := self._one(caller)).id)
        return self._logged(caller, "removed", question, path=_QUESTIONS)

    def _propose(self, caller: Caller) -> Done:
        answer = "void" if caller["void"] else caller["answer"]
        question = self._season.propose(caller["id"], answer, _known_at(caller["known"]))
        return self._logged(caller, "proposed", question, outcome=answer)

    def _withdraw(self, caller: Caller) -> Done:
        self._season.withdraw((question := self._one(caller)).id)
        return self._logged(caller, "withdrew", question, outcome=question.answer)

    def _clarify(self, caller: Caller) -> Done:
        self._season.clarify((question := self._one(caller)).id, caller["text"])
        return self._logged(caller, "clarified", question, caller["text"])

    def _annul(self, caller: Caller) -> Done:
        self._season.annul((question := self._one(caller)).id, caller["reason"])
        return self._logged(caller, "annulled", question, caller["reason"])

    def _one(self, caller: Caller) -> Listed:
        if found := next((each for each in self._season.questions() if each.id == caller["id"]), None):
            return found
        raise NoSuchPage("this league has no such question")

    def _logged(
        self,
        caller: Caller,
        verb: str,
        about: Listed,
        remark: str = "",
        outcome: str | None = None,
        path: str | None = None,
    ) -> Done:
        what = f"the outcome “{outcome}” for “{about.title}”" if outcome else f"“{about.title}”"
        self._members.record(caller.name, " ".join(f"{verb} {what}{remark and ': '}{remark}".split()))
        return Done(verb, path)


def _new_question(caller: Caller) -> NewQuestion:
    typed = {each.name: caller[each.name] for each in fields(NewQuestion)}
    if re.fullmatch(r"\d{4}-\d\d-\d\d", typed["end"]):  # "Known by" a day means by its end.
        typed["end"] += "T23:59Z"
    return NewQuestion(**typed)


def _known_at(typed: str) -> int | None:
    try:
        return int(parse_iso_time(typed.strip())) if typed.strip() else None
    except ValueError:
        raise BadInput(
            "give the time when it became known like 2027-03-31T17:00, or leave it empty"
        ) from None
