"""Smallest whys and why-nots, by duality: every why meets every why-not."""

from collections.abc import Callable

import numpy as np

from activexai.logic.formula import IndexArray


def smallest_set(known: IndexArray, missed: Callable[[IndexArray], IndexArray | None]) -> IndexArray:
    """The smallest set that works, given one that does.

    `missed(candidate)` is `None` if the candidate works, or else a set that it misses and that every
    working set meets. MaxSAT gives the smallest set that meets all of those so far.
    """
    from pysat.examples.hitman import Hitman

    with Hitman(htype="sorted") as hitman:
        while len(candidate := np.array(sorted(hitman.get()), np.intp)) < len(known):
            if (other := missed(candidate)) is None:
                return candidate
            hitman.hit(other.tolist())
    return known
