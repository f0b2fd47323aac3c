"""The user's own planner."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from activexai.logic.formula import BoolArray
from activexai.oracles.route import Route, RouteOracle, length
from activexai.vocab import Grid
from activexai.vocab.grid import Cell


class Planner(RouteOracle):
    """`function` takes one Boolean grid `(height, width)` and returns waypoints `(x, y)`, or `None`.

    Waypoints are joined by straight lines, so they may be corners only, and fractional.
    """

    def __init__(self, function: Callable[[BoolArray], Any]) -> None:
        self.function = function

    def plan(self, blocked: BoolArray) -> Route | None:
        found = self.function(blocked)
        if found is None:
            return None
        try:
            points = np.array(list(found), dtype=float)
        except (TypeError, ValueError):
            raise ValueError(f"the planner must return waypoints (x, y) or None, not {found!r:.60}") from None
        if not points.size:
            return None
        if points.ndim != 2 or points.shape[1] != 2:
            raise ValueError(f"the planner must return waypoints (x, y) or None, not shape {points.shape}")
        corners = np.floor(points + 0.5)
        if not ((corners >= 0) & (corners < blocked.shape[::-1])).all():
            raise ValueError(
                "the planner returned a waypoint that is NaN or outside the map; they are (x, y)"
            )
        if np.abs(np.diff(corners, axis=0)).max(initial=0) > 1:
            lines = (
                np.linspace(a, b, int(np.abs(b - a).max()) + 1)[1:] for a, b in itertools.pairwise(corners)
            )
            corners = np.floor(np.vstack([corners[:1], *lines]) + 0.5)
        return Route(corners.astype(np.int32), length(points))

    def layout(self, grid: Grid, route: Route | None) -> tuple[Cell, Cell, int] | None:
        if route is None:
            return (grid.fixed[0], grid.fixed[1], 4) if len(grid.fixed) >= 2 else None
        cells = list(route)
        return cells[0], cells[-1], 8 if np.diff(route.cells, axis=0).all(axis=1).any() else 4
