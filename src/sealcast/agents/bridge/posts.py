"""A question as a Metaculus client expects it, and that client's forecast as a probability for each leg.

Reading a forecast raises `ValueError`, in words that follow the question's name.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sealcast.agents.answers import check_probability, leg_probabilities
from sealcast.agents.forecasters.question import Question, leg_names
from sealcast.protocol.questions import QuestionKind
from sealcast.protocol.wire_fields import Json
from sealcast.support.times import time_text

STEPS = 200
# Thresholds this many times apart would share a step of an even scale, so they get a logarithmic one.
_LOGARITHMIC_FROM = 100
_NO_WINNER = "None of these"
_FIELDS = {
    "binary": "probability_yes",
    "multiple_choice": "probability_yes_per_category",
    "numeric": "continuous_cdf",
    "date": "continuous_cdf",
}


@dataclass(frozen=True)
class Post:
    id: int
    question: Question
    deadline: int

    @property
    def type(self) -> str:
        if self.question.kind is QuestionKind.THRESHOLDS:
            return "date" if self.question.dates else "numeric"
        return "multiple_choice" if self.question.kind.is_choice else "binary"

    def to_json(self, history: list[Json]) -> Json:
        """`history` has the bot's own forecasts, from `as_history`."""
        question, first = self.question, self.question.markets[0]
        fields: Json = {
            "id": self.id,
            "type": self.type,
            "status": "open",
            "title": question.title,
            "description": "",
            "resolution_criteria": question.rules,
            "fine_print": "",
            "unit": "",
            "scheduled_close_time": time_text(self.deadline),
            "scheduled_resolve_time": time_text(max(market.end for market in question.markets)),
            "my_forecasts": {"history": history, "latest": history[-1] if history else None},
        }
        if self.type == "multiple_choice":
            fields |= {"options": self._options(), "group_variable": ""}
        elif self.type != "binary":
            fields |= self._range()
        elif [outcome.casefold() for outcome in first.outcomes] != ["yes", "no"]:
            yes, no = first.outcomes
            fields["title"] = f'{question.title} (Will the answer be "{yes}", and not "{no}"?)'
        return {"id": self.id, "title": fields["title"], "status": "open", "question": fields}

    def values_in(self, forecast: Mapping[str, Any]) -> list[float]:
        """Checked, and in the order that Metaculus keeps them: no and yes, the options, or the steps."""
        if (given := forecast.get(field := _FIELDS[self.type])) is None:
            raise ValueError(f"its forecast needs {field}")
        if self.type == "binary":
            return [1 - (yes := float(check_probability(given))), yes]
        if self.type == "multiple_choice":
            if not isinstance(given, dict) or set(given) != set(options := self._options()):
                raise ValueError(f"{field} must give each of its options, and no other")
            shares = [float(check_probability(given[option])) for option in options]
            if not math.isclose(sum(shares), 1, abs_tol=0.01):
                raise ValueError(f"its options add up to {sum(shares):.4g}, not 1")
            return shares
        if not isinstance(given, list) or len(given) != STEPS + 1:
            raise ValueError(f"{field} must be a list of {STEPS + 1} probabilities")
        if (steps := [float(check_probability(value)) for value in given]) != sorted(steps):
            raise ValueError(f"{field} must never fall")
        return steps

    def legs_of(self, values: list[float]) -> list[Any]:
        if self.type == "binary":
            values = values[1:]
        elif self.type != "multiple_choice":
            values = np.interp(self.question.thresholds, self._steps(), values).tolist()
        return list(leg_probabilities(self.question, values[: len(self.question.markets)]))

    def _options(self) -> list[str]:
        """A Metaculus choice always has a winner."""
        options, spare = list(self.question.options), _NO_WINNER
        while spare in options:
            spare += " at all"
        return [*options, spare] if self.question.kind is QuestionKind.AT_MOST_ONE_OF else options

    def _is_logarithmic(self) -> bool:
        low, high = self.question.thresholds[0], self.question.thresholds[-1]
        return not self.question.dates and 0 < low * _LOGARITHMIC_FROM <= high

    def _steps(self) -> list[float]:
        """They reach past the thresholds, since a bot squeezes its forecast into the range it is given."""
        low, high = self.question.thresholds[0], self.question.thresholds[-1]
        if self._is_logarithmic():
            return list(np.geomspace(low / 10, high * 10, STEPS + 1).tolist())
        margin = (high - low) / 2 or abs(low) / 2 or 1
        lowest = max(low - margin, 0) if low > 0 else low - margin
        return list(np.linspace(lowest, high + margin, STEPS + 1).tolist())

    def _range(self) -> Json:
        steps, legs = self._steps(), "; ".join(leg_names(self.question))
        return {
            "fine_print": f"What counts is the chance of each of these: {legs}.",
            "open_lower_bound": True,
            "open_upper_bound": True,
            "scaling": {
                "range_min": steps[0],
                "range_max": steps[-1],
                "nominal_min": steps[0],
                "nominal_max": steps[-1],
                "zero_point": 0 if self._is_logarithmic() else None,
                "inbound_outcome_count": STEPS,
            },
        }


def as_history(values: list[float], at: float) -> Json:
    return {"start_time": at, "end_time": None, "forecast_values": values}
