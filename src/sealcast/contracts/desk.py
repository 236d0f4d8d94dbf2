"""The Desk contract: a league's operator whose keys can be replaced, and which opens no deadline twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sealcast.chain.calls import Call
from sealcast.chain.rpc import BlockId, Rpc
from sealcast.contracts.arena import terms_to_abi
from sealcast.contracts.binding import Contract, artifact
from sealcast.contracts.releases import is_released
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address, address_of, keccak, parse_address, to_hex
from sealcast.protocol.rounds import market_to_abi
from sealcast.protocol.types import LeagueTerms, Market, MarketStatus, Round

MAX_KEYS = 16
MAX_URL_BYTES = 512
_KEYS_SET = keccak(b"KeysSet(address[])")


@dataclass(frozen=True, slots=True)
class Successor:
    """Where a league goes on. It is only its owner's word, and `url` may be any text."""

    chain_id: int
    arena: Address
    league_id: int
    url: str


class Desk:
    def __init__(self, rpc: Rpc, address: Address) -> None:
        self.address = address
        self.contract = Contract(rpc, address, artifact("Desk").abi)

    @classmethod
    def at(cls, rpc: Rpc, operator: Address) -> Self | None:
        """None if that operator is a plain key, or any other contract."""
        return cls(rpc, operator) if is_released("Desk", rpc.code(operator)) else None

    def create_league(self, terms: LeagueTerms) -> Call:
        return self.contract.call("createLeague", terms_to_abi(terms))

    def open_round(self, commit_deadline: int, markets: Sequence[Market]) -> Call:
        return self.contract.call("openRound", commit_deadline, [market_to_abi(each) for each in markets])

    def post_baseline(self, round_: Round, prices: Sequence[int], evidence_hash: bytes) -> Call:
        return self.contract.call("postBaseline", round_.id, round_.market_ids, prices, evidence_hash)

    def report(self, outcomes: Sequence[tuple[Market, MarketStatus]]) -> Call:
        """All of them or none, so none may have been reported before."""
        question_ids = [market.question_id for market, _ in outcomes]
        return self.contract.call("report", question_ids, [status for _, status in outcomes])

    def set_keys(self, keys: Sequence[Address]) -> Call:
        return self.contract.call("setKeys", keys)

    def offer_to(self, owner: Address) -> Call:
        """It changes hands only when the new owner sends `accept`."""
        return self.contract.call("transferOwnership", owner)

    def accept(self) -> Call:
        return self.contract.call("acceptOwnership")

    def name_successor(self, successor: Successor) -> Call:
        fields = (successor.chain_id, successor.arena, successor.league_id, successor.url.encode())
        return self.contract.call("nameSuccessor", fields)

    def league_id(self) -> int:
        """0 until it has created its league."""
        return int(self.contract.read("leagueId"))

    def arena(self) -> Address:
        return parse_address(self.contract.read("arena"))

    def owner(self, block: BlockId = "latest") -> Address:
        return parse_address(self.contract.read("owner", block=block))

    def allowed_keys(self, block: BlockId = "latest") -> list[Address]:
        return [parse_address(key) for key in self.contract.read("keys", block=block)]

    def keys_ever(self) -> set[Address]:
        """From its logs, in one request, which a provider may refuse."""
        query = {
            "address": self.address,
            "topics": [to_hex(_KEYS_SET)],
            "fromBlock": "0x0",
            "toBlock": "latest",
        }
        try:
            lists = [
                bytes.fromhex(log["data"][2:])[64:] for log in self.contract.rpc.call("eth_getLogs", query)
            ]
        except (KeyError, TypeError, ValueError):
            raise SealcastError("the node's answer for the Desk is not a list of logs") from None
        return {address_of(keys[at - 20 : at]) for keys in lists for at in range(32, len(keys) + 1, 32)}

    def successor(self, block: BlockId = "latest") -> Successor | None:
        chain_id, arena, league_id, url = self.contract.read("successor", block=block)
        if not league_id:
            return None
        return Successor(chain_id, parse_address(arena), league_id, url.decode(errors="replace"))
