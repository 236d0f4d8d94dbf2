"""A folder of dated documents: what a live run's searches found, or anybody's articles."""

import hashlib
import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sealcast.errors import BadInput
from sealcast.support.files import MEGABYTE, check_version, parse_json, write_atomically
from sealcast.support.text import encodable, shorten
from sealcast.support.times import DAY, time_text

MARK, VERSION = "sealcast_search", 1
MAX_FILES = 200_000
MAX_LINE = 8 * MEGABYTE
_SUFFIXES = (".jsonl", ".txt", ".md")
_DATES = (
    "date",
    "published",
    "published_at",
    "date_publish",
    "date_modify",
    "modified",
    "lastmod",
    "updated",
    "updated_at",
)
_DAY_IN_PATH = re.compile(r"(?<!\d)(\d{4})[-/](\d\d)[-/](\d\d)(?!\d)")
_FRONT_MATTER = re.compile(r"---\r?\n(.*?)\n---", re.DOTALL)
_HASH = re.compile(r"[0-9a-f]{64}")


class Search(NamedTuple):
    """One live search."""

    query: str
    time: int
    results: list[dict[str, str]]


class Document(NamedTuple):
    known_at: int  # when it surely existed, as it is now
    date: str
    title: str
    source: str
    text: str
    query: str = ""  # that found it live


def save_searches(folder: Path, searches: Iterable[Search]) -> str | None:
    """Writes their results as one file, and returns its SHA-256, which is also its name."""
    found = sorted((each for each in searches if each.results), key=lambda each: (each.time, each.query))
    if not found:
        return None
    lines = (
        {MARK: VERSION, "query": search.query, "retrieved_at": time_text(search.time), **result}
        for search in found
        for result in search.results
    )
    data = "".join(json.dumps(line) + "\n" for line in lines).encode()
    digest, day = hashlib.sha256(data).hexdigest(), time_text(found[-1].time)[:10]
    write_atomically(folder / day / f"{digest}.jsonl", data, private=True)
    return digest


def files_in(folder: Path) -> list[Path]:
    if not os.path.isdir(folder):  # noqa: PTH112 (it never raises)
        raise BadInput(f"the evidence {folder} is not a folder")
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in names if name.lower().endswith(_SUFFIXES) and name[0] != ".")
        found += filter(Path.is_file, paths)
        if len(found) > MAX_FILES:
            raise BadInput(f"{folder} holds more than {MAX_FILES:,} files: join them as JSON Lines")
    return sorted(found)


def documents_in(
    path: Path, folder: Path, sealed: Mapping[str, int], counts: Counter[str]
) -> Iterator[Document]:
    """Those with a date. `sealed` gives the deadline by which a league's entry sealed each file's hash."""
    try:
        if _HASH.fullmatch(path.stem):
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != path.stem:
                    raise BadInput(f"{path} has changed since it was saved: it lacks the hash that names it")
        days = ["-".join(each) for each in _DAY_IN_PATH.findall(path.relative_to(folder).as_posix())]
        for place, record in _records(path):
            if (document := _document(record, days, place)) is None:
                counts["undated"] += 1
                continue
            counts["documents"] += 1
            if path.stem in sealed:  # The seal proves no earlier time than its own.
                counts["sealed"] += 1
                document = document._replace(known_at=max(document.known_at, sealed[path.stem] - 1))
            yield document
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def _records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    is_lines = path.suffix.lower() == ".jsonl"
    with path.open("rb") as file:
        for number, data in enumerate(
            iter(lambda: (file.readline if is_lines else file.read)(MAX_LINE), b""), 1
        ):
            place = f"{path}, line {number}" if is_lines else str(path)
            if len(data) == MAX_LINE:
                raise BadInput(f"{place}: a document takes less than {MAX_LINE // MEGABYTE} MB")
            try:
                if not (text := data.decode("utf-8-sig")).strip():
                    continue
                record = parse_json(text) if is_lines else _article(path.stem, text)
            except ValueError:
                raise BadInput(f"{place}: not {'JSON in ' * is_lines}UTF-8") from None
            if not isinstance(record, dict):
                raise BadInput(f"{place}: not a JSON object")
            yield place, {name.lower(): value for name, value in record.items()}


def _article(name: str, text: str) -> dict[str, str]:
    """Its front matter may date it later than its path does."""
    head = _FRONT_MATTER.match(text)
    fields = (line.partition(":") for line in (head[1].splitlines() if head else ()))
    return {
        "title": name,
        **{key.strip(): value.strip(" \t'\"") for key, _, value in fields},
        "content": text,
    }


def _document(record: dict[str, Any], days: list[str], place: str) -> Document | None:
    def text(*names: str) -> str:
        return encodable(next((str(record[name]) for name in names if record.get(name)), ""))

    if MARK in record:
        check_version(record[MARK], VERSION, place)
        # A search engine's date says when a page first appeared, and not when it last changed.
        dates = [text("retrieved_at")]
    else:
        dates = [each for each in (*map(text, _DATES), *days) if each]
    if not dates:
        return None
    title, content = text("title", "headline"), text("content", "text", "body", "description")
    if not (title or content):
        raise BadInput(f"{place}: a document needs a title or content")
    known_at = max(_latest_time(each, place) for each in dates)
    return Document(known_at, text("date") or dates[0], title, text("url", "source"), content, text("query"))


def _latest_time(written: str, place: str) -> int:
    """A day with no time stands for its end, in UTC."""
    from sealcast.tables.dates import parse_time

    try:
        seconds = math.ceil(parse_time(written := written.strip()).timestamp())
    except ValueError as error:
        raise BadInput(f"{place}: the date {shorten(written)!r} {error}") from None
    return seconds + DAY - 1 if seconds % DAY == 0 and ":" not in written else seconds
