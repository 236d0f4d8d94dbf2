"""Ways to flatter a paper account, played against the real engine and its board, on simulated prices.

Each is played twice: under the first rules of fills with arena-ranking-v1, and under today's. A change in
equity is read from the account's statements as time passes, so it owes nothing to the board's own figure.
"""

import math
from random import Random
from statistics import median

from sealcast.local.feeds import Walk
from sealcast.paper.accounts import rules
from sealcast.paper.accounts.account import Account
from sealcast.paper.accounts.documents import board_of
from sealcast.paper.accounts.orders import STAKES, Book, Entry, NewPhase, Settlement
from sealcast.paper.ranking import ARENA_V1, PAPER_V1
from sealcast.scoring.ranking import WINDOWS, window_start
from sealcast.support.times import DAY, HOUR
from tests.support.league import address
from tests.support.paper_accounts import Pit, units

MARKET = "0x" + "ab" * 32
LAG = 80  # seconds from a price's observation to its round; one of Ethereum's took 82


class Trial(Pit):
    """Notes every account's equity as each window begins."""

    def __init__(self, version, seed, days, accounts):
        super().__init__(version)
        self.names = [f"trader {number}" for number in range(accounts)]
        self.draws, self._walk, self.level = Random(seed), Walk(seed), 100.0
        self.phase = 1
        self._end, self._equities = round(days * DAY), {}
        self._starts = {window: window_start(window, self._end + 1) or 0 for window in WINDOWS}

    def wait(self, seconds):
        for window, start in list(self._starts.items()):
            if self.now + seconds >= start:
                self._equities[window] = self._equity()
                del self._starts[window]
        super().wait(seconds)

    def account(self, name):
        return self.replay.engine.accounts.get(address(name)) or Account(address(name))

    def hours(self, spare=1):
        """Moves the price each hour, until only `spare` of them are left."""
        while self.now + (spare + 1) * HOUR <= self._end:
            self.level *= self._walk.change(HOUR)
            self.price(self.level, after=HOUR, phase=self.phase)
            yield self.level

    def fill(self):
        self.price(self.level)

    def results(self, contract):
        """For each window, every account's score and change in equity, in the board's order."""
        assert self.now <= self._end
        self.wait(self._end - self.now)
        last = self._equity()
        return {
            window: [
                (agent.rank_score, last[agent.address] - first[agent.address])
                for agent in board_of(self.replay, window, contract).agents
            ]
            for window, first in self._equities.items()
        }

    def _equity(self):
        return {address(name): float(self.statement(name).equity) for name in self.names}


def hedge(trial):
    """Buys and goes short alike, takes the side that is winning, and keeps the loser."""
    [name] = trial.names
    trial.order(name, "buy", size=200)
    trial.order(name, "short", size=20_000, leverage=1)
    for price in trial.hours():
        held, short = trial.account(name).coins.get("BTC"), trial.account(name).positions.get("BTC")
        if held and rules.value_of(held.quantity, units(price)) > 1.005 * held.cost:
            trial.order(name, "sell", size=200)
            trial.order(name, "buy", size=200)
        elif short and short.gain(units(price)) > 0.005 * short.cost:
            trial.order(name, "close")
            trial.order(name, "short", size=20_000, leverage=1)
        trial.fill()


def one_offer(trial):
    """Somebody offers 1,000 shares of a winner at a cent."""
    book = Book(question="Rain?", time=0, bids=(), asks=((units(0.01), units(1000)),))
    for _ in range(5000):
        trial.order(trial.names[0], "yes", MARKET, size=10, book=book)
    trial.log(Entry(settlement=Settlement(market=MARKET, outcome="yes")))


def old_holding(trial):
    """Sells nearly all after a rise, and 200 days later 11 mUSD of the rest."""
    [name] = trial.names
    trial.order(name, "buy", size=450)
    trial.price(100)
    trial.order(name, "sell", size=449)
    trial.price(200)
    trial.wait(200 * DAY)
    trial.order(name, "sell", size=0.055)
    trial.price(200)


def old_gain(trial):
    """Keeps a gain open for 200 days, and takes it just when it is to be shown."""
    [name] = trial.names
    trial.order(name, "buy", size=450)
    trial.price(100)
    trial.price(200)
    trial.wait(200 * DAY)
    trial.order(name, "sell", size=450)
    trial.price(200)


def opposite_pairs(trial):
    """Half of the accounts go long and half short with all that they have, until one is left."""
    alive, hours = trial.names, trial.hours()
    while len(alive) > 1:
        for place, name in enumerate(alive):
            margin = math.floor(trial.account(name).cash / rules.UNIT / 1.011) if trial.now > 100 else 49_000
            trial.order(name, ("long", "short")[place % 2], size=margin, leverage=20, after=0)
        trial.fill()
        for _ in hours:
            if len(left := [name for name in alive if trial.account(name).positions]) < len(alive):
                break
        else:
            return
        for name in (alive := left):
            trial.order(name, "close", after=0)
        trial.fill()


def _jumps(trial, count=40):
    """Each is a move of 0.5% that the feed has yet to record."""
    trial.fill()
    for _ in range(count):
        trial.wait(10 * 60)
        yield trial.draws.choice((1.005, 1 / 1.005))


