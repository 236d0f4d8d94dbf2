"""The publisher and the ERC-8004 registries behind it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from sealcast.chain.calls import Call, Reverted
from sealcast.chain.rpc import CALLS_PER_REQUEST, BlockId, Rpc, RpcError
from sealcast.contracts.binding import Contract, artifact
from sealcast.contracts.releases import is_released
from sealcast.protocol.identity import METRIC_DECIMALS, Registration, credential_values, league_tag
from sealcast.protocol.journal import Journal
from sealcast.protocol.primitives import Address, parse_address
from sealcast.protocol.signing import Domain
from sealcast.protocol.types import Record

COMPACT_PUBLISHER = "CompactPublisher"
PUBLISHER_ARTIFACTS = ("Publisher", COMPACT_PUBLISHER)


class Publisher:
    """Either publisher, since the two have one ABI."""

    def __init__(self, rpc: Rpc, address: Address) -> None:
        self.rpc, self.address = rpc, address
        self.contract = Contract(rpc, address, artifact("Publisher").abi)

    @cached_property
    def domain(self) -> Domain:
        return Domain(self.rpc.chain_id(), self.address)

    @cached_property
    def metrics(self) -> tuple[str, ...]:
        """Those that it keeps as live feedback. The compact one logs the rest, in its feedback's URI."""
        is_compact = is_released(COMPACT_PUBLISHER, self.rpc.code(self.address))
        return ("alpha",) if is_compact else tuple(METRIC_DECIMALS)

    def credential_for(self, record: Record | None) -> dict[str, tuple[int, int, int]]:
        """What `credential` should give once this record is published."""
        values = credential_values(record) if record else {}
        return {name: (1, values[name], METRIC_DECIMALS[name]) for name in self.metrics if name in values}

    # The local stand-ins share their function signatures with the canonical registries.
    @cached_property
    def identities(self) -> Contract:
        address = parse_address(self.contract.read("identities"))
        return Contract(self.rpc, address, artifact("DevIdentityRegistry").abi)

    @cached_property
    def reputation(self) -> Contract:
        address = parse_address(self.contract.read("reputation"))
        return Contract(self.rpc, address, artifact("DevReputationRegistry").abi)

    def register(self, registration: Registration, signature: bytes) -> Call:
        head = (registration.agent, registration.name.encode(), registration.model.encode())
        if registration.agent_id is None:
            return self.contract.call("register", *head, registration.agent_uri.encode(), signature)
        return self.contract.call("link", *head, registration.agent_id, signature)

    def publish(self, league_id: int, agent: Address) -> Call:
        return replace(self.contract.call("publish", league_id, agent), optional=True)

    def arena(self) -> Address:
        return parse_address(self.contract.read("arena"))

    def journal(self, block: BlockId = "latest") -> Journal:
        return Journal(*self.contract.read("journal", block=block))

    def identity_of(self, agent: Address, block: BlockId = "latest") -> int | None:
        linked, agent_id = self.contract.read("identityOf", agent, block=block)
        return int(agent_id) if linked else None

    def credential(
        self, league_id: int, agent_id: int, block: BlockId = "latest"
    ) -> dict[str, tuple[int, int, int]]:
        """The registry's own summary of each metric that has live feedback: count, value and decimals."""
        return next(self.credentials(league_id, [agent_id], block))

    def credentials(
        self, league_id: int, agent_ids: Sequence[int], block: BlockId
    ) -> Iterator[dict[str, tuple[int, int, int]]]:
        """`credential` for each, in batches."""
        league, done = league_tag(league_id).encode(), 0
        while some := agent_ids[done : done + CALLS_PER_REQUEST // len(self.metrics)]:
            asked = [
                (id_, [self.address], metric.encode(), league) for id_ in some for metric in self.metrics
            ]
            try:
                summaries = iter(list(self.reputation.read_all("getSummary", asked, block)))
            except (RpcError, Reverted):
                # getSummary also scans revoked feedback, so in time it needs more gas than nodes allow.
                yield from (self._live_feedback(league_id, agent_id, block) for agent_id in some)
            else:
                for _ in some:
                    yield {metric: summary for metric in self.metrics if (summary := next(summaries))[0]}
            done += len(some)

    def owner_of(self, agent_id: int, block: BlockId = "latest") -> Address:
        return parse_address(self.identities.read("ownerOf", agent_id, block=block))

    def _live_feedback(
        self, league_id: int, agent_id: int, block: BlockId
    ) -> dict[str, tuple[int, int, int]]:
        """The same as the summaries, read from the registry at the indexes that the publisher keeps."""
        agent = self.contract.read("agentOf", agent_id, block=block)
        kept = self.contract.read("feedbackOf", league_id, agent, block=block)
        found = {}
        for metric, (index, _) in zip(METRIC_DECIMALS, kept, strict=True):
            if index:
                value, decimals, *rest = self.reputation.read(
                    "readFeedback", agent_id, self.address, index, block=block
                )
                if rest == [metric.encode(), league_tag(league_id).encode(), False]:
                    found[metric] = (1, value, decimals)
        return found
