"""Gets at a bundle's JSON text, and tells a bundle from a table. It imports little, since `score` asks."""

import gzip
import io
import re
import zlib
from contextlib import suppress
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.support.files import MEGABYTE, read_bytes

FORMAT = "sealcast-bundle"
MAX_BYTES = 512 * MEGABYTE  # some four million predictions
MAX_EXPANSION = 100  # real bundles shrink 2 to 15 times

_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_PIECE = 4096
_PEEK = 4096  # how much of a file's start is searched for the opening brace
_FORMAT_MARK = re.compile(rb'"format"\s*:\s*"%s"' % FORMAT.encode())


def is_bundle(path: Path) -> bool:
    """Tells a bundle from a table by content, in any form that `read_bundle` accepts. A pipe is not read."""
    start = b""
    with suppress(OSError, EOFError, zlib.error):
        if path.is_file():
            with path.open("rb") as file:
                is_gzip = file.read(2) == _GZIP_MAGIC
            with gzip.open(path) if is_gzip else path.open("rb") as content:
                start = content.read(_PEEK)
    start = _as_utf8(start)
    # The keys may be in any order, so the mark need not be at the start.
    return opens_object(start) and bool(_FORMAT_MARK.search(start) or _FORMAT_MARK.search(unpacked(path)))


def unpacked(path: Path) -> bytes:
    data = read_bytes(path, MAX_BYTES)
    return _as_utf8(_gunzip(data, path) if data.startswith(_GZIP_MAGIC) else data)


def _as_utf8(data: bytes) -> bytes:
    is_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return data.decode("utf-16", errors="replace").encode() if is_utf16 else data


def opens_object(data: bytes) -> bool:
    return data[:_PEEK].removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{")


def _gunzip(data: bytes, path: Path) -> bytes:
    """A piece at a time, so that a file that expands hugely is refused early."""
    stream, text = zlib.decompressobj(16 + zlib.MAX_WBITS), io.BytesIO()
    for end in range(_GZIP_PIECE, len(data) + _GZIP_PIECE, _GZIP_PIECE):
        try:
            text.write(stream.decompress(data[end - _GZIP_PIECE : end]))
        except zlib.error:
            raise BadInput(f"{path} is a damaged gzip file") from None
        if text.tell() > min(MAX_BYTES, MEGABYTE + MAX_EXPANSION * end):
            limits = f"{MAX_EXPANSION} times its size or {MAX_BYTES // MEGABYTE} MB"
            raise BadInput(f"{path} expands past the limit of {limits}")
        if stream.unused_data:
            raise BadInput(f"{path} is a gzip file with something after its end")
    if not stream.eof:
        raise BadInput(f"{path} is a gzip file that is cut short")
    return text.getvalue()
