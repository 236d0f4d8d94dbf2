"""Gathers the documents that each page shows. A page's parameters come from its URL, as text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.errors import BadInput
from sealcast.paper.ranking import DEFAULT_WINDOW
from sealcast.support.text import shorten
from sealcast.support.times import time_text
from sealcast.web import charts, commands, formats
from sealcast.web.api import MAX_PARAMETER
from sealcast.web.charts import Curve, Row
from sealcast.web.dashboard import Dashboard, State
from sealcast.web.league import PAGE_SIZE, LeagueView
from sealcast.web.problems import NotFound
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
        "leader": next(iter(whole["agents"]), None),
        "categories": [name for name in shown["categories"] if len(name) <= MAX_PARAMETER][:_CATEGORIES],
        "axis_end": formats.axis_end(shown["agents"]),
        "open_round": league.open_round,
        "query": q,
        "model_of": league.model_of,
        "search_text": league.search_texts.get,
        "data": visit.link("api.board", window=window, category=category, q=q, page=page),
    }


def agent(visit: Visit, agent: str, vs: str = "", page: str = "1") -> Context:
    league = visit.league
    report = league.agent(agent)
    address = report["address"]
    leaders = league.board()["agents"][: _RIVALS + 1]
    rivals = [row for row in leaders if row["address"] != address][:_RIVALS]
    comparison, problem = None, None
    try:
        if rivals:
            comparison = league.comparison(address, vs.strip() or rivals[0]["address"])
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
        "data": visit.link("api.agent", agent=address),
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
        "quoted": [
            (row, reasons_by_market(text).get(1, text))
            for row in quoted
            if (text := row["reasoning"]["text"])
        ],
        "earlier": max((other for other in league.history.rounds if other < round_id), default=None),
        "later": min((other for other in league.history.rounds if other > round_id), default=None),
        "data": visit.link("api.round", round=round_id),
    }


def entry(visit: Visit, round: str, agent: str) -> Context:
    league = visit.league
    document = visit.dashboard.entry(league, _number(round), agent)
    narrowing = ("--round", str(document["round"]), "--agent", document["address"])
    return {
        "entry": document,
        "reasoning": document["reasoning"],
        "reasons": reasons_by_market(document["reasoning"]["text"]),
        "command": commands.verify(visit.dashboard.settings, league.summary, *narrowing),
        "data": visit.link("api.entry", round=round, agent=document["address"]),
    }


def verification(visit: Visit) -> Context:
    """This page works without a league, since it must also say why there is none."""
    dashboard, league = visit.dashboard, visit.state.league
    return {
        "check": dashboard.check(visit.state),
        "validity": league and league.validity,
        "last_passed": league.summary if league and league.is_verified else None,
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
        "href_of": lambda trader: visit.link("book", agent=trader["address"] or trader["name"]),
        "query": q,
        "data": visit.link("api.books", window=window, q=q, page=page),
    }


def book(visit: Visit, agent: str) -> Context:
    league = visit.league
    document = league.book(agent)
    return {
        "book": document,
        "curve": _book_curve(league, document),
        "benchmark": _book_curve(league, league.book(_BENCHMARK_BOOK)),
        "steps": charts.book_frames(document),
        "data": visit.link("api.book", agent=document["address"] or document["name"]),
    }


def runs(visit: Visit) -> Context:
    saved = visit.dashboard.runs
    if saved is None:
        return {"board": None, "curves": [], "command": commands.serve_runs(visit.dashboard.settings)}
    valid = [row for row in saved.board["runs"] if row["valid"]]
    ids = {row["name"]: row["id"] for row in valid}
    curves = [saved.curve(row["id"]) | {"name": row["name"]} for row in valid[: len(charts.CURVE_COLOURS)]]
    return {
        "board": saved.board,
        "curves": [_run_curve(curve) for curve in curves],
        "benchmark": _run_benchmark(curves[0]) if curves else None,
        "href_of": lambda trader: visit.link("run", run=ids[trader["name"]]),
        "data": visit.link("api.runs"),
    }


def run(visit: Visit, run: str) -> Context:
    document = visit.dashboard.required_runs().run(run)
    return {
        "run": document,
        "curve": _run_curve(document["curve"]),
        "benchmark": _run_benchmark(document["curve"]),
        "steps": charts.run_frames(document),
        "command": commands.verify_run(document["record"]),
        "data": visit.link("api.run", run=run),
    }


def join(visit: Visit) -> Context:
    league, settings = visit.league, visit.dashboard.settings
    # A local chain ends with the program that ran it, and leaves only its bundle.
    is_local = league.summary["chain_id"] == LOCAL_CHAIN_ID
    is_closed = is_local and settings.bundle and not settings.relayer
    return {
        "commands": commands.for_agents(settings, None if is_closed else league.summary),
        "is_closed": is_closed,
        "is_local": is_local,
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
