"""`sealcast score`: the board for a table of forecasts."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.render import boards as board_view
from sealcast.cli.render.output import note
from sealcast.errors import BadInput

if TYPE_CHECKING:
    from sealcast.scoring.predictions import Predictions


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Columns: forecaster, condition_id, market_price, forecast, outcome; optionally round, category, "
        "event, forecast_time, resolved_at. Leave outcome blank while it is pending, or write void."
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV, TSV, JSON Lines or xlsx table")
    board_view.add_board_options(parser)
    add_encoding(parser)


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", metavar="NAME", help="of a table that is neither Unicode nor Western, such as cp1251"
    )


def load_table(path: Path, arguments: argparse.Namespace) -> tuple["Predictions", dict[str, object]]:
    """With what belongs in the JSON beside its numbers: an exported league's labels."""
    from sealcast.scoring.forecasts import read_forecasts
    from sealcast.scoring.tabulate import tabulate

    is_windowed = arguments.window != "all"
    forecasts = read_forecasts(path, need_times=is_windowed, encoding=arguments.encoding)
    for line in forecasts.notes:
        note(line)
    if is_windowed and forecasts.time_column == "forecast_time":
        note(f"{path} has no resolved_at, so the window goes by forecast_time")
    return tabulate(forecasts), {"labels": forecasts.league_labels} if forecasts.league_labels else {}


def run(arguments: argparse.Namespace) -> int:
    from sealcast.history.bundle_file import is_bundle

    if is_bundle(arguments.file):
        raise BadInput(f"{arguments.file} is a bundle, not a table; `sealcast leaderboard` shows its board")
    table, facts = load_table(arguments.file, arguments)
    board_view.show(table, arguments, facts)
    return 0
