"""The audit, the archive and what agents are shown, on one round of two markets."""

import json
from dataclasses import replace

import pytest

from sealcast.chain.networks import POLYGON
from sealcast.protocol.primitives import ZERO_HASH
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import NO_PRICE, Market, Round, Schedule
from sealcast.relayer import feed
from sealcast.relayer.feed import FeedCache
from sealcast.venues.archive import Archive
from sealcast.venues.audit import Baseline
from sealcast.venues.evidence import Reading, evidence_of
from sealcast.venues.mixed import open_venue
from sealcast.venues.polymarket.listing import read_listing
from sealcast.venues.rule import POLYMARKET, Rule
from tests.support.polymarket import RECORDED_AT as DEADLINE
from tests.support.polymarket import LoopbackPolymarket
from tests.support.waiting import eventually

AGREES, DIFFERS, NO_DATA = "agrees", "differs", "no data"
SCHEDULE = Schedule(DEADLINE, DEADLINE + 600, 1, DEADLINE + 86_400, DEADLINE + 10**6)


def audit_baseline(round_, prices, evidence_hash, archive, api=None, rules=""):
    baseline = Baseline.read(round_, prices, evidence_hash, archive, rules)
    return open_venue(api, archive).audit(baseline, round_.markets)


class Case:
    def __init__(self, venue, folder):
        self.venue, self.archive = venue, Archive(folder)
        self.listed = [read_listing(venue.add(SCHEDULE.end, price)).market for price in (0.3, 0.7)]
        self.round = Round(1, 1, SCHEDULE, tuple(replace(m, rules="") for m in self.listed), b"h" * 32)
        self.first = self.round.markets[0]
        venue.histories[self.first.token_id] = [(DEADLINE - 30, 0.31), (DEADLINE + 30, 0.99)]

    def evidence(self, **changes):
        book = self.venue.client.book
        readings = {m.id: Reading.of_book(book(m.token_id), m.token_id, 0.1, DEADLINE) for m in self.listed}
        readings[self.first.id] = replace(readings[self.first.id], **changes)
        return self.archive.save_evidence(evidence_of(self.round, readings))

    def verdicts(self, price=3000, evidence_hash=None, rules=""):
        """Of the first market: against the evidence, the history and the listing."""
        evidence_hash = evidence_hash or self.evidence()
        audits = audit_baseline(
            self.round, [price, 7000], evidence_hash, self.archive, self.venue.client, rules
        )
        return tuple(check.verdict for check in [*audits[0].checks.values()][:3])


@pytest.fixture
def case(tmp_path):
    with LoopbackPolymarket(clock=lambda: DEADLINE + 40) as venue:
        yield Case(venue, tmp_path)


def test_an_honest_baseline_agrees_whatever_came_after_the_deadline(case):
    evidence_hash = case.evidence()
    case.venue.clock = lambda: DEADLINE + 5000
    assert case.verdicts(evidence_hash=evidence_hash) == (AGREES, AGREES, AGREES)


def test_one_basis_point_off_the_book_is_wrong_even_if_the_evidence_claims_it(case):
    assert case.verdicts(3001, case.evidence(price=3001)) == (DIFFERS, AGREES, AGREES)


def test_a_forged_book_is_caught_by_the_history(case):
    case.venue.set_book(case.venue.markets[0], 0.39, 0.41)
    assert case.verdicts(4000) == (AGREES, DIFFERS, AGREES)


def test_a_market_with_a_good_book_may_not_be_dropped(case):
    assert case.verdicts(NO_PRICE, case.evidence(price=None))[0] == DIFFERS
    strict = Rule(max_spread=0.01, baseline_max_spread=0.01).published(POLYMARKET)
    assert case.verdicts(NO_PRICE, rules=strict)[0] == AGREES


def test_a_price_needs_a_book_and_a_drop_without_one_is_unproven(case):
    assert case.verdicts(3000, case.evidence(reply=None))[0] == DIFFERS
    assert case.verdicts(NO_PRICE, case.evidence(price=None, reply=None))[0] == NO_DATA


def test_a_book_from_after_the_window_is_wrong(case):
    case.venue.clock = lambda: DEADLINE + 5000
    assert case.verdicts()[0] == DIFFERS


@pytest.mark.parametrize("points", [[], [(DEADLINE, 1)], [(DEADLINE + 1, 0.9)], [(DEADLINE - 3000, 0.9)]])
def test_no_history_a_payout_or_an_old_price_is_no_data(case, points):
    case.venue.histories[case.first.token_id] = points
    assert case.verdicts() == (AGREES, NO_DATA, AGREES)


