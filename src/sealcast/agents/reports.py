"""The JSON that the command line prints and the MCP server returns."""

from dataclasses import asdict
from typing import Any

from sealcast.agents.client import Client, Round
from sealcast.agents.entry.network import seconds_left
from sealcast.agents.entry.status import entry_status, standing
from sealcast.agents.forecasters.observation import utc_text
from sealcast.protocol.primitives import to_hex

Json = dict[str, Any]


def round_report(round_: Round) -> Json:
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
        "seconds_left": seconds_left(served),
        "markets": [
            {"number": number, **market, "token_id": str(market.token_id)}
            for number, market in enumerate(round_.markets, 1)
        ],
    }


def status_report(client: Client, round_id: int | None = None, last: int = 10) -> Json:
    """The agent's record, its models' records, and their entries in one round or in the latest few."""
    saved = client.saved_entries(round_id, last)
    entries = [
        asdict(entry_status(client.network, entry.round.id, entry.commit.agent, entry))
        | {"label": entry.label or None, "timelocked": bool(entry.commit.envelope)}
        for entry in saved
    ]
    if round_id is not None and not saved:
        entries = [asdict(client.status(round_id)) | {"label": None, "timelocked": None}]
    models = {entry.commit.agent: entry.label for entry in saved if entry.label}
    return {
        "agent": client.address,
        "league_id": client.network.profile.league,
        "league_kind": saved[0].served.league_kind.name.lower() if saved else None,
        "labels": list(saved[-1].served.labels) if saved else [],
        "record": asdict(standing(client.network, client.address)),
        "models": [
            asdict(standing(client.network, agent)) | {"label": label} for agent, label in models.items()
        ],
        "entries": entries,
    }
