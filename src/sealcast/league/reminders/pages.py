"""Where a member asks for reminders by email, and stops them."""

import re

from fastapi import FastAPI, Request, Response

from sealcast.errors import BadInput
from sealcast.league.access.forms import Caller, Context, Done, Forms, Page
from sealcast.league.access.gate import STOP_PATH, Gate, root_of
from sealcast.league.roster import Member
from sealcast.web.links import PATHS
from sealcast.web.team import page_response, plain_page

# One plain address. apprise would read a comma, a space or a colon as the start of another.
_ADDRESS = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+'-]{0,63}@(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,63}")


def stop_link(gate: Gate, url: str, member: Member) -> str:
    return f"{url}{STOP_PATH}?member={member.id}&token={gate.sessions.seal('stop', str(member.id))}"


def add_reminder_pages(app: FastAPI, forms: Forms, gate: Gate, league: str, sends_email: bool) -> None:
    members = gate.members

    def show(caller: Caller) -> Context:
        return {"member": members.roster.admitted.get(caller.address), "sends_email": sends_email}

    def save(caller: Caller) -> Done:
        email = caller["email"].strip() if caller["action"] == "save" else ""
        if (member := members.roster.admitted.get(caller.address)) is None:
            raise BadInput("reminders are for those who forecast")
        if caller["action"] == "save" and not _ADDRESS.fullmatch(email):
            raise BadInput("give one whole email address, such as ada@example.org")
        members.set_email(member.id, email)
        return Done("saved" if email else "stopped")

    def stop(request: Request) -> Response:
        """Mail scanners follow links, so it takes a button to stop."""
        member, token = (request.query_params.get(name, "") for name in ("member", "token"))
        if not gate.sessions.is_seal(token, "stop", member):
            # Not the door, which would sign a member in and bring them back here for ever.
            return gate.refusal(request, plain_page("reminders_stop", root_of(request), state="broken"))
        if request.method == "POST":
            members.set_email(int(member), "")
        known = members.refresh().members.get(int(member))
        state = "on" if known and known.email else "off"
        return page_response(plain_page("reminders_stop", root_of(request), state=state, league_name=league))

    forms.add(app, Page(PATHS["reminders"], "reminders", show, {"save": save, "stop": save}, "member"))
    app.add_route(STOP_PATH, stop, ["GET", "POST"])
