"""The LLM agent's config file: one `[models.NAME]` table a model, with shared `[defaults]` and `[search]`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from sealcast.agents.forecasters.search import SearchSettings, WebSearch
from sealcast.errors import BadInput
from sealcast.llm.settings import ModelSettings
from sealcast.protocol.identity import MAX_LABEL
from sealcast.support.files import check_version, read_toml
from sealcast.support.models import Settings, toml_place, validated

VERSION = 1
MAX_MODELS = 32
ToolName = Literal["market_details", "price_history", "web_search"]


class _File(Settings):
    """A model's table is checked later, once it has been merged with the defaults."""

    version: int = VERSION
    defaults: dict[str, Any] = Field(default_factory=dict)
    search: dict[str, Any] | None = None
    models: dict[str, dict[str, Any]] = Field(default_factory=dict)


class AgentSettings(ModelSettings):
    """A `[models.NAME]` table."""

    instructions: str = ""
    tools: tuple[ToolName, ...] = ()
    max_tool_calls: Annotated[int, Field(strict=True, ge=0, le=50)] = 6  # for each question
    max_repairs: Annotated[int, Field(strict=True, ge=0, le=10)] = 2
    parallel: Annotated[int, Field(strict=True, ge=1, le=32)] = 1  # questions asked at once

    @model_validator(mode="before")
    @classmethod
    def _refuse_a_dotted_name(cls, given: dict[str, Any]) -> dict[str, Any]:
        if any(isinstance(value, dict) for key, value in given.items() if key != "extra_body"):
            raise ValueError('it holds another table; put a name with a dot in quotes: [models."llama-3.2"]')
        return given


@dataclass(frozen=True)
class ModelConfig:
    name: str
    settings: AgentSettings
    search: WebSearch | None

    @property
    def tools(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.settings.tools))


def read_models(path: Path, only: str | None = None) -> list[ModelConfig]:
    document = read_toml(path)
    check_version(document.get("version", VERSION), VERSION, path)
    file = validated(_File, document, path, toml_place)
    if not 1 <= len(file.models) <= MAX_MODELS:
        raise BadInput(f"{path} needs 1 to {MAX_MODELS} [models.NAME] tables, each with base_url and model")
    if only is not None and only not in file.models:
        raise BadInput(f"{path} has no model named {only!r}; it has {', '.join(file.models)}")
    search, tools = None, ["market_details", "price_history"]
    if file.search is not None:
        search = WebSearch(validated(SearchSettings, file.search, f"{path}, [search]"))
        tools.append("web_search")
    return [
        _model(name, {"tools": tools} | file.defaults | table, search, f"{path}, [models.{name}]")
        for name, table in file.models.items()
        if only in (None, name)
    ]


def _model(name: str, table: dict[str, Any], search: WebSearch | None, place: str) -> ModelConfig:
    if not (name.strip() and name.isprintable() and len(name.encode()) <= MAX_LABEL):
        raise BadInput(f"{place}: a name takes 1 to {MAX_LABEL} bytes, and no control characters")
    settings = validated(AgentSettings, table, place)
    if "web_search" in settings.tools and not search:
        raise BadInput(f"{place}: web_search needs a [search] table that names a provider")
    return ModelConfig(name, settings, search)
