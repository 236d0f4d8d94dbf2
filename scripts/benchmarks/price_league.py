"""How well a price league's baseline is calibrated, and the gas of rounds that two rival keepers run."""

import argparse
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from unittest import mock

from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.render.local_league import Progress
from sealcast.cli.render.output import print_json, print_table
from sealcast.local.anvil import UnlockedAccount
from sealcast.local.feeds import read_hourly_prices
from sealcast.protocol.price_legs import HOURLY_OFFSETS, PERIODS, outcome, random_walk
from sealcast.protocol.types import CERTAIN, MarketStatus
from sealcast.sandbox.price_league import play_prices, price_script


def calibration(prices: Sequence[int]) -> dict[str, float]:
    """Over every hour, by the contract's rule. The error is the mean gap to the frequency, in ten bins."""
    gaps, counts, squares = defaultdict(float), Counter(), 0.0
    for hour in range(PERIODS, len(prices) - 1):
        recent = prices[hour - PERIODS : hour + 1][::-1]
        for offset in HOURLY_OFFSETS:
            chance = random_walk(offset, recent) / CERTAIN
            miss = chance - (outcome(offset, prices[hour], prices[hour + 1]) is MarketStatus.YES)
            gaps[int(chance * 10)] += miss
            counts[int(chance * 10)] += 1
            squares += miss**2
    return {
        "forecasts": counts.total(),
        "brier": round(squares / counts.total(), 4),
        "calibration_error": round(sum(map(abs, gaps.values())) / counts.total(), 4),
        "worst_bin_error": round(max(abs(gaps[place]) / count for place, count in counts.items()), 4),
    }


def play(answers: dict[int, int], rounds: int) -> dict[str, object]:
    gas, transact_all = defaultdict(list), UnlockedAccount.transact_all

    def recording(account, calls):
        receipts = transact_all(account, calls)
        for call, receipt in zip(calls, receipts, strict=True):
            gas[call.label].append(receipt.gas_used)
        return receipts

    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(UnlockedAccount, "transact_all", recording),
    ):
        played = play_prices(price_script(rounds, 9, 1, answers, "prices"), Path(folder), Progress())
    result, steps = played.verification, ("open", "postBaseline", "resolve")
    usual = {f"gas_{step}": sorted(gas[step])[len(gas[step]) // 2] for step in steps}
    return {
        "verified": result.verified,
        "scored_rounds": sum(bool(past.resolved) for past in result.history.rounds.values()),
        "void_rounds": result.validity.counts.void_rounds,
        **usual,
        "gas_per_round": sum(usual.values()),
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench price_league", description=__doc__)
    parser.add_argument("prices", type=Path, help="a table of hourly prices")
    parser.add_argument("--rounds", type=whole_number(1, 2000), default=200)
    add_json(parser)
    arguments = parser.parse_args()

    answers, _ = read_hourly_prices(arguments.prices)
    figures = calibration(list(answers.values())) | play(answers, arguments.rounds)
    if arguments.json:
        print_json(figures)
    else:
        print_table(["figure", "value"], list(figures.items()), left=["figure"])
    return int(not figures["verified"])


if __name__ == "__main__":
    sys.exit(main())
