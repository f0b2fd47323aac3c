"""Maps with named obstacles of many cells."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from activexai.logic.formula import BoolArray, IndexArray, Wording
from activexai.logic.words import counted
from activexai.vocab.distribution import Distribution
from activexai.vocab.grid import Grid, as_cell
from activexai.vocab.scenes import MapScene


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
