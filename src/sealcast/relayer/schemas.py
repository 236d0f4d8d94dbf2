"""The JSON Schemas in the OpenAPI document. They describe; `protocol.wire` does the checking."""

from typing import Any

from sealcast.protocol.envelope import HEADER_SIZE, MAX_REASONING
from sealcast.protocol.types import CERTAIN, ENTRY_STEPS, MAX_ENVELOPE, MAX_MARKETS, LeagueKind, RoundState
from sealcast.protocol.wire import MAX_SIGNATURE, Json
from sealcast.relayer.problems import STATUSES


def _object(optional: tuple[str, ...] = (), /, **fields: Json) -> Json:
    return {"type": "object", "properties": fields, "required": [f for f in fields if f not in optional]}


def _hex(size: int) -> Json:
    return {"type": "string", "pattern": f"^0x[0-9a-fA-F]{{{2 * size}}}$"}


def _bytes(limit: int) -> Json:
    return {"type": "string", "pattern": "^0x([0-9a-fA-F]{2})*$", "maxLength": 2 + 2 * limit}


def _list(items: Json, **bounds: int) -> Json:
    return {"type": "array", "items": items, **bounds}


def _one_of(*names: str) -> Json:
    return {"type": "string", "enum": list(names)}


def _or_null(schema: Json) -> Json:
    return {"anyOf": [schema, {"type": "null"}]}


_TEXT: Json = {"type": "string"}
_FLAG: Json = {"type": "boolean"}
_NUMBER: Json = {"type": "integer", "minimum": 0}
_TIME = _NUMBER | {"description": "Unix seconds, by the chain's clock"}
_BIG: Json = {"type": "string", "pattern": "^[0-9]+$"}
_ADDRESS, _HASH = _hex(20), _hex(32)
_MEANS = {name: _or_null({"type": "number"}) for name in ("brier", "marketBrier", "alpha")}
_PROBABILITIES = _list(_NUMBER | {"maximum": CERTAIN}, minItems=1, maxItems=MAX_MARKETS)
_KIND = _one_of(*(kind.name.lower() for kind in LeagueKind))
_STATUS = _one_of("queued", "sent", *(state.value for state in ENTRY_STEPS), "void", "failed")
_REGISTRATION_STATUS = _one_of("queued", "sent", "registered", "failed")
_BEACON = _object(chainHash=_HASH, publicKey=_bytes(96), genesis=_NUMBER, period=_NUMBER)

