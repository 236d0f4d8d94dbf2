import csv
import gzip
import io
import json

import pytest

from sealcast import score
from sealcast.history.export import export_bundle
from sealcast.history.predictions import league_csv
from sealcast.history.reader import LeagueReader
from tests.support.cli import sealcast
from tests.support.league import address, played_league


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The words that name one league as a node, a bundle, a table and a folder."""
    folder = tmp_path_factory.mktemp("league")
    with played_league() as league:
        for name in ("ann", "bob"):
            league.register(name)
        prices = [6000, 3000]
        league.play({"ann": [8000, 1000], "bob": [5000, 5000], "echo": prices}, prices, [True, False])
        league.play({"ann": [8000, 1000], "bob": [1, 2]}, prices, [True, True], ["bob"], category="sports")
        league.play({"ann": [7000, 2000]}, prices, [True, False])
        export_bundle(LeagueReader(league.rpc, league.arena.address, league.id), folder / "league.json.gz")
        (folder / "league.csv").write_bytes(league_csv(league.history()))
        (folder / "club").mkdir()
        (folder / "club" / "league.toml").write_text(
            f'[chain]\nrpc = "{league.chain.url}"\narena = "{league.arena.address}"\n'
            f"[league]\nid = {league.id}"
        )
        yield {
            "folder": [folder / "club"],
            "node": ["--rpc", league.chain.url, "--arena", league.arena.address, "--no-cache"],
            "bundle": [folder / "league.json.gz"],
            "table": [folder / "league.csv"],
        }


def test_a_node_a_bundle_and_a_table_give_one_board(sources):
    live, offline = (sealcast("leaderboard", *sources[kind], "--json").json for kind in ("node", "bundle"))
    assert (
        live["agents"] == offline["agents"] == sealcast("score", *sources["table"], "--json").json["agents"]
    )
    assert (live["verified"], live["on_chain"], offline["on_chain"]) == (True, True, False)
    assert [agent["address"] for agent in live["agents"]] == [
        address(name) for name in ("ann", "bob", "echo")
    ]


@pytest.mark.filterwarnings("ignore:.*labelled simulated")
@pytest.mark.parametrize("kind", ["bundle", "table", "folder"])
def test_each_reader_takes_each_source(sources, kind, monkeypatch):
    monkeypatch.setenv("SEALCAST_RPC", "not the config's node")
    [place], alpha = sources[kind], pytest.approx((0.2 - 0.2 + 0.12) / 6)
    for command in ("score", "leaderboard", "study"):
        assert sealcast(command, place, "--json").json["agents"][0]["alpha"] == alpha
    assert score(place)["alpha"][0] == alpha
    assert sealcast("compare", place, "ann", "bob", "--json").json["predictions"] == 4
    if kind != "table":
        assert sealcast("paper", "books", place, "--json").json["verified"]
        node = sources["node"][:2] if kind == "bundle" else ()
        assert sealcast("reputation", "ann", place, *node, "--json").json["status"] == "unpublished"


def test_every_format_says_that_the_league_is_simulated(sources):
    text, sheet = (
        sealcast("leaderboard", *sources["bundle"]),
        sealcast("leaderboard", *sources["bundle"], "--csv"),
    )
    assert "SIMULATED" in text.out
    assert "1 forfeited" in text.out
    assert "SIMULATED" in sheet.err
    rows = list(csv.DictReader(io.StringIO(sheet.out)))
    assert [(row["verified"], "simulated" in row["labels"]) for row in rows] == [("true", True)] * 3
    assert (
        "simulated" in sealcast("leaderboard", *sources["bundle"], "--agent", "bob", "--json").json["labels"]
    )


def test_a_board_that_fails_verification_says_so(sources, tmp_path):
    bundle = json.loads(gzip.decompress(sources["bundle"][0].read_bytes()))
    bundle["results"]["records"][address("bob")]["forfeits"] = 0
    (tmp_path / "forged.json").write_text(json.dumps(bundle))
    result = sealcast("leaderboard", tmp_path / "forged.json", "--json")
    assert (result.code, result.json["verified"]) == (1, False)
    assert sealcast("compare", "ann", "bob", tmp_path / "forged.json").code == 1


def format_last(text):
    document = json.loads(text)
    document["format"] = document.pop("format")
    return json.dumps(document, indent=1).encode()


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("league.json", gzip.compress),
        ("LEAGUE.JSON.GZ", gzip.compress),
        ("unzipped-by-a-browser.json.gz", bytes),
        ("league.json", lambda text: text.decode().encode("utf-16")),
        ("league.json", lambda text: text.decode().encode("utf-8-sig")),
        ("league.json", format_last),
        ("league.gz", lambda text: gzip.compress(format_last(text))),
    ],
)
def test_whatever_verify_accepts_is_a_bundle_to_every_command(sources, tmp_path, name, save):
    (path := tmp_path / name).write_bytes(save(gzip.decompress(sources["bundle"][0].read_bytes())))
    assert sealcast("verify", path).code == 0
    result = sealcast("compare", "ann", "bob", path, "--json").json
    assert (result["verified"], result["predictions"]) == (True, 4)
    assert sealcast("score", path, "--json").json["verified"]


def test_a_table_of_json_lines_is_not_taken_for_a_bundle(sources, tmp_path):
    rows = csv.DictReader(io.StringIO(sources["table"][0].read_text("utf-8-sig")))
    (path := tmp_path / "league.json").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    assert sealcast("compare", "ann", "bob", path, "--json").json["predictions"] == 4


@pytest.mark.parametrize("kind", ["node", "bundle", "table"])
def test_compare_counts_shared_rounds(sources, kind):
    result = sealcast("compare", "ann", address("bob"), *sources[kind], "--json").json
    assert (result["rounds"], result["predictions"], result["second"]["forfeits"]) == (2, 4, 1)
    assert result["difference"] == pytest.approx((0.5 + 2 - 0.05 - 0.85) / 4)


def test_compare_in_words(sources):
    assert "neither has been shown to be better" in sealcast("compare", *sources["table"], "ann", "bob").out
    apart = sealcast("compare", "bob", address("echo"), *sources["table"], "--category", "sports")
    assert "share no scored round" in apart.out


def test_mistakes(sources, monkeypatch):
    monkeypatch.delenv("SEALCAST_RPC", raising=False)
    for words, message in (
        (("compare", "ann", "ANN", *sources["table"]), "the same agent"),
        (("compare", "ann", "eve", *sources["bundle"]), "no agent 'eve'"),
        (("leaderboard", *sources["bundle"], "--category", "art"), "there are: sports, uncategorized"),
        (("verify", *sources["table"]), "`sealcast score` reads it"),
        (("export", *sources["table"]), "`sealcast score` reads it"),
        (("paper", "books", *sources["table"]), "`sealcast score` reads it"),
        (("study", *sources["table"], "--league", 1), "is a table, so there is no chain"),
        (("paper", "rank", *sources["bundle"]), "`sealcast paper books`"),
        (("paper", "board", *sources["folder"]), "`sealcast paper books`"),
        (("reputation", "ann", *sources["bundle"]), "holds only logs"),
        (("score", sources["table"][0].parent), "a folder, but not a league's"),
    ):
        result = sealcast(*words)
        assert (result.code, message in result.err) == (2, True)
