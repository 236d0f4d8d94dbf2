"""The columns of a table of forecasts, under the names that other systems give them."""

import re
from collections.abc import Iterator

from sealcast.scoring.forecast_table import LEAGUE_COLUMNS
from sealcast.support.text import shorten
from sealcast.tables import Column, Table


def _optional(name: str, aliases: str = "") -> Column:
    return Column(name, tuple(aliases.split()), required=False)


COLUMNS = (
    Column(
        "forecaster",
        (
            *("agent", "model", "forecaster_name", "agent_name", "name", "user", "user_id", "config"),
            *("predictor_name", "predictor", "model_name", "username", "forecast_created_by"),
        ),
    ),
    _optional("condition_id", "market_id question_id market market_slug slug ticker condition market_ticker"),
    _optional(
        "market_price", "price baseline market_probability market_prob mid_price mid last_price yes_price"
    ),
    Column(
        "forecast",
        (
            *("probability", "prediction", "prob", "forecast_probability", "p_yes", "p"),
            *("probability_yes", "prob_yes", "model_prob_yes", "model_prob", "model_probability"),
        ),
    ),
    Column("outcome", ("result", "resolution", "resolved_to", "actual", "resolved_outcome")),
    _optional("question", "title market_question question_title market_title"),
    _optional("id"),
    _optional("round", "round_id round_number"),
    _optional("category", "topic domain"),
    _optional("event", "event_id event_slug event_ticker"),
    _optional(
        "forecast_time",
        "forecast_date forecast_at timestamp time date "
        "forecast_created_at prediction_created_at predicted_at",
    ),
    _optional("resolved_at", "resolution_time resolution_date resolved_time"),
    _optional("address", "agent_address"),
    _optional("forfeited", "forfeit"),
    _optional("option", "multiple_choice_option"),
    _optional("threshold"),
    _optional("answered"),
    _optional("filled_in"),
    _optional("later_price"),
    # Read only in a league's export.
    *map(_optional, (*LEAGUE_COLUMNS, "league_baseline", "baseline_kind", "deadline", "question_kind")),
)

# Words in an unread header that suggest one of ours, in order of precedence.
_SUGGESTIVE_WORDS = {
    "later_price": r"(later|closing|close|future) (price|odds|prob\w*)|(price|odds) (later|after)",
    "market_price": r"price|odds|ask|bid|(market|crowd|community) (prob\w*|prediction|forecast|value)",
    "option": r"options?|choices?|alternative|candidate|selection",
    "threshold": r"thresholds?|strike|quantiles?|percentiles?",
    "filled_in": r"fallback|imputed|filled|defaulted|failed|skipped",
    "event": r"event",
    "": r"weights?|void|voided|excluded?",
}


def unread_column_notes(table: Table) -> Iterator[str]:
    """A note for each column that was not read, but whose name suggests that it would change the scores."""
    for header in table.unread:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", header[:200]).lower()
        suggested = (
            name for name, words in _SUGGESTIVE_WORDS.items() if re.search(rf"\b({words})\b", spaced)
        )
        name = next(suggested, None)
        if name is not None and not table.has(name):
            advice = f"; if it is {name}, add --columns {name}={shorten(header)!r}" if name else ""
            yield f"{table.source}: the column {shorten(header)!r} is not read{advice}"
