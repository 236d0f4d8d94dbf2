# trend.py
from sealcast import Forecast


def forecast(markets):
    probabilities = []
    for market in markets:
        prices = [price for time, price in market.history()] or [0.5]
        probabilities.append(min(max(prices[-1] + (prices[-1] - prices[0]) / 10, 0), 1))
    return Forecast(probabilities, reasoning="The price, and a tenth of its trend.")
