"""An Anvil that only this process can use, through a Unix socket in a private folder.

Anvil always opens a TCP port too, and has no password. On Linux that port gets an address to which nobody
can connect. Elsewhere Anvil reports each connection before it serves it, and is not believed after one.
"""

import json
import os
import socket
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

from sealcast.chain.rpc import RpcError, RpcUnavailable
from sealcast.errors import SealcastError
from sealcast.local.anvil import anvil_process
from sealcast.support.service import LOOPBACK, wait_until

# The loopback network's broadcast address. Linux lets a program listen there, and TCP never delivers to it.
DEAF_ADDRESS = "127.255.255.255"
REPLY_SECONDS = 60
# Logs accepted connections. Anvil adds its own chatter unless "node" is named, and ignores a filter with "=".
_LOG_FILTER = "axum::serve,node::nothing"
_ACCEPTED = b" accepted"
_LONGEST_FOLDER = 60  # A Unix socket's whole path has about 100 bytes.


class Intruded(SealcastError):
    """Somebody else has connected to this Anvil, and may have changed anything in it."""


def private_folder() -> Path:
    parent = tempfile.gettempdir()
    is_short = len(os.fsencode(parent)) <= _LONGEST_FOLDER
    return Path(tempfile.mkdtemp(prefix="sealcast-anvil-", dir=parent if is_short else "/tmp"))


@contextmanager
def private_anvil(folder: Path, flags: Sequence[str]) -> Iterator["PrivateAnvil"]:
    """It mines only when told to, with a clock that stands still. `folder` is removed with it."""
    path = folder / "anvil.ipc"
    options = ["--host", _host(), "--port", "0", "--ipc", str(path), "--no-mining", "--no-cors", *flags]
    with (
        anvil_process(folder, options, os.environ | {"RUST_LOG": _LOG_FILTER}) as (url, output),
        output,
        socket.socket(socket.AF_UNIX) as connection,
    ):
        os.set_blocking(output.fileno(), False)
        _check_that_it_reports(url, output)
        wait_until(lambda: connection.connect_ex(str(path)) == 0, "Anvil's socket")
        connection.settimeout(REPLY_SECONDS)
        with closing(connection.makefile("rb")) as replies:
            anvil = PrivateAnvil(url, connection, replies, output)
            anvil.call("anvil_setBlockTimestampInterval", 0)
            yield anvil


class PrivateAnvil:
    """For one thread at a time."""

    def __init__(self, url: str, connection: socket.socket, replies: IO[bytes], output: IO[bytes]) -> None:
        self.url, self._connection, self._replies, self._output = url, connection, replies, output
        self._is_spoilt = False

    def call(self, method: str, *params: object) -> Any:
        """Whatever it returns came about by this process's calls alone."""
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        line = json.dumps(request, ensure_ascii=False, allow_nan=False).encode() + b"\n"
        self._check_alone()
        try:
            self._connection.sendall(line)
            reply = json.loads(self._replies.readline())
        except (OSError, ValueError):
            self._connection.close()  # A late reply would be taken for the next call's.
            self._check_alone()
            raise RpcUnavailable(f"Anvil did not answer {method}") from None
        self._check_alone()
        if error := reply.get("error"):
            raise RpcError(method, error.get("code"), error["message"], error.get("data"))
        return reply["result"]

    def _check_alone(self) -> None:
        self._is_spoilt = self._is_spoilt or _ACCEPTED in (self._output.read() or b"")
        if self._is_spoilt:
            raise Intruded("another program on this machine connected to Anvil")


def _host() -> str:
    try:
        socket.create_server((DEAF_ADDRESS, 0)).close()
    except OSError:
        return LOOPBACK
    return DEAF_ADDRESS


def _check_that_it_reports(url: str, output: IO[bytes]) -> None:
    """Connects once, if that is possible, since another version of Anvil might keep quiet."""
    address = urlsplit(url)
    try:
        probe = socket.create_connection((address.hostname, address.port or 0), REPLY_SECONDS)
    except OSError:
        if address.hostname == DEAF_ADDRESS:
            return
        raise RpcUnavailable("Anvil did not answer on its port") from None
    with probe:
        probe.sendall(b"OPTIONS / HTTP/1.0\r\n\r\n")
        probe.recv(1)  # It has reported the connection by the time that it replies.
    if not (reported := (output.read() or b"").count(_ACCEPTED)):
        raise SealcastError("this Anvil does not report who connects to it: take it off PATH")
    if reported > 1:
        raise Intruded("another program on this machine connected to Anvil")
