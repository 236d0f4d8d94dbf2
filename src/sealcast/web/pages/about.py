"""The pages about the league itself: its verification, how to join it, and a visitor's own part in it."""

from sealcast.web import commands
from sealcast.web.entering import takes_entries
from sealcast.web.pages.visit import Context, Visit
from sealcast.web.problems import NotFound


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


def mine(visit: Visit) -> Context:
    """The server knows nothing of the visitor: the page's script fills it in."""
    if not takes_entries(visit.dashboard):
        raise NotFound("this dashboard takes no entries: it shows no live league, or was told of no relayer")
    return {"open_round": visit.league.open_round}
