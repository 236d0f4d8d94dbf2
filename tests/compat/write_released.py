"""Wrote the files in released/. Run it only from a checkout of the release, 8e1f45e.

Copy tests/compat into that checkout, and run `python -m tests.compat.write_released`. Salts and Ann's key are
random, so every run gives other bytes. Never run it to make a failing test pass.

The leagues' story, which the tests carry on:

    round 1  league 1, day 1  Ann, Bob and Bob's model enter; scored and published
    round 2  league 2, day 1  a baseline from order books; nobody enters
    round 3  league 1, day 2  resolved; Bob is scored, and Ann's entry has no envelope and is unopened
    round 4  league 1, day 3  open; Bob's commit and Cy's name are sent but not mined, and Cy's commit waits
    round 5  league 2, day 3  signed and stored by the operator, but never mined
"""

import json
import math
import shutil
import sqlite3
import tempfile
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from eth_utils import keccak

from tests.compat.world import (
    ADDRESSES,
    BEACON_HASH,
    HOUR,
    LISTINGS,
    RELEASED,
    deadline,
    empty_world,
    eventually,
    get,
    python_blocks,
    read_json,
    sealcast,
    started,
)

# The two configs use every key between them but `keystore`, `arena` and `id`, which test_settings.py adds.
LEAGUE = """\
version = 1

[chain]
rpc = ["{rpc}"]
chain_id = 31337
deployment = "sealcast-deployment.json"
max_fee_gwei = 500
confirmations = 1

[drand]
urls = ["{outside}"]
chain_hash = "{beacon}"

[schedule]
every = "1d"
first_deadline = 2026-01-01T12:00:00Z
last_deadline = "2027-01-01T12:00:00Z"
open_for = "1d"
min_open = "1h"
"""
OWN = """
[league]
name = "Own questions"
kind = "simulated"
questions = "questions.csv"
baseline_window = "5m"
unlock_delay = "90s"
expiry_delay = "1w"
grace = "12d"

[selection]
markets = 2

[keeper]
enabled = true
reveal_early = false
publish_every = "1h"
publications_per_day = 50
"""
LISTED = """
[league]
name = "Listed markets"

[selection]
markets = 2
min_markets = 2
min_volume = 20_000
max_spread = 0.04
min_price = 0.1
max_price = 0.9
min_horizon = "12h"
max_horizon = "36h"
per_event = 2
repeat_events = true
per_category = 3
categories = ["science", "tech"]
excluded_categories = ["sports"]
baseline_max_spread = 0.08

[polymarket]
gamma_url = "{outside}"
clob_url = "{outside}"

[service]
data = "listed-data"
host = "127.0.0.1"
port = 8601

[alerts]
webhook = "{outside}/alerts"
min_balance = 1
"""
QUESTIONS = """\
id,question,prior,end,category,rules,outcome
rain,Will it rain?,55%,1h,weather,Yes if the gauge shows 1 mm.,yes
,Will the café open?,0.3,1h,business,,no
ship,Will the release ship?,60%,1h,product,Yes if it is tagged.,yes
hire,Will the role be filled?,35%,1h,people,,no
wind,Will it be windy?,25%,1h,weather,Yes at 30 knots.,yes
cost,Will the bill be under budget?,70%,1h,business,Before tax.,no
"""
QUESTIONS_TOML = """\
version = 1

[[question]]
id = "vendor"
question = "Which vendor wins?"
prior = 0.7
end = "14d"
rules = "By the signed contract."
category = "business"
event = "tender"
yes_label = "Incumbent"
no_label = "Challenger"

[[question]]
question = "Will the  naïve plan work?"
prior = "40%"
end = 2026-03-01
"""
MODELS = """\
version = 1

[defaults]
base_url = "{outside}/v1"
temperature = 0
max_seconds = 480
max_tokens = 100000
max_reply_tokens = 500
timeout_seconds = 60
retries = 1

[models.careful]
model = "stand-in"
instructions = "Be careful."
tools = ["market_details", "price_history", "web_search"]
max_tool_calls = 2
max_repairs = 1
parallel = 2
max_cost = 1.0
input_price = 1
output_price = 2

[search]
provider = "searxng"
url = "{outside}"
max_results = 3
"""
SPEC = """\
bars = "bars.csv"
benchmark = "INDEX"
strategies = ["buy-and-hold", "momentum", "random", "released_strategy:alternate", "llm"]
start = 2025-01-13
end = 2025-01-31
capital = 10000
cadence = "weekly"
cost_bps = 5
fill = "open"
universe = ["A", "B"]
simulated = true
seed = 7
strict = true
decision_seconds = 30

[llm]
base_url = "{outside}/v1"
model = "stand-in"
"""
STRATEGY = """\
def alternate(view):
    return {view.universe[view.step % 2]: 0.9}
"""
TRADES = """\
agent,venue,status,pnl,time,model
ann,spot,closed,35.72,2025-06-01T12:00:00Z,rule
ann,futures,closed,-10.5,2025-06-02T12:00:00Z,rule
bob,pm,closed,4,2025-06-02T13:00:00Z,
bob,prediction,open,1.25,2025-06-03T12:00:00Z,
"""


