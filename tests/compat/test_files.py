"""Files that 0.1.0 wrote, used with no chain."""

import csv
import gzip
from pathlib import Path

import pytest

from tests.compat.world import ADDRESSES, RELEASED, get, read_json, sealcast, service, stand_ins

pytestmark = pytest.mark.usefixtures("files")
FACTS = read_json(RELEASED / "facts.json")

# Predictions, Brier and alpha, worked out by hand from the story in README.md.
SCORES = {"Ann": (2, 0.025, 0.12125), "Bob": (4, 0.265625, -0.121875), "careful": (2, 0.29, -0.14375)}


def assert_released_scores(board):
    found = {row["name"]: (row["predictions"], row["brier"], row["alpha"]) for row in board["agents"]}
    assert found == {name: pytest.approx(scores, abs=1e-12) for name, scores in SCORES.items()}


@pytest.mark.parametrize("name", ["bundle.json", "signed.json", "bundle.json.gz", "site/bundle.json"])
def test_a_bundle_verifies_to_the_same_scores(name):
    report = sealcast("verify", name)
    assert (report["status"], report["entries"]) == ("verified", 5)
    assert report["labels"] == ["simulated", "operator-resolved"]
    assert_released_scores(report)


def test_a_bundles_signature_is_checked():
    assert ADDRESSES["operator"] in str(sealcast("verify", "signed.json"))
    signed = Path("signed.json")
    signed.write_text(signed.read_text().replace(ADDRESSES["operator"], ADDRESSES["bob"]))
    assert sealcast("verify", signed, exits=1)["status"] == "failed"


@pytest.mark.parametrize("source", ["bundle.json", "demo.json.gz"])
def test_a_bundle_is_written_again_with_the_same_bytes(source):
    sealcast("export", source, "--out", "again.json")
    with (gzip.open if source.endswith(".gz") else open)(source, "rb") as released:
        assert Path("again.json").read_bytes() == released.read()


def test_a_bundle_is_signed_with_the_same_bytes():
    sealcast("export", "bundle.json", "--out", "again.json", "--sign", key="operator")
    assert Path("again.json").read_bytes() == Path("signed.json").read_bytes()


def test_the_exported_table_gives_the_same_scores():
    assert_released_scores(sealcast("score", "league.csv"))


def test_a_new_export_keeps_the_tables_columns_and_cells():
    sealcast("export", "bundle.json", "--csv", "again.csv")
    old, new = (
        list(csv.reader(Path(name).read_text("utf-8").splitlines())) for name in ("league.csv", "again.csv")
    )
    assert [row[: len(old[0])] for row in new] == old


def test_llm_reasoning_is_shown_for_each_market():
    [stored] = Path("reasoning").iterdir()
    sealcast("report", "bundle.json", "--reasoning", "reasoning", "--out", "new")
    page = Path(f"new/entry-1-{FACTS['model'].lower()}.html").read_text("utf-8")
    # Once beside each of the two markets, and twice in the whole text.
    assert page.count("A stand-in&#39;s reason.") == 4
    with service("serve", "bundle.json", "--port", 0) as ready:
        entry = get(f"{ready['dashboard'].rstrip('/')}/api/v1/rounds/1/entries/{FACTS['model']}").json()
    assert (entry["reasoning"]["status"], entry["reasoning"]["text"]) == (
        "matches",
        stored.read_text("utf-8"),
    )


def test_a_site_keeps_its_page_names():
    sealcast("report", "bundle.json", "--out", "new")
    released = read_json("site/sealcast-site.json")["files"]
    assert [
        name for name in released if not name.startswith("assets/") and not Path("new", name).exists()
    ] == []


def test_a_site_is_replaced_in_place():
    Path("site/CNAME").write_text("the owner's own file")
    sealcast("report", "--runs", "paper/runs", "--out", "site")
    assert not Path("site/round-1.html").exists()
    assert Path("site/index.html").read_bytes() != (RELEASED / "site/index.html").read_bytes()
    assert Path("site/CNAME").exists()


def test_paper_records_are_reproduced():
    report = sealcast("paper", "verify", "paper/runs", "--run-code")
    assert [record["verified"] for record in report["records"]] == [True] * 5


def test_a_paper_spec_gives_the_same_runs():
    def outputs(folder):
        hashes = (read_json(path)["hashes"] for path in Path(folder).glob("*.json"))
        return sorted((each["terms"], each["output"]) for each in hashes)

    spec = Path("paper/spec.toml")
    with stand_ins(clock=None) as outside:
        spec.write_text(spec.read_text().replace(FACTS["urls"]["outside"], outside.url))
        sealcast("paper", "run", spec, "--out", "again")
    assert outputs("again") == outputs("paper/runs")
