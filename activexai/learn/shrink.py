"""Undoing needless changes."""

import numpy as np

from activexai.logic.formula import IndexArray
from activexai.oracles.probe import Probe


def shrink(probe: Probe, changes: IndexArray, *, ranked: bool = False) -> IndexArray:
    """Changes to the instance that still satisfy the probe, none of which can be undone alone.

    Earlier changes are undone first, in runs that double after a success and halve after a failure.
    With `ranked`, the order is believed, so runs start from one.
    """
    while True:
        before, place = len(changes), 0
        run = 1 if ranked else max(1, before // 2)
        while place < len(changes):
            run = min(run, len(changes) - place)
            trial = np.delete(changes, slice(place, place + run))
            if probe.holds(probe.distribution.flipped(trial)):
                changes, run = trial, 2 * run
            elif run > 1:
                run //= 2
            else:
                place += 1
        if len(changes) == before:
            return changes
        ranked = True
