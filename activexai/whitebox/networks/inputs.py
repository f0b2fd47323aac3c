"""A vocabulary's variables as the input atoms of a graph."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from activexai.logic.formula import Floats, IndexArray
from activexai.vocab import Vocabulary
from activexai.vocab.box import MISSING, Box
from activexai.vocab.distribution import Point
from activexai.whitebox.exact import Unreadable
from activexai.whitebox.networks.graph import MAX_WEIGHTS, Symbols

_CHECKED_INPUTS = 16


class Inputs:
    """A bit or a number is one atom. A category is one atom for each value, of which exactly one is 1.

    `features` turns points into the network's input, and must be a sum of one affine term for each variable.
    """

    def __init__(self, vocabulary: Vocabulary, features: Callable[[Point], Floats]) -> None:
        self.vocabulary, self.whole = vocabulary, vocabulary.whole
        self.centre = centre = vocabulary.distribution.centre
        whole, count = self.whole, len(centre)
        widths = [len(whole.categories[v]) if v in whole.categories else 1 for v in range(count)]
        self.starts = np.r_[0, np.cumsum(widths)]
        self.variable = np.arange(count).repeat(widths)
        self.groups = {v: slice(self.starts[v], self.starts[v + 1]) for v in whole.categories}
        self.integer = np.array([vocabulary.kind(v).kind != "f" for v in range(count)])
        #: The number that a missing value is replaced by.
        self.imputed = np.zeros(count)
        self._origin = np.where(whole.low <= whole.high, whole.low, MISSING)
        base = self._features(features, self._origin[None])[0]
        self.shape = base.shape
        if base.size * len(self.variable) > 50 * MAX_WEIGHTS:
            raise Unreadable(f"an input of {base.size:,} numbers over {count:,} variables is too large")
        constant, rows, entries = base.ravel().copy(), list[IndexArray](), list[Floats]()
        for variable in range(count):
            for slope in (slope.ravel() for slope in self._slopes(features, variable, base)):
                rows.append(np.flatnonzero(slope))
                entries.append(slope[rows[-1]])
                if variable not in self.groups and len(rows[-1]):
                    constant -= slope * whole.low[variable]
        starts = np.cumsum([0, len(constant), *map(len, rows)])
        columns = (
            np.concatenate([constant, *entries]),
            np.concatenate([np.arange(len(constant)), *rows]),
            starts,
        )
        self.rows = sparse.csc_array(columns, (len(constant), len(starts) - 1)).tocsr()
        self._check(features)

    def trials(self, count: int) -> Point:
        """Points on which to check a reading. Draws may keep to a few values, so every other lies anywhere."""
        rng, whole, distribution = np.random.default_rng(0), self.whole, self.vocabulary.distribution
        points = distribution.draw(rng, count)
        for variable in np.flatnonzero((whole.low < whole.high) & (not distribution.binary)).tolist():
            values = rng.uniform(whole.low[variable], whole.high[variable], len(points[::2]))
            kind = self.vocabulary.kind(variable)
            points[::2, variable] = values.astype(kind) if kind.kind == "f" else values.round()
            if whole.missing[variable]:
                points[rng.integers(count), variable] = MISSING
        return points

    def symbols(self) -> Symbols:
        return Symbols.of(self.rows, (1, *self.shape))

    def atoms(self, points: Point) -> Floats:
        values = np.where(points == MISSING, self.imputed, points)[:, self.variable]
        for variable, group in self.groups.items():
            values[:, group] = points[:, [variable]] == np.arange(group.stop - group.start)
        return values

    def limits(self, box: Box) -> tuple[Floats, Floats]:
        """The range of each atom in the box."""
        low = np.where(box.missing, np.minimum(box.low, self.imputed), box.low)[self.variable]
        high = np.where(box.missing, np.maximum(box.high, self.imputed), box.high)[self.variable]
        for variable, group in self.groups.items():
            high[group] = box.categories[variable]
            low[group] = high[group] * (high[group].sum() == 1)
        return low, high

    def best_point(self, box: Box, slopes: Floats) -> Point:
        """The corner of the box that these slopes favour. Where they are flat, it stays near the instance."""
        each = slopes[self.starts[:-1]]
        point = np.where(
            each > 0, box.high, np.where(each < 0, box.low, np.clip(self.centre, box.low, box.high))
        )
        stays = (self.centre == MISSING) & (each == 0)
        point[
            (box.low > box.high)
            | (box.missing & (stays | (each * (self.imputed - np.nan_to_num(point, posinf=0, neginf=0)) > 0)))
        ] = MISSING
        for variable, group in self.groups.items():
            home = np.arange(group.stop - group.start) == self.centre[variable]
            point[variable] = np.where(
                box.categories[variable], slopes[group] + 1e-300 * home, -np.inf
            ).argmax()
        return point.astype(self.centre.dtype)

    def count(self, box: Box, free: IndexArray) -> float:
        """How many points the box has along these variables; infinite if one is not a whole number."""
        sizes = np.where(self.integer, np.maximum(box.high - box.low + 1, 0) + box.missing, np.inf)
        sizes[list(self.groups)] = [box.categories[variable].sum() for variable in self.groups]
        return math.prod(sizes[free].tolist())

    def every_point(self, box: Box, free: IndexArray) -> Point:
        """Those points, nearest the instance first."""
        values = [
            np.flatnonzero(box.categories[v])
            if v in self.groups
            else np.r_[np.arange(box.low[v], box.high[v] + 1), [MISSING] * int(box.missing[v])]
            for v in free.tolist()
        ]
        points = np.repeat(
            self.best_point(box, np.zeros(len(self.variable)))[None], math.prod(map(len, values)), axis=0
        )
        for variable, column in zip(free, np.meshgrid(*values, indexing="ij"), strict=True):
            points[:, variable] = column.ravel()
        return points[np.argsort((points != self.centre)[:, free].sum(axis=1), kind="stable")]

    def _features(self, features: Callable[[Point], Floats], points: Point) -> Floats:
        values = np.asarray(features(points.astype(self.centre.dtype)), float)
        if not np.isfinite(values).all():
            raise Unreadable("the network's input has missing or infinite values")
        return values

    def _slopes(self, features: Callable[[Point], Floats], variable: int, base: Floats) -> list[Floats]:
        def changes(values: Any) -> Floats:
            own = np.arange(len(self._origin)) == variable
            return self._features(features, np.where(own, np.reshape(values, (-1, 1)), self._origin)) - base

        low, high = self.whole.low[variable], self.whole.high[variable]
        if variable in self.groups:
            return list(changes(range(len(self.whole.categories[variable]))))
        slope = changes(high)[0] / (high - low) if low < high else np.zeros_like(base)
        if self.whole.missing[variable] and low <= high:
            moved = changes(MISSING)[0]
            self.imputed[variable] = low + (moved * slope).sum() / max((slope**2).sum(), 1e-300)
            if not np.allclose(moved, slope * (self.imputed[variable] - low)):
                raise Unreadable("a missing value is not replaced by a number")
        return [slope]

    def _check(self, features: Callable[[Point], Floats]) -> None:
        points = self.trials(_CHECKED_INPUTS)
        actual = np.asarray(features(points), float).reshape(len(points), -1)
        expected = (self.rows @ np.c_[np.ones(len(points)), self.atoms(points)].T).T
        if not np.allclose(actual, expected, rtol=1e-5, atol=1e-5 * np.abs(actual).max()):
            raise Unreadable("the preprocessing is not a sum of one term for each variable")
