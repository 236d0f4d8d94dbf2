"""How the protocol's values are written in JSON, and the model that its documents are built on.

Bytes are 0x-hex. A number that can pass 2^53 is a decimal string; readers take either form for any number.
"""

from functools import lru_cache
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic.alias_generators import to_camel

from sealcast.errors import BadInput
from sealcast.protocol.envelope import HEADER_SIZE, MAX_REASONING
from sealcast.protocol.primitives import Address, from_hex, parse_address, to_hex
from sealcast.protocol.types import (
    CERTAIN,
    MAX_ENVELOPE,
    MAX_MARKETS,
    LeagueKind,
)
from sealcast.support.models import Model, describe

# A contract wallet chooses the form of its own signature.
MAX_SIGNATURE = 2048
_KINDS = {kind.name.lower(): kind for kind in LeagueKind}

Json = dict[str, Any]


class WireModel(Model):
    """Fields are camelCase in JSON, where null counts as absent."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        json_schema_serialization_defaults_required=True,
    )
    noun: ClassVar[str] = "the reply"  # what an error calls the document

    @classmethod
    def read(cls, document: object, source: object = None) -> Self:
        """Raises `BadInput`, naming the field. Unlike the constructor, it takes only the JSON's own keys."""
        try:
            return cls.model_validate(document, by_name=False)
        except ValidationError as error:
            raise BadInput(f"{source or cls.noun}: {describe(error)}") from None

    def to_json(self) -> Json:
        return self.model_dump(mode="json")

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: object) -> object:
        if isinstance(given, dict):
            return {k: v for k, v in given.items() if v is not None} if None in given.values() else given
        if not isinstance(given, BaseModel):
            raise ValueError("must be a JSON object")
        return given


def _whole(bits: int) -> PlainValidator:
    def read(value: object) -> int:
        if isinstance(value, str) and value.isascii() and value.isdecimal() and len(value) <= 78:
            value = int(value)
        if type(value) is not int or value < 0 or value >> bits:
            raise ValueError(f"must be a whole number from 0 to 2^{bits} - 1")
        return value

    return PlainValidator(read)


def _hex(*, size: int | None = None, limit: int | None = None) -> PlainValidator:
    def read(value: object) -> bytes:
        if isinstance(value, bytes):  # from our own code, since JSON has no bytes
            return value
        try:
            data = from_hex(value, "", size)
        except BadInput as error:
            raise ValueError(str(error).lstrip()) from None
        if limit is not None and len(data) > limit:
            raise ValueError(f"takes {len(data):,} bytes, and the limit is {limit:,}")
        return data

    return PlainValidator(read)


# A commit's address is validated again for the queue and for the receipt, so good ones are remembered.
_parse_address = lru_cache(maxsize=4096)(parse_address)


def _read_address(value: object) -> Address:
    try:
        return _parse_address(value if isinstance(value, str) else None, "")
    except BadInput as error:
        raise ValueError(str(error).lstrip()) from None


def _read_kind(value: object) -> LeagueKind:
    kind = _KINDS.get(value) if isinstance(value, str) else value
    if not isinstance(kind, LeagueKind):
        raise ValueError(f"must be one of {', '.join(_KINDS)}")
    return kind


def _check_unicode(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("is not valid Unicode") from None
    return text


def _exactly(size: int) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "pattern": f"^0x[0-9a-fA-F]{{{2 * size}}}$"})


def _at_most(size: int) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "pattern": "^0x([0-9a-fA-F]{2})*$", "maxLength": 2 + 2 * size})


_AS_HEX, _AS_DIGITS = PlainSerializer(to_hex), PlainSerializer(str, str)
_WHOLE = {"type": "integer", "minimum": 0}
_DIGITS = WithJsonSchema({"type": "string", "pattern": "^[0-9]+$"})
_MAX_SEALED = HEADER_SIZE + MAX_REASONING

Number = Annotated[int, _whole(256), WithJsonSchema(_WHOLE)]
Uint16 = Annotated[int, _whole(16), WithJsonSchema(_WHOLE)]
Uint40 = Annotated[int, _whole(40), WithJsonSchema(_WHOLE)]
Uint64 = Annotated[int, _whole(64), _AS_DIGITS, _DIGITS]
BigNumber = Annotated[int, _whole(256), _AS_DIGITS, _DIGITS]
Time = Annotated[
    int, _whole(40), WithJsonSchema(_WHOLE | {"description": "Unix seconds, by the chain's clock"})
]
DraftSequence = Annotated[int, _whole(48), Field(ge=1), WithJsonSchema(_WHOLE | {"minimum": 1})]
Text = Annotated[str, Field(strict=True), AfterValidator(_check_unicode)]
HexAddress = Annotated[Address, PlainValidator(_read_address), _exactly(20)]
Hash = Annotated[bytes, _hex(size=32), _AS_HEX, _exactly(32)]
PublicKey = Annotated[bytes, _hex(), _AS_HEX, _at_most(96)]
KeySignature = Annotated[bytes, _hex(size=65), _AS_HEX, _exactly(65)]
Signature = Annotated[bytes, _hex(limit=MAX_SIGNATURE), _AS_HEX, _at_most(MAX_SIGNATURE)]
Envelope = Annotated[bytes, _hex(limit=MAX_ENVELOPE), _AS_HEX, _at_most(MAX_ENVELOPE)]
SealedReasoning = Annotated[bytes, _hex(limit=_MAX_SEALED), _AS_HEX, _at_most(_MAX_SEALED)]
BasisPoints = Annotated[int, Field(strict=True, ge=0, le=CERTAIN)]
Probabilities = Annotated[tuple[BasisPoints, ...], Field(min_length=1, max_length=MAX_MARKETS)]
KindName = Annotated[
    LeagueKind,
    PlainValidator(_read_kind),
    PlainSerializer(lambda kind: kind.name.lower(), str),
    WithJsonSchema({"type": "string", "enum": list(_KINDS)}),
]
