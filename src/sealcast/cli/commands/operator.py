"""`sealcast operator`: runs a league unattended."""

import argparse
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.commands.owner import add_key_actions
from sealcast.cli.options.chain import add_paying, deployment_file, open_sender, send_policy
from sealcast.cli.options.common import PORT, add_actions, number
from sealcast.cli.options.league import (
    add_league,
    add_sources,
    check_questions,
    connected,
    new_terms,
    open_desk,
    read_config,
    refuse_price_league,
)
from sealcast.cli.render.output import print_json, say
from sealcast.errors import BadInput
from sealcast.support.logs import add_logging, start_logging

if TYPE_CHECKING:
    from sealcast.chain.sending.sender import Sender
    from sealcast.contracts.arena import Arena
    from sealcast.history.model import History
    from sealcast.operator.config import LeagueConfig
    from sealcast.operator.daemon import Operator
    from sealcast.protocol.types import League

WEBHOOK_VARIABLE = "SEALCAST_WEBHOOK"

_log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    action = add_actions(parser)
    running = action("run", _run, "open rounds, post baselines and do the keeper's work, until stopped")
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
    from sealcast.operator.service import running_operator
    from sealcast.support.service import listen

    config = read_config(arguments)
    if arguments.config is None:
        raise BadInput("name the league's config file: `sealcast operator run league.toml`")
    if config.prices.feeds:
        refuse_price_league()
    start_logging(arguments)
    if arguments.once:
        with _operator(arguments, config, []) as operator:
            return _run_once(arguments, operator)
    with ExitStack() as stack:
        faults: list[Exception] = []
        listener, port = None, config.service.port if arguments.port is None else arguments.port
        with _noting(faults, BadInput):
            listener = stack.enter_context(listen(config.service.host, port))
        operator = stack.enter_context(_operator(arguments, config, faults))
        url = stack.enter_context(running_operator(operator, listener, arguments.interval))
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
    return 0 if all(worked) and not operator.fault and "round-not-opened" not in alerts else 1


@contextmanager
def _noting(faults: list[Exception], *kinds: type[Exception]) -> Iterator[None]:
    """For a part of the start that a baseline does not need."""
    try:
        yield
    except kinds as error:
        faults.append(error)


@contextmanager
def _operator(
    arguments: argparse.Namespace, config: "LeagueConfig", faults: list[Exception]
) -> Iterator["Operator"]:
    """A fault stops it from starting, unless a baseline is owed: a late baseline voids its round."""
    from sealcast.chain.drand import drand_for
    from sealcast.operator.alerts import Alerts
    from sealcast.operator.daemon import PATIENCE, Operator
    from sealcast.operator.leagues import check_league, check_operator
    from sealcast.operator.remembered import remember_league
    from sealcast.operator.watch import owed_baselines
    from sealcast.support.fetching import check_urls

    webhook = drand = None
    if wanted := config.alerts.webhook or os.environ.get(WEBHOOK_VARIABLE):
        with _noting(faults, BadInput):
            [webhook] = check_urls(wanted, WEBHOOK_VARIABLE)
    with connected(arguments, config) as arena, _sender(arguments, config, arena, faults) as sender:
        history = _find_league(arguments, config, arena, sender)
        if faults and not (history and owed_baselines(history)):
            raise faults[0]
        # The file is read anew for each round, so in a running league a slip in it is an alert that clears.
        with suppress(BadInput) if history and history.rounds else nullcontext():
            check_questions(config)
        league = history.league if history else _create_league(arguments, config, arena, sender)
        check_operator(arena.rpc, league, sender.address)
        remember_league(deployment_file(arguments), arena, league.id)
        with _noting(faults, BadInput):
            check_league(config, league, arena.domain.chain_id)
        with _noting(faults, BadInput):
            drand = drand_for(league.terms.beacon, config.drand.urls) if config.keeper.enabled else None
        if faults and not (history and owed_baselines(history)):
            raise faults[0]
        sender.policy = replace(sender.policy, patience=PATIENCE)
        with open_desk(arguments, config, arena, league, follows_config=not faults) as desk:
            desk.venue.check_usable()
            fault = "; ".join(map(str, faults)) or None
            yield Operator(
                config, desk, sender, drand, Alerts(league.id, webhook), 12 * arguments.interval, fault
            )


@contextmanager
def _sender(
    arguments: argparse.Namespace, config: "LeagueConfig", arena: "Arena", faults: list[Exception]
) -> Iterator["Sender"]:
    from sealcast.chain.keys import load_account
    from sealcast.chain.sending.sender import Sender
    from sealcast.support.database import DatabaseUnavailable, UnusableDatabase

    # With an explicit state file, a second operator on this config stops instead of opening rounds twice.
    arguments.state = arguments.state or config.service.data / "transactions.sqlite"
    with ExitStack() as stack:
        sender = None
        with _noting(faults, UnusableDatabase, DatabaseUnavailable):
            sender = stack.enter_context(open_sender(arguments, arena.rpc, "operator"))
        if sender is None:
            key = bytes(load_account(arguments.keystore).key)
            sender = stack.enter_context(Sender(arena.rpc, key, None, send_policy(arguments)))
        yield sender


def _find_league(
    arguments: argparse.Namespace, config: "LeagueConfig", arena: "Arena", sender: "Sender"
) -> "History | None":
    """None if the key has no league yet. If it has others, an unknown name is likely a typing mistake."""
    from sealcast.operator.leagues import NoSuchLeague, find_league
    from sealcast.operator.remembered import remembered_leagues

    cache = config.service.data / "cache" / "operator"
    likely = remembered_leagues(deployment_file(arguments), arena)
    if config.is_run_by_contract and config.league.id is None:
        if not likely:
            raise BadInput("a league with an owner is created by `sealcast up`: run that once")
        config = config.changed("league", id=max(likely))
    try:
        return find_league(arena, config, sender.address, cache, likely).refresh()
    except NoSuchLeague as missing:
        if missing.others:
            raise BadInput(
                f"this key runs {missing.others[min(missing.others)]!r}, and no league named "
                f"{config.league.name!r}: mend the name, or run `sealcast league create {arguments.config}`"
            ) from None
    return None


def _create_league(
    arguments: argparse.Namespace, config: "LeagueConfig", arena: "Arena", sender: "Sender"
) -> "League":
    from sealcast.operator.leagues import create_league

    league = create_league(arena, sender, new_terms(arguments, config, arena))
    _log.info("league created", extra={"league": league.id, "rules": league.terms.rules})
    return league
