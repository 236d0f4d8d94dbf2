"""Times `sealcast replay --agent` beside Inspect, each with its defaults, on one loopback endpoint.

Each is a whole process, and both send the same prompts and must get the same alpha. Sealcast also seals,
settles and verifies every forecast on a local chain.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

import httpx

from sealcast.agents.forecasters.llm_config import AgentSettings
from sealcast.agents.forecasters.llm_prompts import prompt_for
from sealcast.agents.forecasters.observation import Observation
from sealcast.agents.forecasters.question import questions_in
from sealcast.llm.conversation import opening_messages
from sealcast.sandbox.past_rounds import find_past_rounds
from sealcast.support.files import cache_dir

INSPECT = "inspect-ai==0.3.299"
SETS = 18


def inspect_python():
    """Inspect gets an environment of its own, in the cache, since its pins are not ours."""
    folder = cache_dir() / INSPECT.replace("==", "-")
    if not (folder / "ready").exists():
        print(f"Installing {INSPECT} into {folder} (once)", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "-q", INSPECT, "openai"], check=True)
        (folder / "ready").touch()
    return folder / "bin" / "python"


def write_sets(folder, questions):
    """Simulated sets in ForecastBench's shape, a fortnight apart."""
    draws = random.Random(1)
    folder.mkdir()
    for number in range(SETS):
        due, asked, resolved = date(2026, 1, 4) + timedelta(14 * number), [], []
        for index in range(number, questions, SETS):
            key, price = {"id": f"0x{index + 1:064x}", "source": "polymarket"}, round(draws.random(), 3)
            text = {"question": f"Will simulated thing {index} happen?", "background": "Its rules. " * 90}
            asked.append(key | text | {"freeze_datetime_value": str(price)})
            outcome = {"resolved": True, "resolved_to": float(draws.random() < price)}
            resolved.append(key | outcome | {"resolution_date": str(due + timedelta(draws.randint(1, 90)))})
        head = {"forecast_due_date": str(due), "question_set": f"{due}-llm.json"}
        (folder / f"{due}-llm.json").write_text(json.dumps(head | {"questions": asked}))
        (folder / f"{due}-resolutions.json").write_text(json.dumps(head | {"resolutions": resolved}))
    return [folder]


def prompts_of(sets):
    settings, rows = AgentSettings(base_url="http://127.0.0.1", model="m"), []
    for past in find_past_rounds(sets)[0]:
        seen = Observation.of([each.market for each in past.markets], past.cutoff)
        for question, each in zip(questions_in(seen.markets), past.markets, strict=True):
            prompt = prompt_for(question, settings)
            system, user = opening_messages(prompt.system, prompt.text, prompt.schema)
            facts = {"price": each.market.price, "outcome": int(each.happened)}
            rows.append({"system": system["content"], "user": user["content"], "facts": facts})
    return rows


@contextmanager
def endpoint(seconds):
    command = [sys.executable, "-m", "scripts.benchmarks._endpoint", str(seconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def timed(command, url, questions, **environment):
    """Its JSON, and its figures."""
    used, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    seconds, cpu = time.perf_counter() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    counts = httpx.get(f"{url}/counts", trust_env=False).json()
    figures = {"questions_per_second": questions / seconds, "seconds": seconds, "cpu_seconds": cpu}
    return json.loads(done.stdout), {name: round(value, 1) for name, value in figures.items()} | counts


def measure(sets, questions, latency, python, folder):
    with endpoint(latency) as url:
        (models := folder / "models.toml").write_text(f'[models.m]\nbase_url = "{url}/v1"\nmodel = "m"\n')
        replay = ["replay", *sets, "--agent", models, "--out", folder / f"out-{latency}", "--json"]
        board, ours = timed([sys.executable, "-m", "sealcast", *replay], url, questions)
        task = [python, "-P", Path(__file__).with_name("_inspect_task.py"), folder / "prompts.json", folder]
        log, theirs = timed(task, url, questions, LOOPBACK_BASE_URL=f"{url}/v1", LOOPBACK_API_KEY="none")
    alpha = next(agent["alpha"] for agent in board["agents"] if agent["name"] == "m")
    if abs(alpha - log["alpha"]) > 1e-9 or not ours["requests"] == theirs["requests"] == questions:
        sys.exit(f"the two did not do the same job: alpha {alpha} and {log['alpha']}; {ours}; {theirs}")
    return {
        "latency": latency,
        **ours,
        "inspect": theirs,
        "ratio": round(theirs["seconds"] / ours["seconds"], 2),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=Path, nargs="+", help="ForecastBench's sets (default: simulated ones)")
    parser.add_argument("--questions", type=int, default=798, help="how many to simulate")
    parser.add_argument("--latency", type=float, nargs="+", default=[0.2, 2], metavar="SECONDS")
    parser.add_argument("--inspect-python", type=Path, help=f"a Python with {INSPECT} and openai")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    python = arguments.inspect_python or inspect_python()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sets = arguments.sets or write_sets(folder / "sets", arguments.questions)
        # Neither is timed while it compiles its modules or fetches Anvil.
        warm = write_sets(folder / "warm", 1)
        (folder / "prompts.json").write_text(json.dumps(prompts_of(warm)))
        measure(warm, 1, 0, python, folder)
        (folder / "prompts.json").write_text(json.dumps(rows := prompts_of(sets)))
        runs = [measure(sets, len(rows), latency, python, folder) for latency in arguments.latency]
    if arguments.json:
        speed, ratio = (min(run[key] for run in runs) for key in ("questions_per_second", "ratio"))
        print(
            json.dumps({"questions": len(rows), "questions_per_second": speed, "ratio": ratio, "runs": runs})
        )
        return
    print(f"{len(rows)} {'real' if arguments.sets else 'simulated'} questions, beside {INSPECT}")
    for run in runs:
        for name, each in (("Sealcast", run), ("Inspect", run["inspect"])):
            speed = f"{each['questions_per_second']} questions a second"
            times = f"{each['seconds']} s, {each['cpu_seconds']} CPU s, up to {each['most_at_once']} at once"
            print(f"{run['latency']:g} s a reply, {name}: {speed} ({times})")
        print(f"  {run['ratio']} times Inspect's speed")


if __name__ == "__main__":
    main()
