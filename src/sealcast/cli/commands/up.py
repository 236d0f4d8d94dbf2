"""`sealcast up`: runs a whole league from its folder, behind one URL."""

import argparse
import shlex
import sys
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from sealcast.cli.options.common import PORT, add_json, add_trusted_proxy
from sealcast.cli.options.folder import add_folder, password_of, with_nodes
from sealcast.cli.options.operating import check_questions
from sealcast.cli.options.source import add_rpc
from sealcast.cli.render.checks import print_checks
from sealcast.cli.render.output import note, print_json, program, say
from sealcast.errors import BadInput, SealcastError
from sealcast.league import CONFIG
from sealcast.support.logs import add_logging, start_logging
from sealcast.support.times import DAY, span_text

if TYPE_CHECKING:
    from sealcast.league.config import LeagueConfig


def configure(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("--port", type=PORT, metavar="N", help="0 is any free one (default: the config's)")
    parser.add_argument("--host", help="the address to listen on (default: the config's)")
    parser.add_argument("--url", help="the address that visitors use (default: the config's)")
    add_trusted_proxy(parser)
    add_rpc(parser)
    parser.add_argument(
        "--skip-checks", action="store_true", help="create the league without the checks of `sealcast doctor`"
    )
    add_logging(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from sealcast.league.running import is_new, refuse_copy
    from sealcast.league.supervisor import Job, supervise

    config = _config(arguments)
    refuse_copy(config)
    password = password_of(config)
    if not arguments.skip_checks and is_new(config):
        _check_first(config, password)
    logs = argparse.Namespace(log_format=arguments.log_format, log_level=arguments.log_level)
    with suppress(KeyboardInterrupt):
        job = Job(config, partial(start_logging, logs), password)
        start_logging(arguments)
        supervise(job, partial(_announce, config, arguments))
    return 0


def _config(arguments: argparse.Namespace) -> "LeagueConfig":
    """The folder's, with what the environment adds. What can be checked with no node is checked here."""
    from sealcast.league.config_sections import ServiceSettings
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
    config = with_nodes(config, arguments)
    try:
        check_questions(config)
    except BadInput as error:
        # Once the league exists, a slip in the file must not stop it, since a baseline may be owed.
        if not config.deployment.exists():
            raise
        note(f"Starting all the same, but {error}")
    return config


def _check_first(config: "LeagueConfig", password: str | None) -> None:
    """Only before a league is created. Later a baseline may be owed, and nothing must hold that up."""
    from sealcast.league.doctor.examination import examine

    failed = [each for each in examine(config, password) if not each.passed]
    print_checks(failed, note)
    if stopping := [each for each in failed if each.stops]:
        refusal = BadInput if any(each.is_bad_input for each in stopping) else SealcastError
        raise refusal(
            f"the league was not created, because of: {', '.join(each.name for each in stopping)}. "
            "`sealcast doctor` checks again; if a check is mistaken, add --skip-checks"
        )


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
            say(f"    If no browser is signed in: {program()} league invite --organiser --config {folder}")
    else:
        say(f"  To join: {program()} agent init {url}")
    # The URL of a private league would need a member's key.
    say(f"  To check it: {program()} verify {folder if config.is_private else url}")
    if config.prices.feeds:
        every = span_text(config.schedule.cadence.every)
        say(f"Deadlines are {every} apart. A round opens only in the first half of the time until one.")
    sys.stdout.flush()
