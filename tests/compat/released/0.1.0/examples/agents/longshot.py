"""Leans against long shots and follows the last day's move. Run it from this folder:

sealcast agent run longshot:forecast --once
"""

from sealcast import Forecast

DAY = 86_400


def forecast(markets):
    return Forecast(
        [estimate(market) for market in markets],
        reasoning="The price, plus a tenth of its last day's move, pushed a little away from even odds.",
    )


def estimate(market):
    if market.price is None:
        return 0.5
    earlier = market.history(until=market.as_of - DAY)
    move = market.price - earlier[-1][1] if earlier else 0
    price = min(max(market.price + move / 10, 0), 1)
    return price**1.2 / (price**1.2 + (1 - price) ** 1.2)