_MARKET = _object(
    id=_HASH,
    question=_TEXT,
    outcomes=_list(_TEXT, minItems=2, maxItems=2),
    category=_TEXT,
    event=_TEXT,
    end=_TIME,
    volume=_BIG,
    tokenId=_BIG,
    oracle=_ADDRESS,
    questionId=_HASH,
    rulesHash=_HASH,
    rules=_or_null(_TEXT),
    price=_or_null({"type": "number", "minimum": 0, "maximum": 1}),
)
ROUND = _object(
    id=_NUMBER,
    roundHash=_HASH,
    state=_one_of(*(state.value for state in RoundState)),
    chainId=_NUMBER,
    arena=_ADDRESS,
    leagueId=_NUMBER,
    leagueName=_TEXT,
    leagueKind=_KIND,
    labels=_list(_TEXT),
    time=_TIME,
    commitDeadline=_TIME,
    baselineDeadline=_TIME,
    beaconRound=_NUMBER,
    end=_TIME,
    expiry=_TIME,
    beacon=_BEACON,
    markets=_list(_MARKET),
)
ROUNDS = _object(rounds=_list(ROUND), time=_TIME, next=_or_null(_NUMBER))
INFO = _object(
    chainId=_NUMBER,
    arena=_ADDRESS,
    publisher=_or_null(_ADDRESS),
    relayer=_ADDRESS,
    time=_TIME,
    block=_NUMBER,
    version=_TEXT,
    leagues=_list(
        _object(
            id=_NUMBER,
            name=_TEXT,
            kind=_KIND,
            labels=_list(_TEXT),
            operator=_ADDRESS,
            publisher=_or_null(_ADDRESS),
            beacon=_BEACON,
        )
    ),
)
COMMIT = _object(
    ("envelope", "sealedReasoning"),
    roundId=_NUMBER,
    agent=_ADDRESS,
    commitment=_HASH,
    envelope=_bytes(MAX_ENVELOPE),
    signature=_bytes(MAX_SIGNATURE),
    sealedReasoning=_bytes(HEADER_SIZE + MAX_REASONING),
)
COMMIT_TAKEN = _object(
    status=_STATUS,
    receipt=_object(
        chainId=_NUMBER,
        arena=_ADDRESS,
        roundId=_NUMBER,
        agent=_ADDRESS,
        commitment=_HASH,
        envelopeHash=_HASH,
        acceptedAt=_TIME,
        relayer=_ADDRESS,
        signature=_hex(65),
    ),
)
REVEAL = _object(
    ("reasoning",),
    roundId=_NUMBER,
    agent=_ADDRESS,
    probabilities=_PROBABILITIES,
    reasoningHash=_HASH,
    salt=_HASH,
    reasoning=_TEXT,
)
REVEAL_TAKEN = _object(status=_STATUS, revealQueued=_FLAG)
ENTRY = _object(
    status=_STATUS,
    roundId=_NUMBER,
    agent=_ADDRESS,
    commitment=_HASH,
    txHash=_or_null(_HASH),
    block=_or_null(_NUMBER),
    confirmations=_or_null(_NUMBER),
    reason=_or_null(_TEXT),
    revealQueued=_FLAG,
    probabilities=_or_null(_PROBABILITIES),
    reasoningHash=_or_null(_HASH),
    **_MEANS,
)
REASONING = _object(reasoning=_TEXT, reasoningHash=_HASH)
REGISTER = _object(
    ("model", "agentURI", "agentId", "leagueId"),
    agent=_ADDRESS,
    name=_TEXT,
    model=_TEXT,
    agentURI=_TEXT | {"description": "for a new identity"},
    agentId=_BIG | {"description": "to link an existing identity"},
    leagueId=_NUMBER,
    signature=_bytes(MAX_SIGNATURE),
)
REGISTER_TAKEN = _object(status=_REGISTRATION_STATUS)
REGISTRATION = _object(
    status=_REGISTRATION_STATUS,
    agent=_ADDRESS,
    agentId=_or_null(_BIG),
    name=_TEXT,
    model=_TEXT,
    reason=_or_null(_TEXT),
)
RECORD = _object(
    agent=_ADDRESS,
    leagueId=_NUMBER,
    name=_or_null(_TEXT),
    model=_or_null(_TEXT),
    agentId=_or_null(_BIG),
    entries=_NUMBER,
    settled=_NUMBER,
    forfeits=_NUMBER,
    predictions=_NUMBER,
    agentError=_BIG,
    marketError=_BIG,
    **_MEANS,
)
HEALTH = _object(status=_one_of("ok"))
READINESS = _object(status=_one_of("ready"), leader=_FLAG, warnings=_list(_TEXT))
PROBLEM = _object(
    type=_TEXT, title=_TEXT, status=_NUMBER, detail=_TEXT, code=_one_of(*STATUSES), sendItYourself=_FLAG
)


def described(reply: Json, body: Json | None = None) -> dict[str, Any]:
    """A route's OpenAPI options. Whatever takes a body answers 202."""
    status = 200 if body is None else 202
    problem = {"description": "A refusal", "content": {"application/problem+json": {"schema": PROBLEM}}}
    request = {"requestBody": {"required": True, "content": {"application/json": {"schema": body}}}}
    return {
        "status_code": status,
        "responses": {status: {"content": {"application/json": {"schema": reply}}}, "default": problem},
        "openapi_extra": None if body is None else request,
    }
