"""Small made-up sets in ForecastBench's shape."""

import json


def condition(number):
    return f"0x{number:064x}"


def question(number, price="0.25", **fields):
    return {
        "id": condition(number),
        "source": "polymarket",
        "question": f"Question {number}?",
        "freeze_datetime": "2026-02-19T00:00:00+00:00",
        "freeze_datetime_value": price,
    } | fields


def resolution(number, resolved_to=1.0, **fields):
    row = {"id": condition(number), "source": "polymarket", "resolution_date": "2026-04-01", "resolved": True}
    return row | {"resolved_to": resolved_to} | fields


def forecast(number, probability, **fields):
    return {"id": condition(number), "source": "polymarket", "forecast": probability} | fields


def write_set(path, due="2026-03-01", **fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"forecast_due_date": due, "question_set": f"{due}-llm.json"} | fields))
    return path