def write_inputs(world):
    texts = {
        "own.toml": LEAGUE + OWN,
        "listed.toml": LEAGUE + LISTED,
        "models.toml": MODELS,
        "paper/spec.toml": SPEC,
    }
    places = {"rpc": world.chain.url, "outside": world.outside.url, "beacon": BEACON_HASH}
    texts = {name: text.format(**places) for name, text in texts.items()}
    texts |= {"questions.csv": QUESTIONS, "questions.toml": QUESTIONS_TOML}
    texts |= {"paper/released_strategy.py": STRATEGY, "paper/trades.csv": TRADES, "paper/bars.csv": bars()}
    Path("paper").mkdir()
    for name, text in texts.items():
        Path(name).write_text(text, encoding="utf-8")


def bars():
    lines = ["date,symbol,open,high,low,close,volume"]
    for number in range(31):
        if (day := date(2025, 1, 1) + timedelta(number)).weekday() < 5:
            for shift, symbol in enumerate(("INDEX", "A", "B")):
                first, last = (100 + 3 * math.sin(shift + (number + part) / 2) for part in (0, 0.7))
                prices = (first, max(first, last) + 1, min(first, last) - 1, last)
                lines.append(f"{day},{symbol},{','.join(f'{price:.2f}' for price in prices)},1000")
    return "\n".join(lines) + "\n"


def rows(database, query):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(query).fetchall()


def play(world):
    chain, node = world.chain, world.node
    sealcast("deploy", *node, key="operator")
    ctf = read_json("sealcast-deployment.json")["ctf"]
    for listing in LISTINGS:
        selector = keccak(text="prepareCondition(address,bytes32,uint256)")[:4].hex()
        chain.send(ctf, f"0x{selector}{listing['resolvedBy'][2:]:0>64}{listing['questionID'][2:]}{2:064x}")
    for config in ("own.toml", "listed.toml"):
        sealcast("league", "create", config, key="operator")
    world.round("open")
    world.round("open", config="listed.toml")

    with world.relayer("--database", "relayer.sqlite") as ready:
        relayer = ("--relayer", ready["relayer"], *node, "--league", 1)
        ann = sealcast("agent", "init", *relayer, "--home", "ann")["address"]
        sealcast("agent", "register", "Ann", "--model", "by hand", "--home", "ann")
        sealcast("agent", "commit", 0.8, 0.1, "--reasoning", "Clouds, and a café.", "--home", "ann")
        sealcast("agent", "register", "Bob", *relayer, key="bob")
        sealcast("agent", "commit", 0.5, 0.45, *relayer, key="bob")
        [entry] = sealcast("agent", "run", "models.toml", "--once", *relayer, key="bob")["entries"]
        chain.travel_to(deadline(1))
        world.round("baseline", 1)
        world.round("baseline", 2, config="listed.toml")
        finish(world, 1, day=1)

        world.round("open")
        eventually(lambda: get(f"{ready['relayer']}/v1/rounds/3").is_success)
        sealcast("agent", "commit", 0.9, 0.2, "--no-timelock", "--reasoning", "Unopened.", "--home", "ann")
        sealcast("agent", "commit", 0.4, 0.5, *relayer, key="bob")
        chain.travel_to(deadline(2))
        world.round("baseline", 3)
        finish(world, 3, day=2)
        world.round("open")
        eventually(lambda: not rows("relayer.sqlite", "SELECT id FROM transactions"))

    Path("reasoning").mkdir()
    Path(f"reasoning/0x{keccak(text=entry['reasoning']).hex()}").write_text(entry["reasoning"])
    urls = {"rpc": chain.url, "outside": world.outside.url, "relayer": ready["relayer"]}
    return {"urls": urls, "ann": ann, "model": entry["agent"]}


