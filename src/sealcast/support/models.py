"""The base of every validated config, request and stored file, and the one way to say what is wrong with one.

A validator raises `ValueError` with words that follow the field's name: "must be above zero".
"""

import difflib
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from sealcast.errors import BadInput
from sealcast.support.text import shorten

Location = Sequence[int | str]
M = TypeVar("M", bound=BaseModel)

_EXPECTED = {
    "bool": "true or false",
    "dict": "a table of keys and values",
    "float": "a number",
    "int": "a whole number",
    "list": "a list",
    "model": "a table of keys and values",
    "string": "text",
    "tuple": "a list",
}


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
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                close = difflib.get_close_matches(str(key), known, n=1)
                advice = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(known)}"
                context = {"key": shorten(str(key), 60), "advice": advice}
                raise PydanticCustomError("unknown_key", "has no key {key}; {advice}", context)
        return given


def json_place(location: Location) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")


def toml_place(location: Location) -> str:
    """`[table] key`, as the file spells it."""
    return f"[{location[0]}] {json_place(location[1:])}" if len(location) > 1 else json_place(location)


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
    where, fault = shorten(place(first["loc"]), 200), _fault(first)
    if where:
        return f"{where} {fault}"
    # A validator of the whole document words its own sentence.
    return fault if first["type"] == "value_error" else f"it {fault}"


def _fault(error: ErrorDetails) -> str:
    kind, _, problem = error["type"].partition("_")
    if error["type"] == "missing":
        return "is missing"
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if kind in _EXPECTED and problem in ("type", "parsing", "from_float"):
        return f"must be {_EXPECTED[kind]}"
    subject, should, rest = error["msg"].partition(" should ")
    return f"must {rest}" if should else subject
