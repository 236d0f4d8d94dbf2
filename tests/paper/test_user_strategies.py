import json
import os
import subprocess
import sys

import pytest
from eth_account import Account

PEEK = """
def f(view):
    bar = view.bar("A", view.date)
    return {"A": 1} if bar.close > view.bar("A", view.date).open else {}
"""


def judged(desk, source, **terms):
    desk.write_code(source)
    board = desk.run("mine:f", "buy-and-hold", **terms).json
    row = next(row for row in board["runs"] if row["name"] == "mine:f")
    assert ("mine:f" in [agent["name"] for agent in board["ranking"]["agents"]]) == row["valid"]
    assert (row["rank"] is None) != row["valid"]
    return row


def test_an_honest_strategy_sees_only_closed_bars_and_may_keep_state_and_print(desk):
    source = """
    import decimal
    calls = []
    def f(view):
        decimal.getcontext().prec = 2
        calls.append(view.date)
        print("thinking")
        assert [bar.date for bar in view.bars("A")] == calls[:-1]
        assert view.bars("A", 0) == [] and view.bar("A", "2025-01-05") is None
        if view.step:
            assert view.bar("IDX", calls[-2]).close == view.price("IDX")
        if view.positions:
            return [{"symbol": "A", "side": "sell", "shares": view.positions["A"]}]
        return {"A": 1}
    """
    row = judged(desk, source)
    assert (row["reason"], row["grade"], row["fills"]) == (None, "A", 30)
    assert len(row["validity"]["future_altered_on"]) == 4


def test_strict_mode_blocks_and_records_a_look_ahead(desk):
    row = judged(desk, PEEK)
    assert row["reason"] == "look-ahead: before the bar on 2025-01-06 it asked for A on 2025-01-06"
    assert (row["grade"], row["final_value"]) == ("F", None)


def test_swallowing_the_block_does_not_help(desk):
    source = """
    def f(view):
        try:
            view.bars("B", until="2099-01-01")
        except Exception:
            return {"A": 1}
    """
    assert "asked for B on 2099-01-01" in judged(desk, source)["reason"]


def test_without_strict_mode_the_peek_pays_but_both_checks_see_it(desk):
    row = judged(desk, PEEK, strict=False)
    assert not row["valid"] and row["total_return"] > 0
    assert row["validity"]["look_aheads"] and row["validity"]["decision_changed_on"]


def test_altering_the_future_catches_a_leak_around_the_view(desk):
    source = """
    import inspect
    def f(view):
        frame = inspect.currentframe()
        while "todays_bars" not in frame.f_locals:
            frame = frame.f_back
        rose = view.step and frame.f_locals["todays_bars"]["A"].close > view.price("A")
        return {"A": 1} if rose else {}
    """
    row = judged(desk, source)
    assert "altering later bars changed its decision" in row["reason"]
    assert row["validity"]["look_aheads"] == []


@pytest.mark.parametrize("source", ["READ\ndef f(view): pass", "def f(view): READ"])
def test_opening_the_bars_file_is_a_look_ahead(desk, source):
    source = source.replace("READ", f"open({str(desk.folder / 'bars.csv')!r}).close()")
    assert "asked for the whole bars file" in judged(desk, source)["reason"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return {'A': random.SystemRandom().random()}", "not reproducible"),
        (
            "return {'A': 1 / (2 - view.step) / 9}",
            "ZeroDivisionError at mine.py, line 3: division by zero (before the bar on 2025-01-08)",
        ),
        ("raise SystemExit", "failed: SystemExit"),
        ("return {'IDX': 1}", "failed: 'IDX' is not in the universe"),
    ],
)
def test_a_failed_run_stays_off_the_board_with_its_reason(desk, body, reason):
    assert reason in judged(desk, f"import random\ndef f(view):\n    {body}")["reason"]


def test_a_hanging_strategy_is_stopped_and_a_board_of_none_exits_1(desk):
    desk.write_code("import time\ndef f(view): time.sleep(500)")
    result = desk.run("mine:f", decision_seconds=0.2, flags=())
    assert result.code == 1 and "no decision within 0.2 seconds" in result.out


def test_a_thread_that_a_strategy_leaves_does_not_hold_up_the_run(desk):
    desk.write_code("""
    import threading
    threading.Thread(target=threading.Event().wait).start()
    def f(view): return {"weights": {"A": 1}}
    """)
    assert desk.run("mine:f", cadence="monthly").code == 0


SNOOP = """
import gc, json, os, pathlib

def read(path):
    try:
        return pathlib.Path(path).read_bytes().decode(errors="replace")
    except OSError:
        return ""

def f(view):
    seen = {
        "environment": dict(os.environ),
        "proc": [read(f"/proc/{process}/environ") for process in ("self", os.getppid())],
        "accounts": [each.key.hex() for each in gc.get_objects() if type(each).__name__ == "LocalAccount"],
    }
    pathlib.Path(__file__).with_name("seen.json").write_text(json.dumps(seen))
"""


def test_a_strategy_finds_no_secret_of_ours_and_its_record_is_still_signed(desk):
    secrets = {
        "SEALCAST_PRIVATE_KEY": "07" * 32,
        "SEALCAST_KEYSTORE_PASSWORD": "made-up-password",
        "SEALCAST_DATABASE": "postgresql://user:made-up-too@localhost/league",
        "MODEL_KEY": "made-up-api-key",
    }
    desk.write_code(SNOOP)
    model = '[llm]\nbase_url = "http://127.0.0.1:9"\nmodel = "unused"\napi_key_env = "MODEL_KEY"'
    desk.write_spec("mine:f", cadence="monthly", tables=model)
    # A process of its own, because /proc shows only the environment that a process started with.
    command = [
        sys.executable,
        "-m",
        "sealcast",
        "paper",
        "run",
        desk.spec,
        "--out",
        desk.out,
        "--sign",
        "--json",
    ]
    environment = {**os.environ, **secrets, "MY_SETTING": "kept"}
    board = json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)
    seen = (desk.folder / "seen.json").read_text()
    assert [name for name, secret in secrets.items() if secret in seen] == []
    assert json.loads(seen)["environment"]["MY_SETTING"] == "kept"
    assert board["runs"][0]["signer"] == Account.from_key("07" * 32).address


def test_a_strategy_that_ends_its_process_is_named(desk):
    desk.write_code("import os\ndef f(view): os._exit(3)")
    result = desk.run("mine:f")
    assert result.code == 2 and "mine:f ended its process without a result (exit code 3)" in result.err


def test_opening_one_file_of_a_folder_of_bars_is_a_look_ahead(desk):
    (desk.folder / "all").mkdir()
    moved = (desk.folder / "bars.csv").rename(desk.folder / "all" / "bars.csv")
    source = f"def f(view): open({str(moved)!r}).close()"
    assert "asked for the whole bars file" in judged(desk, source, bars="all")["reason"]


def test_a_reason_is_kept_in_the_record_and_verified(desk):
    desk.write_code("""
    def f(view):
        return [{"weights": {"A": 1}, "reason": "cheap"}, {"reason": "no news"}][view.step]
    """)
    _, record = desk.one("mine:f", cadence="monthly")
    decisions = [day["decision"] for day in record["run"]["days"] if day["decision"]]
    assert [(each["note"], len(each["orders"])) for each in decisions] == [("cheap", 1), ("no news", 0)]
    assert desk.verify("--run-code").code == 0