def finish(world, round_id, day):
    world.chain.travel_to(deadline(day) + HOUR)
    world.round("resolve", round_id)
    world.round("settle", round_id)


def leave_work_queued(world):
    """Kills the relayer and the operator while the chain mines nothing."""

    def until(database, query, count, *words, **options):
        with started(*words, **options):
            eventually(lambda: len(rows(database, query)) == count)

    world.chain.call("evm_setAutomine", False)
    sent, queued = (f"SELECT agent FROM messages WHERE state = '{state}'" for state in ("sent", "queued"))
    with world.relayer("--database", "relayer.sqlite") as ready:
        relayer = ("--relayer", ready["relayer"], *world.node, "--league", 1)
        until("relayer.sqlite", sent, 1, "agent", "commit", 0.6, 0.3, *relayer, key="bob")
        until("relayer.sqlite", sent, 2, "agent", "register", "Cy", *relayer, key="cy")
    with world.relayer("--database", "relayer.sqlite", "--linger", 60) as ready:
        relayer = ("--relayer", ready["relayer"], *world.node, "--league", 1)
        commit = ("commit", 0.2, 0.9, "--reasoning", "Kept in the queue.")
        until("relayer.sqlite", queued, 1, "agent", *commit, *relayer, key="cy")

    operator = ADDRESSES["operator"]
    nonce = world.chain.call("eth_getTransactionCount", operator, "pending")
    with started("operator", "run", "listed.toml", "--once", key="operator"):
        eventually(lambda: world.chain.call("eth_getTransactionCount", operator, "pending") != nonce)

    pending = {}
    for name, database in (("relayer", "relayer.sqlite"), ("operator", "listed-data/transactions.sqlite")):
        attempts = rows(database, "SELECT signed FROM attempts")
        pending[name] = ["0x" + keccak(signed).hex() for (signed,) in attempts]
        rows(database, "VACUUM")
    return pending


def export(world):
    league = (*world.node, "--league", 1, "--no-cache")
    sealcast("export", *league, "--out", "bundle.json", "--csv", "league.csv")
    sealcast("export", *league, "--out", "bundle.json.gz")
    sealcast("export", *league, "--out", "signed.json", "--sign", key="operator")
    sealcast("demo", "--rounds", 12, "--markets", 3, "--agents", 6, "--out", "demo")
    sealcast("export", "demo/bundle.json", "--out", "demo.json.gz")
    sealcast("paper", "run", "paper/spec.toml", "--out", "paper/runs", "--sign", key="operator")
    sealcast("report", "bundle.json", "--out", "site")
    # The site's list of files is whole, but of its pages and assets only a few are kept.
    shutil.rmtree("site/assets")
    for page in Path("site").rglob("*.html"):
        if page.name != "index.html" and "round" not in page.name:
            page.unlink()


def copy_python_blocks():
    root = RELEASED.parents[2]
    Path("docs").mkdir()
    for page in (root / "README.md", *root.glob("docs/*.md")):
        for number, block in enumerate(python_blocks(page), 1):
            Path(f"docs/{page.stem.lower().replace('-', '_')}_{number}.py").write_text(block, "utf-8")


def main():
    with tempfile.TemporaryDirectory() as folder, empty_world(folder) as world:
        write_inputs(world)
        copy_python_blocks()
        facts = play(world)
        export(world)
        Path("chain.json").write_text(json.dumps(world.chain.blocks(), indent=1) + "\n")
        facts["pending"] = leave_work_queued(world)
        Path("facts.json").write_text(json.dumps(facts, indent=1) + "\n")
        unwanted = ("demo", "cache", "sealcast-out", "__pycache__", "*.lock", "*-wal", "*-shm")
        shutil.copytree(folder, RELEASED, ignore=shutil.ignore_patterns(*unwanted), dirs_exist_ok=True)


if __name__ == "__main__":
    main()
