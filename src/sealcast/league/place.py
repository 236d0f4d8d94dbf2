"""What a command was pointed at: a table, a bundle, a URL or a league's folder. It asks no server.

Scoring a table or a bundle needs no config, so that is imported only when it is used.
"""

# ruff: noqa: PTH110, PTH112, PTH113

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from glob import glob
from os.path import exists, isdir, isfile  # unlike a Path's methods, these never raise
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sealcast.errors import BadInput
from sealcast.history.bundle_text import is_bundle
from sealcast.league import CONFIG, DEPLOYMENT

if TYPE_CHECKING:
    from sealcast.league.config import LeagueConfig
    from sealcast.protocol.primitives import Address

BUNDLE = "bundle.json"  # in the folder that `demo` or `replay` wrote
_HOST_AND_PORT = re.compile(r"[A-Za-z0-9.-]{1,200}:[0-9]{1,5}/?")


@dataclass(frozen=True)
class Flags:
    """What the user said besides the place. Each wins over the league's config and its description."""

    rpc: Sequence[str] = ()
    arena: str | None = None
    deployment: Path | None = None
    league: int | None = None
    logs: Sequence[str] = ()
    drand: Sequence[str] = ()
    archive: str | None = None
    relayer: str | None = None
    no_cache: bool = False
    home: Path | None = None  # of the agent whose key signs in to a private league
    settings: Mapping[tuple[str, str], object] = field(default_factory=dict)  # by section and key
    naming: str = ""  # how the command is given a league, with {} for its folder

    @property
    def name_a_chain(self) -> bool:
        return bool(self.rpc or self.arena or self.deployment or self.league)

    def applied_to(self, config: "LeagueConfig") -> "LeagueConfig":
        for (section, key), value in self.settings.items():
            config = config.changed(section, **{key: value})
        return config


@dataclass(frozen=True)
class Place:
    """A `file`, a `url`, a `config_file`, or with none of them a league that the flags describe."""

    flags: Flags = field(default_factory=Flags)
    file: Path | None = None  # a bundle or a table
    url: str | None = None
    config_file: Path | None = None
    is_folder: bool = False  # whether the config was named by its folder

    @classmethod
    def at(cls, place: str | os.PathLike[str] | None, flags: Flags | None = None) -> Self:
        """A table, a bundle, a URL, a folder or a config. With none, it is the league of this folder."""
        flags = flags or Flags()
        if not place:
            nearby = (flags.deployment or Path(DEPLOYMENT)).parent / CONFIG
            return cls(flags, config_file=nearby if not flags.arena and isfile(nearby) else None)
        if "://" in (text := os.fspath(place)):
            return cls(flags, url=text)
        path = Path(place)
        if isfile(path / BUNDLE) and not isfile(path / CONFIG):
            return cls(flags, file=path / BUNDLE)
        if isdir(path) and not isfile(path / CONFIG):
            from sealcast.scoring.inspect_logs import logs_at

            if logs_at(path):
                return cls(flags, file=path)
        if isdir(path) or path.suffix == ".toml":
            return cls.configured(path, flags)
        if _HOST_AND_PORT.fullmatch(text) and not exists(path):
            raise BadInput(f"there is no file {text}; for a URL, write http://{text}")
        return cls(flags, file=path)

    @classmethod
    def configured(cls, config: Path | None, flags: Flags) -> Self:
        """For an operator, by a config or its folder. With neither, by the config here if there is one."""
        if config is None:
            return cls(flags, config_file=Path(CONFIG) if not flags.arena and isfile(CONFIG) else None)
        if not isdir(config):
            return cls(flags, config_file=config)
        if not isfile(config / CONFIG):
            raise BadInput(f"{config} is a folder, but not a league's: it has no {CONFIG}")
        return cls(flags, config_file=config / CONFIG, is_folder=True)

    def is_table(self, *, if_unknown: bool) -> bool:
        """A pipe can be read only once, so the caller says what to take that, or a missing file, for."""
        if (
            self.file is None
            or is_bundle(self.file)
            or not (if_unknown or isfile(self.file) or isdir(self.file))
        ):
            return False
        if self.flags.name_a_chain and exists(self.file):
            raise BadInput(f"{self.file} is a table, so there is no chain to check it against")
        return True

    @cached_property
    def config(self) -> "LeagueConfig":
        """The file's settings, or the defaults, overridden by the flags."""
        from sealcast.league.config import LeagueConfig, load_config

        config = self.flags.applied_to(load_config(self.config_file) if self.config_file else LeagueConfig())
        beside = self.config_file and self.config_file.with_name(DEPLOYMENT)
        usual = beside if beside and (self.is_folder or beside.exists()) else Path(DEPLOYMENT)
        config = config.changed("chain", deployment=self.flags.deployment or config.chain.deployment or usual)
        return config.changed("league", id=self.flags.league or config.league.id)

    @property
    def deployment(self) -> Path:
        return self.config.deployment if self.config_file else self.flags.deployment or Path(DEPLOYMENT)

    def advice(self, otherwise: str) -> str:
        """For when a node or an arena is missing. Most who named nothing have a folder or a URL to give."""
        if self.file or self.url or self.config_file or self.flags.name_a_chain or not self.flags.naming:
            return otherwise
        below = sorted(glob(f"*/{CONFIG}"))  # noqa: PTH207
        folder = shlex.quote(str(Path(below[0]).parent)) if below else "FOLDER"
        return f"this is not a league's folder: {self.flags.naming.format(folder)}; or {otherwise}"

    def refuse_copy(self, key: "Address | None" = None) -> None:
        """For a command that changes the league. `key` is the one that it sends from, if any key may."""
        if self.config_file:
            from sealcast.league.running import refuse_copy

            refuse_copy(self.config, key)
