import json

from scripts.benchmarks import gas


def test_gas_matches_its_snapshot_and_meets_its_targets():
    figures = gas.measure()

    assert figures == json.loads(gas.SNAPSHOT.read_text()), "if it is meant: scripts/bench gas --update"
    assert figures["per_agent_round"] <= 33_800
    assert figures["per_agent_round_timelocked"] <= 40_500
    assert figures["per_agent_round_spread_out"] <= 60_000
