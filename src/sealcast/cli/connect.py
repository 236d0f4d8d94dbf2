"""The flags that say which chain, arena and league a command works on."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options import ID
from sealcast.errors import BadInput

if TYPE_CHECKING:
    from sealcast.chain.arena import Arena
    from sealcast.chain.drand import Drand
    from sealcast.chain.rpc import Rpc
    from sealcast.protocol.types import Beacon

DEFAULT_DEPLOYMENT = Path("sealcast-deployment.json")


def add_rpc(parser: argparse.ArgumentParser) -> None:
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

    if not (urls := arguments.rpc or os.environ.get("SEALCAST_RPC", "").split()):
        raise BadInput("name a node with --rpc URL, or set SEALCAST_RPC")
    return Rpc(urls)


def open_arena(arguments: argparse.Namespace) -> "Arena":
    from sealcast.chain.arena import Arena
    from sealcast.chain.deployment import Deployment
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
