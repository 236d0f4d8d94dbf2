from datetime import UTC, datetime, timedelta

import pytest

from sealcast.paper.ranking.board import wilson_lower
from tests.support.cli import sealcast

NOW = datetime(2025, 6, 30, 12, tzinfo=UTC)
HEADER = "agent,venue,status,pnl,time,model"


def trade(agent, pnl, hours_ago=1, venue="spot", status="closed", model=""):
    return f"{agent},{venue},{status},{pnl},{(NOW - timedelta(hours=hours_ago)).isoformat()},{model}"


def record(agent, wins, losses, total, **options):
    first = round(total + losses - (wins - 1), 2)
    return [trade(agent, pnl, **options) for pnl in [first, *[1] * (wins - 1), *[-1] * losses]]


@pytest.fixture
def rank(tmp_path):
    def run(rows, *flags, header=HEADER):
        (tmp_path / "trades.csv").write_text("\n".join([header, *rows]))
        return sealcast("paper", "rank", tmp_path / "trades.csv", "--as-of", NOW.isoformat(), *flags)

    return run


def by_name(result):
    return {agent["name"]: agent for agent in result.json["agents"]}


def test_published_check_values(rank):
    rows = record("a", 4, 1, 1000) + record("b", 60, 40, 1000) + record("c", 118, 196, 3969.44)
    scores = [
        (a["name"], round(a["rank_score"], 2), a["small_sample"])
        for a in by_name(rank(rows, "--json")).values()
    ]
    assert scores == [("c", 1286.22, False), ("b", 502.00, False), ("a", 375.53, True)]
    assert (round(wilson_lower(5, 5), 4), round(wilson_lower(20, 20), 4)) == (0.5655, 0.8389)


def test_the_qualified_sort_first_and_a_loss_is_not_discounted(rank):
    rows = record("few", 4, 0, 9000) + [trade("few", 0)] * 9 + [trade("loser", -10)] * 5
    agents = by_name(rank([*rows, trade("idle", 500, status="open")], "--json"))
    assert [(name, a["qualified"]) for name, a in agents.items()] == [
        ("loser", True),
        ("few", False),
        ("idle", False),
    ]
    assert agents["loser"]["rank_score"] == -50
    assert (agents["idle"]["rank_score"], agents["idle"]["open_pnl"], agents["idle"]["win_rate"]) == (
        0,
        500,
        None,
    )


def test_ties_go_to_more_trades_then_to_the_more_recent(rank):
    rows = [trade("a-old", -6, 9)] * 5 + [trade("b-new", -6, 2)] * 5 + [trade("c-busy", -5, 20)] * 6
    assert list(by_name(rank(rows, "--json"))) == ["c-busy", "b-new", "a-old"]


def test_money_is_exact(rank):
    agent = by_name(rank([trade("a", 0.1), trade("a", 0.2), trade("a", -0.3)], "--json"))["a"]
    assert (agent["realized_pnl_exact"], agent["rank_score"]) == ("0", 0)


@pytest.mark.parametrize(
    ("window", "decided"), [("today", 1), ("24h", 2), ("7d", 3), ("30d", 4), (None, 5), ("all", 6)]
)
def test_windows_narrow_the_score_but_not_the_gate(rank, window, decided):
    rows = [trade("a", 1, hours) for hours in (-1, 11, 13, 25, 24 * 8, 24 * 31, 24 * 91)]
    agent = by_name(rank(rows, "--json", *(["--window", window] if window else [])))["a"]
    assert (agent["decided"], agent["realized_pnl"], agent["qualified"]) == (decided, decided, True)


def test_venues_win_rate_and_model_filter(rank):
    rows = [
        trade("a", 5, model="M1"),
        *[trade("a", -1, 3, "Prediction Markets")] * 3,
        trade("b", 2, venue="futures"),
    ]
    result = rank(rows, "--json", "--model", "m1")
    (agent,) = result.json["agents"]
    assert {venue: row["realized_pnl"] for venue, row in agent["venues"].items()} == {
        "spot": 5,
        "futures": 0,
        "prediction": -3,
    }
    assert (agent["win_rate"], agent["last_activity"]) == (0.25, "2025-06-30T11:00:00Z")
    assert result.json["proves"]["model_identity"] is False


def test_the_text_board_prints_the_contract_and_keeps_names_harmless(rank):
    result = rank([trade("evil\x1b[2J", 1, 24 * 100)])
    assert "arena-ranking-v1" in result.out and "z = 1.96" in result.out
    assert "\x1b" not in result.out
    assert "try --window all" in result.err


def test_a_european_spreadsheet_reads_like_a_clean_file(rank):
    result = rank(
        ["a;Spot;CLOSED;1.234,50;29.06.2025"], "--json", header="Trades\n\nAgent;Venue;Status;PnL;Time"
    )
    assert by_name(result)["a"]["realized_pnl"] == 1234.5


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (trade("a", ""), "row 2: pnl is empty"),
        (trade("a", "lots"), "row 2: pnl 'lots'"),
        (trade("a", "1e999"), "row 2: pnl must be"),
        (trade("a", 1, venue="moon"), "spot, futures, prediction"),
        (trade("a", 1, status="maybe"), "open, closed"),
        ("", "no trades"),
    ],
)
def test_bad_rows_are_named(rank, row, message):
    result = rank([row])
    assert result.code == 2 and message in result.err


