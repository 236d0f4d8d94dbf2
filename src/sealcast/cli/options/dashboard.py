"""The flags that `serve` and `report` share, and the dashboard that they describe."""

import argparse
import os
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options import source
from sealcast.cli.options.chain import open_rpc
from sealcast.cli.options.finding import FileOrUrl, follow_url
from sealcast.cli.options.scoring import add_ranking, add_table_options
from sealcast.cli.options.venue import add_later_alpha
from sealcast.cli.render.output import note, program
from sealcast.errors import BadInput

if TYPE_CHECKING:
    from sealcast.web.dashboard import Dashboard
    from sealcast.web.table import TableView

# Such an address can't hold a key, so pages may print it.
_LOCAL_NODE = re.compile(r"http://(127\.0\.0\.1|localhost|\[::1\]):\d+/?")


def add_dashboard(parser: argparse.ArgumentParser) -> None:
    about = "a file from `sealcast export`, a table, or a league's URL; without one, a node is asked"
    parser.add_argument("bundle", nargs="?", action=FileOrUrl, metavar="BUNDLE", help=about)
    source.add_reader(parser)
    add_ranking(parser)
    add_table_options(parser)
    parser.add_argument(
        "--runs",
        type=Path,
        action="append",
        metavar="PATH",
        help="records from `sealcast paper run`, a file or a folder; repeat it for more",
    )
    parser.add_argument(
        "--relayer",
        metavar="URL",
        help="for the Join page and for reasoning (default for a live league: $SEALCAST_RELAYER)",
    )
    parser.add_argument(
        "--reasoning",
        type=Path,
        metavar="DIR",
        help="reasoning in files named by their hashes (default: reasoning/ beside the bundle)",
    )
    add_later_alpha(parser)
    parser.add_argument("--public-rpc", metavar="URL", help="a node to name in the pages' commands")
    parser.add_argument(
        "--explorer", metavar="URL", help="a block explorer (default on Polygon: Polygonscan)"
    )


def open_dashboard(arguments: argparse.Namespace, *, waits_for_node: bool = False) -> "Dashboard":
    """A bundle or a table is read now, and a live league by the first `refresh`.

    With `waits_for_node`, a node that is down at the start is no error.
    """
    from sealcast.chain.rpc import RpcUnavailable
    from sealcast.documents.discovery import split_link
    from sealcast.history.verify import verify_league
    from sealcast.web.dashboard import Dashboard, DashboardSettings
    from sealcast.web.paper import Runs

    runs = Runs(arguments.runs) if arguments.runs else None
    for problem in runs.now().unreadable if runs else ():
        note(f"Left out: {problem}")
    if found := follow_url(arguments):
        its_own = {"relayer": found.relayer, "archive": found.archive, "public_rpc": found.rpc}
        for flag, value in its_own.items():
            setattr(arguments, flag, getattr(arguments, flag) or value)
    names_chain = arguments.rpc or arguments.arena or arguments.deployment or arguments.league
    if not (arguments.bundle or names_chain or runs or os.environ.get("SEALCAST_RPC")):
        raise BadInput("name a BUNDLE, a table or a league's URL; or give --rpc and --arena, or --runs")
    if table := _open_table(arguments):
        if names_chain:
            raise BadInput(f"{arguments.bundle} is a table, so there is no chain to check it against")
        return Dashboard(DashboardSettings(), None, runs=runs, table=table)
    rpc = open_rpc(arguments) if arguments.bundle is None and (names_chain or not runs) else None
    local_node = next(filter(_LOCAL_NODE.fullmatch, rpc.urls), None) if rpc else None
    settings = DashboardSettings(
        bundle=arguments.bundle,
        relayer=arguments.relayer or (_first_word("SEALCAST_RELAYER") if rpc else None),
        public_rpc=arguments.public_rpc or local_node,
        explorer=arguments.explorer,
        reasoning=arguments.reasoning,
        drand=tuple(arguments.drand or ()),
        ranking=arguments.ranking,
        archive=arguments.archive,
        url=split_link(arguments.url)[0] if found else None,
    )
    if rpc is None:
        bundle = source.read_source(arguments) if arguments.bundle else None
        dashboard = Dashboard(settings, (lambda: bundle) if bundle else None, None, runs)
        dashboard.refresh()
        return dashboard
    if settings.relayer:
        arguments.logs = [*(arguments.logs or os.environ.get("SEALCAST_LOGS", "").split()), settings.relayer]
    reader = cache(lambda: source.open_reader(arguments))
    try:
        reader()  # so that a wrong arena or league is refused at once
    except RpcUnavailable as error:
        if not waits_for_node:
            raise
        note(f"The node is not answering, so the dashboard will keep trying: {error}")
    return Dashboard(settings, lambda: verify_league(reader()), rpc, runs)


def _open_table(arguments: argparse.Namespace) -> "TableView | None":
    """None if no file is named, or if it is a bundle. A pipe is taken for a bundle."""
    from sealcast.history.bundle_file import is_bundle
    from sealcast.scoring.forecasts import read_forecasts
    from sealcast.web.table import TableView

    path = arguments.bundle
    if path is None or not path.is_file() or is_bundle(path):
        return None
    forecasts = read_forecasts(path, encoding=arguments.encoding, columns=arguments.columns)
    for line in forecasts.notes:
        note(line)
    return TableView(forecasts, path.name, arguments.ranking)


def note_if_unverified(dashboard: "Dashboard") -> None:
    if (check := dashboard.state(patience=0).check) and not check["verified"]:
        note(f"{check['verdict']} Every page says so; `{program()} verify` gives the details.")


def _first_word(variable: str) -> str | None:
    return next(iter(os.environ.get(variable, "").split()), None)
