"""One season on a real chain: its standings by hand, by `verify`, from its bundle, and on its pages."""

import json
import re
from base64 import b64decode
from dataclasses import replace

import pytest

from sealcast.history.annex import Annex
from sealcast.history.bundle import bundle_of
from sealcast.history.bundle_file import read_bundle, write_bundle
from sealcast.history.verify import verify_bundle
from sealcast.history.verify.annex_checks import notices_in
from sealcast.protocol.types import MarketStatus
from sealcast.venues.archive import NOTICES_SHELF, Archive
from sealcast.venues.notices import save_notices
from sealcast.web.api import REPLIES
from tests.support.cli import sealcast
from tests.support.dashboard import dashboard_for, served, text_of
from tests.support.league import address, key_of
from tests.support.operated import operated_world
from tests.support.season import play_season, team_league
from tests.support.waiting import eventually

# "Will we ship?" counts in two weeks. Its losses: Ada 0.04 and 0.09, Bob 0.16 and 0.01, the bot 0 and 0.25,
# and Cy 1 in the second. "Rain on Monday?" has one week: Ada 0.81, Bob 0.01, the bot 0.25.
SHIP = {"Ada": (12 - 8) / 2, "Bob": (-12 + 8) / 2, "Robo": (10 - 20) / 2, "Cy": -95 / 2}
RAIN = {"Ada": -80, "Bob": 80, "Robo": 16, "Cy": 0}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with operated_world() as world, pytest.MonkeyPatch.context() as patch:
        world.deploy()
        with team_league(world, tmp_path_factory.mktemp("team"), patch) as team:
            team.asked = play_season(team)
            team.bundle = export(team, "bundle.json")
            yield team


def ok(*words):
    result = sealcast(*words, "--json")
    assert result.code == 0, result.err
    return result.json


def export(team, name):
    ok("export", team.folder, "--out", team.folder / name)
    return team.folder / name


def column(document, name):
    return {row["name"]: row[name] for row in document["standings"]}


def test_the_standings_match_a_hand_calculation_from_every_source(team):
    found = ok("leaderboard", team.folder, "--standings")
    assert column(found, "points") == pytest.approx({name: SHIP[name] + RAIN[name] for name in SHIP})
    assert column(found, "questions") == {"Bob": 2, "Robo": 2, "Ada": 2, "Cy": 0.5}
    assert next(iter(column(found, "rank_score").items())) == ("Bob", pytest.approx(78 / 2.5))
    assert (column(found, "address")["Bob"], column(found, "is_bot")["Robo"]) == (
        address("bob's phone"),
        True,
    )
    assert found["crowd"]["brier"] == pytest.approx(((0.09 + 0.04) / 2 + 0.25) / 2)
    assert not any(past.resolved for past in team.operator.refresh().rounds.values())

    tied = ("--rpc", team.world.chain.url)
    for words in (("verify", team.folder), ("verify", team.bundle), ("verify", team.bundle, *tied)):
        again = ok(*words)
        assert (again["standings"], again["crowd"]) == (found["standings"], found["crowd"])
    assert not found["cautions"]
    assert "(the crowd)" in sealcast("verify", team.bundle).out
    assert ok("score", team.bundle, "--standings")["standings"] == found["standings"]


def test_a_bundle_of_version_2_carries_the_reports_and_the_signed_documents(team):
    document = json.loads(team.bundle.read_text())
    annex = document["annex"]
    assert (document["version"], annex["reports"]) == (
        2,
        {team.asked[name]: "yes" for name in ("ship", "rain")},
    )
    assert {name.split("/")[0] for name in annex["documents"]} == {"notices", "markets"}
    assert all(
        b64decode(text) == (team.archive / f"{name}.json").read_bytes()
        for name, text in annex["documents"].items()
    )
    ok("export", team.bundle, "--out", again := team.folder / "again.json")
    assert again.read_bytes() == team.bundle.read_bytes()


def test_without_the_archive_no_standings_are_made_up(team):
    flags = ("--rpc", team.world.chain.url, "--arena", team.world.deployment.arena)
    assert "standings" not in ok("verify", *flags)
    for words in (("leaderboard", "--standings"), ("export",)):
        assert "signed notices" in sealcast(*words, *flags).err


