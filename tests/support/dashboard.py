"""A league on Anvil whose every text is hostile, and ways to look at its dashboard."""

import argparse
import html
import re
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from sealcast.cli.options.dashboard import add_dashboard, open_dashboard
from sealcast.history.export import export_bundle
from sealcast.history.reader import LeagueReader
from sealcast.history.verify import verify_league
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import NO_PRICE
from sealcast.support.service import serving
from sealcast.web.app import create_app
from sealcast.web.dashboard import Dashboard, DashboardSettings
from tests.support.league import PlayedLeague, played_league
from tests.support.paper import Desk

MARKUP = "</script></title>\"'><img src=x onerror=alert(1)>{{7*7}}"
REASONING = f"First line {MARKUP}\nsecond line"
REVERSED = "bob\u202eevil"
CATEGORY = "../<b>a&b</b>"


@dataclass
class Shown:
    league: PlayedLeague
    bundle: Path
    runs: Path


@contextmanager
def hostile_league(folder):
    """Rounds 1 to 5 are resolved, with a forfeit in 2 and drops in 3. 6 is void, 7 pending and 8 open."""
    with played_league() as first:
        league = PlayedLeague(first.chain, first.contracts, name=MARKUP, rules=REASONING)
        for name in ("ada", MARKUP, REVERSED):
            league.register(name, model=MARKUP)
        for number in range(1, 6):
            category = CATEGORY if number % 2 else "sports"
            round_ = league.open(3, question=MARKUP, category=category, outcomes=(MARKUP[:20], "w" * 60))
            league.commit(round_, {"ada": [8000, 1500 + number, 6000]}, reasoning_hash=text_hash(REASONING))
            league.commit(round_, {MARKUP: [4000, 5000, 1000 * number], REVERSED: [6000] * 3, "cy": [0] * 3})
            league.baseline(round_, [6000, NO_PRICE if number == 3 else 3000, 5000])
            league.resolve(round_, [True, False, (1, 1) if number == 3 else number > 1])
            league.settle(round_, hidden=["cy"] if number == 2 else [])
            if number == 2:
                league.forfeit(round_)
                league.publish(MARKUP)
        league.commit(void := league.open(1), {"ada": [1]})
        league.chain.travel_to(void.schedule.baseline_deadline)
        league.commit(pending := league.open(2), {"ada": [1234, 4321]}, reasoning_hash=text_hash("lost"))
        league.baseline(pending)
        league.reveal(pending)
        league.commit(league.open(2, question="w" * 400), {"ada": [9876, 9876], "newcomer": [1, 1]})
        league.publish("ada")

        export_bundle(LeagueReader(league.rpc, league.arena.address, league.id), folder / "bundle.json")
        (folder / "reasoning").mkdir()
        (folder / "reasoning" / to_hex(text_hash(REASONING))).write_text(REASONING)
        desk = Desk(folder)
        desk.run("momentum", "buy-and-hold", "random", cadence="weekly", simulated=True)
        desk.run("random", cost_bps=50, simulated=True)
        yield Shown(league, folder / "bundle.json", desk.out)


def text_of(page):
    """What a visitor reads, on one line."""
    inline = re.sub(r"</?(bdi|code|strong|a)\b[^>]*>|<script.*?</script>", "", page)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", inline)).split())


def dashboard_for(*words):
    """What `sealcast serve` shows for these words."""
    parser = argparse.ArgumentParser()
    add_dashboard(parser)
    return open_dashboard(parser.parse_args(map(str, words)), waits_for_node=True)


@contextmanager
def served(dashboard, interval=0.2):
    """Yields a client. Its `url` is the dashboard's."""
    with (
        serving(create_app(dashboard, interval)) as url,
        httpx.Client(base_url=url, timeout=60, verify=False, trust_env=False) as client,
    ):
        client.url = url
        yield client


def live_dashboard(league, **settings):
    reader = LeagueReader(league.rpc, league.arena.address, league.id)
    return create_app(Dashboard(DashboardSettings(**settings), lambda: verify_league(reader), league.rpc))
