"""`sealcast operator`: runs a league unattended."""

import argparse
import logging
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.commands.owner import add_key_actions
from sealcast.cli.options.common import PORT, add_actions, number
from sealcast.cli.options.operating import (
    add_config,
    add_questions,
    check_questions,
    configured_source,
    refuse_price_league,
)
from sealcast.cli.options.paying import add_paying
from sealcast.cli.render.output import print_json, say
from sealcast.errors import BadInput
from sealcast.support.logs import add_logging, start_logging

if TYPE_CHECKING:
    from sealcast.operator.daemon import Operator

_INTERVAL = 5

_log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    action = add_actions(parser)
    running = action("run", _run, "open rounds, post baselines and do the keeper's work, until stopped")
    add_config(running, positional=True)
    add_questions(running)
    running.add_argument(
        "--once", action="store_true", help="do what is due now, then exit: 1 if anything failed"
    )
    running.add_argument("--port", type=PORT, help="of the archive and metrics (default: the config's)")
    running.add_argument(
        "--interval",
        type=number(0.01, 20),
        metavar="SECONDS",
        help="between looks at the chain (default: 5 near a deadline, and otherwise 30)",
    )
    add_paying(running)
    add_logging(running)

    key = action("key", _key, "make an encrypted keystore, and show the address to fund")
    key.add_argument("keystore", type=Path, metavar="FILE")
    add_key_actions(action)


def run(arguments: argparse.Namespace) -> int:
    code: int = arguments.action(arguments)
    return code


def _key(arguments: argparse.Namespace) -> int:
    from sealcast.chain.keys import create_keystore

    address = create_keystore(arguments.keystore).address
    if arguments.json:
        print_json({"address": address, "keystore": str(arguments.keystore)})
    else:
        say(f"Wrote {arguments.keystore}. Back it up, and fund {address}.")
    return 0


def _run(arguments: argparse.Namespace) -> int:
    from sealcast.league.by_hand import own_address, released_arena
    from sealcast.league.parts.host import Host
    from sealcast.league.parts.operator import operator_part
    from sealcast.operator.service import operator_app, running_duties
    from sealcast.support.service import listen, serving

    source = configured_source(arguments)
    if source.config_file is None:
        raise BadInput("name the league's config file: `sealcast operator run league.toml`")
    if (config := source.config).prices.feeds:
        refuse_price_league()
    source.refuse_copy(own_address(config))
    start_logging(arguments)
    with suppress(BadInput):  # The operator judges whether a slip in the file may stop it.
        check_questions(config)
    with ExitStack() as stack:
        listener, faults, interval = None, [], arguments.interval or _INTERVAL
        try:
            port = config.service.port if arguments.port is None else arguments.port
            listener = None if arguments.once else stack.enter_context(listen(config.service.host, port))
        except BadInput as error:
            faults.append(error)
        arena = released_arena(stack.enter_context(source))
        config = config.changed("chain", arena=arena.address).changed("drand", urls=tuple(source.drand_urls))
        host = stack.enter_context(Host.apart(config, arena.rpc, arguments.interval))
        operator = stack.enter_context(
            operator_part(host, faults=faults, state=arguments.state, retry_after=12 * interval)
        )
        if arguments.once:
            return _run_once(arguments, operator)
        url = stack.enter_context(
            serving(host.visitors.limiting(operator_app(operator)), listener, config.service.trusted_proxies)
        )
        stack.enter_context(running_duties(operator, interval))
        league = operator.steps.league
        if arguments.json:
            print_json({"league_id": league.id, "operator": league.operator, "url": url})
        _log.info("operator running", extra={"league": league.id, "operator": league.operator, "url": url})
        try:
            threading.Event().wait()
        except KeyboardInterrupt:
            _log.info("operator stopping")
    return 0


def _run_once(arguments: argparse.Namespace, operator: "Operator") -> int:
    worked = [operator.attempt(duty) for duty in operator.duties]
    alerts = dict(operator.alerts.firing())
    if arguments.json:
        print_json({"league_id": operator.steps.league.id, "done": operator.done, "alerts": alerts})
    operator.alerts.deliver()
    return 0 if all(worked) and not operator.fault and "round-not-opened" not in alerts else 1
