"""Random histories, honest and not, through the contracts on Anvil and through the Python rules.

Three accounts of each history must agree to the integer: the arena's storage, the `History` replayed from its
logs, and a prediction that the Python rules make from the inputs alone.
"""

from collections import Counter
from dataclasses import astuple, dataclass, replace

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from sealcast.contracts.arena import opened_round
from sealcast.protocol import rounds, scores
from sealcast.protocol.identity import credential_values
from sealcast.protocol.packing import pack_entries
from sealcast.protocol.primitives import ZERO_HASH
from sealcast.protocol.signing import commit_digest, opens, recover_signer
from sealcast.protocol.types import CERTAIN, ENTRY_STEPS, NO_PRICE, EntryState, MarketStatus, Record, Timing
from tests.support.league import PlayedLeague, address, played_league

AGENTS = range(8)
GAS = 3_000_000
points = st.sampled_from([0, 1, 5000, 9999, CERTAIN]) | st.integers(0, CERTAIN)
# None is a market that never resolves.
payouts = st.sampled_from([(1, 0), (0, 1), (1, 0), (0, 1), (7, 0), (0, 10**6), (1, 1), (3, 1), None])
TAMPERINGS = {
    "signature": lambda commit: replace(commit, signature=commit.signature[::-1]),
    "envelope": lambda commit: replace(commit, envelope=b"swapped"),
    "agent": lambda commit: replace(commit, agent=address("somebody else")),
}


@dataclass
class Plan:
    markets: list  # of a text, seconds that it lasts, a price, its payouts, and whether those come early
    batches: list  # of lists of an agent, its forecast and a tampering
    is_void: bool
    reveals: list  # of a batch and, for each opening, its entry and whether it is true
    steps: list  # the same, after the name of a step


def mostly(usual, rare):
    return st.integers(0, 7).flatmap(lambda number: rare if number == 5 else usual)


@st.composite
def plans(draw):
    rarely, usually = mostly(st.just(False), st.just(True)), mostly(st.just(True), st.just(False))
    price = mostly(points, st.just(NO_PRICE))
    market = st.tuples(st.text(max_size=40), st.integers(1, 3000), price, payouts, rarely)
    markets = draw(st.lists(market, min_size=1, max_size=5))
    forecast = st.lists(points, min_size=len(markets), max_size=len(markets))
    absurd = forecast.map(lambda numbers: [*numbers[1:], CERTAIN + 1])
    tampering = mostly(st.none(), st.sampled_from(list(TAMPERINGS)))
    commit = st.tuples(st.sampled_from(AGENTS), mostly(forecast, absurd), tampering)
    choice = (st.integers(0, 2), st.lists(st.tuples(st.integers(0, 5), usually), min_size=1, max_size=3))
    step = st.tuples(st.sampled_from(["forfeit", "settle", "settle", "reveal"]), *choice)
    return Plan(
        markets=markets,
        batches=draw(st.lists(st.lists(commit, min_size=2, max_size=6), min_size=1, max_size=3)),
        is_void=draw(st.sampled_from([False, False, True, False, False])),
        reveals=draw(st.lists(st.tuples(*choice), max_size=2)),
        steps=draw(st.lists(step, min_size=3, max_size=6)),
    )


