"""The routes of Metaculus's API that its bots use, over the open rounds."""

import hmac
import logging
import secrets
import threading
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Header, Query, Request
from pydantic import BaseModel

from sealcast.agents.bridge.posts import Post
from sealcast.agents.bridge.sheet import Sheet
from sealcast.protocol.wire_fields import Json
from sealcast.support.problems import Problem, refusing_app
from sealcast.support.text import shorten

PREFIX = "/api"
PAGE = 100  # A tournament run reads no more.
_log = logging.getLogger(__name__)


class _Comment(BaseModel):
    on_post: int
    text: str
    is_private: bool = True


class Metaculus:
    """It serves one run of a bot."""

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self.token = secrets.token_hex(20)
        self.was_asked = False
        self._posts = {post.id: (sheet, post) for sheet in sheets for post in sheet.posts}
        # What is still to be answered comes first, in case the bot reads only one page.
        self._order = sorted(self._posts, key=lambda id_: bool(self._history(id_)))
        self._tournament_of: dict[int, tuple[str, ...]] = {}
        self._listing = threading.Lock()

    @property
    def shown(self) -> set[int]:
        return set(self._tournament_of)

    def app(self) -> FastAPI:
        routes = APIRouter(prefix=PREFIX, dependencies=[Depends(self._check_token)])
        routes.get("/posts/")(self._list)
        routes.get("/posts/{post_id}/")(self._post)
        routes.post("/questions/forecast/", status_code=201)(self._forecast)
        routes.post("/comments/create/", status_code=201)(self._comment)
        for path in ("/users/me", "/users/me/"):
            routes.get(path)(lambda: {"id": 1, "username": "bot"})
        app = refusing_app()
        app.include_router(routes)
        return app

    def _check_token(self, authorization: Annotated[str, Header()] = "") -> None:
        if not hmac.compare_digest(authorization.encode(), f"Token {self.token}".encode()):
            raise _refusal(
                "not-allowed", "the token is not the one in $METACULUS_TOKEN, which the bridge set"
            )
        self.was_asked = True

    def _list(
        self,
        request: Request,
        limit: Annotated[int, Query(ge=1, le=1000)] = PAGE,
        offset: Annotated[int, Query(ge=0)] = 0,
    ) -> Json:
        """A bot asks for several tournaments, and would pay for each. So a post is only in the first."""

        def asked(name: str) -> tuple[str, ...]:
            return tuple(part for value in request.query_params.getlist(name) for part in value.split(","))

        tournament, types, statuses = asked("tournaments"), asked("forecast_type"), asked("statuses")
        with self._listing:
            found = [
                id_
                for id_ in self._order
                if self._tournament_of.get(id_, tournament) == tournament
                and (not types or self._posts[id_][1].type in types)
                and (not statuses or "open" in statuses)
                and (not asked("forecaster_id") or self._history(id_))
            ]
            page = found[offset : offset + limit]
            self._tournament_of |= dict.fromkeys(page, tournament)
        return {"count": len(found), "results": [self._post(id_) for id_ in page]}

    def _post(self, post_id: int) -> Json:
        return self._find(post_id)[1].to_json(self._history(post_id))

    def _forecast(self, forecasts: list[dict[str, Any]]) -> Json:
        """Each that is sound is kept, whatever is wrong with the others."""
        faults = []
        for forecast in forecasts:
            sheet, post = self._find(forecast.get("question"))
            try:
                sheet.answer(post, post.values_in(forecast))
            except ValueError as error:
                faults.append(f"question {post.id} ({shorten(post.question.title, 40)!r}): {error}")
        if faults:
            raise _refusal("bad-request", faults[0])
        return {}

    def _comment(self, comment: _Comment) -> Json:
        sheet, post = self._find(comment.on_post)
        sheet.comment(post, comment.text, is_private=comment.is_private)
        return {"id": post.id, "on_post": post.id, "is_private": comment.is_private}

    def _find(self, post_id: object) -> tuple[Sheet, Post]:
        if not isinstance(post_id, int) or post_id not in self._posts:
            raise _refusal("not-found", f"question {shorten(str(post_id), 20)} is in no open round")
        return self._posts[post_id]

    def _history(self, post_id: int) -> list[Json]:
        sheet, post = self._posts[post_id]
        return sheet.history(post)


def _refusal(code: str, why: str) -> Problem:
    """It is said here too, since a bot may swallow the reply."""
    _log.warning("refused the bot's request: %s", why)
    return Problem(code, why)
