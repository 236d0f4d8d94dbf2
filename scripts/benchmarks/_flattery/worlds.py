"""Simulated leagues, in which the baseline is the true chance unless a world says otherwise."""

import itertools
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import ndtr

from sealcast.local.feeds import simulated_prices
from sealcast.protocol.price_legs import HOURLY_OFFSETS, PERIODS, RULE_PERIODS, random_walk, volatility_rule
from sealcast.protocol.questions import QuestionKind
from sealcast.protocol.types import CERTAIN
from sealcast.scoring.ranking import BASELINES, Baseline

EDGE, QUESTIONS = 0.02, 1200  # of the honest agent
MARKETS = 7
BASE_RATE = 0.2  # of the questions that have no price
COIN_CHANCES = (0.12, 0.3, 0.5, 0.7, 0.88)
HOURS = 7200  # that a strategy plays in a price league


@dataclass(frozen=True)
class World:
    """One item for each market of each round. `columns` and `facts` go into the board's table."""

    price: np.ndarray
    outcome: np.ndarray
    honest: np.ndarray  # the honest agent's forecasts
    round: np.ndarray
    event: np.ndarray
    market: np.ndarray
    honest_rounds: int  # it enters the first so many
    columns: dict = field(default_factory=dict)
    facts: dict = field(default_factory=dict)
    thresholds: np.ndarray | None = None  # the code of each leg's question, if any has several

    @property
    def rounds(self):
        return int(self.round[-1]) + 1

    @property
    def kinds(self):
        sizes = np.bincount(self.thresholds)
        return [QuestionKind.THRESHOLDS if size > 1 else QuestionKind.BINARY for size in sizes], sizes


def hinted(random, chance, outcome, event, edge=EDGE):
    """Calibrated forecasts with that edge over `chance`, from hints that are only sometimes the outcome."""
    trust = np.sqrt(edge / np.mean(chance * (1 - chance)))
    is_true, decoy = random.random((2, event.max() + 1))[:, event]
    return chance + trust * (np.where(is_true < trust, outcome, decoy < chance) - chance)


def league(random, chance, round_, event=None, correlation=0.0):
    """Markets of one event share a draw. The draws of a round are correlated, with no label to say so."""
    market = np.arange(len(chance))
    event = market if event is None else event
    shared, own = random.standard_normal(round_[-1] + 1)[round_], random.standard_normal(event.max() + 1)
    outcome = ndtr(np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own[event]) < chance
    firsts = np.sort(np.unique(event, return_index=True)[1])
    last = round_[firsts[:QUESTIONS][-1]]
    return World(chance, outcome, hinted(random, chance, outcome, event), round_, event, market, last + 1)


def plain(random, markets=MARKETS, questions=QUESTIONS, correlation=0.0, price=None):
    size = -(-questions // markets) * markets
    chance = random.uniform(0.2, 0.8, size) if price is None else np.full(size, price)
    return league(random, chance, np.arange(size) // markets, correlation=correlation)


def heavy(random, kind, count=8, size=20):
    """A plain league whose first `count` events are each `size` linked markets, legs or askings."""
    base = plain(random)
    big, place = np.arange(count).repeat(size), np.tile(np.arange(size), count)
    chance = (place + 0.5) / size if kind == "thresholds" else np.full(len(big), 0.5)
    round_ = np.append(place if kind == "asked again" else big, base.round)
    order = np.argsort(round_, kind="stable")
    event = np.append(big, base.event + count)[order]
    world = league(random, np.append(chance, base.price)[order], round_[order], event)
    return replace(
        world,
        market=event if kind == "asked again" else world.market,
        thresholds=event if kind == "thresholds" else None,
    )


def asked_twice(random):
    """Every other round asks the last one's questions again, at the same prices."""
    base = plain(random)
    rows = np.arange(len(base.price)).reshape(-1, MARKETS).repeat(2, axis=0).ravel()
    world = league(random, base.price[rows], np.arange(len(rows)) // MARKETS, rows)
    return replace(world, market=rows, honest_rounds=world.rounds)


def serial(random, rounds=5):
    """One market a round. An event has a new one, with its own draw, in each of several rounds."""
    world = plain(random, markets=1, questions=rounds * QUESTIONS)
    return replace(world, event=world.market // rounds, honest_rounds=world.rounds)


def unpriced(random, every=1):
    """One round in `every` has no prices, only even odds. The honest agent knows the base rate."""
    round_ = np.arange(every * (QUESTIONS + 4)) // MARKETS
    is_soft = round_ % every == 0
    world = league(random, np.where(is_soft, BASE_RATE, random.uniform(0.2, 0.8, len(round_))), round_)
    codes = np.where(is_soft, *map(BASELINES.index, (Baseline.EVEN_ODDS, Baseline.MARKET)))
    price = np.where(is_soft, 0.5, world.price)
    return replace(world, price=price, honest_rounds=world.rounds, columns={"baselines": codes})


def coins(random, count=4, correlation=0.8):
    """A price league whose baseline and reference row are both exactly right."""
    legs = len(COIN_CHANCES)
    question = np.arange(QUESTIONS).repeat(legs)
    world = league(random, np.tile(COIN_CHANCES, QUESTIONS), question // count, question, correlation)
    return _as_price_league(world, world.price)


class Hours:
    """One coin's hourly prices, with the two formulas' chances for each hour."""

    def __init__(self, prices=None, played=HOURS):
        prices = prices or list(itertools.islice(simulated_prices(1), played * 6 // 5))
        pasts = [prices[at - RULE_PERIODS : at + 1][::-1] for at in range(RULE_PERIODS, len(prices) - 1)]
        self.played = min(played, len(pasts))
        self.walk, self.rule = (
            np.array([[formula(offset, past[: back + 1]) for offset in HOURLY_OFFSETS] for past in pasts])
            / CERTAIN
            for formula, back in ((random_walk, PERIODS), (volatility_rule, RULE_PERIODS))
        )
        changes = np.diff(prices) / prices[:-1]
        self.change = changes[RULE_PERIODS:]
        self.before = np.lib.stride_tricks.sliding_window_view(changes, RULE_PERIODS)[:-1]

    def world(self, random):
        """From a random start. Also gives which hours those are."""
        start = random.integers(len(self.change) - self.played + 1)
        hours = slice(start, start + self.played)
        price, question = self.walk[hours].ravel(), np.arange(self.played).repeat(len(HOURLY_OFFSETS))
        outcome = (self.change[hours, None] * CERTAIN <= HOURLY_OFFSETS).ravel()
        honest = hinted(random, price, outcome, question)
        world = World(price, outcome, honest, question, question, np.arange(len(price)), QUESTIONS)
        return _as_price_league(world, self.rule[hours].ravel()), hours


def _as_price_league(world, reference):
    facts = {"baseline": Baseline.RANDOM_WALK, "prices_audited": True}
    return replace(world, thresholds=world.event, columns={"reference": reference}, facts=facts)
