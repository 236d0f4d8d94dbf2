"""What counts as a forecast: from a function, from arguments and from a table."""

import subprocess
import sys
import time
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import repeat

import numpy as np
import pytest

from sealcast import BadInput, Forecast, SealcastError
from sealcast.agents.entry.sealing import check_timelock
from sealcast.agents.forecast import check_forecast
from sealcast.agents.forecast_text import parse_probabilities, read_probabilities
from sealcast.protocol.primitives import ZERO_ADDRESS, ZERO_HASH
from sealcast.protocol.rounds import schedule_of
from sealcast.protocol.signing import Domain
from sealcast.protocol.timelock import QUICKNET, public_key_of
from sealcast.protocol.types import LeagueKind, Round, RoundState, Timing
from sealcast.protocol.wire import ServedRound
from tests.support.agent_kit import past_markets, seen_markets

MARKETS = seen_markets()
IDS = [market.id for market in MARKETS]


@pytest.mark.parametrize(
    "answer",
    [
        [0.1, 0, 1],
        (Decimal("0.1"), Fraction(0), 0.99996),
        np.array([0.1, 0, 1], dtype=np.float32),
        np.array([[0.1], [0], [1]]),
        iter([0.1, 0.00004, np.int64(1)]),
        {IDS[2]: 1, IDS[0]: 0.1, IDS[1]: 0},
        Forecast([0.1, 0, 1], "why"),
    ],
)
def test_answers_become_basis_points(answer):
    assert check_forecast(answer, MARKETS).basis_points == (1000, 0, 10_000)


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (
            [0.5, 2, 0.5],
            r"market 2 \('Will thing 2 happen\?'\): 2 is not between 0 and 1; for 2%, write 0.02",
        ),
        ([0.5, 1.00001, 0.5], "1.00001 is not between"),
        ([0.5, -1e-9, 0.5], "not between"),
        ([0.5, 10**400, 0.5], "so large a number"),
        ([0.5, float("inf"), 0.5], "not between"),
        (np.array([0.5, np.nan, 0.5]), "NaN"),
        ([0.5, Decimal("sNaN"), 0.5], "NaN"),
        ([None] * 3, "answers no market"),
        ([0.5, "0.5", 0.5], "not a number"),
        (np.array([True, False, True]), "not a number"),
        (np.full((3, 2), 0.5), "not a number"),
        ([0.5] * 4, "has 3 markets, but the forecast has 4"),
        (repeat(0.5), "more than 128"),
        ({0.1, 0.2, 0.3}, "not a set"),
        ({0: 0.1, 1: 0.1, 2: 0.1}, "each market's id"),
        (np.float64(0.5), "not a float64"),
        (None, "`return` missing"),
        (Forecast([0.5] * 3, {"why": 1}), "must be text"),
    ],
)
def test_bad_answers_say_what_to_fix(answer, complaint):
    with pytest.raises(BadInput, match=complaint):
        check_forecast(answer, MARKETS)


@pytest.mark.parametrize(
    "line",
    ["0.65 .01 1", "65% 1% 100%", "0,65 0,01 1,0", "0.65,0.01,1", "[0.65, 1e-2, 1.0]", "65 % 1 % 100 %"],
)
def test_typed_probabilities(line):
    assert check_forecast(parse_probabilities(line.split(), MARKETS), MARKETS).basis_points == (
        6500,
        100,
        10_000,
    )


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("1 1 1", "ambiguous"),
        ("0 1 0", "market 2.*ambiguous"),
        ("65% 1 0.2", "ambiguous"),
        ("65 1 20", "for 65%, write 0.65"),
        ("0,1 0,5", "forecast has 2"),
        ("101% 0.5 0.5", "not between"),
        ("likely 0.5 0.5", "'likely' is not a number"),
        ("1e999 0.5 0.5", "not between"),
    ],
)
def test_typed_mistakes(line, complaint):
    with pytest.raises(BadInput, match=complaint):
        parse_probabilities(line.split(), MARKETS)


@pytest.mark.parametrize(
    "text",
    [
        "probability\n0.65\n0.01\n1\n",
        "0.65\n0.01\n1\n",
        "[0.65, 0.01, 1]",
        "My picks\n\nMarket;Forecast (%)\n3;100\n1;65\n2;1\n",
        "question,p\nwill thing 2 happen,1%\nWill thing 1 happen?,65%\nWill thing 3 happen?,100%\n",
        f"id,prob\n{IDS[1].upper()},0.01\n{IDS[0]},0.65\n{IDS[2]},1\n",
        "round,market,probability\n7,1,0.65\n8,1,\n7,2,0.01\n7,3,1\n",
    ],
)
def test_tables(tmp_path, text):
    (path := tmp_path / "forecast.csv").write_text(text)
    values, _ = read_probabilities(path, 7, MARKETS)
    assert check_forecast(values, MARKETS).basis_points == (6500, 100, 10_000)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("probability\n65\n1\n20\n", "row 3: probability 1 is ambiguous"),
        ("probability\n0.5\n0.5\n", "forecast has 2"),
        ("market,probability\n1,0.5\n2,\n3,0.5\n", "row 3: probability is empty"),
        ("market,probability\n1,0.5\n2,NaN\n3,0.5\n", "row 3"),
        ("market,probability\n1,0.5\n3,0.5\n", "no row for market 2"),
        ("market,probability\n1,0.5\n2,0.5\n2,0.6\n", "row 4: '2' repeats row 3"),
        ("market,probability\n0,0.5\n1,0.5\n2,0.6\n", "'0' is not a market of this round"),
        ("market,question,probability\n1,Last week's question?,0.5\n", "not a market of this round"),
        ("round,probability\n6,0.5\n6,0.5\n6,0.5\n", "no row for round 7"),
        ("price\n0.5\n0.5\n0.5\n", "probability"),
    ],
)
def test_table_mistakes(tmp_path, text, complaint):
    (path := tmp_path / "forecast.csv").write_text(text)
    with pytest.raises(BadInput, match=complaint):
        read_probabilities(path, 7, MARKETS)


def served(chain_id=137, beacon=QUICKNET, closes_in=3600, rounds_earlier=0):
    deadline = int(time.time()) + closes_in
    schedule = schedule_of(Timing(), beacon, deadline, past_markets())
    schedule = replace(schedule, beacon_round=schedule.beacon_round - rounds_earlier)
    round_ = Round(1, 1, schedule, tuple(past_markets()), ZERO_HASH)
    return ServedRound(
        round_, Domain(chain_id, ZERO_ADDRESS), "", LeagueKind.LIVE, beacon, RoundState.OPEN, 0
    )


def test_the_time_lock_must_hold():
    other = replace(QUICKNET, public_key=public_key_of(5))
    check_timelock(served())
    check_timelock(served(31_337, other, closes_in=-86_400))
    for false, complaint in [
        (served(beacon=other), "another beacon than drand's quicknet"),
        (served(beacon=replace(QUICKNET, period=4)), "another beacon"),
        (served(rounds_earlier=101), "before its baseline deadline"),
        (served(31_337, other, rounds_earlier=101), "before its baseline deadline"),
        (served(closes_in=-86_400), "already out"),
    ]:
        with pytest.raises(SealcastError, match=complaint):
            check_timelock(false)


def test_the_public_names_load_nothing_heavy():
    code = "import sys; from sealcast import Forecast, Market; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"httpx", "numpy", "eth_abi", "eth_account"} & set(loaded.split())
