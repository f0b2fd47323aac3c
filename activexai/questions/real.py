"""Questions whose scope is the real inputs: a table's rows, or examples described by concepts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from activexai.evidence import CONFIRMED, NOTHING_CHANGED, Evidence
from activexai.inquiry import Inquiry
from activexai.learn.culprits import culprits
from activexai.learn.population import Population
from activexai.learn.real_rule import RealRuleLearner
from activexai.learn.rule import IMPLICATION_SIZE
from activexai.learn.trial import BRISK, Side
from activexai.logic.formula import BoolArray, Formula
from activexai.narration import Findings
from activexai.oracles.budget import STOPS, Stopped, stop_reason
from activexai.oracles.probe import Probe
from activexai.reasons.real import nearest_other, real_why
from activexai.reasons.why import Reason
from activexai.reasons.why_not import Change
from activexai.results import Relevant, Rule, Validation, Why, WhyNot
from activexai.vocab import Table
from activexai.vocab.conditions import Condition, as_bits
from activexai.vocab.distribution import Point
from activexai.vocab.donors import accepted
from activexai.vocab.examples import Examples
from activexai.vocab.predicates import Cuts, Given, Predicates

_RULE_SIZE = 24
_PAIRS = 8


def rule(inquiry: Inquiry, implies: bool, max_size: int | None) -> Rule:
    probe, predicates = inquiry.aim.probe, _predicates(inquiry)
    size = max_size or (IMPLICATION_SIZE if implies else _RULE_SIZE)
    learned = RealRuleLearner(
        population_of(inquiry, probe), predicates, implies=implies, max_size=size
    ).learn()
    formula, used = learned.formula.named(predicates.wordings.__getitem__), learned.formula.variables
    if isinstance(predicates, Cuts):
        formula = formula.substitute(lambda literal: replace(literal, index=used.index(literal.index)))
    return inquiry.narrator(probe).real_rule(
        replace(learned, formula=formula),
        {predicates.variables[index] for index in used},
        tuple(predicates.conditions[index] for index in used if predicates.conditions),
        implies=implies,
    )


def why(inquiry: Inquiry) -> Why:
    probe, predicates, table = inquiry.aim.as_on_instance(), _predicates(inquiry), inquiry.vocabulary
    population = population_of(inquiry, probe)
    real, centre = real_why(population, predicates), probe.distribution.centre
    kept, box = np.isin(np.arange(len(table)), [predicates.variables[index] for index in real.kept]), None
    if isinstance(predicates, Cuts):
        box = predicates.around(centre, real.kept)
    asked = population.outcomes[population.fair_sample(real.rows)]
    found = Findings(
        coverage=float(real.rows.mean()),
        rows=int(real.rows.sum()),
        precision=float(asked.mean()) if len(asked) else None,
        rows_asked=len(asked),
        conflict=real.conflict,
    )
    return inquiry.narrator(probe).why(Reason(kept, real.evidence, box=box), found)


def why_not(inquiry: Inquiry, label: Any, locked: Iterable[int | str]) -> WhyNot:
    examples, goal = inquiry.vocabulary, inquiry.aim.goal(label)
    assert isinstance(examples, Examples)
    population = population_of(inquiry, goal)
    changes = examples.described(population.rows) != examples.described(goal.distribution.centre)
    still = examples.indices(locked)
    place, evidence = nearest_other(population, changes, ~changes[:, list(still)].any(axis=1))
    change = Change(None if place is None else population.rows[place], evidence)
    return inquiry.narrator(replace(goal, locked=still)).why_not(change)


def validate(
    inquiry: Inquiry, formula: Formula, conditions: Sequence[Condition], implies: bool
) -> Validation:
    probe, vocabulary = inquiry.aim.probe, inquiry.vocabulary
    population, row = population_of(inquiry, probe), None
    if isinstance(vocabulary, Examples):
        true = formula(vocabulary.described(population.rows))
    elif conditions:
        rows = vocabulary.inputs(population.rows)
        true = formula(as_bits(conditions, rows))
    else:
        raise ValueError("over a table, validate takes a Rule, whose conditions say what its variables mean")
    claims = {True: true} if implies else {True: true, False: ~true}
    try:
        evidence = population.judge(claims) if true.any() or not implies else None
        if len(
            wrong := np.flatnonzero(population.known & (true != population.outcomes) & (true | (not implies)))
        ):
            probe.caller.confirm(row := population.rows[wrong[0]])
            evidence = Evidence("proved", CONFIRMED)
    except STOPS as stop:
        evidence = population.tester.partial(stop_reason(stop))
    evidence = evidence or population.tester.partial("the formula is true on no input")
    variables = None if isinstance(vocabulary, Examples) else vocabulary.indices(c.name for c in conditions)
    return inquiry.narrator(probe).validation(
        formula, row, evidence, None, implies=implies, variables=variables
    )


def relevant(inquiry: Inquiry, max_variables: int) -> Relevant:
    """Columns, until taking all the others from another row seldom changes a row's outcome."""
    if isinstance(inquiry.vocabulary, Examples):
        raise ValueError("these concepts cannot be changed one at a time, so ask for a rule() instead")
    probe, rng = inquiry.aim.probe, inquiry.rng
    population, witnesses = population_of(inquiry, probe), dict[int, tuple[Point, Point]]()
    rows, tester, sides = population.rows, population.tester, list[Side]()

    def possible_pairs(count: int) -> Point:
        places = rng.integers(len(rows), size=count)
        first, second = rows[places], rows[places - rng.integers(1, len(rows), size=count)]
        mixed = np.where(
            ~probe.distribution.free | np.isin(np.arange(rows.shape[1]), list(witnesses)), first, second
        )
        return np.stack([first, mixed], axis=1)[inquiry.vocabulary.possible(mixed)]

    def pairs(count: int) -> Point:
        if len(drawn := accepted(possible_pairs, count)) < count:
            raise Stopped("the constraints leave too few ways to mix two rows")
        return drawn

    def differ(drawn: Point) -> BoolArray:
        return np.asarray(np.not_equal(*probe(np.vstack([drawn[:, 0], drawn[:, 1]])).reshape(2, -1)))

    try:
        if not (population.seek(True) and population.seek(False)):
            return inquiry.narrator(probe).relevant({}, tester.partial(NOTHING_CHANGED))
        known = rows[population.known]
        failures = np.array(
            [[known[(population.outcomes[population.known] == value).argmax()] for value in (0, 1)]]
        )
        while len(witnesses) <= max_variables:
            first_true = probe(failures[:, 0])[:, None]
            true, false = (np.where(first_true, *failures.swapaxes(0, 1)[::step]) for step in (1, -1))
            columns, true, false = culprits(probe, true, false, rng)
            witnesses |= {column: pair for column, *pair in zip(columns.tolist(), false, true, strict=True)}
            if tester.passes(sides := [Side(pairs, differ, tester.limit, least_batch=2 * _PAIRS)], BRISK):
                return inquiry.narrator(probe).relevant(witnesses, tester.tested(sides))
            if not len(columns):
                break
            failures = np.array(sides[0].failures[:_PAIRS])
        reason = (
            f"more than {max_variables} variables matter" if len(columns) else "the constraints hide a column"
        )
    except STOPS as stop:
        reason = stop_reason(stop)
    return inquiry.narrator(probe).relevant(witnesses, tester.partial(reason, sides))


def population_of(inquiry: Inquiry, probe: Probe) -> Population:
    vocabulary = inquiry.vocabulary
    scope = (
        f"the table's {len(vocabulary.distribution.rows):,} rows" if isinstance(vocabulary, Table) else None
    )
    return Population(probe, inquiry.tester(probe, scope), inquiry.rng)


def _predicates(inquiry: Inquiry) -> Predicates:
    vocabulary = inquiry.vocabulary
    if inquiry.white_box.required:
        raise ValueError("white_box=True, but a claim about the real rows is tested, not proved")
    if isinstance(vocabulary, Examples):
        return Given(vocabulary)
    if not isinstance(vocabulary, Table):
        raise ValueError(f"realistic=True needs real rows, which {type(vocabulary).__name__} does not have")
    return Cuts(vocabulary)
