"""`init --price-league` and `up`."""

import re
from pathlib import Path

import pytest

from sealcast.contracts.feeds import Feed
from sealcast.errors import BadInput
from sealcast.league.config import load_config
from sealcast.support.times import HOUR
from tests.league.test_up import Hosted, as_agent, ok  # noqa: F401
from tests.support.cli import sealcast
from tests.support.keys import set_password
from tests.support.waiting import eventually


def edit_config(old, new):
    path = Path("prices/league.toml")
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_it_runs_on_simulated_feeds_and_scores_an_entry():
    assert ok("init", "prices", "--price-league")["addresses"].keys() == {"operator", "relayer"}
    hosted = Hosted("prices")
    hosted.travel_to(int(hosted.now()) // HOUR * HOUR + HOUR)
    with hosted.running() as league:
        round_ = eventually(lambda: hosted.round(1)).round
        feed, schedule = Feed(league.rpc, round_.markets[0].oracle), round_.schedule
        ok("agent", "init", hosted.url)
        ok("agent", "commit", 0.1, 0.3, 0.5, 0.7, 0.9)
        for time, is_done in ((schedule.commit_deadline, "baseline"), (schedule.end, "resolved")):
            # A daily cap that is spent holds up everything but a baseline.
            league.operator._daily_cap = 0 if is_done == "baseline" else 5
            hosted.travel_to(time - 200)
            eventually(lambda time=time: hosted.round(1) and feed.latest().time >= time - 200)
            hosted.travel_to(time + 1)
            eventually(lambda is_done=is_done: getattr(hosted.round(1), is_done))
        eventually(lambda: ok("agent", "status")["record"]["predictions"] == 5)
        verified = ok("verify", hosted.url)
        assert verified["verified"] and verified["labels"][:2] == ["simulated", "autonomous"]
        eventually(lambda: "random walk" in hosted.get("/").text)
        pages = [hosted.get(path).text for path in ("/", "/rounds/1")]
        assert [re.findall(r".{40}the market.{40}", page, re.S | re.I) for page in pages] == [[], []]

        config = "prices/league.toml"
        for command in (("operator", "run"), ("markets",), ("round", "open", "--config")):
            assert "no operator" in sealcast(*command, config).err
        assert "successor" in sealcast("league", "create", config).err
        assert ok("league", "list", hosted.url)["count"] == 1

    edit_config("offsets = [-50,", "offsets = [-60,")
    with hosted.running() as league:  # Stopping would void the open round.
        league.catch_up()
        assert "terms never change" in dict(league.operator.alerts.firing())["baselines-only"]
        # A start replays the league once, for all of its parts.
        histories = (league.operator.latest, league.operator._keeper.latest, *league.relayer.histories())
        shown = league.dashboard.state().league.history
        assert all(each.rounds[1].round is shown.rounds[1].round for each in histories)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('every = "1d"', 'every = "30m"', "from 1h"),
        ('every = "1d"', 'every = "1d"\nopen_for = "2d"', "takes no open_for"),
        ("[-245,", "[300,", "offsets must rise"),
        ('["BTC"]', '["BTC", "btc"]', "one feed twice"),
    ],
)
def test_a_config_that_the_contract_would_refuse_is_refused_first(old, new, words, monkeypatch):
    set_password(monkeypatch)
    ok("init", "prices", "--price-league", "--chain", "polygon", "--every", "1d")
    assert load_config(Path("prices/league.toml")).prices.offsets == (-245, -98, 0, 98, 245)
    edit_config(old, new)
    with pytest.raises(BadInput, match=words):
        load_config(Path("prices/league.toml"))
