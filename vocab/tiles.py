"""What images and videos share: parts that are each shown or hidden."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from activexai.logic.formula import BoolArray, IndexArray, Wording
from activexai.logic.words import counted, names
from activexai.vocab.base import Vocabulary, hiding_scope
from activexai.vocab.distribution import Distribution
from activexai.vocab.fills import PLAIN_FILLS, Fill, as_rgb, fill_name, filling, white_level
from activexai.vocab.layouts import BACKGROUND, Layout, nested_blocks
from activexai.vocab.scenes import ClipScene

_PICTURED_FRAMES, _PICTURED_PIXELS = 8, 480
_UNSEEN_LISTED, _SLABS_TRIED = 16, 64


class Tiles(Vocabulary):
    noun = "tile"
    separable = True
    fill: Fill
    refine: bool
    #: The tiles that the model's preprocessing was seen to discard.
    _discarded: tuple[int, ...] = ()

    @property
    @abstractmethod
    def pictures(self) -> NDArray[Any]:
        """The instance, as `(T, H, W)` or `(T, H, W, C)`."""

    @property
    @abstractmethod
    def layout(self) -> Layout: ...

    @abstractmethod
    def _parts(self) -> str:
        """All the variables, in a few words."""

    def _when(self, periods: range) -> str:
        return ""

    def _captions(self, frames: IndexArray) -> tuple[str, ...]:
        return ("",)

    @cached_property
    def distribution(self) -> Distribution:  # type: ignore[override]
        return Distribution.of_tiles(self.layout.present())

    def inputs(self, bits: BoolArray) -> NDArray[Any]:
        batch = np.repeat(np.ascontiguousarray(self.pictures)[None], len(bits), axis=0)
        np.copyto(_whole_pixels(batch), _whole_pixels(self._filling[None]), where=self.layout.spread(~bits))
        return batch

    def wording(self, index: int) -> Wording:
        return self.block_wording(np.array([index]))

    def block_wording(self, members: IndexArray) -> Wording:
        layout = self.layout
        name, tiles = ("", members) if layout.segments is None else layout.parts[members[0]]
        periods, rows, columns = (
            range(np.min(place), np.max(place) + 1) for place in np.unravel_index(tiles, layout.tiles)
        )
        region = layout.region(rows, columns)
        subject = f"{name} ({region})" if name and region else name or region or "whole frame"
        return Wording(
            subject, ("hidden", "shown"), "" if name and layout.tiles[0] == 1 else self._when(periods)
        )

    @property
    def background(self) -> BoolArray:
        """The variables that masks leave over."""
        return np.array([name == BACKGROUND for name, _ in self.layout.parts], bool)

    def levels(self) -> list[IndexArray]:
        return nested_blocks(self.layout.tiles) if self.refine else []

    def scope(self, *, drawn: bool) -> str:
        return hiding_scope(f"{self._parts()} with {fill_name(self.fill)}", drawn=drawn)

    def scene(self, changed: BoolArray | None) -> ClipScene:
        layout, total = self.layout, len(self.pictures)
        count = min(total, max(_PICTURED_FRAMES, layout.tiles[0]))
        shown, stride = ((np.arange(count) + 0.5) * total / count).astype(int), self._stride

        def small(pictures: NDArray[Any]) -> NDArray[np.uint8]:
            return as_rgb(pictures[shown, ::stride, ::stride], self.pictures)

        (periods, rows, columns), segments = layout.places, layout.segments
        original, blank = small(self.pictures), small(self._filling)
        return ClipScene(
            original if changed is None else small(Tiles.inputs(self, changed[None])[0]),
            self._captions(shown),
            layout.tiles,
            periods[shown],
            rows[::stride],
            columns[::stride],
            None if segments is None else segments[shown % len(segments), ::stride, ::stride],
            unchanged=None if changed is None else original,
            blank=blank[:1].copy() if (blank == blank[0]).all() else blank,
        )

    @property
    def _stride(self) -> int:
        return int(-(-max(self.pictures.shape[1:3]) // _PICTURED_PIXELS))

    def noting_unseen(self, preprocess: Callable[[NDArray[Any]], Any]) -> Self:
        """The same, knowing which tiles `preprocess` discards from the pictures.

        That is found by experiment, so it is only reported: no answer relies on it.
        """
        pictures, layout = self.pictures, self.layout
        original, seen = preprocess(pictures.copy()), np.ones(layout.tiles, bool)
        scrambled = (
            np.random.default_rng(0).integers(2, size=pictures.shape, dtype=np.uint8).astype(pictures.dtype)
        )
        scrambled *= pictures.dtype.type(white_level(pictures))
        # Crops and sampling discard whole slabs, so each slab is tried rather than each tile.
        for axis, count in enumerate(layout.tiles):
            for place in range(count if 1 < count <= _SLABS_TRIED else 0):
                trial, slab = pictures.copy(), (*[slice(None)] * axis, layout.places[axis] == place)
                trial[slab] = scrambled[slab]
                if np.array_equal(preprocess(trial), original):
                    seen[(*slab[:-1], place)] = False
        return self._with(_discarded=tuple(np.flatnonzero(~seen).tolist()), pictures=pictures, layout=layout)

    @property
    def never_seen(self) -> tuple[int, ...]:
        """The variables that hold no kept frame, or that the model's preprocessing discards."""
        tiles = [tile for _, tile in self.layout.parts] or range(len(self))
        return tuple(np.flatnonzero(~self.distribution.free | np.isin(tiles, self._discarded)).tolist())

    def remarks(self) -> list[str]:
        if not (unseen := self.never_seen):
            return []
        listed = (
            f": {names([self.wording(index) for index in unseen])}" if len(unseen) <= _UNSEEN_LISTED else ""
        )
        return [f"The model never sees {counted(len(unseen), self.noun)}, cropped or sampled away{listed}."]

    def alternatives(self) -> Iterator[Vocabulary]:
        for fill in PLAIN_FILLS:
            if not np.array_equal((other := self._refilled(fill))._filling[0], self._filling[0]):
                yield other

    def _refilled(self, fill: Fill) -> Tiles:
        return self._with(fill=fill, pictures=self.pictures, layout=self.layout)

    @cached_property
    def _filling(self) -> NDArray[Any]:
        return filling(self.pictures, self.fill)


def _whole_pixels(batch: NDArray[Any]) -> NDArray[Any]:
    """Each pixel's channels as one element, which makes a masked copy several times faster."""
    return batch if batch.ndim == 4 else batch.view(f"V{batch.shape[4] * batch.itemsize}")[..., 0]
