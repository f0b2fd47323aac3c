"""A* on a grid."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from activexai.logic.formula import BoolArray, Floats
from activexai.oracles.route import Route, RouteOracle, check_open, length
from activexai.vocab import Grid, Vocabulary
from activexai.vocab.grid import Cell, as_cell


class AStar(RouteOracle):
    """Shortest routes with 4 or 8 moves. A diagonal costs √2 and may not cut a corner, as in Moving AI."""

    deterministic = True

    def __init__(self, start: Sequence[int], goal: Sequence[int], *, moves: int = 8) -> None:
        if moves not in (4, 8):
            raise ValueError(f"moves must be 4 or 8, not {moves}")
        self.start, self.goal, self.moves = as_cell(start, "the start"), as_cell(goal, "the goal"), moves
        self._toll_cell, self._toll = self.start, 0

    def fingerprint(self) -> str:
        return repr(vars(self))

    def leaning(self, cell: Cell, *, towards: bool) -> AStar:
        """The same planner, breaking ties towards a cell or away from it.

        Its route then has the cell exactly when some shortest route does, or when every one does.
        """
        other = copy.copy(self)
        if cell != self.start:
            other._toll_cell, other._toll = cell, -1 if towards else 1
        return other

    def prepare(self, vocabulary: Vocabulary) -> Grid:
        grid = super().prepare(vocabulary)
        check_open(grid, self.start, "the start")
        check_open(grid, self.goal, "the goal")
        return grid

    def layout(self, grid: Grid, route: Route | None) -> tuple[Cell, Cell, int]:
        return self.start, self.goal, self.moves

    def plan(self, blocked: BoolArray) -> Route | None:
        from activexai.oracles._search import search

        height, width = blocked.shape
        places = (self.start, self.goal, self._toll_cell)
        if not all(0 <= x < width and 0 <= y < height for x, y in places):  # the search checks no index
            raise ValueError(f"the start or goal is outside the {width}×{height} map")
        start, goal, toll_cell = (y * width + x for x, y in places)
        if blocked.flat[start] or blocked.flat[goal]:
            return None
        found, _, _ = search(
            np.ascontiguousarray(blocked, bool), start, goal, self.moves, toll_cell, self._toll
        )
        if not len(found):
            return None
        cells = np.stack([found % width, found // width], axis=1)
        return Route(cells, length(cells))

    def least_cost(self, x: Any, y: Any) -> Any:
        """The cost to the goal on an empty map."""
        dx, dy = np.abs(x - self.goal[0]), np.abs(y - self.goal[1])
        return dx + dy - (2 - 2**0.5) * np.minimum(dx, dy) * (self.moves == 8)

    def shortcuts(self, blocked: BoolArray, cost: float, openings: int) -> BoolArray:
        """Walls that include the first one opened by every route that opens up to so many and costs no more."""
        rest = (
            self._beside(blocked, self.goal)
            if openings == 1
            else self.least_cost(*np.indices(blocked.shape)[::-1]) - 2
        )
        total = self._beside(blocked, self.start) + rest
        return blocked & np.isfinite(total) & (total <= cost + 1e-6)

    def _beside(self, blocked: BoolArray, source: Cell) -> Floats:
        """For each cell, the least cost from the source to any of the eight around it."""
        from activexai.oracles._search import STRAIGHT, search

        height, width = blocked.shape
        _, cost, reached = search(
            np.ascontiguousarray(blocked), source[1] * width + source[0], -1, self.moves, 0, 0
        )
        padded = np.full((height + 2, width + 2), np.inf)
        padded[1:-1, 1:-1] = np.where(reached, cost / STRAIGHT, np.inf).reshape(height, width)
        rows = np.minimum(np.minimum(padded[:-2], padded[1:-1]), padded[2:])
        return np.minimum(np.minimum(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])
