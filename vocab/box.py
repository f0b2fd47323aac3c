"""Sets of inputs in which each variable ranges on its own. They are what a proof is about."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from activexai.logic.formula import BoolArray, Floats

#: How a missing number is written in a point. Unlike NaN, it equals itself.
MISSING = np.inf
_FEWEST_DIGITS = 4


@dataclass(frozen=True, eq=False)
class Box:
    """A number lies from `low` to `high` inclusive, or is missing where `missing` allows; a bit is 0 or 1.

    A variable in `categories` takes the codes that its mask allows instead.
    """

    low: Floats
    high: Floats
    missing: BoolArray
    categories: dict[int, BoolArray] = field(default_factory=dict)

    def pinned(self, point: NDArray[Any], variables: BoolArray) -> Box:
        """The part in which these variables are as in the point."""
        absent = variables & (point == MISSING)
        return Box(
            np.where(variables, point, self.low),
            np.where(absent, -np.inf, np.where(variables, point, self.high)),
            np.where(variables, absent, self.missing),
            {
                variable: np.arange(len(allowed)) == point[variable] if variables[variable] else allowed
                for variable, allowed in self.categories.items()
            },
        )

    def taking(self, other: Box, variables: BoolArray) -> Box:
        """This box, with the other's ranges for these variables."""
        return Box(
            np.where(variables, other.low, self.low),
            np.where(variables, other.high, self.high),
            np.where(variables, other.missing, self.missing),
            {v: (other if variables[v] else self).categories[v] for v in self.categories},
        )

    def admits(self, variable: int, values: Floats) -> BoolArray:
        if variable in self.categories:
            return self.categories[variable][values.astype(int)]
        between = (self.low[variable] <= values) & (values <= self.high[variable])
        return np.where(values == MISSING, self.missing[variable], between)

    def between(self, variable: int, low: float, high: float) -> Box:
        lows, highs = self.low.copy(), self.high.copy()
        lows[variable], highs[variable] = low, high
        return replace(self, low=lows, high=highs)

    def allowing(self, variable: int, allowed: BoolArray) -> Box:
        return replace(self, categories=self.categories | {variable: allowed})

    def or_missing(self, variable: int, *, allowed: bool = True) -> Box:
        return replace(
            self, missing=np.where(np.arange(len(self.missing)) == variable, allowed, self.missing)
        )


@lru_cache(maxsize=2**12)  # counterexamples sit at the same few edges
def tidy(edge: float, towards: float, dtype: np.dtype[Any]) -> float:
    """A number of this dtype with few digits, at `edge` or just beside it in the direction of `towards`."""
    if edge == towards or dtype.kind != "f":
        return edge
    for digits in range(_FEWEST_DIGITS, 18):
        context = Context(digits, ROUND_CEILING if towards > edge else ROUND_FLOOR)
        value = float(dtype.type(context.create_decimal(str(dtype.type(edge)))))
        if min(edge, towards) <= value <= max(edge, towards):
            return value
    return edge


def shortest_between(low: float, high: float, dtype: np.dtype[Any]) -> float:
    """A number of this dtype with few digits, from `low` up to but not including `high`."""
    if dtype.kind != "f" or np.isinf(low):
        return low
    if low <= 0 < high:
        return 0.0
    for digits in range(1, 18):
        value = float(dtype.type(Context(digits, ROUND_CEILING).create_decimal(str(dtype.type(low)))))
        if low <= value < high:
            return value
    return low
