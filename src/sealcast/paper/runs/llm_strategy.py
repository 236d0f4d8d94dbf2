"""The LLM strategy, and the recording of its replies that lets a run be repeated without the model."""

from collections.abc import Sequence
from typing import Any

from sealcast.llm.conversation import ChatModel, ChatReply, Json, Tool, ask
from sealcast.llm.settings import LimitReached, ModelError, ModelUnavailable
from sealcast.paper.runs.answers import normalize, reason_text
from sealcast.paper.runs.engine import StrategyFailed
from sealcast.paper.runs.record import Decision, ModelReply
from sealcast.paper.runs.view import View
from sealcast.protocol.attestation import document_hash

# Records are replayed by their requests' hashes, so new wording needs a new version, and this one kept.
PROMPT_VERSION = "paper-weights-1"
_SYSTEM = (
    "You manage a long-only paper portfolio. Choose its target weights from the table. "
    "Weights are fractions from 0 to 1 that add up to at most 1; the rest is cash. "
    "A symbol that you leave out is sold. Use only what the table shows."
)
_HORIZONS = (5, 21, 63)
_SCHEMA = {
    "type": "object",
    "properties": {
        "reason": {"type": "string"},
        "weights": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {"symbol": {"type": "string"}, "weight": {"type": "number"}},
                "required": ["symbol", "weight"],
                "additionalProperties": False,
            },
        },
    },
    "required": ["reason", "weights"],
    "additionalProperties": False,
}


class RecordedModel:
    """Plays `replies` back in order. With a live `model`, it asks that first and records the reply."""

    def __init__(self, replies: list[ModelReply], model: ChatModel | None = None) -> None:
        self._replies = replies
        self._model = model
        self._position = 0

    def complete(
        self,
        messages: Sequence[Json],
        *,
        tools: Sequence[Tool] = (),
        schema: Json | None = None,
        may_call: bool = True,
    ) -> ChatReply:
        request_hash = document_hash([messages, schema])
        if self._model is not None:
            self._replies.append(_live_reply(self._model, messages, schema, request_hash))
        if self._position >= len(self._replies) or self._replies[self._position].request_hash != request_hash:
            raise StrategyFailed("no reply was recorded for this prompt")
        reply = self._replies[self._position]
        self._position += 1
        if reply.error:
            raise StrategyFailed(reply.text) if reply.error == "fatal" else ModelError(reply.text)
        return ChatReply(reply.text)


def _live_reply(
    model: ChatModel, messages: Sequence[Json], schema: Json | None, request_hash: str
) -> ModelReply:
    try:
        return ModelReply(request_hash, model.complete(messages, schema=schema).text)
    except ModelError as error:
        is_fatal = isinstance(error, ModelUnavailable | LimitReached)
        return ModelReply(request_hash, str(error), "fatal" if is_fatal else "missed")


def decide_with(model: ChatModel, view: View) -> Decision:
    def parse(answer: dict[str, Any]) -> Decision:
        weights = answer["weights"]
        if isinstance(weights, list):
            weights = {item["symbol"]: item["weight"] for item in weights}
            if len(weights) < len(answer["weights"]):
                raise ValueError("a symbol is listed twice")
        if not isinstance(weights, dict):
            raise ValueError("weights must be a list")
        orders = normalize(weights, view.universe, (*view.positions, *view.waiting))
        return Decision(orders, reason_text(str(answer.get("reason", ""))))

    try:
        return ask(model, _SYSTEM, _observation(view), schema=_SCHEMA, parse=parse).value
    except ModelError as error:
        return Decision(note=str(error), missed=True)


def _observation(view: View) -> str:
    lines = [
        f"The next bar is on {view.date}. The portfolio is worth {view.value:.2f}, with {view.cash:.2f} in "
        f"cash. A trade costs {view.cost_bps:g} basis points of its value.",
        "symbol,weight,last_close," + ",".join(f"return_{bars}_days" for bars in _HORIZONS),
    ]
    for symbol in view.universe:
        if symbol not in view.trading and symbol not in view.positions:
            continue
        closes = view.closes(symbol, max(_HORIZONS) + 1)
        weight = view.positions.get(symbol, 0) * closes[-1] / view.value if closes else 0
        returns = [f"{closes[-1] / closes[-1 - n] - 1:+.1%}" if len(closes) > n else "" for n in _HORIZONS]
        lines.append(",".join([symbol, f"{weight:.3f}", f"{closes[-1]:g}" if closes else "", *returns]))
    return "\n".join(lines)
