"""The leaderboard, and an agent's page."""

from itertools import product

from sealcast.errors import BadInput
from sealcast.scoring.ranking import WINDOWS, Baseline
from sealcast.web import badge, commands, formats
from sealcast.web.api import MAX_PARAMETER
from sealcast.web.board import PAGE_SIZE, BoardView
from sealcast.web.links import agent_key
from sealcast.web.pages.rounds import reason_for
from sealcast.web.pages.visit import Context, Visit, number

_RIVALS = 8
_CATEGORIES = 40


def board(visit: Visit, window: str = "all", category: str = "", q: str = "", page: str = "1") -> Context:
    view, league = visit.view, visit.state.league
    shown = view.board(window, category)
    return {
        "board": view.page_of(shown, q, *visit.paging(page, is_filtered=window != "all" or bool(category))),
        "whole": view.board(),
        "leader": next(iter(shown["agents"]), None),
        "categories": _categories(view),
        "forecasts": sum(row["questions"] for row in shown["agents"]),
        "has_windows": view.has_times,
        "axis_end": formats.axis_end(shown["agents"]),
        "open_round": league and league.open_round,
        "in_play": league.in_play() if league else [],
        "query": q,
        "data": visit.link("api.board", window=window, category=category, q=q, page=page),
    }


def agent(
    visit: Visit,
    agent: str,
    window: str = "all",
    category: str = "",
    vs: str = "",
    q: str = "",
    page: str = "1",
) -> Context:
    view, league = visit.view, visit.state.league
    accounts = visit.dashboard.settings.accounts
    report = view.agent(agent, window, category, lists_rounds=False)
    key = agent_key(report)
    leaders = view.board(window, category)["agents"][: _RIVALS + 1]
    rivals = [row for row in leaders if agent_key(row) != key][:_RIVALS]
    comparison, problem = None, None
    try:
        if rivals:
            # Against one that repeats the baseline, it would only repeat the top of the page.
            telling = (row for row in rivals if row["rank"] and not view.echoes(agent_key(row)))
            rival = view.best_match(vs.strip(), key) if vs.strip() else agent_key(next(telling, rivals[0]))
            comparison = view.comparison(key, rival, window, category)
    except BadInput as error:
        problem = str(error)
    return {
        "agent": report,
        "baseline": Baseline(report["baseline"]),
        "agent_count": len(view.board()["agents"]),
        "credential": report["credential"],
        "entries": league and league.agent_entries(key, number(page), PAGE_SIZE),
        "misses": [(miss, *reason_for(visit, miss, report)) for miss in view.misses(key, window, category)],
        "rivals": rivals,
        "comparison": comparison,
        "comparison_problem": problem,
        "claims_of": lambda row: badge.claims(view, agent_key(row), visit.dashboard.facts(visit.state)),
        "has_account": accounts and accounts.has_traded(key),
        "row_of": view.row_of,
        "filtered_rows": [] if vs else visit.filtered_rows.get(key, []),
        "query": q,
        "command": league and commands.reputation(visit.dashboard.settings, league.summary, key),
        "claims": badge.claims(view, key, visit.dashboard.facts(visit.state)),
        "data": visit.link("api.agent", agent=key, window=window, category=category),
    }


def filters_of(view: BoardView) -> list[tuple[str, str]]:
    """The windows and categories that the board offers."""
    categories = _categories(view)
    choices = product(
        WINDOWS if view.has_times else ["all"], ["", *categories] if len(categories) > 1 else [""]
    )
    return [each for each in choices if each != ("all", "")]


def _categories(view: BoardView) -> list[str]:
    return [name for name in view.board()["categories"] if len(name) <= MAX_PARAMETER][:_CATEGORIES]
