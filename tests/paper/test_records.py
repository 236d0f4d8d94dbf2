import json
from pathlib import Path

import pytest
from eth_account import Account

from sealcast.paper.runs.record import hashes_of
from tests.support.chat_server import ChatServer, error
from tests.support.cli import sealcast
from tests.support.paper import WEEKDAYS, simulated_rows

ALL_IN = {"reason": "A looks strong", "weights": [{"symbol": "A", "weight": 1}]}


def rewrite(row, record, *, rehash):
    if rehash:
        record["hashes"] = hashes_of(record["run"])
    Path(row["record"]).write_text(json.dumps(record, indent=1))


def llm_table(server):
    return f'[llm]\nbase_url = "{server.url}"\nmodel = "stand-in"\nretries = 0'


def test_verifies_whatever_the_layout_and_notices_other_bars(desk):
    rewrite(*desk.one("momentum", cost_bps=3), rehash=False)
    assert desk.verify("--json").json["verified"] is True
    rows = list(simulated_rows())
    rows[40][5] += 0.01
    desk.write_bars(rows)
    result = desk.verify()
    assert result.code == 1 and "does not hold the bars" in result.out


@pytest.mark.parametrize(
    ("forge", "rehash", "message"),
    [
        (lambda run: run["days"][-1].update(value="999999"), False, "hashes don't match"),
        (lambda run: run["days"][-1].update(value="999999"), True, "accounting on 2025-02-14"),
        (lambda run: run["days"][3]["decision"].update(orders=[]), True, "decision on 2025-01-09"),
        (lambda run: run["days"].pop(), True, "in its days"),
        (lambda run: run["benchmark_values"].reverse(), True, "benchmark values"),
        (lambda run: run["terms"].update(cost_bps="50"), True, "accounting on 2025-01-06"),
        (lambda run: run["checks"].update(bars_present=119), True, "in its checks"),
    ],
)
def test_a_forged_record_is_not_verified(desk, forge, rehash, message):
    row, record = desk.one("random")
    forge(record["run"])
    rewrite(row, record, rehash=rehash)
    result = desk.verify()
    assert result.code == 1 and message in result.out


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda record: record.update(version=4), "upgrade Sealcast"),
        (lambda record: record.pop("format"), "not a run record"),
        (lambda record: record.pop("paths"), "paths is missing"),
        (lambda record: record["run"]["days"][0].update(cash="1e999999"), "run.days[0].cash is out of range"),
    ],
)
def test_a_malformed_record_is_bad_input(desk, spoil, message):
    row, record = desk.one("random")
    spoil(record)
    rewrite(row, record, rehash=False)
    result = desk.verify()
    assert result.code == 2 and message in result.err


def test_a_signature_names_its_signer_and_covers_the_run(desk, monkeypatch):
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", "07" * 32)
    row, record = desk.one("random", flags=("--json", "--sign"))
    assert f"signed by {Account.from_key('07' * 32).address}" in desk.verify().out
    record["run"]["strategy"]["seed"] = 5
    rewrite(row, record, rehash=True)
    assert "not its signer's" in desk.verify().out


def test_a_records_code_runs_only_when_allowed_and_must_be_the_same(desk):
    marker = desk.folder / "ran"
    source = f"open({str(marker)!r}, 'w').close()\ndef f(view): return {{'A': 1}}"
    desk.write_code(source)
    desk.one("mine:f")
    marker.unlink()
    result = desk.verify()
    assert result.code == 1 and "--run-code" in result.out and not marker.exists()
    assert desk.verify("--run-code").code == 0
    desk.write_code(source + "  # edited")
    assert "not the one that was run" in desk.verify("--run-code").out


