"""league.toml. Every key is known and checked, so that a slip shows before any gas is spent."""

import difflib
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

from sealcast.errors import BadInput
from sealcast.operator.cadence import Cadence
from sealcast.protocol.primitives import Address, from_hex, parse_address
from sealcast.protocol.rounds import MAX_HORIZON, check_timing
from sealcast.protocol.types import LeagueKind, Timing
from sealcast.support.fetching import check_urls
from sealcast.support.files import read_toml
from sealcast.support.service import LOOPBACK
from sealcast.support.text import shorten
from sealcast.support.times import DAY, parse_iso_time, parse_span
from sealcast.venues.polymarket.listing import CATEGORIES, OTHER
from sealcast.venues.rule import POLYMARKET, QUESTION_SETTINGS, QUESTIONS, Rule

VERSION = 1
MAX_TEXT = 200


@dataclass(frozen=True)
class LeagueConfig:
    # [chain]
    rpc: tuple[str, ...] = field(default=(), repr=False)
    chain_id: int | None = None
    deployment: Path | None = None
    arena: Address | None = None
    keystore: Path | None = None
    max_fee_gwei: float | None = None
    confirmations: int | None = None
    # [league]
    id: int | None = None
    name: str | None = None
    kind: LeagueKind = LeagueKind.LIVE
    questions: Path | None = None
    timing: Timing = field(default_factory=Timing)
    # [schedule], [selection]
    cadence: Cadence = field(default_factory=Cadence)
    rule: Rule = field(default_factory=Rule)
    # [polymarket], [drand]
    gamma_url: str | None = None
    clob_url: str | None = None
    drand_urls: tuple[str, ...] = ()
    drand_chain_hash: bytes | None = None
    # [keeper]
    keeps: bool = True
    reveal_early: bool = False
    publish_every: int = 7 * DAY
    publications_per_day: int = 100
    # [service], [alerts]
    data: Path = Path("sealcast-out/operator")
    host: str = LOOPBACK
    port: int = 8601
    webhook: str | None = field(default=None, repr=False)
    min_balance: float = 5

    @property
    def source(self) -> str:
        return QUESTIONS if self.questions else POLYMARKET

    @property
    def archive(self) -> Path:
        return self.data / "archive"


def load_config(path: Path) -> LeagueConfig:
    """Paths in the file are relative to its folder."""
    document = read_toml(path)
    try:
        if document.pop("version", VERSION) != VERSION:
            raise BadInput(f"it is not of version {VERSION} (a bare number), the one that this release reads")
        return _build(_read_tables(document), path)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def parse_time(value: object) -> int:
    """Seconds, from a TOML or ISO 8601 time. One with no zone is in UTC. Raises `ValueError`."""
    try:
        seconds = int(parse_iso_time(value if isinstance(value, date) else str(value)))
    except ValueError:
        seconds = -1
    if not 0 <= seconds < 2**36:
        raise ValueError("must be a date and time, such as 2027-01-31T12:00:00Z")
    return seconds


def parse_name(value: str) -> str:
    try:
        return _text(value)
    except ValueError:
        raise BadInput(f"a league's name is one line of 1 to {MAX_TEXT} characters") from None


def _build(tables: dict[str, dict[str, Any]], path: Path) -> LeagueConfig:
    league, drand, keeper = tables["league"], tables["drand"], tables["keeper"]
    timing = Timing(**{name: league.pop(name) for name in _TIMING if name in league})
    cadence, rule = Cadence(**tables["schedule"]), Rule(**tables["selection"])
    checks: dict[str, Callable[[], None]] = {"schedule": cadence.check, "selection": rule.check}
    for name, check in (checks | {"league": lambda: check_timing(timing)}).items():
        try:
            check()
        except BadInput as error:
            raise BadInput(f"[{name}] {error}") from None
    if not league.keys() & {"name", "id"}:
        raise BadInput("[league] needs a name, or the id of a league that exists")
    if "questions" in league:
        unused = [key for key in tables["selection"] if key not in QUESTION_SETTINGS] + [
            *tables["polymarket"]
        ]
        if unused:
            raise BadInput(f"{unused[0]} is for Polymarket's markets, but this league has its own questions")
    elif rule.min_horizon <= timing.baseline_window:
        raise BadInput(
            "[selection] min_horizon must be above baseline_window, or markets may end with no price"
        )
    if len(tables["polymarket"]) == 1:
        raise BadInput("[polymarket] needs both gamma_url and clob_url, or neither")
    if "chain_hash" in drand and "urls" not in drand:
        raise BadInput("[drand] chain_hash needs the urls that serve it")

    values = {"data": Path(f"{path.stem}-data"), "keeps": keeper.pop("enabled", True)}
    values |= {f"drand_{key}": value for key, value in drand.items()}
    for name in ("chain", "league", "polymarket", "keeper", "service", "alerts"):
        values |= tables[name]
    placed: dict[str, Any] = {
        key: path.parent / value if isinstance(value, Path) else value for key, value in values.items()
    }
    return replace(LeagueConfig(**placed), timing=timing, cadence=cadence, rule=rule)


