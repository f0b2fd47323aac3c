"""A why: variables that, kept as in the instance, keep the outcome."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from activexai.evidence import NOTHING_CHANGED, Evidence
from activexai.learn.ranking import support
from activexai.logic.formula import BoolArray, IndexArray
from activexai.oracles.budget import STOPS, Stopped, stop_reason
from activexai.oracles.probe import Probe
from activexai.reasons.checker import Checker
from activexai.reasons.hitting import smallest_set
from activexai.reasons.minimal import Minimiser
from activexai.vocab.box import Box
from activexai.vocab.distribution import Point

Weights = NDArray[np.float64]


@dataclass
class Reason:
    kept: BoolArray
    evidence: Evidence
    #: From an exact checker: for each kept variable, an input that keeps the others and changes the outcome.
    witnesses: list[Point] = field(default_factory=list)
    #: How far the kept variables may move, where that was asked for and can be proved.
    box: Box | None = None


def find_why(
    probe: Probe, checker: Checker, rng: np.random.Generator, *, smallest: bool = False, widen: bool = True
) -> Reason:
    """Get a set that holds, then drop what it can spare.

    An exact checker starts from every variable, so its answer is sound whenever it is stopped.
    Sampling grows its set from nothing, since each check that holds costs many calls.
    """
    minimiser, grown = Minimiser(checker, probe.distribution.centre), np.zeros_like(probe.distribution.free)
    try:
        if checker.exact:
            variables = minimiser.kept(checker.order())
        else:
            variables = _sampled(probe, checker, minimiser, grown, support(probe, rng))
        if smallest:
            variables = minimiser.kept(_smallest(checker, probe, variables))
        kept = minimiser.mask(variables)
        evidence = checker.evidence()
        box = checker.widened(kept) if widen else None
        if minimiser.doubt:
            return Reason(kept, checker.unfinished(kept, minimiser.doubt, may_call=False), box=box)
        witnesses = [minimiser.witnesses[variable] for variable in sorted(variables)] if checker.exact else []
        return Reason(kept, evidence, witnesses, box)
    except STOPS as stop:
        reason = stop_reason(stop)
        if minimiser.held is not None:
            kept = minimiser.mask(minimiser.held)
        else:
            kept = grown if reason == NOTHING_CHANGED else _best_guess(probe, checker, grown)
        return Reason(kept, checker.unfinished(kept, reason, may_call=isinstance(stop, Stopped)))


def _sampled(
    probe: Probe, checker: Checker, minimiser: Minimiser, kept: BoolArray, weights: Weights | None
) -> IndexArray:
    """First by the cheap screen. If that proves too kind, again with the full check at every step."""
    for screen in (True, False):
        minimiser.held = None
        _grow(probe, checker.screen if screen else checker.check, kept, weights)
        variables = np.flatnonzero(kept)
        variables = variables if weights is None else variables[np.argsort(weights[variables])]
        # Sampled precision can rise when a variable goes, so one pass is not enough.
        while len(fewer := minimiser.kept(variables, screen=screen)) < len(variables):
            variables = fewer
        kept[:] = minimiser.mask(variables)
        if screen and checker.check(kept) is None:
            break
    return variables


def _grow(
    probe: Probe, check: Callable[[BoolArray], Point | None], kept: BoolArray, weights: Weights | None
) -> None:
    while (counterexample := check(kept)) is not None:
        kept[_culprit(probe, counterexample, weights)] = True


def _culprit(probe: Probe, counterexample: Point, weights: Weights | None) -> int:
    """A variable that restores the outcome, by Hamming binary search from a counterexample to the instance."""
    differing = np.flatnonzero(counterexample != probe.distribution.centre)
    if weights is not None:
        differing = differing[np.argsort(-weights[differing], kind="stable")]
    too_few, enough = 0, len(differing)
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if weights is not None:  # the answer is probably near the front
            middle = min(middle, max(1, 2 * too_few))
        if probe.holds(probe.distribution.taking(counterexample, differing[middle:])):
            enough = middle
        else:
            too_few = middle
    return int(differing[enough - 1])


def _smallest(checker: Checker, probe: Probe, known: IndexArray) -> IndexArray:
    minimiser = Minimiser(checker, probe.distribution.centre)

    def missed(kept: IndexArray) -> IndexArray | None:
        row = checker.check(minimiser.mask(kept))
        return None if row is None else minimiser.changes(row)

    return smallest_set(known, missed)


def _best_guess(probe: Probe, checker: Checker, kept: BoolArray) -> BoolArray:
    """With no set known to hold: everything, where the answer must be sound, or else the most promising."""
    distribution = probe.distribution
    if checker.exact:
        return distribution.free.copy()
    places = np.flatnonzero(probe.outcomes()).tolist()
    if not (distribution.spread and places):
        return kept
    shown = (probe.caller.recall(places) == distribution.centre) & distribution.free
    shown = shown[shown.any(axis=1)]
    return shown[shown.sum(axis=1).argmin()] if len(shown) else kept
