"""`sealcast keeper`: the work that anybody may do for a league."""

import argparse
import logging
import threading
from contextlib import suppress

from sealcast.cli.options.common import add_json, number, seconds, whole_number
from sealcast.cli.options.paying import add_paying, open_sender
from sealcast.cli.options.source import add_arena, add_drand, service_config, source_of
from sealcast.cli.render.output import print_json, say
from sealcast.errors import SealcastError
from sealcast.support import logs
from sealcast.support.times import time_text

_log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add_arena(parser)
    add_drand(parser)
    add_paying(parser)
    parser.add_argument("--once", action="store_true", help="do what is due, then exit")
    parser.add_argument(
        "--interval",
        type=seconds(1, 86_400),
        default=15,
        metavar="SECONDS",
        help="between looks; default: 15",
    )
    parser.add_argument(
        "--reveal-early", action="store_true", help="make forecasts public once envelopes open, for more gas"
    )
    publishing = parser.add_mutually_exclusive_group()
    publishing.add_argument(
        "--publish-every",
        type=seconds(0, 365 * 86_400),
        metavar="SECONDS",
        help="the least time between two publications of one agent (default: 7d)",
    )
    publishing.add_argument("--no-publish", action="store_true", help="write nothing to ERC-8004")
    parser.add_argument(
        "--publications-per-day", type=whole_number(1, 10**6), metavar="N", help="default: 100"
    )
    parser.add_argument(
        "--daily-cap",
        type=number(0, 1e9),
        metavar="POL",
        help="the most to spend in 24 hours (default: 5, and in a price league enough for its rounds)",
    )
    logs.add_logging(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from sealcast.history.reader import LeagueReader, staleness
    from sealcast.league.by_hand import own_address
    from sealcast.league.parts.host import Host
    from sealcast.league.parts.keeper import keeper_part
    from sealcast.operator.alerts import LOG_CACHE
    from sealcast.support.service import repeating

    logs.start_logging(arguments)
    source = source_of(arguments)
    found = source.reader
    names = ("reveal_early", "publish_every", "publications_per_day", "daily_cap")
    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    config = service_config(source).changed("keeper", **given)
    source.refuse_copy(own_address(config))
    if arguments.no_publish:
        config = config.changed("keeper", publish_every=None)
    with (
        source,
        Host.apart(config, found.rpc) as host,
        open_sender(config, host.rpc, arguments.state, "keeper") as sender,
    ):
        reader = LeagueReader(host.rpc, found.arena.address, found.league_id, source.log_cache)
        keeper = keeper_part(host, reader, sender)
        if not arguments.once:
            _log.info("keeper started", extra={"league": reader.league_id, "address": sender.address})
            if arguments.json:
                print_json({"league_id": reader.league_id, "address": sender.address})
            host.alerts.watch(LOG_CACHE, reader.cache_problem)
            with (
                host.alerting(reader.league_id),
                repeating(keeper.step, arguments.interval, "keeper"),
                suppress(KeyboardInterrupt),
            ):
                threading.Event().wait()
            return 0
        sent = keeper.step()
        history = reader.refresh()
    if arguments.json:
        seen = {"block": history.block, "block_time": time_text(history.time)}
        report = {"sent": sent, "problems": keeper.problems, "held_up": keeper.held_up}
        print_json({"league_id": reader.league_id, **report, **seen})
    elif sent:
        say(f"Sent {', '.join(f'{count} {kind}' for kind, count in sent.items())}.")
    elif not keeper.held_up:
        stale = staleness(history)
        say(f"Nothing was due, but {stale}." if stale else "Nothing was due.")
    if keeper.problems:
        raise SealcastError(keeper.problems[0])
    return 0
