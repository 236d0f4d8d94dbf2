"""Each section of league.toml: its keys, their defaults, and the checks that need no other section."""

import os
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, StrictStr, model_validator

from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.chain.sending.sender import SendPolicy
from sealcast.keeper.policy import KeeperPolicy
from sealcast.league.config_values import (
    Categories,
    ChainHash,
    CheckedAddress,
    Coins,
    FilePath,
    Flag,
    Fraction,
    Kind,
    Linger,
    MarketCount,
    Networks,
    Port,
    Span,
    Text,
    Time,
    Url,
    Urls,
    between,
)
from sealcast.operator.cadence import Cadence
from sealcast.protocol.price_legs import HOURLY_OFFSETS
from sealcast.protocol.rounds import check_timing
from sealcast.protocol.types import MAX_MARKETS, LeagueKind, Timing
from sealcast.support.models import Settings, validated
from sealcast.support.service import LOOPBACK
from sealcast.tables import Renames
from sealcast.venues.rule import Rule, published_settings

POLYGON_VARIABLE = "SEALCAST_POLYGON_RPC"
WEBHOOK_VARIABLE = "SEALCAST_WEBHOOK"


class ChainSettings(Settings):
    rpc: Urls = Field(default=(), repr=False)  # a URL may hold an API key
    chain_id: Annotated[int, between(1, 2**63)] | None = None
    deployment: FilePath | None = None
    arena: CheckedAddress | None = None
    keystore: FilePath | None = None
    owner_keystore: FilePath | None = None
    local: Flag = False  # the lasting chain of `sealcast up`
    max_fee_gwei: Annotated[float, between(1e-9, 1e6)] | None = None
    confirmations: Annotated[int, between(1, 100)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.local and (self.rpc or self.chain_id not in (None, LOCAL_CHAIN_ID)):
            raise ValueError("local = true runs a chain of its own, so it takes no rpc or other chain_id")
        return self

    @property
    def policy(self) -> SendPolicy:
        return SendPolicy(self.max_fee_gwei or SendPolicy().max_fee_gwei, self.confirmations)


class LeagueSettings(Settings):
    id: Annotated[int, between(1, 2**40)] | None = None
    name: Text | None = None
    kind: Kind = LeagueKind.LIVE
    questions: FilePath | None = None
    columns: Renames | None = None
    baseline_window: Span = Timing().baseline_window
    unlock_delay: Span = Timing().unlock_delay
    expiry_delay: Span = Timing().expiry_delay
    grace: Span = Timing().grace

    @property
    def timing(self) -> Timing:
        return Timing(self.baseline_window, self.unlock_delay, self.expiry_delay, self.grace)

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_timing(self.timing)
        return self


class ScheduleSettings(Settings):
    """A key that is left out takes the default of `Cadence`."""

    every: Span | None = None
    open_for: Span | None = None
    min_open: Span | None = None
    first_deadline: Time | None = None
    last_deadline: Time | None = None

    @property
    def cadence(self) -> Cadence:
        return Cadence(**{key: value for key, value in self if value is not None})

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.cadence.check()
        return self


class SelectionSettings(Settings):
    """A `Rule` as a person writes it. A key that is left out takes the rule's default."""

    markets: MarketCount | None = None
    min_markets: MarketCount | None = None
    min_volume: Annotated[int, between(0, 10**12)] | None = None
    max_spread: Fraction | None = None
    min_price: Fraction | None = None
    max_price: Fraction | None = None
    min_horizon: Span | None = None
    max_horizon: Span | None = None
    per_event: MarketCount | None = None
    per_category: MarketCount | None = None
    categories: Categories | None = None
    excluded_categories: Categories | None = None
    repeat_events: Flag | None = None
    group_events: Flag | None = None
    ask_again: Flag | None = None
    baseline_max_spread: Fraction | None = None

    @property
    def rule(self) -> Rule:
        """That of a new league."""
        usual = {"group_events": True} | ({"markets": MAX_MARKETS} if self.ask_again else {})
        return validated(Rule, usual | {key: value for key, value in self if value is not None})

    def rule_in(self, league_rules: str) -> Rule:
        """That of a league that exists: the one that it published, if it did."""
        return Rule.of_league(league_rules) if published_settings(league_rules) else self.rule

    @model_validator(mode="after")
    def _check(self) -> Self:
        _ = self.rule  # A rule checks itself as it is built.
        return self


class PolymarketSettings(Settings):
    gamma_url: Url | None = None
    clob_url: Url | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.model_fields_set) == 1:
            raise ValueError("needs both gamma_url and clob_url, or neither")
        return self

    @property
    def urls(self) -> tuple[str | None, str | None]:
        return (
            self.gamma_url or os.environ.get("SEALCAST_GAMMA_URL"),
            self.clob_url or os.environ.get("SEALCAST_CLOB_URL"),
        )


