"""Standings compare players with each other, where there is no market to beat.

Each time a question is asked, a player who answers gets 100 x (the others' mean loss - their own). A question
asked k times counts once, so each asking weighs 1/k. Over Q questions, score = points / (questions + Q / 4).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from sealcast.protocol.questions import QuestionKind
from sealcast.scoring.combining import scaled_to_one
from sealcast.scoring.predictions import Codes, Flags, Floats, pair_codes
from sealcast.support.shapes import about

SAMPLES, SEED = 2000, 1
_DIGITS = 9  # Scores that agree this far are tied.
_CELLS_AT_ONCE = 2_000_000


class Player(NamedTuple):
    name: str
    address: str | None = None
    is_bot: bool = False


@dataclass(frozen=True, eq=False)
class Answers:
    """Only of askings that count. Each group of columns is a table, whose codes index the next one."""

    players: Sequence[Player]
    # One row for each leg of each answer.
    player: Codes
    probability: Floats  # NaN where none was given
    is_unopened: Flags
    leg: Codes
    # One for each leg of each asking.
    truth: Floats  # NaN where the leg is void
    asking: Codes
    # One for each asking.
    kinds: Sequence[QuestionKind]
    question: Codes
    question_count: int


@dataclass(frozen=True, eq=False)
class Tally:
    """One row for each question that each player answered, and the crowd's figures for every question."""

    players: Sequence[Player]
    player: Codes
    question: Codes
    points: Floats
    share: Floats  # of its askings that the player answered
    crowd_points: Floats
    crowd_share: Floats
    crowd_loss: Floats  # NaN where no person answered


@dataclass
class Standing:
    rank: int
    name: str
    address: str | None = field(metadata=about("A member's newest key."))
    is_bot: bool
    points: float
    questions: float = field(metadata=about("Each counts as the share of its askings that were answered."))
    rank_score: float
    chance_best: float = field(metadata=about("The share of bootstrap samples in which this row is first."))


@dataclass
class Crowd:
    """The median of the people's answers. It changes nobody's points, and has no rank."""

    brier: float | None = field(metadata=about("Its mean loss, from 0 to 1."))
    points: float
    questions: float
    rank_score: float


@dataclass
class Standings:
    standings: list[Standing]
    crowd: Crowd
    resolved_questions: int


def tally_of(answers: Answers) -> Tally:
    askings, questions = len(answers.kinds), answers.question_count
    pairs, answer = np.unique(pair_codes(answers.player, answers.asking[answers.leg]), return_inverse=True)
    player, asking = pairs >> 32, pairs & 0xFFFFFFFF
    loss = _losses(answers, answers.probability, answers.leg, answer, asking)
    is_unopened = np.bincount(answer, answers.is_unopened, len(pairs)) > 0
    is_bot = np.array([each.is_bot for each in answers.players], np.bool_)
    is_peer = ~np.isnan(loss) & ~is_unopened & ~is_bot[player]
    loss[is_unopened] = 1

    peers = np.bincount(asking[is_peer], minlength=askings)
    total = _sums(asking[is_peer], loss[is_peer], askings)
    points = _points(total[asking] - np.where(is_peer, loss, 0), peers[asking] - is_peer, loss)
    weight = 1 / np.bincount(answers.question, minlength=questions)[answers.question]
    kept = ~np.isnan(loss)
    cells, cell = np.unique(pair_codes(player, answers.question[asking])[kept], return_inverse=True)

    rows, legs = is_peer[answer] & ~np.isnan(answers.probability), np.arange(len(answers.truth))
    median = _medians(answers.leg[rows], answers.probability[rows], len(legs))
    crowd_loss = np.nan_to_num(_losses(answers, median, legs, answers.asking, np.arange(askings)))
    crowd_weight = np.where(peers > 0, weight, 0)
    crowd_share = _sums(answers.question, crowd_weight, questions)
    return Tally(
        answers.players,
        cells >> 32,
        cells & 0xFFFFFFFF,
        _sums(cell, (points * weight[asking])[kept], len(cells)),
        _sums(cell, weight[asking][kept], len(cells)),
        _sums(answers.question, _points(total, peers, crowd_loss) * crowd_weight, questions),
        crowd_share,
        _divided(_sums(answers.question, crowd_loss * crowd_weight, questions), crowd_share, np.nan),
    )


def standings_of(tally: Tally, counted: Flags | None = None) -> Standings:
    """`counted` marks the season's questions. Whoever answered none of them has no row."""
    counted = np.ones(len(tally.crowd_loss), np.bool_) if counted is None else counted
    count, ranks = int(counted.sum()), ranks_of(tally, counted)
    points, shares, scores = _totals(tally, counted)
    chances = _chances(tally, counted, np.flatnonzero(shares))
    rows = [
        Standing(rank, *tally.players[at], *(float(each[at]) for each in (points, shares, scores, chances)))
        for at, rank in ranks.items()
    ]
    losses = tally.crowd_loss[counted & (tally.crowd_share > 0)]
    own_points, own_share = float(tally.crowd_points[counted].sum()), float(tally.crowd_share[counted].sum())
    score = own_points / (own_share + count / 4) if count else 0.0
    crowd = Crowd(float(losses.mean()) if len(losses) else None, own_points, own_share, score)
    return Standings(sorted(rows, key=lambda row: (row.rank, row.name, row.address or "")), crowd, count)


