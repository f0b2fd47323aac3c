"""One rule from several whys: any of them is enough for the label."""

from collections.abc import Sequence

import numpy as np

from activexai.inquiry import Inquiry
from activexai.learn.real_rule import RealRule
from activexai.logic.formula import BoolArray, Formula, all_of, any_of
from activexai.oracles.budget import STOPS, Stopped, stop_reason
from activexai.oracles.targets import quoted
from activexai.questions.real import population_of
from activexai.results import Rule, Why
from activexai.vocab import Table

_COVERAGE_DRAWS = 200


def combine(inquiry: Inquiry, whys: Sequence[Why], max_size: int | None) -> Rule:
    table = inquiry.vocabulary
    if not isinstance(table, Table):
        raise ValueError(
            "combine is for a table's whys; for others, join their formulas with | and validate that"
        )
    if len(labels := {why.label for why in whys}) != 1:
        raise ValueError(
            f"the whys must all be for one label, not {', '.join(sorted(map(quoted, labels))) or 'none'}"
        )
    probe = inquiry.aim.giving(labels.pop())
    population = population_of(inquiry, probe)
    rows = table.inputs(population.rows)
    whys = [why for why in whys if why.conditions]
    chosen, true = _cover(
        [why.applies(rows) for why in whys], [len(why.conditions) for why in whys], max_size
    )
    if not chosen:
        raise ValueError(
            f"none of the whys applies to a row of this table{f' in {max_size} conditions' * bool(max_size)}"
        )
    conditions = list(dict.fromkeys(condition for place in chosen for condition in whys[place].conditions))
    literals = {condition: condition.literal(index) for index, condition in enumerate(conditions)}
    formula: Formula = any_of(all_of(literals[c] for c in whys[place].conditions) for place in chosen)
    try:
        # The whys may come from another model, so even proved ones are put to this one.
        evidence = population.judge({True: true}) or population.measured(
            {True: true}, "together the whys err too often", may_call=True
        )
        population.draw(_COVERAGE_DRAWS, ~true)
    except STOPS as stop:
        evidence = population.measured({True: true}, stop_reason(stop), may_call=isinstance(stop, Stopped))
    variables = table.indices(condition.name for condition in conditions)
    learned = RealRule(formula, evidence, population.coverage(true, True))
    return inquiry.narrator(probe).real_rule(learned, variables, tuple(conditions), implies=True)


def _cover(masks: list[BoolArray], sizes: list[int], max_size: int | None) -> tuple[list[int], BoolArray]:
    """Greedily, the whys that add the most rows for their size, and the rows that they cover."""
    chosen, covered, room = list[int](), np.zeros(len(masks[0]) if masks else 0, bool), max_size or np.inf
    while gains := {
        place: gain / sizes[place]
        for place, mask in enumerate(masks)
        if sizes[place] <= room and (gain := (mask & ~covered).sum())
    }:
        chosen.append(best := max(gains, key=gains.__getitem__))
        covered, room = covered | masks[best], room - sizes[best]
    return chosen, covered
