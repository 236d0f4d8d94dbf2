"""The plain table that every statistic is computed from, and columns held as codes."""

import difflib
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sealcast.errors import BadInput
from sealcast.protocol.questions import QuestionKind
from sealcast.scoring.ranking import BASELINES, Baseline
from sealcast.support.text import folded, shorten

T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")
Label = TypeVar("Label", bound=Hashable)
Floats = NDArray[np.float64]
Codes = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

UNCATEGORIZED = "uncategorized"
_NAMES_LISTED = 10
_ADDRESS_START = re.compile(r"0x[0-9a-fA-F]{6,}")
_COLUMNS = (
    *("agent", "round", "market", "event", "category"),
    *("forecast", "price", "outcome", "forfeited", "resolved_at"),
    *("answered", "question", "leg", "baselines", "reference", "is_repeat"),
)


class Answer(IntEnum):
    """Whether a prediction is its agent's own."""

    UNDECLARED = -1  # which counts as its own
    FILLED_IN = 0
    GIVEN = 1

    @classmethod
    def of(cls, is_answered: bool | None) -> "Answer":
        return cls.UNDECLARED if is_answered is None else cls(is_answered)


@dataclass(frozen=True, eq=False)
class Questions:
    """One item for each question of each round. A plain market is a question of one leg."""

    kinds: Sequence[QuestionKind]
    sizes: Codes  # how many legs each has, scored or not

    def are(self, kind: QuestionKind) -> Flags:
        return np.array([each is kind for each in self.kinds], np.bool_)


