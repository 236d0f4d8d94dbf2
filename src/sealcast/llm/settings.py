"""Which model to ask, and how much it may spend."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from sealcast.errors import BadInput, SealcastError
from sealcast.support.fetching import is_web_address
from sealcast.support.models import Settings, validated


class ModelError(SealcastError):
    """The model gave no usable answer."""


class ModelUnavailable(ModelError):
    """The endpoint is down or refuses us, so other questions would fail too."""


class ModelBusy(ModelUnavailable):
    """It did not answer, or failed in a way that often passes."""


class RateLimited(ModelBusy):
    """It asks us to wait."""


class LimitReached(ModelError):
    """The budget of money, tokens or time is spent."""


class ReplyCut(ModelError):
    """The model's thinking left no room for its answer."""


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("must be the name of an environment variable, in capitals")
    return name


VariableName = Annotated[str, AfterValidator(_variable_name)]
_Amount = Annotated[float, Field(strict=True, ge=0, le=10**12)]
_Seconds = Annotated[float, Field(strict=True, gt=0, le=10**12)]
_Tokens = Annotated[int, Field(strict=True, gt=0, le=10**12)]
# The limits, and the record of how a model was asked, would be untrue if a user could replace these.
_OUR_FIELDS = {
    *("model", "messages", "input", "tools", "stream", "temperature", "reasoning_effort"),
    *("max_tokens", "max_completion_tokens", "max_output_tokens"),
}


class ModelSettings(Settings):
    base_url: str
    model: str
    api_key_env: VariableName | None = None
    temperature: _Amount | None = None
    max_reply_tokens: _Tokens = 2048
    # With no `api`, chat completions, unless the endpoint asks for the Responses API.
    api: Literal["chat", "responses"] | None = None
    reasoning_effort: Annotated[str, Field(min_length=1)] | None = None
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)  # added to each request as it is
    timeout_seconds: _Seconds = 120
    retries: Annotated[int, Field(strict=True, ge=0, le=10**12)] = 3
    # Dollars per million tokens, for endpoints that don't report what a request cost.
    input_price: _Amount | None = None
    output_price: _Amount | None = None
    # These limits apply to one Budget, such as a round's.
    max_cost: _Amount | None = None
    max_tokens: _Tokens | None = None
    max_seconds: _Seconds | None = None

    @classmethod
    def from_table(cls, table: Mapping[str, Any], place: str) -> Self:
        """Reads a table of a config file, which `place` names in errors."""
        return validated(cls, dict(table), place)

    def cost_of(self, prompt_tokens: int, reply_tokens: int) -> float | None:
        """In dollars. None if no price is set."""
        if self.input_price is None and self.output_price is None:
            return None
        return (prompt_tokens * (self.input_price or 0) + reply_tokens * (self.output_price or 0)) / 1e6

    @model_validator(mode="before")
    @classmethod
    def _refuse_a_key(cls, given: Any) -> Any:
        if isinstance(given, dict) and "api_key" in given:
            raise ValueError("keep the key in the environment, and name it in api_key_env")
        return given

    @field_validator("base_url")
    @classmethod
    def _check_address(cls, url: str) -> str:
        if not (url.isprintable() and is_web_address(url)):
            raise ValueError("must be an address such as http://127.0.0.1:11434/v1")
        return url

    @field_validator("model")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not name.strip():
            raise ValueError("must be the model's name")
        return name

    @field_validator("extra_body")
    @classmethod
    def _leave_our_fields(cls, fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := sorted(fields.keys() & _OUR_FIELDS):
            raise ValueError(f"cannot hold {taken[0]}, which the client sets itself")
        return fields

    @field_validator("temperature", mode="wrap")
    @classmethod
    def _keep_as_written(cls, given: Any, check: ValidatorFunctionWrapHandler) -> Any:
        """The temperature goes into hashed reasoning, so 0 must not become 0.0."""
        check(given)
        return given


def read_api_key(variable: str | None, service: str) -> str:
    """Empty where no variable is named."""
    if variable is None:
        return ""
    key = os.environ.get(variable, "").strip()
    if not key:
        raise BadInput(f"set {variable} to the API key for {service}")
    if not (key.isascii() and key.isprintable()):
        raise BadInput(f"{variable} holds characters that no API key has")
    return key
