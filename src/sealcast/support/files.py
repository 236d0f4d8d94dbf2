"""Bounded reads and atomic writes, with errors that name the file."""

import codecs
import itertools
import json
import os
import secrets
import tomllib
from pathlib import Path
from typing import Any

from sealcast.errors import BadInput

MEGABYTE = 1 << 20
MAX_JSON_DEPTH = 64
_NOT_STRUCTURE = bytes(byte for byte in range(256) if byte not in b'"[]{}')


def cache_dir() -> Path:
    if chosen := os.environ.get("SEALCAST_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sealcast"


def log_cache_dir() -> Path:
    return cache_dir() / "logs"


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            too_large = size > limit
            data = b"" if too_large else file.read(size or limit + 1)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    if too_large or len(data) > limit:
        raise BadInput(f"{path} is larger than the limit of {limit / MEGABYTE:g} MB")
    return data


def read_text(path: Path, limit: int) -> str:
    """UTF-8, or UTF-16 with the byte-order mark that Windows writes."""
    data = read_bytes(path, limit)
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8 text (see byte {error.start})") from None


def parse_json(source: str | bytes, **options: Any) -> Any:
    """`json.loads` for text from outside. Raises `ValueError`.

    Depth is checked first: eth-account raises the recursion limit so far that the parser would crash instead.
    """
    data = source.encode(errors="replace") if isinstance(source, str) else source
    if data.count(b"[") + data.count(b"{") > MAX_JSON_DEPTH:
        marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
        brackets = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
        depths = itertools.accumulate(1 if bracket in b"[{" else -1 for bracket in brackets)
        if any(depth > MAX_JSON_DEPTH for depth in depths):
            raise ValueError(f"nested more than {MAX_JSON_DEPTH} deep")
    return json.loads(source if isinstance(source, str) else source.decode("utf-8-sig"), **options)


def read_json(path: Path, limit: int = 16 * MEGABYTE) -> Any:
    text = read_text(path, limit)
    try:
        return parse_json(text)
    except json.JSONDecodeError as error:
        raise BadInput(
            f"{path}, line {error.lineno}: not JSON, or cut short ({error.msg.removesuffix(' at')})"
        ) from None
    except ValueError as error:
        raise BadInput(f"{path}: the JSON is past a limit: {error}") from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MEGABYTE)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise BadInput(f"{path}: not TOML: {error}") from None
    except RecursionError:
        raise BadInput(f"{path}: the TOML is nested too deeply") from None


def check_version(found: object, known: int, what: object) -> None:
    if type(found) is not int or found != known:
        advice = "; upgrade Sealcast" if type(found) is int and found > known else ""
        raise BadInput(f"{what} is not of version {known}, the one that this release reads{advice}")


def write_atomically(path: Path, data: bytes, *, private: bool = False) -> None:
    """After a crash the file holds the old bytes or the new, never a part."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700 if private else 0o777)
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
