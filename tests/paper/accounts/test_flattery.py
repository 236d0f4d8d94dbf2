"""Quick versions of the paper strategies in `scripts/bench flattery`."""

import pytest

from scripts.benchmarks._flattery_paper import STRATEGIES, is_flattered, play
from sealcast.paper.ranking import ARENA_V1


@pytest.mark.parametrize("name", STRATEGIES)
def test_no_account_scores_above_its_change_in_equity(name):
    assert not is_flattered(play(name, seed=1))


@pytest.mark.parametrize("name", ["hedge, and close only winners", "take an old gain today"])
def test_these_do_flatter_the_other_contract(name):
    assert is_flattered(play(name, seed=1, contract=ARENA_V1))


@pytest.mark.parametrize(
    ("name", "before", "now"),
    [
        ("buy one 10 mUSD offer 5,000 times", 4_950_000, 990),
        ("order before a late price", 6000, 0),
        ("cancel before a late price", 2000, 0),
        ("spend the cash before a late price", 2000, 0),
    ],
)
def test_these_made_money_only_under_the_first_rules(name, before, now):
    [(_, first)], [(_, second)] = (play(name, 1, version)["all"] for version in (1, 2))
    assert first >= before and second <= now
