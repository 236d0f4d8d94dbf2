"""A bundle's bytes: one JSON document with a log on each line, gzipped if its name ends in .gz."""

import gzip
import io
import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sealcast.chain.logs.log import MAX_BLOCK, Log
from sealcast.errors import BadInput, SealcastError
from sealcast.history.annex import Annex
from sealcast.history.bundle import REPORT_WORDS, VERSION, Anchor, Bundle, annex_json, source_json
from sealcast.history.bundle_text import FORMAT, MAX_BYTES, opens_object, unpacked
from sealcast.protocol.attestation import canonical_json
from sealcast.protocol.primitives import ZERO_ADDRESS, parse_address, to_hex
from sealcast.protocol.signing import Domain
from sealcast.support.files import MEGABYTE, parse_json, write_atomically
from sealcast.support.text import shorten

# Real bundles spend over 30 bytes on a value. A file of tiny ones would swell many times over in memory.
LEAST_BYTES_PER_VALUE = 24

_ALL_BUT_MARKS = bytes(byte for byte in range(256) if byte not in b",[{:")
_HEAD = {"format", "version", "chain_id", "arena", "league", "anchor", "rules", "hashes", "results"}
_LOG_FIELDS = {"block", "transaction", "topics", "data"}
_DOCUMENT_NAME = re.compile(r"([a-z-]{1,32})/0x([0-9a-f]{64})")
_REPORTED = {word: status for status, word in REPORT_WORDS.items()}
_SIGNATURE = re.compile(r"0x[0-9a-f]{128}1[bc]")


def write_bundle(bundle: Bundle, path: Path) -> None:
    data = bundle_bytes(bundle)
    if len(data) > MAX_BYTES:
        raise SealcastError(
            f"the bundle would be past the limit of {MAX_BYTES // MEGABYTE} MB, so unreadable"
        )
    write_atomically(path, gzip.compress(data, 6, mtime=0) if path.suffix == ".gz" else data)


def bundle_bytes(bundle: Bundle) -> bytes:
    buffer = io.BytesIO()
    buffer.writelines(_pieces(bundle))
    return buffer.getvalue()


def read_bundle(path: Path) -> Bundle:
    """Raises `BadInput`. Spacing and key order may vary, but each value must be spelled as it is written."""
    data, colons = _read_plain(path)
    try:
        document = parse_json(data)
        # Each key has one colon. The slower parser, which can see a repeated key, runs only if some are over.
        if colons != _key_count(document):
            del document
            document = parse_json(data, object_pairs_hook=_object)
        del data
        return _bundle(document)
    except json.JSONDecodeError as error:
        raise BadInput(
            f"{path}, line {error.lineno}: not a bundle, or one that is cut short or damaged ({error.msg})"
        ) from None
    except ValueError as error:
        raise BadInput(f"{path}: {shorten(str(error), 200)}") from None


def _pieces(bundle: Bundle) -> Iterator[bytes]:
    head = {
        "format": FORMAT,
        "version": bundle.version,
        **source_json(bundle.domain, bundle.league_id, bundle.anchor),
        "rules": bundle.rules,
        "hashes": bundle.hashes,
        **({"signature": bundle.signature} if bundle.signature else {}),
        "results": bundle.results,
        **({"annex": annex_json(bundle.annex)} if bundle.annex_hash else {}),
    }
    yield b"{"
    for name, value in head.items():
        yield b'"%s":%s,\n' % (name.encode(), canonical_json(value))
    for start, logs in ((b'"logs":[', bundle.logs), (b'],\n"publisher_logs":[', bundle.publisher_logs)):
        yield start
        for place, log in enumerate(logs):
            fields = {"block": log.block, "transaction": to_hex(log.tx_hash), "data": to_hex(log.data)}
            topics = [to_hex(log.signature), to_hex(log.subject)]
            yield (b",\n" if place else b"\n") + canonical_json(fields | {"topics": topics})
    yield b"]}\n"


def _read_plain(path: Path) -> tuple[bytes, int]:
    """The JSON text, and how many colons it holds."""
    data = unpacked(path)
    if not opens_object(data):
        raise BadInput(
            f"{path} is not a bundle; `sealcast export` writes one. "
            "A table of forecasts has no logs to check, and `sealcast score` reads it"
        )
    marks = data.translate(None, _ALL_BUT_MARKS)
    colons = marks.count(b":")
    if len(marks) - colons > 10_000 + len(data) // LEAST_BYTES_PER_VALUE:
        raise BadInput(
            f"{path} is not a bundle: it is nested too deeply, or has too many values for its size"
        )
    return data, colons


def _key_count(value: Any) -> int:
    if isinstance(value, dict):
        return len(value) + sum(map(_key_count, value.values()))
    return sum(map(_key_count, value)) if isinstance(value, list) else 0


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) != len(pairs):
        raise BadInput("an object has the same key twice")
    return fields


def _log(fields: dict[str, Any]) -> Log:
    block = _number(fields["block"], "a log's block", MAX_BLOCK)
    place, topics = f"a log of block {block}", fields["topics"]
    if not isinstance(topics, list) or len(topics) != 2:
        raise BadInput(f"{place} must have two topics")
    signature, subject = (_hex(topic, f"a topic of {place}", 32) for topic in topics)
    transaction = _hex(fields["transaction"], f"the transaction of {place}", 32)
    # A bundle stores neither a log's address nor its index, and a replay needs neither.
    return Log(
        ZERO_ADDRESS, signature, subject, _hex(fields["data"], f"the data of {place}"), block, 0, transaction
    )


