"""Dropping what is not needed."""

from collections.abc import Callable

import numpy as np

from activexai.logic.formula import IndexArray
from activexai.oracles.probe import Probe
from activexai.vocab.distribution import Point


def thin(
    items: IndexArray, enough: Callable[[IndexArray], bool], *, run: int = 1, growth: int = 2
) -> IndexArray:
    """One pass that drops items, earliest first, while the rest are `enough`.

    They go in runs, which grow after a success and halve after a failure. An item that stays has failed alone.
    """
    place = 0
    while place < len(items):
        run = min(run, len(items) - place)
        if enough(fewer := np.concatenate([items[:place], items[place + run :]])):
            items, run = fewer, growth * run
        elif run > 1:
            run //= 2
        else:
            place += 1
    return items


def shrink(
    probe: Probe, changes: IndexArray, source: Point | None = None, *, ranked: bool = False
) -> IndexArray:
    """Changes to the instance that still satisfy the probe, none of which can be undone alone.

    The changed values come from `source`; bits are flipped. With `ranked`, the first are likeliest to go.
    """
    distribution = probe.distribution
    source = distribution.opposite if source is None else source

    margins: dict[int, float] = {}
    current = changes

    def enough(fewer: IndexArray) -> bool:
        nonlocal current
        answer = probe.answer(distribution.taking(source, fewer))
        if len(fewer) == len(current) - 1 and (margin := probe.target.margin(answer)) is not None:
            margins[int(np.setdiff1d(current, fewer)[0])] = margin if probe.wanted else -margin
        current = fewer if probe.accepts(answer) else current
        return current is fewer

    run = 1 if ranked else max(1, len(changes) // 2)
    while len(fewer := thin(changes, enough, run=run)) < len(changes):
        # Every success forces another pass, so those that came closest are tried first.
        changes, run = np.array(sorted(fewer, key=lambda variable: -margins.get(variable, 0)), np.intp), 1
    return changes


def shrunk(probe: Probe, row: Point) -> Point:
    """An input that satisfies the probe, brought back towards the instance until every change is needed."""
    return probe.distribution.taking(
        row, shrink(probe, np.flatnonzero(row != probe.distribution.centre), row)
    )
