"""A small size of `scripts/bench polygon`, with more agents than one transaction can carry."""

from tests.support.polygon_league import run_league


def test_a_league_outlives_its_node_s_memory_and_loses_nothing(tmp_path):
    result = run_league(rounds=2, agents=70, folder=tmp_path)

    assert (result["rounds"], result["void_rounds"], result["lost_entries"]) == (2, 0, 0)
    assert result["verify_from_the_node_alone"] == "unchecked"
    assert (result["verify_with_the_relayer_s_logs"], result["verified_entries"]) == ("verified", 140)
