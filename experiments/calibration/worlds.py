"""Each vocabulary at a size where all of its draws can be listed, with their chances as the docs state them.

A model here sees an input only as its code. Bit `i` of a code says that variable `i` is not as in the
instance, so the instance has code 0. Variable 0 is the key, which alone nearly decides the label.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from activexai.vocab import (
    Bits,
    Concepts,
    Edges,
    Events,
    Frames,
    Grid,
    ImageTiles,
    Pixels,
    Ranges,
    Table,
    VideoTiles,
    Vocabulary,
    Words,
)

Array = NDArray[Any]

#: More than the 8 variables that would be proved by trying every input.
WIDTH = 12
FLIP, ROWS = 0.25, 3000
CODES = np.arange(2**WIDTH)
CHANGED = (CODES[:, None] >> np.arange(WIDTH) & 1).astype(bool)
SET, MIXED = np.ones(WIDTH, bool), np.arange(WIDTH) % 3 == 0
_COUNTS = CHANGED.sum(axis=1)
UNIFORM = np.full(len(CODES), 1 / len(CODES))
FLIPPING = FLIP**_COUNTS * (1 - FLIP) ** (WIDTH - _COUNTS)
#: With a rate drawn from 0 to 1, every number of hidden parts is equally likely.
HIDING = np.array([1 / (WIDTH + 1) / math.comb(WIDTH, count) for count in _COUNTS.tolist()])


@dataclass(frozen=True)
class World:
    name: str
    vocabulary: Vocabulary
    #: The codes of a batch that the model gets.
    read: Callable[[Any], Array]
    #: Every draw: its code, its chance, and the row for it that a result's `applies` takes.
    codes: Array
    chances: Array
    rows: Array
    #: The vocabulary's variable behind each bit of a code.
    watched: Sequence[int] = range(WIDTH)

    def mask(self, variables: Sequence[int]) -> int:
        return sum(1 << bit for bit, variable in enumerate(self.watched) if variable in variables)


def _coded(changed: Any) -> Array:
    return np.reshape(changed, (-1, WIDTH)) @ (1 << np.arange(WIDTH))


def _switches(
    name: str, vocabulary: Vocabulary, chances: Array, bits: Callable[[Any], Any], at: Array = SET
) -> World:
    """`bits` reads the variables off a batch, and `at` is the instance's."""
    return World(
        name,
        vocabulary,
        lambda batch: _coded(np.reshape(bits(batch), (-1, WIDTH)) != at),
        CODES,
        chances,
        CHANGED ^ at,
    )


def _listed(
    name: str, vocabulary: Vocabulary, read: Callable[[Any], Array], inputs: Any, rows: Array
) -> World:
    return World(name, vocabulary, read, read(inputs), np.full(len(rows), 1 / len(rows)), rows)


def _refined() -> World:
    """No two watched pixels share a coarse block, so their draws do not depend on how the blocks are split."""
    watched = [16 * y + x for y in (1, 6, 13) for x in (0, 5, 10, 15)]
    tiles = ImageTiles(np.full((16, 16), 255, np.uint8), tiles="pixels", refine=True)
    world = _switches(
        "ImageTiles, refined", tiles, HIDING, lambda batch: batch.reshape(-1, 256)[:, watched] == 255
    )
    return replace(world, watched=watched)


def _regions() -> World:
    grid = Grid(np.tile(MIXED, (2, 1)), regions={f"door {x}": [(x, 0), (x, 1)] for x in range(WIDTH)})
    return _switches("Grid, regions", grid, UNIFORM, lambda maps: maps.all(axis=1), MIXED)


def _words() -> World:
    text = "we saw one old dog run past two red vans last night"
    return _switches(
        "Words",
        Words(text),
        HIDING,
        lambda texts: [[word in kept for word in text.split()] for kept in map(str.split, texts)],
    )


def _edges() -> World:
    return _switches(
        "Edges",
        Edges(nx.path_graph(WIDTH + 1), flip=FLIP),
        FLIPPING,
        lambda graphs: [[graph.has_edge(node, node + 1) for node in range(WIDTH)] for graph in graphs],
    )


def _described(inputs: Array) -> World:
    """The concepts tell only the first four variables."""
    concepts = Concepts.over(inputs, lambda batch: batch[:, :4], at=np.full(WIDTH, 0.75))
    return _listed("Concepts.over", concepts, _low, inputs, inputs[:, :4] > 0.5)


def _events() -> World:
    """Five scenes of one frame each. The key is that the first is shown; other bits only tell clips apart."""
    frames, digits = np.arange(1, 6), 6 ** np.arange(5)
    events = Events(frames.astype(np.uint8).reshape(5, 1, 1), 5, fill=0)

    def read(clips: Array) -> Array:
        shown = clips.reshape(-1, 5).astype(int)
        return 2 * ((shown - frames) @ digits % 6**5) + (shown != 1).all(axis=1)

    return _listed("Events", events, read, events.examples(list(range(len(events.bits)))), events.bits)


def _low(rows: Array) -> Array:
    return _coded(rows <= 0.5)


_DATA = np.random.default_rng(20).random((ROWS, WIDTH)).round(3)
_OWN = 0.7505  # no row of the data has it

BITS = _switches("Bits", Bits(WIDTH, at=MIXED), UNIFORM, np.asarray, MIXED)
#: With bits that never matter, since to find that all of them do is a proof.
WIDE_BITS = _switches("Bits", Bits(2 * WIDTH), UNIFORM, lambda batch: batch[:, :WIDTH], ~SET)
GRID = _switches("Grid", Grid(MIXED.reshape(3, 4), flip=FLIP), FLIPPING, np.asarray, MIXED)
REGIONS, EDGES, WORDS, REFINED = _regions(), _edges(), _words(), _refined()
VIDEO = _switches(
    "VideoTiles", VideoTiles(np.full((2, 2, 3), 255, np.uint8), tiles=(2, 2, 3)), HIDING, lambda b: b == 255
)
IMAGE = _switches("ImageTiles", ImageTiles(np.full((3, 4), 255, np.uint8)), HIDING, lambda b: b == 255)
FRAMES = _switches("Frames", Frames(np.ones((WIDTH, 1))), HIDING, lambda batch: batch == 1)
CONCEPTS = _switches("Concepts", Concepts(_DATA[:50], at=np.full(WIDTH, 0.75)), UNIFORM, lambda b: b > 0.5)
RANGES = _switches("Ranges", Ranges(np.ones(WIDTH), 0, 2), UNIFORM, lambda batch: batch >= 1)
PIXELS = _switches("Pixels", Pixels(np.full((3, 4), 0.5), epsilon=0.1), UNIFORM, lambda batch: batch >= 0.5)
DESCRIBED, EVENTS = _described(_DATA), _events()
TABLE = _listed("Table", Table(_DATA, np.full(WIDTH, _OWN)), _low, _DATA, _DATA)
#: The row's own value of the key always keeps the label, so only an interval round it can err.
INTERVALS = replace(TABLE, read=lambda rows: np.where(rows[:, 0] == _OWN, 0, _low(rows)))
