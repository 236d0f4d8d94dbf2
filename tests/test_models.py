from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import ConfigDict, Field, StrictInt, ValidationError, field_validator, model_validator

from sealcast.errors import BadInput
from sealcast.support.models import Model, Settings, describe, toml_place, validated

SECRET = "hunter2"


class Cat(Settings):
    kind: Literal["cat"]


class Dog(Settings):
    kind: Literal["dog"]


class Limits(Settings):
    size: Annotated[StrictInt, Field(gt=0)] = 1
    share: float = 0.5
    start: int = Field(0, alias="from")

    @field_validator("size")
    @classmethod
    def _odd(cls, size):
        if size % 2 == 0:
            raise ValueError("must be odd")
        return size


class Config(Settings):
    name: str
    rpc: tuple[str, ...] = Field(("a",), min_length=1)
    either: int | list[str] = 0
    folder: Path = Path()
    mode: Literal["fast", "slow"] = "fast"
    limits: Limits = Limits()
    pet: Annotated[Cat | Dog, Field(discriminator="kind")] | None = None

    @model_validator(mode="after")
    def _whole(self):
        if self.name == self.mode:
            raise ValueError("name and mode must differ")
        return self


@pytest.mark.parametrize(
    ("given", "fault"),
    [
        ({"name": 3}, "name must be text"),
        ({"name": "fast"}, "name and mode must differ"),
        ({"rpc": SECRET}, "rpc must be a list"),
        ({"rpc": ["a", 3]}, "rpc[1] must be text"),
        ({"rpc": []}, "rpc must have at least 1 item, not 0"),
        ({"either": SECRET}, "either must be a whole number"),
        ({"folder": 3}, "folder must be a path"),
        ({"mode": SECRET}, "mode must be 'fast' or 'slow'"),
        ({"limits": SECRET}, "limits must be a table of keys and values"),
        ({"limits": {"size": True}}, "[limits] size must be a whole number"),
        ({"limits": {"size": 0}}, "[limits] size must be greater than 0"),
        ({"limits": {"size": 2}}, "[limits] size must be odd"),
        ({"limits": {"share": float("nan")}}, "[limits] share must be a finite number"),
        ({"limits": {"from": 1.5}}, "[limits] from must be a whole number"),
        ({"limits": {"sise": 1}}, "limits has no key sise; did you mean size?"),
        (
            {"limits": {"we should \x1b": 1}},
            r"limits has no key we should \x1b; the keys are size, share, from",
        ),
        ({"nme": SECRET}, "it has no key nme; did you mean name?"),
        ({"pet": {"kind": SECRET}}, "pet must have one of 'cat', 'dog' as its 'kind'"),
        ({"pet": {}}, "pet needs the key 'kind'"),
    ],
)
def test_a_fault_is_named_with_its_place_and_without_its_value(given, fault):
    with pytest.raises(BadInput) as raised:
        validated(Config, {"name": "a"} | given, "a.toml", toml_place)
    assert str(raised.value) == f"a.toml: {fault}"


@pytest.mark.parametrize(
    ("given", "fault"),
    [
        ({}, "name is missing"),
        ([], "it must be a table of keys and values"),
        ({"name": "a", "limits": {"size": 2}}, "limits.size must be odd"),
    ],
)
def test_json_places_need_no_source(given, fault):
    with pytest.raises(BadInput) as raised:
        validated(Config, given)
    assert str(raised.value) == fault


def test_broken_json_is_described():
    with pytest.raises(ValidationError) as raised:
        Config.model_validate_json("{")
    assert describe(raised.value).startswith("it is not JSON: ")


def test_a_model_ignores_unknown_keys_and_is_frozen():
    class Document(Model):
        name: str

    document = validated(Document, {"name": "a", "later": 1})
    assert document.model_dump() == {"name": "a"}
    with pytest.raises(ValidationError):
        document.name = "b"


def test_settings_take_a_fields_name_beside_its_alias_if_configured_to():
    class Span(Settings):
        model_config = ConfigDict(populate_by_name=True)
        start: int = Field(alias="from")

    assert Span(start=1) == validated(Span, {"from": 1})
