"""A whole class: the terms that are enough for it, and those that rule it out."""

import itertools
from dataclasses import replace
from typing import Any

from activexai.evidence import Evidence
from activexai.inquiry import NEEDS_PROOF, Inquiry
from activexai.logic.formula import Formula, IndexArray, Literal, all_of
from activexai.logic.words import counted
from activexai.oracles.budget import STOPS, Stopped, stop_reason
from activexai.reasons.classes import nearest, terms
from activexai.reasons.why_not import Change
from activexai.results import ClassTerms
from activexai.whitebox.exact import SetAside

_LISTED = 8


def class_terms(inquiry: Inquiry, label: Any, max_terms: int) -> ClassTerms:
    probe, vocabulary = inquiry.aim.probe if label is None else inquiry.aim.giving(label), inquiry.vocabulary
    found: dict[bool, list[IndexArray]] = {True: [], False: []}
    with inquiry.white_box.checker(probe, inquiry.rng, everywhere=True) as exact:
        if exact is None:
            raise ValueError(f"class_terms() {NEEDS_PROOF}")
        cells, met = inquiry.white_box.cells(), list[IndexArray]()
        try:
            for outcome, opposing in ((True, met), (False, found[True])):
                for term in itertools.islice(
                    terms(exact, cells, outcome, opposing, probe.budget.check_time), max_terms + 1
                ):
                    found[outcome].append(term)
                if len(found[outcome]) > max_terms:
                    raise Stopped(f"there are more than {max_terms:,} terms")
            evidence = exact.evidence()
        except (*STOPS, SetAside) as stop:
            reason = f"{stop_reason(stop)}; those given hold, but there are others"
            evidence = Evidence("partial", vocabulary.scope(drawn=False), reason=reason)
            found[False] = list({tuple(term): term for term in (*met, *found[False])}.values())
    adversarial, centre = None, probe.distribution.centre
    if vocabulary.has_instance and found[False] and evidence.kind == "proved" and probe.holds(centre):
        try:
            if probe.holds(row := nearest(found[False], cells, centre)):
                raise SetAside("the model does not confirm a counterexample found in its white box")
            adversarial = inquiry.narrator(~probe).why_not(Change(row, evidence, smallest=True))
        except STOPS as stop:
            inquiry.notes.append(f"The nearest adversarial example was not confirmed: {stop_reason(stop)}.")
    conditions = () if vocabulary.distribution.binary else cells.conditions()

    def formula(term: IndexArray) -> Formula:
        if conditions:
            return all_of(conditions[cell].literal(cell) for cell in term.tolist())
        return all_of(
            Literal(v, bool(cells.low[c]), vocabulary.wording(v))
            for c in term
            for v in [int(cells.variable[c])]
        )

    enough, against = (
        tuple(map(formula, sorted(found[outcome][:max_terms], key=lambda term: (len(term), term.tolist()))))
        for outcome in (True, False)
    )
    notes = [f"Enough: {term}." for term in enough[:_LISTED]] + [
        f"Rules it out: {term}." for term in against[:_LISTED]
    ]
    notes += [] if adversarial is None else [f"The nearest adversarial example: {adversarial.sentence}"]
    used = sorted({variable for term in found[True] for variable in cells.variable[term].tolist()})
    counts = f"{counted(len(enough), 'explanation')} and {counted(len(against), 'counterexample')}"
    sentence = f"that {probe.claim} has {counts}"
    common = inquiry.narrator(probe).common(sentence, vocabulary.reported(used).tolist(), evidence, notes)
    result = ClassTerms(
        explanations=enough, counterexamples=against, conditions=conditions, adversarial=adversarial, **common
    )
    return replace(result, calls=result.calls + (adversarial.calls if adversarial else 0))
