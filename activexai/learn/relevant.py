"""The relevant variables alone, with a test of the influence that was missed."""

import numpy as np

from activexai.evidence import NOTHING_CHANGED, Evidence
from activexai.learn.relevance import Relevance
from activexai.learn.trial import PATIENT, STRICT, Side, Tester
from activexai.logic.formula import BoolArray
from activexai.oracles.budget import STOPS, stop_reason

_EXPLORING_DRAWS = 32


def find_relevant(relevance: Relevance, tester: Tester, rng: np.random.Generator, limit: int) -> Evidence:
    """Add to `relevance` until redrawing all other variables seldom changes a draw's outcome."""
    distribution = relevance.distribution
    label = relevance.probe if distribution.sparse else relevance.label
    patience = PATIENT if distribution.sparse else STRICT
    sides: list[Side] = []

    def draw_pairs(count: int) -> BoolArray:
        rows = distribution.draw(rng, count)
        return np.stack([rows, relevance.redrawn(rows)], axis=1)

    try:
        if not relevance.seed(tester.error, limit):
            return tester.partial(NOTHING_CHANGED)
        while relevance.settle(limit):
            found = len(relevance.variables)
            if found == distribution.free.sum():
                return Evidence("proved", "every variable that can change has a witness", 0.0)
            if not distribution.sparse:
                # A rare outcome hides its variables from plain draws, but not from those near its examples.
                relevance.explore(_EXPLORING_DRAWS)
                if not relevance.settle(limit) or len(relevance.variables) > found:
                    continue
            sides = [Side(draw_pairs, lambda pairs: label(pairs[:, 0]) != label(pairs[:, 1]), tester.limit)]
            if tester.passes(sides, patience):
                return tester.tested(sides)
            relevance.label(np.concatenate(sides[0].failures))
        return tester.partial(f"more than {limit} variables matter")
    except STOPS as stop:
        return tester.partial(stop_reason(stop), sides)
