"""The read-only JSON API. Its documents are those that the pages show."""

import json
from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field, create_model

from sealcast.documents.common import Document, Json
from sealcast.documents.dashboard import (
    AgentCredential,
    BoardPage,
    EntriesPage,
    Paging,
    QuestionPage,
    QuestionsPage,
    RoundsPage,
    Status,
)
from sealcast.documents.rounds import EntryDetail, RoundDetail
from sealcast.documents.verification import LeagueFacts, LeagueSummary, VerificationDocument
from sealcast.history.standings import Annulled, SeasonName
from sealcast.paper.ranking import DEFAULT_WINDOW
from sealcast.paper.ranking.books import LeagueBook, LeagueRanking
from sealcast.paper.runs.results import RunDetail, RunsBoard, RunTerms
from sealcast.scoring.board import BoardRow, BoardSummary
from sealcast.scoring.compare import Comparison
from sealcast.scoring.ranking import WINDOWS
from sealcast.scoring.report import AgentDetail
from sealcast.scoring.standings import Standings
from sealcast.support.problem_reply import ProblemReply
from sealcast.support.problems import MEDIA_TYPE
from sealcast.web.board import MAX_PAGE_SIZE, PAGE_SIZE, BoardView
from sealcast.web.dashboard import GLANCE, Dashboard
from sealcast.web.entering import holders_of
from sealcast.web.league_view import LeagueView
from sealcast.web.links import PATHS, record_name
from sealcast.web.standings import page_of

MAX_PARAMETER = 200

Agent = Annotated[
    str, Path(description="An address, or a name that one agent has.", max_length=MAX_PARAMETER)
]
RoundId = Annotated[int, Path(description="The round's id.", ge=0, le=2**64)]
RunId = Annotated[str, Path(description="The run's id.", max_length=MAX_PARAMETER)]
Group = Annotated[str, Query(description="The id of one of the groups.", max_length=MAX_PARAMETER)]
Window = Annotated[str, Query(description="The span to count.", json_schema_extra={"enum": list(WINDOWS)})]
Category = Annotated[str, Query(description="Counts one category alone.", max_length=MAX_PARAMETER)]
Search = Annotated[str, Query(description="Part of a name, model or address.", max_length=MAX_PARAMETER)]
Words = Annotated[str, Query(description="Words of a title, option or category.", max_length=MAX_PARAMETER)]
QuestionId = Annotated[str, Path(description="The question's id.", max_length=MAX_PARAMETER)]
Page = Annotated[int, Query(description="Counts from 1.", ge=1, le=10**9)]
Season = Annotated[int, Query(description="Counts from 1. By default, the latest.", ge=0, le=10**9)]
PageSize = Annotated[int, Query(description="Rows on a page.", ge=1, le=MAX_PAGE_SIZE)]


def _league_reply(name: str, *parts: type) -> type[BaseModel]:
    """A reply that has the fields of all the parts, and says whether the league is verified."""
    return create_model(name, __base__=tuple(map(_model_of, (*parts, LeagueFacts))), __doc__=parts[0].__doc__)


def _model_of(part: type[Any]) -> type[BaseModel]:
    if issubclass(part, BaseModel):
        return part
    described: dict[str, Any] = {each.name: (each.type, Field(**each.metadata)) for each in fields(part)}
    return create_model(part.__name__, __base__=Document, **described)


class RunGroup(BaseModel):
    """Runs under the same terms, which alone can be compared."""

    id: str
    terms: RunTerms
    runs: int


class RunsReply(RunsBoard):
    unreadable: int
    groups: list[RunGroup]


class RunReply(RunDetail):
    group: str = Field(description="The run is judged among the others of this group.")


class Seasonal(Document):
    """A table has none of these."""

    season: SeasonName | None = None
    annulments: list[Annulled] = Field(default_factory=list)
    cautions: list[str] = Field(default_factory=list)


