"""The flags that say which chain, arena and league a command works on, and who pays for gas."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.common import ID, add_keystore, number, whole_number
from sealcast.cli.options.finding import follow_url, nodes_beside
from sealcast.errors import BadInput

if TYPE_CHECKING:
    from sealcast.chain.drand import Drand
    from sealcast.chain.logs.sources import LogSource
    from sealcast.chain.rpc import Rpc
    from sealcast.chain.sending.sender import Sender, SendPolicy
    from sealcast.contracts.arena import Arena
    from sealcast.protocol.types import Beacon

DEFAULT_DEPLOYMENT = Path("sealcast-deployment.json")
STATE_FOLDER = Path("sealcast-out")


def add_rpc(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--rpc",
        action="append",
        metavar="URL",
        help="a node; repeat it for fallbacks (default: $SEALCAST_RPC)",
    )


def add_arena(parser: argparse.ArgumentParser, *, league: bool = True) -> None:
    add_rpc(parser)
    parser.add_argument("--arena", metavar="ADDRESS", help="the arena (default: the deployment file's)")
    parser.add_argument(
        "--deployment",
        type=Path,
        metavar="FILE",
        help=f"from `sealcast deploy` (default: {DEFAULT_DEPLOYMENT})",
    )
    parser.add_argument(
        "--logs",
        action="append",
        metavar="SOURCE",
        help="for logs that the nodes have forgotten: the URL of the league's relayer, dashboard or "
        "operator, a bundle, or a cache folder; repeat it for more (default: $SEALCAST_LOGS)",
    )
    if league:
        parser.add_argument("--league", type=ID, metavar="ID", help="where there are several")


def add_drand(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--drand", action="append", metavar="URL", help="repeat it for fallbacks (default: the public ones)"
    )


def open_drand(arguments: argparse.Namespace, beacon: "Beacon") -> "Drand":
    from sealcast.chain.drand import drand_for

    return drand_for(beacon, arguments.drand or ())


def open_rpc(arguments: argparse.Namespace) -> "Rpc":
    from sealcast.chain.rpc import Rpc

    found = follow_url(arguments)
    urls = arguments.rpc or os.environ.get("SEALCAST_RPC", "").split()
    if not urls and hasattr(arguments, "deployment"):
        urls = nodes_beside(deployment_file(arguments), arguments)
    if not urls:
        raise BadInput("name a node with --rpc URL, or set SEALCAST_RPC")
    rpc = Rpc(urls)
    if found and (chain_id := rpc.chain_id()) != found.chain_id:
        raise BadInput(f"that league is on chain {found.chain_id}, but the node is on chain {chain_id}")
    rpc.log_sources += map(
        _log_source, getattr(arguments, "logs", None) or os.environ.get("SEALCAST_LOGS", "").split()
    )
    return rpc


def _log_source(place: str) -> "LogSource":
    from sealcast.chain.logs.cache import CacheFolder
    from sealcast.chain.logs.sources import LogServer
    from sealcast.history.bundle import as_log_source
    from sealcast.history.bundle_file import read_bundle

    if "://" in place:
        return LogServer(place)
    return CacheFolder(path) if (path := Path(place)).is_dir() else as_log_source(read_bundle(path), place)


def open_arena(arguments: argparse.Namespace) -> "Arena":
    from sealcast.contracts.arena import Arena
    from sealcast.contracts.deployment import Deployment
    from sealcast.protocol.primitives import parse_address

    rpc = open_rpc(arguments)
    if arguments.arena:
        address = parse_address(arguments.arena, "--arena")
    elif arguments.deployment or DEFAULT_DEPLOYMENT.exists():
        path = arguments.deployment or DEFAULT_DEPLOYMENT
        deployment = Deployment.load(path)
        if (chain_id := rpc.chain_id()) != deployment.chain_id:
            raise BadInput(f"{path} is for chain {deployment.chain_id}, but the node is on chain {chain_id}")
        address = deployment.arena
    else:
        raise BadInput("name the arena with --arena ADDRESS or --deployment FILE, or run `sealcast deploy`")
    if not rpc.code(address):
        raise BadInput(f"there is no contract at {address} on chain {rpc.chain_id()}")
    return Arena(rpc, address)


def deployment_file(arguments: argparse.Namespace) -> Path:
    path: Path = arguments.deployment or DEFAULT_DEPLOYMENT
    return path


def usual_league(arguments: argparse.Namespace, arena: "Arena") -> int | None:
    """For a command that names no league. None if the arena has only one, or if the user must choose."""
    from sealcast.league.remembered import remembered_leagues

    remembered = remembered_leagues(deployment_file(arguments), arena)
    return remembered[0] if len(remembered) == 1 else None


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
    from sealcast.chain.sending.sender import SendPolicy

    return SendPolicy(arguments.max_fee or SendPolicy().max_fee_gwei, arguments.confirmations)


@contextmanager
def open_sender(arguments: argparse.Namespace, rpc: "Rpc", command: str) -> Iterator["Sender"]:
    """Each command keeps its pending transactions in a file, so that its next run can finish them."""
    from sealcast.chain.keys import load_account
    from sealcast.chain.sending.sender import Sender
    from sealcast.cli.render.output import note
    from sealcast.support.database import open_database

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
