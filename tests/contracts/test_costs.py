from scripts.benchmarks import costs
from tests.conftest import ROOT


def test_the_cost_table_is_what_the_benchmark_measures():
    page = (ROOT / "docs" / "operating" / "public-chain.md").read_text()
    rows = [f"| {' | '.join(row)} |" for row in costs.rows_of(costs.measure(), costs.USUAL_GWEI)]
    assert [row for row in rows if row not in page] == [], "copy them from scripts/bench costs"
