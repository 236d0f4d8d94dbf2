"""An agent's folder: its settings, its keystore and its saved openings. Only its owner can read them."""

import fcntl
import hashlib
import hmac
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sealcast.chain.keys import (
    KEY_VARIABLE,
    create_keystore,
    has_key_in_environment,
    keystore_address,
    load_account,
)
from sealcast.errors import BadInput
from sealcast.protocol import wire
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.signing import Domain, address_of_key, opens, text_hash
from sealcast.protocol.types import Opening, Round, SignedCommit
from sealcast.protocol.wire import Fields, Json, ServedRound
from sealcast.support.files import check_version, read_json, write_atomically

HOME_VARIABLE = "SEALCAST_HOME"
PROFILE_FORMAT, OPENING_FORMAT, VERSION = "sealcast-agent", "sealcast-opening", 1


@dataclass(frozen=True)
class Profile:
    """What `sealcast agent init` pinned."""

    domain: Domain
    league: int
    relayers: tuple[str, ...] = ()
    rpc: tuple[str, ...] = ()
    # Tells apart the runs of `sealcast dev`, which share a chain id, an arena and round ids.
    local_run: str = ""
    keystore: Path | None = None


@dataclass
class SavedEntry:
    """All that it takes to send an entry again, or to open it."""

    served: ServedRound
    opening: Opening
    reasoning: str
    commit: SignedCommit
    sealed_reasoning: bytes
    label: str = ""  # the model's name, where it enters with a key derived from the agent's
    block: int | None = None  # one at which the entry was not yet on chain
    receipts: tuple[Json, ...] = ()
    finished: bool = False  # scored, void or lost, so there is nothing more to send

    @property
    def round(self) -> Round:
        return self.served.round


class Home:
    def __init__(self, folder: Path | str | None = None) -> None:
        self.folder = Path(folder or os.environ.get(HOME_VARIABLE) or "~/.sealcast").expanduser()
        self.keystore = self.folder / "keystore.json"
        self.profile_path = self.folder / "agent.json"

    def profile(self) -> Profile | None:
        if not os.path.lexists(self.profile_path):
            return None
        fields = _read(self.profile_path, PROFILE_FORMAT)
        addresses = [fields.get(key) or [] for key in ("relayers", "rpc")]
        if not all(isinstance(urls, list) and all(isinstance(u, str) for u in urls) for urls in addresses):
            raise BadInput(f"{self.profile_path}: relayers and rpc must be lists of URLs")
        keystore = fields.text("keystore", "")
        return Profile(
            domain=Domain(fields.number("chainId"), fields.address("arena")),
            league=fields.number("leagueId"),
            relayers=tuple(addresses[0]),
            rpc=tuple(addresses[1]),
            local_run=fields.text("localRun", ""),
            keystore=Path(keystore) if keystore else None,
        )

    def save_profile(self, profile: Profile) -> None:
        document = {
            "chainId": profile.domain.chain_id,
            "arena": profile.domain.contract,
            "leagueId": profile.league,
            "relayers": profile.relayers,
            "rpc": profile.rpc,
            "localRun": profile.local_run,
            "keystore": profile.keystore and str(profile.keystore),
        }
        _write(self.profile_path, PROFILE_FORMAT, document)

    def openings(self, profile: Profile, owner: Address) -> "Openings":
        arena = f"{profile.domain.chain_id}-{profile.domain.contract}-{profile.local_run}".rstrip("-")
        return Openings(self.folder / "openings" / arena / owner)


