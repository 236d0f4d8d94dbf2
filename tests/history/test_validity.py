import pytest

from sealcast.history.validity import Counts, grade_of, validity_of
from sealcast.protocol.primitives import keccak, word
from tests.support.full_league import verified
from tests.support.league import played_league


def test_the_counts_and_grades_of_rounds_and_their_league(truth):
    validity = validity_of(truth, is_verified=True)
    assert [graded.grade for graded in validity.rounds.values()] == ["A", "D", "D", None]
    assert validity.counts == Counts(
        rounds=3, void_rounds=1, missing_price_evidence=1, markets=6, dropped_markets=3, entries=5, forfeits=1
    )
    assert (validity.grade, validity.counts.coverage) == ("C", 1)


def test_late_baselines_unknown_oracles_and_coverage():
    with played_league() as league:
        for delay in (300, 301):
            round_ = league.open(2, question_id=word(0)) if delay == 301 else league.open(2)
            league.commit(round_, {name: [1, 2] for name in "abcd"})
            league.chain.travel_to(round_.schedule.commit_deadline + delay)
            league.baseline(round_, evidence_hash=keccak(b"evidence"))
            league.resolve(round_, [None, None])
            league.settle(round_, hidden="a")
        counts = verified(league).validity.counts
    assert (counts.late_baselines, counts.unknown_oracles, counts.coverage) == (1, 2, 0.75)


@pytest.mark.parametrize("flaw", Counts().flaws)
@pytest.mark.parametrize(
    ("count", "grade"), [(0, "A"), (5, "A"), (6, "B"), (20, "B"), (21, "C"), (50, "C"), (51, "D")]
)
def test_any_one_flaw_sets_the_grade(flaw, count, grade):
    assert grade_of(Counts(rounds=100, markets=100, entries=100, **{flaw: count})) == grade
