"""What the dashboard's API says about itself: its status, its pages of long lists, and its errors."""

from typing import Literal

from pydantic import Field

from sealcast.documents.common import Document
from sealcast.documents.credential import LoggedCredential
from sealcast.documents.questions import QuestionDocument, QuestionForecast
from sealcast.documents.rounds import EntrySummary, RoundSummary
from sealcast.scoring.board import BoardRow


class Status(Document):
    state: Literal["loading", "ready", "stale", "down"]
    verdict: Literal["verified", "failed", "unchecked"] | None
    version: str = Field(description="Changes whenever anything that the dashboard shows does.")
    time: int | float | None = Field(description="Of the latest block seen, in Unix seconds.")


class Paging(Document):
    page: int
    pages: int
    page_size: int
    total: int


class BoardPage(Paging):
    agents: list[BoardRow]


class AgentCredential(Document):
    credential: LoggedCredential | None


class RoundsPage(Paging):
    rounds: list[RoundSummary]


class EntriesPage(Paging):
    entries: list[EntrySummary]


class QuestionsPage(Paging):
    questions: list[QuestionDocument]


class QuestionPage(QuestionDocument, Paging):
    """A question, and a page of its forecasts with the closest first."""

    baseline_brier: float | None
    forecasts: list[QuestionForecast]
