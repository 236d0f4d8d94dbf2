"""Puts a streamed reply together as the document that the endpoint would have sent whole.

There is no input or output here: bytes are fed in as they come. Nothing is validated, so reading a stream
may raise any of `apis.MALFORMED`.
"""

import codecs
from abc import ABC, abstractmethod
from io import StringIO
from typing import Any

from sealcast.support.files import parse_json

# The fields whose text comes a little at a time. Any other comes whole, though it may come again.
_GROWING = {"content", "refusal", "arguments", "reasoning", "reasoning_content", "text", "summary"}


class StreamFailed(Exception):
    """The endpoint reported an error after the status 200, or stopped before the reply's end."""


class Stream(ABC):
    """Server-sent events, each of which holds JSON."""

    def __init__(self) -> None:
        self.has_ended = False
        self._unread = bytearray()
        self._data: list[bytearray] = []

    def feed(self, piece: bytes) -> None:
        self._unread += piece
        if b"\n" not in piece:
            return
        *lines, self._unread = self._unread.split(b"\n")
        for line in lines:
            field, _, value = line.removeprefix(codecs.BOM_UTF8).partition(b":")
            if field == b"data":
                self._data.append(value)
            elif self._data and not line.strip() and not self.has_ended:
                self._read_event(b"\n".join(self._data).strip())
                self._data.clear()

    def finish(self) -> dict[str, Any]:
        self.feed(b"\n\n")  # The last event may lack its empty line.
        if (document := self._document()) is None:
            raise StreamFailed("the streamed reply stopped before its end")
        return document

    def _read_event(self, data: bytes) -> None:
        if data == b"[DONE]":
            self.has_ended = True
        elif data:
            event = parse_json(data)
            if event.get("error") or event.get("type") == "error":
                raise StreamFailed(data.decode())
            self._take(event)

    @abstractmethod
    def _take(self, event: Any) -> None: ...

    @abstractmethod
    def _document(self) -> dict[str, Any] | None:
        """None if the reply is not complete."""


class ChatStream(Stream):
    def __init__(self) -> None:
        super().__init__()
        self._message: dict[str, Any] = {}
        self._finish_reason = self._usage = None

    def _take(self, event: Any) -> None:
        self._usage = event.get("usage") or self._usage
        for choice in event.get("choices") or ():
            if not choice.get("index"):
                _add(self._message, choice.get("delta") or {})
                self._finish_reason = choice.get("finish_reason") or self._finish_reason

    def _document(self) -> dict[str, Any] | None:
        if not (self._finish_reason or (self.has_ended and self._message)):
            return None
        message = _whole(self._message)
        for call in message.get("tool_calls", ()):
            call.pop("index", None)
        return {"choices": [{"message": message, "finish_reason": self._finish_reason}], "usage": self._usage}


class ResponsesStream(Stream):
    """Each item comes whole after its pieces, so the pieces are passed over."""

    def __init__(self) -> None:
        super().__init__()
        self._items: list[Any] = []
        self._response: dict[str, Any] | None = None

    def _take(self, event: Any) -> None:
        match event.get("type"):
            case "response.output_item.done":
                self._items.append(event["item"])
            case "response.failed":
                raise StreamFailed(str(event["response"].get("error") or "the response failed"))
            case "response.completed" | "response.incomplete":
                self._response, self.has_ended = event["response"], True

    def _document(self) -> dict[str, Any] | None:
        # Some endpoints do not repeat the items at the end.
        return self._response and self._response | {"output": self._response.get("output") or self._items}


class _Items:
    """A list, such as the tool calls, whose items come in pieces that `index` tells apart."""

    def __init__(self) -> None:
        self.items: list[dict[str, Any]] = []
        self._latest: dict[int | None, dict[str, Any]] = {}

    def add(self, piece: Any) -> None:
        item = self._latest.get(index := piece.get("index"))
        if item is None or _starts_another(piece, item):
            self.items.append(item := {})
        self._latest[index] = self._latest[None] = item
        _add(item, piece)


def _starts_another(piece: Any, item: dict[str, Any]) -> bool:
    """Some endpoints give every item the same index, or none."""
    if "function" in item:
        is_named = bool((piece.get("function") or {}).get("name") and item["function"].get("name"))
        return is_named and (piece["id"] != item.get("id") if piece.get("id") else "index" not in piece)
    others = (name for name in piece if name not in _GROWING and piece[name] and item.get(name))
    return any(piece[name] != item[name] for name in others)


def _add(fields: dict[str, Any], piece: Any) -> None:
    for name, value in piece.items():
        if value is None:
            continue
        if isinstance(value, dict):
            _add(fields.setdefault(name, {}), value)
        elif isinstance(value, list) and all(isinstance(each, dict) for each in value):
            for each in value:
                fields.setdefault(name, _Items()).add(each)
        elif name in _GROWING:
            fields.setdefault(name, StringIO()).write(value)
        elif not fields.get(name):
            fields[name] = value


def _whole(value: Any) -> Any:
    if isinstance(value, StringIO):
        # An emoji's two halves may have come apart.
        return value.getvalue().encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, _Items):
        return [*map(_whole, value.items)]
    return {name: _whole(each) for name, each in value.items()} if isinstance(value, dict) else value
