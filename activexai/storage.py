"""Results as JSON, and back. The format is described in docs/formats.md; it holds no pickle."""

import base64
import json
import os
import zlib
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from activexai.evidence import Evidence
from activexai.logic.formula import AtLeast, Literal, Parity, Wording
from activexai.report.scenes import BitsScene, ClipScene, MapScene
from activexai.results import Relevant, Result, Rule, Validation, Why, WhyNot
from activexai.vocab.conditions import Condition, is_missing

FORMAT_VERSION = 1
_RESULTS = (Relevant, Rule, Validation, Why, WhyNot)
_PARTS = (Evidence, Condition, AtLeast, Literal, Parity, Wording, BitsScene, ClipScene, MapScene)
_TYPES: dict[str, Any] = {kind.__name__: kind for kind in (*_RESULTS, *_PARTS)}


def to_json(results: list[Result], *, scenes: bool = True) -> str:
    """One result as an object, or several as a list."""
    documents = [{"format": FORMAT_VERSION, **_encode(result)} for result in results]
    if not scenes:
        for document in documents:
            del document["scene"]
    return json.dumps(documents if len(documents) > 1 else documents[0], ensure_ascii=False)


def load(path: str | os.PathLike[str]) -> Any:
    """The result in a `.json` file, or the list of them if the file holds several. It needs no model."""
    try:
        document = json.loads(Path(path).read_bytes())
        return [_result(part) for part in document] if isinstance(document, list) else _result(document)
    except (AttributeError, KeyError, TypeError, ValueError, zlib.error) as error:
        raise ValueError(f"{path} cannot be read as a saved result: {error}") from None


def _result(document: dict[str, Any]) -> Result:
    if (version := document.pop("format", None)) != FORMAT_VERSION:
        raise ValueError(f"its format is {version}, and this release reads format {FORMAT_VERSION}")
    result = _decode(document)
    if not isinstance(result, Result):
        raise ValueError("it holds something else")
    return result


def _encode(value: Any) -> Any:
    if type(value) in _TYPES.values():
        return {"type": type(value).__name__} | {
            f.name: _encode(getattr(value, f.name)) for f in fields(value)
        }
    if hasattr(value, "iloc"):
        return {"type": "frame", "columns": [_encode_column(name, value[name]) for name in value.columns]}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"type": "objects", "shape": value.shape, "values": _encode(value.ravel().tolist())}
    if isinstance(value, np.ndarray):
        data = base64.b64encode(zlib.compress(value.tobytes())).decode()
        return {"type": "array", "dtype": value.dtype.str, "shape": value.shape, "data": data}
    if isinstance(value, tuple | list):
        return [_encode(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if is_missing(value):
        return None
    return value if isinstance(value, bool | int | float | str) else str(value)


def _encode_column(name: Any, column: Any) -> list[Any]:
    categories = [list(column.cat.categories), column.cat.ordered] if column.dtype == "category" else None
    return list(_encode([name, str(column.dtype), categories, list(column)]))


def _decode_frame(columns: list[Any]) -> Any:
    import pandas as pd

    kinds = (pd.CategoricalDtype(*categories) if categories else kind for _, kind, categories, _ in columns)
    return pd.DataFrame(
        {column[0]: pd.Series(column[3], dtype=kind) for column, kind in zip(columns, kinds, strict=True)}
    )


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item) for item in value)
    if not isinstance(value, dict):
        return value
    kind = value.pop("type")
    if kind == "frame":
        return _decode_frame(value["columns"])
    if kind == "objects":
        return np.array(value["values"], object).reshape(value["shape"])
    if kind == "array":
        data = zlib.decompress(base64.b64decode(value["data"]))
        return np.frombuffer(data, value["dtype"]).reshape(value["shape"])
    return _TYPES[kind](**{name: _decode(item) for name, item in value.items()})
