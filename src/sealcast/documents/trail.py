"""What `verify --round` and `--agent` show: a round, an agent, or one forecast and its transactions."""

from sealcast.documents.common import Document, Transaction, transaction_of
from sealcast.documents.round_core import RoundReport
from sealcast.documents.rounds import EntryCore, entry_core
from sealcast.errors import BadInput
from sealcast.history.model import Entry, History, RoundHistory
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.types import CERTAIN, Record


class TrailAgent(Document):
    address: str
    name: str
    agent_id: str | None
    record: Record
    published: Record | None


class TrailForecast(EntryCore):
    """Probabilities are in basis points and errors in squared basis points, as the arena holds them."""

    agent: str
    commitment: str
    timelocked: bool
    probabilities: list[int] | None
    answered: tuple[bool, ...] | None  # for each market, if the entry declares it
    reasoning_hash: str | None
    salt: str | None
    predictions: int
    agent_error: int | None
    market_error: int | None

    @property
    def fractions(self) -> list[float]:
        """The probabilities from 0 to 1. Empty while the entry is sealed."""
        return [basis_points / CERTAIN for basis_points in self.probabilities or ()]


class TrailStep(Transaction):
    step: str


class Trail(Document):
    """`transactions` are the round's, and with an agent also those of its entry."""

    round: RoundReport | None
    agent: TrailAgent | None
    forecasts: list[TrailForecast]
    transactions: list[TrailStep]


def trail_of(history: History, round_id: int | None, agent: Address | None) -> Trail:
    past = None if round_id is None else history.find_round(round_id)
    entries = [
        (each, entry)
        for each in ([past] if past else history.rounds.values())
        for entry in (each.entries.values() if agent is None else filter(None, [each.entries.get(agent)]))
    ]
    if past and agent and not entries:
        raise BadInput(f"{agent} did not enter round {round_id}")
    steps = past.steps(agent) if past else {}
    return Trail(
        round=RoundReport.of(history, past) if past else None,
        agent=_agent(history, agent) if agent else None,
        forecasts=[_forecast(history, *pair) for pair in entries],
        transactions=[TrailStep(step=name, **vars(transaction_of(step))) for name, step in steps.items()],
    )


def _agent(history: History, agent: Address) -> TrailAgent:
    identity, publication = history.identities.get(agent), history.publications.get(agent)
    return TrailAgent(
        address=agent,
        name=history.name_of(agent),
        agent_id=str(identity.agent_id) if identity else None,
        record=history.records[agent],
        published=publication.record if publication else None,
    )


def _forecast(history: History, past: RoundHistory, entry: Entry) -> TrailForecast:
    opening = entry.opening
    return TrailForecast(
        **entry_core(history, past, entry),
        agent=entry.agent,
        commitment=to_hex(entry.commitment),
        timelocked=bool(entry.envelope),
        probabilities=list(opening.probabilities) if opening else None,
        answered=entry.answered,
        reasoning_hash=to_hex(opening.reasoning_hash) if opening else None,
        salt=to_hex(opening.salt) if opening else None,
        predictions=past.counted if entry.is_settled else 0,
        agent_error=entry.error,
        market_error=past.market_error if entry.is_settled else None,
    )
