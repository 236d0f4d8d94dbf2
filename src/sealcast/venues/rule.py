"""How a league picks markets and prices. It is published on chain, in words and then as one line of JSON."""

from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from sealcast.errors import BadInput
from sealcast.protocol.attestation import canonical_json
from sealcast.protocol.types import MAX_MARKETS
from sealcast.support.files import check_version, parse_json
from sealcast.support.models import Model
from sealcast.support.times import DAY, span_text
from sealcast.venues.polymarket.order_books import WIDEST_SPREAD

FORMAT = "sealcast-rule"
VERSION = 1
MAX_OPTIONS = 32  # of a neg-risk event that is taken as one question
POLYMARKET, QUESTIONS = "polymarket", "questions"
# The only settings that apply to a league of the operator's own questions.
QUESTION_SETTINGS = ("markets", "min_markets", "ask_again")

_Positive = Annotated[int, Field(gt=0)]
_Fraction = Annotated[float, Field(ge=0, le=1)]
_Names = Annotated[tuple[str, ...], Field(strict=False)]  # JSON gives a list
_ORDERED = (
    ("min_markets", "markets"),
    ("min_price", "max_price"),
    ("min_horizon", "max_horizon"),
    ("max_spread", "baseline_max_spread"),
)


class Rule(Model):
    """Horizons are seconds from the commit deadline to a market's end.

    A league that was created before a setting existed runs with its default. So a new setting's default must
    keep the old behaviour, and no default may ever change.
    """

    model_config = ConfigDict(strict=True)

    markets: Annotated[int, Field(gt=0, le=MAX_MARKETS)] = 10
    min_markets: _Positive = 1
    min_volume: int = 10_000
    max_spread: _Fraction = 0.05
    min_price: _Fraction = 0.05
    max_price: _Fraction = 0.95
    min_horizon: _Positive = DAY
    max_horizon: int = 14 * DAY
    per_event: _Positive = 1
    per_category: _Positive = 4
    categories: _Names = ()  # empty allows all
    excluded_categories: _Names = ()
    repeat_events: bool = False
    baseline_max_spread: _Fraction = WIDEST_SPREAD
    group_events: bool = False  # whether a neg-risk market brings its siblings, as one question
    ask_again: bool = False  # whether each round asks every open question, as in a team's season

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        for low, high in _ORDERED:
            if getattr(self, low) > getattr(self, high):
                raise ValueError(f"{low} must not be above {high}")
        return self

    @classmethod
    def of_league(cls, league_rules: str) -> Self:
        """The rule that a league published, with the default for each setting that it does not name."""
        settings = published_settings(league_rules)
        check_version(settings.get("version", VERSION), VERSION, "the league's rule")
        try:
            return cls.model_validate(settings)
        except ValidationError:
            raise BadInput("the league's published rule is malformed") from None

    def first_difference(self, league_rules: str, source: str) -> tuple[str, Any, Any] | None:
        """A setting's name, its published value and its value here. None if none differs."""
        if not (published := published_settings(league_rules)):
            return None
        theirs = self.of_league(league_rules).settings(source) | {"source": published.get("source")}
        ours = self.settings(source)
        return next(((name, theirs[name], ours[name]) for name in ours if theirs[name] != ours[name]), None)

    def settings(self, source: str) -> dict[str, Any]:
        values = self.model_dump(mode="json", include=None if source == POLYMARKET else {*QUESTION_SETTINGS})
        return {"format": FORMAT, "version": VERSION, "source": source, **values}

    def published(self, source: str) -> str:
        words = (
            f"Each round takes up to {self.markets} of the operator's own questions, in its file's order. "
            "The baseline is the operator's priors, or even odds where it gives none, "
            "and the operator reports the outcomes."
        )
        if self.ask_again:
            words = (
                "Each round asks the operator's own questions that are still open, so a forecast is updated "
                "by sealing it again. The baseline is the operator's priors, or even odds where it gives "
                "none. The operator reports the outcomes, before a question's end if they are known by then."
            )
        if source == POLYMARKET:
            words = (
                f"Each round takes up to {self.markets} Polymarket markets that are new to the league, "
                f"highest volume first, ending {span_text(self.min_horizon)} to "
                f"{span_text(self.max_horizon)} after the deadline. The baseline is each order book's "
                "mid-price at the deadline; a market with a one-sided book, or a spread above "
                f"{self.baseline_max_spread:g}, is dropped."
            )
        if self.group_events and source == POLYMARKET:
            words += (
                f" A neg-risk market and its likeliest siblings, {MAX_OPTIONS} at most, are one question."
            )
        settings = self.settings(source)
        if not self.ask_again:  # Other leagues' rules read as they always have.
            del settings["ask_again"]
        return f"{words}\n{canonical_json(settings).decode()}"


def published_settings(league_rules: str) -> dict[str, Any]:
    """The line of JSON that `Rule.published` wrote. Empty if the rules are in words alone."""
    try:
        settings = parse_json(league_rules.rpartition("\n")[2])
    except ValueError:
        return {}
    return settings if isinstance(settings, dict) and settings.get("format") == FORMAT else {}
