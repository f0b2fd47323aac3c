"""A why: variables that, kept as in the instance, keep the outcome."""

from dataclasses import dataclass, field, replace

import numpy as np

from activexai.evidence import NOTHING_CHANGED, Evidence
from activexai.logic.formula import BoolArray, IndexArray
from activexai.oracles.budget import STOPS, Stopped, stop_reason
from activexai.oracles.probe import Probe
from activexai.reasons.checker import Checker
from activexai.reasons.guides import Bisecting, Guide, Modelling, Obstructed
from activexai.reasons.hitting import smallest_set
from activexai.reasons.minimal import Minimiser
from activexai.vocab.box import Box
from activexai.vocab.distribution import Point
from activexai.vocab.donors import Donors

_SCREENED_ATTEMPTS = 3


@dataclass
class Reason:
    kept: BoolArray
    evidence: Evidence
    #: For each kept variable, an input that keeps the others and changes the outcome.
    witnesses: list[Point] = field(default_factory=list)
    #: How far the kept variables may move, where that was asked for.
    box: Box | None = None
    #: Where the variables were taken in blocks: the members of each kept one.
    blocks: list[IndexArray] | None = None
    #: Where no why keeps to the allowed variables: an input that changes only others, and the outcome.
    obstacle: Point | None = None


def find_why(
    probe: Probe,
    checker: Checker,
    rng: np.random.Generator,
    *,
    smallest: bool = False,
    widen: bool = False,
    start: BoolArray | None = None,
    allowed: BoolArray | None = None,
) -> Reason:
    """Get a set that holds, then drop what it can spare.

    An exact checker starts from every variable, so its answer is sound whenever it is stopped.
    Sampling grows its set from `start`, or from nothing, since each check that holds costs many calls.
    Both drop the variables of `start` last, and keep none that is not `allowed`.
    """
    minimiser = Minimiser(checker, probe.distribution.centre)
    grown = np.zeros_like(probe.distribution.free) if start is None else start.copy()
    preferred, allowed = grown.copy(), np.ones_like(grown) if allowed is None else allowed
    try:
        if not checker.exact:
            guide = Modelling if isinstance(probe.distribution, Donors) else Bisecting
            variables = _sampled(checker, minimiser, grown, guide(probe, rng, allowed, preferred))
        elif allowed.all() or (row := checker.check(allowed)) is None:
            order = checker.order()[allowed[checker.order()]]
            variables = minimiser.kept(order[np.argsort(preferred[order], kind="stable")])
        else:
            minimiser.changes(row)
            evidence = checker.evidence()
            return Reason(grown, evidence, obstacle=minimiser.changed)
        if smallest:
            variables = minimiser.kept(_smallest(checker, probe, variables))
        kept = minimiser.mask(variables)
        checker.evidence()  # has the model confirm the counterexamples, before more work rests on them
        box = checker.widened(kept) if widen else None
        evidence = checker.evidence()
        if minimiser.doubt:
            return Reason(kept, checker.unfinished(kept, minimiser.doubt, may_call=False), box=box)
        witnesses = [minimiser.witnesses[variable] for variable in sorted(variables)]
        return Reason(kept, evidence, witnesses, box)
    except Obstructed as found:
        return Reason(grown, found.evidence, obstacle=found.row)
    except STOPS as stop:
        reason = stop_reason(stop)
        if minimiser.held is not None:
            kept = minimiser.mask(minimiser.held)
        else:
            kept = grown if reason == NOTHING_CHANGED else _best_guess(probe, checker, grown) & allowed
        evidence = checker.unfinished(kept, reason, may_call=isinstance(stop, Stopped))
        holding = minimiser.held is not None or allowed.all()
        return Reason(kept, evidence if holding else replace(evidence, reason=reason))


def screened(probe: Probe, checker: Checker, rng: np.random.Generator) -> BoolArray:
    """A set that passes the cheap screen, for a search that will test another one."""
    kept = np.zeros_like(probe.distribution.free)
    _settle(
        checker,
        Minimiser(checker, probe.distribution.centre),
        kept,
        Bisecting(probe, rng, ~kept, kept.copy()),
        screen=True,
    )
    return kept


def _sampled(checker: Checker, minimiser: Minimiser, kept: BoolArray, guide: Guide) -> IndexArray:
    """By the cheap screen, which learns from each failed test. If it stays too kind, by the full check."""
    for _ in range(_SCREENED_ATTEMPTS):
        _settle(checker, minimiser, kept, guide, screen=True)
        if (counterexample := checker.check(kept)) is None:
            return np.flatnonzero(kept)
        kept[guide.next_to_keep(counterexample, kept)] = True
    _settle(checker, minimiser, kept, guide, screen=False)
    return np.flatnonzero(kept)


def _settle(checker: Checker, minimiser: Minimiser, kept: BoolArray, guide: Guide, *, screen: bool) -> None:
    """Grow `kept` until it passes, and then drop what it can spare."""
    minimiser.held = None
    while (counterexample := (checker.screen if screen else checker.check)(kept)) is not None:
        kept[guide.next_to_keep(counterexample, kept)] = True
    variables = guide.weakest_first(kept)
    # Sampled precision can rise when a variable goes, so one pass is not enough.
    while len(fewer := minimiser.kept(variables, screen=screen)) < len(variables):
        variables = fewer
    kept[:] = minimiser.mask(variables)


def _smallest(checker: Checker, probe: Probe, known: IndexArray) -> IndexArray:
    minimiser = Minimiser(checker, probe.distribution.centre)

    def missed(kept: IndexArray) -> IndexArray | None:
        row = checker.check(minimiser.mask(kept))
        return None if row is None else minimiser.changes(row)

    return smallest_set(known, missed, probe.budget.check_time)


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
