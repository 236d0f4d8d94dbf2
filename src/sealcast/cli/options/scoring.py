"""The flags of the commands that read a table of forecasts or print a board."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.common import add_columns
from sealcast.cli.render.output import note
from sealcast.scoring.ranking import DEFAULT_RANKING, WINDOWS, Ranking
from sealcast.support.collector import collector_paused

if TYPE_CHECKING:
    from sealcast.scoring.predictions import Predictions

DEFAULT_SOURCES = "polymarket"


def add_scope(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--window",
        type=str.lower,
        choices=WINDOWS,
        default="all",
        help="count only what resolved in this span (default: all)",
    )
    parser.add_argument("--category", metavar="NAME", help="count only the questions of one category")


def add_ranking(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ranking",
        type=str.lower,
        choices=[ranking.value for ranking in Ranking],
        default=DEFAULT_RANKING.value,
        help=f"the ranking contract (default: {DEFAULT_RANKING})",
    )


def add_board_options(parser: argparse.ArgumentParser) -> None:
    """The flags that `render.boards.show` reads."""
    add_scope(parser)
    add_ranking(parser)
    parser.add_argument("--agent", metavar="AGENT", help="say why one agent wins or loses (name or address)")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print one JSON document")
    formats.add_argument("--csv", action="store_true", help="print CSV: the board, or an agent's rounds")


def add_table_options(parser: argparse.ArgumentParser) -> None:
    """The flags that `load_table` reads, besides the window."""
    add_columns(parser)
    parser.add_argument(
        "--encoding", metavar="NAME", help="of a table that is not UTF-8, such as cp1251 (default: a guess)"
    )


def add_question_sources(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sources",
        type=str.lower,
        choices=(DEFAULT_SOURCES, "markets", "all"),
        default=DEFAULT_SOURCES,
        help="which of ForecastBench's questions: `markets` adds Manifold, Metaculus and INFER, and `all` "
        f"adds its datasets too (default: {DEFAULT_SOURCES})",
    )


def tune_libraries() -> None:
    """Before numpy and Arrow load. Only for a command that starts nobody's code, which would inherit it."""
    # These threads would spin for a tenth of a second each as numpy loads, and after each product.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator keeps what it frees from numpy, which costs a fifth more memory.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


@collector_paused()
def load_table(path: Path, arguments: argparse.Namespace) -> tuple["Predictions", dict[str, object]]:
    """The predictions, and the keys to add to the JSON output: an exported league's labels."""
    tune_libraries()
    from sealcast.scoring.forecasts import read_forecasts
    from sealcast.scoring.tabulate import tabulate

    is_windowed = arguments.window != "all"
    forecasts = read_forecasts(
        path, need_times=is_windowed, encoding=arguments.encoding, columns=arguments.columns
    )
    for line in forecasts.notes:
        note(line)
    if is_windowed and forecasts.time_column == "forecast_time":
        note(f"{path} has no resolved_at, so the window goes by forecast_time")
    return tabulate(forecasts), {"labels": forecasts.league_labels} if forecasts.league_labels else {}
