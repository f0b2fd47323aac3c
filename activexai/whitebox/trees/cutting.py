"""Cutting each variable's values into cells within which every split goes the same way."""

from collections.abc import Callable

import numpy as np

from activexai.logic.formula import Floats, IndexArray
from activexai.vocab import Vocabulary
from activexai.vocab.cells import Cells
from activexai.vocab.distribution import Point


def cut(
    vocabulary: Vocabulary,
    owners: IndexArray,
    thresholds: list[Floats],
    features_of: Callable[[Point], Floats],
) -> Cells:
    """Cells for features that each rise with their variable, and are compared with these thresholds."""
    return Cells.between(vocabulary, _edges(vocabulary, owners, thresholds, features_of))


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
