"""Times `sealcast study` on a million simulated predictions, beside pandas and statsmodels.

Each job is a whole process, imports and reading the file included.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

AGENTS, CATEGORIES = 20, 6


def write_tables(size, folder):
    """With prices and without. Probabilities have four decimals, and rounds resolve over a year."""
    import numpy as np
    import pandas as pd

    from scripts.benchmarks.board import league

    table = league(size, AGENTS)
    days = pd.to_timedelta(table.round * 365 // table.rounds, "D") + pd.Timestamp("2025-01-01")
    frame = pd.DataFrame(
        {
            "forecaster": np.array([each.name for each in table.roster])[table.agent],
            "round": table.round,
            "condition_id": np.array([f"0x{each:064x}" for each in range(size // AGENTS)])[table.market],
            "category": np.array([f"topic {each}" for each in range(CATEGORIES)])[table.market % CATEGORIES],
            "resolved_at": days,
            "market_price": table.price.round(4),
            "forecast": table.forecast.round(4),
            "outcome": table.outcome.astype(int),
        }
    )
    frame.to_csv(folder / "priced.csv", index=False)
    frame.drop(columns="market_price").to_csv(folder / "unpriced.csv", index=False)


def with_statsmodels(path):
    """Only each agent's and each pair's test, with no checks of the table."""
    import numpy as np
    import pandas as pd
    from statsmodels.regression.linear_model import OLS

    frame = pd.read_csv(path)
    frame["alpha"] = (frame.market_price - frame.outcome) ** 2 - (frame.forecast - frame.outcome) ** 2
    wide = frame.pivot(index=["round", "condition_id"], columns="forecaster", values="alpha")
    clusters = {"groups": wide.index.get_level_values("round").to_numpy()}

    def p_value(values):
        model = OLS(values.to_numpy(), np.ones(len(values)))
        return {"p_value": model.fit(cov_type="cluster", cov_kwds=clusters, use_t=True).pvalues[0]}

    pairs = [p_value(wide[a] - wide[b]) for a, b in itertools.combinations(wide, 2)]
    print(json.dumps({"agents": [p_value(wide[name]) for name in wide], "pairs": pairs}))


def measure(*words):
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", *map(str, words)], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{words} failed")
    return {
        "seconds": round(time.perf_counter() - start, 1),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_mb": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 2**20),
    }, output


def run(size):
    with tempfile.TemporaryDirectory() as name:
        folder, study = Path(name), ("sealcast", "study", "--json")
        measure(__spec__.name, "--predictions", size, "--write", folder)
        jobs = {
            "study": measure(*study, folder / "priced.csv"),
            "study_with_figures": measure(*study, folder / "priced.csv", "--out", folder / "out"),
            "study_with_no_prices": measure(*study, folder / "unpriced.csv"),
            "statsmodels": measure(__spec__.name, "--baseline", folder / "priced.csv"),
        }
    for part in ("agents", "pairs"):
        ours, theirs = (
            sorted(row["p_value"] for row in json.loads(jobs[job][1])[part])
            for job in ("study", "statsmodels")
        )
        if max(abs(a - b) for a, b in zip(ours, theirs, strict=True)) > 1e-9:
            raise SystemExit(f"the p-values of the {part} disagree")
    return {job: figures for job, (figures, _) in jobs.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--predictions", type=int, default=1_000_000)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--baseline", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        write_tables(arguments.predictions, arguments.write)
    elif arguments.baseline:
        with_statsmodels(arguments.baseline)
    elif arguments.json:
        print(
            json.dumps({"predictions": arguments.predictions, "agents": AGENTS, **run(arguments.predictions)})
        )
    else:
        from sealcast.cli.render.output import print_table

        heading = f"{arguments.predictions:,} simulated predictions"
        rows = [(job.replace("_", " "), *each.values()) for job, each in run(arguments.predictions).items()]
        print_table((heading, "Seconds", "CPU seconds", "Peak MB"), rows, left={heading})


if __name__ == "__main__":
    main()
