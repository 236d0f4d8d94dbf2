"""A league's standings, from its opened entries, each market's outcome on chain, and its signed notices."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sealcast.errors import BadInput
from sealcast.history.model import Entry, History, RoundHistory
from sealcast.history.season import Asking, Reports, SeasonQuestion, season_questions
from sealcast.protocol.primitives import Address
from sealcast.protocol.questions import QuestionKind
from sealcast.protocol.types import CERTAIN, MarketStatus
from sealcast.scoring.predictions import Codes, Flags, Floats
from sealcast.scoring.standings import (
    Answers,
    Player,
    Standings,
    Tally,
    crowd_forecast,
    ranks_of,
    standings_of,
    tally_of,
)
from sealcast.support.shapes import about
from sealcast.support.text import count_of
from sealcast.support.times import time_text
from sealcast.venues.notices import ListedMember, Notices

_TRUTHS = {MarketStatus.YES: 1.0, MarketStatus.NO: 0.0}
_NEVER = 2**63
_ANYBODY_ENTERS = (
    "Points come from the others' losses, and this league has no list of members. Somebody could gain "
    "points by entering bad forecasts from other addresses."
)


@dataclass
class Move:
    name: str
    address: str | None
    before: int = field(metadata=about("The rank that it would have if the question counted."))
    after: int | None = field(metadata=about("Null if it answered no other question."))


@dataclass
class Annulled:
    question: str
    title: str
    reason: str
    time: str
    moves: list[Move]


@dataclass
class SeasonName:
    number: int
    name: str
    ended: str | None


@dataclass
class SeasonStandings(Standings):
    season: SeasonName
    annulments: list[Annulled]
    cautions: list[str] = field(metadata=about("The ways in which they could flatter somebody."))


@dataclass
class Gain:
    """What one question gave one player."""

    name: str
    address: str | None
    is_bot: bool
    points: float
    share: float  # of its askings that they answered


class Median(NamedTuple):
    answers: int
    probabilities: list[float] | None  # for each leg


class _Sheet(NamedTuple):
    """A round's entries that count: a row for each player, and a column for each market."""

    player: Codes
    probability: Floats  # NaN where it was not answered
    is_unopened: Flags


