"""Pages with forms, for somebody who has signed in. Every post carries a token that only our pages have."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import parse_qsl

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from sealcast.errors import BadInput, SealcastError
from sealcast.league.access.gate import Gate, root_of
from sealcast.protocol.primitives import Address
from sealcast.support.text import encodable
from sealcast.web.team import page_response, plain_page

_MAX_FIELDS = 300
_FOREIGN = "That form was not sent from this league's own page, so nothing was changed. Load the page again."


class NoSuchPage(BadInput):
    """What the address names does not exist."""


@dataclass(frozen=True)
class Caller:
    address: Address
    name: str  # for the log
    root: str
    given: Mapping[str, str]  # the address's parameters, or the form's fields

    def __getitem__(self, name: str) -> str:
        return self.given.get(name, "")

    def whole(self, name: str, what: str, low: int, high: int) -> int:
        text = self[name].strip()
        if not (text.isascii() and text.isdigit() and len(text) < 10 and low <= int(text) <= high):
            raise BadInput(f"{what} must be a whole number from {low:,} to {high:,}")
        return int(text)


@dataclass(frozen=True)
class Done:
    """Sends the browser on, so that reloading repeats nothing. `what` is a key among the page's notes."""

    what: str
    path: str | None = None  # by default the same page


Context = dict[str, Any]
# An action may instead return more for its page to show, such as a link that is shown only once.
Action = Callable[[Caller], Done | Context]


@dataclass(frozen=True)
class Page:
    path: str
    template: str
    show: Callable[[Caller], Context]
    actions: Mapping[str, Action] = field(default_factory=dict)
    role: Literal["organiser", "member"] = "organiser"


class Forms:
    """`frame` is what every page is given. `after` is called once an action has succeeded."""

    def __init__(self, gate: Gate, frame: Context, after: Callable[[], object]) -> None:
        self._gate, self._frame, self._after = gate, frame, after

    def add(self, app: FastAPI, page: Page) -> None:
        app.add_route(page.path, lambda request: self._answer(page, request), ["GET", "POST"])

    def notice(self, request: Request, status: int, title: str, words: str) -> Response:
        return page_response(plain_page("plain_notice", root_of(request), title=title, words=words), status)

    def _answer(self, page: Page, request: Request) -> Response:
        roster = self._gate.members.refresh()
        if (address := self._gate.visitor(request)) is None:
            return self._gate.refusal(request)
        if page.role == "organiser" and address not in roster.organisers:
            words = "Ask an organiser for a link, or open it in the browser in which you organise."
            return self.notice(request, 403, "This page is for organisers", words)
        is_post = request.method == "POST"
        given = fields_of(request) if is_post else dict(request.query_params)
        name = roster.organisers.get(address) or roster.holders[address].title
        caller = Caller(address, name, root_of(request), given | request.path_params)
        if is_post and not self._is_from_own_page(request, caller):
            return self.notice(request, 403, "Nothing was changed", _FOREIGN)
        try:
            return self._act(page, caller, request) if is_post else self._show(page, caller, {})
        except NoSuchPage as error:
            return self.notice(request, 404, "Nothing here", sentence(error))
        except SealcastError as error:
            return self.notice(request, 503, "That can't be shown just now", sentence(error))

    def _is_from_own_page(self, request: Request, caller: Caller) -> bool:
        is_own_site = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
        return is_own_site and self._gate.sessions.is_seal(caller["token"], "form", caller.address)

    def _act(self, page: Page, caller: Caller, request: Request) -> Response:
        try:
            if caller["action"] not in page.actions:
                raise BadInput("this page has no such action")
            result = page.actions[caller["action"]](caller)
        except SealcastError as error:
            refusal = {"error": sentence(error), "faulty": getattr(error, "field", ""), "typed": caller.given}
            return self._show(page, caller, refusal, 400 if isinstance(error, BadInput) else 503)
        self._after()
        if not isinstance(result, Done):
            return self._show(page, caller, result)
        path = result.path or request.scope["raw_path"].decode()
        return RedirectResponse(f"{caller.root}{path[1:]}?done={result.what}", 303)

    def _show(self, page: Page, caller: Caller, more: Context, status: int = 200) -> Response:
        token = self._gate.sessions.seal("form", caller.address)
        usual: Context = {
            "token": token,
            "done": caller["done"],
            "error": "",
            "faulty": "",
            "typed": {},
            "link": None,
        }
        context = self._frame | usual | {"now": self._gate.members.now()} | page.show(caller) | more
        return page_response(plain_page(page.template, caller.root, **context), status)


def fields_of(request: Request) -> dict[str, str]:
    try:
        pairs = parse_qsl(request.scope["body"].decode(errors="replace"), max_num_fields=_MAX_FIELDS)
    except ValueError:
        raise BadInput(f"a form has at most {_MAX_FIELDS} fields") from None
    return {name: encodable(value).replace("\0", "") for name, value in pairs}


def sentence(error: Exception) -> str:
    text = str(error)
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")
