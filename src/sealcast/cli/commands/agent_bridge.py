"""`sealcast agent bridge`: a bot that was written for Metaculus enters the open rounds."""

import argparse

from sealcast.cli.options.agent import add_due, add_round, add_sealing, connect, rounds_to_enter
from sealcast.cli.render.attempts import show_attempts
from sealcast.errors import BadInput

# Such a bot researches each question, and its client waits four seconds before each request.
DEFAULT_LEAD = 3600


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("command", nargs="*", metavar="-- COMMAND", help="what runs the bot: python main.py")
    add_round(parser, "enter only this round")
    add_due(parser, str(DEFAULT_LEAD))
    parser.add_argument("--hold", action="store_true", help="leave the entry as a draft, which a run revises")
    parser.add_argument(
        "--publish-comments",
        action="store_true",
        help="seal the bot's private comments too, which makes them public after the deadline",
    )
    add_sealing(parser)


def run(arguments: argparse.Namespace) -> int:
    from sealcast.agents.bridge.entering import Bridge

    if not arguments.command:
        raise BadInput("name the bot's command, as in `sealcast agent bridge -- python main.py`")
    with connect(arguments) as client:
        bridge = Bridge(
            client,
            arguments.command,
            dry_run=arguments.dry_run,
            hold=arguments.hold,
            publish_private=arguments.publish_comments,
            is_scheduled=bool(arguments.due or arguments.lead),
        )
        attempts = bridge.enter(rounds_to_enter(arguments, client, DEFAULT_LEAD))
    return show_attempts(arguments, attempts)
