"""Who decides a market's outcome. Anybody can prepare a CTF condition and give it Polymarket's wording."""

from enum import StrEnum

from sealcast.chain.presets import PRESETS
from sealcast.chain.resolver import condition_id, module_of
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import Market


class OracleKind(StrEnum):
    POLYMARKET = "polymarket"
    OPERATOR = "operator"
    UNKNOWN = "unknown"


def oracle_kind(market: Market, operator: Address, chain_id: int) -> OracleKind:
    """Holds for a league whose resolver is one of ours, over the chain's preset addresses.

    Some of Polymarket's adapters take questions from anybody. Only a look at its listing shows that
    Polymarket itself asked this one, in these words: the price audit does that.
    """
    preset = PRESETS.get(chain_id)
    if module_of(market.id):
        return OracleKind.POLYMARKET if preset and preset.binary_module else OracleKind.UNKNOWN
    # The claimed oracle is ignored here, so that an operator can't hide by naming another.
    if condition_id(operator, market.question_id) == market.id:
        return OracleKind.OPERATOR
    is_proven = condition_id(market.oracle, market.question_id) == market.id
    if is_proven and preset and market.oracle in preset.polymarket_oracles:
        return OracleKind.POLYMARKET
    return OracleKind.UNKNOWN
