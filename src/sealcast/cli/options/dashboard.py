"""The flags that `serve` and `report` share, and the dashboard that they describe."""

import argparse
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.scoring import add_ranking, add_table_options
from sealcast.cli.options.source import TABLE_OR_LEAGUE, add_drand, add_source, source_of
from sealcast.cli.render.output import note, program
from sealcast.errors import BadInput
from sealcast.league.source import Source

if TYPE_CHECKING:
    from sealcast.web.dashboard import Dashboard, DashboardSettings
    from sealcast.web.table import TableView

# Such an address can't hold a key, so pages may print it.
_LOCAL_NODE = re.compile(r"http://(127\.0\.0\.1|localhost|\[::1\]):\d+/?")


def add_dashboard(parser: argparse.ArgumentParser) -> None:
    add_source(parser, TABLE_OR_LEAGUE)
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
    add_drand(parser)
    parser.add_argument("--public-rpc", metavar="URL", help="a node to name in the pages' commands")
    parser.add_argument(
        "--explorer", metavar="URL", help="a block explorer (default on Polygon: Polygonscan)"
    )


def open_dashboard(arguments: argparse.Namespace, *, waits_for_node: bool = False) -> "Dashboard":
    """A bundle or a table is read now, and a live league by the first `refresh`.

    With `waits_for_node`, a node that is down at the start is no error.
    """
    from sealcast.chain.rpc import RpcUnavailable
    from sealcast.web.dashboard import Dashboard, DashboardSettings
    from sealcast.web.paper import Runs

    runs = Runs(arguments.runs) if arguments.runs else None
    for problem in runs.now().unreadable if runs else ():
        note(f"Left out: {problem}")
    source = source_of(arguments)
    if source.file and source.is_table(if_unknown=False):
        return Dashboard(DashboardSettings(), None, runs=runs, table=_table_view(source.file, arguments))
    is_named = arguments.source or source.flags.name_a_chain
    if not (is_named or runs or source.nodes):
        raise BadInput(f"name {TABLE_OR_LEAGUE}; or give --rpc and --arena, or --runs")
    if source.file or (runs and not is_named):
        bundle = source.verify() if source.file else None
        settings = (
            _settings(arguments, source) if source.file else DashboardSettings(ranking=arguments.ranking)
        )
        dashboard = Dashboard(settings, (lambda: bundle) if bundle else None, None, runs)
        dashboard.refresh()
        return dashboard
    if not (source.url or source.flags.relayer):
        source = replace(source, flags=replace(source.flags, relayer=_first_word("SEALCAST_RELAYER")))
    try:
        _ = source.reader  # so that a wrong arena or league is refused at once
    except RpcUnavailable as error:
        if not waits_for_node:
            raise
        note(f"The node is not answering, so the dashboard will keep trying: {error}")
    return Dashboard(_settings(arguments, source), source.verify, source.rpc, runs)


def _settings(arguments: argparse.Namespace, source: Source) -> "DashboardSettings":
    from sealcast.documents.discovery import split_link
    from sealcast.web.dashboard import DashboardSettings

    if source.description:
        public_rpc: str | None = source.description.rpc
    else:
        public_rpc = None if source.file else next(filter(_LOCAL_NODE.fullmatch, source.nodes), None)
    return DashboardSettings(
        bundle=source.file,
        relayer=source.relayer_url,
        public_rpc=arguments.public_rpc or public_rpc,
        explorer=arguments.explorer,
        reasoning=arguments.reasoning,
        drand=tuple(source.drand_urls),
        ranking=arguments.ranking,
        archive=source.archive_place,
        connect=source.connect,
        url=split_link(source.url)[0] if source.url else None,
    )


def _table_view(path: Path, arguments: argparse.Namespace) -> "TableView":
    from sealcast.scoring.forecasts import read_forecasts
    from sealcast.web.table import TableView

    forecasts = read_forecasts(path, encoding=arguments.encoding, columns=arguments.columns)
    for line in forecasts.notes:
        note(line)
    return TableView(forecasts, path.name, arguments.ranking)


def note_if_unverified(dashboard: "Dashboard") -> None:
    if (check := dashboard.state(patience=0).check) and not check["verified"]:
        note(f"{check['verdict']} Every page says so; `{program()} verify` gives the details.")


def _first_word(variable: str) -> str | None:
    return next(iter(os.environ.get(variable, "").split()), None)
