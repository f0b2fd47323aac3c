"""A why-not: variables whose change gives another outcome."""

from dataclasses import dataclass, replace

import numpy as np

from activexai.evidence import Evidence
from activexai.learn.causes import Hunter
from activexai.learn.ranking import support
from activexai.learn.search import find, nearest_known
from activexai.learn.shrink import shrink
from activexai.learn.trial import Tester
from activexai.logic.formula import BoolArray, IndexArray
from activexai.oracles.budget import STOPS, stop_reason
from activexai.oracles.probe import Probe
from activexai.reasons.checker import Checker


@dataclass(frozen=True)
class Change:
    #: The changed input's bits, confirmed on the model, or `None` where none was found.
    row: BoolArray | None
    evidence: Evidence


def find_why_not(goal: Probe, checker: Checker, tester: Tester, rng: np.random.Generator) -> Change:
    """A minimal change that satisfies `goal`. The checker is for the opposite: that the goal is not reached."""
    confirmed = "this one input, confirmed by calling the model"
    try:
        changes = _proved(goal, checker) if checker.exact else _searched(goal, tester, rng)
    except STOPS as stop:
        row = nearest_known(goal)
        evidence = tester.partial(stop_reason(stop))
        if row is not None:
            evidence = Evidence("partial", confirmed, reason=f"{stop_reason(stop)}, so fewer changes may do")
        return Change(row, evidence)
    row = None if changes is None else goal.distribution.flipped(changes)
    if checker.exact:
        return Change(row, checker.evidence())
    if row is None:
        return Change(None, tester.partial("nothing tried gave that outcome"))
    evidence = replace(
        tester.tested([]), scope=confirmed, error=0.0, reason="undoing any one change loses it"
    )
    return Change(row, evidence)


def _proved(goal: Probe, checker: Checker) -> IndexArray | None:
    """Keep ever more of the instance while the checker still finds a way to the goal."""
    distribution = goal.distribution
    needed = np.zeros_like(distribution.free)
    row = checker.check(needed)
    while row is not None:
        changes = shrink(goal, np.flatnonzero(row != distribution.centre))
        row = None
        for variable in changes[~needed[changes]]:
            kept = np.ones_like(needed)
            kept[changes[changes != variable]] = False
            if (row := checker.check(kept)) is not None:
                break
            needed[variable] = True
        else:
            return changes
    return None


def _searched(goal: Probe, tester: Tester, rng: np.random.Generator) -> IndexArray | None:
    distribution = goal.distribution
    if distribution.sparse:
        known = nearest_known(goal)
        if known is None or (known != distribution.centre).sum() > 1:
            Hunter(goal, rng).smallest_cause()  # `find` takes the best of these calls and the earlier ones
        if nearest_known(goal) is None:
            return None
    weights = support(goal, rng)
    if (row := find(goal, rng, tester.error)) is None:
        return None
    changes = np.flatnonzero(row != distribution.centre)
    if weights is None:
        return shrink(goal, changes)
    return shrink(goal, changes[np.argsort(-weights[changes], kind="stable")], ranked=True)
