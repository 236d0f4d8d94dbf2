"""An agent's ERC-8004 credential as the registry holds it, beside what the logs say that it should be."""

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Any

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
    """Each value is None where there is none."""

    name: str
    registry: Decimal | None
    published: Decimal | None  # by the logs, when it was last published
    current: Decimal | None  # by the logs, now
    agrees: bool  # the registry holds the published value, once, and nothing else


@dataclass(frozen=True, slots=True)
class Credential:
    agent: Address
    identity: Identity | None
    owner: Address | None  # of the identity, which may have changed hands
    publication: Publication | None
    metrics: tuple[Metric, ...]
    entries_before_link: int
    # Where to ask for it.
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
        """Whether the registry holds a credential, and the logs bear it out."""
        return self.status in (CredentialStatus.CURRENT, CredentialStatus.STALE)

    def to_json(self) -> dict[str, Any]:
        """Values and the id are strings, since a double would round them."""
        identity = self.identity
        return {
            "address": self.agent,
            "status": self.status.value,
            "agrees": self.agrees,
            "agent_id": identity and str(identity.agent_id),
            "name": identity and identity.name,
            "model": identity and identity.model,
            "owner": self.owner,
            "entries_before_link": self.entries_before_link,
            "published_block": self.publication and self.publication.step.block,
            "registry": self.registry,
            "client": self.client,
            "tag": self.tag,
            "metrics": {
                metric.name: {
                    "registry": _text(metric.registry),
                    "published": _text(metric.published),
                    "current": _text(metric.current),
                    "agrees": metric.agrees,
                }
                for metric in self.metrics
            },
        }


def check_credential(publisher: Publisher, history: History, agent: Address) -> Credential:
    """Reads the registries at the history's block."""
    identity, publication = history.identities.get(agent), history.publications.get(agent)
    summaries = publisher.credential(history.league.id, identity.agent_id, history.block) if identity else {}
    published = _as_summaries(publication.record if publication else None)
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
                agrees=summaries.get(name) == published.get(name),
            )
            for name in METRIC_DECIMALS
        ),
        entries_before_link=history.entries_before_link(agent),
        registry=publisher.reputation.address,
        client=publisher.address,
        tag=league_tag(history.league.id),
    )


def _as_summaries(record: Record | None) -> dict[str, tuple[int, int, int]]:
    """What the registry answers once this record is published: a count, a value and its decimals."""
    values = credential_values(record) if record else {}
    return {name: (1, value, METRIC_DECIMALS[name]) for name, value in values.items()}


def _value(summary: tuple[int, int, int] | None) -> Decimal | None:
    return Decimal(f"{summary[1]}e-{summary[2]}") if summary else None


def _text(value: Decimal | None) -> str | None:
    return None if value is None else f"{value:f}"
