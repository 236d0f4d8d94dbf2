"""`sealcast up`: runs a whole league from its folder, behind one URL."""

import argparse
import os
import shlex
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sealcast.cli.options.common import PORT, add_json, add_trusted_proxy
from sealcast.cli.options.operating import check_questions
from sealcast.cli.options.source import add_rpc
from sealcast.cli.render.output import note, print_json, program, say
from sealcast.errors import BadInput
from sealcast.league import CONFIG
from sealcast.support.logs import add_logging, start_logging
from sealcast.support.times import DAY, span_text

if TYPE_CHECKING:
    from sealcast.league.config import LeagueConfig


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="from `sealcast init` (default: here)",
    )
    parser.add_argument("--port", type=PORT, metavar="N", help="0 is any free one (default: the config's)")
    parser.add_argument("--host", help="the address to listen on (default: the config's)")
    parser.add_argument("--url", help="the address that visitors use (default: the config's)")
    add_trusted_proxy(parser)
    add_rpc(parser)
    add_logging(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from sealcast.chain.keys import password_file, password_for
    from sealcast.league.members import DATABASE_VARIABLE
    from sealcast.league.running import refuse_copy
    from sealcast.league.supervisor import Job, supervise

    config = _config(arguments)
    # A copy with a chain of its own is another league, unless they share a database.
    if not config.chain.local or os.environ.get(DATABASE_VARIABLE):
        refuse_copy(config)
    paper = config.paper.keystore if config.paper.enabled and not config.chain.local else None
    keystores = filter(None, (config.chain.keystore, config.relayer.keystore, paper))
    locked = next((path for path in keystores if not password_file(path).exists()), None)
    password = password_for(locked) if locked else None
    logs = argparse.Namespace(log_format=arguments.log_format, log_level=arguments.log_level)
    with suppress(KeyboardInterrupt):
        job = Job(config, partial(start_logging, logs), password)
        start_logging(arguments)
        supervise(job, partial(_announce, config, arguments))
    return 0


def _config(arguments: argparse.Namespace) -> "LeagueConfig":
    """The folder's, with what the environment adds. What can be checked with no node is checked here."""
    from sealcast.league.config import ServiceSettings
    from sealcast.league.folder import read_folder
    from sealcast.support.models import validated

    config, path = read_folder(arguments.folder), arguments.folder / CONFIG
    given = {key: getattr(arguments, key) for key in ("host", "port", "url")}
    given["trusted_proxies"] = arguments.trusted_proxy
    flags = validated(
        ServiceSettings, {key: value for key, value in given.items() if value not in (None, "")}
    )
    config = config.changed("service", **{key: getattr(flags, key) for key in flags.model_fields_set})
    if not config.relayer.keystore or config.relayer.keystore == config.chain.keystore:
        raise BadInput(
            f"{path}: [relayer] needs a keystore of its own; `sealcast operator key FILE` makes one"
        )
    if config.chain.local and arguments.rpc:
        raise BadInput(f"{path} says that the league runs a chain of its own, so it takes no --rpc")
    if not config.chain.local:
        if config.drand.beacon_key:
            raise BadInput(f"{path}: [drand] beacon_key is only for a league with [chain] local = true")
        if not (nodes := arguments.rpc or config.chain.rpc or os.environ.get("SEALCAST_RPC", "").split()):
            raise BadInput("name a node with --rpc URL, or set SEALCAST_RPC")
        config = config.changed("chain", rpc=tuple(nodes))
    try:
        check_questions(config)
    except BadInput as error:
        # Once the league exists, a slip in the file must not stop it, since a baseline may be owed.
        if not config.deployment.exists():
            raise
        note(f"Starting all the same, but {error}")
    return config


def _announce(config: "LeagueConfig", arguments: argparse.Namespace, ready: dict[str, Any]) -> None:
    if config.relayer.members_only:
        ready = ready | {"organiser": _organisers_link(config, ready["url"])}
    if arguments.json:
        print_json(ready)
    else:
        _print_ready(config, shlex.quote(str(arguments.folder)), ready)


def _organisers_link(config: "LeagueConfig", url: str) -> str:
    """It carries a code only until somebody organises the league, since what `up` prints is often logged."""
    from sealcast.documents.discovery import invitation_link
    from sealcast.league.invitations import Invitation
    from sealcast.league.members import open_members

    with open_members(config.service.data) as members:
        if members.roster.organisers:
            return f"{url}/organise"
        first = Invitation("organiser", members.now() + DAY, note="Printed by sealcast up")
        for earlier in members.invitations.waiting():
            if (earlier.purpose, earlier.note) == (first.purpose, first.note):
                members.invitations.cancel(earlier.id)
        return invitation_link(url, members.invitations.issue(first))


def _print_ready(config: "LeagueConfig", folder: str, ready: dict[str, Any]) -> None:
    url = ready["url"]
    say(f"The league is at {url} (Ctrl-C stops it, and nothing is lost).")
    if link := ready.get("organiser"):
        say(f"  To organise it, open: {link}")
        if "#" in link:
            say("    That link works once, within a day. Keep it to yourself.")
        else:
            say(f"    If no browser of yours is signed in: {program()} league invite --organiser")
    else:
        say(f"  To join: {program()} agent init {url}")
    # The URL of a private league would need a member's key.
    say(f"  To check it: {program()} verify {folder if config.is_private else url}")
    if config.prices.feeds:
        every = span_text(config.schedule.cadence.every)
        say(f"Deadlines are {every} apart. A round opens only in the first half of the time until one.")
    sys.stdout.flush()