def test_what_is_missing_is_no_data_and_what_is_altered_is_wrong(case):
    evidence_hash = case.evidence()
    path = case.archive.path("evidence", evidence_hash)
    path.write_bytes(path.read_bytes() + b" ")
    assert case.verdicts(evidence_hash=evidence_hash)[0] == DIFFERS
    path.unlink()
    case.venue.down |= {"/prices-history", "/markets/keyset"}
    assert (
        case.verdicts(evidence_hash=evidence_hash) == case.verdicts(evidence_hash=ZERO_HASH) == (NO_DATA,) * 3
    )


def test_evidence_of_another_round_is_wrong_and_of_a_later_version_is_unchecked(case):
    evidence_hash = case.evidence()
    document = json.loads(case.archive.read("evidence", evidence_hash))
    for change, verdict in [
        ({"round_hash": "0x"}, DIFFERS),
        ({"markets": 7}, DIFFERS),
        ({"version": 2}, NO_DATA),
    ]:
        changed = case.archive.save_evidence(json.dumps(document | change).encode())
        assert case.verdicts(evidence_hash=changed)[0] == verdict


@pytest.mark.parametrize(
    "change",
    [{"question": "The opposite?"}, {"clobTokenIds": '["5", "6"]'}, {"conditionId": "0x" + "1" * 64}],
)
def test_a_market_must_be_the_one_that_polymarket_lists(case, change):
    case.venue.markets[0].update(change)
    assert case.verdicts()[2] == DIFFERS


def test_priors_are_audited_against_their_evidence(tmp_path):
    round_, archive = Round(1, 1, SCHEDULE, (Market(b"m" * 32, "Own?", 1),), b"h" * 32), Archive(tmp_path)
    evidence_hash = archive.save_evidence(evidence_of(round_, {b"m" * 32: Reading.of_prior(0.65)}))
    assert [audit_baseline(round_, each, evidence_hash, archive)[0].verdict for each in ([6500], [6400])] == [
        AGREES,
        DIFFERS,
    ]


def test_agents_see_current_prices_and_only_the_rules_that_are_on_chain(case):
    case.venue.markets[1]["description"] = "Reworded since the round opened."
    venue = open_venue(case.venue.client, None)
    shown = venue.shown(case.round.markets)
    assert [(m.rules, m.price) for m in shown] == [(case.listed[0].rules, 0.3), ("", 0.7)]
    case.venue.set_book(case.venue.markets[0], None, 0.001)
    case.venue.down.add(case.listed[1].token_id)
    assert [(m.rules, m.price) for m in venue.shown(shown)] == [(case.listed[0].rules, None), ("", None)]


def test_the_relayer_asks_once_while_fresh_and_then_only_for_prices(case, monkeypatch):
    venue = open_venue(case.venue.client, None)
    cache = FeedCache(lambda round_: venue.shown(round_.markets))

    def price():
        cache.fetch([case.round])
        return cache.filled(case.round).markets[0].price

    monkeypatch.setattr(feed, "FRESH_SECONDS", 3600)
    eventually(lambda: price() == 0.3)
    case.venue.requests.clear()
    case.venue.set_book(case.venue.markets[0], 0.39, 0.41)
    assert (price(), case.venue.requests) == (0.3, [])

    monkeypatch.setattr(feed, "FRESH_SECONDS", 0)
    eventually(lambda: price() == 0.4)
    assert cache.filled(case.round).markets[0].rules == case.listed[0].rules
    assert not any(path != "/book" for path, _ in case.venue.requests)


def test_a_round_of_both_venues_takes_rules_and_priors_from_the_archive(case):
    own = Market(b"m" * 32, "Own?", 1, rules_hash=text_hash("Mine."))
    venue = open_venue(None, case.archive)
    venue.save(
        [
            replace(own, rules="Mine.", price=0.65),
            replace(case.listed[0], price=0.3),
            replace(case.listed[1], rules="Forged."),
        ]
    )
    shown = venue.shown([case.first, own, case.round.markets[1]])
    assert [(m.rules, m.price) for m in shown] == [(case.listed[0].rules, None), ("Mine.", 0.65), ("", None)]


def test_leaving_out_the_token_does_not_pass_a_polymarket_market_off_as_the_operators_own(case):
    disguised = replace(case.first, token_id=0, oracle=POLYGON.polymarket_oracles[0])
    round_ = replace(case.round, markets=(disguised,))
    evidence_hash = case.archive.save_evidence(evidence_of(round_, {disguised.id: Reading.of_prior(0.9)}))
    [audit] = audit_baseline(round_, [9000], evidence_hash, case.archive, case.venue.client)
    assert (audit.evidence.verdict, audit.listing.verdict) == (DIFFERS, DIFFERS)
