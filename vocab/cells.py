"""Each variable's values, cut into a few cells."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from activexai.logic.formula import BoolArray, Floats, IndexArray
from activexai.vocab.base import Vocabulary
from activexai.vocab.box import MISSING, Box, tidy
from activexai.vocab.conditions import Condition
from activexai.vocab.distribution import Point

_MAX_VALUES = 64


@dataclass(frozen=True)
class Cells:
    """The cells of all variables in one list. Each runs from `low` to `high`; a missing value is a cell too."""

    vocabulary: Vocabulary
    variable: IndexArray
    low: Floats
    high: Floats
    #: Where each variable's cells start, and at the end their number.
    starts: IndexArray

    @classmethod
    def between(cls, vocabulary: Vocabulary, edges: Mapping[int, tuple[Floats, Floats]]) -> Cells:
        """`edges` has, for a number, the values just below each cut and those just above."""
        box = vocabulary.whole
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
        return cls(
            vocabulary, variables, np.concatenate(lows), np.concatenate(highs), np.r_[0, np.cumsum(counts)]
        )

    @classmethod
    def discrete(cls, vocabulary: Vocabulary) -> Cells:
        """A cell for each value."""
        whole, edges = vocabulary.whole, {}
        for variable in set(np.flatnonzero(whole.low < whole.high).tolist()) - set(whole.categories):
            if (
                vocabulary.kind(variable).kind == "f"
                or whole.high[variable] - whole.low[variable] >= _MAX_VALUES
            ):
                raise ValueError(
                    f"{vocabulary.wording(variable).name} has too many values; this needs trees, or else "
                    f"bits, categories and up to {_MAX_VALUES} whole numbers"
                )
            values = np.arange(whole.low[variable], whole.high[variable])
            edges[variable] = values, values + 1
        return cls.between(vocabulary, edges)

    @classmethod
    def cut_at(cls, vocabulary: Vocabulary, conditions: Iterable[tuple[int, Condition]]) -> Cells:
        """Cells within which each variable's conditions are all met or not."""
        whole, lasts = vocabulary.whole, defaultdict[int, set[float]](set)
        for variable, condition in conditions:
            low, high, kind = condition.low, condition.high, vocabulary.kind(variable)
            ends = [] if high is None else [_at_most(high, kind)]
            ends += [] if low is None else [-_next(_at_most(-low, kind), kind)]
            lasts[variable].update(end for end in ends if whole.low[variable] <= end < whole.high[variable])
        edges = {
            variable: (
                np.array(sorted(ends)),
                np.array([_next(end, vocabulary.kind(variable)) for end in sorted(ends)]),
            )
            for variable, ends in lasts.items()
        }
        return cls.between(vocabulary, edges)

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

    def conditions(self) -> tuple[Condition, ...]:
        """What each cell says."""
        variables = range(len(self.starts) - 1)
        return tuple(self.vocabulary.condition(v, box) for v in variables for box in self.boxes(v))

    def run(self, variable: int, allowed: BoolArray, home: int) -> BoolArray:
        """Of a variable's allowed cells, those that one condition can say: for a number, an interval round `home`."""
        if variable in self.vocabulary.whole.categories:
            return allowed
        absent, gaps = self.low[self.of(variable)] == MISSING, np.cumsum(~allowed)
        home -= self.starts[variable]
        return np.asarray(allowed & (absent | ((gaps == gaps[home]) & ~absent[home])))

    def box(self, inside: BoolArray, variables: Iterable[int]) -> Box:
        """The box in which these variables keep to their cells among `inside`."""
        box = self.vocabulary.whole
        for variable in variables:
            own = inside[self.of(variable)]
            if variable in box.categories:
                box = box.allowing(variable, own)
                continue
            low, high = self.low[self.of(variable)][own], self.high[self.of(variable)][own]
            box = box.between(variable, low.min(), high.max(initial=-np.inf, where=high != MISSING))
            box = box.or_missing(variable, allowed=MISSING in low)
        return box

    def example(self, cells: IndexArray) -> Point:
        """The instance, moved into these cells."""
        point = self.vocabulary.distribution.centre.copy()
        point[self.variable[cells]] = self.low[cells]
        return point

    def points(self, rows: Any) -> Point:
        """The points of a table's rows, or of rows of bits."""
        distribution = self.vocabulary.distribution
        if np.ndim(rows) < 2:
            raise ValueError("expected a batch of rows; for one, pass data[3:4]")
        if distribution.binary:
            points = np.asarray(rows, bool).reshape(len(rows), -1)
            if (
                points.shape[1] != len(distribution.centre)
                or (points != distribution.centre)[:, ~distribution.free].any()
            ):
                raise ValueError(
                    f"the rows must be {len(distribution.centre):,} bits, with the fixed ones as they are"
                )
            return points
        points = np.repeat(distribution.centre[None], len(rows), axis=0)
        limits = {limit.column: limit for limit in self.vocabulary.limits()}
        for variable in range(len(distribution.centre)):
            tests = [self.vocabulary.condition(variable, box) for box in self.boxes(variable)]
            if (limit := limits.get(tests[0].column)) is None:
                continue
            if not (inside := limit(rows)).all():
                raise ValueError(f"row {inside.argmin()} is outside the scope, in which {limit}")
            if variable in self.vocabulary.whole.categories:
                points[:, variable] = np.argmax([test(rows) for test in tests], axis=0)
            else:
                points[:, variable] = np.nan_to_num(
                    limit.numbers(rows).astype(self._float(variable)), nan=MISSING
                )
        if any(len(self.holding(point)) < len(point) for point in points):
            raise ValueError("a row has a fraction in a column of whole numbers")
        return points

    def _float(self, variable: int) -> Any:
        return kind if (kind := self.vocabulary.kind(variable)).kind == "f" else float

    def holding(self, point: Point) -> IndexArray:
        values = point[self.variable]
        return np.flatnonzero((self.low <= values) & (values <= self.high))

    def point(self, cells: IndexArray, box: Box, near: Point | None = None) -> Point:
        """A point of the box in these cells, as near to the instance, or to `near`, as a short number allows."""
        centre = self.vocabulary.distribution.centre if near is None else near
        first, last = self.low[cells], self.high[cells]
        low, high = np.maximum(first, box.low), np.minimum(last, box.high)
        point = np.where(first == last, first, np.minimum(np.maximum(centre, low), high))
        moved = np.flatnonzero((point != centre) & (first != last) & (box.low != box.high))
        edges, others = point[moved].tolist(), np.where(point == low, high, low)[moved].tolist()
        point[moved] = list(map(tidy, edges, others, map(self.vocabulary.kind, moved.tolist())))
        return point.astype(centre.dtype)


def _at_most(value: float, kind: np.dtype[Any]) -> float:
    """The largest number of this dtype that is not above the value."""
    if kind.kind != "f":
        return float(np.floor(value))
    return rounded if (rounded := float(kind.type(value))) <= value else -_next(-rounded, kind)


def _next(value: float, kind: np.dtype[Any]) -> float:
    return float(np.nextafter(kind.type(value), np.inf)) if kind.kind == "f" else value + 1
