"""A folder with a few simulated bars, in which to run paper strategies through the command line."""

import json
import math
import textwrap
from datetime import date, timedelta
from pathlib import Path

from tests.support.cli import sealcast

WEEKDAYS = [day for day in (date(2025, 1, 6) + timedelta(n) for n in range(40)) if day.weekday() < 5]


def simulated_rows():
    for speed, symbol in enumerate(["IDX", "A", "B", "C"], 1):
        for step, day in enumerate(WEEKDAYS):
            opening, close = (round(50 + 2 * math.sin(speed * (step + part)), 2) for part in (0, 0.7))
            yield [str(day), symbol, opening, 60, 40, close, 1000 + step]


class Desk:
    def __init__(self, folder):
        self.folder, self.out, self.spec = folder, folder / "out", folder / "spec.toml"
        self.write_bars(simulated_rows())

    def write_bars(self, rows):
        lines = ["date,symbol,open,high,low,close,volume", *(",".join(map(str, row)) for row in rows)]
        (self.folder / "bars.csv").write_text("\n".join(lines))

    def write_code(self, source):
        (self.folder / "mine.py").write_text(textwrap.dedent(source))

    def write_spec(self, *strategies, tables="", **terms):
        usual = {"bars": "bars.csv", "benchmark": "IDX", "cadence": "daily", "strategies": strategies}
        lines = [f"{key} = {json.dumps(value)}" for key, value in (usual | terms).items()]
        self.spec.write_text("\n".join([*lines, tables]))

    def run(self, *strategies, flags=("--json",), **terms):
        self.write_spec(*strategies, **terms)
        return sealcast("paper", "run", self.spec, "--out", self.out, *flags)

    def one(self, strategy, **terms):
        """The run's row on the board, and its record."""
        result = self.run(strategy, **terms)
        assert result.out, result.err
        (row,) = result.json["runs"]
        return row, json.loads(Path(row["record"]).read_text())

    def verify(self, *flags):
        return sealcast("paper", "verify", self.out, *flags)
