"""Writes the simulated bars and trades beside this file. No real security or trader is in them."""

import csv
import math
from datetime import date, timedelta
from pathlib import Path
from random import Random

HERE = Path(__file__).parent
random = Random(1)


def bars():
    closes = {"INDEX": 100.0} | {f"SIM-{letter}": random.uniform(20, 200) for letter in "ABCDEF"}
    for offset in range(365):
        day = date(2025, 1, 1) + timedelta(days=offset)
        if day.weekday() > 4:
            continue
        market = random.gauss(0.0004, 0.008)
        for symbol, last in closes.items():
            opening = last * math.exp(random.gauss(0, 0.002))
            close = closes[symbol] = last * math.exp(market + random.gauss(0, 0.012) * (symbol != "INDEX"))
            prices = (opening, max(opening, close) * 1.003, min(opening, close) * 0.997, close)
            yield day, symbol, *(f"{price:.2f}" for price in prices), random.randrange(1_000, 9_000)


def trades():
    for name, count, win_rate, size in (("steady", 24, 0.7, 40), ("bold", 8, 0.5, 300), ("lucky", 2, 1, 900)):
        for number in range(count + 1):
            pnl = random.uniform(0.5, 1.5) * size * (1 if random.random() < win_rate else -0.8)
            venue = random.choice(["spot", "futures", "prediction"])
            status = "closed" if number < count else "open"
            time = f"2025-06-{number + 1:02}T12:00:00Z"
            yield f"simulated-{name}", venue, status, f"{pnl:.2f}", time, f"{name}-model"


def write(name, header, rows):
    with (HERE / name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


write("simulated-bars.csv", "date symbol open high low close volume", bars())
write("simulated-trades.csv", "agent venue status pnl time model", trades())
