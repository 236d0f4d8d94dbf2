def bracket(view):
    price = view.price("A")
    if view.positions or view.waiting:
        return None
    return [
        {"symbol": "B", "side": "sell", "shares": 20},
        {"symbol": "A", "side": "buy", "shares": 30},
        {"symbol": "A", "side": "sell", "shares": 30, "stop": round(price * 0.97, 2)},
        {"symbol": "A", "side": "sell", "shares": 30, "limit": round(price * 1.03, 2)},
    ]