@dataclass(frozen=True, eq=False)
class LaterScores:
    """One row for each agent's answer to a question that has a later price, resolved or not."""

    agent: Codes
    category: Codes
    resolved_at: Floats
    alpha: Floats

    def take(self, rows: Flags) -> "LaterScores":
        return LaterScores(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class Entrant:
    name: str
    address: str | None = None
    rounds_entered: int = 0
    rounds_pending: int = 0
    # Resolved, but this entry is neither scored nor forfeited yet. Its agent may be holding back a loss.
    rounds_unsettled: int = 0


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row per scored prediction. `agent`, `round`, `market` and `category` index the lists of names.

    `forecast` and `price` run from 0 to `scale`. At a scale of 10,000 they are whole basis points, so
    sums of their squares are exact. A forfeited row's forecast is ignored. Times are Unix seconds, or NaN.
    """

    roster: Sequence[Entrant]
    round_names: Sequence[str]
    market_names: Sequence[str]
    category_names: Sequence[str]
    agent: Codes
    round: Codes
    market: Codes
    event: Codes
    category: Codes
    forecast: Floats
    price: Floats
    outcome: Flags
    forfeited: Flags
    resolved_at: Floats
    rounds: int
    scale: int = 1
    as_of: float | None = None
    pending_rounds: Sequence[str] = ()
    pending_predictions: int = 0
    void_predictions: int = 0
    overdue_rounds: int = 0  # pending, days after their end
    unwitnessed_rounds: int = 0  # of a witnessed league's schedule
    baseline: Baseline = Baseline.MARKET
    # Each row's place in BASELINES. None if all have `baseline`.
    baselines: Codes | None = None
    # Whether the prices were checked against something other than the operator's word.
    prices_audited: bool = False
    # Only in a price league whose feeds were read: the volatility rule's forecast for each row and, if any
    # round with entries is void or overdue, the whole table with those rounds scored too.
    reference: Floats | None = None
    completed: "Predictions | None" = None
    # In a live league, whether an earlier round asked about the row's event. None if that is true of no row.
    is_repeat: Flags | None = None
    # Each row's Answer. None if all are given.
    answered: Codes | None = None
    # Each row's place in `questions`, and a number that orders a question's legs. None if none is grouped.
    question: Codes | None = None
    leg: Codes | None = None
    questions: Questions | None = None
    later: LaterScores | None = None
    # In a league, the deadline of each agent's first round. None for a plain table, which is a closed set.
    first_deadlines: Sequence[float] | None = None
    # True in a live league, where `answered` is only the agent's word and so cannot take its rank away.
    is_self_reported: bool = False
    blind: frozenset[str] = frozenset()  # the addresses of those who say that they are shown no price

    def __len__(self) -> int:
        return len(self.agent)

    def take(self, rows: Flags | Codes) -> "Predictions":
        """These rows, with the same roster."""
        columns = {name: getattr(self, name) for name in _COLUMNS}
        taken = replace(self, **{name: each[rows] for name, each in columns.items() if each is not None})
        return taken if self.baselines is None else taken.named_for_its_rows()

    def first_askings(self) -> "Predictions":
        """The rows that cannot have copied an opened forecast, or been entered to dilute a known loss."""
        return self if self.is_repeat is None else self.take(~self.is_repeat)

    def against(self, kind: Baseline) -> "Predictions":
        """The rows that have this kind of baseline."""
        if self.baselines is None:
            return self.take(np.full(len(self), kind is self.baseline))
        return self.take(self.baselines == BASELINES.index(kind))

    def named_for_its_rows(self) -> "Predictions":
        return replace(self, baseline=Baseline.of(self.count_baselines())) if len(self) else self

    def count_baselines(self, rows: Flags | None = None) -> dict[Baseline, int]:
        """How many predictions, of all or of these rows, are scored against each kind."""
        if self.baselines is None:
            count = len(self) if rows is None else int(rows.sum())
            return {self.baseline: count} if count else {}
        counts = np.bincount(self.baselines if rows is None else self.baselines[rows]).tolist()
        return {kind: count for kind, count in zip(BASELINES, counts, strict=False) if count}

    @property
    def filled_in(self) -> Flags:
        if self.answered is None:
            return np.zeros(len(self), np.bool_)
        result: Flags = (self.answered == Answer.FILLED_IN) & ~self.forfeited
        return result

    @property
    def is_own(self) -> Flags:
        """The forecasts that somebody made and revealed."""
        return ~(self.filled_in | self.forfeited)

    @property
    def unranked(self) -> Flags:
        """For each of the roster, whether it answered nothing, and so has no rank."""
        filled_in, own = (
            np.bincount(self.agent[rows], minlength=len(self.roster))
            for rows in (self.filled_in, self.is_own)
        )
        result: Flags = (filled_in > 0) & (own == 0) & (not self.is_self_reported)
        return result

    def of_agent(self, agent: int) -> "Predictions":
        order, starts = self._by_agent
        return self.take(order[starts[agent] : starts[agent + 1]])

    def find_agent(self, wanted: str) -> int:
        """An agent's index in the roster, from its address, the start of that, or its unique name."""
        by_address, by_name = self._directory
        if wanted.lower() in by_address:
            return by_address[wanted.lower()]
        alike = by_name.get(folded(wanted), [])
        matches = [agent for agent in alike if self.roster[agent].name == wanted] or alike
        if _ADDRESS_START.fullmatch(wanted):
            matches = [by_address[each] for each in by_address if each.startswith(wanted.lower())] or matches
        if len(matches) == 1:
            return matches[0]
        if matches:
            some = ", ".join(self.roster[agent].address or self.roster[agent].name for agent in matches[:3])
            raise BadInput(f"{len(matches)} agents are named {shorten(wanted)!r}; choose one, such as {some}")
        close = difflib.get_close_matches(wanted, [entrant.name for entrant in self.roster], n=1)
        hint = f"; did you mean {shorten(close[0])!r}?" if close else ""
        if self.roster and not close:
            some = ", ".join(repr(shorten(entrant.name, 42)) for entrant in self.roster[:_NAMES_LISTED])
            more = len(self.roster) - _NAMES_LISTED
            hint = f"; the agents are {some}" + (f" and {more:,} more" if more > 0 else "")
        raise BadInput(f"no agent {shorten(wanted)!r} has entered{hint}")

    @cached_property
    def _by_agent(self) -> tuple[Codes, Codes]:
        order = np.argsort(self.agent, kind="stable")
        return order, np.searchsorted(self.agent[order], np.arange(len(self.roster) + 1))

    @cached_property
    def _directory(self) -> tuple[dict[str, int], dict[str, list[int]]]:
        by_address: dict[str, int] = {}
        by_name: dict[str, list[int]] = {}
        for agent, entrant in enumerate(self.roster):
            by_name.setdefault(folded(entrant.name), []).append(agent)
            if entrant.address:
                by_address[entrant.address.lower()] = agent
        return by_address, by_name


@dataclass(frozen=True, eq=False)
class Coded(Generic[T]):
    """A column whose row i holds `values[codes[i]]`, so that work is done once for each distinct value."""

    values: list[T]
    codes: Codes

    def __iter__(self) -> Iterator[T]:
        return map(self.values.__getitem__, self.codes.tolist())

    def __getitem__(self, row: int) -> T:
        return self.values[int(self.codes[row])]

    @classmethod
    def constant(cls, value: T, rows: int) -> "Coded[T]":
        return cls([value], np.zeros(rows, np.int8))

    def take(self, rows: Flags | Codes) -> "Coded[T]":
        return Coded(self.values, self.codes[rows])

    def map(self, change: Callable[[T], U]) -> "Coded[U]":
        """Values that become equal get one code."""
        return self.with_values([*map(change, self.values)])

    def with_values(self, changed: Sequence[U]) -> "Coded[U]":
        """As `map`, given what each of the values becomes."""
        values, codes = encode(changed)
        return Coded(values, self.codes if len(values) == len(codes) else codes[self.codes])

    def array(self, change: Callable[[T], object], dtype: DTypeLike) -> NDArray[Any]:
        changed = np.fromiter(map(change, self.values), dtype, len(self.values))
        return np.full(len(self.codes), changed[0]) if len(changed) == 1 else changed.take(self.codes)

    def beside(self, other: "Coded[U]") -> "Coded[tuple[T, U]]":
        """The column of pairs, one from each of the two columns."""
        codes, firsts, seconds = pairs_in(self.codes, other.codes)
        places = zip(firsts.tolist(), seconds.tolist(), strict=True)
        return Coded([(self.values[first], other.values[second]) for first, second in places], codes)

    def combine(self, other: "Coded[U]", change: Callable[[T, U], V]) -> "Coded[V]":
        """`map` over two columns at once."""
        return self.beside(other).map(lambda pair: change(*pair))


def category_name(label: str) -> str:
    """One name for "Crypto", "crypto." and the like."""
    return " ".join(folded(label).split()).rstrip(". ") or UNCATEGORIZED


def encode(labels: Sequence[Label]) -> tuple[list[Label], Codes]:
    """The distinct labels in order of appearance, and each label's place among them."""
    if len(set(labels)) == len(labels):
        return list(labels), np.arange(len(labels), dtype=np.int32)
    places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
    return list(places), np.fromiter(map(places.__getitem__, labels), np.int32, len(labels))


def pair_codes(first: Codes, second: Codes) -> Codes:
    """One number for each pair, which sorts by `first` and then by `second`."""
    pairs = first.astype(np.int64)
    pairs <<= 32
    pairs |= second
    return pairs


def pairs_in(first: Codes, second: Codes) -> tuple[Codes, Codes, Codes]:
    """Each row's place among the distinct pairs, which are sorted, and each pair's two codes."""
    width = int(second.max(initial=0)) + 1
    if (possible := width * (int(first.max(initial=0)) + 1)) > 2 * len(first):
        pairs, codes = _distinct(first.astype(np.int64) * width + second, possible)
        return codes, pairs // width, pairs % width
    # With few possible pairs, marking the used ones is several times faster than sorting.
    places, is_used = first.astype(np.int32), np.zeros(possible, np.bool_)
    places *= width
    places += second
    is_used[places] = True
    used = np.flatnonzero(is_used).astype(np.int32)
    if len(used) < possible:
        places = (np.cumsum(is_used, dtype=np.int32) - 1).take(places)
    return places, used // width, used % width


def _distinct(numbers: Codes, bound: int) -> tuple[Codes, Codes]:
    """As `np.unique` with its inverse, but overwrites `numbers`, which are int64 and below `bound`."""
    bits = len(numbers).bit_length()
    if bound.bit_length() + bits > 63:
        return np.unique(numbers, return_inverse=True)
    # Sorting each number with its row in the low bits takes about half the time of `argsort`.
    numbers <<= bits
    numbers |= np.arange(len(numbers), dtype=np.int32)
    numbers.sort()
    rows, codes = numbers & (2**bits - 1), np.empty(len(numbers), np.int32)
    numbers >>= bits
    is_new = _starts_a_run(numbers)
    codes[rows] = np.cumsum(is_new, dtype=np.int32) - 1
    return numbers[is_new], codes


def _starts_a_run(ordered: Codes) -> Flags:
    is_new = np.ones(len(ordered), np.bool_)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return is_new


def joint_codes(first: Codes, *others: Codes) -> Codes:
    """One code for each combination that occurs, counting from 0."""
    for other in others:
        first = pairs_in(first, other)[0]
    return first


def count_pairs(pairs: Codes, firsts: int = 0) -> Codes:
    """For each first code, how many distinct pairs begin with it. `np.unique` would take 20 times as long."""
    ordered = np.sort(pairs)
    return np.bincount(ordered[_starts_a_run(ordered)] >> 32, minlength=firsts)


def first_rows(codes: Codes) -> Codes:
    """For each code, the first row that has it, or the count of rows if none has."""
    first = np.full(int(codes.max(initial=-1)) + 1, len(codes), np.int32)
    np.minimum.at(first, codes, np.arange(len(codes), dtype=np.int32))
    return first


def repeats(event: Codes, deadline: Floats) -> Flags | None:
    """Whether each row's event was asked about with an earlier deadline too, or None if none was."""
    first = np.full(int(event.max(initial=-1)) + 1, np.inf)
    np.minimum.at(first, event, deadline)
    is_repeat: Flags = deadline > first[event]
    return is_repeat if is_repeat.any() else None


def link_events(market_count: int, labelled: Iterable[tuple[int, str]]) -> Codes:
    """Each market's event, as the code of the event's first market. An unlabelled market is its own event.

    A market with several labels keeps the alphabetically first. If it linked them all, an operator could
    merge past events by opening a round, and so widen the intervals of agents that never entered it.
    """
    labels: dict[int, str] = {}
    for market, label in labelled:
        if label:
            labels[market] = min(label, labels.get(market, label))
    events = np.arange(market_count, dtype=np.int32)
    first_market: dict[str, int] = {}
    for market in sorted(labels):
        events[market] = first_market.setdefault(labels[market], market)
    return events
