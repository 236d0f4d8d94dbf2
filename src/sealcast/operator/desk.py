"""The acts that only a league's operator can do. The daemon and the commands by hand both work here."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from sealcast.chain.calls import Call, Transactor
from sealcast.chain.sending.sender import MAX_CALL_BYTES, Sender
from sealcast.contracts.arena import Arena, opened_round
from sealcast.contracts.resolver import (
    NO_PAYOUTS,
    SPLIT_PAYOUTS,
    YES_PAYOUTS,
    OracleKind,
    Resolver,
    condition_id,
    oracle_kind,
)
from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.rounds import MAX_HORIZON, check_round
from sealcast.protocol.types import League, LeagueKind, Market, MarketStatus, Round
from sealcast.support.files import read_bytes, write_atomically
from sealcast.venues.archive import MAX_FILE_BYTES, Archive
from sealcast.venues.evidence import Reading, evidence_of, read_evidence
from sealcast.venues.http import SourceError
from sealcast.venues.polymarket.api import Polymarket
from sealcast.venues.questions import Question, read_questions
from sealcast.venues.rule import Rule
from sealcast.venues.selection import ROUND_IS_FULL, Candidate, select_from_polymarket, status_flaw

PAYOUTS = {MarketStatus.YES: YES_PAYOUTS, MarketStatus.NO: NO_PAYOUTS, MarketStatus.SPLIT: SPLIT_PAYOUTS}


class Desk:
    """With a file of `questions` rounds come from there, else from `polymarket`. `data` is the folder that
    holds the public archive, and the books of baselines that are still being gathered."""

    def __init__(
        self,
        arena: Arena,
        league: League,
        data: Path,
        rule: Rule | None = None,
        polymarket: Polymarket | None = None,
        questions: Path | None = None,
    ) -> None:
        self.arena, self.league, self.rule = arena, league, rule or Rule.of_league(league.terms.rules)
        self.polymarket, self.questions = polymarket, questions
        self.archive, self._drafts = Archive(data / "archive"), data / "drafts"
        self.resolver = Resolver(arena.rpc, league.terms.resolver)

    def candidates(
        self, deadline: int, used: Sequence[Market], *, everything: bool = False
    ) -> list[Candidate]:
        if self.questions:
            return self._own_candidates(deadline, {market.id for market in used})
        return select_from_polymarket(
            self._venue(), self.rule, deadline, used, self.resolver.status, everything=everything
        )

    def check_opening(self, now: int, deadline: int, markets: Sequence[Market]) -> Call:
        check_round(now, deadline, markets)
        call = self.arena.open_round(self.league.id, deadline, markets)
        if len(call.data) > MAX_CALL_BYTES:
            raise BadInput(
                f"these {len(markets)} markets' texts are too long for one transaction: take fewer"
            )
        return call

    def open(self, transactor: Transactor, deadline: int, markets: Sequence[Market]) -> Round:
        call = self.check_opening(self.arena.rpc.block().time, deadline, markets)
        # Saved first, so that no round is ever on chain without its rules and priors.
        for market in markets:
            self.archive.save_market(market)
        if own := [market for market in markets if self.is_own(market)]:
            ctf = self.resolver.ctf()
            unprepared = [market for market in own if not ctf.is_prepared(market.id)]
            transactor.transact_all([ctf.prepare(self.league.operator, m.question_id) for m in unprepared])
        return opened_round(transactor.transact(call))

    def read_prices(self, round_: Round, now: int) -> tuple[dict[bytes, Reading], dict[bytes, str]]:
        """The readings so far, and by market id what kept the others from being read.

        A market is read once. Its first book stands through retries and restarts, as the nearest to the
        deadline, and so that trying again is no way to choose a price.
        """
        readings, problems = self._draft(round_), {}
        unread = [market for market in round_.markets if market.id not in readings]
        tokens = [market.token_id for market in unread if market.token_id]
        books = self._venue().books(tokens) if tokens else {}
        known = self._known_early(unread)
        max_spread = self.rule.baseline_max_spread
        for market in unread:
            if isinstance(book := books.get(market.token_id), SourceError):
                problems[market.id] = str(book)
            elif book is not None:
                readings[market.id] = Reading.of_book(book, market.token_id, max_spread, now)
            elif market.id in known:
                readings[market.id] = Reading(None, "its outcome was known by the deadline")
            elif (prior := self._prior_of(market)) is None:
                problems[market.id] = f"its prior cannot be read from {self.archive.location}"
            else:
                readings[market.id] = Reading.of_prior(prior)
        if len(unread) > len(problems):
            write_atomically(self._draft_path(round_), evidence_of(round_, readings))
        return readings, problems

    def post_baseline(
        self, transactor: Transactor, round_: Round, readings: Mapping[bytes, Reading]
    ) -> bytes:
        """Returns the hash of the evidence, which is in the archive before it is on chain."""
        evidence_hash = self.archive.save_evidence(evidence_of(round_, readings))
        prices = [readings[market_id].posted for market_id in round_.market_ids]
        transactor.transact(self.arena.post_baseline(round_, prices, evidence_hash))
        self._draft_path(round_).unlink(missing_ok=True)
        return evidence_hash

    def written_outcomes(self) -> dict[bytes, MarketStatus]:
        """By market id, the outcomes that the file of questions gives."""
        return {self._id_of(q): q.outcome for q in self._read_questions() if q.outcome != MarketStatus.OPEN}

    def report(self, transactor: Transactor, outcomes: Sequence[tuple[Market, MarketStatus]]) -> None:
        """Pays out the operator's own markets in the CTF, for good."""
        ctf = self.resolver.ctf()
        transactor.transact_all([ctf.report(market.question_id, PAYOUTS[each]) for market, each in outcomes])

    def is_own(self, market: Market) -> bool:
        return oracle_kind(market, self.league.operator, self.arena.domain.chain_id) == OracleKind.OPERATOR

    def _own_candidates(self, deadline: int, used_ids: set[bytes]) -> list[Candidate]:
        candidates, room = [], self.rule.markets
        for question in self._read_questions():
            market = question.market(self.league.operator, self.arena.address, self.league.id, deadline)
            reason = None
            if market.id in used_ids:
                reason = "already in this league"
            elif question.outcome != MarketStatus.OPEN and self.league.terms.kind == LeagueKind.LIVE:
                reason = "its outcome is known, and the league is live"
            elif market.end <= deadline:
                reason = "ends before the commit deadline"
            elif market.end > deadline + MAX_HORIZON // 2:
                reason = "ends more than five years after the deadline"
            elif room == 0:
                reason = ROUND_IS_FULL
            elif (status := self.resolver.status(market.id)) != MarketStatus.UNKNOWN:
                reason = status_flaw(status)
            room -= reason is None
            candidates.append(Candidate(question.text, market, reason))
        return candidates

    def _prior_of(self, market: Market) -> float | None:
        try:
            return self.archive.filled(market).price
        except SourceError:  # One damaged file costs its market, not the round.
            return None

    def _known_early(self, markets: Sequence[Market]) -> set[bytes]:
        if self.league.terms.kind != LeagueKind.LIVE or all(market.token_id for market in markets):
            return set()
        try:
            return set(self.written_outcomes())
        except BadInput:  # A slip in the file is reported elsewhere, and must not void the round.
            return set()

    def _read_questions(self) -> list[Question]:
        return read_questions(self.questions)[0] if self.questions else []

    def _id_of(self, question: Question) -> bytes:
        return condition_id(self.league.operator, question.question_id(self.arena.address, self.league.id))

    def _draft(self, round_: Round) -> dict[bytes, Reading]:
        try:
            return read_evidence(round_, read_bytes(self._draft_path(round_), MAX_FILE_BYTES))
        except ValueError:
            return {}

    def _draft_path(self, round_: Round) -> Path:
        return self._drafts / f"{round_.id}-{to_hex(round_.hash)}.json"

    def _venue(self) -> Polymarket:
        if self.polymarket is None:
            raise BadInput(NO_VENUE)
        return self.polymarket


NO_VENUE = (
    "Polymarket's markets settle on Polygon only: on this chain give a file of your own questions, "
    "or the Gamma and CLOB addresses of a stand-in"
)


def wait_until_idle(sender: Sender, read_league: Callable[[], int], patience: float) -> None:
    """Returns once `read_league`, which gives the block that it read, has seen all that this key ever sent.

    The arena would take the same round twice, so none is opened while another might be on its way.
    """
    give_up = time.monotonic() + patience
    while True:
        sender.advance()
        is_idle = not sender.unfinished
        sent = sender.rpc.number("eth_getTransactionCount", sender.address, "pending")
        if (
            is_idle
            and sender.rpc.number("eth_getTransactionCount", sender.address, hex(read_league())) >= sent
        ):
            return
        if time.monotonic() >= give_up:
            raise SealcastError(f"an earlier transaction is not mined yet. {sender.problem}".strip())
        time.sleep(min(1.0, patience / 10))


def dropping(readings: Mapping[bytes, Reading], problems: Mapping[bytes, str]) -> dict[bytes, Reading]:
    """The readings, with every market that could not be read dropped for its reason."""
    return {**readings, **{market_id: Reading(None, problem) for market_id, problem in problems.items()}}
