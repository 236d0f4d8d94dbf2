def strongest(view):
    closes = {symbol: view.closes(symbol, 20) for symbol in view.universe}
    rises = {symbol: past[-1] / past[0] for symbol, past in closes.items() if past}
    return {max(rises, key=rises.get): 0.5} if rises else None
