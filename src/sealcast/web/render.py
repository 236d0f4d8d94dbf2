"""Turns a page's documents into HTML. The server and the static site both come through here."""

from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sealcast import __version__
from sealcast.errors import SealcastError
from sealcast.history.validity import meanings_for
from sealcast.protocol.timelock import QUICKNET
from sealcast.scoring.ranking import QUALIFYING_ROUNDS, WINDOWS, Baseline
from sealcast.support.fetching import is_web_address
from sealcast.venues.past import HUMAN
from sealcast.web import badge, charts, formats
from sealcast.web.assets import all_assets, content_policy
from sealcast.web.entering import script_facts, separate_relayer, takes_entries
from sealcast.web.links import agent_key
from sealcast.web.pages import PAGES
from sealcast.web.pages.visit import SEARCH_PAGE, Visit
from sealcast.web.problems import Loading, NoStandings, NotFound, NotYet, Unavailable
from sealcast.web.search import SCRIPT_RULES, searchable


class Section(NamedTuple):
    page: str
    title: str
    short_title: str = ""  # for a phone


_BOARD, _QUESTIONS = Section("board", "Leaderboard", "Board"), Section("questions", "Questions")
_RUNS, _MINE = Section("runs", "Paper trading"), Section("mine", "My forecasts", "Mine")
_LEAGUE_SECTIONS = (
    _BOARD,
    Section("rounds", "Rounds"),
    _QUESTIONS,
    Section("verification", "Verification", "Verify"),
    Section("books", "Paper trading", "Paper"),
    Section("join", "Join"),
)
_TEAM_SECTIONS = (
    Section("front", "Home"),
    Section("all_asked", "Questions"),
    Section("rounds", "Rounds"),
    Section("verification", "Verification", "Verify"),
    Section("join", "Join"),
)


def render_page(visit: Visit, page: str, parameters: dict[str, str]) -> str:
    context = PAGES[page](visit, **parameters)
    return render(visit, page, is_search_page=parameters.get("page") == SEARCH_PAGE, **context)


def compile_team_templates() -> None:
    """The large ones, for which a first visit would otherwise wait up to a fifth of a second."""
    shared = ("base", "parts", "forms", "season_parts", "question_parts", "entering")
    for name in (*shared, "front", "round", "question", "agent", "board", "organise"):
        _templates().get_template(f"{name}.html")


def render_alone(template: str, **context: Any) -> str:
    """For a page outside the dashboard's frame."""
    return _templates().get_template(f"{template}.html").render(context)


def render_badge(visit: Visit, agent: str) -> str:
    claims = badge.claims(visit.view, agent, visit.dashboard.facts(visit.state))
    seal = Markup(all_assets()["seal.svg"].content.decode())
    return _templates().get_template("badge.svg").render(claims=claims, seal=seal)


def render_problem(visit: Visit, error: SealcastError) -> str:
    message: dict[str, Any] = {"detail": None, "is_loading": False, "explanation": _sentence(str(error))}
    if isinstance(error, Loading):
        message |= {"title": "One moment", "is_loading": True, "reloads": "soon"}
    elif isinstance(error, NotYet) and visit.dashboard.is_live:
        explanation = f"{message['explanation']} This page will load by itself if that changes."
        message |= {"title": "Nothing here yet", "explanation": explanation, "reloads": "on-change"}
    elif isinstance(error, NoStandings):
        message |= {"title": "The standings can't be shown"}
    elif isinstance(error, Unavailable):
        message |= {"title": "The league can't be read", "detail": str(error)}
        if visit.dashboard.is_live:
            explanation = (
                "Its node is down or answering wrongly. This page will load by itself once that ends."
            )
            message |= {"explanation": explanation, "reloads": "on-change"}
        else:
            message["explanation"] = "The bundle's logs can't be replayed, so there are no figures to show."
    else:
        message["title"] = "Nothing here" if isinstance(error, NotFound) else "That can't be shown"
    return render(visit, "message", has_way_back=isinstance(error, NotFound), **message)


def render(visit: Visit, template: str, **context: Any) -> str:
    dashboard, state = visit.dashboard, visit.state
    view = dashboard.table or state.league
    can_enter = takes_entries(dashboard) and not visit.is_static
    frame = {
        "source": view and {"name": view.name, "labels": view.labels, "is_table": view is dashboard.table},
        "league": state.league and state.league.summary,
        "check": state.check,
        "category_titles": view.category_titles if view else {},
        "baseline": view.table.baseline if view else Baseline.MARKET,
        "echoes": view and view.echoes,
        "search_text": view and view.search_text,
        "model_of": view and view.model_of,
        "meanings_of_labels": meanings_for(state.league.history if state.league else None),
        "is_members_only": dashboard.settings.members is not None,
        "is_season": state.season is not None,
        "member_keys": visit.member_keys,
        "is_private": dashboard.settings.is_private,
        "has_accounts": dashboard.settings.accounts is not None,
        "has_own_beacon": state.league and state.league.history.league.terms.beacon != QUICKNET,
        "predecessor": dashboard.settings.predecessor,
        "successor": dashboard.successor,
        # Its URL is text from the chain, which becomes a link only if it is a web address.
        "links_successor": dashboard.successor and is_web_address(dashboard.successor.url),
        "status": dashboard.status(state),
        "sections": (*_sections(visit), *([_MINE] if can_enter else [])),
        "entering_relayer": can_enter and (separate_relayer(dashboard) or visit.link("front")),
        "script_facts": lambda: script_facts(visit.league.history),
        "link": visit.link,
        "asset": visit.asset,
        "explorer": dashboard.explorer(state),
        "is_static": visit.is_static,
        "is_live": dashboard.is_live and not visit.is_static,
        "is_watching": bool(dashboard.is_live or dashboard.runs) and not visit.is_static,
        # A static site has no server to send the policy, and some browsers give a file no origin.
        "policy": content_policy("'self' file:") if visit.is_static else None,
        "reloads": None,
        "data": None,
        "is_search_page": False,
    }
    return _templates().get_template(f"{template}.html").render(frame | context)


def _sections(visit: Visit) -> tuple[Section, ...]:
    dashboard, of_league = visit.dashboard, _TEAM_SECTIONS if visit.state.season else _LEAGUE_SECTIONS
    if dashboard.settings.members:  # Its /join is the door, which takes invitations.
        return (*(each for each in of_league if each.page != "join"), Section("bots", "Bots"))
    if dashboard.has_league:
        return of_league
    return (*((_BOARD, _QUESTIONS) if dashboard.table else ()), *((_RUNS,) if dashboard.runs else ()))


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("sealcast.web"),
        autoescape=True,
        finalize=formats.visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= formats.FILTERS | {"key": agent_key, "searchable": searchable}
    templates.globals |= {
        "charts": charts,
        "all_windows": WINDOWS,
        "human_model": HUMAN,
        "qualifying_rounds": QUALIFYING_ROUNDS,
        "search_page": SEARCH_PAGE,
        "search_rules": SCRIPT_RULES,
        "version": __version__,
    }
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates
