"""What each release's manual told operators and verifiers to do, and what it said would happen."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from tests.compat.examples import BLOCKS, Reader, commands, copy_examples, run_python
from tests.compat.folders import Clock
from tests.compat.internals import build_parser
from tests.compat.world import (
    ADDRESSES,
    DAY,
    START,
    attempt,
    board_of,
    cheap_keystore,
    deadline,
    get,
    inside,
    post,
    read_json,
    sealcast,
    stand_ins,
)
from tests.support.waiting import eventually


def test_every_command_that_was_printed_is_understood():
    """Some can be taken no further here, since they need Polygon, Docker or a second host."""
    addresses = dict.fromkeys(("ADDRESS", "OPERATOR", "RELAYER"), ADDRESSES["bob"])
    reader = Reader(addresses | dict.fromkeys(("DIR_OR_URL", "ARCHIVE_URL"), "."))
    shell = [reader.filled_in(block.text) for block in BLOCKS.values() if block.language == "sh"]
    printed = [words[1:] for text in shell for words in commands(text) if words[0] == "sealcast"]
    for words in printed:
        build_parser(words[0]).parse_args(words[: words.index(">")] if ">" in words else words)
    assert len(printed) > 130


def fill_in(path, *outcomes):
    header, *rows = Path(path).read_text().splitlines()
    assert header.endswith(",outcome")
    filled = [row + outcome for row, outcome in zip(rows, outcomes, strict=False)]
    Path(path).write_text("\n".join([header, *filled, *rows[len(filled) :], ""]))


def test_init_up_enter_and_verify(tmp_path):
    start = datetime.fromisoformat("2026-06-01T12:00Z").timestamp()
    with inside(tmp_path), Clock(tmp_path / "clock").set_to(start) as clock, Reader(key="di") as reader:
        _, ready = reader.follow("0.2.0 docs/operators.md 1")
        url = reader.blanks["URL"] = reader.blanks["LEAGUE_URL"] = ready["url"]
        *_, entry = reader.follow("0.2.0 docs/operators.md 2")
        assert entry["probabilities"][:4] == [0.7, 0.6, 0.3, 0.1]
        round_ = get(f"{url}/v1/rounds/1").json()
        clock.travel_to(round_["commitDeadline"])
        eventually(lambda: get(f"{url}/v1/rounds/1").json()["state"] == "pending")
        fill_in("my-league/questions.csv", "yes", "Canteen", "7")

        def is_scored():
            clock.travel_to(clock.now() + 60)
            return get(f"{url}/v1/rounds/1/entries/{ADDRESSES['di']}").json()["status"] == "scored"

        eventually(is_scored)
        verified, _ = reader.follow("0.2.0 README.md 6", slice(2))
        assert {"operator-resolved", "local-chain", "local-beacon"} == set(verified["labels"])
        assert verified["agents"][0]["predictions"] == 7
        assert sealcast("verify", "league.json")["agents"][0]["brier"] == verified["agents"][0]["brier"]

        reader.blanks["URL"] = f"{url}/rpc"
        for report in reader.follow("0.2.0 docs/verifiers.md 1", slice(2)):
            assert report["node"]["host"] in url
        [audited] = reader.follow("0.2.0 docs/verifiers.md 2", slice(1))
        assert audited["verified"] and audited["audit"]
        [live] = reader.follow("0.2.0 docs/dashboard.md 1", slice(1, 2))
        assert board_of(live)["agents"][0]["address"] == ADDRESSES["di"]


def test_the_rehearsal_with_each_service_apart(tmp_path):
    page = "0.1.0 docs/operators.md 3"
    with inside(tmp_path), Reader() as reader:
        copy_examples("0.1.0")
        for name in ("private.toml", "questions.csv"):
            shutil.copy(f"examples/league/{name}", ".")
        Path("operator.json").write_text(cheap_keystore("operator"))
        [relayer] = reader.follow(page, slice(3, 4))
        reader.blanks = {"OPERATOR": ADDRESSES["operator"], "RELAYER": relayer["address"]}
        [chain] = reader.follow(page, slice(4, 5))
        reader.blanks = {"http://127.0.0.1:8545": chain["rpc"], "http://127.0.0.1:8546": chain["beacon"]}
        Path("private.toml").write_text(reader.filled_in(Path("private.toml").read_text()))

        def travel_to(when):
            request = {"jsonrpc": "2.0", "id": 1, "method": "evm_mine", "params": [when]}
            assert "result" in post(chain["rpc"], request)

        # To the start of a round, which then stays open for five minutes.
        opens = int(datetime.now().timestamp()) // 300 * 300 + 600
        travel_to(opens)
        reader.follow(page, slice(1, 2))
        *_, served = reader.follow(page, slice(5, 8))
        url = reader.blanks["http://127.0.0.1:8600"] = served["relayer"]
        round_ = eventually(lambda: (reply := get(f"{url}/v1/rounds/1")).is_success and reply.json())
        reader.variables["key"] = "di"
        reader.follow(page, slice(8, 10))
        travel_to(round_["commitDeadline"])
        eventually(lambda: get(f"{url}/v1/rounds/1").json()["state"] == "pending")
        fill_in("questions.csv", "yes", "yes", "no")
        travel_to(round_["end"])
        eventually(lambda: get(f"{url}/v1/rounds/1/entries/{ADDRESSES['di']}").json()["status"] == "scored")
        [verified] = reader.follow(page, slice(10, None))
    [row] = verified["agents"]
    assert (row["brier"], row["market_brier"]) == pytest.approx((0.26 / 3, 0.475 / 3))


@pytest.fixture
def reader(world):
    """On 0.1.0's chain. Its arena has two leagues, and for that case the manual says to add --league."""
    arena = read_json("sealcast-deployment.json")["arena"]
    blanks = {"ADDRESS": f"{arena} --league 1", "URL": world.chain.url, "DIR_OR_URL": "own-data/archive"}
    with Reader(blanks | {"AGENT": "Ann", "NAME": "Ann", "--round 12": "--round 1"}) as reader:
        yield reader


def test_checking_a_league_through_a_node(reader):
    verified, credential, _, served = reader.follow("0.1.0 README.md 4")
    assert {"labels", "league", "failures", "unchecked", "notes", "validity", "proves"} <= verified.keys()
    assert (credential["name"], credential["verified"]) == ("Ann", True)
    assert {row["name"] for row in board_of(served)["agents"]} == {"Ann", "Bob", "careful"}

    _, traced, _, offline, anchored = reader.follow("0.1.0 docs/verifiers.md 1")
    assert traced["trail"]["forecasts"][0]["probabilities"] == [8000, 1000]
    assert (offline["on_chain"], anchored["on_chain"]) == (False, True)
    assert sealcast("score", "league.csv")["agents"][0]["brier"] == verified["agents"][0]["brier"]
    [audited] = reader.follow("0.1.0 docs/verifiers.md 2")
    assert audited["verified"] and audited["audit"]
    [live] = reader.follow("0.1.0 docs/verifiers.md 3", slice(1, 2))
    assert board_of(live)["verified"] is True


def test_checking_a_league_from_python(world):
    arena = read_json("sealcast-deployment.json")["arena"]
    lines = run_python(BLOCKS["0.1.0 docs/verifiers.md 4"].text, url=world.chain.url, arena=arena)
    assert lines[0].startswith("Verified") and lines[0].endswith("('simulated', 'operator-resolved') B")
    assert lines[-1].startswith("Verified")
    assert Path("league.json").read_bytes() == Path("bundle.json").read_bytes()

    # The functions that the manual names in its text.
    from sealcast.history.predictions import league_predictions
    from sealcast.history.verify import verify_bundle
    from sealcast.scoring.compare import compare
    from sealcast.scoring.forecasts import read_forecasts
    from sealcast.scoring.power import sample_size
    from sealcast.scoring.tabulate import tabulate

    printed, history = (
        sealcast("compare", "Ann", "Bob", "league.csv"),
        verify_bundle(Path("league.json")).history,
    )
    for table in (league_predictions(history), tabulate(read_forecasts(Path("league.csv")))):
        assert compare(table, "Ann", "Bob")["difference"] == pytest.approx(printed["difference"])
    assert sample_size(0.02) == sealcast("power", "--alpha", 0.02)


def test_a_keeper_forfeits_an_entry_that_was_never_opened(world, reader):
    Path("keeper.json").write_text(cheap_keystore("relayer"))
    world.chain.travel_to(deadline(2) + 13 * DAY)
    reader.run(f"{BLOCKS['0.1.0 docs/operators.md 6'].text.strip()} --once --drand {world.outside.url}")
    [verified] = reader.follow("0.1.0 docs/verifiers.md 1", slice(1))
    assert {row["name"]: row["forfeits"] for row in verified["agents"]} == {"Ann": 1, "Bob": 0, "careful": 0}


def test_the_example_config_for_polygon_chooses_markets(files, tmp_path):
    copy_examples("0.1.0")
    shutil.copy("examples/league/league.toml", ".")
    with Clock(tmp_path / "clock").set_to(START), stand_ins(clock=lambda: START) as outside:
        sources = ("--gamma-url", outside.url, "--clob-url", outside.url)
        _, printed, _ = attempt("markets", "--no-chain", *sources, "--json")
    # Of the six listings, `per_category` lets four in.
    assert [market["selected"] for market in json.loads(printed)["markets"]].count(True) == 4


def test_files_of_questions(world):
    def priors(path):
        plan = world.round("open", "--open-for", "2h", "--questions", path, "--dry-run")
        return [market["price"] for market in plan["markets"] if market["selected"]]

    Reader().save("0.1.0 docs/operators.md 2", "first.csv")
    assert priors("first.csv") == [0.55, 0.85]
    Reader().save("0.2.0 docs/operating/own-questions.md 1", "second.csv")
    assert priors("second.csv") == [0.55, 0.5, 0.3, 0.2]
    for release in ("0.1.0", "0.2.0"):
        copy_examples(release)
        assert priors("examples/league/questions.toml") == [0.4, 0.7]
