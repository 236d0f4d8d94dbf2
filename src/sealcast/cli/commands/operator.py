"""`sealcast operator`: runs a league unattended."""

import argparse
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options import league as league_options
from sealcast.cli.options.chain import add_paying, open_sender
from sealcast.cli.options.common import PORT, add_actions, number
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
# Seconds to wait for a transaction before raising an alert. It stays on its way.
PATIENCE = 60

_log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    action = add_actions(parser)
    running = action("run", _run, "open rounds, post baselines and do the keeper's work, until stopped")
    running.set_defaults(checks_questions=True)
    league_options.add_league(running, positional=True)
    league_options.add_sources(running)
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

    config = league_options.read_config(arguments)
    if arguments.config is None:
        raise BadInput("name the league's config file: `sealcast operator run league.toml`")
    start_logging(arguments)
    if arguments.once:
        with _operator(arguments, config) as operator:
            return _run_once(arguments, operator)
    port = config.port if arguments.port is None else arguments.port
    with (
        listen(config.host, port) as listener,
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
    from dataclasses import replace

    from sealcast.chain.drand import drand_for
    from sealcast.operator.alerts import Alerts
    from sealcast.operator.daemon import Operator
    from sealcast.operator.desk import NO_VENUE
    from sealcast.support.fetching import check_urls

    if webhook := config.webhook or os.environ.get(WEBHOOK_VARIABLE):
        check_urls(webhook, WEBHOOK_VARIABLE)
    # Naming the state makes a second process with this config stop, where it would open rounds twice.
    arguments.state = arguments.state or config.data / "transactions.sqlite"
    with (
        league_options.connected(arguments, config) as arena,
        open_sender(arguments, arena.rpc, "operator") as sender,
    ):
        league = _league(arguments, config, arena, sender)
        league_options.check_operator(league, sender.address)
        sender.policy = replace(sender.policy, patience=PATIENCE)
        with league_options.open_desk(arguments, config, arena, league) as desk:
            if not (desk.questions or desk.polymarket):
                raise BadInput(NO_VENUE)
            drand = drand_for(league.terms.beacon, config.drand_urls) if config.keeps else None
            yield Operator(config, desk, sender, drand, Alerts(league.id, webhook), 12 * arguments.interval)


def _league(
    arguments: argparse.Namespace, config: "LeagueConfig", arena: "Arena", sender: "Sender"
) -> "League":
    """Creates a key's first league. A new name beside older leagues is more likely a slip than a wish."""
    from sealcast.history.reader import LeagueReader
    from sealcast.operator.leagues import leagues_of

    cache = config.data / "cache" / "operator"
    if config.id is not None:
        return LeagueReader(arena.rpc, arena.address, config.id, cache).refresh().league
    own = leagues_of(arena, sender.address, cache)
    if named := [league for league in own if league.terms.name == config.name]:
        return named[0]
    if own:
        raise BadInput(
            f"this key runs {own[0].terms.name!r}, and no league named {config.name!r}: "
            f"mend the name, or run `sealcast league create {arguments.config}`"
        )
    league = league_options.create_league(arena, sender, league_options.new_terms(arguments, config, arena))
    _log.info("league created", extra={"league": league.id, "rules": league.terms.rules})
    return league
