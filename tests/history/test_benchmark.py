import json
import subprocess
import sys
from pathlib import Path

from scripts.benchmarks import verify_requests


def test_the_benchmark_runs_and_its_baseline_agrees_with_the_verifier():
    command = [sys.executable, "-m", "scripts.benchmarks.verify", "--predictions", "1400", "--json"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    figures = json.loads(done.stdout)
    assert figures["ratio"] > 0 and [run["predictions"] for run in figures["runs"]] == [1400]


def test_requests_hardly_grow_with_the_rounds():
    figures = verify_requests.measure(8)
    assert figures["requests"] <= 40 < 8 * 8 < figures["baseline_requests"]
