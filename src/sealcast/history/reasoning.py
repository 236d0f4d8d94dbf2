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


def export_reasoning(history: History, holders: Sequence[Holder], folder: Path) -> Exported:
    """Writes only texts that have the hash that was sealed, and fetches none that the folder has.

    Each holder is asked for what those before it lacked, until it fails.
    """
    result, working = Exported(), [has_already := in_folder(folder), *holders]
    for past in history.rounds.values():
        openings = {agent: entry.opening for agent, entry in past.entries.items() if entry.opening}
        named = {
            agent: each.reasoning_hash for agent, each in openings.items() if each.reasoning_hash != ZERO_HASH
        }
        lacking = set(named.values())
        for holder in list(working):
            wanted = {agent: digest for agent, digest in named.items() if digest in lacking}
            texts = {}
            try:
                for text in holder(past, wanted) if wanted else ():
                    if (digest := text_hash(text)) in lacking:
                        texts[digest] = text
                        lacking.remove(digest)
                    if not lacking:
                        break
            except SealcastError as error:
                result.problems.append(str(error))
                working.remove(holder)
            for digest, text in texts.items() if holder is not has_already else ():
                write_atomically(folder / to_hex(digest), text.encode())
        missing = sum(digest in lacking for digest in named.values())
        result.found, result.missing = result.found + len(named) - missing, result.missing + missing
    return result
