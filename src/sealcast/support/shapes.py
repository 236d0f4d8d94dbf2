"""Dataclasses that are JSON documents, for code that cannot wait for pydantic to start.

The dashboard's OpenAPI document is derived from them.
"""

from typing import Any

_PLAIN = {str, int, float, bool, type(None)}


def about(description: str) -> dict[str, str]:
    """A field's metadata, which pydantic takes for its description."""
    return {"description": description}


def as_json(shape: Any) -> dict[str, Any]:
    """Like `dataclasses.asdict`, but far quicker, since it copies no plain value."""
    fields: dict[str, Any] = vars(shape)
    if _PLAIN.issuperset(map(type, fields.values())):
        return fields.copy()
    return {name: _nested(value) for name, value in fields.items()}


def _nested(value: Any) -> Any:
    if hasattr(value, "__dataclass_fields__"):
        return as_json(value)
    if isinstance(value, list | tuple):
        return [_nested(each) for each in value]
    if isinstance(value, dict):
        return {key: _nested(each) for key, each in value.items()}
    return value
