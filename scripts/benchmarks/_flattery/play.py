"""One try of a strategy, judged by the real board.

A strategy may stop any address after any round. It scouts for its best moments with running sums, and the
board is then shown those records beside the honest agent's. Its other addresses only take their share of the
error rate, which is all that they do to a rival's row.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from scripts.benchmarks._flattery.worlds import World
from sealcast.scoring import inference
from sealcast.scoring.board import build_board
from sealcast.scoring.inference import RoundSums
from sealcast.scoring.predictions import Entrant, Predictions, Questions, repeats
from sealcast.scoring.ranking import MIXTURE_RHO, QUALIFYING_ROUNDS, SMALL_SAMPLE, Baseline, ranking_contract
from sealcast.support.times import DAY

OUT = -1  # the choice of an address that does not enter the round


@dataclass(frozen=True)
class Play:
    world: World
    menu: np.ndarray  # forecasts, by option and market
    choices: np.ndarray | None = None  # an option, by address and round; by default one address for each
    addresses: int | None = None  # if it used more than those
    clones: int = 1
    forfeited: np.ndarray | None = None  # by round, as is the next
    unsettled: np.ndarray | None = None
    dropped: np.ndarray | None = None  # by market: void for everybody
    window: str = "all"
    shrinks: tuple = (1,)  # its guesses at how far the board will shrink its sample
    facts: dict = field(default_factory=dict)

    def __post_init__(self):
        object.__setattr__(self, "menu", np.atleast_2d(self.menu))
        if self.choices is None:
            object.__setattr__(self, "choices", np.indices((len(self.menu), self.world.rounds))[0])


class Record(NamedTuple):
    address: int
    last_round: int


class Result(NamedTuple):
    verdict: bool  # one that names the market or the random walk
    first: bool
    cautions: list[str]  # and what the board does not prove
    honest_alpha: float


def judge(play, ranking):
    board = build_board(table_of(play, scout(play, ranking)), play.window, ranking=ranking)
    claims = [row.beats for row in board.agents if row.beats and row.name != "honest"]
    is_claimed = any(
        kind.the in claim for claim in claims for kind in (Baseline.MARKET, Baseline.RANDOM_WALK)
    )
    cautions = board.cautions + ranking_contract(ranking, board.table.baseline)["does_not_prove"]
    return Result(is_claimed, board.order[0] != 0, cautions, board.standing(0).alpha)


def scout(play, ranking):
    """Its best records for a verdict and for a rank."""
    world, settings = play.world, ranking.settings
    kept = np.ones(len(world.price), bool) if play.dropped is None else ~play.dropped
    counted, prices = [kept], [world.price]
    if settings.reads_feeds and "reference" in world.columns:
        counted += [np.ones_like(kept)] * (play.dropped is not None)
        prices.append(world.columns["reference"])
    evidence = np.min([_evidence(play, price, rows, ranking) for price in prices for rows in counted], axis=0)
    evidence += np.log(inference.error_shares(_count(play), _deadlines(play), ranking))[: len(evidence), None]
    sizes = np.bincount(world.event)
    weighings = [1] + [1 / sizes[world.event]] * bool(settings.counts_questions and np.ptp(sizes))
    ranks = [
        rank
        for each in weighings
        for rank in np.min([_ranks(play, rows * each, ranking) for rows in counted], axis=0)
    ]
    best = (np.unravel_index(each.argmax(), each.shape) for each in (evidence, *ranks))
    return list(dict.fromkeys(Record(*map(int, each)) for each in best))


def table_of(play, records):
    """The honest agent is first in the roster, and enters last."""
    world, records = play.world, records[:1] * (play.clones - 1) + records
    forecasts, rows = [world.honest], [np.flatnonzero(world.round < world.honest_rounds)]
    held, unsettled = np.zeros(world.rounds, bool) if play.unsettled is None else play.unsettled, [0]
    for address, last_round in records:
        option = play.choices[address][world.round]
        forecasts.append(play.menu[option, np.arange(len(option))])
        rows.append(np.flatnonzero((option != OUT) & (world.round <= last_round) & ~held[world.round]))
        unsettled.append(int(held[: last_round + 1].sum()))
    if len(play.choices) > len(records) > 0:
        # The board has also seen the spent addresses' rounds. One copy of the prices stands in.
        forecasts.append(world.price)
        rows.append(
            np.flatnonzero(
                (world.honest_rounds <= world.round)
                & (world.round <= max(each.last_round for each in records))
            )
        )
    agent, slot = np.repeat(np.arange(len(rows)), [*map(len, rows)]), np.concatenate(rows)
    columns = {name: getattr(world, name) for name in ("round", "market", "event", "price", "outcome")}
    columns |= world.columns | {"resolved_at": world.round * float(DAY), "category": 0 * world.round}
    facts = {"is_self_reported": True} | world.facts | play.facts
    if facts["is_self_reported"] and (is_repeat := repeats(world.event, world.round * 1.0)) is not None:
        columns["is_repeat"] = is_repeat
    if world.thresholds is not None:
        columns |= {"question": world.thresholds, "leg": np.arange(len(world.price))}
        facts["questions"] = Questions(*world.kinds)
    is_forfeited = np.zeros(world.rounds, bool) if play.forfeited is None else play.forfeited
    deadlines = _deadlines(play)
    # A record that is shown twice is one address at two looks, so it keeps that address's place.
    shown = [deadlines[each.address] for each in records]
    others = np.delete(deadlines, [each.address for each in records])[: max(0, _count(play) - len(records))]
    roster = [Entrant("honest"), *(Entrant("shown", rounds_unsettled=each) for each in unsettled[1:])]
    table = Predictions(
        roster=roster + [Entrant("spent")] * len(others),
        round_names=[""] * world.rounds,
        market_names=[""] * len(world.price),
        category_names=["all"],
        agent=agent,
        forecast=np.array(forecasts)[agent, slot],
        forfeited=is_forfeited[world.round[slot]] & (agent > 0),
        rounds=world.rounds,
        as_of=(world.rounds - 1.0) * DAY,
        **{name: column[slot] for name, column in columns.items()},
        **{"first_deadlines": [world.rounds, *shown, *others]} | facts,
    )
    if table.baselines is not None:
        table = table.named_for_its_rows()
    if play.dropped is None:
        return table
    is_void = play.dropped[slot]
    completed = None if table.reference is None else table
    # What is erased, held back or pending leaves no void entries.
    void = 0 if play.facts else int(is_void.sum())
    return replace(table.take(~is_void), void_predictions=void, completed=completed)


def _count(play):
    return max(play.addresses or 0, play.clones, len(play.choices))


def _deadlines(play):
    firsts = (play.choices != OUT).argmax(axis=1)
    return np.append(firsts, np.zeros(_count(play) - len(firsts), int))


def _by_round(play, values, round_=None):
    """From values by option and market, to their sums by address and round."""
    rounds, values = play.world.rounds, np.broadcast_to(values, (len(play.menu), np.shape(values)[-1]))
    round_ = play.world.round if round_ is None else round_
    sums = np.array([*(np.bincount(round_, each, rounds) for each in values), np.zeros(rounds)])
    if play.unsettled is not None:
        sums *= ~play.unsettled
    return sums[play.choices, np.arange(rounds)]


def _alphas(play, price):
    loss = (play.menu - play.world.outcome) ** 2
    if play.forfeited is not None:
        loss = np.where(play.forfeited[play.world.round], 1, loss)
    return (price - play.world.outcome) ** 2 - loss


def _evidence(play, price, counted, ranking):
    """The log of the e-value, less a constant, by address and look."""
    x, n = _by_round(play, _alphas(play, price) * counted), _by_round(play, counted)
    sums = RoundSums(*(np.cumsum(term, axis=1) for term in RoundSums.terms(x, n)))
    stakes = np.abs(play.menu - price) * counted
    starts = np.flatnonzero(np.diff(play.world.event, prepend=-1))
    floor = _by_round(play, np.add.reduceat(stakes, starts, axis=1) ** 2, play.world.round[starts])
    spread = np.maximum(np.cumsum(floor, axis=1), sums.variance(ranking)) + MIXTURE_RHO
    z = sums.x / np.sqrt(spread)
    return z**2 / 2 + log_ndtr(z) - np.log(spread) / 2


def _ranks(play, weights, ranking):
    """The rank score by guess, address and look, with 10 more for each tier that sorts first."""
    world = play.world
    shares = (weights > 0) / np.bincount(world.event)[world.event]
    total, size, events = (
        np.cumsum(_by_round(play, each), axis=1)
        for each in (_alphas(play, world.price) * weights, weights, shares)
    )
    size, counts_questions = np.maximum(size, 1e-9), ranking.settings.counts_questions
    events = events / np.reshape(play.shrinks if counts_questions else 1, (-1, 1, 1))
    score = inference.rank_score(total / size, np.maximum(events, 1) if counts_questions else size)
    tiers = (np.cumsum(play.choices != OUT, axis=1) >= QUALIFYING_ROUNDS) * 1
    return score + 10 * tiers * (1 + counts_questions * (events > SMALL_SAMPLE - 1e-6))
