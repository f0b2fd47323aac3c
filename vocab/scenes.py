"""What a picture of a result shows, kept as plain data so that a saved result draws without the model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from activexai.logic.formula import BoolArray, Floats, Formula, IndexArray
from activexai.logic.limits import VARIABLES
from activexai.vocab.footage import Footage, Unread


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

    #: Where `frames` show a change: the same frames without it. Then the fill, in one frame if that does not vary.
    unchanged: NDArray[np.uint8] | None = None
    blank: NDArray[np.uint8] | None = None
    #: For a video: each period in words, a file's length, and all of its frames if these are only some.
    spans: tuple[str, ...] = ()
    seconds: float | None = None
    footage: Footage | Unread | None = None

    def __post_init__(self) -> None:
        VARIABLES.check(max(self.tiles), "the number of tiles")  # a saved file may claim any

    @property
    def originals(self) -> NDArray[np.uint8]:
        return self.frames if self.unchanged is None else self.unchanged

    def owners(self, frame: int, period: int | None = None) -> NDArray[np.integer]:
        """The variable of each pixel of a frame, or of one like it in another period."""
        if self.segments is not None:
            return self.segments[frame]
        period = self.periods[frame] if period is None else period
        return (period * self.tiles[1] + self.rows[:, None]) * self.tiles[2] + self.columns

    def nearest(self, share: float, period: int) -> int:
        """The frame nearest to this share of the video's length, within the period if that has any."""
        distances = np.abs((np.arange(len(self.frames)) + 0.5) / len(self.frames) - share)
        return int((distances + (self.periods != period)).argmin())


@dataclass(frozen=True, eq=False)
class TextScene:
    text: str
    #: Where each word starts and ends.
    spans: tuple[tuple[int, int], ...]

    def pieces(self, variables: Iterable[int]) -> Iterator[tuple[str, bool]]:
        """The text in order, each piece with whether it is one of these words."""
        done = 0
        for start, end in (self.spans[variable] for variable in variables):
            yield from ((self.text[done:start], False), (self.text[start:end], True))
            done = end
        yield self.text[done:], False


@dataclass(frozen=True, eq=False)
class GraphScene:
    """Edges and routes hold the numbers of nodes. `places` are the nodes' own coordinates, if they have any."""

    nodes: tuple[str, ...]
    edges: NDArray[np.int32]
    open: BoolArray
    places: Floats | None
    route: NDArray[np.int32] | None = None
    other_route: NDArray[np.int32] | None = None
    other_caption: str = ""
    via: tuple[int, ...] = ()


@dataclass(frozen=True)
class Profile:
    """A column's bars: how many rows each has, and how many of those meet the condition.

    `marked` and `values` are the bar and the text of the row's value, and then of its changed one.
    """

    name: str
    condition: str
    ordered: bool
    labels: tuple[str, ...]
    counts: tuple[int, ...]
    meeting: tuple[int, ...]
    marked: tuple[int, ...]
    values: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class TableScene:
    columns: tuple[Profile, ...]
    changes: tuple[Profile, ...]

    def as_in(self, formula: Formula) -> "TableScene":
        """Each condition the way round that a formula over them first has it."""
        columns = list(self.columns)
        for literal in {literal.index: literal for literal in reversed(list(formula.literals()))}.values():
            if not literal.value and literal.index < len(columns):
                others = tuple(
                    np.subtract(columns[literal.index].counts, columns[literal.index].meeting).tolist()
                )
                columns[literal.index] = replace(
                    columns[literal.index], condition=str(literal), meeting=others
                )
        return replace(self, columns=tuple(columns))


@dataclass(frozen=True, eq=False)
class Exhibit:
    """An input that shows a feature to matter. Over bits, `changes` are where it differs from the instance."""

    feature: str
    change: str
    outcome: str
    changes: NDArray[np.int32] | None
    route: NDArray[np.int32] | None


Scene = BitsScene | MapScene | ClipScene | TextScene | GraphScene | TableScene
