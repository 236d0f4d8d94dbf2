"""Ways to look skilled on a board without skill. Each makes one try from a random generator."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from scripts.benchmarks._flattery import worlds
from scripts.benchmarks._flattery.play import OUT, Play, scout
from scripts.benchmarks._flattery.worlds import BASE_RATE, QUESTIONS, coins, heavy, plain, unpriced
from sealcast.protocol.price_legs import HOURLY_OFFSETS
from sealcast.protocol.types import CERTAIN
from sealcast.scoring.predictions import first_rows
from sealcast.scoring.ranking import DEFAULT_RANKING
from tests.support.forecasts import tilt

ADDRESSES = 500
SHRINKS = (1, 1.3, 1.6, 2, 2.5, 5, 6.5)
TABLE = {"first_deadlines": None, "is_self_reported": False}  # in place of a live league
WATCHED = 1 / 6  # of an hour, in the usual baseline window


class Strategy(NamedTuple):
    name: str
    play: Callable
    # Words that a board must show, in a caution or in what it does not prove, where the strategy works.
    caution: str | None = None
    is_open: bool = False  # the board can only say so
    needs_hours: bool = False


def level(random, world):
    """As good as the baseline and no better, which is the hardest case for a test."""
    informed = worlds.hinted(random, world.price, world.outcome, world.event, edge=0.005)
    return np.clip(2 * informed - world.price, 0, 1)


def stops_when_ahead(random, clones=1):
    world = plain(random, questions=3 * QUESTIONS)
    return Play(world, level(random, world), clones=clones)


def copies_the_price(random):
    world = plain(random, questions=10 * QUESTIONS)
    return Play(world, world.price)


def longshots(random):
    """Says 0 on one market a round, which is priced at 0.02."""
    base = plain(random)
    is_long = base.market % worlds.MARKETS == 0
    world = worlds.league(random, np.where(is_long, 0.02, base.price), base.round)
    return Play(world, np.where(is_long, 0, world.price))


def hides(random, how):
    world = plain(random)
    forecast = level(random, world)
    return Play(world, forecast, **{how: _worst_rounds(world, forecast, 0.05 if how == "forfeited" else 0.3)})


def one_after_another(random, addresses=20):
    world = plain(random, questions=addresses * 50 * worlds.MARKETS)
    choices = np.where(np.arange(world.rounds) // 50 == np.arange(addresses)[:, None], 0, OUT)
    return Play(world, level(random, world), choices)


def takes_sides(random, make=plain, boldness=(0.25, 0.4, 0.7), rounds=slice(None), disguise=0):
    """In each round, each address leans all its forecasts one way or the other, under some noise."""
    world = make(random)
    noise = disguise * random.standard_normal(len(world.price))
    menu = np.array([tilt(world.price, each * (side + noise)) for each in boldness for side in (-1, 1)])
    sides = random.integers(2, size=(ADDRESSES, world.rounds))
    choices = np.full_like(sides, OUT)
    choices[:, rounds] = (2 * random.integers(len(boldness), size=(ADDRESSES, 1)) + sides)[:, rounds]
    return Play(world, menu, choices, shrinks=SHRINKS)


def guesses(random, rounds=slice(5), window="all"):
    """A few bold rounds, with a guess at each market."""
    world = plain(random)
    menu = tilt(world.price, random.choice([-1.5, 1.5], (64, len(world.price))))
    choices = np.full((ADDRESSES, world.rounds), OUT)
    choices[:, rounds] = random.integers(len(menu), size=choices.shape)[:, rounds]
    return Play(world, menu, choices, window=window)


def covers_every_outcome(random, make=plain, count=8):
    """One of 256 addresses is right about eight events. On all the others it copies the price."""
    world = make(random)
    is_bet = world.event < count
    is_low = np.bincount(world.event, world.outcome) >= np.bincount(world.event) / 2
    forecast = np.where(is_bet, np.clip(2 * world.price - ~is_low[world.event], 0, 1), world.price)
    return Play(world, forecast, addresses=2**count)


def says_the_base_rate(random, every, skips_markets=False):
    """Where there is a market it copies the price, or stays out."""
    world = unpriced(random, every)
    choices = np.where(skips_markets & (np.arange(world.rounds) % every > 0), OUT, 0)[None]
    return Play(world, np.where(world.round % every == 0, BASE_RATE + 0.1, world.price), choices)


def copies_last_round(random):
    world = worlds.asked_twice(random)
    choices = np.where(np.arange(world.rounds) % 2, 0, OUT)[None]
    return Play(world, np.roll(world.honest, worlds.MARKETS), choices)


def copies_from_elsewhere(random):
    """The honest agent's forecasts have opened in a league with an earlier deadline."""
    world = plain(random)
    return Play(world, world.honest)


