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
    #: Where the variables are regions: the cells of each, as `y * width + x`.
    regions: tuple[IndexArray, ...] = ()


@dataclass(frozen=True, eq=False)
class ClipScene:
    """Small RGB frames, and the tile position of each frame, pixel row and pixel column."""

    frames: NDArray[np.uint8]
    captions: tuple[str, ...]
    tiles: tuple[int, ...]
    periods: IndexArray
    rows: IndexArray
    columns: IndexArray
    #: Where the variables are not the tiles: the variable of each pixel.
    segments: NDArray[np.unsignedinteger] | None = None

    def owners(self, frame: int) -> NDArray[np.integer]:
        """The variable of each pixel of a frame."""
        if self.segments is not None:
            return self.segments[frame]
        return (self.periods[frame] * self.tiles[1] + self.rows[:, None]) * self.tiles[2] + self.columns


@dataclass(frozen=True, eq=False)
class TextScene:
    text: str
    #: Where each word starts and ends.
    spans: tuple[tuple[int, int], ...]


@dataclass(frozen=True, eq=False)
class GraphScene:
    """Edges and routes hold the numbers of nodes. `places` are the nodes' own coordinates, if they have any."""

    nodes: tuple[str, ...]
    edges: NDArray[np.int32]
    open: BoolArray
    places: NDArray[np.float64] | None
    route: NDArray[np.int32] | None = None
    other_route: NDArray[np.int32] | None = None
    other_caption: str = ""
    via: tuple[int, ...] = ()


Scene = BitsScene | MapScene | ClipScene | TextScene | GraphScene
