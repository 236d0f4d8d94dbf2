"""Searches a folder of dated documents as it stood at a cutoff, with SQLite's full-text search.

Passages are numbered in order of time, so a cutoff is a highest number. SQLite's own ranking weighs words
over the whole table, which would let later documents change the results, so the ranking is ours.
"""

import hashlib
import heapq
import json
import math
import re
import secrets
import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from sealcast.agents.forecasters.evidence import documents_in, files_in
from sealcast.errors import BadInput, SealcastError
from sealcast.support.files import cache_dir
from sealcast.support.text import shorten
from sealcast.support.times import DAY

_LAYOUT = 2  # Raise it with any change to how documents are read or indexed.
_PASSAGE = re.compile(r"\S.{0,498}(?:\s|$)|\S{1,500}", re.DOTALL)
_MOST_WORDS = 24
_KEPT_UNUSED = DAY  # an index of the folder as it was before
_NEWEST_MATCHES = 5000  # of each word, which bounds the time of a search
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE facts (counts);
    CREATE TABLE passages (id INTEGER PRIMARY KEY, known_at, date, title, source, heading, text);
    CREATE TEMP TABLE unsorted (known_at, date, title, source, heading, text);
    CREATE VIRTUAL TABLE words USING fts5(
        heading, text, content = passages, content_rowid = id,
        tokenize = 'porter unicode61 remove_diacritics 2'
    );
"""
_IN_ORDER = """
    INSERT INTO passages SELECT NULL, * FROM unsorted ORDER BY known_at, source, heading, rowid;
    CREATE INDEX by_time ON passages (known_at);
    INSERT INTO words (words) VALUES ('rebuild');
"""


@dataclass(frozen=True)
class Index:
    path: Path
    documents: int
    sealed: int  # of those documents
    undated: int  # which are never found


def index_of(folder: Path, sealed: Mapping[str, int]) -> Index:
    """It is kept in the cache, and built again when any file has changed."""
    files = files_in(folder)
    states = [
        (str(each.relative_to(folder)), (its := each.stat()).st_size, its.st_ctime_ns) for each in files
    ]
    seals = {each.stem: sealed[each.stem] for each in files if each.stem in sealed}
    fingerprint = _hash(_LAYOUT, states, seals)
    # A running replay keeps its index, whatever another one finds in the folder meanwhile.
    path = cache_dir().absolute() / "evidence" / _hash(str(folder.resolve()))[:16] / f"{fingerprint}.sqlite"
    if (counts := _counts_in(path)) is None:
        counts = _build(path, files, folder, seals)
    if not counts["documents"]:
        raise BadInput(
            f"{folder} has no dated document: give .jsonl files with title, date and content, "
            "or .txt files with a date such as 2026-03-01 in their paths"
        )
    return Index(path, counts["documents"], counts["sealed"], counts["undated"])


def search(index: Path, query: str, cutoff: int, most: int) -> list[dict[str, str]]:
    """The best passage of each of the best documents from before the cutoff. Of equals, the newest."""
    with closing(_opened(index)) as database:
        newest = "SELECT id FROM passages WHERE known_at < ? ORDER BY known_at DESC, id DESC LIMIT 1"
        [last] = database.execute(newest, (cutoff,)).fetchone() or [0]
        scores = defaultdict[int, float](float)
        for word in list(dict.fromkeys(re.findall(r"[^\W_]+", query.lower())))[:_MOST_WORDS]:
            if found := _matches(database, f'"{word}"', last):
                among = last if len(found) < _NEWEST_MATCHES else last - found[-1] + 1
                weight = math.log(1 + (among - len(found) + 0.5) / (len(found) + 0.5))
                for column in ("heading", "text"):
                    for passage in _matches(database, f'{column}: "{word}"', last):
                        scores[passage] += weight
        results: dict[tuple[str, str], dict[str, str]] = {}
        for passage in heapq.nlargest(100 * most, scores, key=lambda each: (scores[each], each)):
            row = database.execute("SELECT title, source, date, text FROM passages WHERE id = ?", (passage,))
            title, source, date, text = row.fetchone()
            fields = {"title": title, "url": source, "date": date, "text": text}
            results.setdefault((title or text, source), {name: each for name, each in fields.items() if each})
            if len(results) == most:
                break
        return list(results.values())


def _matches(database: sqlite3.Connection, pattern: str, last: int) -> list[int]:
    sql = "SELECT rowid FROM words WHERE words MATCH ? AND rowid <= ? ORDER BY rowid DESC LIMIT ?"
    return [passage for [passage] in database.execute(sql, (pattern, last, _NEWEST_MATCHES))]


def _opened(index: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{index.as_uri()}?mode=ro&immutable=1", uri=True)


def _counts_in(index: Path) -> Counter[str] | None:
    with suppress(sqlite3.Error), closing(_opened(index)) as database:
        counts = Counter[str](json.loads(database.execute("SELECT counts FROM facts").fetchone()[0]))
        index.touch()
        return counts
    return None


def _build(index: Path, files: list[Path], folder: Path, sealed: Mapping[str, int]) -> Counter[str]:
    counts, draft = Counter[str](), index.with_name(f".{secrets.token_hex(4)}")

    def passages() -> Iterator[tuple[object, ...]]:
        for each in (each for file in files for each in documents_in(file, folder, sealed, counts)):
            title, source = shorten(each.title, 500), shorten(each.source, 500)
            for text in _PASSAGE.findall(each.text) or [""]:
                yield each.known_at, shorten(each.date), title, source, f"{title} {each.query}", text.strip()

    try:
        index.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        for older in index.parent.iterdir():
            if older.stat().st_mtime < time.time() - _KEPT_UNUSED:
                older.unlink()
        with closing(sqlite3.connect(draft)) as database:
            database.executescript(_SCHEMA)
            database.executemany("INSERT INTO unsorted VALUES (?, ?, ?, ?, ?, ?)", passages())
            database.execute("INSERT INTO facts VALUES (?)", (json.dumps(counts),))
            database.executescript(_IN_ORDER)
        draft.replace(index)
    except (OSError, sqlite3.Error) as error:
        raise SealcastError(f"cannot index the evidence in {index.parent}: {error}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
    return counts


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