class PriceSettings(Settings):
    """Naming feeds makes it a price league. The limits are its contract's."""

    feeds: Annotated[tuple[Text, ...], Field(max_length=8)] = ()
    offsets: Annotated[
        tuple[Annotated[int, between(-9999, 32_767)], ...], Field(min_length=1, max_length=15)
    ] = HOURLY_OFFSETS
    max_age: Span = 600  # Chainlink's busy feeds on Polygon write about twice a minute

    @model_validator(mode="after")
    def _check(self) -> Self:
        if list(self.offsets) != sorted(set(self.offsets)):
            raise ValueError("offsets must rise")
        if len({name.lower() for name in self.feeds}) < len(self.feeds):
            raise ValueError("feeds has one feed twice")
        if len(self.feeds) * len(self.offsets) > 64:
            raise ValueError("feeds times offsets may be at most 64")
        if self.model_fields_set and not self.feeds:
            raise ValueError('needs feeds, such as ["BTC"]')
        return self


class DrandSettings(Settings):
    urls: Urls = ()
    chain_hash: ChainHash | None = None
    beacon_key: FilePath | None = None  # for a beacon that `sealcast up` runs itself

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.chain_hash and not self.urls:
            raise ValueError("chain_hash needs the urls that serve it")
        if self.beacon_key and self.urls:
            raise ValueError("takes beacon_key, for a beacon of your own, or urls, but not both")
        return self


class WitnessSettings(Settings):
    enabled: Flag = False
    polygon_rpc: Urls = Field(default=(), repr=False)  # a URL may hold an API key

    @property
    def named_nodes(self) -> tuple[str, ...]:
        return self.polygon_rpc or tuple(os.environ.get(POLYGON_VARIABLE, "").split())


class KeeperSettings(Settings):
    enabled: Flag = True
    reveal_early: Flag = KeeperPolicy.reveal_early
    publish_every: Span | None = KeeperPolicy.publish_every
    publications_per_day: Annotated[int, between(1, 10**6)] = KeeperPolicy.publications_per_day
    daily_cap: Coins | None = None

    @property
    def policy(self) -> KeeperPolicy:
        return KeeperPolicy(self.reveal_early, self.publish_every, self.publications_per_day, self.daily_cap)


class ServiceSettings(Settings):
    data: FilePath = Path("sealcast-out/operator")  # `load_config` names it after the file instead
    host: Text = LOOPBACK
    port: Port = 8601
    # Only `sealcast up` reads the rest.
    url: Url | None = None
    public: Flag = False  # lets anybody read a members-only league
    public_rpc: Url | None = None
    predecessor: Url | None = None
    trusted_proxies: Networks = ()
    metrics_port: Port | None = None
    # For all visitors together, in a day.
    visitor_calls: Annotated[int, between(0, 10**12)] = 200_000
    visitor_megabytes: Annotated[int, between(1, 10**9)] = 256


class RelayerSettings(Settings):
    """Of the relayer that `sealcast up` runs."""

    keystore: FilePath | None = None
    linger: Linger | None = None
    daily_cap: Coins | None = None
    members_only: Flag = False


class PaperSettings(Settings):
    """Of the live paper accounts that `sealcast up` runs."""

    enabled: Flag = False
    keystore: FilePath = Path("keys/paper.json")
    feeds: dict[str, CheckedAddress] | None = None
    anchor_every: Annotated[Span, Field(ge=1, le=120)] | None = None
    daily_cap: Annotated[Coins, Field(gt=0)] | None = None


class AlertSettings(Settings):
    webhook: Url | None = Field(default=None, repr=False)
    min_balance: Coins = 5

    @property
    def named_webhook(self) -> str | None:
        return self.webhook or os.environ.get(WEBHOOK_VARIABLE)


class ReminderSettings(Settings):
    """apprise's URLs, which hold passwords."""

    channels: Annotated[tuple[StrictStr, ...], Field(max_length=20)] = Field(default=(), repr=False)
    email: StrictStr | None = Field(default=None, repr=False)
    before: Span | None = None  # a deadline
