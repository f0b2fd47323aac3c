"""The search for one input with a given outcome."""

from collections.abc import Iterator

import numpy as np

from activexai.learn.causes import Hunter
from activexai.learn.ranking import support
from activexai.logic.formula import BoolArray
from activexai.oracles.probe import Probe

_CLIMBING_ROUNDS = 12
_LARGEST_BATCH = 256


def nearest_known(probe: Probe) -> BoolArray | None:
    """Of the calls so far that satisfy the probe, the one closest to the instance."""
    places = np.flatnonzero(probe.outcomes()).tolist()
    rows, distribution = probe.caller.recall(places), probe.distribution
    rows = rows[(rows == distribution.centre)[:, ~distribution.free].all(axis=1)]
    return rows[(rows != distribution.centre).sum(axis=1).argmin()] if len(rows) else None


def find(probe: Probe, rng: np.random.Generator, error: float) -> BoolArray | None:
    """An input that satisfies the probe, or `None` after a search whose length grows as 1 / `error`."""
    if (known := nearest_known(probe)) is not None:
        return known
    for rows in _proposals(probe, rng, error):
        if len(found := rows[probe(rows)]):
            return found[0].copy()
    return None


def _proposals(probe: Probe, rng: np.random.Generator, error: float) -> Iterator[BoolArray]:
    distribution = probe.distribution
    yield distribution.centre[None]
    if probe.knowledge.directions is not None and not distribution.sparse:
        box = probe.caller.vocabulary.whole.pinned(distribution.centre, ~distribution.free)
        yield probe.knowledge.pushed(distribution.centre, box.low, box.high, towards=probe.wanted)[None]
    if distribution.sparse:
        yield from (distribution.flipped(cause)[None] for cause in Hunter(probe, rng).causes())
    elif distribution.binary:
        yield distribution.opposite[None]
    if distribution.spread:
        yield from _climb(probe, rng)
    drawn = 0
    while drawn < distribution.search_length(error):
        count = min(max(2, drawn // 8 * 2), _LARGEST_BATCH)
        yield distribution.draw(rng, count)
        drawn += count


def _climb(probe: Probe, rng: np.random.Generator) -> Iterator[BoolArray]:
    """Inputs that the scores favour: the most helpful variables alone, then steps from the best call so far."""
    distribution = probe.distribution
    free = np.flatnonzero(distribution.free)
    for _ in range(_CLIMBING_ROUNDS):
        weights, margins = support(probe, rng), probe.margins()
        if weights is None or margins is None:
            return
        harmful_first = free[np.argsort(weights[free])]
        for share in (0.5, 0.75, 0.88):
            yield distribution.flipped(harmful_first[: round(share * len(free))])[None]
        best = distribution.taking(probe.caller.recall([int(margins.argmax())])[0], free)
        gains = np.where(best == distribution.centre, -weights, weights)[free]
        for variable in free[np.argsort(-(gains + rng.gumbel(size=len(free)) * gains.std()))[:4]]:
            step = best.copy()
            step[variable] ^= True
            yield step[None]
