"""Whether a claimed why holds, what it can spare, and the nearest why if it does not hold."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from activexai.evidence import Evidence
from activexai.learn.shrink import shrunk
from activexai.logic.formula import BoolArray
from activexai.oracles.budget import STOPS, stop_reason
from activexai.oracles.probe import Probe
from activexai.reasons.checker import NOT_MINIMAL, Checker
from activexai.reasons.minimal import Minimiser
from activexai.reasons.why import Reason, find_why
from activexai.vocab.box import Box
from activexai.vocab.distribution import Point

Verdict = Literal["incorrect", "redundant", "minimal"]


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict | None
    evidence: Evidence
    counterexample: Point | None = None
    repaired: Reason | None = None


def judge(
    probe: Probe, checker: Checker, claimed: BoolArray, ranges: Box | None, rng: np.random.Generator
) -> Judgement:
    """With `ranges`, the claimed variables may move within them."""
    minimiser, checker.ranges = Minimiser(checker, probe.distribution.centre), ranges
    try:
        row, evidence = checker.judge(claimed)
    except STOPS as stop:
        return Judgement(
            None, replace(checker.unfinished(claimed, "", may_call=False), reason=stop_reason(stop))
        )
    if row is not None:
        if not (checker.exact or probe.distribution.spread):
            with suppress(*STOPS):
                row = shrunk(~probe, row)
        checker.ranges = None
        repaired = find_why(probe, checker, rng, start=claimed, widen=ranges is not None)
        return Judgement("incorrect", evidence, row, repaired)
    variables = np.flatnonzero(claimed)
    try:
        if checker.exact:
            order = checker.order()
            variables = np.r_[np.setdiff1d(variables, order), order[claimed[order]]]
        # Sampled precision can rise when a variable goes, so there one pass is not enough.
        while len(fewer := minimiser.kept(variables)) < len(variables) and not checker.exact:
            variables = fewer
        evidence = checker.evidence()
    except STOPS as stop:
        minimiser.doubt = stop_reason(stop)
    assert minimiser.held is not None
    kept = minimiser.mask(minimiser.held)
    box = None if ranges is None else probe.caller.vocabulary.whole.taking(ranges, kept)
    if minimiser.doubt:
        reason = f"{minimiser.doubt}; {NOT_MINIMAL}"
        unsure = Evidence("partial", evidence.scope, reason=reason)
        spared = bool((kept != claimed).any())
        return Judgement("redundant" if spared else None, unsure, repaired=Reason(kept, unsure, box=box))
    witnesses = [minimiser.witnesses[v] for v in np.flatnonzero(kept).tolist()]
    verdict: Verdict = "minimal" if (kept == claimed).all() else "redundant"
    return Judgement(verdict, evidence, repaired=Reason(kept, evidence, witnesses, box))
