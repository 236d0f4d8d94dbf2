"""An agent's ERC-8004 identity and what is published for it, as the logs tell it.

That the registry agrees is part of verifying against the chain.
"""

from typing import Any

from sealcast.history.credential import CredentialStatus as Status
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
        status = Status.CURRENT if record == history.records[agent] else Status.STALE
    else:
        status = Status.WITHDRAWN if publication else Status.UNPUBLISHED
    values = credential_values(record) if record else {}
    return {
        "agent_id": str(identity.agent_id),
        "name": identity.name,
        "model": identity.model or None,
        "linked": step_document(identity.linked),
        "tag": league_tag(history.league.id),
        "status": status.value,
        "entries_before_link": history.entries_before_link(agent),
        "published": step_document(publication.step if publication else None),
        "metrics": {
            metric: value / 10**decimals if (decimals := METRIC_DECIMALS[metric]) else value
            for metric, value in values.items()
        },
    }
