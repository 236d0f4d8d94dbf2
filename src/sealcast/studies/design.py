"""The choices behind a study, and the predictions that they select."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING

from sealcast.errors import BadInput
from sealcast.support.text import shorten

if TYPE_CHECKING:
    from sealcast.scoring.predictions import Predictions
    from sealcast.studies.datasets import Dataset

CLUSTERS = ("round", "event")
PERIODS = ("day", "week", "month", "quarter", "year")


@dataclass(frozen=True)
class Design:
    since: datetime | None = None
    category: str | None = None
    agents: Sequence[str] = ()
    answered_only: bool = False
    cluster: str = "round"
    period: str | None = None  # None for the shortest that makes a table of readable length

    def __post_init__(self) -> None:
        for name, choices in (("cluster", CLUSTERS), ("period", PERIODS)):
            if (value := getattr(self, name)) not in choices and (name, value) != ("period", None):
                raise BadInput(f"there is no {name} {value!r}; choose from {', '.join(choices)}")

    def select(self, source: "Dataset") -> "Predictions":
        """Their `resolved_at` holds the date that the source is `dated_by`."""
        # Imported late: `study --help` imports this module for its choices, and needs no numpy.
        import numpy as np

        from sealcast.scoring.board import narrow
        from sealcast.scoring.totals import in_answered_questions

        table = narrow(source.table, category=self.category)
        if self.agents:
            chosen = np.unique([table.find_agent(agent) for agent in self.agents])
            table = table.take(np.isin(table.agent, chosen))
            roster = [table.roster[agent] for agent in chosen]
            table = replace(table, roster=roster, agent=np.searchsorted(chosen, table.agent))
        if source.deadlines is not None:
            # A round resolves with its last market, which can be a year after the others were known.
            table = replace(table, resolved_at=source.deadlines[table.round].astype(np.float64))
        if self.since:
            if untimed := int(np.isnan(table.resolved_at).sum()):
                raise BadInput(
                    f"since goes by date, which {untimed:,} of the predictions lack; add resolved_at"
                )
            table = table.take(table.resolved_at >= self.since.timestamp())
        if self.answered_only:
            table = table.take(in_answered_questions(table))
        if not len(table):
            since = f" since {self.since:%Y-%m-%d}" if self.since else ""
            raise BadInput(f"there is no scored prediction{since} to study")
        return table


def cutoff(given: str | date | None, what: str = "since") -> datetime | None:
    """A date with no time starts at 00:00 UTC."""
    from sealcast.tables.dates import parse_time

    if given is None:
        return None
    text = str(given).strip()
    try:
        return parse_time(text).astimezone(UTC)
    except ValueError as error:
        raise BadInput(f"{what} {shorten(text)!r} {error}") from None
