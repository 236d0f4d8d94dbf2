"""Bounded reads and atomic writes, with errors that name the file."""

import codecs
import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from sealcast.errors import BadInput

MEGABYTE = 1 << 20
MAX_JSON_DEPTH = 200  # set by pydantic's parser
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")


def cache_dir() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("SEALCAST_CACHE") or user_cache_path("sealcast"))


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
    """For JSON from outside. `options` are those of `json.loads`.

    Raises `json.JSONDecodeError`, or a plain `ValueError` for deep nesting. pydantic's parser always reads
    first, because it limits nesting: eth-account raises the recursion limit so far that Python's would crash.
    """
    from pydantic_core import from_json

    data = source.encode(errors="replace") if isinstance(source, str) else source
    data = data.removeprefix(codecs.BOM_UTF8)
    # pydantic refuses half a surrogate pair, which is what a service sends when it cuts an emoji in two.
    checked, surrogates = _SURROGATE_ESCAPE.subn(rb"\\u00", data)
    try:
        document = from_json(checked)
    except ValueError as error:
        raise _json_error(str(error)) from None
    if not options and not surrogates:
        return document
    del document  # A bundle is too large to hold twice.
    return json.loads(data.decode(), **options)


def _json_error(message: str) -> ValueError:
    cause, _, place = message.partition(" at line ")
    if cause.startswith("recursion limit"):
        return ValueError(f"nested more than {MAX_JSON_DEPTH} deep")
    if cause.startswith("number out of range"):
        cause = "a number is past the limit of 4,300 digits"
    error = json.JSONDecodeError(cause, "", 0)
    error.args = (message,)
    error.lineno, error.colno = map(int, place.split(" column "))
    return error


def read_json(path: Path, limit: int = 16 * MEGABYTE) -> Any:
    text = read_text(path, limit)
    try:
        return parse_json(text)
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}, line {error.lineno}: not JSON, or cut short ({error.msg})") from None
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
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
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
