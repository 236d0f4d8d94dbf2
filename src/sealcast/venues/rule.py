"""How a league picks markets and prices. It is published on chain, in words and then as one line of JSON."""

from dataclasses import asdict, dataclass
from typing import Any

from sealcast.errors import BadInput
from sealcast.protocol.attestation import canonical_json
from sealcast.protocol.types import MAX_MARKETS
from sealcast.support.files import check_version, parse_json
from sealcast.support.times import DAY, span_text
from sealcast.venues.polymarket.order_books import WIDEST_SPREAD

FORMAT = "sealcast-rule"
VERSION = 1
POLYMARKET, QUESTIONS = "polymarket", "questions"
# All that applies to a league of the operator's own questions.
QUESTION_SETTINGS = ("markets", "min_markets")


@dataclass(frozen=True, slots=True)
class Rule:
    """Horizons are seconds from the commit deadline to a market's end."""

    markets: int = 10
    min_markets: int = 1
    min_volume: int = 10_000
    max_spread: float = 0.05
    min_price: float = 0.05
    max_price: float = 0.95
    min_horizon: int = DAY
    max_horizon: int = 14 * DAY
    per_event: int = 1
    per_category: int = 4
    categories: tuple[str, ...] = ()  # empty allows all
    excluded_categories: tuple[str, ...] = ()
    repeat_events: bool = False
    baseline_max_spread: float = WIDEST_SPREAD

    @classmethod
    def of_league(cls, league_rules: str) -> "Rule":
        """The rule that a league published, or the usual one if it published none."""
        settings, usual = published_settings(league_rules), asdict(cls())
        check_version(settings.get("version", VERSION), VERSION, "the league's rule")
        values = {name: settings.get(name, each) for name, each in usual.items()}
        values = {name: tuple(each) if isinstance(each, list) else each for name, each in values.items()}
        if any(type(values[name]) is not type(each) for name, each in usual.items()):
            raise BadInput("the league's published rule is malformed")
        return cls(**values)

    def check(self) -> None:
        if not 1 <= self.markets <= MAX_MARKETS:
            raise BadInput(f"markets must be from 1 to {MAX_MARKETS}")
        for name in ("min_markets", "per_event", "per_category", "min_horizon"):
            if getattr(self, name) < 1:
                raise BadInput(f"{name} must be above 0")
        for name in ("max_spread", "min_price", "max_price", "baseline_max_spread"):
            if not 0 <= getattr(self, name) <= 1:
                raise BadInput(f"{name} must be from 0 to 1")
        for low, high in (
            ("min_markets", "markets"),
            ("min_price", "max_price"),
            ("min_horizon", "max_horizon"),
            ("max_spread", "baseline_max_spread"),
        ):
            if getattr(self, low) > getattr(self, high):
                raise BadInput(f"{low} must not be above {high}")

    def settings(self, source: str) -> dict[str, Any]:
        values = {
            name: list(each) if isinstance(each, tuple) else each for name, each in asdict(self).items()
        }
        kept = {
            name: each for name, each in values.items() if source == POLYMARKET or name in QUESTION_SETTINGS
        }
        return {"format": FORMAT, "version": VERSION, "source": source, **kept}

    def published(self, source: str) -> str:
        words = (
            f"Each round takes up to {self.markets} of the operator's own questions, in its file's order. "
            "The baseline is the operator's priors, and the operator reports the outcomes."
        )
        if source == POLYMARKET:
            words = (
                f"Each round takes up to {self.markets} Polymarket markets that are new to the league, "
                f"highest volume first, ending {span_text(self.min_horizon)} to "
                f"{span_text(self.max_horizon)} after the deadline. The baseline is each order book's "
                "mid-price at the deadline; a market with a one-sided book, or a spread above "
                f"{self.baseline_max_spread:g}, is dropped."
            )
        return f"{words}\n{canonical_json(self.settings(source)).decode()}"


def published_settings(league_rules: str) -> dict[str, Any]:
    """What `Rule.published` wrote, or nothing for a league that gives its rules in words alone."""
    try:
        settings = parse_json(league_rules.rpartition("\n")[2])
    except ValueError:
        return {}
    return settings if isinstance(settings, dict) and settings.get("format") == FORMAT else {}
