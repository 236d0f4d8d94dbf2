"""The pages of paper books and paper runs."""

from sealcast.paper.ranking import DEFAULT_WINDOW
from sealcast.paper.ranking.books import MARKET_IMPLIED, shown_name
from sealcast.scoring.ranking import Baseline
from sealcast.support.times import time_text
from sealcast.web import charts, commands, formats
from sealcast.web.charts import Curve, Row
from sealcast.web.league_view import LeagueView
from sealcast.web.links import record_name
from sealcast.web.pages.visit import Context, Visit
from sealcast.web.problems import Loading


def books(visit: Visit, window: str = DEFAULT_WINDOW, q: str = "", page: str = "1") -> Context:
    league = visit.league
    ranking = visit.dashboard.book_ranking(league, window, wait=visit.is_static)
    rows = [_named(league, row) for row in ranking["agents"]]
    traded = [row for row in rows if row["rank"] and row["decided_all_time"] and row["address"]]
    leaders = traded[: len(charts.CURVE_COLOURS)]
    return {
        "board": league.page_of(ranking | {"agents": rows}, q, *visit.paging(page, is_filtered=True)),
        "curves": [_book_curve(league, league.book(row["address"])) for row in leaders],
        "benchmark": _book_curve(league, league.book(MARKET_IMPLIED)),
        "href_of": lambda trader: visit.link("book", agent=_owner(trader), window=window),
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
        "book": _named(league, document),
        "standing": standing,
        "window": window,
        "curve": _book_curve(league, document),
        "benchmark": _book_curve(league, league.book(MARKET_IMPLIED)),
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


def _owner(trader: Row) -> str:
    """A book's page keeps its address when a prior, which a league may add at any time, renames the book."""
    renamed = [shown_name(MARKET_IMPLIED, kind) for kind in (Baseline.PRIOR, Baseline.MIXED)]
    return str(trader["address"] or (MARKET_IMPLIED if trader["name"] in renamed else trader["name"]))


def _named(league: LeagueView, book: Row) -> Row:
    return {**book, "name": shown_name(book["name"], league.table.baseline)} if book["mechanical"] else book


def _book_curve(league: LeagueView, book: Row) -> Curve:
    """A book that has not traded lately gets a flat line up to the league's latest resolution."""
    history = league.history
    resolutions = [past.resolved.time for past in history.rounds.values() if past.resolved]
    times, values, drawdowns = book["times"], book["values"], book["drawdowns"]
    if (end := time_text(max(resolutions, default=history.created.time))) > times[-1]:
        times, values, drawdowns = [*times, end], [*values, values[-1]], [*drawdowns, drawdowns[-1]]
    return Curve(formats.agent_name(_named(league, book)), times, values, drawdowns)


def _run_curve(curve: Row) -> Curve:
    return Curve(curve["name"], curve["dates"], curve["values"], curve["drawdowns"])


def _run_benchmark(curve: Row) -> Curve:
    name = f"{curve['benchmark']} (benchmark)"
    return Curve(name, curve["dates"], curve["benchmark_values"], curve["benchmark_drawdowns"])
