"""A why-not: variables whose change gives another outcome."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from activexai.evidence import CONFIRMED, Evidence
from activexai.learn.causes import Hunter
from activexai.learn.ranking import support
from activexai.learn.search import find, nearest_known
from activexai.learn.shrink import shrink
from activexai.learn.trial import Tester
from activexai.logic.formula import IndexArray
from activexai.oracles.budget import STOPS, stop_reason
from activexai.oracles.probe import Probe
from activexai.reasons.checker import Checker, Unknown
from activexai.reasons.hitting import smallest_set
from activexai.reasons.minimal import Minimiser
from activexai.vocab.distribution import Point

NOT_FOUND = "nothing tried gave that outcome"
# Checks spent on looking for the smallest change when the user did not insist on it.
_FEW_VARIABLES, _CHECKS_FOR_FEW, _CHECKS_FOR_MANY = 14, 3000, 60


@dataclass(frozen=True)
class Change:
    #: The changed input, confirmed on the model, or `None` where none was found.
    row: Point | None
    evidence: Evidence
    #: Whether it is proved that no change of fewer variables would do.
    smallest: bool = False
    #: Where the variables were taken in blocks: the members of each changed one.
    blocks: list[IndexArray] | None = None


def find_why_not(
    goal: Probe, checker: Checker, tester: Tester, rng: np.random.Generator, *, smallest: bool = False
) -> Change:
    """A minimal change that satisfies `goal`. The checker is for the opposite: that the goal is not reached."""
    minimiser = Minimiser(checker, goal.distribution.centre)
    try:
        if checker.exact:
            return _proved(goal, checker, minimiser, insist=smallest)
        if (row := _searched(goal, tester, rng)) is None:
            return Change(None, tester.partial(NOT_FOUND))
        goal.doubt(row, goal.distribution.centre)
        reason = "undoing any one change loses it"
        return Change(row, replace(tester.tested([]), scope=CONFIRMED, error=0.0, reason=reason))
    except STOPS as stop:
        if minimiser.changed is not None:
            with suppress(*STOPS):
                goal.holds(minimiser.changed)
        if (row := nearest_known(goal)) is None:
            return Change(None, tester.partial(stop_reason(stop)))
        return Change(
            row, Evidence("partial", CONFIRMED, reason=f"{stop_reason(stop)}, so fewer changes may do")
        )


def _proved(goal: Probe, checker: Checker, minimiser: Minimiser, *, insist: bool) -> Change:
    if (row := checker.check(np.zeros_like(goal.distribution.free))) is None:
        return Change(None, checker.evidence())
    known = minimiser.changes(row)
    checker.evidence()  # has the model confirm it now, so that it survives a stop
    if minimiser.doubt:
        raise Unknown(minimiser.doubt)
    try:
        smaller = _smaller(goal, checker, known, insist=insist)
    except Unknown:
        if insist:
            raise
        return Change(minimiser.changed, checker.evidence())
    return Change(minimiser.changed if smaller is None else smaller, checker.evidence(), smallest=True)


def _smaller(goal: Probe, checker: Checker, known: IndexArray, *, insist: bool) -> Point | None:
    """The smallest change, unless that is `known`: by counting where the checker can, or else by duality."""
    with suppress(Unknown):
        rows = (checker.changing_at_most(count, insist=insist) for count in range(1, len(known)))
        return next((row for row in rows if row is not None), None)
    order, whys = checker.order(), Minimiser(checker, goal.distribution.centre)
    patience = np.inf if insist else _CHECKS_FOR_FEW if len(order) <= _FEW_VARIABLES else _CHECKS_FOR_MANY
    found: Point | None = None

    def missed(changes: IndexArray) -> IndexArray | None:
        nonlocal found
        if whys.checks > patience:
            raise Unknown("the search for the smallest change is long")
        found = whys.check(~whys.mask(changes))
        return whys.kept(order[~np.isin(order, changes)]) if found is None else None

    smallest_set(known, missed, goal.budget.check_time)
    return found


def _searched(goal: Probe, tester: Tester, rng: np.random.Generator) -> Point | None:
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
    changes = changes if weights is None else changes[np.argsort(-weights[changes], kind="stable")]
    return distribution.taking(row, shrink(goal, changes, row, ranked=weights is not None))
