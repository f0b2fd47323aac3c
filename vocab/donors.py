"""Draws that take their values from real rows."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from activexai.logic.formula import BoolArray
from activexai.vocab.box import Box
from activexai.vocab.distribution import Distribution, Point

_TRIES = 6


def accepted(propose: Callable[[int], Point], count: int) -> Point:
    """`propose(n)` gives those of `n` draws that are possible. Where hardly any is, this gives fewer than `count`."""
    found = propose(max(count, 16) * 2)
    for attempt in range(1, _TRIES):
        if len(found) < count:
            found = np.concatenate([found, propose(max(count, 16) * 2 * 3**attempt)])
    return found[:count]


@dataclass(frozen=True, eq=False)
class Donors(Distribution):
    """The free columns come from one random row, among those for which the result is `possible`.

    With a `box`, a column that is not free is the donor's too where that lies in the box, and otherwise
    another of the column's values that does.
    """

    rows: Point = field(kw_only=True)
    possible: Callable[[Point], BoolArray] | None = field(default=None, kw_only=True)
    box: Box | None = field(default=None, kw_only=True)

    def within(self, box: Box) -> Self:
        return replace(self, box=box)

    def draw(self, rng: np.random.Generator, count: int) -> Point:
        """Where the constraints leave too few, some are repeated. The row itself always meets them."""
        if len(found := self.independent(rng, count)) == count:
            return found
        found = found if len(found) else self.centre[None]
        return found[rng.integers(len(found), size=count)]

    def independent(self, rng: np.random.Generator, count: int) -> Point:
        if self.possible is None:
            return self._mixed(rng, count)
        found = accepted(lambda tries: self._allowed(self._mixed(rng, tries)), count)
        if len(found) < count and self.box is None and len(self.fitting):
            return self.fitting[rng.integers(len(self.fitting), size=count)]
        return found

    @cached_property
    def fitting(self) -> Point:
        """The result of every donor that goes with the kept columns as they are."""
        return self._allowed(np.where(self.free, self.rows, self.centre))

    def _allowed(self, rows: Point) -> Point:
        return rows if self.possible is None else rows[self.possible(rows)]

    def _mixed(self, rng: np.random.Generator, count: int) -> Point:
        donors = self.rows[rng.integers(len(self.rows), size=count)]
        if self.box is None:
            return np.where(self.free, donors, self.centre)
        for column in np.flatnonzero(~self.free).tolist():
            values = np.append(self.rows[:, column], self.centre[column])
            outside = ~self.box.admits(column, donors[:, column])
            donors[outside, column] = rng.choice(values[self.box.admits(column, values)], outside.sum())
        return donors
