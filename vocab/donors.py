"""Draws that take their values from real rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from activexai.logic.formula import BoolArray
from activexai.vocab.box import Box
from activexai.vocab.distribution import Distribution, Point

_TRIES = 6


@dataclass(frozen=True, eq=False)
class Donors(Distribution):
    """The free columns come from one random row, among those for which the result is `possible`.

    With a `box`, a column that is not free is the donor's too where that lies in the box, and otherwise
    another of the column's values that does.
    """

    rows: Point = field(kw_only=True)
    possible: Callable[[Point], BoolArray] | None = field(default=None, kw_only=True)
    box: Box | None = field(default=None, kw_only=True)

    def within(self, box: Box) -> Donors:
        return replace(self, box=box)

    def draw(self, rng: np.random.Generator, count: int) -> Point:
        if self.possible is None:
            return self._mixed(rng, count)
        found = self.rows[:0]
        for attempt in range(_TRIES):
            rows = self._mixed(rng, max(count, 16) * 2 * 3**attempt)
            if len(found := np.vstack([found, rows[self.possible(rows)]])) >= count:
                return found[:count]
        # Hardly any donor goes with the kept columns. The row itself always does.
        found = found if len(found) else self.centre[None]
        return found[rng.integers(len(found), size=count)]

    def _mixed(self, rng: np.random.Generator, count: int) -> Point:
        donors = self.rows[rng.integers(len(self.rows), size=count)]
        if self.box is None:
            return np.where(self.free, donors, self.centre)
        for column in np.flatnonzero(~self.free).tolist():
            values = np.append(self.rows[:, column], self.centre[column])
            outside = ~self.box.admits(column, donors[:, column])
            donors[outside, column] = rng.choice(values[self.box.admits(column, values)], outside.sum())
        return donors
