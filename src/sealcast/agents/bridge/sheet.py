"""What a bot has said about one round. It is on disk before the bot is told that it was taken."""

import threading
import time
from itertools import accumulate
from pathlib import Path

from sealcast.agents.bridge.posts import Post, as_history
from sealcast.agents.client import OpenRound
from sealcast.agents.entry.home import AgentFile
from sealcast.agents.forecast import CheckedForecast, Forecast, check_forecast, reasons_text
from sealcast.protocol.envelope import MAX_REASONING
from sealcast.protocol.wire_fields import Json, WireModel
from sealcast.support.text import encodable

# A post's id is its round's times this, plus its number in the round, so every run gives it the same one.
_POSTS_PER_ROUND = 1000


class _Said(WireModel):
    values: tuple[float, ...] = ()
    at: float = 0
    public_comment: str = ""
    private_comment: str = ""


class _Saved(AgentFile):
    format = "sealcast-bridge"

    runs: int = 0
    posts: dict[int, _Said] = {}  # noqa: RUF012


class Sheet:
    """With no `path` nothing is kept. Safe to share between threads."""

    def __init__(self, round_: OpenRound, path: Path | None, *, publish_private: bool) -> None:
        self.round, self._path, self._publish_private = round_, path, publish_private
        numbered = enumerate(round_.questions, round_.id * _POSTS_PER_ROUND + 1)
        self.posts = [Post(number, question, round_.commit_deadline) for number, question in numbered]
        self._saved = _Saved.load(path) if path and path.exists() else _Saved()
        self._changing = threading.Lock()

    @property
    def runs(self) -> int:
        return self._saved.runs

    @property
    def unanswered(self) -> list[Post]:
        return [post for post in self.posts if not self._said(post).values]

    def history(self, post: Post) -> list[Json]:
        said = self._said(post)
        return [as_history(list(said.values), said.at)] if said.values else []

    def start_run(self) -> None:
        with self._changing:
            self._keep(runs=self._saved.runs + 1)

    def answer(self, post: Post, values: list[float]) -> None:
        self._say(post, values=tuple(values), at=time.time())

    def comment(self, post: Post, text: str, *, is_private: bool) -> None:
        self._say(
            post, **{f"{'private' if is_private else 'public'}_comment": encodable(text, MAX_REASONING)}
        )

    def forecast(self) -> CheckedForecast | None:
        """None until a question is answered. The others take their prices, and are marked."""
        if len(self.unanswered) == len(self.posts):
            return None
        legs: list[object] = []
        reasons = {}
        firsts = accumulate((len(post.question.markets) for post in self.posts), initial=0)
        for first, post in zip(firsts, self.posts, strict=False):
            said = self._said(post)
            legs += post.legs_of(list(said.values)) if said.values else [None] * len(post.question.markets)
            comments = (said.public_comment, said.private_comment if self._publish_private else "")
            reasons[first] = "\n\n".join(filter(None, comments)) if said.values else ""
        return check_forecast(Forecast(legs, reasons_text(reasons)), self.round.markets)

    def _said(self, post: Post) -> _Said:
        return self._saved.posts.get(post.id, _Said())

    def _say(self, post: Post, **fields: object) -> None:
        with self._changing:
            self._keep(posts=self._saved.posts | {post.id: self._said(post).model_copy(update=fields)})

    def _keep(self, **fields: object) -> None:
        saved = self._saved.model_copy(update=fields)
        if self._path:
            saved.save(self._path)
        self._saved = saved
