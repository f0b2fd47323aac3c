"""A* on a grid."""

from __future__ import annotations

import copy
from collections.abc import Sequence

import numpy as np

from activexai.logic.formula import BoolArray
from activexai.oracles.route import Route, RouteOracle, check_open, length
from activexai.vocab import Grid, Vocabulary
from activexai.vocab.grid import Cell, as_cell


class AStar(RouteOracle):
    """Shortest routes with 4 or 8 moves. A diagonal costs √2 and may not cut a corner, as in Moving AI."""

    def __init__(self, start: Sequence[int], goal: Sequence[int], *, moves: int = 8) -> None:
        if moves not in (4, 8):
            raise ValueError(f"moves must be 4 or 8, not {moves}")
        self.start, self.goal, self.moves = as_cell(start, "the start"), as_cell(goal, "the goal"), moves
        self._toll_cell, self._toll = self.start, 0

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
        found = search(np.ascontiguousarray(blocked, bool), start, goal, self.moves, toll_cell, self._toll)
        if not len(found):
            return None
        cells = np.stack([found % width, found // width], axis=1)
        return Route(cells, length(cells))
