"""A league on Anvil with the real CTF, played by hand, with no relayer or keeper."""

import itertools
from contextlib import contextmanager
from dataclasses import replace

from sealcast.contracts.arena import created_league_id, opened_round
from sealcast.contracts.publisher import COMPACT_PUBLISHER
from sealcast.contracts.resolver import NO_PAYOUTS, YES_PAYOUTS, condition_id
from sealcast.history.reader import LeagueReader
from sealcast.league.deployer import deploy_local
from sealcast.league.founding import create_at_desk
from sealcast.local.anvil import local_chain
from sealcast.local.beacon import LocalBeacon
from sealcast.protocol.envelope import seal_opening
from sealcast.protocol.identity import Registration, registration_uri
from sealcast.protocol.primitives import ZERO_HASH, keccak, word
from sealcast.protocol.signing import address_of_key, sign_commit, sign_digest
from sealcast.protocol.types import MAX_BATCH, LeagueKind, LeagueTerms, Market, MarketStatus, Opening, Timing

START = 1_767_225_600
_question_numbers = itertools.count(1)


def key_of(name):
    return keccak(f"test key {name}".encode())


def address(name):
    return address_of_key(key_of(name))


class PlayedLeague:
    """Agents are named by any value; `key_of(name)` is their key. The operator's name is "operator".

    With `plain_key` it is a league as the first release made them, with no Desk and the first publisher.
    """

    def __init__(self, chain, contracts=None, plain_key=False, **terms):
        self.chain, self.rpc = chain, chain.rpc
        self.operator = chain.account(address("operator"))
        # The same addresses on every new chain, and a salt that is not a published one.
        salt = 2**64 + chain.rpc.number("eth_getTransactionCount", self.operator.address, "latest")
        publisher = "Publisher" if plain_key else COMPACT_PUBLISHER
        self.contracts = contracts or deploy_local(chain.rpc, self.operator, salt, publisher).connect(
            chain.rpc
        )
        self.arena, self.publisher, self.ctf = (
            self.contracts.arena,
            self.contracts.publisher,
            self.contracts.ctf,
        )
        self.beacon = LocalBeacon(chain.now, secret=7)
        resolver, publisher = self.contracts.resolver.address, self.publisher.address
        usual = LeagueTerms(
            "Test", "", LeagueKind.SIMULATED, resolver, publisher, Timing(), self.beacon.beacon
        )
        self.terms = replace(usual, **terms)
        if plain_key:
            self.desk, self.id = None, created_league_id(self.send(self.arena.create_league(self.terms)))
        else:
            # Another owner each time, since the same keys and name would find the same league.
            owner = address(f"owner {self.arena.league_count()}")
            self.desk = create_at_desk(self.arena, self.operator, owner, self.terms)
            self.id = self.desk.league_id()
        self.oracle = (self.desk or self.operator).address
        self.openings = {}  # by round id and address
        self._reader = None

    def send(self, call):
        return self.operator.transact(call)

    def history(self):
        self._reader = self._reader or LeagueReader(self.rpc, self.arena.address, self.id)
        return self._reader.refresh()

    def markets(self, count, end, **fields):
        oracle = self.oracle
        ids = [word(next(_question_numbers)) for _ in range(count)]
        self.operator.transact_all([replace(self.ctf.prepare(oracle, q), gas=100_000) for q in ids])
        plain = [
            Market(
                condition_id(oracle, q), f"Question {int.from_bytes(q)}?", end, oracle=oracle, question_id=q
            )
            for q in ids
        ]
        return [replace(market, **fields) for market in plain]

    def open(self, count=2, open_for=3600, **fields):
        deadline = self.chain.now() + open_for
        while self.desk and self.desk.contract.read("roundAt", deadline):
            deadline += 1
        markets = self.markets(count, deadline + 86_400, **fields)
        return opened_round(self.send(self.opening(deadline, markets)))

    def opening(self, deadline, markets):
        if self.desk:
            return self.desk.open_round(deadline, markets)
        return self.arena.open_round(self.id, deadline, markets)

    def posting(self, round_, prices, evidence_hash=ZERO_HASH):
        return (self.desk or self.arena).post_baseline(round_, prices, evidence_hash)

    def reporting(self, market, outcome):
        """`outcome` is True, False, or (1, 1) for a split. A plain key can report any payouts."""
        if self.desk:
            status = {True: MarketStatus.YES, False: MarketStatus.NO, (1, 1): MarketStatus.SPLIT}[outcome]
            return self.desk.report([(market, status)])
        return self.ctf.report(
            market.question_id, {True: YES_PAYOUTS, False: NO_PAYOUTS}.get(outcome, outcome)
        )

    def sign(self, round_, name, probabilities, *, timelocked=False, reasoning_hash=ZERO_HASH):
        opening = Opening(tuple(probabilities), reasoning_hash, keccak(f"salt {round_.id} {name}".encode()))
        self.openings[round_.id, address(name)] = opening
        public_key, beacon_round = self.terms.beacon.public_key, round_.schedule.beacon_round
        envelope = seal_opening(public_key, beacon_round, opening) if timelocked else b""
        return sign_commit(key_of(name), self.arena.domain, round_, opening, envelope)

    def commit(self, round_, forecasts, **options):
        """`forecasts` maps names to basis points."""
        commits = [self.sign(round_, name, forecast, **options) for name, forecast in forecasts.items()]
        starts = range(0, len(commits), MAX_BATCH)
        return [self.send(self.arena.commit(round_.id, commits[i : i + MAX_BATCH])) for i in starts]

    def baseline(self, round_, prices=None, evidence_hash=ZERO_HASH):
        self.chain.travel_to(round_.schedule.commit_deadline)
        prices = prices or [5000] * len(round_.markets)
        return self.send(self.posting(round_, prices, evidence_hash))

    def report(self, round_, outcomes):
        """Each outcome is as for `reporting`, or None to leave the market open."""
        for market, outcome in zip(round_.markets, outcomes, strict=True):
            if outcome is not None:
                self.send(self.reporting(market, outcome))

    def resolve(self, round_, outcomes):
        self.report(round_, outcomes)
        self.chain.travel_to(round_.schedule.expiry if None in outcomes else round_.schedule.end)
        return self.send(self.arena.resolve(round_))

    def reveal(self, round_, hidden=()):
        return self._open_entries(self.arena.reveal, round_, hidden)

    def settle(self, round_, hidden=()):
        return self._open_entries(self.arena.settle, round_, hidden)

    def forfeit(self, round_):
        past = self.history().rounds[round_.id]
        self.chain.travel_to(past.resolved.time + self.terms.timing.grace)
        return [self.send(self.arena.forfeit(round_.id, past.packed_batch(batch))) for batch in past.batches]

    def play(self, forecasts, prices, outcomes, hidden=(), **fields):
        round_ = self.open(len(prices), **fields)
        self.commit(round_, forecasts)
        self.baseline(round_, prices)
        self.resolve(round_, outcomes)
        self.settle(round_, hidden)
        if hidden:
            self.forfeit(round_)
        return round_

    def register(self, name, model=""):
        registration = Registration(address(name), str(name), model, registration_uri(str(name), model=model))
        signature = sign_digest(key_of(name), registration.digest(self.publisher.domain))
        return self.send(self.publisher.register(registration, signature))

    def publish(self, name):
        return self.send(self.publisher.publish(self.id, address(name)))

    def _open_entries(self, method, round_, hidden):
        past, skipped, receipts = self.history().rounds[round_.id], {address(name) for name in hidden}, []
        for batch_id, entries in list(past.batches.items()):
            shown = [(e.index, self.openings[round_.id, e.agent]) for e in entries if e.agent not in skipped]
            receipts.append(self.send(method(round_.id, past.packed_batch(batch_id), shown)))
        return receipts


@contextmanager
def played_league(plain_key=False, rules="", **chain_options):
    """On a chain of its own, whose clock stands still unless `frozen_at=None`."""
    with local_chain(**{"frozen_at": START} | chain_options) as chain:
        yield PlayedLeague(chain, plain_key=plain_key, rules=rules)
