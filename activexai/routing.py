"""What a result says and shows of a planner's routes, on a map or on a graph."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from activexai.logic.formula import BoolArray, Formula, Literal
from activexai.oracles.probe import Probe
from activexai.oracles.route import Route, RouteOracle
from activexai.vocab import Edges, Grid
from activexai.vocab.scenes import GraphScene, MapScene, Scene

_STOPS_LISTED = 16


def route_in_words(route: Route | tuple[Any, ...]) -> str:
    """A map's route by its turns, and a graph's by its nodes."""
    stops = [str(stop) for stop in route]
    if isinstance(route, Route):
        turning = np.flatnonzero(np.diff(route.cells, 2, axis=0).any(axis=1)) + 1
        stops = [stops[place] for place in sorted({0, *turning.tolist(), len(stops) - 1})]
    if len(stops) > _STOPS_LISTED:
        stops = [*stops[: _STOPS_LISTED // 2], "…", *stops[-_STOPS_LISTED // 2 :]]
    return " → ".join(stops)


def smallest_reroute(probe: Probe, formula: Formula, witnesses: Mapping[int, Any]) -> BoolArray | None:
    """One change, among the formula's variables, that alters the outcome and leaves a route."""
    if not isinstance(probe.caller.vocabulary, Grid | Edges):
        return None
    centre = probe.distribution.centre
    rows = [
        pair[not probe.holds(centre)] for variable, pair in witnesses.items() if variable in formula.variables
    ]
    rows = [row for row in rows if isinstance(probe.answer(row).output, Route | tuple)]
    return min(rows, key=lambda row: (row != centre).sum(), default=None)


def with_routes(scene: Scene, probe: Probe, rerouted: BoolArray | None) -> Scene:
    oracle, vocabulary, centre = probe.caller.oracle, probe.caller.vocabulary, probe.distribution.centre
    if not isinstance(scene, MapScene | GraphScene):
        return scene
    route, other = (None if row is None else probe.answer(row).output for row in (centre, rerouted))
    changes = [] if rerouted is None else np.flatnonzero(rerouted != centre).tolist()
    caption = "route after the change"
    if len(changes) == 1:
        caption = f"route if {Literal(changes[0], not centre[changes[0]], vocabulary.wording(changes[0]))}"
    if isinstance(scene, GraphScene):
        assert isinstance(vocabulary, Edges)
        route, other, via = (
            vocabulary.numbered(nodes) if isinstance(nodes, tuple) else None
            for nodes in (route, other, probe.target.via or ())
        )
        return replace(scene, route=route, other_route=other, other_caption=caption, via=tuple(via.tolist()))  # type: ignore[union-attr]
    if not (isinstance(oracle, RouteOracle) and isinstance(vocabulary, Grid)):
        return scene
    layout = oracle.layout(vocabulary, route)
    return replace(
        scene,
        route=route and route.cells,
        other_route=other and other.cells,
        other_caption=caption if other else "",
        ends=layout[:2] if layout else (*route,)[:1] if route else (),
        via=probe.target.via,
    )
