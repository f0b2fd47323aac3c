"""Graphs whose edges are each open or closed."""

import itertools
import pickle
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from activexai.logic.formula import BoolArray, IndexArray, Wording
from activexai.logic.words import counted
from activexai.vocab.base import Vocabulary
from activexai.vocab.distribution import Distribution
from activexai.vocab.scenes import GraphScene

Edge = tuple[Any, ...]

_PLACES = (("pos",), ("x", "y"), ("lon", "lat"))


class Edges(Vocabulary):
    """A variable says that an edge of a networkx graph is open. The model gets a list of graphs.

    Edges are `(u, v)`, or `(u, v, key)` in a multigraph. Those in `closed` are closed in the instance.
    Each one outside `fixed` changes with chance `flip`; by default two do in a typical draw. An edge goes
    by its attribute `name`, if it has one.
    """

    noun = "road"

    def __init__(
        self,
        graph: Any,
        *,
        closed: Iterable[Sequence[Any]] = (),
        fixed: Iterable[Sequence[Any]] = (),
        flip: float | None = None,
        name: str = "name",
    ) -> None:
        if not hasattr(graph, "edges") or not graph.number_of_edges():
            raise ValueError("Edges needs a networkx graph with at least one edge")
        self.graph = graph.copy() if getattr(graph, "frozen", False) else graph
        self.edges: list[Edge] = list(graph.edges)
        # Unlike `copy`, a pickle keeps the order of neighbours, which breaks a planner's ties.
        self._pickled = pickle.dumps(self.graph)
        self._between: dict[Edge, list[int]] = {}
        for index, (u, v, *key) in enumerate(self.edges):
            ends = [(u, v)] if graph.is_directed() else [(u, v), (v, u)]
            for spelling in {*ends, *((*end, *key) for end in ends)}:
                self._between.setdefault(spelling, []).append(index)
        names = [graph.edges[edge].get(name) for edge in self.edges]
        shared = {text for text, count in Counter(map(str, names)).items() if count > 1}
        self._names = [
            self._ends(edge)
            if own is None
            else f"{own} ({self._ends(edge)})"
            if str(own) in shared
            else str(own)
            for edge, own in zip(self.edges, names, strict=True)
        ]
        centre, free = np.ones(len(self.edges), bool), np.ones(len(self.edges), bool)
        centre[[index for edge in closed for index in self.find(edge)]] = False
        free[[index for edge in fixed for index in self.find(edge)]] = False
        self.distribution = Distribution.near(centre, free, flip)

    def find(self, edge: Sequence[Any]) -> list[int]:
        """The variables of an edge. In a multigraph, `(u, v)` stands for all that join the two."""
        if (indices := self._between.get(tuple(edge))) is None:
            raise ValueError(f"the graph has no edge {tuple(edge)}")
        return indices

    def along(self, nodes: Sequence[Any]) -> IndexArray:
        steps = itertools.pairwise(nodes)
        return np.unique(
            np.array([index for step in steps for index in self._between.get(step, ())], np.intp)
        )

    def numbered(self, nodes: Sequence[Any]) -> NDArray[np.int32]:
        return np.array([self._numbers[node] for node in nodes], np.int32)

    @cached_property
    def _numbers(self) -> dict[Any, int]:
        return {node: number for number, node in enumerate(self.graph)}

    def inputs(self, bits: BoolArray) -> list[Any]:
        graphs = [pickle.loads(self._pickled) for _ in bits]
        for graph, row in zip(graphs, bits, strict=True):
            graph.remove_edges_from(self.edges[index] for index in np.flatnonzero(~row).tolist())
        return graphs

    @property
    def input_bytes(self) -> int:
        return 10 * len(self._pickled)  # as dictionaries

    def wording(self, index: int) -> Wording:
        return Wording(self._names[index], ("closed", "open"))

    def scope(self, *, drawn: bool) -> str:
        if drawn:
            return f"graphs where each road {self.distribution.flipping()}"
        return f"every way to close {counted(int(self.distribution.free.sum()), 'road')}"

    def scene(self, changed: BoolArray | None) -> GraphScene:
        edges = self.numbered([node for edge in self.edges for node in edge[:2]]).reshape(-1, 2)
        return GraphScene(tuple(map(str, self.graph)), edges, self.distribution.centre, self._places())

    def _ends(self, edge: Edge) -> str:
        key = f" no. {edge[2]}" if len(self._between[edge[:2]]) > 1 else ""
        return f"{edge[0]}{'→' if self.graph.is_directed() else '–'}{edge[1]}{key}"

    def _places(self) -> Any:
        nodes = self.graph.nodes
        for keys in _PLACES:
            if all(key in nodes[node] for node in nodes for key in keys):
                places = np.array([[nodes[node][key] for key in keys] for node in nodes], float)
                return places.reshape(len(nodes), -1)[:, :2]
        return None
