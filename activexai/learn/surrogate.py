"""A logistic model of when a table's outcome changes, fitted to the calls so far. It only guides the search."""

import numpy as np

from activexai.learn.threads import single_threaded
from activexai.logic.formula import BoolArray, Floats, IndexArray
from activexai.oracles.probe import Probe
from activexai.vocab.box import MISSING
from activexai.vocab.distribution import Point
from activexai.vocab.donors import Donors

_RIDGE, _NEWTON_STEPS = 0.25, 5
_MAX_CALLS_FITTED, _REFERENCE_ROWS = 1_000, 256


class Surrogate:
    """Each column has two features: how far a value ranks above the instance's, and how far below."""

    def __init__(self, probe: Probe) -> None:
        self._probe, distribution = probe, probe.distribution
        assert isinstance(distribution, Donors)
        self._centre = distribution.centre
        self._reference = distribution.rows[:: -(-len(distribution.rows) // _REFERENCE_ROWS)]
        self._sorted = np.sort(self._reference, axis=0)
        self._categories = probe.caller.vocabulary.whole.categories

    @single_threaded
    def risks(self, kept: BoolArray, columns: IndexArray) -> Floats:
        """For each of the columns, the chance of another outcome if it alone were kept too, or no longer."""
        probe = self._probe
        changed = ~probe.outcomes()[-_MAX_CALLS_FITTED:]
        weights = _fit(self._features(probe.caller.recall()[-_MAX_CALLS_FITTED:], columns), changed)
        parts = (
            (self._features(self._reference, columns) * weights[1:]).reshape(-1, len(columns), 2).sum(axis=2)
        )
        odds = weights[0] + parts @ ~kept[columns]
        return _sigmoid(odds[:, None] + np.where(kept[columns], parts, -parts)).mean(axis=0)

    def _features(self, points: Point, columns: IndexArray) -> Floats:
        features = np.empty((len(points), len(columns), 2))
        for place, column in enumerate(columns.tolist()):
            values, own, known = points[:, column], self._centre[column], self._sorted[:, column]
            if column in self._categories or own == MISSING:
                features[:, place] = 0.5 * (values != own)[:, None]
            else:
                both = np.append(values, own)
                ranks = (known.searchsorted(both) + known.searchsorted(both, "right")) / len(known)
                features[:, place] = np.maximum(0, (ranks[:-1] - ranks[-1])[:, None] * [1, -1])
        return features.reshape(len(points), -1)


def _fit(features: Floats, labels: BoolArray) -> Floats:
    design = np.c_[np.ones(len(features)), features]
    weights, ridge = np.zeros(design.shape[1]), np.r_[0.01, np.full(features.shape[1], _RIDGE)]
    for _ in range(_NEWTON_STEPS):
        chances = _sigmoid(design @ weights)
        curvature = (design.T * (chances * (1 - chances))) @ design + np.diag(ridge)
        weights += np.linalg.solve(curvature, design.T @ (labels - chances) - ridge * weights)
    return weights


def _sigmoid(odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(odds / 2)
