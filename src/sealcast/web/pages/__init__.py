"""Gathers the documents that each page shows. A page's parameters come from its URL, as text."""

from collections.abc import Callable

from sealcast.web.pages import about, boards, paper, paper_accounts, rounds, standings
from sealcast.web.pages.visit import Context

# By the names that they have in links.PATHS and among the templates.
PAGES: dict[str, Callable[..., Context]] = {
    "board": boards.board,
    "agent": boards.agent,
    "front": standings.front,
    "standings": standings.standings,
    "season": standings.standings,
    "all_asked": standings.all_asked,
    "asked": standings.asked,
    "rounds": rounds.rounds,
    "round": rounds.round_,
    "entry": rounds.entry,
    "questions": rounds.questions,
    "question": rounds.question,
    "verification": about.verification,
    "join": about.join,
    "bots": about.join,
    "mine": about.mine,
    "books": paper.books,
    "book": paper.book,
    "accounts": paper_accounts.accounts,
    "account": paper_accounts.account,
    "runs": paper.runs,
    "run": paper.run,
}
# These show nothing provisional, so they need not wait for it.
WITHOUT_PREVIEW = ("front", "standings", "season", "all_asked", "asked")
