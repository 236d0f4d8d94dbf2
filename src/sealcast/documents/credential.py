"""An agent's ERC-8004 credential: as the logs tell it, and as checked against the registry."""

from decimal import Decimal

from sealcast.documents.common import Document, Transaction, transaction_of
from sealcast.history.credential import Credential, CredentialStatus, status_in_logs
from sealcast.history.model import History
from sealcast.protocol.identity import METRIC_DECIMALS, credential_values, league_tag
from sealcast.protocol.primitives import Address


class CredentialCore(Document):
    """The id is a string, since a double would round it."""

    status: CredentialStatus
    agent_id: str | None
    name: str | None
    model: str | None
    tag: str
    entries_before_link: int


class LoggedCredential(CredentialCore):
    """What the logs say is published. Verifying against the chain checks that the registry agrees."""

    linked: Transaction | None
    published: Transaction | None
    metrics: dict[str, int | float]


class CheckedMetric(Document):
    """Values are strings, since a double would round them."""

    registry: str | None
    published: str | None
    current: str | None
    agrees: bool


class CheckedCredential(CredentialCore):
    """What `sealcast reputation` prints."""

    address: str
    agrees: bool
    owner: str | None
    published_block: int | None
    registry: str
    client: str
    metrics: dict[str, CheckedMetric]


def logged_credential(history: History, agent: Address) -> LoggedCredential | None:
    if (identity := history.identities.get(agent)) is None:
        return None
    publication = history.publications.get(agent)
    values = credential_values(publication.record) if publication and publication.record else {}
    return LoggedCredential(
        status=status_in_logs(history, agent),
        agent_id=str(identity.agent_id),
        name=identity.name,
        model=identity.model or None,
        tag=league_tag(history.league.id),
        entries_before_link=history.entries_before_link(agent),
        linked=transaction_of(identity.linked),
        published=transaction_of(publication.step if publication else None),
        metrics={
            metric: value / 10**decimals if (decimals := METRIC_DECIMALS[metric]) else value
            for metric, value in values.items()
        },
    )


def checked_credential(credential: Credential) -> CheckedCredential:
    identity, publication = credential.identity, credential.publication
    return CheckedCredential(
        status=credential.status,
        agent_id=str(identity.agent_id) if identity else None,
        name=identity.name if identity else None,
        model=identity.model if identity else None,
        tag=credential.tag,
        entries_before_link=credential.entries_before_link,
        address=credential.agent,
        agrees=credential.agrees,
        owner=credential.owner,
        published_block=publication.step.block if publication else None,
        registry=credential.registry,
        client=credential.client,
        metrics={
            metric.name: CheckedMetric(
                registry=_text(metric.registry),
                published=_text(metric.published),
                current=_text(metric.current),
                agrees=metric.agrees,
            )
            for metric in credential.metrics
        },
    )


def _text(value: Decimal | None) -> str | None:
    return None if value is None else f"{value:f}"
