"""The LLM agent's config file: one `[models.NAME]` table a model, with shared `[defaults]` and `[search]`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, model_validator

from sealcast.agents.forecasters.search import SearchSettings, WebSearch
from sealcast.errors import BadInput
from sealcast.llm.pace import MOST_AT_ONCE
from sealcast.llm.settings import ModelSettings
from sealcast.protocol.identity import MAX_LABEL
from sealcast.support.files import check_version, read_toml
from sealcast.support.models import Settings, toml_place, validated
from sealcast.support.times import DAY, parse_iso_time

VERSION = 1
MAX_MODELS = 32
ToolName = Literal["market_details", "price_history", "web_search"]


class _File(Settings):
    """A model's table is checked later, once it has been merged with the defaults."""

    version: int = VERSION
    defaults: dict[str, Any] = Field(default_factory=dict)
    search: dict[str, Any] | None = None
    models: dict[str, dict[str, Any]] = Field(default_factory=dict)


class Calibration(Settings):
    """logit(p') = intercept + slope * logit(p)."""

    slope: Annotated[float, Field(strict=True, ge=-100, le=100)] = 1
    intercept: Annotated[float, Field(strict=True, ge=-100, le=100)] = 0
    # The day of the last question that the fit saw. It changes no answer, and so is not sealed.
    fitted_until: date | Literal["unknown"] | None = Field(default=None, exclude=True)

    @property
    def seen_before(self) -> float:
        """The fit may have seen whatever was asked before this time."""
        if self.fitted_until is None:
            return -math.inf
        return math.inf if self.fitted_until == "unknown" else parse_iso_time(str(self.fitted_until)) + DAY


class AgentSettings(ModelSettings):
    """A `[models.NAME]` table."""

    system_prompt: Annotated[str, Field(min_length=1, max_length=200_000)] | None = None  # in place of ours
    instructions: str = ""
    show_price: StrictBool = True
    samples: Annotated[int, Field(strict=True, ge=1, le=50)] = 1
    calibration: Calibration | None = None
    tools: tuple[ToolName, ...] | None = None
    max_tool_calls: Annotated[int, Field(strict=True, ge=0, le=50)] = 6  # for each question
    max_repairs: Annotated[int, Field(strict=True, ge=0, le=10)] = 2
    parallel: Annotated[int, Field(strict=True, ge=1, le=MOST_AT_ONCE)] | None = None  # the most at once

    @model_validator(mode="before")
    @classmethod
    def _refuse_a_dotted_name(cls, given: dict[str, Any]) -> dict[str, Any]:
        if any(isinstance(value, dict) for key, value in given.items() if key not in cls.model_fields):
            raise ValueError('it holds another table; put a name with a dot in quotes: [models."llama-3.2"]')
        return given


@dataclass(frozen=True)
class ModelConfig:
    name: str
    settings: AgentSettings
    search: WebSearch | None
    twin: int = 0  # how many earlier tables are just the same; each of those gets its own replies

    def tools(self, *, has_evidence: bool) -> tuple[str, ...]:
        """Unless the config lists its tools, a model gets a web search whenever there is one to give."""
        if self.settings.tools is not None:
            return tuple(dict.fromkeys(self.settings.tools))
        return ("market_details", "price_history", *["web_search"] * (has_evidence or bool(self.search)))

    def check_search(self) -> None:
        """For a run with no evidence, where a search goes to the web."""
        if self.search:
            self.search.key()
        elif "web_search" in self.tools(has_evidence=False):
            raise BadInput(
                f"[models.{self.name}]: web_search needs a [search] table that names a provider, "
                "or in a replay --evidence"
            )


def read_models(path: Path, only: str | None = None) -> list[ModelConfig]:
    return models_in(read_toml(path), path, only)


def models_in(document: Mapping[str, Any], path: object, only: str | None = None) -> list[ModelConfig]:
    """`path` names the document in errors."""
    check_version(document.get("version", VERSION), VERSION, path)
    file = validated(_File, dict(document), path, toml_place)
    if not 1 <= len(file.models) <= MAX_MODELS:
        raise BadInput(f"{path} needs 1 to {MAX_MODELS} [models.NAME] tables, each with base_url and model")
    if only is not None and only not in file.models:
        raise BadInput(f"{path} has no model named {only!r}; it has {', '.join(file.models)}")
    search = None
    if file.search is not None:
        search = WebSearch(validated(SearchSettings, file.search, f"{path}, [search]"))
    tables = [file.defaults | table for table in file.models.values()]
    return [
        _model(name, table, search, tables[:index].count(table), f"{path}, [models.{name}]")
        for index, (name, table) in enumerate(zip(file.models, tables, strict=True))
        if only in (None, name)
    ]


def _model(name: str, table: dict[str, Any], search: WebSearch | None, twin: int, place: str) -> ModelConfig:
    if not (name.strip() and name.isprintable() and len(name.encode()) <= MAX_LABEL):
        raise BadInput(f"{place}: a name takes 1 to {MAX_LABEL} bytes, and no control characters")
    settings = validated(AgentSettings, table, place)
    return ModelConfig(name, settings, search, twin)
