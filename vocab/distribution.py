"""How inputs are drawn, also given that a formula is true."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from activexai.logic.diagram import Diagram
from activexai.logic.formula import BoolArray, Floats, Formula, IndexArray
from activexai.vocab.box import Box

#: One value for each variable, or a batch of them: bits, or for tables and ranges, numbers and codes.
Point = NDArray[Any]

_TYPICAL_CHANGES = 2
_HIDE_RATES = (np.arange(1000) + 0.5) / 1000


@dataclass(frozen=True, eq=False)
class Distribution:
    """A draw picks one of `rates`, then flips each `free` variable of `centre` with that chance.

    Subclasses draw values that are not bits.
    """

    centre: Point
    free: BoolArray
    rates: Floats

    @classmethod
    def of_tiles(cls, free: BoolArray) -> Distribution:
        """Everything is shown at the centre, and a draw hides at a rate from 0 to 1."""
        return cls(np.ones(len(free), bool), free, _HIDE_RATES)

    @classmethod
    def near(cls, centre: BoolArray, free: BoolArray, flip: float | None) -> Distribution:
        """Each free variable flips with one chance; by default, so that a typical draw changes two."""
        flip = _TYPICAL_CHANGES / max(int(free.sum()), 20) if flip is None else flip
        if not 0 < flip <= 0.5:
            raise ValueError(f"flip must be above 0 and at most 0.5, not {flip}")
        return cls(centre, free, np.array([flip]))

    def flipping(self) -> str:
        changes = self.rates[0] * self.free.sum()
        return f"flips with chance {self.rates[0]:.2g} (about {changes:,.{int(changes < 2)}f} changed)"

    @property
    def binary(self) -> bool:
        return bool(self.centre.dtype == bool)

    @property
    def sparse(self) -> bool:
        """Draws stay near the centre, as for a map."""
        return bool(self.rates.max() < 0.5)

    @property
    def spread(self) -> bool:
        """Draws range from the centre to its opposite, as for tiles."""
        return len(self.rates) > 1

    @property
    def opposite(self) -> BoolArray:
        """The centre with every free variable flipped: for tiles, the blank input."""
        return self.centre ^ self.free

    def search_length(self, error: float) -> float:
        """The most draws worth spending on a rare outcome. Uniform bits have no other way to find one."""
        return (10 if self.sparse or self.spread else 200) / error

    def flipped(self, variables: ArrayLike) -> BoolArray:
        row = self.centre.copy()
        row[np.asarray(variables, dtype=np.intp)] ^= True
        return row

    def taking(self, source: Point, variables: IndexArray) -> Point:
        """The centre, with the source's values for these variables."""
        row = self.centre.copy()
        row[variables] = source[variables]
        return row

    def keeping(self, kept: BoolArray) -> Self:
        return replace(self, free=self.free & ~kept)

    def within(self, box: Box) -> Self:
        """The same, where the kept variables move within a box. Bits have nowhere to move."""
        return self

    def draw(self, rng: np.random.Generator, count: int) -> Point:
        return self.draw_at(rng, rng.choice(self.rates, count))

    def independent(self, rng: np.random.Generator, count: int) -> Point:
        """Draws that a test can count, and so fewer than `count` where constraints leave hardly any."""
        return self.draw(rng, count)

    def draw_at(self, rng: np.random.Generator, rates: Floats) -> BoolArray:
        rows = np.empty((len(rates), len(self.centre)), bool)
        for row, rate in zip(rows, rates, strict=True):  # row by row: the floats are eight times as big
            row[:] = rng.random(len(row)) < rate
        return self.centre ^ (rows & self.free)


class Region:
    """The inputs on which a formula is true: their exact chance, and exact draws however rare they are."""

    def __init__(self, distribution: Distribution, formula: Formula) -> None:
        self._distribution = distribution
        self._diagram = Diagram(formula)
        order = self._diagram.order
        flips = np.outer(distribution.free[order], distribution.rates)
        self._true_chance = np.where(distribution.centre[order, None], 1 - flips, flips)
        self._chances = self._diagram.chances(self._true_chance)
        self.chance = float(self._chances[self._diagram.root].mean())

    def draw(self, rng: np.random.Generator, count: int) -> BoolArray:
        weights = self._chances[self._diagram.root]
        columns = rng.choice(len(weights), count, p=weights / weights.sum())
        rows = self._distribution.draw_at(rng, self._distribution.rates[columns])
        self._diagram.steer(rows, columns, self._true_chance, self._chances, rng)
        return rows
