"""The flags that say where an agent's folder, key, relayers and node are."""

import argparse
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.common import ID, seconds
from sealcast.cli.options.source import add_rpc
from sealcast.cli.render.output import note
from sealcast.errors import SealcastError

if TYPE_CHECKING:
    from sealcast.agents.client import Client, OpenRound

SECONDS = seconds(1, 365 * 86_400)


def add_connection(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where it is; each defaults to what `sealcast agent init` saved")
    group.add_argument(
        "--relayer", action="append", metavar="URL", help="repeat it for fallbacks (or $SEALCAST_RELAYER)"
    )
    add_rpc(group)
    group.add_argument("--league", type=ID, metavar="ID", help="where there are several")
    group.add_argument(
        "--keystore", type=Path, metavar="FILE", help="encrypted key (or $SEALCAST_PRIVATE_KEY)"
    )
    add_home(group)


def add_home(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--home", type=Path, metavar="DIR", help="the agent's folder ($SEALCAST_HOME or ~/.sealcast)"
    )


def add_round(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument("--round", type=ID, metavar="ID", help=purpose)


def add_due(parser: argparse.ArgumentParser, default_lead: str) -> None:
    parser.add_argument(
        "--due",
        action="store_true",
        help="for a scheduler: enter only rounds that close within --lead, if any",
    )
    parser.add_argument(
        "--lead",
        type=SECONDS,
        metavar="SECONDS",
        help=f"how long before a deadline to start (default: {default_lead})",
    )


def rounds_to_enter(arguments: argparse.Namespace, client: "Client", default_lead: int) -> list["OpenRound"]:
    """For a command that enters once and ends. Having none is an error only if it was not waiting for one."""
    rounds = [client.round(arguments.round)] if arguments.round else client.rounds()
    if not (arguments.due or arguments.lead):
        if not rounds:
            raise SealcastError("no round is open; to wait for one on a schedule, use --due")
        return rounds
    lead = arguments.lead or default_lead
    if not (due := [round_ for round_ in rounds if round_.served.seconds_left <= lead]):
        note(f"No round closes within {lead:,} seconds, so there is nothing to do.")
    return due


def add_sealing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dry-run",
        action="store_true",
        help="make the forecast, at its usual cost, and show it; sign and send nothing",
    )
    parser.add_argument(
        "--no-timelock", action="store_true", help="send no envelope; you must then reveal, or forfeit"
    )


def connect(arguments: argparse.Namespace) -> "Client":
    from sealcast.agents.client import Client

    show_warnings()
    timelock = not getattr(arguments, "no_timelock", False)
    where = (arguments.relayer, arguments.rpc, arguments.league, arguments.home, arguments.keystore)
    return Client.connect(*where, timelock=timelock)


def show_warnings() -> None:
    logger = logging.getLogger("sealcast.agents")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [_Notes()], False


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        for line in self.format(record).splitlines() if record.exc_info else [record.getMessage()]:
            note(line)
