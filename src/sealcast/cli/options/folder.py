"""A league's folder, as `up` and `doctor` take it."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.errors import BadInput
from sealcast.league import CONFIG
from sealcast.league.source import NO_NODE, chosen_nodes

if TYPE_CHECKING:
    from sealcast.league.config import LeagueConfig


def add_folder(parser: argparse.ArgumentParser) -> None:
    about = "from `sealcast init` (default: here)"
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help=about)


def with_nodes(config: "LeagueConfig", arguments: argparse.Namespace) -> "LeagueConfig":
    path = arguments.folder / CONFIG
    if config.chain.local:
        if arguments.rpc:
            raise BadInput(f"{path} says that the league runs a chain of its own, so it takes no --rpc")
        return config
    if config.drand.beacon_key:
        raise BadInput(f"{path}: [drand] beacon_key is only for a league with [chain] local = true")
    if not (nodes := chosen_nodes(arguments.rpc, config.chain.rpc)):
        raise BadInput(NO_NODE)
    return config.changed("chain", rpc=tuple(nodes))


def password_of(config: "LeagueConfig") -> str | None:
    """Asked for once, if any keystore has none beside it."""
    from sealcast.chain.keys import password_file, password_for

    paper = config.paper.keystore if config.paper.enabled and not config.chain.local else None
    keystores = filter(None, (config.chain.keystore, config.relayer.keystore, paper))
    locked = next((path for path in keystores if not password_file(path).exists()), None)
    return password_for(locked) if locked else None