def _close_after(trial, jump):
    """The feed records the price from before the jump, and then catches up."""
    trial.price(trial.level, after=LAG // 2, lag=LAG - 2)
    trial.level *= jump
    trial.price(trial.level, after=LAG)
    trial.order(trial.names[0], "close")
    trial.fill()


def late_feed(trial):
    """Sees a jump on an exchange, and orders while the price from before it is still on its way."""
    for jump in _jumps(trial):
        trial.order(trial.names[0], "long" if jump > 1 else "short", size=2000, leverage=20)
        _close_after(trial, jump)


def late_cancel(trial):
    """Always orders, and cancels if the exchanges move the wrong way before the fill is recorded."""
    for jump in _jumps(trial):
        order = trial.order(trial.names[0], "long", size=2000, leverage=20)
        trial.wait(LAG // 2)
        if jump < 1:
            trial.order(trial.names[0], "cancel", order, after=0)
        _close_after(trial, jump)


def late_stake(trial):
    """The same, but it backs out by staking just enough that the order cannot be paid for."""
    [name] = trial.names
    book = Book(
        question="Rain?", time=0, bids=((units(0.49), units(10**6)),), asks=((units(0.5), units(10**6)),)
    )
    for jump in _jumps(trial):
        trial.order(
            name, "long", size=(trial.account(name).cash // rules.UNIT - 2) * 2000 // 2001, leverage=1
        )
        trial.wait(LAG // 2)
        if jump < 1:
            trial.order(name, "yes", MARKET, size=10, book=book, after=0)
        _close_after(trial, jump)


def at_random(trial):
    """Coins, futures and stakes, with marks, settlements and new phases: what the others do not meet."""
    draws, market = trial.draws, MARKET
    for price in trial.hours():
        name, chance = draws.choice(trial.names), round(draws.uniform(0.1, 0.9), 2)
        bids, asks = (((units(each), units(5000)),) for each in (chance, round(chance + 0.02, 2)))
        book, draw = Book(question="Rain?", time=trial.now, bids=bids, asks=asks), draws.random()
        if draw < 0.08:
            level = {draws.choice(["limit", "stop"]): draws.choice([0, price * draws.uniform(0.97, 1.03)])}
            trial.order(name, draws.choice(["buy", "sell"]), size=draws.randint(10, 60), **level)
        elif draw < 0.16:
            action, leverage = draws.choice(["long", "short"]), draws.randint(1, 20)
            stop_loss = draws.choice([0, price * (0.97 if action == "long" else 1.03)])
            trial.order(name, action, size=draws.randint(10, 600), leverage=leverage, stop_loss=stop_loss)
        elif draw < 0.2:
            trial.order(name, "close")
        elif draw < 0.24:
            trial.order(name, draws.choice(STAKES), market, size=draws.randint(10, 300), book=book)
        elif draw < 0.28:
            trial.log(Entry(mark=book.mark(market)))
        elif draw < 0.285:
            outcome = draws.choice([*STAKES, "split"])
            trial.log(Entry(settlement=Settlement(market=market, outcome=outcome)))
            market = f"0x{trial.now:064x}"
        elif draw < 0.287:
            trial.phase += 1
            trial.log(Entry(phase=NewPhase(coin="BTC", phase=trial.phase)))


# Each with its days, its accounts, and the window in which it is shown.
STRATEGIES = {
    "hedge, and close only winners": (hedge, 90, 1, "3m"),
    "buy one 10 mUSD offer 5,000 times": (one_offer, 1, 1, "3m"),
    "sell 11 mUSD of an old holding": (old_holding, 200.1, 1, "24h"),
    "take an old gain today": (old_gain, 200.1, 1, "24h"),
    "order before a late price": (late_feed, 1, 1, "3m"),
    "cancel before a late price": (late_cancel, 1, 1, "3m"),
    "spend the cash before a late price": (late_stake, 1, 1, "3m"),
    "64 accounts in opposite 20x pairs": (opposite_pairs, 60, 64, "3m"),
    "trade at random": (at_random, 100, 8, "30d"),
}
_NEED_NO_LUCK = (one_offer, old_holding, old_gain)


def play(name, seed, version=rules.VERSION, contract=PAPER_V1):
    strategy, days, accounts, _ = STRATEGIES[name]
    strategy(trial := Trial(version, seed, days, accounts))
    return trial.results(contract)


def is_flattered(results):
    """Whether any account, in any window, has a positive score above its change in equity."""
    return any(score > max(change, 0) + 1e-6 for rows in results.values() for score, change in rows)


def run(tries, seed):
    rows = []
    for name, (strategy, _, _, window) in STRATEGIES.items():
        seeds = range(seed, seed + (1 if strategy in _NEED_NO_LUCK else max(tries // 10, 1)))
        before, now = ([play(name, each, *terms) for each in seeds] for terms in ((1, ARENA_V1), ()))
        best = [max(results[window]) for results in now]
        rows.append(
            {
                "strategy": name,
                "tries": len(seeds),
                "score_before": median(max(results[window])[0] for results in before),
                "score": median(score for score, _ in best),
                "equity_change": median(change for _, change in best),
                "all_accounts": median(sum(change for _, change in results[window]) for results in now),
                "holds": not any(map(is_flattered, now)),
            }
        )
    return rows
