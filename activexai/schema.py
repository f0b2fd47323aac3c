"""The JSON Schema of a saved result. `python -m activexai.schema` prints it."""

import dataclasses
import json
import types
import typing
from typing import Any

import numpy as np

from activexai.storage import FORMAT_VERSION, STORED_TYPES

_PLAIN = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}
_LIST = {"type": "array"}
_VALUES = {
    "array": {"dtype": {"type": "string"}, "shape": _LIST, "data": {"type": "string"}},
    "objects": {"shape": _LIST, "values": _LIST},
    "frame": {"columns": _LIST},
    "graph": {"kind": {"type": "string"}, "attributes": {}, "nodes": _LIST, "edges": _LIST},
    "dict": {"items": _LIST},
}


def schema() -> dict[str, Any]:
    definitions = {name: _object(name, fields, list(fields)) for name, fields in _VALUES.items()}
    for kind in STORED_TYPES:
        hints, fields = typing.get_type_hints(kind), dataclasses.fields(kind)
        required = [
            f.name
            for f in fields
            if f.default is f.default_factory is dataclasses.MISSING and f.name != "scene"
        ]
        definitions[kind.__name__] = _object(
            kind.__name__, {f.name: _of(hints[f.name]) for f in fields}, required
        )
    definitions["value"] = {"anyOf": [{"not": {"type": "object"}}, *map(_reference, _VALUES)]}
    definitions["result"] = {
        "required": ["format"],
        "properties": {"format": {"const": FORMAT_VERSION}},
        "anyOf": [_reference(kind.__name__) for kind in STORED_TYPES if hasattr(kind, "save")],
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"An activexai result, format {FORMAT_VERSION}",
        "anyOf": [_reference("result"), {"type": "array", "items": _reference("result")}],
        "$defs": definitions,
    }


def _object(name: str, properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {"type": {"const": name}, **properties},
        "required": ["type", *required],
    }


def _reference(name: str) -> dict[str, str]:
    return {"$ref": f"#/$defs/{name}"}


def _of(hint: Any) -> dict[str, Any]:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if hint in _PLAIN:
        return {"type": _PLAIN[hint]}
    if origin in (types.UnionType, typing.Union):
        return {"anyOf": list(map(_of, parts))}
    if origin is typing.Literal:
        return {"enum": list(parts)}
    if origin is tuple:
        return {"type": "array", "items": _of(parts[0])}
    if origin is dict:
        return _reference("dict")
    if hint is Any:
        return _reference("value")
    if origin in (np.ndarray, np.typing.NDArray):
        return _reference("array")
    kinds = [_reference(kind.__name__) for kind in STORED_TYPES if issubclass(kind, hint)]
    return kinds[0] if len(kinds) == 1 else {"anyOf": kinds} if kinds else {"not": {}}


if __name__ == "__main__":
    print(json.dumps(schema(), indent=1))
