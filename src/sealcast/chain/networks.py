"""The chains that Sealcast knows, and where other people's contracts are on them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sealcast.protocol.primitives import Address

LOCAL_CHAIN_ID = 31_337

TRANSACTION_GAS_CAP = 1 << 24  # EIP-7825


@dataclass(frozen=True, slots=True)
class Preset:
    name: str
    chain_id: int
    ctf: Address
    identity_registry: Address
    reputation_registry: Address
    # Polymarket's V2 modules, and the oracles of its CTF markets, on the chain where its markets settle.
    binary_module: Address | None = None
    neg_risk_module: Address | None = None
    polymarket_oracles: tuple[Address, ...] = ()
    currency: str = "POL"
    feeds: Mapping[str, Address] = field(default_factory=dict)  # Chainlink's USD proxies, by coin


POLYGON = Preset(
    name="polygon",
    chain_id=137,
    ctf="0x4D97DCd97eC945f40cF65F87097ACe5EA0476045",
    identity_registry="0x8004A169FB4a3325136EB29fA0ceB6D2e539a432",
    reputation_registry="0x8004BAa17C55a88189AE136b182e5fdA19dE9b63",
    binary_module="0x1000008dD9001B968442c1000017eaE6E0dA00Ba",
    neg_risk_module="0x200000900045e3B6259600682756002200028933",
    polymarket_oracles=(
        "0x6A9D222616C90FcA5754cd1333cFD9b7fb6a4F74",  # UMA adapter, version 2
        "0x157Ce2d672854c848c9b79C49a8Cc6cc89176a49",  # UMA adapter, version 3
        # These three were confirmed by deriving the condition id of a real market from each.
        "0x65070BE91477460D8A7AeEb94ef92fe056C2f2A7",  # UMA adapter
        "0xd91E80cF2E7be2e162c6513ceD06f1dD0dA35296",  # NegRiskAdapter
        "0x58e1745bEdda7312C4CDdb72618923da1B90EfDE",  # Up/Down markets
    ),
    feeds={
        "BTC": "0xc907E116054Ad103354f2D350FD2514433D57F6f",
        "ETH": "0xF9680D99D6C9589e2a93a78A04A279e509205945",
        "SOL": "0x10C8264C0935b3B9870013e057f330Ff3e9C56dC",
        "POL": "0xAB594600376Ec9fD91F8e885dADF0CE036862dE0",
    },
)
AMOY = Preset(
    name="amoy",
    chain_id=80_002,
    ctf="0x69308FB512518e39F9b16112fA8d994F4e2Bf8bB",
    identity_registry="0x8004A818BFB912233c491871b3d84c89A494BD9e",
    reputation_registry="0x8004B663056A597Dffe9eCcC1965A193B7388713",
)
PRESETS = {preset.chain_id: preset for preset in (POLYGON, AMOY)}


def currency_of(chain_id: int) -> str:
    return PRESETS[chain_id].currency if chain_id in PRESETS else "ETH"