def ranks_of(tally: Tally, counted: Flags) -> dict[int, int]:
    """By player. Those who are tied share the better rank."""
    _, shares, scores = _totals(tally, counted)
    playing = np.flatnonzero(shares)
    behind = -np.round(scores[playing], _DIGITS)
    return dict(zip(playing.tolist(), (np.searchsorted(np.sort(behind), behind) + 1).tolist(), strict=True))


def crowd_forecast(kind: QuestionKind, answers: Floats) -> list[float] | None:
    """From a row for each answer, and a column for each leg."""
    if not len(answers):
        return None
    median: list[float] = np.median(answers, axis=0).tolist()
    # Not `coherent`: the crowd is shown as `_losses` scores it, which scales no other kind.
    return scaled_to_one(median) if kind is QuestionKind.ONE_OF else median


def _losses(answers: Answers, given: Floats, leg: Codes, answer: Codes, asking: Codes) -> Floats:
    """For each answer, from 0 to 1, or NaN if it lacks a leg that counts. `asking` is each answer's."""
    is_scored = ~np.isnan(answers.truth)
    needed = _sums(answers.asking, is_scored, len(answers.kinds))[asking]
    has_winner = np.array([kind is QuestionKind.ONE_OF for kind in answers.kinds], np.bool_)[asking]
    if has_winner.any():
        total = _sums(answer, np.nan_to_num(given), len(asking))[answer]
        even = 1 / np.bincount(answers.asking)[answers.asking[leg]]
        scaled = np.where(total > 0, _divided(given, total, 0), even + given)
        given = np.where(has_winner[answer], scaled, given)
    errors = (given - answers.truth[leg]) ** 2
    is_choice = np.array([kind.is_choice for kind in answers.kinds], np.bool_)[asking]
    loss = _sums(answer, np.nan_to_num(errors), len(asking)) / np.where(is_choice, 2, needed)
    return np.where(_sums(answer, ~np.isnan(errors), len(asking)) == needed, np.minimum(loss, 1), np.nan)


def _points(others_loss: Floats, others: Codes, loss: Floats) -> Floats:
    return np.where(others > 0, 100 * (_divided(others_loss, others, 0) - loss), 0)


def _medians(group: Codes, values: Floats, count: int) -> Floats:
    """NaN for a group with no value. Values are from 0 to 1, so one sort orders both."""
    ordered = np.append(values[np.argsort(2.0 * group + values)], np.nan)
    sizes = np.bincount(group, minlength=count)
    starts = np.cumsum(sizes) - sizes
    return np.where(
        sizes > 0, (ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2, np.nan
    )


def _totals(tally: Tally, counted: Flags) -> tuple[Floats, Floats, Floats]:
    """Each player's points, questions and score."""
    rows = counted[tally.question]
    points, shares = (
        _sums(tally.player[rows], each[rows], len(tally.players)) for each in (tally.points, tally.share)
    )
    return points, shares, _divided(points, shares + counted.sum() / 4, 0)


def _chances(tally: Tally, counted: Flags, playing: Codes) -> Floats:
    """Draws the questions with replacement. A tie for first place is shared."""
    wins, count = np.zeros(len(tally.players)), int(counted.sum())
    if not len(playing):
        return wins
    rows = counted[tally.question]
    places = np.searchsorted(playing, tally.player[rows]), (np.cumsum(counted) - 1)[tally.question[rows]]
    shape = len(playing), count
    points, shares = (_matrix(each[rows], places, shape) for each in (tally.points, tally.share))
    random, step = np.random.default_rng(SEED), max(1, _CELLS_AT_ONCE // max(shape))
    for done in range(0, SAMPLES, step):
        size = min(step, SAMPLES - done)
        drawn = random.integers(count, size=(size, count)) + count * np.arange(size)[:, None]
        times = np.bincount(drawn.ravel(), minlength=size * count).reshape(size, count).T.astype(np.float64)
        scores = (points @ times) / (shares @ times + count / 4)
        is_first = scores >= scores.max(axis=0) - 10.0**-_DIGITS
        wins[playing] += (is_first / is_first.sum(axis=0)).sum(axis=1)
    return wins / SAMPLES


def _matrix(values: Floats, places: tuple[Codes, Codes], shape: tuple[int, int]) -> Any:
    """Sparse where most players skip most questions, so that memory grows only with the answers."""
    if shape[0] * shape[1] > max(_CELLS_AT_ONCE, 10 * len(values)):
        from scipy.sparse import csr_array

        return csr_array((values, places), shape)
    matrix = np.zeros(shape)
    matrix[places] = values
    return matrix


def _sums(group: Codes, values: Floats | Flags, count: int) -> Floats:
    return np.bincount(group, values, count).astype(np.float64)


def _divided(top: Floats, bottom: Floats | Codes, otherwise: float) -> Floats:
    result: Floats = np.divide(top, bottom, out=np.full(len(top), otherwise, np.float64), where=bottom > 0)
    return result
