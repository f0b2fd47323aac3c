"""Dropping the parts of a formula that hardly ever matter."""

import itertools
import math

from activexai.logic.formula import BoolArray, Formula, constant
from activexai.vocab.distribution import Distribution, Region

# The most that dropped causes may take from either outcome.
_LOST_SHARE = 0.02


def pruned(formula: Formula, distribution: Distribution, tolerance: float, keep: BoolArray) -> Formula:
    """A shorter formula that disagrees with this one on at most `tolerance` of each of its own sides.

    Literals are pinned to their value in the instance one at a time, least influential first. The
    value on the rows `keep` never changes.
    """
    whole, kept_values = Region(distribution, formula).chance, formula(keep)
    rare = min(whole, 1 - whole)

    def loss(places: set[int]) -> float:
        """The worst of the errors, as a share of what each may be."""
        shorter = _pinned(formula, places, distribution.centre)
        if not shorter.size or (shorter(keep) != kept_values).any():
            return math.inf
        gained, lost = (
            Region(distribution, part).chance for part in (shorter & ~formula, formula & ~shorter)
        )
        if whole > 0.5:
            gained, lost = lost, gained
        if lost >= rare:
            return math.inf
        return max(gained / (rare + gained - lost) / tolerance, lost / rare / min(_LOST_SHARE, tolerance))

    dropped: set[int] = set()
    for alone, place in sorted((loss({place}), place) for place in range(formula.size)):
        if alone <= 1 and loss(dropped | {place}) <= 1:
            dropped.add(place)
    return _pinned(formula, dropped, distribution.centre)


def _pinned(formula: Formula, places: set[int], centre: BoolArray) -> Formula:
    place = itertools.count()
    return formula.substitute(
        lambda literal: constant(literal.value == centre[literal.index]) if next(place) in places else literal
    )