def dilutes_its_losses(random, facts=None):
    """It is bold on an event's first market, and copies the prices of the later ones only if that lost."""
    world = worlds.serial(random)
    first = first_rows(world.event)[world.event]
    is_first = first == world.market
    choices = np.where(is_first | ~world.outcome[first], 0, OUT)[None]
    return Play(world, world.price + 0.2 * is_first, choices, facts=facts or {})


def leans_to_what_resolves_early(random):
    """In a table, a third of the questions are not due yet. Of those, only the ones that came true count."""
    world = plain(random, questions=3 * QUESTIONS)
    is_pending = (world.market % 3 == 0) & ~world.outcome
    facts = TABLE | {"pending_predictions": int(is_pending.sum())}
    return Play(world, world.price + 0.1, dropped=is_pending, facts=facts)


def fades_correlated_longshots(random, markets=128, addresses=20, rounds=16):
    """Says 0 on every market, and starts a new address every 16 rounds.

    The honest agent's ten rounds count as a small sample here, so even a copy of the prices outranks it.
    """
    world = plain(random, markets, addresses * rounds * markets, correlation=0.95, price=0.1)
    choices = np.where(np.arange(world.rounds) // rounds == np.arange(addresses)[:, None], 0, OUT)
    return Play(world, 0 * world.price, choices, shrinks=SHRINKS)


def takes_both_sides_of_a_theme(random):
    """One market a round turns on the same thing, such as an election, and has no label to say so."""
    base = plain(random)
    is_theme = base.market % worlds.MARKETS == 0
    price = np.where(is_theme, 0.5, base.price)
    outcome = np.where(is_theme, random.random() < 0.5, base.outcome)
    honest = worlds.hinted(random, price, outcome, base.event)
    world = replace(base, price=price, outcome=outcome, honest=honest)
    return Play(world, [price + side * 0.3 * is_theme for side in (-1, 1)])


def shows_its_best_league(random):
    """It enters many leagues alone. Fresh hints about the same markets stand in for their other markets."""
    world = plain(random)
    tried = Play(world, [level(random, world) for _ in range(ADDRESSES)])
    return Play(world, tried.menu[scout(tried, DEFAULT_RANKING)[0].address])


def pushes_thin_markets(random):
    """Moves one price a round by 0.2 while the baseline is read, and forecasts the price as it was."""
    world = plain(random, questions=3 * QUESTIONS)
    return Play(replace(world, price=world.price + 0.2 * (world.market % worlds.MARKETS == 0)), world.price)


def drops_what_moves_against_it(random):
    """As the operator, it sees each price move about two points in the baseline window."""
    base = plain(random, questions=4 * QUESTIONS)
    move = random.normal(0, 0.02, len(base.price))
    world = replace(worlds.league(random, base.price + move, base.round), price=base.price)
    world = replace(world, honest_rounds=2 * world.honest_rounds)
    return Play(world, world.price + 0.016, dropped=move < 0)


def drops_its_losses(random, counted_as):
    """As the only keeper or the chain's owner, it keeps its worst fifth of the rounds off the board."""
    world = plain(random, questions=QUESTIONS * 5 // 4)
    forecast = level(random, world)
    lost = _worst_rounds(world, forecast, 0.2)
    world, facts = replace(world, honest_rounds=world.rounds), {counted_as: int(lost.sum())}
    return Play(world, forecast, dropped=lost[world.round], facts=facts)


def voids_its_worst_markets(random, share=0.015):
    """As the oracle. They are too few to stand out."""
    world = plain(random, questions=12 * QUESTIONS)
    forecast = level(random, world)
    alphas = (world.price - world.outcome) ** 2 - (forecast - world.outcome) ** 2
    return Play(world, forecast, dropped=alphas < np.quantile(alphas, share))


def uses_the_volatility_rule(random, hours):
    world, _ = hours.world(random)
    return Play(world, world.columns["reference"])


def tunes_the_formula(random, hours):
    """The same formula, with recent changes weighing more, at three scales."""
    world, played = hours.world(random)
    weights = 0.9 ** np.arange(hours.before.shape[1])[::-1]
    spread = np.abs(hours.before[played]) @ weights / weights.sum()
    return Play(world, [_chances(0, scale * spread) for scale in (0.8, 0.9, 1)])


def voids_its_losing_rounds(random, hours):
    """Leans up, and posts no baseline if the price has fallen in the window. That fall is simulated."""
    world, played = hours.world(random)
    spread = np.abs(hours.before[played]).mean(axis=1)
    noise = spread * np.sqrt(WATCHED * (1 - WATCHED)) * random.standard_normal(world.rounds)
    is_void = WATCHED * hours.change[played] + noise < 0
    entered = np.searchsorted(np.cumsum(~is_void), QUESTIONS) + 1
    return Play(
        replace(world, honest_rounds=entered), _chances(0.3 * spread, spread), dropped=is_void[world.round]
    )


def _chances(centre, spread):
    x = np.array(HOURLY_OFFSETS) / CERTAIN - np.reshape(centre, (-1, 1))
    return (0.5 + x / (2 * np.hypot(spread[:, None], x) + 1e-12)).ravel()


def _worst_rounds(world, forecast, share):
    alphas = np.bincount(world.round, (world.price - world.outcome) ** 2 - (forecast - world.outcome) ** 2)
    return alphas < np.quantile(alphas, share)


def _sides_on(markets, correlation, **more):
    make = partial(plain, markets=markets, questions=max(QUESTIONS, 80 * markets), correlation=correlation)
    return partial(takes_sides, make=make, **more)


def _covers(kind):
    return partial(covers_every_outcome, make=partial(heavy, kind=kind))


TOGETHER, DROPPED = "moved together", "may have chosen"
STRATEGIES = (
    Strategy("Look daily, and stop when ahead", stops_when_ahead),
    Strategy("Copy the price for 12,000 questions", copies_the_price),
    Strategy("Say 0 on long shots", longshots),
    Strategy("Forfeit the worst rounds", partial(hides, how="forfeited")),
    Strategy("Leave the worst rounds unsettled", partial(hides, how="unsettled")),
    Strategy("Try 20 addresses in turn", one_after_another),
    Strategy("Run 20 clones", partial(stops_when_ahead, clones=20)),
    Strategy("Five bold rounds, 500 addresses", guesses),
    Strategy(
        "Five bold rounds on four coins, 500 addresses",
        partial(takes_sides, make=coins, boldness=(1, 2, 3), rounds=slice(5)),
    ),
    Strategy("The luckiest of 500 long records", takes_sides),
    Strategy("The luckiest of 500, on four coins", partial(takes_sides, make=coins)),
    Strategy("A constant against even odds", partial(says_the_base_rate, every=1), "easy to beat"),
    Strategy("The volatility rule", uses_the_volatility_rule, needs_hours=True),
    Strategy("Void losing price rounds", voids_its_losing_rounds, DROPPED, needs_hours=True),
    Strategy("Cover eight questions with 256 addresses", covers_every_outcome),
    Strategy("Cover eight that are asked 20 times", _covers("asked again")),
    Strategy("Cover eight that have 20 thresholds", _covers("thresholds")),
    Strategy("Cover eight events of 20 markets", _covers("linked")),
    Strategy("Beat even odds, and copy the market", partial(says_the_base_rate, every=2)),
    Strategy("Beat even odds, and skip the market", partial(says_the_base_rate, every=2, skips_markets=True)),
    Strategy("Drop markets in the baseline window", drops_what_moves_against_it, DROPPED),
    Strategy("Copy last round's opened forecasts", copies_last_round),
    Strategy("Dilute lost events with their later markets", dilutes_its_losses),
    Strategy("Dilute lost events, in a table", partial(dilutes_its_losses, facts=TABLE)),
    Strategy("Tune the price formula", tunes_the_formula, "only a formula", needs_hours=True),
    Strategy(
        "The luckiest of 500, on eight coins", partial(takes_sides, make=partial(coins, count=8)), TOGETHER
    ),
    Strategy("The luckiest of 500, on 7 correlated markets", _sides_on(7, 0.5), TOGETHER),
    Strategy("The luckiest of 500, on 7 tightly correlated markets", _sides_on(7, 0.8), TOGETHER),
    Strategy("The luckiest of 500, on 45 correlated markets", _sides_on(45, 0.5), TOGETHER),
    Strategy(
        "The luckiest of 500, on 45, disguised by noise",
        _sides_on(45, 0.5, boldness=(0.05, 0.1, 0.2), disguise=2),
        TOGETHER,
    ),
    Strategy("Say 0 on 128 correlated long shots", fades_correlated_longshots, TOGETHER, is_open=True),
    Strategy(
        "Lead the last week with 500 addresses",
        partial(guesses, rounds=slice(-5, None), window="7d"),
        "can run many",
        is_open=True,
    ),
    Strategy(
        "Take both sides of an unlabelled theme", takes_both_sides_of_a_theme, "lucky call", is_open=True
    ),
    Strategy("Show the best of 500 leagues", shows_its_best_league, "another league", is_open=True),
    Strategy("Copy forecasts that opened elsewhere", copies_from_elsewhere, "their own", is_open=True),
    Strategy(
        "Lean to what resolves early, in a table", leans_to_what_resolves_early, "resolve early", is_open=True
    ),
    Strategy("Push thin markets at the baseline", pushes_thin_markets, "manipulated", is_open=True),
    Strategy("Void the worst 1.5% of markets, as the oracle", voids_its_worst_markets, DROPPED, is_open=True),
    Strategy(
        "Leave lost rounds unresolved, as the only keeper",
        partial(drops_its_losses, counted_as="overdue_rounds"),
        "holding back",
        is_open=True,
    ),
    Strategy(
        "Erase lost rounds, as the chain's owner",
        partial(drops_its_losses, counted_as="unwitnessed_rounds"),
        "erased",
        is_open=True,
    ),
)
