"""The JSON that the command line prints and the MCP server returns."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from operator import itemgetter

from sealcast.agents.client import Client, OpenRound
from sealcast.agents.entry.status import EntryStatus, agent_record, entry_status
from sealcast.agents.forecasters.observation import utc_text
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.questions import questions_of
from sealcast.protocol.types import EntryState
from sealcast.protocol.wire import ServedRound, WireQuestion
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


def status_report(
    client: Client, round_id: int | None = None, last: int = 10, models: Sequence[str] = ()
) -> Json:
    """The agent's record, its models' records, and their entries in one round or in the latest few.

    What the folder lacks, as on a machine that keeps no disk, comes from the league.
    """
    saved = client.saved_entries(round_id, last)
    rounds = [entry.served for entry in saved]
    entries = [
        _entry_report(status, entry.label, bool(entry.commit.envelope), entry.served)
        for entry, status in map(client.standing, saved)
    ]
    named = {client.for_model(name).address: name for name in models}
    if not saved or named:
        network, known = client.network, {(entry.round.id, entry.agent) for entry in saved}
        rounds = [network.round(round_id)] if round_id else network.latest_rounds(last)
        for served, (agent, label) in product(rounds, ({client.address: ""} | named).items()):
            if (served.round.id, agent) not in known:
                status = entry_status(network, served.round.id, agent, None)
                if round_id or status.status is not EntryState.NOT_ENTERED:
                    entries.append(_entry_report(status, label, None, served))
    named |= {entry.agent: entry.label for entry in saved if entry.label}
    return {
        "agent": client.address,
        "league_id": client.network.profile.league_id,
        "league_kind": rounds[0].league_kind.name.lower() if rounds else None,
        "labels": list(rounds[-1].labels) if rounds else [],
        "record": asdict(agent_record(client.network, client.address)),
        "models": [
            asdict(agent_record(client.network, agent)) | {"label": label} for agent, label in named.items()
        ],
        "entries": sorted(entries, key=itemgetter("round_id")),
    }


def _entry_report(status: EntryStatus, label: str, timelocked: bool | None, served: ServedRound) -> Json:
    questions = [market.question for market in served.round.markets]
    return asdict(status) | {"label": label or None, "timelocked": timelocked, "questions": questions}
