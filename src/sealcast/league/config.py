"""league.toml as a whole. Every key is known and checked, so a mistake shows before any gas is spent."""

from functools import partial
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from sealcast.errors import BadInput
from sealcast.league import DEPLOYMENT
from sealcast.league.config_sections import (
    AlertSettings,
    ChainSettings,
    DrandSettings,
    KeeperSettings,
    LeagueSettings,
    PaperSettings,
    PolymarketSettings,
    PriceSettings,
    RelayerSettings,
    ReminderSettings,
    ScheduleSettings,
    SelectionSettings,
    ServiceSettings,
    WitnessSettings,
)
from sealcast.league.config_values import suggestion
from sealcast.protocol.types import LeagueKind
from sealcast.support.files import read_toml
from sealcast.support.models import Settings, toml_place, validated
from sealcast.support.text import shorten
from sealcast.support.times import DAY, HOUR
from sealcast.venues.rule import POLYMARKET, QUESTION_SETTINGS, QUESTIONS

VERSION = 1


class LeagueConfig(Settings):
    chain: ChainSettings = Field(default_factory=ChainSettings)
    league: LeagueSettings = Field(default_factory=LeagueSettings)
    schedule: ScheduleSettings = Field(default_factory=ScheduleSettings)
    selection: SelectionSettings = Field(default_factory=SelectionSettings)
    polymarket: PolymarketSettings = Field(default_factory=PolymarketSettings)
    prices: PriceSettings = Field(default_factory=PriceSettings)
    drand: DrandSettings = Field(default_factory=DrandSettings)
    witness: WitnessSettings = Field(default_factory=WitnessSettings)
    keeper: KeeperSettings = Field(default_factory=KeeperSettings)
    relayer: RelayerSettings = Field(default_factory=RelayerSettings)
    service: ServiceSettings = Field(default_factory=ServiceSettings)
    alerts: AlertSettings = Field(default_factory=AlertSettings)
    reminders: ReminderSettings = Field(default_factory=ReminderSettings)
    paper: PaperSettings = Field(default_factory=PaperSettings)

    @property
    def source(self) -> str:
        return QUESTIONS if self.league.questions else POLYMARKET

    @property
    def is_private(self) -> bool:
        """Whether only members can read it. A public chain would show it to anybody."""
        return self.relayer.members_only and self.chain.local and not self.service.public

    @property
    def copies_polygon(self) -> bool:
        return self.witness.enabled and self.source == POLYMARKET

    @property
    def deployment(self) -> Path:
        return self.chain.deployment or Path(DEPLOYMENT)

    @property
    def is_tied_to_deployment(self) -> bool:
        """Whether its operator's key may change or means nothing, so that the deployment file names it."""
        return bool(self.chain.owner_keystore or self.prices.feeds)

    def changed(self, section: str, **values: object) -> Self:
        """A copy with other values in one section. They are taken as already parsed and checked."""
        return self.model_copy(update={section: getattr(self, section).model_copy(update=values)})

    @model_validator(mode="before")
    @classmethod
    def _refuse_misplaced_keys(cls, document: dict[str, Any]) -> dict[str, Any]:
        for name, table in document.items():
            if name not in KEYS or not isinstance(table, dict):
                advice = _where_it_belongs(name) or suggestion(name, list(KEYS))
                raise ValueError(f"{shorten(name)} is not a [section]; {advice}")
            for key in table:
                if key not in KEYS[name] and (place := _where_it_belongs(key)):
                    raise ValueError(f"[{name}] has no key {shorten(key)}; {place}")
        return document

    @model_validator(mode="after")
    def _check_across_sections(self) -> Self:
        if self.witness.enabled:
            self._check_witnessed()
        if self.prices.feeds:
            self._check_price_league()
        elif self.league.questions:
            unused = [key for key, value in self.selection if value is not None]
            unused = [key for key in unused if key not in QUESTION_SETTINGS]
            if unused := unused + [key for key, value in self.polymarket if value]:
                raise ValueError(
                    f"{unused[0]} is for Polymarket's markets, but this league has its own questions"
                )
        elif self.selection.ask_again:
            raise ValueError("ask_again is for a league of its own questions: name them under [league]")
        elif self.selection.rule.min_horizon <= self.league.baseline_window:
            raise ValueError(
                "[selection] min_horizon must be above baseline_window, or markets may end with no price"
            )
        return self

    def _check_witnessed(self) -> None:
        if not self.chain.local or self.league.kind is not LeagueKind.LIVE or self.prices.feeds:
            raise ValueError("[witness] is for a live league with [chain] local = true, and no [prices]")
        if self.drand.beacon_key:
            raise ValueError("a witnessed league is sealed to drand, so delete [drand] beacon_key")

    def _check_price_league(self) -> None:
        league, every = self.league, self.schedule.cadence.every
        sections = (self.selection, self.polymarket, self.schedule)
        unused = {key for section in sections for key in section.model_fields_set} - {"every"}
        if unused := unused | (league.model_fields_set & {"questions"}):
            raise ValueError(
                f"a price league writes its own questions and deadlines, so it takes no {min(unused)}"
            )
        if not HOUR <= every <= 365 * DAY:
            raise ValueError("[schedule] every must be from 1h to 365d in a price league")
        if not 3 <= self.prices.max_age < every or league.baseline_window + league.unlock_delay >= every:
            raise ValueError("max_age, and baseline_window plus unlock_delay, must each be under every")
        if not self.keeper.enabled:
            raise ValueError("a price league is run by its keeper, so [keeper] cannot be switched off")
        if self.chain.local and league.kind is not LeagueKind.SIMULATED:
            raise ValueError('a local chain has only simulated feeds, so [league] kind must be "simulated"')


# The keys of each section.
KEYS: dict[str, list[str]] = {
    name: list(section.model_fields) for name, section in LeagueConfig.__annotations__.items()
}


def load_config(path: Path) -> LeagueConfig:
    """Paths in the file are relative to its folder."""
    document = read_toml(path)
    if document.pop("version", VERSION) != VERSION:
        raise BadInput(
            f"{path}: it is not of version {VERSION} (a bare number), the one that this release reads"
        )
    config = validated(LeagueConfig, document, path, partial(toml_place, only_tables=True))
    if config.league.name is None and config.league.id is None:
        raise BadInput(f"{path}: [league] needs a name, or the id of a league that exists")
    if "data" not in config.service.model_fields_set:
        config = config.changed("service", data=Path(f"{path.stem}-data"))
    for name, section in config:
        paths = {key: path.parent / value for key, value in section if isinstance(value, Path)}
        config = config.changed(name, **paths)
    return config


def _where_it_belongs(key: str) -> str | None:
    if "private" in key.lower() or key.lower() in ("key", "mnemonic", "password"):
        return "a key belongs in a keystore or in SEALCAST_PRIVATE_KEY, never in this file"
    return next((f"it belongs under [{name}]" for name, keys in KEYS.items() if key in keys), None)
