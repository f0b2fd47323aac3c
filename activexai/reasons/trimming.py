"""Intervals for a tested why's numbers, trimmed from their whole ranges."""

import numpy as np

from activexai.learn.culprits import boundaries
from activexai.logic.formula import BoolArray
from activexai.oracles.probe import Probe
from activexai.vocab.box import MISSING, tidy
from activexai.vocab.distribution import Point

#: A cut may cost this many successes for each failure that it removes, and still count as half wasted.
_SUCCESSES_PER_FAILURE = 3

#: A column, and 1 for the upper end of its interval or -1 for the lower.
End = tuple[int, int]


class Trimmer:
    def __init__(self, probe: Probe, kept: BoolArray) -> None:
        self._probe, self._kept, self._centre = (
            probe,
            np.flatnonzero(kept).tolist(),
            probe.distribution.centre,
        )
        self._vocabulary = vocabulary = probe.caller.vocabulary
        whole = vocabulary.whole
        #: Those that can be widened. A column of two whole numbers is as good as a category.
        self.columns = [
            column
            for column in self._kept
            if column not in whole.categories
            and self._centre[column] != MISSING
            and whole.high[column] - whole.low[column] > (vocabulary.kind(column).kind != "f")
        ]
        self.box = whole.pinned(self._centre, kept)
        for column in self.columns:
            self.box = self.box.between(column, whole.low[column], whole.high[column])

    def trim(self, failures: Point) -> None:
        """Greedy cuts, each of which removes the most failures for the fewest of the successes so far."""
        successes = self._probe.caller.recall(np.flatnonzero(self._probe.outcomes()).tolist())
        nearest: dict[End, Point] = {}
        while len(failures := self._inside(failures)):
            successes = self._inside(successes)
            cuts = [self._best_cut((c, sign), failures, successes) for c in self.columns for sign in (1, -1)]
            worth, end, failure, value = max(cuts, key=lambda cut: cut[0])
            if worth <= 0:
                break
            self._move(end, value)
            nearest[end] = failure
        self._sharpen(nearest)

    def pin_untrimmed(self) -> bool:
        """Where no failure has said which end of a range matters, the row's own value stands."""
        whole, box = self._vocabulary.whole, self.box
        loose = [c for c in self.columns if (box.low[c], box.high[c]) == (whole.low[c], whole.high[c])]
        for column in loose:
            self.box = self.box.between(column, self._centre[column], self._centre[column])
        return bool(loose)

    def _inside(self, rows: Point) -> Point:
        return rows[
            np.logical_and.reduce([self.box.admits(column, rows[:, column]) for column in self._kept])
        ]

    def _best_cut(self, end: End, failures: Point, successes: Point) -> tuple[float, End, Point, float]:
        """Its worth, its end, the innermost failure that it removes, and the outermost success that it keeps."""
        column, sign = end
        own, bad = sign * self._centre[column], sign * failures[:, column]
        good = np.sort(np.r_[own, sign * successes[:, column]])
        removed, staying = len(bad) - np.sort(bad).searchsorted(bad), good.searchsorted(bad)
        lost = (len(good) - staying) / len(good) * len(bad) * _SUCCESSES_PER_FAILURE
        worths = np.where(bad > own, removed**2 / (removed + lost + 1), 0)
        best = int(worths.argmax())
        return float(worths[best]), end, failures[best], sign * float(good[staying[best] - 1])

    def _sharpen(self, nearest: dict[End, Point]) -> None:
        """Where one column alone turns a failure into a success, move its end out to where that happens."""
        if not nearest:
            return
        columns, false = np.array([column for column, _ in nearest]), np.array(list(nearest.values()))
        true = false.copy()
        true[np.arange(len(true)), columns] = [
            (self.box.high if sign > 0 else self.box.low)[c] for c, sign in nearest
        ]
        turns = self._probe(true)
        inner, outer = true[np.arange(len(true)), columns], false[np.arange(len(true)), columns]
        inner[turns], outer[turns] = boundaries(self._probe, columns[turns], true[turns], false[turns])
        for end, value in zip(nearest, inner.tolist(), strict=True):
            self._move(end, tidy(value, self._centre[end[0]], self._vocabulary.kind(end[0])))

    def _move(self, end: End, value: float) -> None:
        column, sign = end
        low, high = self.box.low[column], self.box.high[column]
        self.box = self.box.between(column, *((low, value) if sign > 0 else (value, high)))
