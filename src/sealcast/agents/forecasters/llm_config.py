"""The LLM agent's config file: one `[models.NAME]` table a model, with shared `[defaults]` and `[search]`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sealcast.agents.forecasters.search import WebSearch
from sealcast.errors import BadInput
from sealcast.llm.settings import ModelSettings
from sealcast.protocol.identity import MAX_LABEL
from sealcast.support.files import check_version, read_toml

VERSION = 1
MAX_MODELS = 32
TOOLS = ("market_details", "price_history", "web_search")
_COUNTS = {"max_tool_calls": (6, 0, 50), "max_repairs": (2, 0, 10), "parallel": (1, 1, 32)}


@dataclass(frozen=True)
class ModelConfig:
    name: str
    settings: ModelSettings
    instructions: str
    tools: tuple[str, ...]
    search: WebSearch | None
    max_tool_calls: int  # for each market
    max_repairs: int
    parallel: int  # markets asked at once


def read_config(path: Path, only: str | None = None) -> list[ModelConfig]:
    document = read_toml(path)
    for key in document.keys() - {"version", "defaults", "search", "models"}:
        raise BadInput(
            f"{path}: unknown key {key!r}; settings go under [models.NAME], [defaults] or [search]"
        )
    check_version(document.get("version", VERSION), VERSION, path)
    models = _table(document.get("models", {}), f"{path}: models")
    if not 1 <= len(models) <= MAX_MODELS:
        raise BadInput(f"{path} needs 1 to {MAX_MODELS} [models.NAME] tables, each with base_url and model")
    if only is not None and only not in models:
        raise BadInput(f"{path} has no model named {only!r}; it has {', '.join(models)}")
    defaults = _table(document.get("defaults", {}), f"{path}: defaults")
    search = None
    if "search" in document:
        search = WebSearch.from_table(_table(document["search"], f"{path}: search"), f"{path}, [search]")
    return [
        _model(
            name, {**defaults, **_table(table, f"{path}: models.{name}")}, search, f"{path}, [models.{name}]"
        )
        for name, table in models.items()
        if only in (None, name)
    ]


def _model(name: str, table: dict[str, Any], search: WebSearch | None, place: str) -> ModelConfig:
    if not (name.strip() and name.isprintable() and len(name.encode()) <= MAX_LABEL):
        raise BadInput(f"{place}: a name takes 1 to {MAX_LABEL} bytes, and no control characters")
    if any(isinstance(value, dict) for value in table.values()):
        raise BadInput(f'{place} holds another table; put a name with a dot in quotes: [models."llama-3.2"]')
    counts = {}
    for key, (usual, lowest, highest) in _COUNTS.items():
        counts[key] = table.pop(key, usual)
        if type(counts[key]) is not int or not lowest <= counts[key] <= highest:
            raise BadInput(f"{place}: {key} must be a whole number from {lowest} to {highest}")
    tools = table.pop("tools", [tool for tool in TOOLS if search or tool != "web_search"])
    if not isinstance(tools, list) or not all(tool in TOOLS for tool in tools):
        raise BadInput(f"{place}: tools must be a list drawn from {', '.join(TOOLS)}")
    if "web_search" in tools and not search:
        raise BadInput(f"{place}: web_search needs a [search] table that names a provider")
    if not isinstance(instructions := table.pop("instructions", ""), str):
        raise BadInput(f"{place}: instructions must be text")
    settings = ModelSettings.from_table(table, place)
    return ModelConfig(name, settings, instructions, tuple(dict.fromkeys(tools)), search, **counts)


def _table(value: object, place: str) -> Mapping[str, Any]:
    if not isinstance(value, dict):
        raise BadInput(
            f"{place} must be a table, with one pair of brackets: [models.NAME], [defaults], [search]"
        )
    return value