class LeagueStandings:
    """`before` is of an earlier snapshot of the same league, whose work is reused where it still holds."""

    def __init__(
        self, history: History, reports: Reports, notices: Notices, before: "LeagueStandings | None" = None
    ) -> None:
        self.history, self.reports, self.notices = history, reports, notices
        self.questions = {each.id: each for each in season_questions(history, reports, notices)}
        self._is_season = history.is_season
        self._priced = [past for past in history.rounds.values() if past.baseline]
        self._players, self._keys = _roster(history, notices)
        self._is_bot = np.array([each.is_bot for each in self._players], np.bool_)
        self._sheets: dict[int, tuple[RoundHistory, _Sheet | None]] = {}
        self._seasons: dict[int, SeasonStandings] = {}
        self._medians: dict[tuple[int, int], tuple[Median, Median] | None] = {}
        self._tallied: tuple[list[SeasonQuestion], Tally] | None = None
        if before and (before._players, before._keys) == (self._players, self._keys):
            self._sheets = dict(before._sheets)
            same_rounds = [*map(id, before._priced)] == [*map(id, self._priced)]
            if same_rounds and before.notices is notices and before.reports == reports:
                self._seasons, self._medians = before._seasons, before._medians
                self._tallied = before._tallied

    @cached_property
    def seasons(self) -> list[SeasonName]:
        """The last is the one under way, unless the league is between two."""
        ends = self.notices.season_ends
        seasons = [SeasonName(at, each.name, time_text(each.time)) for at, each in enumerate(ends, 1)]
        number = len(ends) + 1
        return seasons + [SeasonName(number, f"Season {number}", None)] * (
            not self.notices.is_between_seasons
        )

    def season(self, number: int | None = None) -> SeasonStandings:
        """By default, the latest."""
        number = len(self.seasons) if number is None else number
        if not 1 <= number <= len(self.seasons):
            raise BadInput(
                f"there is no season {number}: the league has {count_of(len(self.seasons), 'season')}"
            )
        if number not in self._seasons:
            self._seasons[number] = self._season(number)
        return self._seasons[number]

    def season_of(self, question: str) -> int:
        """An unfinished question is carried over, so it is the next season's."""
        return self._ended_in.get(question, len(self.notices.season_ends) + 1)

    def counts(self, question: SeasonQuestion, asking: Asking) -> bool:
        """Whether it will, once the question has an outcome."""
        return question.is_in_time(asking) and self._sheet(asking.past) is not None

    def medians(self, asking: Asking) -> tuple[Median, Median] | None:
        """The people's and the bots'. None until its round's entries are open."""
        past, question = asking
        if (key := (past.round.id, question.legs.start)) not in self._medians:
            self._medians[key] = self._find_medians(asking)
        return self._medians[key]

    def gains(self, question: str) -> list[Gain]:
        """The best first. Empty until it is resolved, and what it would have given if it is annulled."""
        scored, tally = self._tally
        place = next((at for at, each in enumerate(scored) if each.id == question), -1)
        rows = np.flatnonzero(tally.question == place)
        players = (self._players[at] for at in tally.player[rows])
        columns = zip(players, tally.points[rows].tolist(), tally.share[rows].tolist(), strict=True)
        gains = [Gain(each.name, each.address, each.is_bot, points, share) for each, points, share in columns]
        return sorted(gains, key=lambda each: (-each.points, each.name))

    def _find_medians(self, asking: Asking) -> tuple[Median, Median] | None:
        past, question = asking
        if (sheet := self._sheet(past)) is None:
            return None
        given = sheet.probability[:, question.legs.start : question.legs.stop]
        is_whole, is_bot = ~np.isnan(given).any(axis=1), self._is_bot[sheet.player]
        people, bots = (
            Median(int(rows.sum()), crowd_forecast(question.kind, given[rows]))
            for rows in (is_whole & ~is_bot, is_whole & is_bot)
        )
        return people, bots

    @cached_property
    def _ended_in(self) -> dict[str, int]:
        numbered = list(enumerate(self.notices.season_ends, 1))
        return {question: at for at, end in reversed(numbered) for question in end.questions}

    def _season(self, number: int) -> SeasonStandings:
        scored, tally = self._tally
        counted = np.array(
            [self.season_of(each.id) == number and not each.annulment for each in scored], bool
        )
        places, after = {each.id: at for at, each in enumerate(scored)}, ranks_of(tally, counted)
        annulments = []
        for each in self.questions.values():
            if each.annulment and self.season_of(each.id) == number:
                before = ranks_of(tally, counted | (np.arange(len(scored)) == places.get(each.id, -1)))
                moves = [
                    Move(*self._players[at][:2], rank, after.get(at))
                    for at, rank in sorted(before.items(), key=lambda pair: pair[1])
                    if rank != after.get(at)
                ]
                reason, time = each.annulment.reason, time_text(each.annulment.time)
                annulments.append(Annulled(each.id, each.question.title, reason, time, moves))
        table = vars(standings_of(tally, counted))
        # A team has no list of members until its first one joins.
        cautions = [_ANYBODY_ENTERS] if self._players and not self.notices.members else []
        season = self.seasons[number - 1]
        return SeasonStandings(**table, season=season, annulments=annulments, cautions=cautions)

    @property
    def _tally(self) -> tuple[list[SeasonQuestion], Tally]:
        """Of every season, and annulled questions too."""
        self._tallied = self._tallied or self._count()
        return self._tallied

    def _count(self) -> tuple[list[SeasonQuestion], Tally]:
        scored, kinds, questions = list[SeasonQuestion](), list[QuestionKind](), list[int]()
        truths, askings = list[float](), list[int]()
        # By round: its markets that count, each with its place among all the legs.
        columns = defaultdict[int, list[tuple[int, int]]](list)
        for each in (each for each in self.questions.values() if each.is_reported):
            for asking, truth in self._scored_askings(each):
                legs = enumerate(asking.question.legs, len(truths))
                columns[asking.past.round.id] += [(market, leg) for leg, market in legs]
                truths += truth
                askings += [len(kinds)] * len(truth)
                kinds.append(asking.question.kind)
                questions.append(len(scored))
            if questions and questions[-1] == len(scored):
                scored.append(each)
        player, given, is_unopened, leg = self._rows(columns)
        answers = Answers(
            self._players,
            player=player,
            probability=given,
            is_unopened=is_unopened,
            leg=leg,
            truth=np.array(truths, np.float64),
            asking=np.array(askings, np.int64),
            kinds=kinds,
            question=np.array(questions, np.int64),
            question_count=len(scored),
        )
        return scored, tally_of(answers)

    def _rows(self, columns: Mapping[int, Sequence[tuple[int, int]]]) -> Iterator[NDArray[Any]]:
        """The first four columns of `Answers`."""
        parts: list[tuple[NDArray[Any], ...]] = [tuple(np.zeros(0, each) for each in (int, float, bool, int))]
        for round_id, pairs in columns.items():
            sheet, (markets, legs) = self._sheet(self.history.rounds[round_id]), np.array(pairs).T
            assert sheet
            player, is_unopened = (
                np.repeat(sheet.player, len(pairs)),
                np.repeat(sheet.is_unopened, len(pairs)),
            )
            given = sheet.probability[:, markets].ravel()
            parts.append((player, given, is_unopened, np.tile(legs, len(sheet.player))))
        return map(np.concatenate, zip(*parts, strict=True))

    def _scored_askings(self, question: SeasonQuestion) -> Iterator[tuple[Asking, list[float]]]:
        """Each with its legs' truths, which are NaN where a leg is void or was dropped."""
        for asking in question.askings:
            truths = [
                np.nan if asking.past.baseline_of(leg) is None else _TRUTHS.get(outcome, np.nan)
                for leg, outcome in zip(asking.question.legs, question.outcomes, strict=True)
            ]
            if any(truth >= 0 for truth in truths) and self.counts(question, asking):
                yield asking, truths

    def _sheet(self, past: RoundHistory) -> _Sheet | None:
        kept = self._sheets.get(past.round.id)
        if kept is None or kept[0] is not past:
            self._sheets[past.round.id] = kept = past, self._read_sheet(past)
        return kept[1]

    def _read_sheet(self, past: RoundHistory) -> _Sheet | None:
        """None while the round is still sealed.

        A season's keeper opens every good envelope at once, so there an entry that is left over cannot be
        opened. Elsewhere it may only be waiting for the round's end, and is left out until it is forfeited.
        """
        entries = self._entries(past)
        is_done = [bool(entry.opening or entry.forfeited) for entry in past.entries.values()]
        is_open = all(is_done) or (any(is_done) if self._is_season else bool(past.resolved))
        if not (past.baseline and is_open):
            return None
        if not self._is_season:
            entries = {at: entry for at, entry in entries.items() if entry.opening or entry.forfeited}
        size = len(past.round.markets)
        given = [entry.opening.probabilities if entry.opening else (0,) * size for entry in entries.values()]
        is_unopened = np.array([entry.opening is None for entry in entries.values()], np.bool_)
        marks = np.array([_marks(entry.answered, size) for entry in entries.values()], np.bool_)
        is_given = marks.reshape(-1, size) & ~is_unopened[:, None]
        probability = np.where(is_given, np.array(given, np.float64).reshape(-1, size) / CERTAIN, np.nan)
        return _Sheet(np.array(list(entries), np.int64), probability, is_unopened)

    def _entries(self, past: RoundHistory) -> dict[int, Entry]:
        """By player. Of two entries by one member, that of the newer key counts."""
        found: dict[int, tuple[int, Entry]] = {}
        for agent, entry in past.entries.items():
            time = entry.committed.time
            key = next((key for key in self._keys.get(agent, ()) if key.since <= time <= key.until), None)
            if key and (key.player not in found or found[key.player][0] < key.number):
                found[key.player] = key.number, entry
        return {player: entry for player, (_, entry) in found.items()}


