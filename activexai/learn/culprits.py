"""Binary searches between rows of a table, many at once: for a column that matters, and for where it does."""

import numpy as np

from activexai.logic.formula import IndexArray
from activexai.oracles.probe import Probe
from activexai.vocab.box import MISSING
from activexai.vocab.distribution import Point
from activexai.vocab.donors import Donors

_TRIES_FOR_POSSIBLE = 8


def culprits(
    probe: Probe, true: Point, false: Point, rng: np.random.Generator
) -> tuple[IndexArray, Point, Point]:
    """Bring each pair of rows together until they differ in one column: that, and the two rows.

    A pair is dropped if the constraints leave no way between its rows.
    """
    true, false = np.broadcast_to(true, false.shape).copy(), false.copy()
    while len(far := np.flatnonzero((true != false).sum(axis=1) > 1)):
        probe.budget.check_reserve()
        middles, found = true[far], np.zeros(len(far), bool)
        for _ in range(_TRIES_FOR_POSSIBLE):
            for place in np.flatnonzero(~found):
                half = rng.permutation(np.flatnonzero(true[far[place]] != false[far[place]]))[::2]
                middles[place] = true[far[place]]
                middles[place, half] = false[far[place], half]
            if (found := probe.caller.vocabulary.possible(middles)).all():
                break
        outcomes = probe(middles[found])
        true[far[found][outcomes]], false[far[found][~outcomes]] = (
            middles[found][outcomes],
            middles[found][~outcomes],
        )
        true, false = np.delete(true, far[~found], axis=0), np.delete(false, far[~found], axis=0)
    if len(true):
        probe.doubt(true[0], false[0])
    return (true != false).argmax(axis=1), true, false


def boundaries(probe: Probe, columns: IndexArray, true: Point, false: Point) -> tuple[Point, Point]:
    """For pairs that differ in one column, its two neighbouring values in the data between which the outcome turns."""
    distribution, categories = probe.distribution, probe.caller.vocabulary.whole.categories
    assert isinstance(distribution, Donors)
    ends = np.c_[false[np.arange(len(columns)), columns], true[np.arange(len(columns)), columns]]
    values = {
        place: np.unique(distribution.rows[:, column])
        for place, column in enumerate(columns.tolist())
        if column not in categories and MISSING not in ends[place]
    }
    while True:
        values = {p: v[(ends[p].min() < v) & (v < ends[p].max())] for p, v in values.items()}
        if not (places := [place for place, between in values.items() if len(between)]):
            return ends[:, 1], ends[:, 0]
        rows, middles = true[places], np.array([values[place][len(values[place]) // 2] for place in places])
        rows[np.arange(len(places)), columns[places]] = middles
        for place, middle, outcome, possible in zip(
            places, middles, probe(rows), probe.caller.vocabulary.possible(rows), strict=True
        ):
            if possible:
                ends[place, int(outcome)] = middle
            else:
                del values[place]
