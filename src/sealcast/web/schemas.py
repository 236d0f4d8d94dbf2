"""What the API's replies hold at least, for its OpenAPI document. Later releases may add fields."""

from typing import Any

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_COUNT: Schema = {"type": "integer"}
_FLAG: Schema = {"type": "boolean"}
_FIGURE: Schema = {"type": ["number", "null"]}
_MAYBE_TEXT: Schema = {"type": ["string", "null"]}
_OBJECT: Schema = {"type": "object"}
_MAYBE_OBJECT: Schema = {"type": ["object", "null"]}


def _object(*parts: Schema, **fields: Schema) -> Schema:
    properties = {name: schema for part in parts for name, schema in part["properties"].items()} | fields
    return {"type": "object", "properties": properties, "required": list(properties)}


def _list(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _one_of(*words: str) -> Schema:
    return {"type": "string", "enum": list(words)}


def _figures(*names: str) -> Schema:
    return _object(**dict.fromkeys(names, _FIGURE))


_FACTS = _object(verified=_FLAG, labels=_list(_TEXT))
_PAGING = _object(page=_COUNT, pages=_COUNT, page_size=_COUNT, total=_COUNT)
_STANDING = _object(
    _figures("brier", "market_brier", "alpha", "alpha_low", "alpha_high", "rank_score"),
    rank=_COUNT,
    name=_TEXT,
    address=_TEXT,
    predictions=_COUNT,
    beats_market=_FLAG,
    qualified=_FLAG,
    small_sample=_FLAG,
    forfeits=_COUNT,
)
_ROUND = _object(
    id=_COUNT,
    state=_one_of("open", "closed", "void", "pending", "resolved"),
    market_count=_COUNT,
    entry_count=_COUNT,
    market_brier=_FIGURE,
    commit_deadline=_TEXT,
    end=_TEXT,
    grade=_MAYBE_TEXT,
)
_MARKET = _object(
    id=_TEXT,
    question=_TEXT,
    outcomes=_list(_TEXT),
    baseline=_FIGURE,
    happened={"type": ["boolean", "null"]},
    dropped=_MAYBE_TEXT,
)
_ENTRY = _object(
    _figures("brier", "market_brier", "alpha"),
    round=_COUNT,
    name=_TEXT,
    address=_TEXT,
    state=_one_of("committed", "revealed", "scored", "forfeited", "void"),
    trail=_object(**dict.fromkeys(("committed", "revealed", "scored", "forfeited"), _MAYBE_OBJECT)),
)
_TRADER = _object(
    _figures("rank_score", "wilson_lower", "realized_pnl"), name=_TEXT, qualified=_FLAG, small_sample=_FLAG
)
_RUN = _object(_figures("final_value", "sharpe", "max_drawdown"), id=_TEXT, name=_TEXT, valid=_FLAG)
_PROBLEM = _object(type=_TEXT, title=_TEXT, status=_COUNT, detail=_TEXT)

REPLIES = {
    "status": _object(state=_one_of("loading", "ready", "stale", "down"), version=_TEXT, time=_FIGURE),
    "league": _object(_FACTS, id=_COUNT, name=_TEXT, kind=_TEXT, chain_id=_COUNT, arena=_TEXT, block=_COUNT),
    "board": _object(_FACTS, _PAGING, agents=_list(_STANDING), beating_market=_COUNT, ranking=_OBJECT),
    "agent": _object(
        _FACTS,
        _STANDING,
        diagnosis=_MAYBE_TEXT,
        decomposition=_MAYBE_OBJECT,
        reliability_diagram=_OBJECT,
        alpha_histogram=_list(_OBJECT),
        categories=_list(_OBJECT),
        cumulative=_list(_figures("alpha", "alpha_low", "alpha_high")),
        credential=_MAYBE_OBJECT,
    ),
    "comparison": _object(
        _FACTS,
        _figures("difference", "difference_low", "difference_high"),
        first=_OBJECT,
        second=_OBJECT,
        better=_MAYBE_TEXT,
    ),
    "agent_entries": _object(_FACTS, _PAGING, entries=_list(_ENTRY)),
    "rounds": _object(_FACTS, _PAGING, rounds=_list(_ROUND)),
    "round": _object(
        _FACTS, _ROUND, timeline=_list(_OBJECT), markets=_list(_object(_MARKET, spread=_MAYBE_OBJECT))
    ),
    "entries": _object(_FACTS, _PAGING, entries=_list(_ENTRY)),
    "entry": _object(
        _FACTS,
        _ENTRY,
        commitment=_TEXT,
        markets=_list(_object(_MARKET, _figures("forecast", "alpha"))),
        reasoning=_object(
            status=_one_of("matches", "sealed", "none", "unavailable", "altered"), text=_MAYBE_TEXT
        ),
    ),
    "verification": _object(
        _FACTS,
        status=_one_of("verified", "failed", "unchecked"),
        entries=_COUNT,
        failures=_list(_OBJECT),
        unchecked=_list(_OBJECT),
        validity=_OBJECT,
    ),
    "books": _object(_FACTS, _PAGING, agents=_list(_TRADER), contract=_OBJECT),
    "book": _object(
        _FACTS, _figures("final_value", "max_drawdown"), values=_list(_FIGURE), trades=_list(_OBJECT)
    ),
    "runs": _object(runs=_list(_RUN), benchmark=_OBJECT, terms=_OBJECT, ranking=_OBJECT),
    "run": _object(_RUN, curve=_OBJECT, days=_list(_OBJECT)),
}


def described(route: str) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`. A bundle is a file, with a format and a version of its own."""
    reply = (
        {"application/json": {"schema": REPLIES[route]}}
        if route in REPLIES
        else {"application/octet-stream": {}}
    )
    return {
        200: {"content": reply},
        "default": {
            "description": "400 for a bad parameter, 404, or 503 while the league is loading or unreadable.",
            "content": {"application/problem+json": {"schema": _PROBLEM}},
        },
    }
