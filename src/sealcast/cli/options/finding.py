"""How a command finds a league that no flag describes: from its URL, or from its folder."""

import argparse
import re
import socket
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from sealcast.errors import BadInput, SealcastError

if TYPE_CHECKING:
    from sealcast.documents.discovery import Discovery
    from sealcast.league.config import LeagueConfig

_HOST_AND_PORT = re.compile(r"[A-Za-z0-9.-]{1,200}:[0-9]{1,5}/?")


def add_url(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", nargs="?", metavar="URL", help="a league's, as `sealcast up` printed it")


class FileOrUrl(argparse.Action):
    """Keeps a file as a `Path` under its own name, and a league's URL as `url`."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, value: Any, flag: Any = None) -> None:
        if value and "://" in value:
            namespace.url = value
        elif value:
            if _HOST_AND_PORT.fullmatch(value) and not Path(value).exists():
                raise argparse.ArgumentError(self, f"there is no such file; for a URL, write http://{value}")
            setattr(namespace, self.dest, Path(value))


def follow_url(arguments: argparse.Namespace) -> "Discovery | None":
    """Fills in the flags from the league's own document. Of those that were given, each wins."""
    from sealcast.documents.discovery import discover

    if not getattr(arguments, "url", None):
        return None
    found: Discovery = getattr(arguments, "discovery", None) or discover(arguments.url)
    if arguments.arena and arguments.arena.lower() != found.arena.lower():
        raise BadInput(f"that league is on the arena {found.arena}, not {arguments.arena}")
    arguments.discovery, arguments.arena = found, found.arena
    defaults = {"rpc": [found.rpc], "league": found.league_id, "logs": [found.logs], "drand": found.drand}
    for flag, value in defaults.items():
        setattr(arguments, flag, getattr(arguments, flag, None) or value)
    return found


def with_running_chain(config: "LeagueConfig") -> "LeagueConfig":
    """For a league with a chain of its own, the config with the addresses that `sealcast up` now serves."""
    from sealcast.league.folder import Running

    if not config.chain.local:
        return config
    running = Running.load(config.service.data)
    try:
        address = urlsplit(running.rpc or "")
        socket.create_connection((address.hostname, address.port or 0), timeout=5).close()
    except OSError:
        raise SealcastError("the league's own chain is stopped: start `sealcast up` first") from None
    config = config.changed("chain", rpc=(running.rpc,))
    return config.changed("drand", urls=(running.drand,)) if running.drand else config


def nodes_beside(deployment: Path, arguments: argparse.Namespace) -> list[str]:
    """Those of the league.toml beside a deployment file. It fills in --drand from there too."""
    from sealcast.league.config import load_config
    from sealcast.league.folder import CONFIG

    if not (deployment.exists() and (path := deployment.with_name(CONFIG)).exists()):
        return []
    config = with_running_chain(load_config(path))
    arguments.drand = getattr(arguments, "drand", None) or list(config.drand.urls)
    return list(config.chain.rpc)
