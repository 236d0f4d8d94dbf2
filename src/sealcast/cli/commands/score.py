"""`sealcast score`: the board for a table of forecasts. Given a league, it is `leaderboard`."""

import argparse

from sealcast.cli.commands import leaderboard


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A table is CSV, TSV, JSON, Parquet or xlsx. Columns: forecaster, question (or condition_id), "
        "forecast, outcome; optionally market_price, option or threshold, round, category, event, "
        "forecast_time, resolved_at, answered, later_price. Leave outcome blank while it is pending, or "
        "write void."
    )
    leaderboard.configure(parser)


def run(arguments: argparse.Namespace) -> int:
    return leaderboard.show_board(arguments, prefers_table=True)
