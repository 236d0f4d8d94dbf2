"""Picks the command and turns expected failures into one line and an exit code."""

import argparse
import atexit
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from sealcast import __version__
from sealcast.errors import BadInput, SealcastError

# Only the chosen command's module is imported, which keeps --help instant.
COMMANDS = {
    "try it": {
        "demo": "run a simulated league on a local chain",
        "dev": "keep a simulated league running, to build an agent against",
        "replay": "put past real markets through a local chain",
    },
    "enter a league": {
        "agent": "enter rounds as a forecaster",
        "mcp": "let an assistant enter rounds, over the Model Context Protocol",
        "paper": "rank and run paper-trading agents",
    },
    "read and check results": {
        "score": "score a table of forecasts, with no chain",
        "leaderboard": "show a board",
        "compare": "compare two agents on the rounds that both entered",
        "study": "compare forecasters for a paper: tests, tables and figures",
        "power": "say how many predictions it takes to show an edge",
        "verify": "recompute every number from a chain or a bundle",
        "export": "write a league as a bundle or a CSV",
        "reputation": "read an agent's ERC-8004 credential and check it",
        "serve": "serve the dashboard",
        "report": "write the dashboard as a static site",
    },
    "run a league": {
        "init": "write a league's folder: its config, keys and example questions",
        "up": "run a whole league from its folder, behind one URL",
        "doctor": "check a league's keys, nodes and outside services",
        "league": "invite members, and create and list leagues",
        "markets": "list the candidates for a round",
        "round": "take a round through its life by hand",
    },
    "the parts of `up`, to run apart": {
        "deploy": "deploy the contracts",
        "operator": "open rounds, post baselines and report outcomes, unattended",
        "relayer": "carry agents' signed entries to the chain",
        "keeper": "open envelopes, resolve, settle and publish",
    },
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message} (see {self.prog} --help)")


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="sealcast",
        usage="%(prog)s COMMAND ...",
        description=f"An on-chain commit-reveal benchmark for forecasters.\n\n{_overview()}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"sealcast {__version__}")
    commands = parser.add_subparsers(prog="sealcast", metavar="COMMAND", help=argparse.SUPPRESS)
    for name, summary in (each for group in COMMANDS.values() for each in group.items()):
        command = commands.add_parser(name, description=summary[0].upper() + summary[1:] + ".")
        if name == chosen:
            module = importlib.import_module(f"sealcast.cli.commands.{name}")
            command.set_defaults(run=module.run)
            module.configure(command)
    return parser


def _overview() -> str:
    return "\n\n".join(
        "\n".join([f"{purpose}:", *(f"  {name:13}{summary}" for name, summary in group.items())])
        for purpose, group in COMMANDS.items()
    )


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if argv is None:
        # A stop request unwinds like Ctrl-C, so child processes and temporary files are cleaned up.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        atexit.register(gc.freeze)  # Or Python searches every loaded library for garbage as it exits.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
    try:
        parser = build_parser(words[0] if words else None)
        arguments = parser.parse_args(words or ["--help"])
        code: int = arguments.run(arguments)
        sys.stdout.flush()
    except SealcastError as error:
        from sealcast.cli.render.output import note, program

        # The layers below don't know how we were started, and their hints are meant to be copied.
        note("sealcast: " + str(error).replace("`sealcast ", f"`{program()} "))
        return 2 if isinstance(error, BadInput) else 1
    except KeyboardInterrupt:
        print("sealcast: stopped", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return code
