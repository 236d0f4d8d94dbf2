"""`sealcast score`: the board for a table of forecasts."""

import argparse
from pathlib import Path

from sealcast.cli.options.scoring import add_board_options, add_table_options, load_table
from sealcast.cli.render import boards
from sealcast.errors import BadInput


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Columns: forecaster, question (or condition_id), forecast, outcome; optionally market_price, option "
        "or threshold, round, category, event, forecast_time, resolved_at, answered, later_price. Leave "
        "outcome blank while it is pending, or write void."
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV, TSV, JSON, Parquet or xlsx table")
    add_board_options(parser)
    add_table_options(parser)


def run(arguments: argparse.Namespace) -> int:
    try:
        table, facts = load_table(arguments.file, arguments)
    except BadInput:
        _refuse_a_bundle(arguments.file)
        raise
    boards.show(table, arguments, facts)
    return 0


def _refuse_a_bundle(path: Path) -> None:
    """Asked only once reading has failed, since this import would make every `score` a tenth slower."""
    from sealcast.history.bundle_file import is_bundle

    if is_bundle(path):
        raise BadInput(f"{path} is a bundle, not a table; `sealcast leaderboard` shows its board") from None
