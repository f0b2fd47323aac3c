"""A map or a graph as shapes for a page's SVG."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from activexai.report.stills import as_uri
from activexai.vocab.scenes import GraphScene, MapScene

_MIN_MAP_VIEW, _GRAPH_SIDE, NAMED_NODES, _EXACT_LAYOUT = 16, 40, 40, 300


@dataclass
class Sketch:
    """`view` is left, top, width and height. `parts` has, for each variable, its outline and whether it is on."""

    view: tuple[float, ...]
    places: Any = None
    parts: list[tuple[int, str, bool]] = field(default_factory=list)
    floor: tuple[str, int, int] | None = None
    roads: dict[str, str] = field(default_factory=dict)
    marks: list[tuple[str, float, float]] = field(default_factory=list)
    names: list[tuple[str, float, float]] = field(default_factory=list)

    @property
    def unit(self) -> float:
        return max(self.view[2:]) / 60

    def line(self, route: Any) -> str:
        points = route if self.places is None else self.places[route]
        return " ".join(f"{x:g},{y:g}" for x, y in points.tolist())


def sketch(scene: MapScene | GraphScene, variables: Sequence[int], routes: Sequence[Any] = ()) -> Sketch:
    return _of_map(scene, variables, routes) if isinstance(scene, MapScene) else _of_graph(scene, variables)


def map_cells(scene: MapScene, variables: Sequence[int]) -> list[Any]:
    """The cells `(x, y)` of each variable."""
    cells = (scene.regions[variable] if scene.regions else [variable] for variable in variables)
    return [np.column_stack(np.divmod(some, scene.blocked.shape[1]))[:, ::-1] for some in cells]


def map_view(scene: MapScene, cells: Sequence[Any], routes: Sequence[Any] = ()) -> tuple[float, ...]:
    """What matters, with some room round it."""
    every = (*cells, *routes, scene.route, scene.other_route, *scene.ends, scene.via)
    points = np.vstack([np.empty((0, 2)), *(part for part in every if part is not None)])
    size = np.array(scene.blocked.shape[::-1])
    low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else (0 * size, size)
    room = np.maximum((_MIN_MAP_VIEW - (high - low)) / 2, max(3, 0.12 * (high - low).max())).round()
    low, high = np.maximum(low - room, 0), np.minimum(high + room, size - 1)
    return (*(low - 0.5).tolist(), *(high - low + 1).tolist())


def node_places(scene: GraphScene) -> Any:
    if scene.places is not None:
        return scene.places
    import networkx as nx

    graph = nx.empty_graph(len(scene.nodes))
    graph.add_edges_from(scene.edges.tolist())
    small = len(graph) <= _EXACT_LAYOUT and nx.is_connected(graph)
    return np.array(
        list((nx.kamada_kawai_layout(graph) if small else nx.spring_layout(graph, seed=0)).values())
    )


def _of_map(scene: MapScene, variables: Sequence[int], routes: Sequence[Any]) -> Sketch:
    cells, (height, width) = map_cells(scene, variables), scene.blocked.shape
    floor = as_uri(np.where(scene.blocked, 85, 255).astype(np.uint8), exact=True)
    drawn = Sketch(map_view(scene, cells, routes), floor=(floor, width, height))
    side = max(1, 1.2 * drawn.unit)  # still visible on a large map
    for variable, some in zip(variables, cells, strict=True):
        outline = "".join(
            f"M{x - side / 2:g} {y - side / 2:g}h{side:g}v{side:g}h{-side:g}z" for x, y in some.tolist()
        )
        drawn.parts.append((variable, outline, bool(scene.blocked[some[:, 1], some[:, 0]].all())))
    drawn.marks = [(name, *cell) for name, cell in zip(("start", "goal"), scene.ends, strict=False)]
    drawn.marks += [("via", *scene.via)] if scene.via else []
    return drawn


def _of_graph(scene: GraphScene, variables: Sequence[int]) -> Sketch:
    places = node_places(scene) * [1, -1]
    places = ((places - places.min(axis=0)) * _GRAPH_SIDE / (np.ptp(places, axis=0).max() or 1)).round(3)
    drawn = Sketch((-3, -3, *(places.max(axis=0) + np.array([8, 6])).tolist()), places)
    roads = np.array([f"M{drawn.line(edge).replace(' ', 'L')}" for edge in scene.edges])
    drawn.roads = {"open": "".join(roads[scene.open]), "closed": "".join(roads[~scene.open])}
    drawn.parts = [(variable, roads[variable], bool(scene.open[variable])) for variable in variables]
    ends = () if scene.route is None else zip(("start", "goal"), scene.route[[0, -1]], strict=True)
    drawn.marks = [
        (name, places[node, 0], places[node, 1])
        for name, node in (*ends, *(("via", node) for node in scene.via))
    ]
    if len(places) <= NAMED_NODES:
        drawn.names = [(name, x, y) for name, (x, y) in zip(scene.nodes, places.tolist(), strict=True)]
    return drawn
