"""Dropping the parts of a formula that hardly ever matter."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from activexai.logic.diagram import Diagram
from activexai.logic.formula import BoolArray, Formula, constant
from activexai.vocab import Distribution

# The most that dropped causes may take from either outcome.
_LOST_SHARE = 0.02


def pruned(
    formula: Formula,
    distribution: Distribution,
    tolerance: float,
    keep: BoolArray,
    checkpoint: Callable[[], None] = lambda: None,
) -> Formula:
    """A shorter formula that disagrees with this one on at most `tolerance` of each of its own sides.

    Literals are pinned to their value in the instance one at a time, least influential first. The
    value on the rows `keep` never changes.
    """
    diagram, kept_values, [rate] = Diagram(formula), formula(keep), distribution.rates
    chance = diagram.chance_of(np.where(distribution.centre[diagram.order], 1 - rate, rate).tolist())
    rare = chance(diagram.root)
    if rare > 0.5:
        return ~pruned(~formula, distribution, tolerance, keep, checkpoint)

    def shortened(places: set[int]) -> Formula | None:
        checkpoint()
        shorter = _pinned(formula, places, distribution.centre)
        return shorter if shorter.size and (shorter(keep) == kept_values).all() else None

    def loss(places: set[int]) -> float:
        """The worse of the two errors, as a share of what each may be."""
        if (shorter := shortened(places)) is None:
            return math.inf
        node = diagram.compile(shorter)
        if not (shared := chance(diagram.both(node, diagram.root))):
            return math.inf
        return max((1 - shared / chance(node)) / tolerance, (1 - shared / rare) / min(_LOST_SHARE, tolerance))

    # Most often everything can go that the rows in `keep` do not need, which one check settles.
    dropped = {place for place in range(formula.size) if shortened({place}) is not None}
    if loss(dropped) > 1:
        by_loss, dropped = sorted((loss({place}), place) for place in dropped), set()
        for alone, place in by_loss:
            if alone <= 1 and loss(dropped | {place}) <= 1:
                dropped.add(place)
    return _pinned(formula, dropped, distribution.centre)


def _pinned(formula: Formula, places: set[int], centre: BoolArray) -> Formula:
    place = itertools.count()
    return formula.substitute(
        lambda literal: constant(literal.value == centre[literal.index]) if next(place) in places else literal
    )
