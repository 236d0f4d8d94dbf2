"""The flags that say which key pays for gas, how much, and where its transactions are kept."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.common import add_keystore, number, whole_number
from sealcast.errors import BadInput

if TYPE_CHECKING:
    from sealcast.chain.rpc import Rpc
    from sealcast.chain.sending.sender import Sender
    from sealcast.league.config import LeagueConfig

STATE_FOLDER = Path("sealcast-out")


def add_fees(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--max-fee",
        type=number(1e-9, 1e6),
        metavar="GWEI",
        help="the most to pay for a unit of gas (default: 1000)",
    )
    parser.add_argument(
        "--confirmations",
        type=whole_number(1, 100),
        metavar="N",
        help="blocks until a transaction counts as final (default: 5, or 1 on a local chain)",
    )


def add_paying(parser: argparse.ArgumentParser) -> None:
    add_keystore(parser)
    add_fees(parser)
    parser.add_argument(
        "--state",
        type=Path,
        metavar="FILE",
        help=f"where transactions are kept until they are final (default: in {STATE_FOLDER}/)",
    )


def add_database(parser: argparse.ArgumentParser, part: str) -> None:
    parser.add_argument(
        "--database",
        metavar="FILE_OR_URL",
        help="an SQLite file, or a postgresql:// URL "
        f"(default: $SEALCAST_DATABASE, else {STATE_FOLDER}/{part}.sqlite)",
    )


def database_of(arguments: argparse.Namespace, part: str) -> Path | str:
    from sealcast.league.members import database_for

    return arguments.database or database_for(STATE_FOLDER, part)


@contextmanager
def open_sender(config: "LeagueConfig", rpc: "Rpc", state: Path | None, command: str) -> Iterator["Sender"]:
    """Each command keeps its pending transactions in a file, so that its next run can finish them."""
    from sealcast.chain.keys import load_account
    from sealcast.chain.sending.sender import Sender
    from sealcast.cli.render.output import note
    from sealcast.support.database import open_database

    key, policy = bytes(load_account(config.chain.keystore).key), config.chain.policy
    path = state or STATE_FOLDER / f"{command}-transactions.sqlite"
    with open_database(path) as store:
        sender = Sender(rpc, key, store, policy)
        if store.hold(sender.role):
            yield sender
            return
    if state:
        raise BadInput(f"another process is sending from {sender.address} with {path}")
    note(f"another process is sending from {sender.address} with {path}, so this one keeps no state")
    with Sender(rpc, key, None, policy) as sender:
        yield sender
