"""Agents' opened reasoning, which is off chain: its pages in a league's archive, and its export.

A bundle holds only the hash of each text, so the texts travel in a folder beside it, named by their hashes.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sealcast.errors import BadInput, SealcastError
from sealcast.history.model import History, RoundHistory
from sealcast.protocol.envelope import MAX_REASONING
from sealcast.protocol.primitives import ZERO_HASH, Address, to_hex
from sealcast.protocol.signing import text_hash
from sealcast.support.files import check_version, parse_json, read_bytes, write_atomically
from sealcast.support.models import Model
from sealcast.venues.archive import REASONING_SHELF, Archive

FOLDER = "reasoning"
TEXTS_PER_PAGE = 100  # so that even the longest stay under the archive's limit on a file

# The hashes of one round's texts that are still wanted, by agent.
Wanted = Mapping[Address, bytes]
# Offers texts that may be among those. It is not trusted.
Holder = Callable[[RoundHistory, Wanted], Iterable[str]]


class Page(Model):
    """Some of a round's texts. A round's pages are numbered from 0, and none changes once it is written."""

    format: Literal["sealcast-reasoning"] = "sealcast-reasoning"
    version: int = 1
    texts: dict[Address, str]


def page_key(past: RoundHistory, number: int) -> bytes:
    return hashlib.sha256(past.round.hash + number.to_bytes(4)).digest()


def pages_of(archive: Archive, past: RoundHistory) -> Iterator[Mapping[Address, str]]:
    """A damaged page reads as empty."""
    number = 0
    while (data := archive.read(REASONING_SHELF, page_key(past, number))) is not None:
        try:
            page = Page.model_validate(parse_json(data))
        except ValueError:
            page = Page(texts={})
        check_version(page.version, 1, "the archive's reasoning")
        yield page.texts
        number += 1


def add_page(archive: Archive, past: RoundHistory, number: int, texts: Mapping[Address, str]) -> None:
    archive.save_reasoning(page_key(past, number), Page(texts=dict(texts)).model_dump_json().encode())


def in_archive(archive: Archive) -> Holder:
    def offer(past: RoundHistory, wanted: Wanted) -> Iterator[str]:
        # Each page holds an entry's text, so a server that has pages without end is not followed.
        for _, texts in zip(past.entries, pages_of(archive, past), strict=False):
            yield from (text for agent, text in texts.items() if agent in wanted)

    return offer


def in_folder(folder: Path) -> Holder:
    def offer(past: RoundHistory, wanted: Wanted) -> Iterator[str]:
        for digest in set(wanted.values()):
            with suppress(BadInput):
                yield read_bytes(folder / to_hex(digest), MAX_REASONING).decode(errors="replace")

    return offer


def at_relayer(ask: Callable[[int, Address], str | None]) -> Holder:
    return lambda past, wanted: filter(None, (ask(past.round.id, agent) for agent in wanted))


@dataclass
class Exported:
    """Counts of entries whose opening is on chain and names a text."""

    found: int = 0
    missing: int = 0
    problems: list[str] = field(default_factory=list)


class Finder:
    """Asks each holder for what those before it lacked, until it fails."""

    def __init__(self, holders: Sequence[Holder]) -> None:
        self.problems: list[str] = []
        self._working = list(holders)

    def texts_of(self, past: RoundHistory, agents: Iterable[Address]) -> dict[Address, str]:
        """Only texts that have the hash that was sealed."""
        named, texts = _sealed_hashes(past, agents), dict[bytes, str]()
        lacking = set(named.values())
        for holder in list(self._working):
            wanted = {agent: digest for agent, digest in named.items() if digest in lacking}
            try:
                for text in holder(past, wanted) if wanted else ():
                    if (digest := text_hash(text)) in lacking:
                        texts[digest] = text
                        lacking.remove(digest)
                    if not lacking:
                        break
            except SealcastError as error:
                self.problems.append(str(error))
                self._working.remove(holder)
        return {agent: texts[digest] for agent, digest in named.items() if digest in texts}


def export_reasoning(history: History, holders: Sequence[Holder], folder: Path) -> Exported:
    """Fetches no text that the folder has."""
    here, elsewhere = Finder([in_folder(folder)]), Finder(holders)
    result = Exported(problems=elsewhere.problems)
    for past in history.rounds.values():
        named = _sealed_hashes(past, past.entries)
        kept = here.texts_of(past, named)
        fetched = elsewhere.texts_of(past, [agent for agent in named if agent not in kept])
        for digest, text in {named[agent]: text for agent, text in fetched.items()}.items():
            write_atomically(folder / to_hex(digest), text.encode())
        result.found += len(kept) + len(fetched)
        result.missing += len(named) - len(kept) - len(fetched)
    return result


def _sealed_hashes(past: RoundHistory, agents: Iterable[Address]) -> dict[Address, bytes]:
    openings = ((agent, past.entries[agent].opening) for agent in agents)
    return {
        agent: each.reasoning_hash for agent, each in openings if each and each.reasoning_hash != ZERO_HASH
    }
