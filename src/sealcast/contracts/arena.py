"""The arena: its transactions as `Call`s, and its views."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any

from sealcast.chain.calls import Call, Receipt
from sealcast.chain.logs.log import Log
from sealcast.chain.rpc import BlockId, Rpc
from sealcast.contracts.binding import Contract, artifact
from sealcast.contracts.events import LeagueCreated, RoundOpened, decode_event
from sealcast.protocol.journal import Journal
from sealcast.protocol.packing import pack_commits, pack_openings
from sealcast.protocol.primitives import Address, parse_address
from sealcast.protocol.rounds import market_to_abi
from sealcast.protocol.signing import Domain
from sealcast.protocol.types import LeagueTerms, Market, Opening, Record, Round, SignedCommit

# Small enough for the gas that public endpoints allow a call.
RECORDS_PER_CALL = 200


@dataclass(frozen=True, slots=True)
class StoredLeague:
    operator: Address
    resolver: Address
    round_count: int
    baseline_count: int
    journal: Journal


@dataclass(frozen=True, slots=True)
class StoredRound:
    hash: bytes
    league_id: int  # 0 for a round that does not exist
    commit_deadline: int
    end: int
    resolved_at: int
    market_error: int
    counted: int
    yes: int
    prices: tuple[int, ...]


class Arena:
    def __init__(self, rpc: Rpc, address: Address) -> None:
        self.rpc, self.address = rpc, address
        self.contract = Contract(rpc, address, artifact("Arena").abi)

    @cached_property
    def domain(self) -> Domain:
        return Domain(self.rpc.chain_id(), self.address)

    def create_league(self, terms: LeagueTerms) -> Call:
        return self.contract.call("createLeague", terms_to_abi(terms), repeatable=False)

    def open_round(self, league_id: int, commit_deadline: int, markets: Sequence[Market]) -> Call:
        listed = [market_to_abi(market) for market in markets]
        return self.contract.call("openRound", league_id, commit_deadline, listed, repeatable=False)

    def commit(self, round_id: int, commits: Iterable[SignedCommit]) -> Call:
        return self.contract.call("commit", round_id, pack_commits(commits))

    def post_baseline(self, round_: Round, prices: Sequence[int], evidence_hash: bytes) -> Call:
        return self.contract.call("postBaseline", round_.id, round_.market_ids, prices, evidence_hash)

    def reveal(self, round_id: int, entries: bytes, openings: Iterable[tuple[int, Opening]]) -> Call:
        return self._opening("reveal", round_id, entries, list(openings))

    def resolve(self, round_: Round) -> Call:
        return self.contract.call("resolve", round_.id, round_.market_ids)

    def settle(self, round_id: int, entries: bytes, openings: Iterable[tuple[int, Opening]]) -> Call:
        return self._opening("settle", round_id, entries, list(openings))

    def forfeit(self, round_id: int, entries: bytes) -> Call:
        return self.contract.call("forfeit", round_id, entries)

    def deployment_block(self) -> int:
        return int(self.contract.read("deploymentBlock"))

    def league_count(self, block: BlockId = "latest") -> int:
        return int(self.contract.read("leagueCount", block=block))

    def league(self, league_id: int, block: BlockId = "latest") -> StoredLeague:
        stored = self.contract.read("getLeague", league_id, block=block)
        operator, _, _, resolver, rounds, baselines, _, journal = stored
        return StoredLeague(
            parse_address(operator), parse_address(resolver), rounds, baselines, Journal(*journal)
        )

    def operators(self, league_ids: Sequence[int]) -> list[Address]:
        stored = self.contract.read_all("getLeague", [(each,) for each in league_ids], "latest")
        return [parse_address(operator) for operator, *_ in stored]

    def round(self, round_id: int, block: BlockId = "latest") -> StoredRound:
        return _stored_round(self.contract.read("getRound", round_id, block=block))

    def rounds(self, round_ids: Sequence[int], block: BlockId) -> Iterator[StoredRound]:
        return map(_stored_round, self.contract.read_all("getRound", [(each,) for each in round_ids], block))

    def has_entered(self, round_id: int, agent: Address, block: BlockId = "latest") -> bool:
        return bool(self.contract.read("hasEntered", round_id, agent, block=block))

    def records(
        self, league_id: int, agents: Sequence[Address], block: BlockId = "latest"
    ) -> dict[Address, Record]:
        found = {}
        for start in range(0, len(agents), RECORDS_PER_CALL):
            some = agents[start : start + RECORDS_PER_CALL]
            entries, totals = self.contract.read("getRecords", league_id, some, block=block)
            for agent, count, total in zip(some, entries, totals, strict=False):
                found[agent] = Record(count, *total)
        return found

    def _opening(self, name: str, round_id: int, entries: bytes, openings: list[tuple[int, Opening]]) -> Call:
        """A batch's entries may be opened a few at a time."""

        def halves() -> list[Call]:
            parts = openings[: len(openings) // 2], openings[len(openings) // 2 :]
            return [self._opening(name, round_id, entries, part) for part in parts]

        call = self.contract.call(name, round_id, entries, pack_openings(openings))
        return replace(call, split=halves) if len(openings) > 1 else call


def terms_to_abi(terms: LeagueTerms) -> tuple[object, ...]:
    head = (terms.name.encode(), terms.rules.encode(), terms.kind, terms.resolver, terms.publisher)
    return (*head, astuple(terms.timing), astuple(terms.beacon))


def _stored_round(stored: Sequence[Any]) -> StoredRound:
    round_hash, _, league_id, _, deadline, end, resolved_at, _, _, *scores = stored
    return StoredRound(round_hash, league_id, deadline, end, resolved_at, *scores)


def created_league_id(receipt: Receipt) -> int:
    event = decode_event(Log.from_receipt(receipt.logs[0]))
    assert isinstance(event, LeagueCreated)
    return event.league.id


def opened_round(receipt: Receipt) -> Round:
    event = decode_event(Log.from_receipt(receipt.logs[0]))
    assert isinstance(event, RoundOpened)
    return event.round
