"""What a witnessed league's owner can do to it, by design or by bad luck, and what a verifier then sees."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import httpx
import pytest

from sealcast.chain.rpc import Rpc
from sealcast.contracts.resolver import condition_id
from sealcast.errors import BadInput
from sealcast.history.export import export_bundle
from sealcast.history.reader import LeagueReader
from sealcast.history.verify import verify_bundle, verify_league
from sealcast.keeper.keeper import Keeper
from sealcast.keeper.policy import KeeperPolicy
from sealcast.operator.round_steps import OutcomePlan
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import MarketStatus, RoundState
from sealcast.support.times import DAY, HOUR
from sealcast.venues.polymarket.copies import CopiedPolymarket, Origin, copies_of
from sealcast.venues.venue import Candidate
from tests.support.browser import chromium, find_chromium
from tests.support.cli import sealcast
from tests.support.form import PHONE, boxes, open_form, phone, press, seal, type_in
from tests.support.league import address
from tests.support.polymarket import id_of, position_id
from tests.support.witnessed import Owner, become, ok, outside_world

# A plain market, a V2 one, and a choice between two neg-risk markets.
FORECAST = (0.9, 0.9, 0.5, 0.2)
OUTCOMES = (False, True, True, False)
BASELINE_WINDOW, UNLOCK = 600, 900


@pytest.fixture(scope="module")
def founded(tmp_path_factory):
    """A stopped league whose first round is open, and that ada has entered. A second has its markets."""
    folder = tmp_path_factory.mktemp("witnessed")
    with pytest.MonkeyPatch.context() as patch, outside_world(folder, patch) as world:
        owner = Owner.init(
            world, folder / "record", "--markets", "polymarket", min_markets=1, max_horizon="36h"
        )
        end, choice = owner.first_deadline + DAY + HOUR, {"negRiskMarketID": "0x" + "ab" * 32, "event": "cup"}
        world.markets = [
            world.list_market(end, 0.4),
            world.list_market(end, 0.6, position=position_id(1, "v2")),
            world.list_market(end, 0.5, **choice),
            world.list_market(end, 0.3, **choice),
        ]
        world.list_market(end + DAY)
        world.finalise()
        become("ada", folder, patch)
        with owner.running():
            ok("agent", "init", owner.url)
            ok("agent", "commit", *FORECAST)
        yield owner


@pytest.fixture
def owner(founded, tmp_path, monkeypatch):
    """A copy of that league, in a world that is put back afterwards."""
    world = founded.world
    for name in ("record", "ada"):
        shutil.copytree(world.folder / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    become("stranger", tmp_path, monkeypatch)
    snapshot = world.polygon.rpc.call("evm_snapshot")
    world.stop_clock()
    yield Owner(world, tmp_path / "record", founded.port)
    world.polygon.rpc.call("evm_revert", snapshot)
    world.node.mend()
    world.polymarket.down.clear()
    for market in world.markets:
        market["closed"] = False
    for authority in world.authorities:
        authority.is_down = False


@pytest.fixture
def world(owner):
    return owner.world


@pytest.fixture
def deadline(owner):
    return owner.first_deadline


def verify(owner):
    result = sealcast("verify", owner.url, "--json")
    assert result.code == (not result.json["verified"])
    return result.json


def said(report, kind):
    return " ".join(each["message"] for each in report[kind])


def witnessed(report):
    return report["witness"]["witnessed"], report["witness"]["scheduled"]


def pay_out(world, outcomes=OUTCOMES):
    for market, is_yes in zip(world.markets, outcomes, strict=True):
        if is_yes is not None:
            world.pay_out(market, is_yes)


def finish(owner):
    """Plays the second round's deadline, and the first round's end."""
    owner.play_to(owner.first_deadline + DAY + 1)
    pay_out(owner.world)
    owner.play_to(owner.first_deadline + DAY + HOUR + 1)


def enter_as(name, owner, monkeypatch, *forecast):
    with monkeypatch.context() as patch:
        become(name, Path.cwd(), patch)
        ok("agent", "init", owner.url)
        ok("agent", "commit", *forecast)


def keep_copy(owner):
    """Returns what puts the chain back as it is now. The archive is left as it then stands."""
    data = owner.folder / "league-data"
    shutil.copytree(data, "earlier")

    def rewind():
        shutil.rmtree("earlier/archive")
        shutil.move(data / "archive", "earlier/archive")
        shutil.rmtree(data)
        shutil.move("earlier", data)

    return rewind


# Cheats


@pytest.mark.parametrize(("late", "label"), [(295, "witnessed"), (305, "partly-witnessed")])
def test_entering_over_five_minutes_late_loses_the_label_and_no_score(
    owner, world, deadline, monkeypatch, late, label
):
    with owner.running():
        owner.held_at = deadline - 10
        owner.play_to(deadline + late)
        enter_as("owner", owner, monkeypatch, 0.01, 0.99, 0.98, 0.01)
        owner.held_at = None
        owner.play_to(deadline + late)
        finish(owner)
        report = verify(owner)
    assert report["verified"] and report["labels"][-1] == label
    assert report["witness"]["rounds"][0]["witnessed"] == (late < 300)
    assert [row["predictions"] > 0 for row in report["agents"]] == [True, True]


@pytest.mark.parametrize("lag", [HOUR, -HOUR])
def test_holding_the_clock_back_or_pushing_it_on_loses_the_label(owner, deadline, lag):
    owner.lag = lag
    with owner.running():
        owner.play_to(deadline + lag + 1)
        assert owner.round(1).baseline and "apart: set its clock" in owner.alerts["clock-differs"]
        owner.play_to(deadline + lag + UNLOCK + 5)
        report = verify(owner)
    assert report["verified"] and witnessed(report) == (0, 1) and report["labels"][-1] == "not-witnessed"
    assert "1 scheduled round was not witnessed" in " ".join(report["cautions"])


def test_a_rewritten_round_contradicts_its_stamps_and_what_an_agent_saw(owner, world, deadline, monkeypatch):
    rewind = keep_copy(owner)
    with owner.running():
        enter_as("bob", owner, monkeypatch, *FORECAST)
        owner.play_to(deadline + 1)
        assert witnessed(verify(owner)) == (1, 1)
    rewind()
    owner.held_at = deadline - 10
    world.travel_to(deadline + 30)
    with owner.running():
        enter_as("owner", owner, monkeypatch, 0.01, 0.99, 0.98, 0.01)
        owner.held_at = None
        owner.play_to(deadline + 60)
        report = verify(owner)
        assert report["status"] == "failed" and "the history was rewritten" in said(report, "failures")
        assert "rewritten" in owner.alerts["stamps-contradicted"]
        assert sealcast("export", owner.url, "--out", "league.json").code == 1

        # The second history was stamped in time too. Without the first's stamp, only bob can tell.
        min((owner.folder / "league-data/archive/stamps").iterdir()).unlink()
        assert verify(owner)["labels"][-1] == "witnessed"
        ok("export", owner.url, "--out", "league.json")
        become("ada", Path.cwd(), monkeypatch)
        assert "digests that your agent kept" in said(ok("verify", "league.json"), "notes")
        become("bob", Path.cwd(), monkeypatch)
        assert "your agent was shown another history" in said(verify(owner), "failures")
        assert sealcast("verify", "league.json").code == 1
    become("stranger", Path.cwd(), monkeypatch)
    assert verify_bundle(Path("league.json"), seen=[Path("bob")]).status == "failed"
    assert [
        sealcast("verify", "league.json", "--seen", each).code for each in ("ada", "bob", "league.json")
    ] == [0, 1, 2]


@pytest.mark.skipif(not (find_chromium() or os.environ.get("CI")), reason="Chromium is absent")
def test_a_browsers_backup_shows_that_its_history_was_dropped(owner, deadline, monkeypatch):
    rewind = keep_copy(owner)
    with owner.running(), chromium() as browser, phone(browser.new_context(**PHONE)) as page:
        enter_as("bob", owner, monkeypatch, *FORECAST)
        type_in(boxes(page, open_form(page, owner.url, owner.url)), "33")
        seal(page)
        with page.expect_download() as download:
            press(page, "Download a backup")
        download.value.save_as("backup.json")
        assert "agrees with the" in said(ok("verify", owner.url, "--seen", "backup.json"), "notes")
    rewind()
    with owner.running():
        owner.play_to(deadline + 1)
        assert verify(owner)["verified"]
        result = sealcast("verify", owner.url, "--seen", "backup.json", "--json")
    assert result.code == 1 and "shown another history" in said(result.json, "failures")
    assert json.loads(Path("backup.json").read_text())["key"][2:] not in result.out + result.err


def test_a_false_outcome_fails(owner, world, deadline, monkeypatch):
    with owner.running():
        owner.play_to(deadline + 1)
        round_ = owner.round(1).round
        lie = OutcomePlan(round_, [(round_.markets[0], MarketStatus.YES)], (), None, ())
        owner.operator.steps.report(owner.operator.sender, lie)
        finish(owner)
        [failure] = verify(owner)["failures"]
        written = ok("export", owner.url, "--out", "league.json")

        # Python gives what the commands give.
        with Rpc(f"{owner.url}/rpc") as rpc:
            reader, path = LeagueReader(rpc, owner.operator.refresh().domain.contract), Path("same.json")
            assert list(verify_league(reader, archive=owner.url).labels) == written["labels"]
            assert export_bundle(reader, path, archive=owner.url) == written["bundle_hash"]
            with pytest.raises(BadInput, match="timestamps in its archive"):
                export_bundle(reader, path)
    assert verify_bundle(path).labels[-1] == "witnessed"
    assert verify_bundle(path, polygon_rpc=[world.node.url]).status == "failed"
    assert (failure["round"], failure["expected"], failure["found"]) == (1, "NO", "YES")
    assert sealcast("verify", "league.json").code == 1
    monkeypatch.delenv("SEALCAST_POLYGON_RPC")
    assert "that the outcomes are those on Polygon" in ok("verify", "league.json")["does_not_prove"]


def test_a_market_that_polymarkets_oracle_does_not_decide_fails(owner, world, deadline, monkeypatch):
    """Anybody can prepare a condition on Polygon."""
    own, listed = address("owner"), CopiedPolymarket.candidates
    world.polygon.account(own).transact(world.ctf.prepare(own, bytes(32)))

    def candidates(venue, context, *rest, **options):
        [real] = [each.market for each in listed(venue, context, *rest, **options) if not each.reason]
        forged = [replace(real, id=each) for each in (condition_id(own, bytes(32)), b"\x07" * 32)]
        venue._origins[forged[0].id] = Origin(oracle=own, question_id=bytes(32))
        return [Candidate(each.question, each) for each in copies_of(forged, context.league.operator)]

    with owner.running():
        monkeypatch.setattr(CopiedPolymarket, "candidates", candidates)
        owner.play_to(deadline + 1)
        owner.play_to(deadline + DAY + 1)
        assert [(each["round"], each["message"]) for each in verify(owner)["failures"]] == [
            (2, "market 1 names Polymarket's oracle, but another decides it on Polygon"),
            (2, "market 2 is not one of Polygon's"),
        ]


def test_rules_that_the_archive_has_lost_come_from_polymarket(owner):
    with owner.running():
        markets = [replace(market, rules="") for market in owner.round(1).round.markets]
        shutil.rmtree(owner.folder / "league-data/archive/markets")
        shown = owner.operator.steps.venue.shown(markets)
    assert [text_hash(market.rules) for market in shown] == [market.rules_hash for market in markets]
    assert all(market.rules for market in shown)


@pytest.mark.parametrize("is_cheat", [True, False])
def test_a_loss_that_is_left_to_expire_fails(owner, world, deadline, is_cheat):
    with owner.running():
        owner.play_to(deadline + 1)
        expiry = owner.round(1).round.schedule.expiry
        pay_out(world, (None, None, True, False))
        owner.play_to(deadline + DAY + 1)
        if is_cheat:
            world.travel_to(expiry - 60)
            pay_out(world, (False, False, None, None))
            world.travel_to(expiry + 1)
            owner.operator.sender.transact(owner.operator.steps.arena.resolve(owner.round(1).round))
        owner.play_to(expiry + 1)
        if not is_cheat:
            pay_out(world, (False, False, None, None))
        owner.play_to(expiry + 60)
        assert owner.round(1).counted == 2

        def verdict():
            report = verify(owner)
            return report["status"], said(report, "failures").count("left to expire, though it had paid out")

        expected = ("failed", 2) if is_cheat else ("verified", 0)
        assert verdict() == expected
        world.node.oldest_state, world.node.log_range = world.polygon.rpc.block("finalized").number, 4
        assert verdict() == expected
        world.node.oldest_log = world.node.oldest_state
        assert verdict() == ("unchecked", 0)


def test_dropping_a_round_and_its_stamps_loses_the_label(owner, world, deadline):
    """One that was open is void now, and one that was never opened is missing from the schedule."""
    rewind = keep_copy(owner)
    with owner.running():
        owner.play_to(deadline + 1)
        finish(owner)
        assert witnessed(verify(owner)) == (2, 2)
    rewind()
    with owner.running():
        assert "the history was rewritten" in said(verify(owner), "failures")
        shutil.rmtree(owner.folder / "league-data/archive/stamps")
        report = verify(owner)
    assert report["verified"] and witnessed(report) == (0, 2) and report["labels"][-1] == "not-witnessed"


def test_it_takes_two_pinned_authorities_and_the_pinned_beacon(owner, world, deadline, monkeypatch):
    north, south, west = world.authorities
    west.is_down = True
    with owner.running():
        owner.play_to(deadline + 1)
        owner.play_to(deadline + UNLOCK + 5)
        ok("export", owner.url, "--out", "league.json")
    for pins, label in (
        (world.pins("two.toml", [north, south]), "witnessed"),
        (world.pins("other.toml", [north, west]), "not-witnessed"),
        (world.pins("quicknet.toml", with_beacon=False), "not-witnessed"),
    ):
        monkeypatch.setenv("SEALCAST_WITNESSES", str(pins))
        assert ok("verify", "league.json")["labels"][-1] == label


def test_the_published_schedule_cannot_change(owner):
    path = owner.folder / "league.toml"
    path.write_text(path.read_text().replace('every = "1d"', 'every = "2d"'))
    with owner.running():  # It owes a baseline, and so goes on with that and its stamps.
        assert "created with every = 1d" in owner.alerts["baselines-only"]
        assert "stamping" in owner.operator.duties


# Bad luck


def test_outages_raise_alerts_and_lose_no_entry(owner, world, deadline, monkeypatch):
    north, south, _ = world.authorities
    with owner.running():
        north.is_down = south.is_down = world.node.is_down = True
        world.polymarket.down |= {"/book", "/markets/keyset"}
        enter_as("bob", owner, monkeypatch, *FORECAST)
        owner.play_to(deadline + 1)
        assert {
            "authority-down",
            "polygon-down",
            "baseline-failing",
            "round-not-opened",
        } <= owner.alerts.keys()
        south.is_down = False
        owner.play_to(deadline + 200)
        assert "North" in owner.alerts["authority-down"] and "South" not in owner.alerts["authority-down"]
        world.polymarket.down.clear()
        owner.play_to(deadline + 400)

        # The node stays down past the expiry, when resolving the round would drop its markets.
        pay_out(world)
        owner.play_to(owner.round(1).round.schedule.expiry + 1)
        steps = owner.operator.steps
        reader = LeagueReader(steps.arena.rpc, steps.arena.address, steps.league.id)
        separate = Keeper(reader, owner.operator.sender, Mock(), KeeperPolicy())
        assert not separate.step() and "may yet report" in separate.held_up[0]
        assert not owner.round(1).resolved
        assert "could not be compared with Polygon" in said(verify(owner), "unchecked")
        refused = sealcast("round", "resolve", 1, "--config", owner.folder)
        assert refused.code == 1 and "open on Polygon" in refused.err
        world.node.is_down = False
        owner.play_to(world.now() + 60)
        assert "polygon-down" not in owner.alerts
        report = verify(owner)
        past = owner.round(1)
    assert report["verified"] and report["witness"]["rounds"][0]["witnessed"]
    assert past.counted == 4 and [bool(entry.scored) for entry in past.entries.values()] == [True, True]
    assert [question.kind for question in past.questions] == ["binary", "binary", "at-most-one-of"]


@pytest.mark.parametrize(("wakes", "is_witnessed"), [(BASELINE_WINDOW + 5, True), (8 * HOUR, False)])
def test_a_laptop_that_sleeps_through_a_deadline_gets_a_void_round(owner, deadline, wakes, is_witnessed):
    with owner.running():
        owner.play_to(deadline + wakes)
        assert owner.round(1).state(deadline + wakes) is RoundState.VOID
        assert ("round-not-witnessed" in owner.alerts) != is_witnessed and "round-void" in owner.alerts
        owner.play_to(deadline + DAY + 1)
        report = verify(owner)
        board, page = (httpx.get(owner.url + path, trust_env=False).text for path in ("/", "/rounds/1"))
    assert report["verified"] and witnessed(report) == (1 + is_witnessed, 2)
    assert f"witnessed {1 + is_witnessed} of 2 scheduled rounds" in board
    assert ("<strong>Not witnessed:</strong>" in page) != is_witnessed


def test_a_market_that_pays_out_before_the_deadline_is_dropped(owner, world, deadline):
    with owner.running():
        pay_out(world, (True, None, None, None))
        owner.play_to(deadline - HOUR)
        owner.play_to(deadline + 1)
        past = owner.round(1)
        assert verify(owner)["verified"]
    assert past.round.markets[0].question_id == id_of(world.markets[0])
    assert past.outcome_of(0) == "dropped: resolved before the baseline"


def test_every_reader_takes_the_archive_that_holds_the_stamps(owner, deadline, monkeypatch):
    with owner.running():
        enter_as("bob", owner, monkeypatch, *FORECAST)
        owner.play_to(deadline + 1)
        finish(owner)
        where = ("--rpc", f"{owner.url}/rpc", "--arena", owner.operator.steps.arena.address, "--json")
        ada, bob = owner.round(1).entries
        for command in (("compare", ada, bob), ("study",), ("reputation", ada), ("paper", "books")):
            without = sealcast(*command, *where)
            given = sealcast(*command, *where, "--archive", owner.folder / "league-data/archive")
            assert "not-witnessed" in without.out, (command, without.err)
            assert "witnessed" in given.out and "not-witnessed" not in given.out, (command, given.err)


def test_damaged_stamps_cost_the_label_and_no_score(owner, deadline):
    with owner.running():
        owner.play_to(deadline + 1)
        finish(owner)
        first = min((owner.folder / "league-data/archive/stamps").iterdir())
        whole, before = first.read_bytes(), verify(owner)
        for damaged in (b"", b"[" * 10**5, whole[:-40], whole.replace(b'"count":', b'"count":1')):
            first.write_bytes(damaged)
            report = verify(owner)
            assert (
                report["verified"] and witnessed(report) == (1, 2) and "for nothing" in said(report, "notes")
            )
            assert report["agents"] == before["agents"]
