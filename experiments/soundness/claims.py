"""The questions put to each model, and what must be so if the answer says "proved"."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from activexai import Explainer, Formula
from activexai.results import Audit, Result, Rule, Validation, Why, WhyNot
from experiments.soundness.truth import Case, equal

#: A result, and what is wrong with it. The faults are looked for only if it is proved.
Claim = tuple[Result, Iterator[str]]
_RULE_VARIABLES = 6


def claims(case: Case) -> Iterator[Claim]:
    explainer, rng, count = Explainer(case.model, case.vocabulary, **case.options), case.rng, len(case.axes)
    yield (why := explainer.why()), why_faults(case, why)
    if why.label != case.label:  # the instance is itself a tie that turns with the batch
        return
    yield (why_not := explainer.why_not()), why_not_faults(case, why_not, None, [])
    if rng.random() < 0.5 and why.evidence.kind == "proved":
        smallest = explainer.why(smallest=True, widen=False)
        yield smallest, why_faults(case, smallest, smallest=True)
    if len(rivals := np.setdiff1d(case.labels, [case.label])):
        wanted, locked = rng.choice(rivals).item(), np.flatnonzero(rng.random(count) < 0.4).tolist()
        why_not = explainer.why_not(wanted, locked=locked, smallest=why.evidence.kind == "proved")
        yield why_not, why_not_faults(case, why_not, wanted, locked)
    claimed = sorted(set(why.variables) ^ set(np.flatnonzero(rng.random(count) < 1 / count).tolist()))
    yield (audit := explainer.audit(claimed)), audit_faults(case, audit, claimed)
    if case.binary:
        formula = why.formula
        if count <= _RULE_VARIABLES:
            yield (rule := explainer.rule(implies=rng.random() < 0.3)), rule_faults(case, rule)
            formula = rule.formula
        for implies in (False, True):
            validation = explainer.validate(nudged(formula, count, rng), implies=implies)
            yield validation, validation_faults(case, validation)


def nudged(formula: Formula, count: int, rng: np.random.Generator) -> Formula:
    """The formula, or one that differs from it on a few inputs."""
    variables = map(Formula.variable, rng.permutation(count)[: rng.integers(1, count + 1)].tolist())
    term, *rest = (variable if rng.integers(2) else ~variable for variable in variables)
    for literal in rest:
        term &= literal
    return (formula, formula | term, formula & ~term)[rng.integers(3)]


def why_faults(case: Case, why: Why, *, smallest: bool = False) -> Iterator[str]:
    if why.label != case.label or not case.keeps(why.variables):
        yield "the why does not keep the label"
    if why.conditions:
        yield from _interval_faults(case, why)
    if why.variables:
        witnesses, own = case.decode(why.witnesses), np.eye(len(why.variables), dtype=bool)
        if not case.in_scope(witnesses) or (equal(witnesses, case.home)[:, why.variables] == own).any():
            yield "a witness is out of scope, or does not change just its own feature of the why"
        if (case.predict(why.witnesses) == case.label).any():
            yield "a witness keeps the label"
    if smallest and not case.wide:
        fewer = np.arange(2 ** len(case.axes))
        fewer = fewer[np.bitwise_count(fewer) == len(why.variables) - 1]
        for change in case.changes[np.argsort(np.bitwise_count(case.changes))].tolist():
            if not len(fewer := fewer[fewer & change > 0]):
                break
        if len(fewer):
            yield "a smaller why exists"


def _interval_faults(case: Case, why: Why) -> Iterator[str]:
    points, labels = case.points, case.labels
    if case.wide:
        axes = list(case.axes)
        for variable, condition in zip(why.variables, why.conditions, strict=True):
            values = np.r_[
                axes[variable], [end for end in (condition.low, condition.high) if end is not None]
            ]
            varied = np.where(np.arange(len(axes)) == variable, values[:, None], case.home)
            axes[variable] = np.r_[case.home[variable], values[condition(case.batch(varied))]]
        labels = case.labels_of(points := np.vstack([case.home, case.sample(axes)]))
    covered = why.applies(case.batch(points))
    if (labels[covered] != case.label).any():
        yield "the why's intervals hold an input with another label"
    if not covered[equal(points, case.home).all(axis=1)].all():
        yield "the why does not apply to its own instance"


def why_not_faults(case: Case, why_not: WhyNot, wanted: Any, locked: list[int]) -> Iterator[str]:
    def reached(labels: np.ndarray) -> np.ndarray:
        return labels != case.label if wanted is None else labels == wanted

    changes = case.moved[reached(case.labels) & ~case.moved[:, locked].any(axis=1)]
    if why_not.input is None:
        if len(changes):
            yield "a change exists"
        return
    batch = _as_batch(why_not.input)
    point, label = case.decode(batch), np.asarray(case.predict(batch))
    moved = ~equal(point[0], case.home)
    if not (reached(label).all() and label[0] == why_not.label and case.in_scope(point)):
        yield "the changed input is out of scope, or does not get the label"
    if moved[locked].any() or tuple(np.flatnonzero(moved)) != why_not.variables:
        yield "the changed input changes other variables"
    fewer = changes[changes.sum(axis=1) < moved.sum()]
    if len(fewer) and (why_not.smallest or not fewer[:, ~moved].any(axis=1).all()):
        yield "fewer changes would do"


def audit_faults(case: Case, audit: Audit, claimed: list[int]) -> Iterator[str]:
    if audit.verdict == "incorrect":
        point = case.decode(batch := _as_batch(audit.counterexample))
        meets = case.in_scope(point) and equal(point, case.home)[:, claimed].all()
        if not meets or case.predict(batch)[0] == case.label:
            yield "the counterexample does not refute the claim"
    elif not case.keeps(claimed):
        yield "an incorrect claim passed"
    elif not case.wide:
        spare = any(case.keeps(set(claimed) - {variable}) for variable in claimed)
        if spare != (audit.verdict == "redundant"):
            yield f"the claim is not {audit.verdict}"
    if audit.repaired is not None and audit.repaired.evidence.kind == "proved":
        yield from why_faults(case, audit.repaired)


def rule_faults(case: Case, rule: Rule) -> Iterator[str]:
    if _refuting(case, rule, case.points, case.labels).any():
        yield "the rule fails on an input"


def validation_faults(case: Case, validation: Validation) -> Iterator[str]:
    if validation.holds:
        if _refuting(case, validation, case.points, case.labels).any():
            yield "the formula fails on an input"
        return
    batch = _as_batch(validation.counterexample)
    if not _refuting(case, validation, case.decode(batch), case.predict(batch)).all():
        yield "the counterexample does not refute the formula"


def _refuting(case: Case, claim: Rule | Validation, points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    said, truth = claim.formula(points == 1), labels == case.label
    return said & ~truth if claim.implies else said != truth


def _as_batch(one: Any) -> Any:
    return one if hasattr(one, "iloc") else one[None]
