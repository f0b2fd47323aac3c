"""Checking a formula that the user brings."""

import numpy as np

from activexai.evidence import CONFIRMED, NOTHING_CHANGED, Evidence
from activexai.learn.prover import Prover
from activexai.learn.relevance import Relevance
from activexai.learn.sides import TwoSides
from activexai.learn.trial import STRICT, Side, Tester
from activexai.logic.formula import BoolArray, Formula
from activexai.oracles.budget import STOPS, stop_reason

_MAX_CAUSE_VARIABLES = 256
_REFUTED = Evidence("proved", CONFIRMED)


def validate(
    formula: Formula,
    relevance: Relevance,
    tester: Tester,
    prover: Prover | None,
    *,
    rng: np.random.Generator,
    implies: bool,
) -> tuple[BoolArray | None, Evidence]:
    """A counterexample, or `None` with the evidence that there is none."""
    probe = relevance.probe
    sides: list[Side] = []
    try:
        if prover is not None:
            row = prover.counterexample(formula, implies=implies)
            return (None, prover.proof()) if row is None else (row, _REFUTED)
        both_outcomes = relevance.seed(tester.error, _MAX_CAUSE_VARIABLES)
        rows = probe.caller.recall()
        claimed, outcomes = formula(rows), probe.outcomes()
        if len(wrong := rows[(claimed != outcomes) & (claimed | (not implies))]):
            probe.caller.confirm(row := wrong[(wrong != probe.distribution.centre).sum(axis=1).argmin()])
            return row, _REFUTED
        trial = TwoSides(formula, probe.surprises, probe.distribution, rng, tester.limit)
        sides = trial.only(True) if implies else trial.hunting()
        if not tester.test(sides, STRICT):
            probe.caller.confirm(trial.failures[0])
            return trial.failures[0], _REFUTED
        if not both_outcomes and len(trial.sides) < 2:
            return None, tester.partial(NOTHING_CHANGED, sides)
        return None, tester.tested(sides) if sides else tester.partial("the formula is true on no input")
    except STOPS as stop:
        return None, tester.partial(stop_reason(stop), sides)
