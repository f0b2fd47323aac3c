"""Values as JSON data, and back, without pickle. The tags are described in docs/formats.md."""

import base64
import math
import operator
import sys
import zlib
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import numpy as np

from activexai.logic.limits import STORED_BYTES
from activexai.vocab.conditions import FEW_CATEGORIES, is_missing
from activexai.vocab.footage import Unread

_GRAPHS = ("Graph", "DiGraph", "MultiGraph", "MultiDiGraph")


class Codec:
    """It knows plain data, arrays, DataFrames, networkx graphs and the dataclasses in `types`.

    An `exact` one refuses what it could not give back as it was. Otherwise that is kept as text, lists
    come back as tuples, and NumPy numbers as Python's.
    """

    def __init__(self, types: Iterable[type], *, exact: bool, leaving_out: str = "") -> None:
        self._types: dict[str, Any] = {kind.__name__: kind for kind in types}
        self._exact, self._left_out = exact, leaving_out

    def encode(self, value: Any) -> Any:
        value = value.stored if isinstance(value, Unread) else value
        if self._types.get(name := type(value).__name__) is type(value):
            kept = (field.name for field in fields(value) if field.name != self._left_out)
            return {"type": name} | {field: self.encode(getattr(value, field)) for field in kept}
        if hasattr(value, "iloc") and hasattr(value, "columns"):
            return {"type": "frame", "columns": [self._column(name, value[name]) for name in value.columns]}
        if "networkx" in sys.modules and isinstance(value, sys.modules["networkx"].Graph):
            return self._graph(value)
        if isinstance(value, np.ndarray) and value.dtype == object:
            return {"type": "objects", "shape": value.shape, "values": self._each(value.ravel())}
        if isinstance(value, np.ndarray):
            data = base64.b64encode(zlib.compress(value.tobytes())).decode()
            return {"type": "array", "dtype": value.dtype.str, "shape": value.shape, "data": data}
        if isinstance(value, dict):
            return {"type": "dict", "items": self._each(value.items())}
        if self._exact:
            return self._exactly(value)
        if isinstance(value, tuple | list):
            return self._each(value)
        value = value.item() if isinstance(value, np.generic) else value
        if is_missing(value):
            return None
        return value if isinstance(value, bool | int | float | str) else str(value)

    def decode(self, value: Any) -> Any:
        """Whatever the data holds, this builds only the types above, and raises only `ValueError`."""
        try:
            return self._decode(value)
        except ValueError:
            raise
        except Exception as error:  # NumPy, pandas and networkx each have their own for what they refuse
            raise ValueError(f"a stored value is damaged: {error!r:.200}") from None

    def _decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(self._decode, value))
        if not isinstance(value, dict):
            return value
        parts = {name: self._decode(item) for name, item in value.items() if name != "type"}
        match value["type"]:
            case "frame":
                return _frame(parts["columns"])
            case "graph":
                return _graph(**parts)
            case "objects":
                return np.fromiter(parts["values"], object).reshape(parts["shape"])
            case "array":
                return _array(**parts)
            case "number":
                return parts["array"][()]
            case "dict":
                return dict(parts["items"])
            case "list":
                return list(parts["items"])
        return self._types[value["type"]](**parts)

    def _exactly(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return {"type": "number", "array": self.encode(np.asarray(value))}
        if type(value) is tuple:
            return self._each(value)
        if type(value) is list:
            return {"type": "list", "items": self._each(value)}
        if value is None or type(value) in (bool, int, float, str):
            return value
        raise TypeError(f"a {type(value).__name__} cannot be stored")

    def _each(self, values: Iterable[Any]) -> list[Any]:
        return [self.encode(value) for value in values]

    def _column(self, name: Any, column: Any) -> list[Any]:
        if not self._exact and column.dtype == "category" and len(column.cat.categories) > FEW_CATEGORIES:
            column = column.cat.remove_unused_categories()
        categories = (
            (tuple(column.cat.categories), column.cat.ordered) if column.dtype == "category" else None
        )
        values = tuple(None if is_missing(v) and not isinstance(v, float) else v for v in column)
        return self._each([name, str(column.dtype), categories, values])

    def _graph(self, graph: Any) -> dict[str, Any]:
        edges = graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True)
        return {
            "type": "graph",
            "kind": _GRAPHS[graph.is_directed() + 2 * graph.is_multigraph()],
            "attributes": self.encode(graph.graph),
            "nodes": self._each(graph.nodes(data=True)),
            "edges": self._each(edges),
        }


def _array(dtype: str, shape: tuple[int, ...], data: str) -> Any:
    size = math.prod(map(operator.index, shape)) * np.dtype(dtype).itemsize
    STORED_BYTES.check(size, "a stored array")
    # A small file can unpack to a thousand times its size, so no more is taken than the shape needs.
    stream = zlib.decompressobj()
    content = stream.decompress(base64.b64decode(data), max(size, 0) + 1)
    if not stream.eof or len(content) != size:
        raise ValueError(f"a stored array does not have its shape, {shape}")
    return np.frombuffer(content, dtype).reshape(shape).copy()


def _frame(columns: Any) -> Any:
    import pandas as pd

    kinds = (pd.CategoricalDtype(*categories) if categories else kind for _, kind, categories, _ in columns)
    return pd.DataFrame(
        {column[0]: pd.Series(column[3], dtype=kind) for column, kind in zip(columns, kinds, strict=True)}
    )


def _graph(kind: str, attributes: Any, nodes: Any, edges: Any) -> Any:
    import networkx as nx

    graph = {name: getattr(nx, name) for name in _GRAPHS}[kind]()
    graph.graph.update(attributes)
    graph.add_nodes_from(nodes)
    graph.add_edges_from(edges)
    return graph
