"""Videos cut into tiles in time and space, each shown or hidden."""

from __future__ import annotations

import copy
import operator
import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from activexai.logic.formula import BoolArray, IndexArray, Wording
from activexai.logic.words import counted, listing, names
from activexai.report.scenes import ClipScene
from activexai.vocab.base import Vocabulary
from activexai.vocab.clips import ArrayClip, FileClip
from activexai.vocab.distribution import Distribution

FILLS = ("grey", "blur", "frozen", "black", "white")
_BRIGHTNESS = {"grey": 0.5, "black": 0.0, "white": 1.0}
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
_UNSEEN_LISTED = 16
_PICTURED_FRAMES, _PICTURED_PIXELS = 8, 480


class VideoTiles(Vocabulary):
    """A variable says that a (time, row, column) tile is shown; indices are in C order.

    `video` is a path or an array `(T, H, W)` or `(T, H, W, 3)`. Hidden tiles show `fill`: one of
    `FILLS`, a number, or an array that broadcasts to the video. `frames` keeps only that many, evenly
    spaced in time. The model gets `(m, *video.shape)` in the video's dtype.
    """

    noun = "tile"

    def __init__(
        self,
        video: str | os.PathLike[str] | ArrayLike,
        *,
        tiles: Sequence[int] = (2, 4, 4),
        fill: str | ArrayLike = "grey",
        frames: int | None = None,
    ) -> None:
        self._clip = FileClip(video) if isinstance(video, str | os.PathLike) else ArrayClip(video)
        self.tiles = tuple(operator.index(count) for count in tiles)
        if len(self.tiles) != 3 or min(self.tiles) < 1:
            raise ValueError(f"tiles must be three counts (time, rows, columns) of 1 or more, not {tiles}")
        if isinstance(fill, str):
            fill = fill.lower().replace("gray", "grey")
            if fill not in FILLS:
                raise ValueError(f"unknown fill {fill!r}; use {listing(FILLS, 'or')}, a number or an array")
        if frames is not None and operator.index(frames) < 1:
            raise ValueError(f"frames must be 1 or more, not {frames}")
        self.fill, self._frames = fill, frames
        self._seen = np.ones(self.tiles, bool)

    @cached_property
    def video(self) -> NDArray[Any]:
        """The frames that the model gets, decoded on first use."""
        video = self._clip.frames(self._indices)
        if self.tiles[1] > video.shape[1] or self.tiles[2] > video.shape[2]:
            raise ValueError(
                f"{self.tiles[1]}×{self.tiles[2]} tiles do not fit frames of {video.shape[1:3]} pixels"
            )
        return video

    @cached_property
    def distribution(self) -> Distribution:  # type: ignore[override]
        has_frames = np.isin(np.arange(self.tiles[0]), self._periods)
        return Distribution.of_tiles(has_frames.repeat(self.tiles[1] * self.tiles[2]))

    def seen_through(self, frames: int, preprocess: Callable[[NDArray[Any]], Any]) -> VideoTiles:
        """These tiles for a model that takes `frames` frames, noting those that `preprocess` discards.

        That is found by experiment, so it is only reported: no answer relies on it.
        """
        sampled = self._with(_frames=frames)
        video = sampled.video
        original = np.asarray(preprocess(video.copy()))
        scrambled = (np.random.default_rng(0).integers(2, size=video.shape) * sampled._white).astype(
            video.dtype
        )
        # Crops and sampling discard whole slabs, so each slab is tried rather than each tile.
        seen = np.ones(self.tiles, bool)
        for axis, places in enumerate(sampled._places):
            for place in range(self.tiles[axis]):
                trial, slab = video.copy(), (*[slice(None)] * axis, places == place)
                trial[slab] = scrambled[slab]
                if np.array_equal(np.asarray(preprocess(trial)), original):
                    seen[(*slab[:-1], place)] = False
        return sampled._with(_seen=seen, video=video)

    def inputs(self, bits: BoolArray) -> NDArray[Any]:
        batch = np.repeat(self.video[None], len(bits), axis=0)
        for hidden, box in zip(~bits.T, self._boxes, strict=True):
            batch[(hidden, *box)] = self._filling[box]
        return batch

    def wording(self, index: int) -> Wording:
        period, row, column = (int(place) for place in np.unravel_index(index, self.tiles))
        periods, rows, columns = self.tiles
        if rows in _ROWS and columns in _COLUMNS:
            region = f"{_ROWS[rows][row]} {_COLUMNS[columns][column]}".strip() or "whole frame"
        else:
            region = f"row {row + 1} column {column + 1}"
        length = self._clip.duration / periods
        span = self._clip.span(period * length, (period + 1) * length)
        return Wording(region, ("hidden", "shown"), f" in {span}")

    def scope(self, *, drawn: bool) -> str:
        if isinstance(self.fill, str):
            fill = f"{self.fill} fill"
        else:
            fill = "the given fill" if np.ndim(self.fill) else f"fill {np.asarray(self.fill).item()}"
        tiles = f"{'×'.join(map(str, self.tiles))} tiles with {fill}"
        return f"{tiles}, kept at a rate drawn from 0 to 1" if drawn else f"every way to hide {tiles}"

    def scene(self, changed: BoolArray | None) -> ClipScene:
        video = self.video if changed is None else self.inputs(changed[None])[0]
        count = min(len(video), max(_PICTURED_FRAMES, self.tiles[0]))
        shown = ((np.arange(count) + 0.5) * len(video) / count).astype(int)
        stride = -(-max(video.shape[1:3]) // _PICTURED_PIXELS)
        frames = video[shown, ::stride, ::stride].astype(float)
        frames = frames.reshape(*frames.shape[:3], -1)
        black = min(0.0, float(self.video.min()))
        colours = frames[..., :3] if frames.shape[3] >= 3 else frames[..., :1].repeat(3, axis=3)
        pictures = (255 * np.clip((colours - black) / (self._white - black), 0, 1)).round().astype(np.uint8)
        periods, rows, columns = self._places
        captions = tuple(self._clip.moment(time) for time in self._times[shown])
        return ClipScene(pictures, captions, self.tiles, periods[shown], rows[::stride], columns[::stride])

    def alternatives(self) -> Iterator[Vocabulary]:
        for fill in _BRIGHTNESS:
            if not (isinstance(self.fill, str) and self.fill == fill):
                yield self._with(fill=fill, video=self.video)

    def remarks(self) -> list[str]:
        if not (unseen := self.never_seen):
            return []
        count = counted(len(unseen), "tile")
        listed = (
            f": {names([self.wording(index) for index in unseen])}" if len(unseen) <= _UNSEEN_LISTED else ""
        )
        return [f"The model never sees {count}, cropped or sampled away{listed}."]

    @property
    def never_seen(self) -> tuple[int, ...]:
        """The tiles that hold no kept frame, or that the model's preprocessing discards."""
        return tuple(np.flatnonzero(~(self.distribution.free & self._seen.ravel())).tolist())

    def _with(self, **changes: Any) -> VideoTiles:
        other = copy.copy(self)
        settings = ("_clip", "tiles", "fill", "_frames", "_seen")
        other.__dict__ = {name: self.__dict__[name] for name in settings} | changes
        return other

    @cached_property
    def _indices(self) -> IndexArray:
        """The frames kept: all, or the one on show in the middle of each equal part of the time."""
        if self._frames is None:
            return np.arange(len(self._clip.starts))
        middles = (np.arange(self._frames) + 0.5) * self._clip.duration / self._frames
        return np.searchsorted(self._clip.starts, middles, side="right") - 1

    @property
    def _times(self) -> NDArray[np.floating]:
        return self._clip.starts[self._indices]

    @cached_property
    def _periods(self) -> IndexArray:
        # The nudge keeps a frame that starts exactly on a boundary from rounding into the earlier tile.
        return (self._times * self.tiles[0] / self._clip.duration + 1e-9).astype(np.intp)

    @cached_property
    def _places(self) -> tuple[IndexArray, IndexArray, IndexArray]:
        """The tile position of each frame, pixel row and pixel column."""
        height, width = self.video.shape[1:3]
        rows, columns = np.arange(height) * self.tiles[1] // height, np.arange(width) * self.tiles[2] // width
        return self._periods, rows, columns

    @cached_property
    def _boxes(self) -> list[tuple[slice, ...]]:
        edges = [
            np.searchsorted(places, range(count + 1))
            for places, count in zip(self._places, self.tiles, strict=True)
        ]
        return [
            tuple(slice(edge[place], edge[place + 1]) for edge, place in zip(edges, tile, strict=True))
            for tile in np.ndindex(self.tiles)
        ]

    @cached_property
    def _white(self) -> float:
        """Full brightness: the smallest usual range that holds the video's values."""
        if self.video.dtype.kind == "u" and self.video.itemsize <= 2:
            return float(np.iinfo(self.video.dtype).max)
        brightest = float(self.video.max())
        return 1.0 if brightest <= 1 else 255.0 if 16 < brightest <= 255 else brightest

    @cached_property
    def _filling(self) -> NDArray[Any]:
        video = self.video
        if isinstance(self.fill, str):
            values = self._named_fill(self.fill)
        else:
            values = np.asarray(self.fill)
            if values.ndim == video.ndim and len(values) == len(self._clip.starts):
                values = values[self._indices]
        if video.dtype.kind != "f":
            values = values.round() if values.dtype.kind == "f" else values
            if (values != values.astype(video.dtype)).any():
                raise ValueError(f"the fill has values that do not fit the video's dtype, {video.dtype}")
        try:
            return np.broadcast_to(values.astype(video.dtype), video.shape)
        except ValueError:
            raise ValueError(
                f"a fill of shape {values.shape} does not fit a video of {video.shape}"
            ) from None

    def _named_fill(self, name: str) -> NDArray[Any]:
        video = self.video
        if name == "frozen":
            return video[0]
        if name == "blur":
            from scipy.ndimage import uniform_filter

            size = max(3, max(video.shape[1:3]) // 8) | 1
            blurred = video.astype(np.float32)
            for _ in range(3):  # three box filters come close to a Gaussian, in time that ignores the size
                blurred = uniform_filter(blurred, size, axes=(1, 2))
            return blurred
        signed = video.dtype.kind in "if" and video.min() < 0  # normalised frames, in which grey is 0
        black = -self._white if signed else 0.0
        level = np.full(video.shape[3:], black + _BRIGHTNESS[name] * (self._white - black))
        if level.shape in ((2,), (4,)):
            level[-1] = self._white  # opaque
        return level
