"""Videos cut into tiles in time and space, or into named regions, each shown or hidden."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from activexai.logic.formula import BoolArray, IndexArray
from activexai.logic.limits import FRAMES, VARIABLES
from activexai.logic.words import counted
from activexai.vocab.clips import FileClip, kept_frames, open_clip
from activexai.vocab.fills import Fill, as_rgb, filling, known_fill
from activexai.vocab.footage import Reel, Unread
from activexai.vocab.layouts import Layout
from activexai.vocab.masks import Mask, read_mask
from activexai.vocab.scenes import ClipScene
from activexai.vocab.tiles import Tiles

_FOOTAGE_RATE, _FOOTAGE_FRAMES = 12, 240


class VideoTiles(Tiles):
    """A variable says that a (time, row, column) tile is shown; indices are in C order.

    `video` is a path or an array `(T, H, W)` or `(T, H, W, 3)`. Hidden tiles show `fill`: one of
    `FILLS`, a number, or an array that broadcasts to the video. `frames` keeps only that many, evenly
    spaced in time. The model gets `(m, *video.shape)` in the video's dtype.

    With `masks`, each a file or an array `(H, W)` or `(T, H, W)`, the variables are those regions and the
    background, cut by `tiles` if that is given too. With `refine`, a why starts from coarse blocks of the tiles.
    """

    def __init__(
        self,
        video: str | os.PathLike[str] | ArrayLike,
        *,
        tiles: Sequence[int] | None = None,
        fill: Fill = "grey",
        frames: int | None = None,
        masks: Mapping[str, Mask] | None = None,
        refine: bool = False,
    ) -> None:
        self._clip = open_clip(video)
        tiles = tiles if tiles is not None else (2, 4, 4) if masks is None else (1, 1, 1)
        self.tiles = tuple(operator.index(count) for count in tiles)
        if len(self.tiles) != 3 or min(self.tiles) < 1:
            raise ValueError(f"tiles must be three counts (time, rows, columns) of 1 or more, not {tiles}")
        VARIABLES.check(math.prod(self.tiles), f"tiles={self.tiles}")
        FRAMES.check(self.tiles[0], f"tiles={self.tiles}")
        if refine and masks is not None:
            raise ValueError("refine splits tiles, not masks")
        self.fill, self.refine, self._masks = known_fill(fill), refine, masks
        self._indices = kept_frames(self._clip, frames)
        self.noun = "tile" if masks is None else "region"

    @property
    def video(self) -> NDArray[Any]:
        """The frames that the model gets, decoded on first use."""
        return self.pictures

    @cached_property
    def pictures(self) -> NDArray[Any]:
        return self._clip.frames(self._indices)

    @cached_property
    def layout(self) -> Layout:
        return self._laid_out(self.video.shape[1:3])

    def _laid_out(self, size: tuple[int, ...]) -> Layout:
        layout = Layout.even(self.tiles, self._periods, *size)
        if self._masks is None:
            return layout
        frames = self._indices, len(self._clip.starts)
        return layout.masked({name: read_mask(mask, *frames) for name, mask in self._masks.items()})

    def sampled(self, frames: int) -> VideoTiles:
        """These tiles for a model that takes so many frames."""
        return self._with(_indices=kept_frames(self._clip, frames))

    def scene(self, changed: BoolArray | None) -> ClipScene:
        scene, clip = super().scene(changed), self._clip
        spans = tuple(
            self._when(range(period, period + 1)).removeprefix(" in ") for period in range(self.tiles[0])
        )
        footage = self._footage if self._footage_length > len(scene.frames) else None
        seconds = clip.duration if isinstance(clip, FileClip) else None
        return replace(scene, spans=spans, seconds=seconds, footage=footage)

    @property
    def _footage_length(self) -> int:
        return min(len(self._clip.starts), _FOOTAGE_FRAMES, math.ceil(_FOOTAGE_RATE * self._clip.duration))

    @cached_property
    def _footage(self) -> Unread:
        """One for all the results about these tiles, so that a report reads it once."""
        whole = self._with(_indices=self._clip.quickest(kept_frames(self._clip, self._footage_length)))
        return Unread(partial(whole._reel, self.layout.parts, self.video.shape[1:3], self._stride))

    def _reel(self, parts: Sequence[tuple[str, int]], size: tuple[int, ...], stride: int) -> Reel:
        """These frames, with their regions numbered as in `parts`."""
        frames, segments = self._clip.frames(self._indices, stride), None
        layout = self._laid_out(size)
        if (owners := layout.segments) is not None:
            numbers = [parts.index(part) if part in parts else len(parts) for part in layout.parts]
            small = np.array(numbers, np.min_scalar_type(len(parts)))[owners[:, ::stride, ::stride]]
            segments = np.broadcast_to(small, frames.shape[:3])
        return Reel(list(as_rgb(frames, frames)), self._periods, segments)

    @property
    def _periods(self) -> IndexArray:
        # The nudge keeps a frame that starts exactly on a boundary from rounding into the earlier tile.
        return np.asarray(
            self._clip.starts[self._indices] * self.tiles[0] / self._clip.duration + 1e-9
        ).astype(np.intp)

    def _parts(self) -> str:
        return (
            f"{'×'.join(map(str, self.tiles))} tiles" if self._masks is None else counted(len(self), "region")
        )

    def _when(self, periods: range) -> str:
        length = self._clip.duration / self.tiles[0]
        return f" in {self._clip.span(periods.start * length, periods.stop * length)}"

    def _captions(self, frames: IndexArray) -> tuple[str, ...]:
        return tuple(self._clip.moment(time) for time in self._clip.starts[self._indices[frames]])

    @cached_property
    def _filling(self) -> NDArray[Any]:
        per_frame = np.ndim(self.fill) == self.video.ndim and np.shape(self.fill)[0] == len(self._clip.starts)
        return filling(self.video, np.asarray(self.fill)[self._indices] if per_frame else self.fill)
