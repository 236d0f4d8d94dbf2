"""Resolvers, the Gnosis ConditionalTokens contract, and who decides a market's outcome."""

from collections.abc import Iterator, Sequence
from enum import StrEnum

from sealcast.chain.calls import Call
from sealcast.chain.networks import LOCAL_CHAIN_ID, POLYGON, PRESETS
from sealcast.chain.rpc import BlockId, Rpc
from sealcast.contracts.binding import Contract, artifact, function_abi
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address, address_bytes, keccak, parse_address, word
from sealcast.protocol.types import Market, MarketStatus

YES_PAYOUTS = (1, 0)
NO_PAYOUTS = (0, 1)
SPLIT_PAYOUTS = (1, 1)

RESOLVER_ARTIFACTS = ("CtfResolver", "PolymarketResolver")
BINARY_MODULE, NEG_RISK_MODULE = 1, 2
# The bits that are zero in every V2 position id of a YES outcome.
_ZERO_BITS = (2**80 - 1) << 24 | 0xFF


class Resolver:
    def __init__(self, rpc: Rpc, address: Address) -> None:
        self.address = address
        self.contract = Contract(rpc, address, artifact("PolymarketResolver").abi)

    def status(self, market_id: bytes, block: BlockId = "latest") -> MarketStatus:
        return MarketStatus(self.contract.read("status", market_id, block=block))

    def statuses(self, market_ids: Sequence[bytes], block: BlockId) -> Iterator[MarketStatus]:
        for status in self.contract.read_all("status", [(each,) for each in market_ids], block):
            try:
                yield MarketStatus(status)
            except ValueError:
                raise SealcastError("the node's answer for the resolver is not a market's status") from None

    def ctf(self) -> "ConditionalTokens":
        return ConditionalTokens(self.contract.rpc, parse_address(self.contract.read("ctf")))

    def modules(self) -> tuple[Address, Address]:
        """The binary and the neg-risk module. Only a PolymarketResolver has them."""
        read = self.contract.read
        return parse_address(read("binaryModule")), parse_address(read("negRiskModule"))


def module_of(market_id: bytes) -> int | None:
    """The Polymarket V2 module that an id belongs to, by PolymarketResolver's rule. None means the CTF."""
    is_position = int.from_bytes(market_id) & _ZERO_BITS == 0
    return market_id[0] if is_position and market_id[0] in (BINARY_MODULE, NEG_RISK_MODULE) else None


def condition_id(oracle: Address, question_id: bytes) -> bytes:
    return keccak(address_bytes(oracle) + question_id + word(2))


_CTF_ABI = [
    function_abi("prepareCondition", ["address", "bytes32", "uint256"]),
    function_abi("reportPayouts", ["bytes32", "uint256[]"]),
    function_abi("getOutcomeSlotCount", ["bytes32"], ["uint256"]),
    function_abi("payoutNumerators", ["bytes32", "uint256"], ["uint256"]),
]


class ConditionalTokens:
    def __init__(self, rpc: Rpc, address: Address) -> None:
        self.address = address
        self.contract = Contract(rpc, address, _CTF_ABI)

    def prepare(self, oracle: Address, question_id: bytes) -> Call:
        return self.contract.call("prepareCondition", oracle, question_id, 2)

    def is_prepared(self, condition: bytes) -> bool:
        return bool(self.contract.read("getOutcomeSlotCount", condition))

    def report(self, question_id: bytes, payouts: Sequence[int]) -> Call:
        """To be sent by the condition's oracle."""
        return self.contract.call("reportPayouts", question_id, payouts)


class OracleKind(StrEnum):
    POLYMARKET = "polymarket"
    OPERATOR = "operator"
    CHAINLINK = "chainlink"
    UNKNOWN = "unknown"


def oracle_kind(market: Market, operator: Address, chain_id: int) -> OracleKind:
    """Who decides the market, assuming a released resolver that reads the chain's preset addresses.

    Some of Polymarket's adapters take questions from anybody, so `POLYMARKET` does not prove that Polymarket
    lists this question in these words. The price audit checks that.
    """
    preset = PRESETS.get(chain_id)
    if module_of(market.id):
        return OracleKind.POLYMARKET if preset and preset.binary_module else OracleKind.UNKNOWN
    # The claimed oracle is ignored here, so that an operator can't hide by naming another.
    if condition_id(operator, market.question_id) == market.id:
        return OracleKind.OPERATOR
    is_claimed = preset and market.oracle in preset.polymarket_oracles
    if is_claimed and condition_id(market.oracle, market.question_id) == market.id:
        return OracleKind.POLYMARKET
    return OracleKind.UNKNOWN


def copied_kind(market: Market) -> OracleKind:
    """The same for a market whose outcome is copied from Polygon. Verifying it there checks the claim."""
    is_polymarkets = module_of(market.question_id) or market.oracle in POLYGON.polymarket_oracles
    return OracleKind.POLYMARKET if is_polymarkets else OracleKind.UNKNOWN


def feed_kind(feed: Address, chain_id: int) -> OracleKind:
    """The same for a price league's feed. Anybody can deploy one that calls itself "BTC / USD"."""
    feeds = PRESETS[chain_id].feeds.values() if chain_id in PRESETS else ()
    return OracleKind.CHAINLINK if feed in feeds or chain_id == LOCAL_CHAIN_ID else OracleKind.UNKNOWN
