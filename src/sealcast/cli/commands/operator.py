"""`sealcast operator`: runs a league unattended."""

import argparse
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.chain import add_paying, open_sender
from sealcast.cli.options.common import PORT, add_actions, number
from sealcast.cli.options.league import add_league, add_sources, connected, new_terms, open_desk, read_config
from sealcast.cli.render.output import print_json, say
from sealcast.errors import BadInput
from sealcast.support.logs import add_logging, start_logging

if TYPE_CHECKING:
    from sealcast.chain.sending.sender import Sender
    from sealcast.contracts.arena import Arena
    from sealcast.operator.config import LeagueConfig
    from sealcast.operator.daemon import Operator
    from sealcast.protocol.types import League

WEBHOOK_VARIABLE = "SEALCAST_WEBHOOK"
# Seconds to wait for a transaction before raising an alert. The transaction stays pending.
PATIENCE = 60

_log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    action = add_actions(parser)
    running = action("run", _run, "open rounds, post baselines and do the keeper's work, until stopped")
    running.set_defaults(checks_questions=True)
    add_league(running, positional=True)
    add_sources(running)
    running.add_argument(
        "--once", action="store_true", help="do what is due now, then exit: 1 if anything failed"
    )
    running.add_argument("--port", type=PORT, help="of the archive and metrics (default: the config's)")
    running.add_argument(
        "--interval",
        type=number(0.01, 20),
        default=5,
        metavar="SECONDS",
        help="between looks at the chain (default: 5)",
    )
    add_paying(running)
    add_logging(running)

    key = action("key", _key, "make an encrypted keystore, and show the address to fund")
    key.add_argument("keystore", type=Path, metavar="FILE")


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
    from sealcast.operator.service import running_operator
    from sealcast.support.service import listen

    config = read_config(arguments)
    if arguments.config is None:
        raise BadInput("name the league's config file: `sealcast operator run league.toml`")
    start_logging(arguments)
    if arguments.once:
        with _operator(arguments, config) as operator:
            return _run_once(arguments, operator)
    port = config.service.port if arguments.port is None else arguments.port
    with (
        listen(config.service.host, port) as listener,
        _operator(arguments, config) as operator,
        running_operator(operator, listener, arguments.interval) as url,
    ):
        league = operator.desk.league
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
        print_json({"league_id": operator.desk.league.id, "done": operator.done, "alerts": alerts})
    operator.alerts.deliver()
    return 0 if all(worked) and "round-not-opened" not in alerts else 1


@contextmanager
def _operator(arguments: argparse.Namespace, config: "LeagueConfig") -> Iterator["Operator"]:
    from sealcast.chain.drand import drand_for
    from sealcast.operator.alerts import Alerts
    from sealcast.operator.daemon import Operator
    from sealcast.operator.leagues import check_operator
    from sealcast.support.fetching import check_urls

    if webhook := config.alerts.webhook or os.environ.get(WEBHOOK_VARIABLE):
        check_urls(webhook, WEBHOOK_VARIABLE)
    # With an explicit state file, a second operator on this config stops instead of opening rounds twice.
    arguments.state = arguments.state or config.service.data / "transactions.sqlite"
    with (
        connected(arguments, config) as arena,
        open_sender(arguments, arena.rpc, "operator") as sender,
    ):
        league = _find_or_create_league(arguments, config, arena, sender)
        check_operator(arena.rpc, league, sender.address)
        sender.policy = replace(sender.policy, patience=PATIENCE)
        with open_desk(arguments, config, arena, league) as desk:
            desk.venue.check_usable()
            drand = drand_for(league.terms.beacon, config.drand.urls) if config.keeper.enabled else None
            yield Operator(config, desk, sender, drand, Alerts(league.id, webhook), 12 * arguments.interval)


def _find_or_create_league(
    arguments: argparse.Namespace, config: "LeagueConfig", arena: "Arena", sender: "Sender"
) -> "League":
    """Creates the key's first league. If it has others, an unknown name is more likely a typing mistake."""
    from sealcast.operator.leagues import NoSuchLeague, create_league, find_league

    cache = config.service.data / "cache" / "operator"
    try:
        return find_league(arena, config, sender.address, cache).refresh().league
    except NoSuchLeague as missing:
        if missing.others:
            raise BadInput(
                f"this key runs {missing.others[0]!r}, and no league named {config.league.name!r}: "
                f"mend the name, or run `sealcast league create {arguments.config}`"
            ) from None
    league = create_league(arena, sender, new_terms(arguments, config, arena))
    _log.info("league created", extra={"league": league.id, "rules": league.terms.rules})
    return league
