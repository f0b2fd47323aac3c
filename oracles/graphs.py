"""Planners on networkx graphs, and targets about their routes. A route is a tuple of nodes, or `None`."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from activexai.logic.formula import BoolArray, IndexArray
from activexai.oracles.base import Answer, Function, Oracle, checked
from activexai.oracles.route_targets import NO_ROUTE, AboutRoute
from activexai.oracles.targets import Target
from activexai.vocab import Edges, Vocabulary

Nodes = tuple[Any, ...]


class GraphFunction(Function):
    """A function of a list of graphs. Where it returns lists of nodes, those are routes and not scores."""

    def answers(self, batch: Any, *, labelled: bool) -> list[Answer]:
        nodes = set(batch[0])
        outputs = checked(self(batch), len(batch))
        if not all(output is None or _is_route(output, nodes) for output in outputs):
            return self.read(outputs, labelled=labelled)
        routes = [None if output is None or not len(output) else tuple(output) for output in outputs]
        return [Answer(route, route if labelled else None) for route in routes]

    def prepare(self, vocabulary: Vocabulary) -> Vocabulary:
        if not isinstance(vocabulary, Edges):
            raise TypeError(f"a planner on graphs needs Edges, not {type(vocabulary).__name__}")
        return vocabulary

    def suspects(self, vocabulary: Vocabulary, answer: Answer) -> IndexArray:
        assert isinstance(vocabulary, Edges)
        closed = np.flatnonzero(~vocabulary.distribution.centre)
        routed = isinstance(answer.output, tuple)
        return np.union1d(vocabulary.along(answer.output), closed) if routed else np.empty(0, np.intp)

    def leads(self, vocabulary: Vocabulary, answer: Answer, via: Any) -> Iterator[BoolArray]:
        """Graphs in which the only way is through `via`, and then one with a minimum cut closed."""
        import networkx as nx

        assert isinstance(vocabulary, Edges)
        if not isinstance(route := answer.output, tuple) or route[0] == route[-1]:
            return
        graph, source, goal = vocabulary.graph, route[0], route[-1]
        for stops in dict.fromkeys([via, via[::-1]] if via else []):
            with suppress(nx.NetworkXException):
                first = nx.shortest_path(nx.restricted_view(graph, stops[1:], ()), source, stops[0], "weight")
                rest = nx.restricted_view(graph, set(first) - {stops[-1]}, ())
                nodes = [*first, *nx.shortest_path(rest, stops[-1], goal, "weight")]
                yield np.isin(np.arange(len(vocabulary)), vocabulary.along(nodes))
        row = vocabulary.distribution.centre.copy()
        simple = (nx.DiGraph if graph.is_directed() else nx.Graph)(vocabulary.single(row))
        row[
            [index for edge in nx.minimum_edge_cut(simple, source, goal) for index in vocabulary.find(edge)]
        ] = False
        yield row


class GraphPlanner(GraphFunction):
    """`function` takes one graph and returns a list of nodes. No route is `None`, or `NetworkXNoPath`."""

    gives_labels = False

    def __call__(self, batch: Any) -> list[Any]:
        return [self._route(graph) for graph in batch]

    def read(self, outputs: Any, *, labelled: bool) -> list[Answer]:
        raise ValueError("the planner must return a list of the graph's nodes, or None")

    def _route(self, graph: Any) -> Any:
        import networkx as nx

        try:
            return None if (nodes := self.function(graph)) is None else list(nodes)
        except nx.NetworkXNoPath:
            return None


class ShortestPath(GraphPlanner):
    """networkx's shortest path, by the edges' attribute `weight`. An edge without one counts as 1."""

    deterministic = True

    def __init__(self, source: Any, target: Any, *, weight: str | None = "weight") -> None:
        import networkx as nx

        self._ends, self._weight = (source, target), weight
        super().__init__(partial(nx.shortest_path, source=source, target=target, weight=weight))

    def fingerprint(self) -> str:
        return repr((self._ends, self._weight))

    def prepare(self, vocabulary: Vocabulary) -> Vocabulary:
        _check_nodes(super().prepare(vocabulary), self._ends)
        return vocabulary


class GraphTarget(AboutRoute):
    def __init__(
        self, test: Callable[[Nodes], bool], when_false: str, when_true: str, via: Nodes = ()
    ) -> None:
        super().__init__(test, when_false, when_true)
        self.via, self._both_ways = via, False

    def holds(self, answer: Answer) -> bool:
        if not isinstance(route := answer.output, tuple | None):
            raise ValueError(f"this target is about a list of the graph's nodes, not {route!r:.60}")
        return route is not None and (self._test(route) or (self._both_ways and self._test(route[::-1])))

    def adapt(self, oracle: Oracle, vocabulary: Vocabulary) -> Oracle:
        if not (isinstance(oracle, GraphFunction) and isinstance(vocabulary, Edges)):
            raise TypeError(
                "this target is about a route on a graph; it needs Edges and a planner or function"
            )
        _check_nodes(vocabulary, self.via)
        if len(self.via) == 2:
            name, self._both_ways = (
                vocabulary.wording(vocabulary.find(self.via)[0]).name,
                not vocabulary.graph.is_directed(),
            )
            self._clauses = f"the route does not take {name}", f"the route takes {name}"
        return oracle


def uses_edge(u: Any, v: Any) -> Target:
    """The route goes along this edge: in an undirected graph, either way."""
    return GraphTarget(lambda route: (u, v) in itertools.pairwise(route), "", "", (u, v))


def visits(node: Any) -> Target:
    """The route has this node."""
    clauses = f"the route does not visit {node}", f"the route visits {node}"
    return GraphTarget(lambda route: node in route, *clauses, (node,))


def same_nodes(route: Nodes | None) -> Target:
    if route is None:
        return GraphTarget(bool, f"there is {NO_ROUTE}", "there is a route")
    return GraphTarget(route.__eq__, "the route changes", "the route stays the same")


def _is_route(output: Any, nodes: set[Any]) -> bool:
    with suppress(TypeError):  # what cannot be hashed is no node
        return isinstance(output, list | tuple) and all(
            node in nodes and not isinstance(node, float) for node in output
        )
    return False


def _check_nodes(vocabulary: Any, nodes: Nodes) -> None:
    for node in nodes:
        if node not in vocabulary.graph:
            raise ValueError(f"the graph has no node {node!r}")
