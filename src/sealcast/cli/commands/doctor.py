"""`sealcast doctor`: checks what a league assumes about its machine and the services that it uses."""

import argparse
import platform
from contextlib import suppress

from sealcast import __version__
from sealcast.cli.options.common import add_json
from sealcast.cli.options.folder import add_folder, password_of, with_nodes
from sealcast.cli.options.source import add_rpc
from sealcast.cli.render.checks import print_checks
from sealcast.cli.render.output import print_json, say
from sealcast.errors import BadInput
from sealcast.support.text import count_of


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit 1 if a check fails. It sends no transaction, and its report holds no secret."
    add_folder(parser)
    add_rpc(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from sealcast.league.doctor.examination import examine
    from sealcast.league.folder import read_folder

    config, password = with_nodes(read_folder(arguments.folder), arguments), None
    with suppress(BadInput):  # The keys' checks then say so, and the others still run.
        password = password_of(config)
    checks = examine(config, password)
    failed = [each for each in checks if not each.passed]
    system = f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    if arguments.json:
        rows = [
            {"name": each.name, "passed": each.passed, "detail": each.detail}
            | {"remedy": None if each.passed else each.remedy, "stops_first_start": each.stops}
            for each in checks
        ]
        print_json({"passed": not failed, "version": __version__, "system": system, "checks": rows})
    else:
        say(f"Sealcast {__version__} on {system}")
        print_checks(checks, say)
        say(f"{len(failed) or 'None'} of {count_of(len(checks), 'check')} failed.")
    return 1 if failed else 0
