# my_agent.py
def forecast(markets):
    """One probability, from 0 to 1, for each market."""
    probabilities = []
    for market in markets:
        price = 0.5 if market.price is None else market.price
        # Long shots tend to be overpriced, so lean a little away from even odds.
        yes, no = price**1.2, (1 - price) ** 1.2
        probabilities.append(yes / (yes + no))
    return probabilities
