"""Puts together the pages with forms: the organiser's, and a member's reminders."""

from sealcast.league.access.forms import Forms
from sealcast.league.organiser.overview import Overview
from sealcast.league.organiser.people import People
from sealcast.league.organiser.questions import Questions
from sealcast.league.parts.members import Membership
from sealcast.league.reminders.pages import add_reminder_pages
from sealcast.operator.daemon import Operator
from sealcast.relayer.queue import Queue
from sealcast.support.fetching import is_loopback
from sealcast.support.guard import Route
from sealcast.support.problems import refusing_app
from sealcast.support.turns import Weight
from sealcast.web.links import PATHS


def form_routes(
    membership: Membership,
    operator: Operator,
    queue: Queue,
    url: str,
    sends_email: bool,
    per_second: float | None,
) -> list[Route]:
    app, members, season = refusing_app(), membership.members, operator.season
    name = operator.steps.league.terms.name
    frame = {
        "league_name": name,
        "has_questions": season is not None,
        "has_standings": operator.steps.rule.ask_again,
        "is_unreachable": is_loopback(url),
    }
    forms = Forms(membership.gate, frame, membership.follow)
    pages = [*Overview(members, operator, queue).pages(), *People(members, url).pages()]
    for page in pages + (Questions(members, season).pages() if season else []):
        forms.add(app, page)
    add_reminder_pages(app, forms, membership.gate, name, sends_email)
    return [Route(PATHS[page], app, Weight.PAGE, per_second) for page in ("organise", "reminders")]