def test_a_changed_annex_fails(team, tmp_path):
    honest, path = read_bundle(team.bundle), tmp_path / "forged.json"
    history, documents = verify_bundle(team.bundle).history, dict(honest.annex.documents)
    ship, [place] = (
        bytes.fromhex(team.asked["ship"][2:]),
        [each for each in documents if each[0] == NOTICES_SHELF],
    )

    def findings(annex, rpc=None, *, is_rehashed=True):
        write_bundle(
            bundle_of(history, honest.anchor, annex) if is_rehashed else replace(honest, annex=annex), path
        )
        checked = verify_bundle(path, rpc)
        return checked.verified, " ".join(map(str, checked.failures or checked.notes))

    def fails(words, *given, **options):
        is_verified, told = findings(*given, **options)
        return not is_verified and words in told

    flipped = Annex(honest.annex.reports | {ship: MarketStatus.NO}, documents)
    assert fails("does not match its hash", flipped, is_rehashed=False)
    assert fails("is not the chain's", flipped, team.world.rpc)
    assert fails("never asked", Annex({bytes(32): MarketStatus.NO}, documents))
    assert "2 reports that the bundle lacks" in findings(Annex({}, documents), team.world.rpc)[1]
    renamed = documents | {place: documents[place].replace(b"Ada", b"Eve")}
    assert fails("changed after it was signed", Annex(honest.annex.reports, renamed))

    listed, forged = notices_in(honest.annex, history).listed, Archive(tmp_path)
    save_notices(forged, history.domain, history.league.id, listed[:-1], key_of("ada"))
    signed_by_ada = Annex(honest.annex.reports, documents | {place: forged.read(*place)})
    assert fails("no key of the league", signed_by_ada, team.world.rpc)

    for old, new in (('"yes"', '"maybe"'), ('"notices/', '"../'), ('"version":2', '"version":1')):
        path.write_text(team.bundle.read_text().replace(old, new, 1))
        assert sealcast("verify", path).code == 2


def test_the_pages_of_a_live_league_and_of_its_bundle_show_the_same_standings(team):
    expected, ship = ok("leaderboard", team.folder, "--standings"), team.asked["ship"]
    for source in (team.folder, team.bundle):
        with served(dashboard_for(source)) as web:
            eventually(lambda: web.get("/").is_success)
            given = web.get("/api/v1/standings").json()
            REPLIES["standings"].model_validate(given)
            assert (given["standings"], given["crowd"]) == (expected["standings"], expected["crowd"])
            front, asked, long = (
                web.get(path).text for path in ("/", f"/asked/{ship}", f"/asked/{team.asked['long']}")
            )
            assert "Bob leads after 2 questions" in text_of(front) and "The crowd" in front
            assert "Who wins &lt;the&gt; bid?" in front and "&lt;b&gt;shared" in long
            # The stranger's 0% is in no median. In the third week, everybody could know.
            weeks = re.findall(r'"(?:people|bots)"><span class="strong">([\d.]+)%', asked)
            assert weeks == ["50", "80", "50", "70", "100"] and "the outcome was known" in asked
            assert "Ada 100% +2.0 Bob 100% \N{MINUS SIGN}2.0" in text_of(asked)
            assert "By the letter." in long and "Rank score" not in front
            assert f'href="../asked/{ship}"' in web.get("/questions/r1m3").text
            assert 'href="./leaderboard"' in web.get("/standings").text
            for path in ("/seasons/2", "/asked/0x00", "/standings?page=2", "/asked?page=x"):
                assert web.get(path).status_code == 404
            (download := team.folder / "download.json").write_bytes(web.get("/api/v1/bundle").content)
            assert ok("verify", download)["standings"] == expected["standings"]
    ok("report", team.bundle, "--out", site := team.folder / "site")
    assert "Bob leads" in text_of((site / "index.html").read_text())
    assert len(list(site.glob("asked-*.html"))) == 3


def test_without_sound_notices_the_pages_show_no_standings(team):
    [file] = (team.archive / NOTICES_SHELF).iterdir()
    history, honest = team.operator.refresh(), file.read_bytes()
    with served(dashboard := dashboard_for(team.folder)) as web:
        try:
            save_notices(Archive(team.archive), history.domain, history.league.id, [], key_of("ada"))
            dashboard.refresh()
            assert "no key of the league" in web.get("/").text and "Bob" not in web.get("/").text
            assert web.get("/standings").status_code == 503
        finally:
            Archive(team.archive).save_notices(bytes.fromhex(file.stem[2:]), honest)
        dashboard.refresh()
        assert "Bob" in web.get("/").text


def test_an_annulment_shows_whom_it_moved_and_an_ended_season_is_kept(team):
    """It changes the league, so it comes last."""
    team.season.annul(team.asked["rain"], "The gauge broke.")
    team.season.end("Winter")
    team.season.start()
    assert ok("leaderboard", team.folder, "--standings")["standings"] == []
    found = ok("leaderboard", export(team, "ended.json"), "--season", 1)
    assert column(found, "points") == pytest.approx(SHIP) and found["season"]["name"] == "Winter"
    [annulled] = found["annulments"]
    moves = [(each["name"], each["before"], each["after"]) for each in annulled["moves"]]
    assert moves == [("Bob", 1, 2), ("Robo", 2, 3), ("Ada", 3, 1)]
    assert "Ada from 3 to 1" in " ".join(sealcast("leaderboard", team.folder, "--season", 1).out.split())
    assert "no season 3" in sealcast("leaderboard", team.folder, "--season", 3).err
    with served(dashboard_for(team.folder / "ended.json")) as web:
        assert "No results yet" in web.get("/").text and 'href="./seasons/1"' in web.get("/").text
        assert "Ada won after 1 question" in text_of(web.get("/seasons/1").text)
        for path in ("/seasons/1", f"/asked/{team.asked['rain']}"):
            assert "“The gauge broke.” It moved Bob from 1 to 2, Robo" in text_of(web.get(path).text)