class Openings:
    """One file an entry. Once saved, an opening is never replaced: it may be on its way to the chain."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, round_: Round, agent: Address) -> Path:
        return self.folder / f"{round_.id}-{round_.hash[:8].hex()}-{agent}.json"

    def paths(self, round_id: int | None = None) -> list[Path]:
        """Oldest round first."""
        found = self.folder.glob(f"{round_id or '[0-9]*'}-*-0x*.json")
        return sorted(found, key=lambda path: (path.name.index("-"), path.name))

    def find(self, round_: Round, agent: Address) -> SavedEntry | None:
        path = self.path(round_, agent)
        return load_entry(path) if os.path.lexists(path) else None

    def save(self, entry: SavedEntry) -> None:
        document = {
            "round": wire.round_to_json(entry.served),
            "reveal": wire.reveal_to_json(entry.round.id, entry.commit.agent, entry.opening, entry.reasoning),
            "commit": wire.commit_to_json(entry.commit, entry.sealed_reasoning),
            "label": entry.label,
            "block": entry.block,
            "receipts": entry.receipts,
            "finished": entry.finished,
        }
        _write(self.path(entry.round, entry.commit.agent), OPENING_FORMAT, document)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps two processes from each sealing a forecast for the same round."""
        try:
            for folder in reversed(self.folder.parents[:3]):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            descriptor = os.open(self.folder, os.O_RDONLY)
        except OSError as error:
            raise BadInput(f"cannot keep openings in {self.folder}: {error.strerror}") from None
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


def load_entry(path: Path) -> SavedEntry:
    fields = _read(path, OPENING_FORMAT)
    try:
        served = wire.round_from_json(fields.get("round"))
        commit = wire.commit_from_json(fields.get("commit"))
        _, _, opening = wire.reveal_from_json(fields.get("reveal"))
        reasoning = Fields(fields.get("reveal"), "the reveal").text("reasoning", "")
        sealed = Fields(fields.get("commit"), "the commit").optional_data("sealedReasoning", 1 << 20)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    if not opens(served.domain, served.round, commit.agent, commit.commitment, opening):
        raise BadInput(f"{path} is damaged: its opening does not give {to_hex(commit.commitment)}")
    receipts = fields.get("receipts")
    return SavedEntry(
        served=served,
        opening=opening,
        reasoning=reasoning if text_hash(reasoning) == opening.reasoning_hash else "",
        commit=commit,
        sealed_reasoning=sealed,
        label=fields.text("label", ""),
        block=None if fields.get("block") is None else fields.number("block"),
        receipts=tuple(receipts) if isinstance(receipts, list) else (),
        finished=fields.get("finished") is True,
    )


def _read(path: Path, kind: str) -> Fields:
    document = read_json(path)
    if not isinstance(document, dict) or document.get("format") != kind:
        raise BadInput(f"{path} is not a {kind} file")
    check_version(document.get("version"), VERSION, path)
    return Fields(document, str(path))


def _write(path: Path, kind: str, fields: dict[str, Any]) -> None:
    document = {"format": kind, "version": VERSION, **fields}
    write_atomically(path, json.dumps(document, indent=1).encode() + b"\n", private=True)


def find_keystore(home: Home, named: Path | None) -> Path | None:
    """A named keystore, else none if the environment has a key, else the one from `init`."""
    if named or has_key_in_environment():
        return named
    profile = home.profile()
    return (profile and profile.keystore) or (home.keystore if os.path.lexists(home.keystore) else None)


def load_key(keystore: Path | None) -> bytes:
    if keystore is None and not has_key_in_environment():
        raise BadInput(f"no key: run `sealcast agent init` to make a keystore, or set {KEY_VARIABLE}")
    return bytes(load_account(keystore).key)


def initialise(home: Home, profile: Profile, named: Path | None) -> tuple[Address, Path | None]:
    """Pins the profile. It makes a keystore only if there is no key yet, so it can be run again."""
    keystore = find_keystore(home, named)
    if keystore is None and not has_key_in_environment():
        create_keystore(keystore := home.keystore)
    address = (keystore and keystore_address(keystore)) or address_of_key(load_key(keystore))
    earlier = home.profile() or profile
    home.save_profile(replace(profile, keystore=named.resolve() if named else earlier.keystore))
    return address, keystore


def model_key(key: bytes, name: str) -> bytes:
    """Each model of a config file enters under its own address, and one keystore holds them all."""
    return hmac.digest(key, b"sealcast-model-1:" + name.encode(), hashlib.sha256)
