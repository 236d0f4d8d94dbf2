"""Gathers the documents that each page shows. A page's parameters come from its URL, as text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sealcast.errors import BadInput
from sealcast.paper.ranking import DEFAULT_WINDOW
from sealcast.support.text import shorten
from sealcast.support.times import time_text
from sealcast.web import charts, commands, formats
from sealcast.web.api import MAX_PARAMETER
from sealcast.web.charts import Curve, Row
from sealcast.web.dashboard import Dashboard, State
from sealcast.web.league import PAGE_SIZE, LeagueView
from sealcast.web.links import record_name
from sealcast.web.problems import Loading, NotFound
from sealcast.web.reasoning import reasons_by_market

Context = dict[str, Any]
# Gives a page's address, or None if the static site leaves that page out.
Link = Callable[..., str | None]

_RIVALS = 8
_QUOTED_ENTRIES = 3
_CATEGORIES = 40
_BENCHMARK_BOOK = "baseline:market-implied"


@dataclass(frozen=True)
class Visit:
    dashboard: Dashboard
    state: State
    link: Link
    asset: Callable[[str], str]
    is_static: bool = False

    @property
    def league(self) -> LeagueView:
        return self.dashboard.league(self.state)


def board(visit: Visit, window: str = "all", category: str = "", q: str = "", page: str = "1") -> Context:
    league = visit.league
    whole, shown = league.board(), league.board(window, category)
    return {
        "board": league.page_of(shown, q, _number(page), PAGE_SIZE),
        "whole": whole,
        "leader": next(iter(shown["agents"]), None),
        "categories": [name for name in shown["categories"] if len(name) <= MAX_PARAMETER][:_CATEGORIES],
        "axis_end": formats.axis_end(shown["agents"]),
        "open_round": league.open_round,
        "query": q,
        "model_of": league.model_of,
        "search_text": league.search_texts.get,
        "data": visit.link("api.board", window=window, category=category, q=q, page=page),
    }


def agent(
    visit: Visit, agent: str, window: str = "all", category: str = "", vs: str = "", page: str = "1"
) -> Context:
    league = visit.league
    report = league.agent(agent, window, category)
    address = report["address"]
    leaders = league.board(window, category)["agents"][: _RIVALS + 1]
    rivals = [row for row in leaders if row["address"] != address][:_RIVALS]
    comparison, problem = None, None
    try:
        if rivals:
            rival = league.best_match(vs.strip(), address) if vs.strip() else rivals[0]["address"]
            comparison = league.comparison(address, rival, window, category)
    except BadInput as error:
        problem = str(error)
    return {
        "agent": report,
        "credential": report["credential"],
        "entries": league.agent_entries(address, _number(page), PAGE_SIZE),
        "rivals": rivals,
        "comparison": comparison,
        "comparison_problem": problem,
        "command": commands.reputation(visit.dashboard.settings, league.summary, address),
        "data": visit.link("api.agent", agent=address, window=window, category=category),
    }


def rounds(visit: Visit, page: str = "1") -> Context:
    listing = visit.league.round_list(_number(page), PAGE_SIZE)
    return {"listing": listing, "data": visit.link("api.rounds", page=page)}


def round_(visit: Visit, round: str, page: str = "1") -> Context:
    league, round_id = visit.league, _number(round)
    entries = league.entries(round_id, _number(page), PAGE_SIZE)
    reasoned = [row for row in entries["entries"] if row["reasoning_hash"]][:_QUOTED_ENTRIES]
    quoted = [visit.dashboard.entry(league, round_id, row["address"]) for row in reasoned]
    return {
        "round": league.round(round_id),
        "entries": entries,
        "quoted": [(row, *_first_reason(row)) for row in quoted if row["reasoning"]["text"]],
        "earlier": max((other for other in league.history.rounds if other < round_id), default=None),
        "later": min((other for other in league.history.rounds if other > round_id), default=None),
        "data": visit.link("api.round", round=round_id),
    }


def _first_reason(entry: Row) -> tuple[str | None, str]:
    """With the question that it is about, unless it is about the whole round."""
    text = entry["reasoning"]["text"]
    reasons = reasons_by_market(text)
    numbered = enumerate(entry["markets"], 1)
    return next(((market["question"], reasons[n]) for n, market in numbered if n in reasons), (None, text))


def entry(visit: Visit, round: str, agent: str) -> Context:
    league = visit.league
    document = visit.dashboard.entry(league, _number(round), agent)
    narrowing = ("--round", str(document["round"]), "--agent", document["address"])
    return {
        "entry": document,
        "reasoning": document["reasoning"],
        "reasons": reasons_by_market(document["reasoning"]["text"]),
        "command": commands.verify(visit.dashboard.settings, league.summary, *narrowing),
        "bundle_href": visit.link("api.bundle") if visit.dashboard.settings.bundle else None,
        "bundle_name": visit.dashboard.settings.bundle_name,
        "data": visit.link("api.entry", round=round, agent=document["address"]),
    }


def verification(visit: Visit) -> Context:
    """This page works without a league, since it must also say why there is none."""
    dashboard, league = visit.dashboard, visit.state.league
    return {
        "check": dashboard.check(visit.state),
        "validity": league and league.validity,
        "last_passed": visit.state.last_passed,
        "commands": league and commands.for_verifiers(dashboard.settings, league.summary),
        "bundle_href": visit.link("api.bundle") if dashboard.has_bundle(visit.state) else None,
        "bundle_name": dashboard.settings.bundle_name,
        "is_from_bundle": dashboard.settings.bundle is not None,
        "data": visit.link("api.verification"),
    }


def books(visit: Visit, window: str = DEFAULT_WINDOW, q: str = "", page: str = "1") -> Context:
    league = visit.league
    ranking = visit.dashboard.book_ranking(league, window, wait=visit.is_static)
    traded = [row for row in ranking["agents"] if row["decided_all_time"] and row["address"]]
    leaders = traded[: len(charts.CURVE_COLOURS)]
    return {
        "board": league.page_of(ranking, q, _number(page), PAGE_SIZE),
        "curves": [_book_curve(league, league.book(row["address"])) for row in leaders],
        "benchmark": _book_curve(league, league.book(_BENCHMARK_BOOK)),
        "href_of": lambda trader: visit.link(
            "book", agent=trader["address"] or trader["name"], window=window
        ),
        "query": q,
        "data": visit.link("api.books", window=window, q=q, page=page),
    }


def book(visit: Visit, agent: str, window: str = DEFAULT_WINDOW) -> Context:
    league = visit.league
    document = league.book(agent)
    ranking = visit.dashboard.book_ranking(league, window, wait=visit.is_static)
    owner = document["address"] or document["name"]
    standing = next((row for row in ranking["agents"] if (row["address"] or row["name"]) == owner), None)
    if standing is None:
        raise Loading("This book is new, and is being ranked.")
    return {
        "book": document,
        "standing": standing,
        "window": window,
        "curve": _book_curve(league, document),
        "benchmark": _book_curve(league, league.book(_BENCHMARK_BOOK)),
        "steps": charts.book_frames(document),
        "data": visit.link("api.book", agent=owner),
    }


def runs(visit: Visit, group: str = "") -> Context:
    if visit.dashboard.runs is None:
        return {"board": None, "curves": [], "command": commands.SERVE_RUNS}
    saved = visit.dashboard.required_runs()
    shown = group or saved.groups[0]["id"]
    board = saved.board(shown)
    valid = [row for row in board["runs"] if row["valid"]]
    ids = {row["name"]: row["id"] for row in valid}
    curves = [saved.curve(row["id"]) | {"name": row["name"]} for row in valid[: len(charts.CURVE_COLOURS)]]
    return {
        "board": board,
        "group": shown,
        "curves": [_run_curve(curve) for curve in curves],
        "benchmark": _run_benchmark(curves[0]) if curves else None,
        "href_of": lambda trader: visit.link("run", run=ids[trader["name"]]),
        "data": visit.link("api.runs", group=shown if len(saved.groups) > 1 else None),
    }


def run(visit: Visit, run: str) -> Context:
    saved = visit.dashboard.required_runs()
    document, record = saved.run(run), saved.record(run)
    return {
        "run": document,
        "group": None if document["group"] == saved.groups[0]["id"] else document["group"],
        "curve": _run_curve(document["curve"]),
        "benchmark": _run_benchmark(document["curve"]),
        "steps": charts.run_frames(document),
        "bars": record.bars_path.name,
        "record_name": record_name(run),
        "command": commands.verify_run(record),
        "data": visit.link("api.run", run=run),
    }


def join(visit: Visit) -> Context:
    league, settings = visit.league, visit.dashboard.settings
    is_closed = not (commands.has_chain(settings, league.summary) or settings.relayer)
    return {
        "commands": commands.for_agents(settings, None if is_closed else league.summary),
        "is_closed": is_closed,
        "relayer": settings.relayer,
        "open_round": league.open_round,
        "data": visit.link("api.league"),
    }


PAGES: dict[str, Callable[..., Context]] = {
    page.__name__.rstrip("_"): page
    for page in (board, agent, rounds, round_, entry, verification, books, book, runs, run, join)
}


def _number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 20):
        raise NotFound(f"{shorten(text)!r} is not a number")
    return int(text)


def _book_curve(league: LeagueView, book: Row) -> Curve:
    """A book that has not traded lately gets a flat line up to the league's latest resolution."""
    history = league.history
    resolutions = [past.resolved.time for past in history.rounds.values() if past.resolved]
    times, values, drawdowns = book["times"], book["values"], book["drawdowns"]
    if (end := time_text(max(resolutions, default=history.created.time))) > times[-1]:
        times, values, drawdowns = [*times, end], [*values, values[-1]], [*drawdowns, drawdowns[-1]]
    return Curve(formats.agent_name(book), times, values, drawdowns)


def _run_curve(curve: Row) -> Curve:
    return Curve(curve["name"], curve["dates"], curve["values"], curve["drawdowns"])


def _run_benchmark(curve: Row) -> Curve:
    name = f"{curve['benchmark']} (benchmark)"
    return Curve(name, curve["dates"], curve["benchmark_values"], curve["benchmark_drawdowns"])
