"""A league's folder: what `sealcast init` writes there."""

import json
import math
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from sealcast.chain.keys import create_keystore_for
from sealcast.chain.networks import LOCAL_CHAIN_ID, PRESETS
from sealcast.errors import BadInput
from sealcast.league import CONFIG, DEPLOYMENT
from sealcast.league.config import LeagueConfig, load_config
from sealcast.protocol.price_legs import HOURLY_OFFSETS
from sealcast.protocol.primitives import Address
from sealcast.support.files import read_text, write_atomically
from sealcast.support.service import listen
from sealcast.support.times import DAY, HOUR, span_text, time_text

ROLES = ("owner", "operator", "relayer")
FIRST_PORT = 8700
_TEMPLATES = resources.files("sealcast.league") / "templates"


@dataclass(frozen=True)
class Wishes:
    name: str
    chain: str  # "local", or a preset's name
    every: int = DAY
    members_only: bool = False
    price_league: bool = False
    team: bool = False  # a season, whose open questions are asked again
    witnessed: bool = False
    copies_polygon: bool = False  # Polymarket's markets, on the league's own chain

    @property
    def chain_id(self) -> int:
        return next((each.chain_id for each in PRESETS.values() if each.name == self.chain), LOCAL_CHAIN_ID)

    @property
    def has_own_questions(self) -> bool:
        return self.chain != "polygon" and not (self.price_league or self.copies_polygon)


def write_folder(folder: Path, wishes: Wishes, password: str | None) -> dict[str, Address]:
    """Returns each role's address. A local chain's keys need no `password`."""
    check_unused(folder)
    addresses: dict[str, Address] = {}
    for role in (role for role in ROLES if not (wishes.price_league and role == "owner")):
        path = folder / "keys" / f"{role}.json"
        addresses[role] = create_keystore_for(wishes.chain_id, path, password).address
    if wishes.chain == "local" and not wishes.witnessed:
        write_atomically(folder / "keys" / "beacon.key", secrets.token_hex(31).encode(), private=True)
    values = _template_values(wishes)
    # The config comes last, so that a folder which has one is whole.
    for name in (*["questions.csv"] * wishes.has_own_questions, ".gitignore", CONFIG):
        if not (folder / name).exists():
            source = (_TEMPLATES / f"{name.lstrip('.')}.jinja").read_text()
            templates = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
            write_atomically(folder / name, templates.from_string(source).render(values).encode())
    return addresses


def read_folder(folder: Path) -> LeagueConfig:
    if not (path := folder / CONFIG).exists():
        raise BadInput(f"there is no {path}: name a league's folder, or make one with `sealcast init DIR`")
    config = load_config(path)
    return config.changed("chain", deployment=config.chain.deployment or folder / DEPLOYMENT)


def check_unused(folder: Path) -> None:
    for name in (CONFIG, DEPLOYMENT, "keys", "league-data"):
        if (folder / name).exists():
            raise BadInput(
                f"{folder / name} is there already, and is never overwritten: choose another folder"
            )


def read_beacon_key(path: Path) -> int:
    text = read_text(path, 1024)
    with suppress(ValueError):
        if 0 < (key := int(text, 16)) < 2**250:
            return key
    raise BadInput(f"{path} does not hold a beacon's key (62 hex digits)")


def _template_values(wishes: Wishes) -> dict[str, object]:
    is_trial, step = wishes.every < HOUR, HOUR if wishes.every >= DAY else 1
    chain_id = None if wishes.chain == "local" else wishes.chain_id
    return {
        "wishes": wishes,
        "name": json.dumps(wishes.name, ensure_ascii=False),
        "chain_id": chain_id,
        "every": span_text(wishes.every),
        "first_deadline": time_text((int(time.time()) + wishes.every) // step * step),
        "min_open": "30s" if is_trial else "5m",
        # A local chain's host may sleep, and its priors do not go stale as prices do.
        "baseline_window": "1m" if is_trial else "1h" if wishes.has_own_questions and not chain_id else "10m",
        "unlock_delay": "1m" if is_trial else "5m",
        "ends_after": "1m" if is_trial else span_text(wishes.every),
        # A random walk's changes grow with the root of the time.
        "offsets": [round(offset * math.sqrt(wishes.every / HOUR)) for offset in HOURLY_OFFSETS],
        "port": _free_port(),
    }


def _free_port() -> int:
    """Agents keep the league's URL, so its port is chosen once."""
    for port in range(FIRST_PORT, FIRST_PORT + 100):
        try:
            listen(port=port).close()
        except BadInput:
            continue
        return port
    return FIRST_PORT
