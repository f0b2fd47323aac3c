"""Images cut into tiles, pixels or segments, each shown or hidden."""

from __future__ import annotations

import operator
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from activexai.extras import require
from activexai.logic.formula import BoolArray, IndexArray, Wording
from activexai.logic.limits import PIXELS, VARIABLES
from activexai.logic.words import counted
from activexai.vocab.fills import FILLS, Fill, as_rgb, known_fill
from activexai.vocab.layouts import Layout
from activexai.vocab.masks import Mask, read_mask
from activexai.vocab.pictures import read_image
from activexai.vocab.tiles import Tiles

IMAGE_FILLS = tuple(fill for fill in FILLS if fill != "frozen")


class ImageTiles(Tiles):
    """A variable says that one part of an image is shown. The model gets `(m, *image.shape)`, in its dtype.

    `image` is a path or an array `(H, W)` or `(H, W, C)`. The parts are one of: `tiles`, as (rows, columns)
    or `"pixels"`; `segments`, an array `(H, W)` of labels or about how many superpixels to find; and
    `masks`, named regions whose rest is the background. With `refine`, a why starts from coarse blocks.
    """

    def __init__(
        self,
        image: str | os.PathLike[str] | ArrayLike,
        *,
        tiles: Sequence[int] | str | None = None,
        fill: Fill = "grey",
        segments: int | ArrayLike | None = None,
        masks: Mapping[str, Mask] | None = None,
        refine: bool = False,
    ) -> None:
        self.image = read_image(image) if isinstance(image, str | os.PathLike) else np.asarray(image)
        shape = self.image.shape
        shaped = len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)
        if not shaped or not self.image.size or self.image.dtype.kind not in "buif":
            raise ValueError(
                f"an image must be a numeric array (H, W) or (H, W, C), not {self.image.dtype} {shape}"
            )
        PIXELS.check(shape[0] * shape[1], "the image")
        if (tiles is not None or refine) + (segments is not None) + (masks is not None) > 1:
            raise ValueError("give only one of tiles (which refine splits), segments and masks")
        self.fill, self.refine = known_fill(fill, IMAGE_FILLS), refine
        self._layout = self._lattice(tiles if segments is None and masks is None else (1, 1))
        if masks is not None:
            regions = {name: read_mask(mask) for name, mask in masks.items()}
            self._layout, self.noun = self._layout.masked(regions), "region"
        elif segments is not None:
            self._layout, self.noun = self._segmented(segments), "segment"
        elif self._layout.tiles[1:] == shape[:2]:
            self.noun = "pixel"

    @cached_property
    def pictures(self) -> NDArray[Any]:
        return self.image[None]

    @cached_property
    def layout(self) -> Layout:
        return self._layout

    def inputs(self, bits: BoolArray) -> NDArray[Any]:
        return super().inputs(bits)[:, 0]

    def block_wording(self, members: IndexArray) -> Wording:
        if self.noun == "pixel" and len(members) == 1:
            y, x = divmod(int(members[0]), self.image.shape[1])
            return Wording(str((x, y)), ("hidden", "shown"), place=(x, y))
        return super().block_wording(members)

    def _parts(self) -> str:
        _, rows, columns = self.layout.tiles
        return f"{rows}×{columns} tiles" if self.noun == "tile" else counted(len(self), self.noun)

    def _lattice(self, tiles: Sequence[int] | str | None) -> Layout:
        height, width = self.image.shape[:2]
        if tiles is None:
            tiles = min(8, height), min(8, width)
        elif isinstance(tiles, str) and tiles == "pixels":
            tiles = height, width
        if isinstance(tiles, str) or len(tiles) != 2 or min(tiles) < 1:
            raise ValueError(
                f"tiles must be two counts (rows, columns) of 1 or more, or 'pixels', not {tiles!r}"
            )
        rows, columns = map(operator.index, tiles)
        VARIABLES.check(rows * columns, f"a lattice of {rows:,}×{columns:,} tiles")
        return Layout.even((1, rows, columns), np.zeros(1, np.intp), height, width)

    def _segmented(self, segments: int | ArrayLike) -> Layout:
        if isinstance(segments, int | np.integer):
            if segments < 2:
                raise ValueError(f"segments must be 2 or more, not {segments}")
            VARIABLES.check(int(segments), f"segments={segments}")
            colours = as_rgb(self.pictures, self.pictures)[0]
            segments = require("skimage.segmentation", "image").slic(
                colours, segments, sigma=1, start_label=0
            )
        if np.shape(segments) != self.image.shape[:2]:
            raise ValueError(f"the segments have shape {np.shape(segments)}, not {self.image.shape[:2]}")
        names, labels = np.unique(np.asarray(segments), return_inverse=True)
        named = names.dtype.kind in "UO"
        return self._layout.cut_by(
            labels.reshape(1, *self.image.shape[:2]),
            [str(name) if named else f"segment {name}" for name in names],
        )
