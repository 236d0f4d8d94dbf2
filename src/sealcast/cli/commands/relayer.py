"""`sealcast relayer`: carries agents' signed entries to the chain."""

import argparse
import contextlib
import gc
import logging
import sys
import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.common import (
    ID,
    PORT,
    add_json,
    add_keystore,
    add_trusted_proxy,
    number,
    whole_number,
)
from sealcast.cli.options.paying import add_database, add_fees, database_of
from sealcast.cli.options.source import (
    add_archive,
    add_arena,
    add_drand,
    is_archive,
    service_config,
    source_of,
)
from sealcast.cli.options.venue import add_polymarket
from sealcast.cli.render.output import print_json, say
from sealcast.support.logs import add_logging, start_logging
from sealcast.support.service import LOOPBACK, listen, serving

if TYPE_CHECKING:
    from sealcast.relayer.limits import Limits

_log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add_arena(parser, league=False)
    parser.add_argument(
        "--league",
        dest="leagues",
        type=ID,
        action="append",
        metavar="ID",
        help="a league to pay for, where there are several; repeat it for more",
    )
    add_keystore(parser)
    add_fees(parser)
    add_database(parser, "relayer")
    parser.add_argument("--host", default=LOOPBACK, help=f"the address to listen on (default: {LOOPBACK})")
    parser.add_argument("--port", type=PORT, default=8600, help="0 is any free one (default: 8600)")
    parser.add_argument(
        "--linger",
        type=lambda text: text if text == "auto" else number(0, 60)(text),
        metavar="SECONDS|auto",
        help="how long a commit waits for others to share its transaction; auto is as long as the deadline "
        "allows, up to a minute (default: auto, or 0.1 on a local chain)",
    )
    parser.add_argument(
        "--resend-after",
        type=number(0.1, 600),
        metavar="SECONDS",
        help="how long a transaction may go unmined before it is sent again, or outbid (default: 6)",
    )
    add_drand(parser)
    add_polymarket(parser)
    add_archive(parser, may_be_missing=True)
    _add_limits(parser.add_argument_group("limits"))
    add_logging(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from sealcast.chain.keys import load_account
    from sealcast.league.parts.host import Host
    from sealcast.league.parts.relayer import relayer_part
    from sealcast.protocol.signing import address_of_key

    limits, source = _limits(arguments), source_of(arguments)
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(listen(arguments.host, arguments.port))
        key, arena = bytes(load_account(arguments.keystore).key), stack.enter_context(source).arena
        source.refuse_copy(address_of_key(key))
        config = service_config(source).changed("relayer", linger=arguments.linger)
        host = stack.enter_context(Host.apart(config, source.rpc))
        start_logging(arguments)
        if arguments.archive and not is_archive(arguments.archive):
            _log.warning(
                "waiting for the archive, which is not there yet", extra={"archive": arguments.archive}
            )
        relayer = relayer_part(
            host,
            key,
            arena.address,
            arguments.leagues or [*filter(None, [source.named_league or source.usual_league])],
            limits,
            database=database_of(arguments, "relayer"),
            archive=source.archive,
            resend_after=arguments.resend_after,
        )
        url = stack.enter_context(
            serving(stack.enter_context(relayer).app, listener, arguments.trusted_proxy)
        )
        stack.enter_context(host.alerting(None))  # It may serve several leagues.
        # Keeps the garbage collector from scanning every imported module in the middle of a burst.
        gc.freeze()
        with contextlib.suppress(KeyboardInterrupt):
            if arguments.json:
                where = {"arena": arena.address, "chain_id": arena.domain.chain_id}
                print_json({"relayer": url, "address": address_of_key(key)} | where)
            else:
                say(f"Relaying at {url} for arena {arena.address}, paying from {address_of_key(key)}")
                sys.stdout.flush()
            threading.Event().wait()
        _log.info("stopping")
    return 0


def _add_limits(group: argparse._ArgumentGroup) -> None:
    count = whole_number(0, 10**15)
    for flag, kind, metavar, meaning in (
        ("--rate", number(0.01, 1e6), "N", "requests a second from one client (default: 20)"),
        ("--daily-cap", number(0, 1e9), "POL", "the most to spend on gas in 24 hours (default: 10)"),
        ("--round-gas", count, "GAS", "the budget of each round (default: 100000000)"),
        ("--registration-gas", count, "GAS", "the budget of each day's registrations (default: 200000000)"),
        ("--returning-share", number(0, 1), "SHARE", "of each budget, for returning agents (default: 0.5)"),
        ("--new-addresses", count, "N", "taken each round, and registered each day (default: 500)"),
        ("--margin", whole_number(0, 3600), "SECONDS", "refuse commits this near a deadline (default: 10)"),
        ("--allowlist", Path, "FILE", "pay only for the addresses in this file"),
    ):
        group.add_argument(flag, type=kind, metavar=metavar, help=meaning)
    add_trusted_proxy(group)
    group.add_argument("--no-limits", action="store_true", help="apply only the limits that are given here")


def _limits(arguments: argparse.Namespace) -> "Limits":
    from sealcast.relayer.limits import NO_LIMITS, Limits, read_allowlist

    names = ("daily_cap", "round_gas", "registration_gas", "returning_share", "new_addresses", "margin")
    given = {name: getattr(arguments, name) for name in names}
    given["requests_per_second"] = arguments.rate
    given["allowlist"] = arguments.allowlist and read_allowlist(arguments.allowlist)
    usual = NO_LIMITS if arguments.no_limits else Limits()
    return replace(usual, **{name: value for name, value in given.items() if value is not None})
