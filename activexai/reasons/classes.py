"""A whole class's explanations and counterexamples: each breaks all of the other kind (Ignatiev et al. 2019).

A term fixes some variables to one cell each, and breaks another if the two fix some variable differently.
"""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from activexai.learn.shrink import thin
from activexai.logic.formula import IndexArray
from activexai.reasons.checker import Checker
from activexai.reasons.hitting import hitting_sets
from activexai.vocab.cells import Cells
from activexai.vocab.distribution import Point


def terms(
    checker: Checker, cells: Cells, outcome: bool, opposing: list[IndexArray], checkpoint: Callable[[], None]
) -> Iterator[IndexArray]:
    """Every minimal term that is enough for the outcome. Those of the other are added to `opposing` on the way."""
    usable = np.zeros(len(cells.starts) - 1, bool)
    usable[checker.order()] = True

    def refuting(term: IndexArray, claimed: bool) -> Point | None:
        checker.renew()
        return checker.find(
            cells.example(term), np.isin(np.arange(len(usable)), cells.variable[term]), not claimed
        )

    def breaking(term: IndexArray) -> list[int]:
        return np.setdiff1d(np.flatnonzero(np.isin(cells.variable, cells.variable[term])), term).tolist()

    with hitting_sets(checkpoint, smallest_first=False) as sets:
        for variable in np.flatnonzero(usable).tolist():
            checkpoint()
            for pair in itertools.combinations(range(*cells.starts[variable : variable + 2]), 2):
                sets.exclude(list(pair))
        for known in opposing:
            sets.meet(breaking(known))
        while (term := sets.propose()) is not None:
            if (row := refuting(term, outcome)) is None:
                sets.exclude(term.tolist())
                yield term
            else:
                whole = cells.holding(row)[usable]
                opposing.append(thin(whole, lambda fewer: refuting(fewer, not outcome) is None))
                sets.meet(breaking(opposing[-1]))


def nearest(counterexamples: list[IndexArray], cells: Cells, centre: Point) -> Point:
    """The instance, changed to meet the counterexample that disagrees with it least."""
    home = cells.holding(centre)
    term = min(counterexamples, key=lambda term: len(np.setdiff1d(term, home)))
    home[cells.variable[term]] = term
    return cells.point(home, cells.vocabulary.whole)
