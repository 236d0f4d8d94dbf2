"""An agent's ERC-8004 identity and what is published for it, as a JSON-ready document."""

from typing import Any

from sealcast.history.model import History
from sealcast.protocol.identity import METRIC_DECIMALS, credential_values, league_tag
from sealcast.protocol.primitives import Address
from sealcast.web.rounds import step_document


def credential_document(history: History, agent: Address) -> dict[str, Any] | None:
    if (identity := history.identities.get(agent)) is None:
        return None
    publication = history.publications.get(agent)
    record = publication and publication.record
    if record:
        status = "current" if record == history.records[agent] else "behind"
    else:
        status = "withdrawn" if publication else "unpublished"
    values = credential_values(record) if record else {}
    return {
        "agent_id": str(identity.agent_id),
        "name": identity.name,
        "model": identity.model or None,
        "linked": step_document(identity.linked),
        "tag": league_tag(history.league.id),
        "status": status,
        "published": step_document(publication and publication.step),
        "metrics": {
            metric: value / 10**decimals if (decimals := METRIC_DECIMALS[metric]) else value
            for metric, value in values.items()
        },
    }