class NameReply(BaseModel):
    agents: list[str] = Field(description="The addresses that have it.")


# The OpenAPI document is derived from these. Bundles and records are files with formats of their own.
REPLIES: dict[str, type[BaseModel]] = {
    "status": Status,
    "league": _league_reply("LeagueReply", LeagueSummary),
    "board": _league_reply("BoardReply", BoardPage, BoardSummary),
    "standings": _league_reply("StandingsReply", Standings, Seasonal, Paging),
    "agent": _league_reply("AgentReply", BoardRow, AgentDetail, AgentCredential),
    "comparison": _league_reply("ComparisonReply", Comparison),
    "agent_entries": _league_reply("AgentEntriesReply", EntriesPage),
    "name": NameReply,
    "questions": _league_reply("QuestionsReply", QuestionsPage),
    "question": _league_reply("QuestionReply", QuestionPage),
    "rounds": _league_reply("RoundsReply", RoundsPage),
    "round": _league_reply("RoundReply", RoundDetail),
    "entries": _league_reply("EntriesReply", EntriesPage),
    "entry": _league_reply("EntryReply", EntryDetail),
    "verification": _model_of(VerificationDocument),
    "books": _league_reply("BooksReply", LeagueRanking, Paging),
    "book": _league_reply("BookReply", LeagueBook),
    "runs": RunsReply,
    "run": RunReply,
}


class _Download(Response):
    media_type = "application/octet-stream"


def _download(content: bytes, name: str) -> Response:
    return _Download(content, 200, {"content-disposition": f'attachment; filename="{name}"'})


def json_response(document: object) -> Response:
    return Response(
        json.dumps(document, allow_nan=False, separators=(",", ":")), media_type="application/json"
    )


