"""The pages of rounds, entries and questions."""

from collections.abc import Sequence

from sealcast.agents.reasons import reasons_by_market
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.types import RoundState
from sealcast.web import commands
from sealcast.web.board import PAGE_SIZE
from sealcast.web.charts import Row
from sealcast.web.entering import takes_entries, uncounted
from sealcast.web.league_view import LeagueView
from sealcast.web.pages.visit import Context, Visit, number

_QUOTED_ENTRIES = 3
_NEARBY_ASKINGS = 20


def rounds(visit: Visit, page: str = "1") -> Context:
    listing = visit.league.round_list(number(page), PAGE_SIZE)
    return {"listing": listing, "data": visit.link("api.rounds", page=page)}


def round_(visit: Visit, round: str, page: str = "1") -> Context:
    league, round_id = visit.league, number(round)
    entries = league.entries(round_id, number(page), PAGE_SIZE)
    reasoned = [
        row["address"] for row in entries["entries"] if league.has_reasoning(round_id, row["address"])
    ]
    quoted = [visit.dashboard.entry(league, round_id, address) for address in reasoned[:_QUOTED_ENTRIES]]
    document = league.round(round_id)
    has_form = document["state"] == RoundState.OPEN and takes_entries(visit.dashboard)
    past = league.history.rounds[round_id]
    return {
        "round": document,
        "uncounted": uncounted(visit.dashboard, visit.state, past) if has_form else {},
        "entries": entries,
        "reasoned": reasoned,
        "quoted": [(row, *_first_reason(league, row)) for row in quoted if row["reasoning"]["text"]],
        "earlier": max((other for other in league.history.rounds if other < round_id), default=None),
        "later": min((other for other in league.history.rounds if other > round_id), default=None),
        "data": visit.link("api.round", round=round_id),
    }


def entry(visit: Visit, round: str, agent: str) -> Context:
    league, settings = visit.league, visit.dashboard.settings
    document = visit.dashboard.entry(league, number(round), agent)
    narrowing = ("--round", str(document["round"]), "--agent", document["address"])
    return {
        "entry": document,
        "reasoning": document["reasoning"],
        "reasons": _reasons_by_question(league, document["reasoning"]["text"], document["questions"]),
        "command": commands.verify(settings, league.summary, *narrowing),
        "bundle_href": visit.link("api.bundle") if settings.bundle else None,
        "bundle_name": settings.bundle_name,
        "data": visit.link("api.entry", round=round, agent=document["address"]),
    }


def questions(visit: Visit, q: str = "", page: str = "1") -> Context:
    catalogue = visit.view.catalogue
    return {
        "listing": visit.view.question_list(q, *visit.paging(page), each_once=True),
        "query": q,
        "text_of": lambda question: catalogue.texts[catalogue.places[question]],
        "data": visit.link("api.questions", q=q),
    }


def question(visit: Visit, question: str, page: str = "1") -> Context:
    view = visit.view
    document = view.question(question, number(page), PAGE_SIZE)
    made = [row for row in document["forecasts"] if row["probabilities"] and any(row["answered"] or [True])]
    scored = [row for row in made if row["brier"] is not None] if document["page"] == 1 else []
    closest = scored[:_QUOTED_ENTRIES]
    askings = view.catalogue.askings(question)
    place = askings.index(question)
    nearby = askings[max(place - _NEARBY_ASKINGS, 0) : place + _NEARBY_ASKINGS + 1]
    return {
        "question": document,
        "closest": [(row, *reason_for(visit, document, row)) for row in closest],
        "tied": [row for row in scored[_QUOTED_ENTRIES:] if row["brier"] == closest[-1]["brier"]],
        "in_season": visit.state.season and to_hex(visit.league.first_market_of(question)),
        "times_asked": len(askings),
        "askings": [(each, view.round_name(each)) for each in reversed(nearby)],
        "data": visit.link("api.question", question=question, page=page),
    }


def _reasons_by_question(league: LeagueView, text: str | None, questions: Sequence[Row]) -> dict[str, str]:
    """By the questions' ids. Empty for reasoning that is about the whole round."""
    by_market, reasons = reasons_by_market(text), {}
    for each in questions:
        numbers = (index + 1 for index in league.legs_of(each["id"]))
        if texts := dict.fromkeys(by_market[leg] for leg in numbers if leg in by_market):
            reasons[each["id"]] = "\n".join(texts)
    return reasons


def _first_reason(league: LeagueView, entry: Row) -> tuple[str | None, str]:
    """With the question that it is about, unless it is about the whole round."""
    text, asked = entry["reasoning"]["text"], entry["questions"]
    reasons = _reasons_by_question(league, text, asked)
    return next(
        ((each["title"], reasons[each["id"]]) for each in asked if each["id"] in reasons), (None, text)
    )


def reason_for(visit: Visit, question: Row, forecast: Row) -> tuple[str | None, bool]:
    """The agent's words, and whether they are about the whole round."""
    if (league := visit.state.league) is None:
        return None, False
    text = visit.dashboard.reasoning(league, question["round"], forecast["address"]).text
    if not reasons_by_market(text):
        return text, True
    return _reasons_by_question(league, text, [question]).get(question["id"]), False
