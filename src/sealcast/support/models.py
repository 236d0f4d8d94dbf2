"""The base of every validated config, request and stored file, and the one way to say what is wrong with one.

A validator raises `ValueError` with words that follow the field's name: "must be above zero".
pydantic converts what it can (true to 1, "5" to 5), so use `StrictInt` and its like where that would mislead.
"""

import difflib
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from sealcast.errors import BadInput
from sealcast.support.text import printable, shorten

Location = Sequence[int | str]
M = TypeVar("M", bound=BaseModel)

_EXPECTED = {
    "bool": "true or false",
    "dict": "a table of keys and values",
    "float": "a number",
    "frozen_set": "a list",
    "int": "a whole number",
    "list": "a list",
    "model": "a table of keys and values",
    "model_attributes": "a table of keys and values",
    "path": "a path",
    "set": "a list",
    "string": "text",
    "tuple": "a list",
}
_WRONG_TYPE = re.compile(r"(.+)_(?:type|parsing|from_float)")
# pydantic adds steps of its own to a location, such as "list[str]" for the member of a union that it tried.
_NOT_A_KEY = re.compile(r"(?:constrained-)?(?:bool|float|int|str)|[a-z-]*\[.*\]")


class Model(BaseModel):
    """Unknown keys are ignored, so that a document from a later release still reads."""

    # Building each validator on first use keeps commands quick to start.
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False, hide_input_in_errors=True)


class Settings(Model):
    """Written by a person, so an unknown key is most likely a slip, and is refused."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        by_name = cls.model_fields if cls.model_config.get("populate_by_name") else ()
        for key in given if isinstance(given, dict) else ():
            if key not in known and key not in by_name:
                close = difflib.get_close_matches(str(key), known, n=1)
                advice = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(known)}"
                context = {"key": printable(shorten(str(key))), "advice": advice}
                raise PydanticCustomError("unknown_key", "has no key {key}; {advice}", context)
        return given


def json_place(location: Location) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")


def toml_place(location: Location, *, only_tables: bool = False) -> str:
    """`[table] key`, as the file spells it. With `only_tables`, a name that stands alone is a table's too."""
    if location and (only_tables or (len(location) > 1 and isinstance(location[1], str))):
        return f"[{location[0]}] {json_place(location[1:])}".strip()
    return json_place(location)


def validated(
    model: type[M], given: object, source: object = None, place: Callable[[Location], str] = json_place
) -> M:
    """Raises `BadInput`, naming the source (such as a path), the place in it and the first fault."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        fault = describe(error, place)
        raise BadInput(fault if source is None else f"{source}: {fault}") from None


def describe(error: ValidationError, place: Callable[[Location], str] = json_place) -> str:
    """Never quotes the value, which may be a secret."""
    first = error.errors(include_url=False, include_input=False)[0]
    location = [step for step in first["loc"] if not _NOT_A_KEY.fullmatch(str(step))]
    where, fault = printable(shorten(place(location), 200)), _fault(first)
    if where:
        return f"{where} {fault}"
    # A validator of the whole document words its own sentence.
    return fault if first["type"] == "value_error" else f"it {fault}"


def _fault(error: ErrorDetails) -> str:
    kind, context = error["type"], error.get("ctx", {})
    if kind == "missing":
        return "is missing"
    if kind == "value_error":
        return str(context["error"])
    if kind == "unknown_key":
        return error["msg"]
    if kind == "extra_forbidden":
        return "is not a known key"
    if kind == "json_invalid":
        return f"is not JSON: {context['error']}"
    if kind == "union_tag_not_found":
        return f"needs the key {context['discriminator']}"
    if kind == "union_tag_invalid":
        return f"must have one of {context['expected_tags']} as its {context['discriminator']}"
    if (wrong_type := _WRONG_TYPE.fullmatch(kind)) and wrong_type[1] in _EXPECTED:
        return f"must be {_EXPECTED[wrong_type[1]]}"
    _, should, rest = error["msg"].replace(" after validation", "").partition(" should ")
    return f"must {rest}" if should else f"is not valid: {error['msg']}"