def _bundle(document: Any) -> Bundle:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise BadInput("not a bundle; `sealcast export` writes one")
    if (version := _number(document.get("version"), "the version", 2**32)) not in (1, VERSION):
        raise BadInput(f"the bundle is of version {version}, and this release reads versions 1 and {VERSION}")
    added = {"annex"} if version > 1 else set()
    _fields(
        document, "the bundle", _HEAD | {"logs", "publisher_logs"} | added | (document.keys() & {"signature"})
    )
    anchor = _fields(document["anchor"], "the anchor", {"block", "hash", "time"})
    hashes = _fields(document["hashes"], "hashes", {"inputs", "results"} | added)
    return Bundle(
        domain=Domain(
            _number(document["chain_id"], "chain_id", 2**256 - 1), _address(document["arena"], "arena")
        ),
        league_id=_number(document["league"], "league", 2**40),
        anchor=Anchor(
            _number(anchor["block"], "the anchor's block", MAX_BLOCK),
            _hex(anchor["hash"], "the anchor's hash", 32),
            _number(anchor["time"], "the anchor's time", 2**64),
        ),
        rules=to_hex(_hex(document["rules"], "rules", 32)),
        inputs_hash=to_hex(_hex(hashes["inputs"], "the hash of the inputs", 32)),
        results_hash=to_hex(_hex(hashes["results"], "the hash of the results", 32)),
        results=_results(document["results"]),
        logs=_logs(document["logs"], "logs"),
        publisher_logs=_logs(document["publisher_logs"], "publisher_logs"),
        signature=_signature(document["signature"]) if "signature" in document else None,
        annex=_annex(document["annex"]) if added else Annex(),
        annex_hash=to_hex(_hex(hashes["annex"], "the hash of the annex", 32)) if added else None,
    )


def _annex(value: Any) -> Annex:
    annex, statuses = _fields(value, "the annex", {"reports", "documents"}), {}
    for name, table in annex.items():
        if not isinstance(table, dict) or not all(isinstance(each, str) for each in table.values()):
            raise BadInput(f"the annex's {name} must be an object of texts")
    for market, word in annex["reports"].items():
        if word not in _REPORTED:
            raise BadInput(f"a report must be one of {', '.join(_REPORTED)}")
        statuses[_hex(market, "a report's market", 32)] = _REPORTED[word]
    return Annex(statuses, dict(map(_document, annex["documents"].items())))


def _document(item: tuple[str, str]) -> tuple[tuple[str, bytes], bytes]:
    name, text = item
    if not (place := _DOCUMENT_NAME.fullmatch(name)):
        raise BadInput(f"the annex's {shorten(name)!r} is not a shelf and a key of 32 bytes")
    with suppress(ValueError):
        if b64encode(data := b64decode(text)).decode() == text:
            return (place[1], bytes.fromhex(place[2])), data
    raise BadInput(f"the annex's {name} is not base64")


def _results(value: Any) -> dict[str, Any]:
    results = _fields(value, "results", {"records", "rounds"})
    for name, rows in results.items():
        if not isinstance(rows, dict) or not all(isinstance(row, dict) for row in rows.values()):
            raise BadInput(f"the results' {name} must be an object of objects")
        if not all(type(cell) in (int, str) for row in rows.values() for cell in row.values()):
            raise BadInput(f"the results' {name} may hold only whole numbers and words")
    return results


def _logs(value: Any, what: str) -> list[Log]:
    if not isinstance(value, list):
        raise BadInput(f"{what} must be a list")
    for place, fields in enumerate(value):
        if not isinstance(fields, dict) or fields.keys() != _LOG_FIELDS:
            raise BadInput(f"item {place + 1} of {what} must have exactly {', '.join(sorted(_LOG_FIELDS))}")
        value[place] = _log(fields)  # In place, so that its hex is freed at once.
    return value


def _signature(value: Any) -> dict[str, str]:
    fields = _fields(value, "the signature", {"signer", "signature"})
    _address(fields["signer"], "the signer")
    if not (isinstance(fields["signature"], str) and _SIGNATURE.fullmatch(fields["signature"])):
        raise BadInput("the signature must be 65 bytes of lower-case hex that end in 1b or 1c")
    return fields


def _fields(value: Any, what: str, names: set[str]) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadInput(f"{what} must be an object")
    if missing := names - value.keys():
        raise BadInput(f"{what} lacks {min(missing)}")
    if unknown := value.keys() - names:
        raise BadInput(f"{what} has the unknown key {shorten(min(unknown))!r}")
    return value


def _number(value: Any, what: str, highest: int) -> int:
    if type(value) is not int or not 0 <= value <= highest:
        raise BadInput(f"{what} must be a whole number from 0 to {highest:,}")
    return value


def _address(value: Any, what: str) -> str:
    if (address := parse_address(value, what)) != value:
        raise BadInput(f"{what} must be written {address}")
    return address


def _hex(value: Any, what: str, size: int | None = None) -> bytes:
    try:
        data = bytes.fromhex(value[2:])
        if to_hex(data) == value and size in (None, len(data)):
            return data
    except (TypeError, ValueError, KeyError):
        pass
    raise BadInput(f"{what} must be 0x and {f'{size} bytes' if size else 'whole bytes'} of lower-case hex")
