"""Which pixels belong to which variable."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from activexai.logic.formula import BoolArray, IndexArray

BACKGROUND = "background"
_COARSEST_BLOCKS = 64
_ROWS = {
    1: [""],
    2: ["top", "bottom"],
    3: ["top", "middle", "bottom"],
    4: ["top", "upper", "lower", "bottom"],
}
_COLUMNS = {
    1: [""],
    2: ["left", "right"],
    3: ["left", "centre", "right"],
    4: ["left", "centre-left", "centre-right", "right"],
}


@dataclass(frozen=True, eq=False)
class Layout:
    """Tiles in (time, row, column), and the tile position of each frame, pixel row and pixel column.

    With `segments`, an array `(T or 1, H, W)`, those numbers are the variables instead.
    """

    tiles: tuple[int, ...]
    places: tuple[IndexArray, IndexArray, IndexArray]
    segments: NDArray[np.unsignedinteger] | None = None
    #: For each segment, its name and its tile.
    parts: Sequence[tuple[str, int]] = ()

    @classmethod
    def even(cls, tiles: tuple[int, ...], periods: IndexArray, height: int, width: int) -> Layout:
        if tiles[1] > height or tiles[2] > width:
            raise ValueError(f"{tiles[1]}×{tiles[2]} tiles do not fit {(height, width)} pixels")
        return cls(
            tiles, (periods, np.arange(height) * tiles[1] // height, np.arange(width) * tiles[2] // width)
        )

    def __len__(self) -> int:
        return math.prod(self.tiles) if self.segments is None else len(self.parts)

    def cut_by(self, labels: NDArray[Any], names: Sequence[str]) -> Layout:
        """A variable for each label in each tile that has some of it."""
        count = math.prod(self.tiles)
        numbers = np.arange(len(names) * count, dtype=np.min_scalar_type(len(names) * count))
        codes = labels.astype(numbers.dtype) * count
        codes = codes + self.spread(numbers[None, :count])[0] if count > 1 else codes
        used = np.zeros(len(numbers), bool)
        for frame in codes:
            used[frame] = True
        renumbered = (np.cumsum(used) - used).astype(numbers.dtype)
        parts = [(names[code // count], code % count) for code in np.flatnonzero(used).tolist()]
        return Layout(self.tiles, self.places, np.stack([renumbered[frame] for frame in codes]), parts)

    def masked(self, masks: Mapping[str, ArrayLike]) -> Layout:
        """Named regions, and the rest as the background. Where they overlap, the earlier one has the pixel."""
        shape = tuple(map(len, self.places))
        labels = np.full((1, *shape[1:]), len(masks), np.min_scalar_type(len(masks)))
        if not masks or BACKGROUND in masks:
            raise ValueError(f"masks must name one region or more; {BACKGROUND!r} is whatever they leave")
        for number, (name, given) in reversed(list(enumerate(masks.items()))):
            if (mask := np.asarray(given)).shape not in (shape, shape[1:]):
                raise ValueError(f"the mask {name!r} has shape {mask.shape}, not {shape[1:]} or {shape}")
            inside = mask > (0.5 if mask.dtype.kind == "f" else 0)  # floats are a segmenter's probabilities
            if not inside.any():
                raise ValueError(f"the mask {name!r} is empty")
            labels = np.where(inside, labels.dtype.type(number), labels)
        return self.cut_by(labels, [*map(str, masks), BACKGROUND])

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """From a value for each variable, `(m, n)`, to one for each pixel, `(m, T or 1, H, W)`."""
        if self.segments is not None:
            return np.stack([values.take(frame, axis=1) for frame in self.segments], axis=1)
        pixels = values.reshape(len(values), *self.tiles)
        for axis in (3, 2, 1):
            pixels = pixels.take(self.places[axis - 1], axis=axis)
        return pixels

    def present(self) -> BoolArray:
        """The variables that have pixels. A period may hold no frame."""
        if self.segments is not None:
            return np.ones(len(self), bool)
        return np.isin(np.arange(self.tiles[0]), self.places[0]).repeat(self.tiles[1] * self.tiles[2])

    def region(self, rows: range, columns: range) -> str:
        """Where some tiles lie in a frame; empty for all of it."""
        (across, row), (down, column) = _as_share(rows, self.tiles[1]), _as_share(columns, self.tiles[2])
        if across in _ROWS and down in _COLUMNS:
            return f"{_ROWS[across][row]} {_COLUMNS[down][column]}".strip()
        return f"{_numbered('row', rows)} {_numbered('column', columns)}"


def nested_blocks(shape: Sequence[int]) -> list[IndexArray]:
    """For each level, coarsest first, the block of each element. The last level is the elements themselves."""
    levels: list[IndexArray] = []
    while not levels or levels[0].max() >= _COARSEST_BLOCKS:
        places = [np.arange(size) >> len(levels) for size in shape]
        blocks = np.ravel_multi_index(np.ix_(*places), [place[-1] + 1 for place in places])
        levels.insert(0, blocks.ravel())
    return levels


def _as_share(part: range, count: int) -> tuple[int, int]:
    """Into how many such parts the whole divides (0 if it does not), and which of them this is."""
    even = not count % len(part) and not part.start % len(part)
    return count // len(part) * even, part.start // len(part)


def _numbered(noun: str, part: range) -> str:
    return f"{noun} {part.stop}" if len(part) == 1 else f"{noun}s {part.start + 1}–{part.stop}"
