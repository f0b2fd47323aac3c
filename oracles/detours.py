"""Guesses at changes to a map that would move a planner's route.

Random changes almost never steer a route through a given cell. These open a corridor and close its
rivals instead. They are only guesses: the planner is asked about each, and needless changes are undone.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, dijkstra, maximum_flow

from activexai.logic.formula import BoolArray, IndexArray
from activexai.vocab.grid import Cell, Grid

# How many steps a corridor will walk to avoid opening one wall.
_WALL_COSTS = (1e6, 8.0, 2.0, 0.01)
_UNCUTTABLE = 2**20


class Detours:
    def __init__(self, grid: Grid, start: Cell, goal: Cell, moves: int) -> None:
        self._grid, self._moves = grid, moves
        self._start, self._goal = grid.index(start), grid.index(goal)
        self._blocked, self._free = grid.distribution.centre, grid.distribution.free
        y, x = np.divmod(np.arange(len(grid)), grid.width)
        steps = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]
        inside = [
            (x + dx >= 0) & (x + dx < grid.width) & (y + dy >= 0) & (y + dy < grid.height) for dx, dy in steps
        ]
        self._tails = np.concatenate([np.flatnonzero(cells) for cells in inside])
        dx, dy = np.repeat(steps, np.sum(inside, axis=1), axis=0).T
        self._heads = self._tails + dy * grid.width + dx
        self._diagonal = (dx != 0) & (dy != 0)
        self._corners = self._tails + dx, self._tails + dy * grid.width

    def maps(self, via: Cell | None) -> Iterator[BoolArray]:
        """Changed maps as bits: for `via`, those that may lead through it or round it."""
        if via is not None:
            yield from self._through(self._grid.index(via))
        elif (cut := self._cut(self._blocked, ~self._blocked, [self._start], [self._goal])) is not None:
            yield self._blocked | cut
        nowhere = np.zeros_like(self._blocked)
        for wall_cost in _WALL_COSTS:
            corridor = self._corridor(self._start, self._goal, wall_cost, self._moves, nowhere)
            if corridor is not None:
                yield self._opened(corridor)

    def _through(self, via: int) -> Iterator[BoolArray]:
        tried = set()
        for wall_cost in _WALL_COSTS:
            for moves in {self._moves, 4}:
                for first, second in ((self._start, self._goal), (self._goal, self._start)):
                    legs = self._legs(via, first, second, wall_cost, moves)
                    if legs is None or (key := frozenset(np.concatenate(legs).tolist())) in tried:
                        continue
                    tried.add(key)
                    yield from self._forcing(via, *legs)

    def _legs(
        self, via: int, first: int, second: int, wall_cost: float, moves: int
    ) -> tuple[IndexArray, IndexArray] | None:
        """Corridors from `via` to both ends that do not touch, so that walls can go between them."""
        avoided = np.zeros_like(self._blocked)
        avoided[second] = True
        leg = self._corridor(via, first, wall_cost, moves, avoided)
        if leg is None:
            return None
        avoided[:] = False
        avoided[self._heads[np.isin(self._tails, leg[1:]) & ~self._diagonal]] = True
        avoided[leg[1:]], avoided[via] = True, False
        other = self._corridor(via, second, wall_cost, moves, avoided)
        return None if other is None else (leg, other)

    def _forcing(self, via: int, leg: IndexArray, other: IndexArray) -> Iterator[BoolArray]:
        corridor = np.r_[leg[::-1], other[1:]]
        opened = self._opened(corridor)
        yield opened
        # Only cells on a route no longer than the corridor can be part of a rival.
        graph = self._graph(opened, np.inf, self._moves, np.zeros_like(opened))
        distances = dijkstra(graph, indices=[self._start, self._goal, via])
        rivals = distances[0] + distances[1] <= distances[2, [self._start, self._goal]].sum() + 1e-6
        rivals[via] = False
        for source, sink in ((leg[1:], other[1:]), (leg[-1:], other[-1:])):
            if (cut := self._cut(opened, rivals, source, sink)) is not None:
                yield opened | cut
        yield ~self._footprint(corridor) & (self._blocked | self._free)

    def _corridor(
        self, source: int, sink: int, wall_cost: float, moves: int, avoided: BoolArray
    ) -> IndexArray | None:
        graph = self._graph(self._blocked, wall_cost, moves, avoided)
        distances, previous = dijkstra(graph, indices=sink, return_predecessors=True)
        if np.isinf(distances[source]):
            return None
        cells = [source]
        while cells[-1] != sink:
            cells.append(previous[cells[-1]])
        return np.array(cells, np.intp)

    def _graph(self, blocked: BoolArray, wall_cost: float, moves: int, avoided: BoolArray) -> csr_array:
        toll = np.where(avoided | (blocked & ~self._free), np.inf, np.where(blocked, wall_cost, 0))
        diagonal = 2**0.5 + toll[self._corners[0]] + toll[self._corners[1]] if moves == 8 else np.inf
        costs = toll[self._heads] + np.where(self._diagonal, diagonal, 1)
        usable = np.isfinite(costs)
        return csr_array((costs[usable], (self._tails[usable], self._heads[usable])), shape=(len(toll),) * 2)

    def _footprint(self, corridor: IndexArray) -> BoolArray:
        """The corridor's cells, and those beside its diagonal steps."""
        cells = np.zeros((self._grid.height, self._grid.width), bool)
        y, x = np.divmod(corridor, self._grid.width)
        cells[y, x] = cells[y[1:], x[:-1]] = cells[y[:-1], x[1:]] = True
        return cells.ravel()

    def _opened(self, corridor: IndexArray) -> BoolArray:
        return self._blocked & ~(self._footprint(corridor) & self._free)

    def _cut(
        self,
        blocked: BoolArray,
        allowed: BoolArray,
        sources: IndexArray | list[int],
        sinks: IndexArray | list[int],
    ) -> BoolArray | None:
        """The fewest cells that part the sources from the sinks among the allowed ones, by maximum flow.

        Cell `i` is the edge from node `i` to node `n + i`. Diagonals cut no corners, so add no connection.
        """
        n = len(blocked)
        source, sink = 2 * n, 2 * n + 1
        usable = allowed & ~blocked
        capacity = np.where(self._free, 1, _UNCUTTABLE)
        capacity[sources] = capacity[sinks] = _UNCUTTABLE
        cells = np.flatnonzero(usable)
        steps = usable[self._tails] & usable[self._heads] & ~self._diagonal
        tails: NDArray[np.intp] = np.r_[
            cells, n + self._tails[steps], [source] * len(sources), n + np.array(sinks)
        ]
        heads: NDArray[np.intp] = np.r_[n + cells, self._heads[steps], sources, [sink] * len(sinks)]
        capacities = np.r_[capacity[cells], np.full(len(tails) - len(cells), _UNCUTTABLE)].astype(np.int32)
        graph = csr_array(
            (capacities, (tails.astype(np.int32), heads.astype(np.int32))), shape=(sink + 1,) * 2
        )
        flow = maximum_flow(graph, source, sink)
        if not 0 < flow.flow_value < _UNCUTTABLE:
            return None
        reached = np.zeros(sink + 1, bool)
        reached[breadth_first_order((graph - flow.flow) > 0, source, return_predecessors=False)] = True
        return reached[:n] & ~reached[n : 2 * n]
