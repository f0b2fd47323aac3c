"""Hitting sets, which are of use because every why meets every why-not."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from activexai.logic.formula import IndexArray
from activexai.logic.sat import solve_in_slices


def smallest_set(
    known: IndexArray, missed: Callable[[IndexArray], IndexArray | None], checkpoint: Callable[[], None]
) -> IndexArray:
    """The smallest set that works, given one that does.

    `missed(candidate)` is `None` if the candidate works, or else a set that it misses and that every
    working set meets. MaxSAT gives the smallest set that meets all of those so far.
    """
    with hitting_sets(checkpoint, smallest_first=True) as sets:
        while (candidate := sets.propose()) is not None and len(candidate) < len(known):
            if (other := missed(candidate)) is None:
                return candidate
            sets.meet(other.tolist())
    return known


class HittingSets:
    """It proposes minimal sets that meet each set given to `meet`, and hold none given to `exclude`."""

    def __init__(self, hitman: Any) -> None:
        self._hitman, self._exhausted = hitman, False

    def propose(self) -> IndexArray | None:
        found = None if self._exhausted else self._hitman.get()
        return None if found is None else np.array(sorted(found), np.intp)

    def meet(self, members: list[int]) -> None:
        self._add(self._hitman.hit, members)

    def exclude(self, members: list[int]) -> None:
        self._add(self._hitman.block, members)

    def _add(self, add: Callable[[list[int]], None], members: list[int]) -> None:
        if members:
            add(members)
        self._exhausted |= not members


@contextmanager
def hitting_sets(checkpoint: Callable[[], None], *, smallest_first: bool) -> Iterator[HittingSets]:
    """`checkpoint` runs during a search, and may raise to end it."""
    from pysat.examples.hitman import Hitman

    with Hitman(htype="sorted" if smallest_first else "lbx") as hitman:
        # Its own searches have no limit, and take over Ctrl-C.
        outer = hitman.oracle.oracle
        outer.solve = outer.solve_limited = lambda assumptions=(), **_: solve_in_slices(
            outer.solver, checkpoint, assumptions
        )
        yield HittingSets(hitman)
