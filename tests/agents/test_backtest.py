"""The as-of layer, and the process that a forecaster runs in."""

import os
import pickle
from pathlib import Path
from textwrap import dedent

import pytest

from sealcast import BadInput, Blocked
from sealcast.agents.forecasters.backtest import forecast_as_of, network_warning
from sealcast.agents.forecasters.loading import load_forecasters
from sealcast.agents.forecasters.observation import Observation
from tests.support.agent_kit import CUTOFF, json_server, past_markets

MARKETS = past_markets()
LATER = 0.987654
POINTS = {MARKETS[0].id: [(CUTOFF + 1, LATER), (CUTOFF - 86_400, 0.4), (CUTOFF - 3 * 86_400, 0.3)]}
AT_PRICE = (6000, 2500, 9000)


@pytest.fixture
def forecaster(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(source, **options):
        Path("mine.py").write_text(dedent(source))
        return load_forecasters("mine:forecast", **options)[0]

    return write


def test_a_market_reads_both_ways_and_ends_at_the_cutoff():
    observation = Observation.of(MARKETS, CUTOFF, POINTS)
    market = observation.markets[0]
    assert market.price == market["price"] == market.get("price") == 0.6
    assert market.history() == [(CUTOFF - 3 * 86_400, 0.3), (CUTOFF - 86_400, 0.4), (CUTOFF, 0.6)]
    assert market.history("2025-12-30") == [(CUTOFF - 3 * 86_400, 0.3)]
    assert pickle.loads(pickle.dumps(market)).history() == market.history()
    assert str(LATER) not in str(observation.to_json())
    with pytest.raises(AttributeError, match="it has id, question"):
        _ = market.prise
    assert observation.blocked == []


@pytest.mark.parametrize(
    "ask",
    [
        lambda market: market.outcome,
        lambda market: market["resolved_to"],
        lambda market: market.history(CUTOFF + 1),
        lambda market: market.history("2026-01-02"),
        lambda market: market.history(float("nan")),
    ],
)
def test_asking_for_more_is_blocked_and_recorded(ask):
    observation = Observation.of(MARKETS, CUTOFF, POINTS)
    with pytest.raises(Blocked, match="not available as of 2026-01-01"):
        ask(observation.markets[0])
    assert len(observation.blocked) == 1


def test_a_swallowed_refusal_is_still_recorded(forecaster):
    mine = forecaster("""
        async def forecast(markets):
            print("chatter")
            return [m.get("outcome", m.history()[0][1]) for m in markets]
    """)
    result = forecast_as_of(mine, MARKETS, CUTOFF, POINTS)
    assert (result.forecast.basis_points, dict(result.forecast.failures), len(result.blocked)) == (
        (3000, 2500, 9000),
        {},
        3,
    )


def test_the_forecasters_process_holds_no_later_price_no_key_and_no_earlier_round(forecaster, monkeypatch):
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", "secret")
    mine = forecaster("""
        import os
        calls = []
        def forecast(markets):
            calls.append(1)
            prices = [p for points in markets[0]._observation._prices.values() for _, p in points]
            return [max(prices), float("SEALCAST_PRIVATE_KEY" in os.environ), len(calls) / 10]
    """)
    for _ in range(2):
        assert forecast_as_of(mine, MARKETS, CUTOFF, POINTS).forecast.basis_points == (4000, 0, 1000)


def test_a_forecaster_gets_its_providers_key_and_no_variable_of_ours(forecaster, monkeypatch):
    for name in ("SEALCAST_RPC", "SEALCAST_DATABASE", "SEALCAST_WEBHOOK", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "secret")
    mine = forecaster("""
        import argparse, os, sealcast
        argparse.ArgumentParser().parse_args()
        def forecast(markets):
            names = [name for name, value in os.environ.items() if value == "secret"]
            return sealcast.Forecast([0.5] * len(markets), " ".join(names))
    """)
    assert mine.forecast(Observation.of(MARKETS, CUTOFF, live=True), 60).reasoning == "OPENAI_API_KEY"


def test_the_answers_on_disk_are_blocked_and_connections_are_named(forecaster, tmp_path):
    (tmp_path / "sets").mkdir()
    (tmp_path / "sets" / "resolutions.json").write_text("[1, 0, 1]")
    with json_server(lambda *_: (200, {})) as url:
        source = f"""
            import json, urllib.request
            def forecast(markets):
                urllib.request.build_opener(urllib.request.ProxyHandler({{}})).open("{url}")
                return json.load(open("sets/resolutions.json"))
        """
        mine = forecaster(source, hidden=[Path("sets")])
        result = forecast_as_of(mine, MARKETS, CUTOFF)
    assert (result.forecast.basis_points, result.blocked) == (AT_PRICE, ["the file resolutions.json"])
    assert "connected to 127.0.0.1" in network_warning(mine)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return 1 / 0", "raised ZeroDivisionError at mine.py, line 3"),
        ("sys.exit(3)", "raised SystemExit"),
        ("os.kill(os.getpid(), 9)", "ended without an answer (exit code -9)"),
        ("return input()", "raised EOFError"),
        ("return [65, 10, 20]", "for 65%, write 0.65"),
    ],
)
def test_a_failure_takes_the_prices_and_says_why(forecaster, body, reason):
    result = forecast_as_of(
        forecaster(f"import os, sys\ndef forecast(markets):\n    {body}"), MARKETS, CUTOFF
    )
    assert result.forecast.basis_points == AT_PRICE
    assert list(dict(result.forecast.failures)) == [0, 1, 2]
    assert reason in dict(result.forecast.failures)[0]


def test_files_are_flushed_and_a_stray_thread_holds_nothing_up(forecaster):
    mine = forecaster("""
        import threading, time
        log = open("log", "a")
        def forecast(markets):
            log.write("called")
            if len(markets) == 1:
                threading.Thread(target=time.sleep, args=[3600]).start()
            return [0.5] * len(markets)
    """)
    forecast_as_of(mine, MARKETS, CUTOFF)
    assert Path("log").read_text() == "called"
    assert forecast_as_of(mine, MARKETS[:1], CUTOFF, seconds=3600).forecast.basis_points == (5000,)


def test_a_hang_is_stopped(forecaster):
    mine = forecaster("""
        import os, pathlib, time
        def forecast(markets):
            pathlib.Path("pid").write_text(str(os.getpid()))
            time.sleep(600)
    """)
    for seconds in (1, 5, 30):  # A busy machine may not even start it in time.
        assert (
            "gave no answer within"
            in forecast_as_of(mine, MARKETS, CUTOFF, seconds=seconds).forecast.failures[0][1]
        )
        if Path("pid").exists():
            break
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


@pytest.mark.parametrize(
    ("source", "complaint"), [("def other(): pass", "no function named forecast"), ("def (", "SyntaxError")]
)
def test_a_wrong_reference_is_refused_at_once(forecaster, source, complaint):
    with pytest.raises(BadInput, match=complaint):
        forecaster(source)


def test_reasoning_too_long_to_seal_costs_its_round_and_not_the_replay(forecaster):
    wordy = forecaster("""
        from sealcast import Forecast

        def forecast(markets):
            return Forecast([0.1] * len(markets), "word " * 20_000)
    """)
    answer = forecast_as_of(wordy, MARKETS, CUTOFF)
    assert (answer.forecast.basis_points, answer.forecast.reasoning) == (AT_PRICE, "")
    assert "shorten it" in dict(answer.forecast.failures)[0]
