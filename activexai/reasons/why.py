"""A why: variables that, kept as in the instance, keep the outcome."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from activexai.evidence import NOTHING_CHANGED, Evidence
from activexai.learn.ranking import support
from activexai.learn.shrink import shrink
from activexai.logic.formula import BoolArray
from activexai.oracles.budget import STOPS, Stopped, stop_reason
from activexai.oracles.probe import Probe
from activexai.reasons.checker import Checker

Check = Callable[[BoolArray], BoolArray | None]
Weights = NDArray[np.float64]


@dataclass
class Reason:
    kept: BoolArray
    evidence: Evidence
    #: From an exact checker: for each kept variable, an input that keeps the others and changes the outcome.
    witnesses: list[BoolArray] = field(default_factory=list)


def find_why(probe: Probe, checker: Checker, rng: np.random.Generator, *, smallest: bool = False) -> Reason:
    """Grow a set until it holds, one variable for each counterexample, then drop what it can spare."""
    kept = np.zeros_like(probe.distribution.free)
    held: BoolArray | None = None
    try:
        weights = None if checker.exact else support(probe, rng)
        _grow(probe, checker.screen, kept, weights)
        held = kept.copy()
        witnesses = _drop_spare(checker.screen, held, weights, once=checker.exact)
        if not checker.exact and checker.check(held) is not None:
            # The screen was too kind, so from here on every step takes the full check.
            kept, held = held, None
            _grow(probe, checker.check, kept, weights)
            held = kept.copy()
            _drop_spare(checker.check, held, weights, once=False)
        if smallest:
            held = _smallest(probe, checker, held)
            witnesses = _drop_spare(checker.check, held, weights, once=True)
        return Reason(held, checker.evidence(), witnesses if checker.exact else [])
    except STOPS as stop:
        reason = stop_reason(stop)
        if held is None:
            held = kept if reason == NOTHING_CHANGED else _best_guess(probe, checker, kept)
        return Reason(held, checker.unfinished(held, reason, may_call=isinstance(stop, Stopped)))


def _grow(probe: Probe, check: Check, kept: BoolArray, weights: Weights | None) -> None:
    while (counterexample := check(kept)) is not None:
        kept[_culprit(probe, counterexample, weights)] = True


def _culprit(probe: Probe, counterexample: BoolArray, weights: Weights | None) -> int:
    """A variable that restores the outcome, by Hamming binary search from a counterexample to the instance."""
    differing = np.flatnonzero(counterexample != probe.distribution.centre)
    if weights is not None:
        differing = differing[np.argsort(-weights[differing], kind="stable")]
    too_few, enough = 0, len(differing)
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if weights is not None:  # the answer is probably near the front
            middle = min(middle, max(1, 2 * too_few))
        if probe.holds(probe.distribution.flipped(differing[middle:])):
            enough = middle
        else:
            too_few = middle
    return int(differing[enough - 1])


def _drop_spare(check: Check, kept: BoolArray, weights: Weights | None, *, once: bool) -> list[BoolArray]:
    """Remove variables, in place, until no single removal passes; the counterexample to each removal.

    One pass is enough for an exact check. Sampled precision can rise when a variable goes.
    """
    while True:
        variables = np.flatnonzero(kept)
        witnesses = {}
        for variable in variables if weights is None else variables[np.argsort(weights[variables])]:
            fewer = kept.copy()
            fewer[variable] = False
            if (row := check(fewer)) is None:
                kept[variable] = False
            else:
                witnesses[variable] = row
        if once or len(witnesses) == len(variables):
            return [witnesses[variable] for variable in sorted(witnesses)]


def _smallest(probe: Probe, checker: Checker, known: BoolArray) -> BoolArray:
    """A why must meet every why-not, so the first smallest hitting set of them that holds is the smallest why."""
    from pysat.examples.hitman import Hitman

    with Hitman(htype="sorted") as hitman:
        while len(variables := hitman.get()) < known.sum():
            kept = np.zeros_like(known)
            kept[variables] = True
            if (row := checker.check(kept)) is None:
                return kept
            hitman.hit(shrink(~probe, np.flatnonzero(row != probe.distribution.centre)).tolist())
    return known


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
