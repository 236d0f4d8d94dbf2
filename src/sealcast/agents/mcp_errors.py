"""Turns Sealcast's errors into those that an assistant is shown."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from mcp.server.mcpserver.exceptions import ToolError

from sealcast.errors import SealcastError

T = TypeVar("T")


@contextmanager
def connected(connect: Callable[[], AbstractContextManager[T]]) -> Iterator[T]:
    try:
        with connect() as connection:
            yield connection
    except SealcastError as error:
        raise ToolError(str(error)) from None
