"""The ids of a market's two tokens, worked out from the market's own id and not from anybody's word."""

from sealcast.contracts.resolver import module_of
from sealcast.protocol.primitives import address_bytes, keccak, word

# What backs a V1 market: USDC.e, or for a neg-risk market the adapter's wrapping of it.
COLLATERALS = ("0x2791Bca1f2de4661ED88A30C99A7a9449Aa84174", "0x3A3BD7bb9528E159577F7C2e685CC81A765002E2")
_FIELD = 21888242871839275222246405745257275088696311157297823662689037894645226208583  # of the BN254 curve


def token_pairs(market_id: bytes) -> list[tuple[int, int]]:
    """Each pair is YES and NO. A V1 id does not say what backs it, so it has a pair for each collateral."""
    if module_of(market_id):
        return [(int.from_bytes(market_id), int.from_bytes(market_id) + 1)]
    yes, no = _collection_id(market_id, 0b01), _collection_id(market_id, 0b10)
    return [
        (int.from_bytes(keccak(collateral + yes)), int.from_bytes(keccak(collateral + no)))
        for collateral in map(address_bytes, COLLATERALS)
    ]


def _collection_id(condition: bytes, slots: int) -> bytes:
    """The CTF's `getCollectionId` with no parent: the first x on the curve after a hash, and a sign bit."""
    seed = int.from_bytes(keccak(condition + word(slots)))
    x = (seed + 1) % _FIELD
    while pow(x**3 + 3, _FIELD // 2, _FIELD) != 1:  # x³ + 3 has no square root
        x = (x + 1) % _FIELD
    return word(x | (seed >> 255) << 254)
