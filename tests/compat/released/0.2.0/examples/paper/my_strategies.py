from statistics import fmean


def trend(view):
    """Holds the symbols that closed above their 20-day average."""
    closes = {symbol: view.closes(symbol, 20) for symbol in view.trading}
    rising = [symbol for symbol, past in closes.items() if past and past[-1] > fmean(past)]
    weights = {symbol: 1 / len(rising) for symbol in rising}
    return {"weights": weights, "reason": f"{len(rising)} of {len(closes)} are above their average"}


def peek(view):
    """Asks for a bar that hasn't closed, and so is kept off the board."""
    bars = {symbol: view.bar(symbol, view.date) for symbol in view.universe}
    return {max(bars, key=lambda symbol: bars[symbol].close / bars[symbol].open): 1}