class _Key(NamedTuple):
    player: int
    number: int  # among its member's keys
    since: int
    until: int


def _roster(history: History, notices: Notices) -> tuple[list[Player], dict[Address, list[_Key]]]:
    """With no signed list of members, each address that ever entered is a player."""
    if not notices.members:
        players = [Player(history.name_of(agent), agent) for agent in history.records]
        return players, {agent: [_Key(at, 0, 0, _NEVER)] for at, agent in enumerate(history.records)}
    members, keys = [each for each in notices.members.values() if each.keys], dict[Address, list[_Key]]()
    for at, member in enumerate(members):
        since = 0
        for number, key in enumerate(member.keys):
            until = _NEVER if key.until is None else key.until
            keys.setdefault(key.address, []).append(_Key(at, number, since, until))
            since = max(since, until)
    return [Player(_name(history, each), each.keys[-1].address, each.is_bot) for each in members], keys


def _name(history: History, member: ListedMember) -> str:
    registered = (history.identities.get(key.address) for key in reversed(member.keys))
    return member.name or next(
        (each.name for each in registered if each and each.name), member.keys[-1].address
    )


@lru_cache(1024)
def _marks(answered: tuple[bool, ...] | None, size: int) -> Flags:
    """An entry with no marks answers everything."""
    return np.array(answered or [True] * size, np.bool_)
