"""The operator's own questions as the chain has them, and the ways in which their source can disagree."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from sealcast.protocol.questions import Question, QuestionKind
from sealcast.protocol.types import Market, MarketStatus


@dataclass(frozen=True, eq=False)
class Asked:
    """One question in one round. Of several askings it is the last, with the deadline of the first."""

    question: Question
    markets: tuple[Market, ...]  # its legs
    round_id: int
    deadline: int
    is_finished: bool  # no outcome can count in this round any more

    @cached_property
    def ids(self) -> tuple[bytes, ...]:
        """They identify the question, in whichever round it is asked."""
        return tuple(market.id for market in self.markets)

    @property
    def title(self) -> str:
        return self.question.title

    @property
    def end(self) -> int:
        return max(market.end for market in self.markets)

    def answer(self, outcomes: Sequence[MarketStatus]) -> str:
        return answer_text(self.question, self.markets, outcomes)


def answer_text(question: Question, markets: Sequence[Market], outcomes: Sequence[MarketStatus]) -> str:
    """In words, from one outcome for each leg."""
    if MarketStatus.SPLIT in outcomes:
        return "void"
    labels = list(zip((market.outcomes for market in markets), outcomes, strict=True))
    yes = [first for (first, _), outcome in labels if outcome == MarketStatus.YES]
    no = [second for (_, second), outcome in labels if outcome == MarketStatus.NO]
    return ", ".join(no[-1:] + yes[:1] if question.kind is QuestionKind.THRESHOLDS else yes or no)


class Fault(Enum):
    """Each value is the name of an alert."""

    MISSING = "question-missing"
    CHANGED = "question-changed"
    HELD_BACK = "question-held-back"
    OUTCOME = "outcome-differs"


@dataclass(frozen=True)
class Difference:
    fault: Fault
    round_id: int | None
    words: str
    unread: tuple[bytes, ...] = ()  # the question's markets, if it has an outcome that cannot be read
