"""A finite set of inputs, in which each counts once."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from activexai.vocab.base import Vocabulary
from activexai.vocab.box import Box
from activexai.vocab.distribution import Point
from activexai.vocab.donors import Donors

_BATCH, _MAX_VALUES = 2**15, 2**16


@dataclass(frozen=True, eq=False)
class Space:
    """Each variable takes one of its `values`, the instance's first. At most `radius` of them take another."""

    values: list[Point]
    radius: int

    @classmethod
    def of(cls, vocabulary: Vocabulary, free: Point, box: Box, radius: int | None) -> Space:
        """A table's column takes the values that occur in it."""
        distribution, values = vocabulary.distribution, []
        for variable, own in enumerate(distribution.centre):
            low, high = vocabulary.whole.low[variable], vocabulary.whole.high[variable]
            if isinstance(distribution, Donors):
                seen = np.unique(distribution.rows[:, variable])
            elif low < high and (vocabulary.kind(variable).kind == "f" or high - low >= _MAX_VALUES):
                raise ValueError(f"{vocabulary.wording(variable).name} has too many values to count")
            else:
                seen = np.arange(low, high + 1)
            others = seen[box.admits(variable, seen) & (seen != own) & free[variable]]
            values.append(np.append(own, others).astype(distribution.centre.dtype))
        return cls(values, len(values) if radius is None else min(radius, len(values)))

    @cached_property
    def open(self) -> list[int]:
        return [variable for variable, values in enumerate(self.values) if len(values) > 1]

    @property
    def bounded(self) -> bool:
        return self.radius < len(self.open)

    @cached_property
    def size(self) -> int:
        return self._ways[0][self.radius] if self.bounded else math.prod(map(len, self.values))

    def every(self) -> Iterator[Point]:
        """All of it, in batches."""
        for first in range(0, self.size, _BATCH):
            yield self._numbered(np.arange(first, min(first + _BATCH, self.size)))

    def draw(self, rng: np.random.Generator, count: int) -> Point:
        points, left = self._instances(count), np.full(count, self.radius)
        for place, variable in enumerate(self.open):
            values = self.values[variable]
            stays = np.full(count, 1 / len(values))
            if self.bounded:
                stays = np.array(
                    [a / b for a, b in zip(self._ways[place + 1], self._ways[place], strict=True)]
                )[left]
            moved = rng.random(count) >= stays
            points[moved, variable], left = rng.choice(values[1:], moved.sum()), left - moved
        return points

    def _numbered(self, numbers: Point) -> Point:
        points, left = self._instances(len(numbers)), np.full(len(numbers), self.radius)
        for place, variable in enumerate(self.open):
            values = self.values[variable]
            if self.bounded:
                ways = np.array([1, *self._ways[place + 1]])
                moved = numbers >= ways[left + 1]
                other, rest = np.divmod(numbers - ways[left + 1], ways[left])
                codes, numbers, left = (
                    np.where(moved, 1 + other, 0),
                    np.where(moved, rest, numbers),
                    left - moved,
                )
            else:
                numbers, codes = np.divmod(numbers, len(values))
            points[:, variable] = values[codes]
        return points

    def _instances(self, count: int) -> Point:
        return np.repeat(np.array([[values[0] for values in self.values]]), count, axis=0)

    @cached_property
    def _ways(self) -> list[list[int]]:
        """For the open variables from each place on, the ways to make at most so many changes."""
        ways = [[1] * (self.radius + 1)]
        for variable in reversed(self.open):
            others = len(self.values[variable]) - 1
            ways.append([1, *(stay + others * move for move, stay in itertools.pairwise(ways[-1]))])
        return ways[::-1]
