"""Later alpha in a live league: from the operator's archive, while the forecasts are still in envelopes."""

from pathlib import Path

import pytest

from sealcast.contracts.resolver import YES_PAYOUTS
from sealcast.support.times import DAY
from tests.support.cli import sealcast
from tests.support.operated import operated_world
from tests.support.polymarket import iso

ARCHIVE = Path("league-data/archive")


@pytest.fixture
def world(tmp_path, monkeypatch):
    with operated_world() as made:
        made.deploy()
        for price in (0.3, 0.6, 0.5):
            made.list_market(made.chain.now() + 4 * DAY, price)
        schedule = {"first_deadline": iso(made.chain.now() + DAY), "every": "7d", "open_for": "1d"}
        made.new_league(tmp_path, monkeypatch, schedule=schedule)
        assert sealcast("league", "create").code == 0
        yield made


def operate(world, time):
    world.chain.travel_to(time)
    return sealcast("operator", "run", "--once").code


def test_later_alpha_comes_a_day_after_the_deadline(world):
    assert operate(world, world.chain.now() + 1) == 0
    round_ = world.history().rounds.popitem()[1].round
    moved, paid, unread = round_.markets
    world.commit(round_, {"ann": [5000, 8000, 9000]})
    deadline = round_.schedule.commit_deadline
    assert operate(world, deadline) == 0
    assert world.history().rounds[round_.id].prices == (3000, 6000, 5000)

    world.polymarket.set_book(world.on_gamma(moved), 0.44, 0.46)
    world.pay_out(paid, YES_PAYOUTS)
    world.polymarket.down.add(unread.token_id)
    assert (operate(world, deadline + DAY - 60), operate(world, deadline + DAY)) == (0, 1)
    assert not (ARCHIVE / "later").exists()  # the book that is down is waited for
    assert operate(world, deadline + DAY + 3 * 3600) == 0
    world.polymarket.set_book(world.on_gamma(moved), 0.1, 0.12)  # the first reading stands
    assert operate(world, deadline + DAY + 4 * 3600) == 0

    league = ("--rpc", world.chain.url, "--archive", ARCHIVE, "--drand", world.beacon_url)
    (ann,) = sealcast("leaderboard", *league, "--json").json["agents"]
    expected = (0.15**2 - 0.05**2 + 0.4**2 - 0.2**2) / 2
    assert (ann["predictions"], ann["later_questions"], ann["later_alpha"]) == (0, 2, pytest.approx(expected))

    assert sealcast("export", *league, "--csv", "league.csv").code == 0
    assert sealcast("score", "league.csv", "--json").json["agents"] == [ann]
    assert sealcast("report", *league, "--out", "site").code == 0
    assert 'data-field="later_alpha">+0.07' in Path("site/index.html").read_text("utf-8")

    next((ARCHIVE / "later").iterdir()).write_text("{}")
    damaged = sealcast("leaderboard", *league, "--json")
    assert (damaged.code, damaged.json["agents"][0]["later_alpha"]) == (0, None)
    assert "No later alpha" in damaged.err