def test_a_return_in_percent_is_never_taken_for_the_pnl(rank):
    both = rank(["a,spot,closed,5,1200,2025-06-29"], "--json", header="agent,venue,status,PnL %,PnL,time")
    assert by_name(both)["a"]["realized_pnl"] == 1200
    alone = rank(["a,spot,closed,5,2025-06-29"], header="agent,venue,status,PnL (%),time")
    assert alone.code == 2 and "'PnL (%)' is in percent" in alone.err


BOT_ROWS = [
    *(
        f"Grid,False,2025-06-2{n} 08:00,2025-06-2{n} 09:00,{pnl / 2},{pnl}"
        for n, pnl in enumerate([6, 2, -3, 1, 4])
    ),
    "Grid,True,2025-06-28 08:00,,0.25,0.5",
]


@pytest.mark.parametrize(
    ("header", "flags"),
    [
        ("strategy,is_open,open_date,close_date,profit_pct,profit_abs", ()),
        ("bot,flag,entry time,exit time,roi,profit", ()),
        ("a,b,c,d,e,f", ("--columns", "agent=a,is_open=b,opened=c,time=d,pnl=f")),
    ],
)
def test_a_trading_bots_export(rank, header, flags):
    result = rank(BOT_ROWS, "--json", *flags, header=header)
    agent = by_name(result)["Grid"]
    assert (agent["realized_pnl"], agent["wins"], agent["decided"], agent["open_pnl"]) == (10, 4, 5, 0.5)
    assert (round(agent["rank_score"], 2), agent["last_activity"]) == (3.76, "2025-06-28T08:00:00Z")
    assert "every trade counts as spot" in result.err


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        (
            "agent,is_open,open_date,close_date,pnl",
            "a,False,2025-06-01,,1",
            "row 2: time is empty, but the trade",
        ),
        ("agent,status,opened,time,pnl", "a,open,,,1", "time and opened are both empty"),
        ("agent,time,pnl", "a,2025-06-01,1", "no column status"),
    ],
)
def test_a_trade_with_no_time_or_no_status_is_named(rank, header, row, message):
    result = rank([row], header=header)
    assert result.code == 2 and message in result.err


def test_an_encoding_can_be_named(tmp_path):
    (tmp_path / "trades.csv").write_text(f"{HEADER}\n{trade('Робот', 1)}", "cp1251")
    result = sealcast("paper", "rank", tmp_path / "trades.csv", "--encoding", "cp1251", "--json")
    assert list(by_name(result)) == ["Робот"]


@pytest.mark.parametrize(("open_pnl", "counted"), [(-400, 600), (-1500, -500), (400, 1000)])
def test_open_losses_count_only_under_our_contract(rank, open_pnl, counted):
    rows = [*record("a", 4, 1, 1000), *(trade("a", pnl, status="open") for pnl in (open_pnl - 50, 50))]
    usual, ours = rank(rows, "--json").json, rank(rows, "--json", "--contract", "sealcast-paper-v1").json
    assert (usual["contract"]["version"], round(usual["agents"][0]["rank_score"], 2)) == (
        "arena-ranking-v1",
        375.53,
    )
    assert ours["agents"][0]["rank_score"] == pytest.approx(
        counted * (0.37553 if counted > 0 else 1), rel=1e-4
    )


@pytest.mark.parametrize("last_time", ["2025-06-30T13:30:00+02:00", "30 June 2025 11:30"])
def test_a_large_file_is_ranked_as_a_small_one_is(rank, monkeypatch, last_time):
    rows = [
        "a,,1.25,2025-06-30T11:00:00.5Z,2025-06-01,new",
        " a,,-0.1,2025-06-29T11:59:59Z,2025-06-01,old",
        "a,,100,2025-06-30T12:00:01Z,2025-06-01,later",
        "a,,,,2025-06-30T10:00:00Z,",
        f"b,,0.30000000000000004,{last_time},2025-06-01,",
    ]
    flags, header = ("--window", "24h", "--json"), "agent,note,pnl,time,opened,model"
    small = rank(rows, *flags, header=header)
    monkeypatch.setattr("sealcast.tables.text.LARGE_BYTES", 0)
    assert rank(rows, *flags, header=header).json == small.json
    fields = ("realized_pnl_exact", "decided_all_time", "open_trades", "model")
    assert [[agent[field] for field in fields] for agent in small.json["agents"]] == [
        ["1.25", 2, 1, "new"],
        ["0.30000000000000004", 1, 0, None],
    ]
    assert "row 7: pnl is empty" in rank([*rows, "c,,,2025-06-01T00:00:00Z,2025-06-01,"], header=header).err
