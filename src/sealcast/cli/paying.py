"""The flags of every command that pays for gas."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options import add_keystore, number, whole_number
from sealcast.errors import BadInput

if TYPE_CHECKING:
    from sealcast.chain.rpc import Rpc
    from sealcast.chain.sender import Sender, SendPolicy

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


def send_policy(arguments: argparse.Namespace) -> "SendPolicy":
    from sealcast.chain.sender import SendPolicy

    return SendPolicy(arguments.max_fee or SendPolicy().max_fee_gwei, arguments.confirmations)


@contextmanager
def open_sender(arguments: argparse.Namespace, rpc: "Rpc", command: str) -> Iterator["Sender"]:
    """What an earlier run of the command left unfinished is carried on with the next transaction."""
    from sealcast.chain.database import open_database
    from sealcast.chain.sender import Sender
    from sealcast.cli.output import note
    from sealcast.keys import load_account

    key, policy = bytes(load_account(arguments.keystore).key), send_policy(arguments)
    path = arguments.state or STATE_FOLDER / f"{command}-transactions.sqlite"
    with open_database(path) as store:
        sender = Sender(rpc, key, store, policy)
        if store.hold(sender.role):
            yield sender
            return
    if arguments.state:
        raise BadInput(f"another process is sending from {sender.address} with {path}")
    note(f"another process is sending from {sender.address} with {path}, so this one keeps no state")
    with Sender(rpc, key, None, policy) as sender:
        yield sender
