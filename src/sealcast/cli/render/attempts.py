"""How `agent run` and `agent bridge` show what became of each entry."""

import argparse
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from sealcast.cli.render.agents import forecast_report, print_entry, print_forecast
from sealcast.cli.render.output import note, print_json, say
from sealcast.errors import BadInput

if TYPE_CHECKING:
    from sealcast.agents.runner import Attempt


def show_attempts(arguments: argparse.Namespace, attempts: Sequence["Attempt"]) -> int:
    """Returns the exit code."""
    if arguments.json:
        print_json({"entries": [attempt_report(attempt) for attempt in attempts]})
    for attempt in attempts:
        tell_attempt(arguments, attempt)
    errors = [attempt.error for attempt in attempts if attempt.error]
    return 2 if any(isinstance(error, BadInput) for error in errors) else int(bool(errors))


def attempt_report(attempt: "Attempt") -> dict[str, Any]:
    report: dict[str, Any] = {
        "round_id": attempt.round.id,
        "forecaster": attempt.name,
        "agent": attempt.agent,
        "status": attempt.status,
    }
    if forecast := attempt.forecast:
        report |= forecast_report(attempt.round, forecast.probabilities)
        fallbacks = [{"market": index + 1, "reason": reason} for index, reason in forecast.fallbacks]
        report |= {"reasoning": forecast.reasoning, "fallbacks": fallbacks, "usage": forecast.usage}
    entry = asdict(attempt.entry) if attempt.entry else {}
    return report | entry | {"error": attempt.error and str(attempt.error)}


def tell_attempt(arguments: argparse.Namespace, attempt: "Attempt") -> None:
    place = f"Round {attempt.round.id}, {attempt.name}"
    if attempt.status == "failed":
        outcome = "no new draft, so any earlier one stands" if arguments.hold else "not entered"
        note(f"{place}{f' ({attempt.agent})' if attempt.agent else ''}: {outcome}: {attempt.error}")
    elif attempt.error:
        note(f"{place}: {attempt.error}")
        if attempt.status == "held":
            note(
                "It is a draft. Until that is sent, running this again with the same agent folder asks only "
                "about what is missing. A run without that folder cannot complete it."
            )
    if attempt.status == "failed" or arguments.json:
        return
    say(f"{place}: {attempt.status}")
    if attempt.forecast:
        print_forecast(attempt.round, attempt.forecast)
    if attempt.entry:
        print_entry(attempt.entry)
    print(flush=True)
