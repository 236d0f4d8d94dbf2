"""Small tables of forecasts, and simulated leagues of known skill."""

import csv

import numpy as np

from sealcast.scoring.predictions import Entrant, Predictions

HEADER = "forecaster,condition_id,market_price,forecast,outcome"
DAY = 86_400


def predictions(forecasts, price, outcome, markets=7, **columns):
    """`forecasts` has a row for each agent. The other arguments are per market, or per agent and market.

    Agents are named a0, a1 and so on. Rounds are consecutive markets, and resolve a day apart.
    """
    forecasts = np.atleast_2d(forecasts)
    agents, size = forecasts.shape
    market = np.arange(size)
    rounds = -(-size // markets)
    usual = {
        "agent": np.arange(agents)[:, None],
        "round": market // markets,
        "market": market,
        "event": market,
        "category": 0,
        "forecast": forecasts * 1.0,
        "price": np.asarray(price, float),
        "outcome": np.asarray(outcome, bool),
        "forfeited": False,
        "resolved_at": market // markets * float(DAY),
    }
    return Predictions(
        roster=[Entrant(f"a{agent}", None, rounds) for agent in range(agents)],
        round_names=[str(number) for number in range(1, rounds + 1)],
        market_names=[f"m{number}" for number in range(size)],
        category_names=["crypto", "sports"],
        rounds=rounds,
        as_of=(rounds - 1) * DAY,
        **{
            name: np.broadcast_to(values, forecasts.shape).ravel()
            for name, values in (usual | columns).items()
        },
    )


def tilt(price, noise):
    return 1 / (1 + (1 / price - 1) * np.exp(-noise))


def simulate(random, shape, edge=0.0, noise=None):
    """Forecasts, prices and true probabilities, such that the forecaster's expected alpha is `edge`."""
    price = random.uniform(0.03, 0.97, shape)
    forecast = tilt(price, 0.85 * (random.standard_normal(shape) if noise is None else noise))
    departure = forecast - price
    payoff = 0.5 + edge / (2 * np.mean(departure**2))
    return forecast, price, price + payoff * departure


def happen(random, truth):
    return random.random(np.shape(truth)) < truth


def football(data, leg="option", names_the_answer=True):
    """FiveThirtyEight against the early odds, as options, or thresholds on home 0, draw 1 and away 2."""

    def chances(match, source, power=-1):
        implied = np.array([float(match[f"{source}_{side}"]) ** power for side in "hda"])
        return implied / implied.sum()

    with (data / "football/matches.csv").open() as file:
        for match in csv.DictReader(file):
            result = "HDA".index(match["outcome"])
            columns = {
                "forecast": chances(match, "spi", power=1),
                "market_price": chances(match, "pinnacle_early"),
                "later_price": chances(match, "pinnacle_close"),
                "outcome": np.eye(3)[result],
            }
            legs = ("Home", "Draw", "Away") if leg == "option" else (0, 1)
            for index, name in enumerate(legs):
                start = index if leg == "option" else 0
                row = {key: sum(values[start : index + 1]) for key, values in columns.items()}
                if names_the_answer:
                    row["outcome"] = legs[result] if leg == "option" else result
                question = f"{match['date']} {match['home']} v {match['away']}"
                yield {
                    "forecaster": "spi",
                    "question": question,
                    "resolved_at": match["date"],
                    leg: name,
                    **row,
                }
