"""What a picture of a result shows, kept as plain data so that a saved result draws without the model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from activexai.logic.formula import BoolArray, IndexArray


@dataclass(frozen=True, eq=False)
class BitsScene:
    count: int


@dataclass(frozen=True, eq=False)
class MapScene:
    """Routes are arrays of cells `(x, y)`; `other_route` is the one taken after the change `other_caption`."""

    blocked: BoolArray
    route: NDArray[np.int32] | None = None
    other_route: NDArray[np.int32] | None = None
    other_caption: str = ""
    ends: tuple[tuple[int, int], ...] = ()
    via: tuple[int, int] | None = None


@dataclass(frozen=True, eq=False)
class ClipScene:
    """Small RGB frames, and the tile position of each frame, pixel row and pixel column."""

    frames: NDArray[np.uint8]
    captions: tuple[str, ...]
    tiles: tuple[int, ...]
    periods: IndexArray
    rows: IndexArray
    columns: IndexArray


Scene = BitsScene | MapScene | ClipScene