def _read_tables(document: dict[str, Any]) -> dict[str, dict[str, Any]]:
    tables: dict[str, dict[str, Any]] = {name: {} for name in _KEYS}
    for name, table in document.items():
        if name not in _KEYS or not isinstance(table, dict):
            raise BadInput(f"{shorten(name)} is not a [section]{_hint(name, list(_KEYS))}")
        for key, value in table.items():
            if key not in _KEYS[name]:
                raise BadInput(f"[{name}] has no key {shorten(key)}{_hint(key, list(_KEYS[name]))}")
            try:
                tables[name][key] = _KEYS[name][key](value)
            except ValueError as error:
                # The value is not repeated: it may be a URL with an API key in it.
                raise BadInput(f"[{name}] {key} {str(error).strip()}") from None
    return tables


def _hint(word: str, choices: list[str]) -> str:
    if "private" in word.lower() or word.lower() in ("key", "mnemonic", "password"):
        return "; a key belongs in a keystore or in SEALCAST_PRIVATE_KEY, never in this file"
    if home := next((name for name, keys in _KEYS.items() if word in keys), None):
        return f"; it belongs under [{home}]"
    close = difflib.get_close_matches(word.lower(), choices, 1)
    return f"; did you mean {close[0]}?" if close else f"; the choices are {', '.join(choices)}"


def _text(value: object) -> str:
    """In one normal form, since a league is found again by its name."""
    text = " ".join(unicodedata.normalize("NFC", value).split()) if isinstance(value, str) else ""
    if not 0 < len(text) <= MAX_TEXT or not text.replace("\u200d", "").isprintable():  # emoji use the joiner
        raise ValueError(f"must be text in quotes, of 1 to {MAX_TEXT} printable characters")
    return text


def _path(value: object) -> Path:
    if not isinstance(value, str) or not value or not value.isprintable():
        raise ValueError("must be a path in quotes")
    return Path(value).expanduser() if value.startswith("~/") else Path(value)


def _categories(value: object) -> tuple[str, ...]:
    names = sorted({_text(item).lower() for item in (value if isinstance(value, list) else [value])})
    for name in names:
        if name not in (*CATEGORIES, OTHER):
            raise ValueError(f"has the unknown category {name}{_hint(name, [*CATEGORIES, OTHER])}")
    return tuple(names)


def _urls(value: object) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else [value]
    return tuple(check_urls([item if isinstance(item, str) else "" for item in listed], ""))


def _url(value: object) -> str:
    return _urls([value])[0]


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be true or false")
    return value


def _whole(lowest: int, highest: int) -> Callable[[object], int]:
    def read(value: object) -> int:
        if type(value) is not int or not lowest <= value <= highest:
            raise ValueError(f"must be a whole number from {lowest:,} to {highest:,}")
        return value

    return read


def _number(lowest: float, highest: float) -> Callable[[object], float]:
    def read(value: object) -> float:
        if isinstance(value, bool) or not isinstance(value, int | float) or not lowest <= value <= highest:
            raise ValueError(f"must be a number from {lowest:g} to {highest:g}")
        return float(value)

    return read


def _span(value: object) -> int:
    if (seconds := parse_span(value)) > MAX_HORIZON // 2:
        raise ValueError("must be under five years")
    return seconds


def _kind(value: object) -> LeagueKind:
    if (name := str(value).upper()) not in LeagueKind.__members__:
        raise ValueError("must be live, simulated or retrospective")
    return LeagueKind[name]


_TIMING = ("baseline_window", "unlock_delay", "expiry_delay", "grace")
_KEYS: dict[str, dict[str, Callable[[Any], Any]]] = {
    "chain": {
        "rpc": _urls,
        "chain_id": _whole(1, 2**63),
        "deployment": _path,
        "arena": lambda value: parse_address(value, ""),
        "keystore": _path,
        "max_fee_gwei": _number(1e-9, 1e6),
        "confirmations": _whole(1, 100),
    },
    "league": {
        "id": _whole(1, 2**40),
        "name": _text,
        "kind": _kind,
        "questions": _path,
        **dict.fromkeys(_TIMING, _span),
    },
    "schedule": {
        **dict.fromkeys(("every", "open_for", "min_open"), _span),
        **dict.fromkeys(("first_deadline", "last_deadline"), parse_time),
    },
    "selection": {
        **dict.fromkeys(("markets", "min_markets", "per_event", "per_category"), _whole(1, 128)),
        "min_volume": _whole(0, 10**12),
        **dict.fromkeys(("max_spread", "min_price", "max_price", "baseline_max_spread"), _number(0, 1)),
        **dict.fromkeys(("min_horizon", "max_horizon"), _span),
        **dict.fromkeys(("categories", "excluded_categories"), _categories),
        "repeat_events": _flag,
    },
    "polymarket": {"gamma_url": _url, "clob_url": _url},
    "drand": {
        "urls": _urls,
        "chain_hash": lambda value: from_hex(f"0x{str(value).removeprefix('0x')}", "", 32),
    },
    "keeper": {
        "enabled": _flag,
        "reveal_early": _flag,
        "publish_every": _span,
        "publications_per_day": _whole(1, 10**6),
    },
    "service": {"data": _path, "host": _text, "port": _whole(0, 65_535)},
    "alerts": {"webhook": _url, "min_balance": _number(0, 1e9)},
}
