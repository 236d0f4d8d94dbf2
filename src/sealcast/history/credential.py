"""An agent's ERC-8004 credential as the registry holds it, beside what the logs say that it should be."""

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from sealcast.contracts.publisher import Publisher
from sealcast.history.model import History, Identity, Publication
from sealcast.protocol.identity import METRIC_DECIMALS, credential_values, league_tag
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import Record


class CredentialStatus(StrEnum):
    CURRENT = "current"
    STALE = "stale"  # true when it was published, but the record has changed since
    MISMATCH = "mismatch"  # the registry does not hold what was published
    WITHDRAWN = "withdrawn"  # the identity's owner blocked the publisher
    UNPUBLISHED = "unpublished"
    UNLINKED = "unlinked"  # the address has no identity


@dataclass(frozen=True, slots=True)
class Metric:
    """One figure of a credential. A value is None where its source has none."""

    name: str
    registry: Decimal | None
    published: Decimal | None  # by the logs, when it was last published
    current: Decimal | None  # by the logs, now
    agrees: bool  # the registry holds the published value once, or nothing if the publisher only logs it


@dataclass(frozen=True, slots=True)
class Credential:
    agent: Address
    identity: Identity | None
    owner: Address | None  # of the identity, which may have changed hands
    publication: Publication | None
    metrics: tuple[Metric, ...]
    entries_before_link: int
    # What a third party needs in order to read it from the registry.
    registry: Address
    client: Address
    tag: str

    @property
    def status(self) -> CredentialStatus:
        if self.identity is None:
            return CredentialStatus.UNLINKED
        if not all(metric.agrees for metric in self.metrics):
            return CredentialStatus.MISMATCH
        if self.publication is None:
            return CredentialStatus.UNPUBLISHED
        if self.publication.record is None:
            return CredentialStatus.WITHDRAWN
        is_current = all(metric.published == metric.current for metric in self.metrics)
        return CredentialStatus.CURRENT if is_current else CredentialStatus.STALE

    @property
    def agrees(self) -> bool:
        """Whether the registry holds a credential, and the logs confirm it."""
        return self.status in (CredentialStatus.CURRENT, CredentialStatus.STALE)


def status_in_logs(history: History, agent: Address) -> CredentialStatus:
    """The status without asking the registry, so it is never a mismatch."""
    if agent not in history.identities:
        return CredentialStatus.UNLINKED
    if (publication := history.publications.get(agent)) is None:
        return CredentialStatus.UNPUBLISHED
    if publication.record is None:
        return CredentialStatus.WITHDRAWN
    return (
        CredentialStatus.CURRENT if publication.record == history.records[agent] else CredentialStatus.STALE
    )


def check_credential(publisher: Publisher, history: History, agent: Address) -> Credential:
    """Reads the registries at the history's block."""
    identity, publication = history.identities.get(agent), history.publications.get(agent)
    summaries = publisher.credential(history.league.id, identity.agent_id, history.block) if identity else {}
    record = publication.record if publication else None
    published, expected = _as_summaries(record), publisher.credential_for(record)
    current = _as_summaries(history.records.get(agent))
    return Credential(
        agent=agent,
        identity=identity,
        owner=publisher.owner_of(identity.agent_id, history.block) if identity else None,
        publication=publication,
        metrics=tuple(
            Metric(
                name=name,
                registry=_value(summaries.get(name)),
                published=_value(published.get(name)),
                current=_value(current.get(name)),
                agrees=summaries.get(name) == expected.get(name),
            )
            for name in METRIC_DECIMALS
        ),
        entries_before_link=history.entries_before_link(agent),
        registry=publisher.reputation.address,
        client=publisher.address,
        tag=league_tag(history.league.id),
    )


def _as_summaries(record: Record | None) -> dict[str, tuple[int, int, int]]:
    """Each metric in the form of the registry's answers: a count, a value and its decimals."""
    values = credential_values(record) if record else {}
    return {name: (1, value, METRIC_DECIMALS[name]) for name, value in values.items()}


def _value(summary: tuple[int, int, int] | None) -> Decimal | None:
    return Decimal(f"{summary[1]}e-{summary[2]}") if summary else None