def test_runs_under_other_terms_and_altered_records_stay_off_the_board(desk):
    row, record = desk.one("momentum", seed=9, cost_bps=10)
    record["run"]["days"][-1]["value"] = "999999"
    rewrite(row, record, rehash=False)
    desk.run("momentum", "buy-and-hold", cost_bps=10)
    desk.run("random", cost_bps=0)
    board = sealcast("paper", "board", desk.out, "--json").json
    assert {row["name"]: row["reason"] for row in board["runs"]} == {
        "momentum": None,
        "buy-and-hold": None,
        "random": "other terms: it has cost_bps 0, not 10",
    }
    assert len(board["ranking"]["agents"]) == 2 and board["unreadable"] == len(board["problems"]) == 1
    chosen = sealcast("paper", "board", desk.out, "--spec", desk.spec, "--json").json
    assert [agent["name"] for agent in chosen["ranking"]["agents"]] == ["random"]


def test_a_models_run_is_asked_once_and_verified_from_its_replies(desk):
    too_much = {"reason": "", "weights": [{"symbol": "A", "weight": 100}]}
    with ChatServer(too_much, ALL_IN) as server:
        row, record = desk.one("llm", cadence="weekly", tables=llm_table(server))
    assert len(server.requests) == 6 + 1
    assert (row["grade"], row["model"], row["prompt_version"]) == ("A", "stand-in", "paper-weights-1")
    assert record["run"]["days"][0]["decision"]["note"] == "A looks strong"
    friday_close = next(row[5] for row in simulated_rows() if row[:2] == ["2025-01-10", "A"])
    assert f"A,1.000,{friday_close:g}," in server.requests[2]["messages"][1]["content"]
    assert desk.verify().code == 0

    record["run"]["replies"][3]["text"] = json.dumps({"weights": {"B": 1}})
    rewrite(row, record, rehash=True)
    assert "decision on 2025-01-20" in desk.verify().out


@pytest.mark.parametrize(
    ("steps", "grade", "reason"),
    [
        (["?", "?", "?", ALL_IN], "C", None),
        (["?"], "F", "answered only 0.0%"),
        ([ALL_IN, error(503, "down")], "F", "HTTP 503"),
    ],
)
def test_a_models_failures_count_against_its_run(desk, steps, grade, reason):
    with ChatServer(*steps) as server:
        tables = llm_table(server) + '\n[llm.small]\nmodel = "small"'
        row, _ = desk.one("llm.small", cadence="weekly", tables=tables)
    assert (row["grade"], row["model"]) == (grade, "small")
    assert row["valid"] if reason is None else reason in row["reason"]
    assert desk.verify().code == 0


def test_a_board_marks_a_record_until_it_has_been_repeated(desk, tmp_path):
    def repeated(*flags):
        return {
            run["name"]: run["repeated"]
            for run in sealcast("paper", "board", desk.out, "--json", *flags).json["runs"]
        }

    desk.one("momentum")
    row, record = desk.one("random")
    record["run"]["days"][-1]["value"] = "900000"
    rewrite(row, record, rehash=True)
    assert desk.verify("--home", tmp_path / "other").code == 1
    assert repeated("--home", tmp_path / "other") == {"momentum": True, "random": False}
    assert repeated() == {"momentum": False, "random": False}
    assert desk.verify().code == 1
    assert repeated() == {"momentum": True, "random": False}
    marked = [
        line for line in sealcast("paper", "board", desk.out).out.splitlines() if "not repeated" in line
    ]
    assert len(marked) == 2 and all("random" in line for line in marked)


def test_a_run_that_sells_only_its_winners_scores_no_more_than_it_made(desk):
    def bars(symbol, prices):
        return (
            [day, symbol, *[price] * 4, step]
            for step, (day, price) in enumerate(zip(WEEKDAYS, prices, strict=False))
        )

    desk.write_bars([*bars("IDX", [1] * 4), *bars("A", [100, 120, 120, 121]), *bars("B", [100, 90, 90, 90])])
    desk.write_code("""
    def f(view):
        return {0: {"A": 0.5, "B": 0.5}, 3: [{"symbol": "A", "weight": 0}]}.get(view.step)
    """)
    desk.one("mine:f")

    def counted(*flags):
        return sealcast("paper", "board", desk.out, "--json", *flags).json["ranking"]["agents"][0][
            "counted_pnl"
        ]

    assert (counted(), counted("--window", "24h"), counted("--contract", "arena-ranking-v1")) == (
        5500,
        500,
        10_500,
    )
