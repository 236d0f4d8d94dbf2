"""The JSON that the command line prints and the MCP server returns."""

from dataclasses import asdict

from sealcast.agents.client import Client, OpenRound
from sealcast.agents.entry.status import agent_record
from sealcast.agents.forecasters.observation import utc_text
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.questions import questions_of
from sealcast.protocol.wire import WireQuestion
from sealcast.protocol.wire_fields import Json


def round_report(round_: OpenRound) -> Json:
    served = round_.served
    return {
        "id": round_.id,
        "round_hash": to_hex(served.round.hash),
        "league_name": served.league_name,
        "league_id": served.round.league_id,
        "league_kind": served.league_kind.name.lower(),
        "labels": list(served.labels),
        "commit_deadline": round_.commit_deadline,
        "closes": utc_text(round_.commit_deadline),
        "seconds_left": served.seconds_left,
        "markets": [
            {"number": number, **market, "token_id": str(market.token_id)}
            for number, market in enumerate(round_.markets, 1)
        ],
        "questions": [WireQuestion.of(each).to_json() for each in questions_of(served.round.markets)],
    }


def status_report(client: Client, round_id: int | None = None, last: int = 10) -> Json:
    """The agent's record, its models' records, and their entries in one round or in the latest few."""
    saved = client.saved_entries(round_id, last)
    entries = [
        asdict(status)
        | {"label": entry.label or None, "timelocked": bool(entry.commit.envelope)}
        | {"questions": [market.question for market in entry.round.markets]}
        for entry, status in map(client.standing, saved)
    ]
    if round_id is not None and not saved:
        entries = [asdict(client.status(round_id)) | {"label": None, "timelocked": None, "questions": None}]
    models = {entry.agent: entry.label for entry in saved if entry.label}
    return {
        "agent": client.address,
        "league_id": client.network.profile.league_id,
        "league_kind": saved[0].served.league_kind.name.lower() if saved else None,
        "labels": list(saved[-1].served.labels) if saved else [],
        "record": asdict(agent_record(client.network, client.address)),
        "models": [
            asdict(agent_record(client.network, agent)) | {"label": label} for agent, label in models.items()
        ],
        "entries": entries,
    }
