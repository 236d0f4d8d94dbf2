"""Looks up, caches and pages the documents of one snapshot of a league."""

import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache

from sealcast.documents import rounds
from sealcast.documents.common import Json
from sealcast.documents.credential import logged_credential
from sealcast.documents.questions import Given, QuestionDocument
from sealcast.documents.round_questions import RoundQuestions, question_id
from sealcast.documents.verification import FindingDocument, league_summary
from sealcast.history.findings import Verification
from sealcast.history.model import Entry, History, RoundHistory
from sealcast.history.predictions import league_predictions
from sealcast.history.preview import Preview
from sealcast.history.verify.unopened import judge_by_openings
from sealcast.paper.ranking.books import is_mechanical, league_book
from sealcast.protocol.primitives import ZERO_HASH, Address, to_hex
from sealcast.protocol.questions import Question
from sealcast.protocol.types import RoundState
from sealcast.scoring.predictions import encode
from sealcast.web.board import BoardView, paged
from sealcast.web.catalogue import Catalogue
from sealcast.web.problems import NotFound, NotYet

_ROUNDS_IN_PLAY = 3


class LeagueView(BoardView):
    """`before` is the view that it replaces, whose predictions are reused if the league is the same.

    With `members`, which gives their names, other addresses' entries are left out.
    """

    def __init__(
        self,
        verification: Verification,
        before: "LeagueView | None",
        preview: Callable[[], Preview],
        ranking: str,
        members: Mapping[Address, str] | None = None,
    ) -> None:
        self.history, self._preview = verification.history, preview
        self.version: str = self.history.version
        self.members = members
        if members is not None:
            self.history = _of_members(self.history, members)
            self.version += f"-{zlib.crc32(repr(sorted(members.items())).encode()):x}"
        self.validity = verification.validity
        self.is_verified = verification.verified
        self.is_proven = verification.verified and verification.on_chain
        known = preview()
        self.later_version: tuple[int, int] | None = known.later_version
        if before and (before.version, before.later_version) == (self.version, self.later_version):
            table = replace(before.table, as_of=self.history.time)
        else:
            table = league_predictions(self.history, known)
        super().__init__(table, self.history.league.terms.name, verification.labels, ranking)
        self._ranked_entries = lru_cache(64)(lambda round_id: rounds.ranked_entries(self._past(round_id)))

    def preview(self) -> Preview:
        return self._preview()

    @cached_property
    def summary(self) -> Json:
        return vars(league_summary(self.history, tuple(self.labels)))

    @property
    def written_categories(self) -> Iterable[str]:
        return (market.category for past in self.history.rounds.values() for market in past.round.markets)

    def model_of(self, key: str) -> str | None:
        identity = self.history.identities.get(key)
        return identity.model or None if identity else None

    def credential_of(self, key: str) -> Json | None:
        credential = logged_credential(self.history, key)
        return credential.to_json() if credential else None

    @cached_property
    def catalogue(self) -> Catalogue:
        asked = [(each, past.round.markets[each.legs[0]]) for past, each in self._questions.values()]
        return Catalogue(
            list(self._questions),
            encode([market.id for _, market in asked])[1],
            lambda: (" ".join((each.title, *each.leg_names, market.category)) for each, market in asked),
        )

    def leg_at(self, round_code: int, market_code: int) -> tuple[str, str]:
        past = self.history.rounds[int(self.table.round_names[round_code])]
        place = [to_hex(each.id) for each in past.round.markets].index(self.table.market_names[market_code])
        question = next(each for each in past.questions if place in each.legs)
        return question_id(past, question), past.round.markets[place].outcomes[0]

    def round_name(self, question: str) -> str:
        return str(self._questions[question][0].round.id)

    def question_summary(self, question: str) -> QuestionDocument:
        past, asked = self._questions[question]
        return RoundQuestions(self.history, past, self.preview()).summary(asked)

    def forecasts_of(self, question: str) -> tuple[QuestionDocument, list[Given]]:
        past, asked = self._questions[question]
        reader = RoundQuestions(self.history, past, self.preview())
        return reader.with_spread(asked), [reader.given(asked, entry) for entry in past.entries.values()]

    def legs_of(self, question: str) -> range:
        return self._questions[question][1].legs

    def first_market_of(self, question: str) -> bytes:
        past, asked = self._questions[question]
        return past.round.markets[asked.legs[0]].id

    def agent_entries(self, agent: str, page: int, size: int) -> Json:
        address = self.key_of(agent)
        entered = [past for past in self.history.rounds.values() if address in past.entries][::-1]
        return paged(
            "entries", entered, page, size, lambda past: self._entry_summary(past, past.entries[address])
        )

    def round_list(self, page: int, size: int) -> Json:
        latest_first = list(self.history.rounds.values())[::-1]
        return paged("rounds", latest_first, page, size, self._round_summary)

    @cached_property
    def open_round(self) -> Json | None:
        """The open round that closes first."""
        history = self.history
        open_rounds = [
            past for past in history.rounds.values() if past.state(history.time) is RoundState.OPEN
        ]
        past = min(open_rounds, key=lambda past: past.round.schedule.commit_deadline, default=None)
        return self._round_summary(past) if past else None

    def in_play(self) -> list[Json]:
        """The latest rounds that are not resolved, but have outcomes already."""
        waiting = [past for past in self.history.rounds.values() if past.baseline and not past.resolved]
        summaries = map(self._round_summary, reversed(waiting))
        return [summary for summary in summaries if summary["provisional_markets"]][:_ROUNDS_IN_PLAY]

    def round(self, round_id: int) -> Json:
        return rounds.round_detail(
            self.history, self._past(round_id), self.validity, self.preview()
        ).to_json()

    def entries(self, round_id: int, page: int, size: int) -> Json:
        past, ranked = self._past(round_id), self._ranked_entries(round_id)
        return paged("entries", ranked, page, size, lambda entry: self._entry_summary(past, entry))

    def find_entry(self, round_id: int, agent: str) -> tuple[RoundHistory, Entry]:
        past, address = self._past(round_id), self.key_of(agent)
        if address not in past.entries:
            missing = NotYet if past.state(self.history.time) is RoundState.OPEN else NotFound
            raise missing(f"{address} did not enter round {round_id}")
        return past, past.entries[address]

    def has_reasoning(self, round_id: int, agent: Address) -> bool:
        opening = self.preview().opened(self._past(round_id).entries[agent]).opening
        return opening is not None and opening.reasoning_hash != ZERO_HASH

    def unopened_notes(self) -> list[Json]:
        """What `sealcast verify` says of entries that were never opened on chain."""
        obstacle = "this dashboard has not reached it"
        _, findings = judge_by_openings(self.history.rounds.values(), self.preview().openings, obstacle)
        return [vars(FindingDocument.of(note)) for note in findings.notes]

    def book(self, agent: str) -> Json:
        """`agent` may also be a mechanical baseline's name."""
        owner = agent if is_mechanical(agent) else self.key_of(agent)
        return league_book(self.history, owner).model_dump(mode="json")

    @cached_property
    def _questions(self) -> dict[str, tuple[RoundHistory, Question]]:
        latest_first = reversed(list(self.history.rounds.values()))
        return {question_id(past, each): (past, each) for past in latest_first for each in past.questions}

    def _past(self, round_id: int) -> RoundHistory:
        if round_id not in self.history.rounds:
            missing = NotYet if round_id > max(self.history.rounds, default=0) else NotFound
            raise missing(f"this league has no round {round_id}")
        return self.history.rounds[round_id]

    def _round_summary(self, past: RoundHistory) -> Json:
        return rounds.round_summary(self.history, past, self.validity, self.preview()).to_json()

    def _entry_summary(self, past: RoundHistory, entry: Entry) -> Json:
        return rounds.entry_summary(self.history, past, entry, self.preview()).to_json()


def _of_members(history: History, members: Mapping[Address, str]) -> History:
    """Its logs stay whole, so what is served to verifiers is still the whole league."""
    history = replace(history, member_names=members)
    if members.keys() >= history.records.keys():
        return history
    kept = {
        round_id: replace(
            past, entries={agent: each for agent, each in past.entries.items() if agent in members}
        )
        for round_id, past in history.rounds.items()
    }
    records = {agent: record for agent, record in history.records.items() if agent in members}
    return replace(history, rounds=kept, records=records)