class Rehearsal:
    """Sends a round's steps to the chain, and works out for itself what each should do."""

    def __init__(self, league, plan, seen):
        self.league, self.plan, self.seen = league, plan, seen
        self.batches, self.states, self.openings, self.truths = [], {}, {}, ()

    def play(self):
        league, plan = self.league, self.plan
        self.open()
        for batch in plan.batches:
            self.commit(batch)
        if plan.is_void:
            league.chain.travel_to(self.round.schedule.baseline_deadline)
            self.seen["void round"] += 1
            return
        _, _, self.prices, paid, early = zip(*plan.markets, strict=True)
        league.report(self.round, [p if is_early else None for p, is_early in zip(paid, early, strict=True)])
        league.baseline(self.round, self.prices)
        for choice in plan.reveals:
            self.step("reveal", *choice)
        late = [None if is_early else p for p, is_early in zip(paid, early, strict=True)]
        league.resolve(self.round, late)
        statuses = [
            scores.status_of(*p) if p and price != NO_PRICE else MarketStatus.UNKNOWN
            for p, price in zip(late, self.prices, strict=True)
        ]
        self.truths = scores.truths_of(statuses)
        league.chain.travel_to(league.chain.now() + league.terms.timing.grace)
        for step in plan.steps:
            self.step(*step)

    def open(self):
        league, deadline = self.league, self.league.chain.now() + 100
        markets = [
            replace(market, question=text, end=deadline + lasts)
            for market, (text, lasts, *_) in zip(
                league.markets(len(self.plan.markets), 0), self.plan.markets, strict=True
            )
        ]
        self.round = opened_round(league.send(league.opening(deadline, markets)))
        schedule = rounds.schedule_of(league.terms.timing, league.terms.beacon, deadline, markets)
        assert (self.round.schedule, self.round.hash) == (
            schedule,
            rounds.round_hash(league.id, schedule, markets),
        )

    def commit(self, offers):
        league, round_, commits, batch = self.league, self.round, [], []
        for name, forecast, tampering in offers:
            commit = league.sign(round_, name, forecast)
            commits.append(commit := TAMPERINGS[tampering](commit) if tampering else commit)
            fields = (commit.agent, commit.commitment, commit.envelope)
            signer = recover_signer(
                commit_digest(league.arena.domain, round_.id, round_.hash, *fields), commit.signature
            )
            if signer == commit.agent and signer not in self.states:
                self.states[signer], self.openings[signer] = (
                    EntryState.COMMITTED,
                    league.openings[round_.id, signer],
                )
                batch.append((signer, commit.commitment))
            else:
                self.seen["skipped commit"] += 1
        league.send(league.arena.commit(round_.id, commits))
        self.batches += [batch] if batch else []

    def step(self, name, which, picks):
        if not self.batches:
            return
        arena, batch = self.league.arena, self.batches[which % len(self.batches)]
        if name == "forfeit":
            self.league.send(arena.forfeit(self.round.id, pack_entries(batch)))
            sealed = [agent for agent, _ in batch if self.states[agent] is EntryState.COMMITTED]
            self.states |= dict.fromkeys(sealed, EntryState.FORFEITED)
            return
        offered = []
        for index, is_true in picks:
            agent, commitment = batch[index % len(batch)]
            opening = self.openings[agent] if is_true else replace(self.openings[agent], salt=ZERO_HASH)
            offered.append((index % len(batch), opening))
            if not opens(arena.domain, self.round, agent, commitment, opening):
                self.seen["skipped opening"] += 1
            elif name == "settle":
                self.seen[f"settling what was {self.states[agent]}"] += 1
                self.states[agent] = EntryState.SCORED
            elif self.states[agent] is EntryState.COMMITTED:
                self.states[agent] = EntryState.REVEALED
        self.league.send(getattr(arena, name)(self.round.id, pack_entries(batch), offered))

    def share_of(self, agent):
        state = self.states.get(agent)
        if state not in (EntryState.SCORED, EntryState.FORFEITED):
            return Record(entries=int(state is not None))
        count, is_forfeit = sum(truth is not None for truth in self.truths), state is EntryState.FORFEITED
        honest = scores.total_error(self.openings[agent].probabilities, self.truths)
        error = count * scores.WORST_ERROR if is_forfeit else honest
        self.seen[f"{state} with predictions"] += count > 0
        return Record(1, 1, int(is_forfeit), count, error, scores.total_error(self.prices, self.truths))


def test_the_contracts_and_the_python_rules_agree():
    timings = st.builds(Timing, **{name: st.integers(*span) for name, span in rounds.TIMING_LIMITS.items()})
    seen = Counter()

    @given(timings, st.integers(1, 600), st.lists(plans(), min_size=1, max_size=3))
    @settings(max_examples=50, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    def check(timing, period, history):
        beacon = replace(first.terms.beacon, period=period)
        league = PlayedLeague(first.chain, first.contracts, plain_key=True, timing=timing, beacon=beacon)
        league.send = lambda call: league.operator.transact(replace(call, gas=GAS))
        rehearsals = [Rehearsal(league, plan, seen) for plan in history]
        for rehearsal in rehearsals:
            rehearsal.play()

        agents = {agent for rehearsal in rehearsals for agent in rehearsal.states}
        shares = {agent: [astuple(each.share_of(agent)) for each in rehearsals] for agent in agents}
        expected = {agent: Record(*map(sum, zip(*parts, strict=True))) for agent, parts in shares.items()}
        replayed = league.history()
        assert league.arena.records(league.id, list(agents)) == expected == replayed.records
        for rehearsal in rehearsals:
            entries = replayed.rounds[rehearsal.round.id].entries
            assert {agent: entry.state for agent, entry in entries.items()} == rehearsal.states
        if address(0) in agents:
            league.publish(0)
            published = {
                name: value for name, (_, value, _) in league.publisher.credential(league.id, 0).items()
            }
            assert published == credential_values(expected[address(0)])

    with played_league(plain_key=True) as first:
        first.register(0)
        check()

    kinds = ["void round", "skipped commit", "skipped opening", "scored with predictions"]
    kinds += ["forfeited with predictions", *(f"settling what was {state}" for state in ENTRY_STEPS)]
    assert [kind for kind in kinds if not seen[kind]] == [], "the histories were too tame"
