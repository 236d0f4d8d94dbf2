"""The columns of a table of forecasts, under the names that other systems give them."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from sealcast.scoring.forecast_table import LEAGUE_COLUMNS
from sealcast.support.text import shorten
from sealcast.tables import Column, Table
from sealcast.tables.headers import Holds


def _optional(name: str, aliases: str = "") -> Column:
    return Column(name, tuple(aliases.split()), required=False)


# Another name for `outcome`, which says what a 0 or a 1 means beside a threshold.
AS_NUMBER, AS_YES_NO = "outcome_number", "outcome_yes_no"
PROBABILITIES = ("market_price", "forecast", "later_price")
_HOLDS: dict[str, Holds] = {
    **dict.fromkeys(PROBABILITIES, "probability"),
    **dict.fromkeys(("forecast_time", "resolved_at", "deadline"), "time"),
}
_COLUMNS = (
    Column(
        "forecaster",
        (
            *("agent", "model", "forecaster_name", "agent_name", "name", "user", "user_id", "config"),
            *("predictor_name", "predictor", "model_name", "username", "forecast_created_by"),
        ),
    ),
    Column(
        "condition_id",
        ("market_id", "question_id", "market", "market_slug", "slug", "ticker", "condition", "market_ticker"),
        unless=("question", "id"),
    ),
    _optional(
        "market_price", "price baseline market_probability market_prob mid_price mid last_price yes_price"
    ),
    Column(
        "forecast",
        (
            *("probability", "prediction", "prob", "forecast_probability", "p_yes", "p"),
            *(
                "probability_yes",
                "prob_yes",
                "model_prob_yes",
                "model_prob",
                "model_probability",
                "predicted",
            ),
        ),
    ),
    Column(
        "outcome",
        ("result", "resolution", "resolved_to", "actual", "resolved_outcome", "observed"),
        unless=(AS_NUMBER, AS_YES_NO),
    ),
    *map(_optional, (AS_NUMBER, AS_YES_NO)),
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
    _optional("option", "multiple_choice_option predicted_label"),
    _optional("threshold"),
    _optional("answered"),
    _optional("filled_in"),
    _optional("later_price"),
    # Read only in a league's export.
    *map(_optional, (*LEAGUE_COLUMNS, "league_baseline", "baseline_kind", "deadline", "question_kind")),
)
COLUMNS = tuple(replace(column, holds=_HOLDS.get(column.name)) for column in _COLUMNS)
# Only a study reads it, since it can be most of a file.
REASONING = _optional("reasoning", "rationale explanation")

# For an unread header, the first that fits: its words, the column of ours that it suggests, and what it must
# hold for that advice to be right. Where there is no column, a flag would give a wrong score.
_SUGGESTIONS = (
    (r"quantiles?|percentiles?", "", "a quantile's level is no threshold; give probabilities at thresholds"),
    (r"strike", "", "a threshold's forecast is the chance of at most it, not of more"),
    (r"odds|money ?line", "", "to score against odds, turn them into probabilities in a column market_price"),
    (r"no (price|ask|bid|prob\w*)|(price|ask|bid) no", "", "market_price must be the price of YES"),
    (r"(final|settle\w*|resol\w*) (price|prob\w*)", "", "a price at resolution is no baseline"),
    (
        r"(later|closing|close|future) (price|prob\w*)|price (later|after|at clos\w*)",
        "later_price",
        "the price of YES some time after the forecast",
    ),
    (
        r"price|ask|bid|(market|crowd|community) (prob\w*|prediction|forecast|value)",
        "market_price",
        "the price of YES when the forecast was made",
    ),
    (r"options?|choices?|alternative|candidate|selection", "option", "the one option that a row forecasts"),
    (r"thresholds?", "threshold", "a limit, and the forecast is the chance of at most that"),
    (r"fallback|imputed|filled|defaulted|failed|skipped", "filled_in", "whether nobody made the forecast"),
    (r"event( name| title| key)?$", "event", "one label for each set of linked questions"),
    (r"weights?|void|voided|excluded?", "", ""),
)


def columns_flag(ours: str, theirs: str) -> str:
    """As it can be pasted into a shell."""
    return "--columns " + shlex.quote(f"{ours}={theirs.strip()[:200]}")


def unread_column_notes(table: Table) -> Iterator[str]:
    """A note for each column that was not read, but whose name suggests that it would change the scores."""
    for header in table.unread:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", header[:200]).lower().strip()
        fitting = (rest for words, *rest in _SUGGESTIONS if re.search(rf"\b({words})\b", spaced))
        if not (found := next(fitting, None)) or table.has(found[0]):
            continue
        name, remark = found
        if name:
            remark = f"if it holds {remark}, add {columns_flag(name, header)}"
        elif "market_price" in remark and table.has("market_price"):
            continue
        yield f"{table.source}: the column {shorten(header)!r} is not read{'; ' * bool(remark)}{remark}"
