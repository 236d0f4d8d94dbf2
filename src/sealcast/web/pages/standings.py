"""Standings, and the pages of a team's league: its front page, its questions and its finished seasons."""

from collections.abc import Mapping

from sealcast.documents.common import Json
from sealcast.documents.season import Asked
from sealcast.history.season import State
from sealcast.history.standings import SeasonStandings
from sealcast.protocol.types import RoundState
from sealcast.scoring.standings import Standings
from sealcast.support.shapes import as_json
from sealcast.web import charts
from sealcast.web.board import PAGE_SIZE, paged
from sealcast.web.pages.visit import Context, Visit, number
from sealcast.web.problems import NotFound
from sealcast.web.search import matcher, searchable
from sealcast.web.standings import StandingsView, page_of

_FRONT_ROWS, _FRONT_RESULTS = 15, 5
_UNDECIDED = (State.OPEN, State.ENDED, State.PROPOSED)


def front(visit: Visit) -> Context:
    history, now, season = visit.league.history, _now(visit), visit.state.season
    open_rounds = [past for past in history.rounds.values() if past.state(now) is RoundState.OPEN]
    open_rounds.sort(key=lambda past: past.round.schedule.commit_deadline)
    context: Context = {"open_rounds": open_rounds, "now": now}
    if not isinstance(season, StandingsView):  # Members can still forecast.
        return context | {"problem": season}
    questions = season.questions(now)
    finished = _latest_first(season, [each for each in questions if each.state not in _UNDECIDED])
    return {
        **context,
        **_table(visit, season.season(), "", 1, _FRONT_ROWS),
        "problem": None,
        "seasons": season.league.seasons,
        "proposed": [each for each in questions if each.state is State.PROPOSED],
        "undecided": sorted(
            (each for each in questions if each.state in (State.OPEN, State.ENDED)), key=lambda each: each.end
        ),
        "results": finished[:_FRONT_RESULTS],
        "data": visit.link("api.standings"),
    }


def standings(visit: Visit, season: str = "", q: str = "", page: str = "1") -> Context:
    table = visit.dashboard.standings(visit.state, number(season) if season else None)
    context: Context = _table(visit, table, q, *visit.paging(page)) | {"seasons": [], "results": []}
    if visit.state.season and isinstance(table, SeasonStandings):
        view = _team(visit)
        counted = [each for each in view.questions(_now(visit)) if each.season == table.season.number]
        results = _latest_first(view, [each for each in counted if each.state not in _UNDECIDED])
        context |= {"seasons": view.league.seasons, "results": results}
    return context | {
        "query": q,
        "now": visit.state.time,
        "scope": {"season": season} if season else {},
        "data": visit.link("api.standings", season=season, q=q, page=page),
    }


def all_asked(visit: Visit, q: str = "", page: str = "1") -> Context:
    view, matches = _team(visit), matcher(q)
    found = [
        each
        for each in view.questions(_now(visit))
        if matches(searchable(" ".join((each.title, *each.legs))))
    ]
    undecided = sorted((each for each in found if each.state in _UNDECIDED), key=lambda each: each.end)
    finished = _latest_first(view, [each for each in found if each.state not in _UNDECIDED])
    listing = paged("questions", undecided + finished, *visit.paging(page))
    return {"listing": listing, "query": q, "now": _now(visit)}


def asked(visit: Visit, question: str, page: str = "1") -> Context:
    view = _team(visit)
    shown = view.question(question, _now(visit))
    is_annulled = shown.state is State.ANNULLED
    annulments = view.season(shown.season).annulments if is_annulled and _has_begun(view, shown) else []
    gains = view.league.gains(question) if shown.state is State.RESOLVED else []
    return {
        "question": shown,
        "rules": view.rules(question),
        "annulment": view.league.notices.annulments.get(question),
        "moves": next((each.moves for each in annulments if each.question == question), []),
        "charts_by_title": _charts(shown),
        "gains": paged("rows", gains, number(page), PAGE_SIZE),
        "member": visit.member,
        "now": _now(visit),
    }


def _table(visit: Visit, table: Standings, query: str, page: int, size: int) -> Context:
    """The crowd's row, and the visitor's own, are on every page."""
    document = page_of(table, query, page, size)
    rows: list[Json] = [*document["standings"]]
    own = next((row for row in table.standings if visit.member and row.address == visit.member), None)
    if own and not query and all(row["address"] != own.address for row in rows):
        rows.append(as_json(own))
    if table.crowd.brier is not None and not query:
        rows.append(document["crowd"] | {"rank": None})
    return {
        "table": document,
        "rows": sorted(rows, key=lambda row: -round(row["rank_score"], 9)),
        "leaders": [row for row in table.standings if row.rank == 1],
        "own": own,
    }


def _charts(question: Asked) -> Mapping[str, charts.Chart]:
    """A yes/no question has one. Another has one for the people and one for the bots, of its main legs."""
    weeks = [each for each in question.shown if each.status == "counts"]
    if len(weeks) < 2:
        return {}
    span, series = (weeks[0].deadline, weeks[-1].deadline), {}
    for title, medians in (
        ("People", [each.people for each in weeks]),
        ("Bots", [each.bots for each in weeks]),
    ):
        pairs = zip(weeks, medians, strict=True)
        if points := [
            (week.deadline, each.probabilities) for week, each in pairs if each and each.probabilities
        ]:
            series[title] = points
    if not question.is_grouped:
        lines = {title: [(time, legs[0]) for time, legs in points] for title, points in series.items()}
        return {"": charts.movement(lines, span)}
    latest, most = next(iter(series.values()))[-1][1], len(charts.CURVE_COLOURS)
    legs = range(0, len(latest), -(-len(latest) // most))
    chosen = (
        sorted(sorted(range(len(latest)), key=lambda at: -latest[at])[:most]) if question.has_winner else legs
    )
    return {
        title: charts.movement(
            {question.legs[at]: [(time, given[at]) for time, given in points] for at in chosen}, span
        )
        for title, points in series.items()
    }


def _latest_first(view: StandingsView, finished: list[Asked]) -> list[Asked]:
    return sorted(finished, key=lambda each: -(view.league.questions[each.id].known_at or each.end))


def _has_begun(view: StandingsView, question: Asked) -> bool:
    """Whether its season has."""
    return question.season <= len(view.league.seasons)


def _team(visit: Visit) -> StandingsView:
    if not visit.league.history.is_season:
        raise NotFound("this league asks each question once, so look under Questions")
    return visit.dashboard.seasons(visit.state)


def _now(visit: Visit) -> int:
    return visit.state.time or visit.league.history.time
