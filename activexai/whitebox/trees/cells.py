"""Cutting each variable's values into cells within which every split goes the same way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from activexai.logic.formula import BoolArray, IndexArray
from activexai.vocab import Vocabulary
from activexai.vocab.box import MISSING, Box, tidy
from activexai.vocab.distribution import Point
from activexai.whitebox.trees.readers import Floats


@dataclass(frozen=True)
class Cells:
    """The cells of all variables in one list. Each runs from `low` to `high`; a missing value is a cell too."""

    vocabulary: Vocabulary
    variable: IndexArray
    low: Floats
    high: Floats
    #: Where each variable's cells start, and at the end their number.
    starts: IndexArray

    def of(self, variable: int) -> slice:
        return slice(self.starts[variable], self.starts[variable + 1])

    def inside(self, box: Box) -> BoolArray:
        """The cells that the box reaches into."""
        overlap = (self.low <= box.high[self.variable]) & (self.high >= box.low[self.variable])
        inside: BoolArray = np.where(self.low == MISSING, box.missing[self.variable], overlap)
        for variable, allowed in box.categories.items():
            inside[self.of(variable)] = allowed
        return inside

    def boxes(self, variable: int) -> Iterator[Box]:
        """For each cell of a variable, the box in which it is the only one."""
        whole, own = self.vocabulary.whole, np.arange(len(self.starts) - 1) == variable
        for low, high in zip(self.low[self.of(variable)], self.high[self.of(variable)], strict=True):
            box = whole.pinned(np.full(len(own), low), own)
            yield box if low == high else box.between(variable, low, high)

    def holding(self, point: Point) -> IndexArray:
        values = point[self.variable]
        return np.flatnonzero((self.low <= values) & (values <= self.high))

    def point(self, cells: IndexArray, box: Box) -> Point:
        """A point of the box in these cells, as near to the instance as a short number allows."""
        centre = self.vocabulary.distribution.centre
        plain = (self.low[cells] == self.high[cells]) | (box.low == box.high)
        low, high = np.maximum(self.low[cells], box.low), np.minimum(self.high[cells], box.high)
        point = np.where(self.low[cells] == self.high[cells], self.low[cells], np.clip(centre, low, high))
        for variable in np.flatnonzero((point != centre) & ~plain).tolist():
            far = high[variable] if point[variable] == low[variable] else low[variable]
            point[variable] = tidy(point[variable], far, self.vocabulary.kind(variable))
        return point.astype(centre.dtype)


def cut(
    vocabulary: Vocabulary,
    owners: IndexArray,
    thresholds: list[Floats],
    features_of: Callable[[Point], Floats],
) -> Cells:
    """Cells for features that each rise with their variable, and are compared with these thresholds."""
    box, edges = vocabulary.whole, _edges(vocabulary, owners, thresholds, features_of)
    lows, highs = [], []
    for variable in range(len(vocabulary)):
        if variable in box.categories or vocabulary.distribution.binary:
            low = high = np.arange(len(box.categories.get(variable, "01")), dtype=float)
        elif box.low[variable] <= box.high[variable]:
            below, above = edges.get(variable, ((), ()))
            low, high = np.r_[box.low[variable], above], np.r_[below, box.high[variable]]
        else:
            low = high = np.empty(0)
        missing = [MISSING] * bool(box.missing[variable])
        lows.append(np.r_[low, missing])
        highs.append(np.r_[high, missing])
    counts = list(map(len, lows))
    variables = np.arange(len(counts)).repeat(counts)
    return Cells(
        vocabulary, variables, np.concatenate(lows), np.concatenate(highs), np.r_[0, np.cumsum(counts)]
    )


def _edges(
    vocabulary: Vocabulary,
    owners: IndexArray,
    thresholds: list[Floats],
    features_of: Callable[[Point], Floats],
) -> dict[int, tuple[Floats, Floats]]:
    """For each numeric variable, the neighbouring values between which a threshold is crossed.

    They are found by bisection through the model's own preprocessing, for all thresholds at once.
    """
    box, centre = vocabulary.whole, vocabulary.distribution.centre
    if vocabulary.distribution.binary:
        return {}
    numeric = box.low < box.high
    numeric[list(box.categories)] = False
    ends = features_of(np.where(numeric, [box.low, box.high], centre))
    cuts = [
        (variable, feature, threshold)
        for feature, variable in enumerate(owners.tolist())
        if numeric[variable]
        for threshold in thresholds[feature].tolist()
        if ends[0, feature] <= threshold < ends[1, feature]
    ]
    if not cuts:
        return {}
    variables, features, limits = map(np.array, zip(*sorted(cuts), strict=True))
    # One row tries one cut of every variable.
    rows = np.arange(len(cuts)) - np.searchsorted(variables, variables)
    points = np.repeat(centre[None], rows.max() + 1, axis=0)
    kinds = np.array([vocabulary.kind(variable).str for variable in variables.tolist()])
    below, above = box.low[variables], box.high[variables]
    while (unsettled := ((middle := _middle(below, above, kinds)) > below) & (middle < above)).any():
        points[rows, variables] = middle
        left = features_of(points)[rows, features] <= limits
        below, above = np.where(unsettled & left, middle, below), np.where(unsettled & ~left, middle, above)
    return {
        variable: (np.unique(below[variables == variable]), np.unique(above[variables == variable]))
        for variable in np.unique(variables).tolist()
    }


def _middle(low: Floats, high: Floats, kinds: np.ndarray) -> Floats:
    """The value halfway through those that each dtype can hold, so that bisection takes at most 64 steps."""
    middle = np.floor(low / 2 + high / 2)
    for kind in (np.dtype(name) for name in np.unique(kinds) if np.dtype(name).kind == "f"):
        chosen, whole = kinds == kind.str, np.dtype(f"i{kind.itemsize}")
        # A float's bits, read as an integer, rise with its size.
        first, last = (
            np.abs(end[chosen]).astype(kind).view(whole) * np.sign(end[chosen]).astype(whole)
            for end in (low, high)
        )
        rank = (first >> 1) + (last >> 1) + (first & last & 1)
        middle[chosen] = np.abs(rank).view(kind) * np.sign(rank)
    return middle
