"""Routes, and what all planners share."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from activexai.logic.formula import BoolArray, IndexArray
from activexai.oracles.base import Answer, Oracle
from activexai.vocab import Grid, Vocabulary
from activexai.vocab.grid import Cell


@dataclass(frozen=True, eq=False)
class Route:
    """Every cell `(x, y)` from start to goal as an array `(length, 2)`, and the Euclidean length."""

    cells: NDArray[np.int32]
    cost: float

    def __contains__(self, cell: Cell) -> bool:
        return bool(((self.cells[:, 0] == cell[0]) & (self.cells[:, 1] == cell[1])).any())

    def __iter__(self) -> Iterator[Cell]:
        return ((x, y) for x, y in self.cells.tolist())

    def __len__(self) -> int:
        return len(self.cells)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Route) and np.array_equal(self.cells, other.cells)

    def __hash__(self) -> int:
        return hash(self.cells.tobytes())

    def __str__(self) -> str:
        return f"a route of cost {self.cost:.4g}"


class RouteOracle(Oracle):
    """A planner: its output for each map is a `Route`, or `None` where there is none."""

    gives_labels = False

    @abstractmethod
    def plan(self, blocked: BoolArray) -> Route | None: ...

    @abstractmethod
    def layout(self, grid: Grid, route: Route | None) -> tuple[Cell, Cell, int] | None:
        """Its start, goal and number of moves, as far as they can be told."""

    def __call__(self, batch: NDArray[Any]) -> list[Route | None]:
        return [self.plan(blocked) for blocked in batch]

    def prepare(self, vocabulary: Vocabulary) -> Grid:
        if not isinstance(vocabulary, Grid):
            raise TypeError(f"a planner needs a Grid, not {type(vocabulary).__name__}")
        return vocabulary

    def suspects(self, vocabulary: Vocabulary, answer: Answer) -> IndexArray:
        assert isinstance(vocabulary, Grid)
        if answer.output is None or not vocabulary.by_cell:
            return super().suspects(vocabulary, answer)
        x, y = answer.output.cells.T.astype(np.intp)
        # A diagonal step also needs the two cells beside it.
        return np.unique(np.r_[y, y[1:], y[:-1]] * vocabulary.width + np.r_[x, x[:-1], x[1:]])

    def leads(self, vocabulary: Vocabulary, answer: Answer, via: Cell | None) -> Iterator[BoolArray]:
        from activexai.oracles.detours import Detours

        assert isinstance(vocabulary, Grid)
        if vocabulary.by_cell and (layout := self.layout(vocabulary, answer.output)):
            yield from Detours(vocabulary, *layout).maps(via)


def check_open(grid: Grid, cell: Cell, role: str) -> None:
    if grid.blocked.flat[grid.index(cell, role)]:
        raise ValueError(f"{role} {cell} is on a wall; cells are (x, y), counted from 0 at the top left")


def length(points: NDArray[Any]) -> float:
    return float(np.hypot(*np.diff(points, axis=0).T).sum())
