"""What a witnessed league promises, as one line of JSON among its published rules."""

from dataclasses import asdict, dataclass
from functools import lru_cache

from sealcast.protocol.attestation import canonical_json
from sealcast.support.files import parse_json
from sealcast.support.times import span_text, time_text

FORMAT = "sealcast-witness"
VERSION = 1
QUORUM = 2  # authorities


@dataclass(frozen=True)
class WitnessTerms:
    """The schedule is published so that a round which is missing shows."""

    every: int
    first_deadline: int
    last_deadline: int | None
    copies_polygon: bool  # whether its markets are Polymarket's, with their outcomes copied from Polygon

    def deadlines_until(self, time: int) -> range:
        return range(self.first_deadline, min(time, self.last_deadline or time) + 1, self.every)

    def added_to(self, rules: str) -> str:
        """`rules` are a `Rule`'s, whose own line of JSON stays the last."""
        words, _, settings = rules.rpartition("\n")
        words += (
            f" Deadlines come every {span_text(self.every)} from {time_text(self.first_deadline)}, "
            "and outside authorities timestamp the league's history after each."
        )
        words += " Outcomes are copied from Polygon." * self.copies_polygon
        line = canonical_json({"format": FORMAT, "version": VERSION, **asdict(self)})
        return "\n".join((words, line.decode(), settings))


@lru_cache(maxsize=16)
def witness_terms(league_rules: str) -> WitnessTerms | None:
    """None if the league has promised nothing that this release can hold it to."""
    try:
        fields = dict(parse_json(league_rules.rsplit("\n", 2)[-2]))
        is_known = (fields.pop("format"), fields.pop("version")) == (FORMAT, VERSION)
        terms = WitnessTerms(**fields)
    except (LookupError, TypeError, ValueError):
        return None
    times = (terms.every, terms.first_deadline, 1 if terms.last_deadline is None else terms.last_deadline)
    is_sound = all(type(each) is int and 0 < each < 2**37 for each in times) and terms.every >= 60
    return terms if is_known and is_sound else None


def copies_polygon(league_rules: str) -> bool:
    return bool((terms := witness_terms(league_rules)) and terms.copies_polygon)
