"""Occupancy grids, by the cell or by named regions."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from activexai.logic.formula import BoolArray, IndexArray, Wording
from activexai.logic.limits import CELLS
from activexai.logic.words import counted
from activexai.text_files import read_text
from activexai.vocab.base import Vocabulary
from activexai.vocab.distribution import Distribution
from activexai.vocab.layouts import nested_blocks
from activexai.vocab.map_files import parse_map
from activexai.vocab.scenes import MapScene

Cell = tuple[int, int]


def as_cell(cell: Sequence[int], role: str) -> Cell:
    try:
        x, y = cell
        return operator.index(x), operator.index(y)
    except (TypeError, ValueError):
        raise ValueError(f"{role} must be two whole numbers (x, y), not {cell!r}") from None


class Grid(Vocabulary):
    """A variable says that cell `(x, y)` is blocked; its index is `y * width + x`.

    Each cell outside `fixed` differs from the map with chance `flip`; by default two cells change in
    a typical draw. The model gets a Boolean array `(m, height, width)`.

    `regions` maps names to cells, or to Boolean masks. The variables are then those regions. With `refine`,
    the cells that matter are sought by splitting coarse blocks.
    """

    noun = "cell"
    separable = True
    #: Whether the variables are the cells.
    by_cell = True

    def __new__(cls, *_: Any, regions: Any = None, **__: Any) -> Grid:
        return super().__new__(cls if regions is None else Regions)

    def __init__(
        self,
        blocked: ArrayLike,
        *,
        fixed: Iterable[Sequence[int]] = (),
        flip: float | None = None,
        regions: Mapping[str, Any] | None = None,
        refine: bool = False,
    ) -> None:
        if isinstance(blocked, str | os.PathLike):
            raise ValueError("a map is an array; read a file with Grid.read(path)")
        cells = np.asarray(blocked)
        CELLS.check(cells.size, "the map")
        if cells.ndim != 2 or not cells.size or not np.isin(cells, (0, 1)).all():
            raise ValueError("a map must be a 2-D array of True (blocked) and False (free)")
        self.blocked: BoolArray = cells.astype(bool)
        self.height, self.width = cells.shape
        self.fixed = [as_cell(cell, "a fixed cell") for cell in fixed]
        free = np.ones(cells.size, bool)
        free[[self.index(cell) for cell in self.fixed]] = False
        self.distribution = Distribution.near(self.blocked.ravel(), free, flip)
        self.flip, self.refine = float(self.distribution.rates[0]), refine

    @classmethod
    def read(cls, path: str | os.PathLike[str], **options: Any) -> Grid:
        """Read a Moving AI `.map` file. The options are the constructor's."""
        text = read_text(path, errors="replace")
        try:
            return cls(parse_map(text), **options)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    def index(self, cell: Cell, role: str = "cell") -> int:
        x, y = cell
        if not (0 <= x < self.width and 0 <= y < self.height):
            raise ValueError(
                f"{role} {cell} is outside the map, which is {self.width} wide and {self.height} high"
            )
        return y * self.width + x

    def cell(self, index: int) -> Cell:
        y, x = divmod(int(index), self.width)
        return x, y

    def neighbours(self, index: int) -> IndexArray:
        x, y = self.cell(index)
        around = ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1))
        return np.array(
            [self.index(c) for c in around if 0 <= c[0] < self.width and 0 <= c[1] < self.height], np.intp
        )

    def inputs(self, bits: BoolArray) -> BoolArray:
        return bits.reshape(len(bits), self.height, self.width).copy()

    def wording(self, index: int) -> Wording:
        return Wording(str(self.cell(index)), ("free", "blocked"), place=self.cell(index))

    def scope(self, *, drawn: bool) -> str:
        if not drawn:
            return f"every {self.width}×{self.height} map with the same {len(self.fixed)} fixed cells"
        return f"maps where each cell {self.distribution.flipping()}"

    def levels(self) -> list[IndexArray]:
        return self._levels if self.refine else []

    @cached_property
    def _levels(self) -> list[IndexArray]:
        return nested_blocks(self.blocked.shape)

    def scene(self, changed: BoolArray | None) -> MapScene:
        return MapScene(self.blocked)


class Regions(Grid):
    """What `Grid(blocked, regions=...)` gives: a variable says that a region is blocked, and all else stays."""

    noun = "region"
    separable = False
    by_cell = False

    def __init__(
        self,
        blocked: ArrayLike,
        *,
        regions: Mapping[str, Any],
        fixed: Iterable[Sequence[int]] = (),
        flip: float | None = None,
        refine: bool = False,
    ) -> None:
        super().__init__(blocked, fixed=fixed, flip=0.5 if flip is None else flip)
        if refine or not regions:
            raise ValueError("regions must name one region or more, and cannot be refined")
        self._names = list(map(str, regions))
        self._cells = [self._cells_of(name, region) for name, region in regions.items()]
        centre = np.array([self.blocked.flat[cells].all() for cells in self._cells])
        self._floor = self.blocked.ravel().copy()
        self._floor[np.concatenate(self._cells)] = False
        # Where a free region overlaps a blocked one, the cells they share are the blocked one's doing.
        if len(odd := np.flatnonzero(self.inputs(centre[None])[0] != self.blocked)):
            name = next(name for name, cells in zip(self._names, self._cells, strict=True) if odd[0] in cells)
            raise ValueError(
                f"the region {name!r} is partly blocked, at {self.cell(odd[0])}; leave that cell out"
            )
        self.distribution = Distribution.near(centre, np.ones(len(centre), bool), self.flip)

    def inputs(self, bits: BoolArray) -> BoolArray:
        maps = np.repeat(self._floor[None], len(bits), axis=0)
        for present, cells in zip(bits.T, self._cells, strict=True):
            maps[np.ix_(present, cells)] = True
        return maps.reshape(len(bits), self.height, self.width)

    def neighbours(self, index: int) -> IndexArray:
        return np.empty(0, np.intp)

    def wording(self, index: int) -> Wording:
        return Wording(self._names[index], ("free", "blocked"))

    def scope(self, *, drawn: bool) -> str:
        if drawn:
            return f"maps where each region {self.distribution.flipping()}"
        return f"this map, with every way to block {counted(len(self), 'region')}"

    def scene(self, changed: BoolArray | None) -> MapScene:
        return MapScene(self.blocked, regions=tuple(self._cells))

    def _cells_of(self, name: str, region: Any) -> IndexArray:
        if isinstance(region, np.ndarray) and region.dtype == bool:
            if region.shape != self.blocked.shape:
                raise ValueError(f"the region {name!r} has shape {region.shape}, not {self.blocked.shape}")
            cells = np.flatnonzero(region)
        else:
            role = f"a cell of {name!r}"
            cells = np.array([self.index(as_cell(cell, role), role) for cell in region], np.intp)
        if not len(cells) or np.isin([self.index(cell) for cell in self.fixed], cells).any():
            raise ValueError(f"the region {name!r} is empty, or holds a fixed cell")
        return cells
