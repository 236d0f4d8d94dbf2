"""Decodes the ABI data of a log, accepting only the one layout that Solidity writes.

eth-abi follows any offset, so a small log whose markets all point at one long text could fill the memory.
It is also some ten times slower than this.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

WORD = 32


@dataclass(frozen=True, slots=True)
class _Shape:
    # From the data and a value's start, to the value and its end.
    read: Callable[[bytes, int], tuple[Any, int]]
    size: int | None  # None if it varies, in which case the value stands behind an offset


def data_decoder(parameters: Sequence[dict[str, Any]]) -> Callable[[bytes], tuple[Any, ...]]:
    """The decoder raises `ValueError`. Strings come back as bytes, and addresses as lower-case hex."""
    shape = _tuple([_shape(parameter["type"], parameter) for parameter in parameters])

    def decode(data: bytes) -> tuple[Any, ...]:
        values, end = shape.read(data, 0)
        # Reading past the end gives zeros, but positions only grow, so this one check covers every read.
        if end != len(data):
            raise ValueError("the data has the wrong length")
        return tuple(values)

    return decode


def _shape(kind: str, parameter: dict[str, Any]) -> _Shape:
    if kind.endswith("]"):
        item_kind, _, length = kind[:-1].rpartition("[")
        item = _shape(item_kind, parameter)
        return _tuple([item] * int(length)) if length else _list(item)
    if kind == "tuple":
        return _tuple([_shape(part["type"], part) for part in parameter["components"]])
    if kind.startswith("uint"):
        return _number(int(kind.removeprefix("uint")))
    return {
        "bytes": _Shape(_read_bytes, None),
        "string": _Shape(_read_bytes, None),
        "bytes32": _Shape(lambda data, start: (data[start : start + WORD], start + WORD), WORD),
        "address": _Shape(_read_address, WORD),
    }[kind]


def _number(bits: int) -> _Shape:
    def read(data: bytes, start: int) -> tuple[int, int]:
        end = start + WORD
        if (value := int.from_bytes(data[start:end])) >> bits:
            raise ValueError("a number is too large for its type")
        return value, end

    return _Shape(read, WORD)


def _read_address(data: bytes, start: int) -> tuple[str, int]:
    if any(data[start : start + 12]):
        raise ValueError("an address is too long")
    return "0x" + data[start + 12 : start + WORD].hex(), start + WORD


def _read_bytes(data: bytes, start: int) -> tuple[bytes, int]:
    first = start + WORD
    last = first + int.from_bytes(data[start:first])
    end = last + -last % WORD
    if end > len(data) or any(data[last:end]):
        raise ValueError("bytes are cut short or badly padded")
    return data[first:last], end


def _list(item: _Shape) -> _Shape:
    def read(data: bytes, start: int) -> tuple[tuple[Any, ...], int]:
        length = int.from_bytes(data[start : start + WORD])
        if start + WORD + length * WORD > len(data):
            raise ValueError("a list is longer than the data")
        return _read_parts([item] * length, length * (item.size or WORD), data, start + WORD)

    return _Shape(read, None)


def _tuple(parts: list[_Shape]) -> _Shape:
    head_size = sum(part.size or WORD for part in parts)
    size = head_size if all(part.size for part in parts) else None
    return _Shape(lambda data, start: _read_parts(parts, head_size, data, start), size)


def _read_parts(parts: list[_Shape], head_size: int, data: bytes, start: int) -> tuple[tuple[Any, ...], int]:
    values, head, tail = [], start, start + head_size
    for part in parts:
        if part.size:
            value, head = part.read(data, head)
        else:
            if int.from_bytes(data[head : head + WORD]) != tail - start:
                raise ValueError("an offset does not point at the next value")
            value, tail = part.read(data, tail)
            head += WORD
        values.append(value)
    return tuple(values), tail
