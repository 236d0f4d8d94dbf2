"""The price league's rules in Python, and how well its baseline is calibrated on a real year."""

import pytest

from scripts.benchmarks.price_league import calibration
from sealcast.errors import BadInput
from sealcast.local.feeds import UNIT, read_hourly_prices
from sealcast.protocol.price_legs import Leg, outcome, random_walk
from sealcast.protocol.types import MarketStatus
from tests.support.vectors import VECTORS, raw

HOUR_0 = 1_767_225_600


@pytest.mark.parametrize("case", VECTORS["priceLeague"]["walks"])
def test_the_random_walk(case):
    assert random_walk(case["offset"], case["prices"]) == case["chance"]


def test_a_legs_id_and_outcome():
    case = dict(VECTORS["priceLeague"]["leg"])
    assert Leg.of(raw(case.pop("id")))._asdict() == case
    assert [outcome(offset, 1_000_000, 995_000).name for offset in (-51, -50)] == ["NO", "YES"]
    assert outcome(0, 0, 1) is outcome(0, 1, 0) is MarketStatus.SPLIT


def test_the_baseline_is_close_to_calibrated_on_a_real_year(data):
    answers, _ = read_hourly_prices(data / "crypto" / "btc_usd_hourly.csv")
    found = calibration(list(answers.values()))
    assert found["forecasts"] == 5 * (8760 - 13) and found["calibration_error"] < 0.02


@pytest.mark.parametrize(
    "text",
    [
        "time,price\n2026-01-01T00:00:00Z,10.5\n2026-01-01T01:00:00Z,11\n",
        "BTC, hourly\n\nDate;Open;Close\n2026-01-01 01:00;11;12\n2026-01-01 00:00;10,5;11\n",
        "timestamp,close\n1767222000,10.5\n1767225600,11\n1767225600,11\n",
    ],
)
def test_prices_read_as_people_save_them(tmp_path, text):
    (tmp_path / "prices.csv").write_text(text)
    assert read_hourly_prices(tmp_path / "prices.csv")[0] == {HOUR_0: 10.5 * UNIT, HOUR_0 + 3600: 11 * UNIT}


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("2026-01-01 00:30,1", "row 2: 2026-01-01T00:30:00Z is not the start of an hour"),
        ("2026-01-01 00:00,0", "row 2: price must be a price above zero"),
        ("2026-01-01 00:00,1\n2026-01-01 00:00,2", "row 3: .* is there twice"),
        ("2026-01-01,1\n2026-01-02,2", "needs hourly prices"),
    ],
)
def test_prices_that_cannot_be_used_are_refused_by_row(tmp_path, rows, words):
    (tmp_path / "prices.csv").write_text(f"time,price\n{rows}\n")
    with pytest.raises(BadInput, match=words):
        read_hourly_prices(tmp_path / "prices.csv")
