"""The leaderboard, and an agent's page."""

from sealcast.errors import BadInput
from sealcast.scoring.ranking import Baseline
from sealcast.web import badge, commands, formats
from sealcast.web.api import MAX_PARAMETER
from sealcast.web.board import PAGE_SIZE
from sealcast.web.links import agent_key
from sealcast.web.pages.visit import Context, Visit, number

_RIVALS = 8
_CATEGORIES = 40


def board(visit: Visit, window: str = "all", category: str = "", q: str = "", page: str = "1") -> Context:
    view, league = visit.view, visit.state.league
    shown = view.board(window, category)
    return {
        "board": view.page_of(shown, q, number(page), PAGE_SIZE),
        "whole": view.board(),
        "leader": next(iter(shown["agents"]), None),
        "categories": [name for name in shown["categories"] if len(name) <= MAX_PARAMETER][:_CATEGORIES],
        "has_windows": view.has_times,
        "axis_end": formats.axis_end(shown["agents"]),
        "open_round": league and league.open_round,
        "in_play": league.in_play() if league else [],
        "query": q,
        "search_text": view.search_texts.get,
        "data": visit.link("api.board", window=window, category=category, q=q, page=page),
    }


def agent(
    visit: Visit, agent: str, window: str = "all", category: str = "", vs: str = "", page: str = "1"
) -> Context:
    view, league = visit.view, visit.state.league
    report = view.agent(agent, window, category)
    key = agent_key(report)
    leaders = view.board(window, category)["agents"][: _RIVALS + 1]
    rivals = [row for row in leaders if agent_key(row) != key][:_RIVALS]
    comparison, problem = None, None
    try:
        if rivals:
            rival = view.best_match(vs.strip(), key) if vs.strip() else agent_key(rivals[0])
            comparison = view.comparison(key, rival, window, category)
    except BadInput as error:
        problem = str(error)
    return {
        "agent": report,
        "baseline": Baseline(report["baseline"]),
        "agent_count": len(view.board()["agents"]),
        "credential": report["credential"],
        "entries": league and league.agent_entries(key, number(page), PAGE_SIZE),
        "rivals": rivals,
        "comparison": comparison,
        "comparison_problem": problem,
        "command": league and commands.reputation(visit.dashboard.settings, league.summary, key),
        "claims": badge.claims(view, key, visit.dashboard.facts(visit.state)),
        "data": visit.link("api.agent", agent=key, window=window, category=category),
    }
