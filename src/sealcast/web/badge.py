"""What a badge or a link's preview says of an agent: never a score without its sample size and labels."""

from dataclasses import dataclass

from sealcast.documents.common import Json
from sealcast.history.witnessing import NOT_THE_ONLY
from sealcast.support.text import count_of
from sealcast.web.board import BoardView
from sealcast.web.formats import agent_name, signed
from sealcast.web.league_view import LeagueView
from sealcast.web.table import TableView


@dataclass(frozen=True)
class Claims:
    name: str
    source: str
    score: str
    sample: str
    verdict: str
    labels: list[str]
    tone: str
    caveat: str = ""

    def __str__(self) -> str:
        labels = f" ({', '.join(self.labels)})" if self.labels else ""
        return (
            f"{self.name} in {self.source}{labels}: {self.score}, {self.sample}. {self.verdict}.{self.caveat}"
        )


def claims(view: BoardView, agent: str, facts: Json) -> Claims:
    """Of its whole record."""
    row, baseline = view.row_of(agent), view.baseline_of(agent).the
    if row["rank"] is None:
        verdict, tone = "Not ranked, since it answered nothing", "plain"
    elif not row["predictions"]:
        verdict, tone = "No score yet", "plain"
    elif row["beats_market"]:
        verdict, tone = f"Beats {row['beats']}", "good"
    elif row["alpha_high"] < 0:
        verdict, tone = f"Behind {baseline}", "bad"
    elif row["undecided"]:
        verdict, tone = f"Against {baseline}: {row['undecided']}", "plain"
    else:
        verdict, tone = f"Not shown to beat {baseline}", "plain"
    sample = count_of(row["questions"], "question")
    if row["unanswered_questions"]:
        sample += f", {row['unanswered_questions']:,} not answered"
    if row["forfeits"]:
        sample += f", {count_of(row['forfeits'], 'forfeit')}"
    doubts = ["plain table"] if isinstance(view, TableView) else [] if facts["verified"] else ["not verified"]
    seen = view.history.witnessing if isinstance(view, LeagueView) else None
    labels = [seen.count if seen and label == seen.label else label for label in facts["labels"]]
    return Claims(
        name=agent_name(row),
        source=view.name,
        score=f"alpha {signed(row['alpha'] if row['rank'] else None)}",
        sample=sample,
        verdict=verdict,
        labels=[*labels, *doubts],
        tone=tone if facts["verified"] else "plain",
        caveat=f" {NOT_THE_ONLY}" if seen and seen.witnessed else "",
    )
