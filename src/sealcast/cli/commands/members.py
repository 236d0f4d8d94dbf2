"""`league invite` and `league members`: who may enter a members-only league."""

import argparse
import os
import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.common import AddAction, seconds, whole_number
from sealcast.cli.render.output import note, print_json, print_table, program, say
from sealcast.errors import BadInput
from sealcast.league import CONFIG, MAX_INVITATION_USES
from sealcast.league.place import Flags
from sealcast.league.source import Source
from sealcast.support.times import DAY, time_text

if TYPE_CHECKING:
    from sealcast.documents.members import Purpose
    from sealcast.league.config import LeagueConfig

_BY = "The command line"


def add_member_actions(action: AddAction) -> None:
    invite = action("invite", _invite, "make a link with which somebody joins a members-only league")
    invite.add_argument("note", nargs="?", default="", metavar="NOTE", help="whom it is for; only you see it")
    invite.add_argument(
        "--uses",
        type=whole_number(1, MAX_INVITATION_USES),
        default=1,
        metavar="N",
        help="addresses that can join (default: 1)",
    )
    invite.add_argument(
        "--valid-for",
        type=seconds(60, 3650 * DAY),
        metavar="SPAN",
        help="default: 14d; 3d with --replace, and 1d with --organiser",
    )
    invite.add_argument("--name", default="", help="of whoever uses it, or of a removed member to bring back")
    kinds = invite.add_mutually_exclusive_group()
    kinds.add_argument("--bot", action="store_true", help="whoever uses it joins as a bot")
    kinds.add_argument("--replace", metavar="ADDRESS", help="it moves this member to a new key")
    kinds.add_argument("--organiser", action="store_true", help="it opens the organiser's pages")
    members = action("members", _members, "list, add or remove a members-only league's members")
    for flag in ("--add", "--remove"):
        members.add_argument(flag, action="append", default=[], metavar="ADDRESS", help="may be repeated")
    members.add_argument("--cancel-invitations", action="store_true", help="no link made so far works again")
    for command in (invite, members):
        command.add_argument(
            "--config",
            type=Path,
            default=Path(CONFIG),
            metavar="FILE",
            help="the league's settings or folder (default: %(default)s)",
        )


def _config(arguments: argparse.Namespace) -> "LeagueConfig":
    from sealcast.league.members import DATABASE_VARIABLE
    from sealcast.league.running import Running

    source = Source.configured(arguments.config, Flags())
    source.refuse_copy()
    config = source.config
    if not config.relayer.members_only:
        raise BadInput(
            f"anybody can enter this league: set [relayer] members_only = true in {arguments.config}"
        )
    # Otherwise this would change a list that the league never reads.
    data, is_set = config.service.data, bool(os.environ.get(DATABASE_VARIABLE))
    if Running.has_started(data) and Running.load(data).uses_postgres != is_set:
        advice = "without it, so unset it" if is_set else "with it, so set it"
        raise BadInput(f"{DATABASE_VARIABLE} says where members are kept: the league last ran {advice} here")
    return config


def _invite(arguments: argparse.Namespace) -> None:
    from sealcast.documents.discovery import invitation_link
    from sealcast.league.config_values import parse_line
    from sealcast.league.invitations import LIFETIMES, Invitation
    from sealcast.league.members import clean_name, open_members
    from sealcast.league.running import Running
    from sealcast.protocol.primitives import parse_address

    config = _config(arguments)
    whom, name = arguments.note and parse_line(arguments.note, "a note"), clean_name(arguments.name)
    purpose: Purpose = (
        "organiser" if arguments.organiser else "replacement" if arguments.replace else "member"
    )
    expires = int(time.time()) + (arguments.valid_for or LIFETIMES[purpose])
    wanted = Invitation(purpose, expires, arguments.uses, whom, name, arguments.bot)
    url = config.service.url or Running.load(config.service.data).url
    with open_members(config.service.data) as members:
        if arguments.replace:
            member = members.roster.holders.get(address := parse_address(arguments.replace, "--replace"))
            if member is None:
                raise BadInput(f"{address} is not a member")
            wanted = wanted._replace(member=member.id)
        link = invitation_link(url, code := members.invite(wanted, _BY))
        made = members.invitations.find(code)
        if made and made.member and (member := members.roster.members[made.member]).removed:
            note(f"{member.title} was removed. Whoever uses this link comes back with that record.")
    if arguments.json:
        print_json({"link": link, "uses": arguments.uses, "expires": time_text(expires)})
        return
    say(link)
    other_way = "" if arguments.organiser else f", or run `{program()} agent init LINK`"
    note(f"Open it in a browser{other_way}. It works until {time_text(expires)}.")


def _members(arguments: argparse.Namespace) -> None:
    from sealcast.league.members import FRESH_SECONDS, open_members
    from sealcast.league.running import runs_here
    from sealcast.protocol.primitives import parse_address

    added = [parse_address(text, "--add") for text in arguments.add]
    removed = [parse_address(text, "--remove") for text in arguments.remove]
    with open_members(data := _config(arguments).service.data) as members:
        if arguments.cancel_invitations:
            members.invitations.cancel_all()
            members.record(_BY, "cancelled every invitation")
        for address in added:
            members.add(address, _BY)
        for address in dict.fromkeys(removed):
            if members.remove(address, _BY):
                note("Links for several are cancelled, since a removed member may have one.")
        rows = [
            {
                "address": member.address,
                "name": member.name,
                "is_bot": member.is_bot,
                "note": member.note,
                "joined": time_text(member.joined),
            }
            for member in members.roster.present
        ]
    if (added or removed) and runs_here(data):
        time.sleep(2 * FRESH_SECONDS)  # so that the running league knows by the time that this returns
    if arguments.json:
        print_json({"members": rows})
    elif rows:
        headers = ("Address", "Name", "Kind", "Note", "Joined")
        worded = (row | {"is_bot": "bot" if row["is_bot"] else "person"} for row in rows)
        print_table(headers, [list(row.values()) for row in worded], left=headers)
    else:
        config = arguments.config
        where = "" if config == Path(CONFIG) else f" --config {shlex.quote(str(config))}"
        say(f"There are no members yet. Next: `{program()} league invite{where}`.")
