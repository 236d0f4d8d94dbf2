"""Operating a league behind a node with Polygon's fees and limits."""

from sealcast.chain.sending.fees import GWEI
from sealcast.support.times import DAY
from tests.support.cli import sealcast
from tests.support.operated import operated_world
from tests.support.polygon_league import run_league
from tests.support.polygon_node import PolygonNode


def test_a_league_outlives_its_node_s_memory_and_loses_nothing(tmp_path):
    """A small size of `scripts/bench polygon`, with more agents than one transaction can carry."""
    result = run_league(rounds=2, agents=70, folder=tmp_path, linger=2)

    assert (result["rounds"], result["void_rounds"], result["lost_entries"]) == (2, 0, 0)
    assert result["verify_from_the_node_alone"] == "unchecked"
    assert (result["verify_with_the_relayer_s_logs"], result["verified_entries"]) == ("verified", 140)


def test_a_dry_run_says_when_a_round_is_too_large_to_open(tmp_path, monkeypatch):
    with operated_world() as world, PolygonNode(world.chain.url) as node:
        world.deploy()
        selection = {"markets": 50, "per_category": 50}
        world.new_league(tmp_path, monkeypatch, chain={"rpc": node.url}, selection=selection)
        world.prepare([world.polymarket.add(world.chain.now() + 5 * DAY) for _ in range(50)])
        assert sealcast("league", "create").code == 0
        assert sealcast("round", "open", "--dry-run").code == 0
        node.set_fee(950 * GWEI)
        large = sealcast("round", "open", "--dry-run")
        assert large.code == 1 and "or put fewer markets in a round" in large.err
        assert "would open" not in large.out
        assert "Wait until gas costs under" in sealcast("round", "open").err


def test_a_dry_run_sizes_own_questions_before_they_are_on_chain(tmp_path, monkeypatch):
    rows = [f"Will event {number} happen?,2d" for number in range(50)]
    (tmp_path / "questions.csv").write_text("\n".join(["question,end", *rows]))
    with operated_world() as world, PolygonNode(world.chain.url) as node:
        world.deploy()
        settings = {"league": {"questions": "questions.csv"}, "selection": {"markets": 50}}
        world.new_league(tmp_path, monkeypatch, chain={"rpc": node.url}, **settings)
        assert sealcast("league", "create").code == 0
        fits = sealcast("round", "open", "--dry-run")
        assert fits.code == 0 and "limit" not in fits.err
        node.set_fee(950 * GWEI)
        large = sealcast("round", "open", "--dry-run", "--json")
        assert large.code == 1 and "or put fewer markets in a round" in large.err
        assert len(large.json["markets"]) == 50
