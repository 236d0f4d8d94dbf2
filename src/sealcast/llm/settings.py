"""Which model to ask, and how much it may spend."""

import math
import os
import re
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from sealcast.errors import BadInput, SealcastError
from sealcast.support.fetching import is_web_address


class ModelError(SealcastError):
    """The model gave no usable answer."""


class ModelUnavailable(ModelError):
    """The endpoint is down or refuses us, so another question would fare no better."""


class LimitReached(ModelError):
    """The budget of money, tokens or time is spent."""


@dataclass(frozen=True)
class ModelSettings:
    base_url: str
    model: str
    api_key_env: str | None = None
    temperature: float | None = None
    max_reply_tokens: int = 2048
    timeout_seconds: float = 120
    retries: int = 3
    # Dollars per million tokens, for endpoints that don't report what a request cost.
    input_price: float | None = None
    output_price: float | None = None
    # The limits hold for one Budget.
    max_cost: float | None = None
    max_tokens: int | None = None
    max_seconds: float | None = None

    @classmethod
    def from_table(cls, table: Mapping[str, Any], place: str) -> "ModelSettings":
        """Reads a table of a config file, which `place` names in errors."""
        known = [field.name for field in fields(cls)]
        for key in table:
            if key == "api_key":
                raise BadInput(f"{place}: keep the key in the environment, and name it in api_key_env")
            if key not in known:
                raise BadInput(f"{place}: unknown setting {key!r}; the settings are {', '.join(known)}")
        for key in ("base_url", "model"):
            if key not in table:
                raise BadInput(f"{place}: {key} is missing")
        for key, value in table.items():
            if expected := _expectation(key, value):
                # Never quoted: a key may have been pasted in the wrong place.
                raise BadInput(f"{place}: {key} must be {expected}")
        return cls(**table)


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


def _expectation(key: str, value: Any) -> str | None:
    """What the setting should have been, or None if it is fine."""
    if key == "base_url":
        is_address = isinstance(value, str) and value.isprintable() and is_web_address(value)
        return None if is_address else "an address such as http://127.0.0.1:11434/v1"
    if key == "model":
        return None if isinstance(value, str) and value.strip() else "the model's name"
    if key == "api_key_env":
        is_name = isinstance(value, str) and re.fullmatch(r"[A-Z_][A-Z0-9_]*", value)
        return None if is_name else "the name of an environment variable, in capitals"
    whole = key in ("max_reply_tokens", "retries", "max_tokens")
    may_be_zero = key in ("temperature", "retries", "input_price", "output_price", "max_cost")
    is_number = type(value) is int or (type(value) is float and not whole)
    if is_number and 0 <= value <= 1e12 and (value > 0 or may_be_zero):
        return None
    return f"a {'whole ' if whole else ''}number {'of 0 or more' if may_be_zero else 'above 0'}"


class Budget:
    """What has been spent since this object was made. Threads may share one."""

    def __init__(self, settings: ModelSettings) -> None:
        self.requests = 0
        self.tokens = 0
        self.cost = 0.0
        self._settings = settings
        self._deadline = time.monotonic() + (settings.max_seconds or math.inf)
        self._cost_unknown = False
        self._lock = threading.Lock()

    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def check(self, prompt_tokens: int = 0) -> None:
        """Refuses a request whose longest reply would pass a limit."""
        settings = self._settings
        if self.seconds_left() <= 0:
            raise LimitReached(f"{settings.model} reached its limit of {settings.max_seconds:g} seconds")
        most_tokens = self.tokens + prompt_tokens + settings.max_reply_tokens
        if settings.max_tokens is not None and most_tokens > settings.max_tokens:
            raise LimitReached(f"{settings.model} would pass its limit of {settings.max_tokens:,} tokens")
        if settings.max_cost is None:
            return
        if self._cost_unknown:
            raise LimitReached(
                f"max_cost cannot be kept, as {settings.model} reports no cost: "
                "set input_price and output_price"
            )
        most_cost = self._priced(prompt_tokens, settings.max_reply_tokens)
        if most_cost is None:
            most_cost = self.cost / max(self.requests, 1)
        if self.cost + most_cost > settings.max_cost:
            raise LimitReached(f"{settings.model} would pass its limit of ${settings.max_cost:g}")

    def spend(self, prompt_tokens: int, reply_tokens: int, reported_cost: float | None) -> None:
        cost = self._priced(prompt_tokens, reply_tokens) if reported_cost is None else reported_cost
        with self._lock:
            self.requests += 1
            self.tokens += prompt_tokens + reply_tokens
            self.cost += cost or 0
            self._cost_unknown |= cost is None

    def _priced(self, prompt_tokens: int, reply_tokens: int) -> float | None:
        input_price, output_price = self._settings.input_price, self._settings.output_price
        if input_price is None and output_price is None:
            return None
        return (prompt_tokens * (input_price or 0) + reply_tokens * (output_price or 0)) / 1e6
