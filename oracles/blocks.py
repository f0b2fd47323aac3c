"""A vocabulary's variables taken in blocks, which share the calls of the single variables."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from activexai.logic.formula import BoolArray, IndexArray, Wording
from activexai.oracles.base import Answer
from activexai.oracles.caller import Caller
from activexai.oracles.knowledge import Knowledge
from activexai.oracles.probe import Probe
from activexai.vocab import Distribution, Vocabulary
from activexai.vocab.distribution import Point


class Blocks(Vocabulary):
    """A variable says that a block of tiles is shown. `owners` numbers each tile's block, from 0."""

    noun = "block"

    def __init__(self, tiles: Vocabulary, free: BoolArray, owners: IndexArray) -> None:
        self._tiles, self._free, self.owners = tiles, free, owners
        self.distribution = Distribution.of_tiles(np.bincount(owners, free) > 0)

    def members(self, block: int) -> IndexArray:
        return np.flatnonzero(self.owners == block)

    def spread(self, bits: BoolArray) -> BoolArray:
        return bits[..., self.owners] | ~self._free

    def gathered(self, bits: BoolArray) -> tuple[BoolArray, BoolArray]:
        """Each block's value in rows of tiles, and which rows split no block."""
        blocks = np.ones((len(bits), len(self)), bool)
        blocks[:, self.owners[self._free]] = bits[:, self._free]
        return blocks, (self.spread(blocks) == bits).all(axis=1)

    def inputs(self, bits: BoolArray) -> Any:
        return self._tiles.inputs(self.spread(bits))

    def wording(self, index: int) -> Wording:
        return self._tiles.block_wording(self.members(index))

    def scope(self, *, drawn: bool) -> str:
        return f"{self._tiles.scope(drawn=drawn)}, in {len(self):,} blocks that are small where they matter"


class BlockCaller(Caller):
    vocabulary: Blocks

    def __init__(self, tiles: Caller, blocks: Blocks) -> None:
        super().__init__(tiles.dispatcher, blocks, tiles.noise)
        self._tiles, self._absorbed = tiles, 0

    def ask(self, points: Point) -> list[Answer]:
        return self._tiles.ask(self.vocabulary.spread(points))

    def ask_expecting(self, points: Point, expected: Callable[[Answer], bool]) -> list[Answer]:
        return self._tiles.ask_expecting(self.vocabulary.spread(points), expected)

    def doubt(self, points: Point) -> None:
        self._tiles.doubt(self.vocabulary.spread(points))

    def confirm(self, point: Point) -> None:
        self._tiles.confirm(self.vocabulary.spread(point))

    def remembered(self) -> list[Answer]:
        self._absorb()
        return super().remembered()

    def recall(self, places: list[int] | None = None) -> Point:
        self._absorb()
        return super().recall(places)

    def _absorb(self) -> None:
        answers = self._tiles.remembered()
        places = list(range(self._absorbed, len(answers)))
        blocks, whole = self.vocabulary.gathered(self._tiles.recall(places))
        self._memory |= {
            key: answers[p] for key, p, ok in zip(self._keys(blocks), places, whole, strict=True) if ok
        }
        self._absorbed = len(answers)


def in_blocks(probe: Probe, owners: IndexArray) -> tuple[Probe, Blocks]:
    blocks = Blocks(probe.caller.vocabulary, probe.distribution.free, owners)
    return replace(probe, caller=BlockCaller(probe.caller, blocks), locked=(), knowledge=Knowledge()), blocks