def api_routes(dashboard: Dashboard) -> APIRouter:
    problem = {
        "description": "400 for a bad parameter, 404, or 503 while the league is loading or unreadable.",
        "content": {MEDIA_TYPE: {"schema": ProblemReply.model_json_schema(mode="serialization")}},
    }
    router = APIRouter(responses={"default": problem})

    def route(name: str, summary: str) -> Callable[[Callable[..., Response]], Any]:
        return router.get(
            PATHS[f"api.{name}"],
            summary=summary,
            operation_id=name,
            response_model=REPLIES.get(name),
            response_class=JSONResponse if name in REPLIES else _Download,
        )

    def of_league(read: Callable[[LeagueView], Json]) -> Response:
        state = dashboard.state()
        dashboard.look_ahead(GLANCE)
        return json_response(read(dashboard.league(state)) | dashboard.facts(state))

    def of_league_or_table(read: Callable[[BoardView], Json]) -> Response:
        if table := dashboard.table:
            return json_response(read(table) | dashboard.facts(dashboard.state()))
        return of_league(read)

    @route("status", "Whether the dashboard is ready, and a version that changes with the league")
    def status() -> Response:
        dashboard.look_ahead(0)
        return json_response(dashboard.status(dashboard.state(patience=0)))

    @route("league", "The league, its contracts and its labels")
    def league() -> Response:
        return of_league(lambda league: league.summary)

    @route("board", "The leaderboard, as `sealcast leaderboard --json` gives it, a page at a time")
    def board(
        window: Window = "all",
        category: Category = "",
        q: Search = "",
        page: Page = 1,
        page_size: PageSize = PAGE_SIZE,
    ) -> Response:
        return of_league_or_table(lambda view: view.page_of(view.board(window, category), q, page, page_size))

    @route("standings", "The standings, as `sealcast leaderboard --standings` gives them, a page at a time")
    def standings(
        season: Season = 0, q: Search = "", page: Page = 1, page_size: PageSize = PAGE_SIZE
    ) -> Response:
        state = dashboard.state()
        table = dashboard.standings(state, season or None)
        return json_response(page_of(table, q, page, page_size) | dashboard.facts(state))

    @route("agent", "Why one agent wins or loses, and its ERC-8004 credential")
    def agent(agent: Agent, window: Window = "all", category: Category = "") -> Response:
        return of_league_or_table(lambda view: view.agent(agent, window, category))

    @route("comparison", "Two agents on the rounds that both entered")
    def comparison(agent: Agent, rival: Agent, window: Window = "all", category: Category = "") -> Response:
        return of_league_or_table(lambda view: view.comparison(agent, rival, window, category))

    @route("agent_entries", "One agent's entries, the latest first")
    def agent_entries(agent: Agent, page: Page = 1, page_size: PageSize = PAGE_SIZE) -> Response:
        return of_league(lambda league: league.agent_entries(agent, page, page_size))

    @route("name", "Who has taken a name, whatever its case, accents, spaces or punctuation")
    def name(name: Annotated[str, Query(max_length=MAX_PARAMETER)] = "") -> Response:
        return json_response({"agents": holders_of(dashboard.league(dashboard.state()).history, name)})

    @route("questions", "The questions, the latest first")
    def questions(q: Words = "", page: Page = 1, page_size: PageSize = PAGE_SIZE) -> Response:
        return of_league_or_table(lambda view: view.question_list(q, page, page_size))

    @route("question", "One question and its forecasts, the closest first")
    def question(question: QuestionId, page: Page = 1, page_size: PageSize = PAGE_SIZE) -> Response:
        return of_league_or_table(lambda view: view.question(question, page, page_size))

    @route("rounds", "The rounds, the latest first")
    def rounds(page: Page = 1, page_size: PageSize = PAGE_SIZE) -> Response:
        return of_league(lambda league: league.round_list(page, page_size))

    @route("round", "A round's timeline, markets, baselines, outcomes and spread of forecasts")
    def round_(round: RoundId) -> Response:
        return of_league(lambda league: league.round(round))

    @route("entries", "A round's entries, the best first")
    def entries(round: RoundId, page: Page = 1, page_size: PageSize = PAGE_SIZE) -> Response:
        return of_league(lambda league: league.entries(round, page, page_size))

    @route("entry", "One entry's forecasts, reasoning and transactions")
    def entry(round: RoundId, agent: Agent) -> Response:
        return of_league(lambda league: dashboard.entry(league, round, agent))

    @route("verification", "The last verification, with the validity counts")
    def verification() -> Response:
        state = dashboard.state()
        dashboard.look_ahead(GLANCE)
        return json_response(dashboard.check(state))

    @route("bundle", "The league as a file for `sealcast verify`")
    def bundle(request: Request) -> Response:
        file = dashboard.bundle()
        if file.name.endswith(".gz") or "gzip" not in request.headers.get("accept-encoding", ""):
            return _download(file.content, file.name)
        response = _download(file.compressed, file.name)
        response.headers.update({"content-encoding": "gzip", "vary": "accept-encoding"})
        return response

    @route("books", "The ranking of the paper books that follow from the forecasts")
    def books(
        window: Window = DEFAULT_WINDOW, q: Search = "", page: Page = 1, page_size: PageSize = PAGE_SIZE
    ) -> Response:
        return of_league(
            lambda league: league.page_of(dashboard.book_ranking(league, window), q, page, page_size)
        )

    @route("book", "One paper book's curve and trades")
    def book(agent: Agent) -> Response:
        return of_league(lambda league: league.book(agent))

    @route("runs", "The paper runs over daily bars, and their ranking")
    def runs(group: Group = "") -> Response:
        return json_response(dashboard.required_runs().board(group))

    @route("run", "One run's curve, decisions and fills")
    def run(run: RunId) -> Response:
        return json_response(dashboard.required_runs().run(run))

    @route("record", "One run as a file for `sealcast paper verify`")
    def record(run: RunId) -> Response:
        return _download(dashboard.required_runs().download(run), record_name(run))

    return router
