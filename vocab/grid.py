"""Occupancy grids, and the Moving AI map format."""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from activexai.logic.formula import BoolArray, IndexArray, Wording
from activexai.logic.limits import CELLS
from activexai.text_files import read_text
from activexai.vocab.base import Vocabulary
from activexai.vocab.distribution import Distribution
from activexai.vocab.layouts import nested_blocks
from activexai.vocab.scenes import MapScene

Cell = tuple[int, int]

_FREE, _BLOCKED = ".GS", "@OTW"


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
    #: Whether the variables are the cells.
    by_cell = True

    def __new__(cls, *_: Any, regions: Any = None, **__: Any) -> Grid:
        from activexai.vocab.regions import Regions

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


def parse_map(text: str) -> BoolArray:
    """The blocked cells of a map in Moving AI's format."""
    header, *body = re.split(r"(?<![^\r\n])[ \t]*MAP[ \t]*(?![^\r\n])", text.upper(), maxsplit=1)
    lines = (line.split() for line in header.splitlines())
    sizes = {words[0]: words[1] for words in lines if len(words) == 2 and words[1].isdecimal()}
    if not body or not {"HEIGHT", "WIDTH"} <= set(sizes):
        raise ValueError("not a Moving AI map: it needs the lines 'height H', 'width W' and 'map'")
    height, width = int(sizes["HEIGHT"]), int(sizes["WIDTH"])
    CELLS.check(height * width, "the map")
    rows = body[0].split()
    if len(rows) != height:
        raise ValueError(f"the header says height {height}, but there are {len(rows)} rows")
    for y, row in enumerate(rows):
        if len(row) != width:
            raise ValueError(f"the header says width {width}, but row y={y} has {len(row)} cells")
        if unknown := set(row) - set(_FREE + _BLOCKED):
            raise ValueError(f"row y={y} has the unknown terrain {min(unknown)!r}")
    codes = np.frombuffer("".join(rows).encode(), np.uint8).reshape(height, width)
    return np.isin(codes, list(_BLOCKED.encode()))
