"""Why and why not among real inputs alone."""

from dataclasses import dataclass, replace

import numpy as np

from activexai.evidence import CONFIRMED, NOTHING_CHANGED, Evidence
from activexai.learn.culprits import boundaries, culprits
from activexai.learn.population import Population
from activexai.learn.terms import Prices, good_terms
from activexai.logic.formula import BoolArray
from activexai.oracles.budget import STOPS, Stopped, stop_reason
from activexai.vocab.distribution import Point
from activexai.vocab.predicates import Cuts, Predicates

_FIRST_DRAWS, _ROUNDS, _MAX_LENGTH = 64, 8, 12
_PAIRS, _EVEN_CUTS = 8, 10
#: A further predicate must be worth this share of the rows that have the outcome.
_LITERAL_PRICE = 0.04
#: A why that so few real inputs meet says nothing about others like them.
_FEWEST_ROWS = 5
_BATCH = 16


@dataclass(frozen=True)
class RealReason:
    #: The predicates that are kept as on the instance, and the rows on which they all are.
    kept: list[int]
    rows: BoolArray
    evidence: Evidence
    #: An input with another outcome, and then the instance, that no predicate tells apart.
    conflict: Point | None = None


def real_why(population: Population, predicates: Predicates) -> RealReason:
    """The conjunction that covers most rows and seldom errs, in columns that were shown to matter."""
    probe, centre = population.probe, population.probe.distribution.centre
    kept, rows = list[int](), np.ones(len(population.rows), bool)
    try:
        population.draw(_FIRST_DRAWS)
        if not population.seek(False):
            raise Stopped(NOTHING_CHANGED)
        for attempt in range(_ROUNDS):
            probe.budget.check_reserve()
            if isinstance(predicates, Cuts):
                _refine(population, predicates, rows)
            agree = predicates.bits(population.rows) == predicates.bits(centre[None])
            if not attempt:  # rows like the instance say most, and plain draws may hold none
                likeness = agree.sum(axis=1)
                population.draw(_BATCH, likeness >= np.quantile(likeness, 0.9))
            kept = _best_term(population, agree, caution=1.5**attempt) or kept
            rows = agree[:, kept].all(axis=1)
            if kept and (evidence := population.judge({True: rows})):
                if rows.sum() < _FEWEST_ROWS:
                    evidence = Evidence(
                        "partial", evidence.scope, reason=f"only {rows.sum()} real inputs meet it"
                    )
                return RealReason(kept, rows, evidence)
            population.draw(_FIRST_DRAWS // 2, rows)
        reason, may_call = "no conditions were found that hold on the real inputs", True
    except STOPS as stop:
        reason, may_call = stop_reason(stop), isinstance(stop, Stopped)
    twins = (predicates.bits(population.rows) == predicates.bits(centre[None])).all(axis=1)
    others = (
        []
        if isinstance(predicates, Cuts)
        else population.rows[twins & population.known & ~population.outcomes]
    )
    conflict = np.array([others[0], centre]) if len(others) else None
    return RealReason(kept, rows, population.measured({True: rows}, reason, may_call=may_call), conflict)


def nearest_other(
    population: Population, changes: BoolArray, allowed: BoolArray
) -> tuple[int | None, Evidence]:
    """The allowed row with the outcome and the fewest `changes` from the instance."""
    places, done = np.flatnonzero(allowed), 0
    places = places[np.argsort(changes[places].sum(axis=1), kind="stable")]
    try:
        while done < len(places):
            batch = places[done : (done := done + max(2, done // 2))]
            if len(found := batch[population.label(batch)]):
                population.probe.doubt(population.rows[found[0]])
                reason = "no input given with that outcome differs in fewer"
                return int(found[0]), replace(
                    population.tester.tested([]), scope=CONFIRMED, error=0.0, reason=reason
                )
        return None, population.tester.partial("none of the inputs given has that outcome")
    except STOPS as stop:
        return None, population.tester.partial(stop_reason(stop))


def _refine(population: Population, cuts: Cuts, rows: BoolArray) -> None:
    """Find columns that turn the instance into rows that the why does not yet rule out."""
    probe, failing = population.probe, np.flatnonzero(rows & population.known & ~population.outcomes)
    failures = population.rows[population.rng.permutation(failing)[:_PAIRS]]
    columns, true, false = culprits(probe, probe.distribution.centre, failures, population.rng)
    if len(columns) < len(failures):
        cuts.cut_blindly()
    _, firsts = np.unique(columns, return_index=True)
    columns, true, false = columns[firsts], true[firsts], false[firsts]
    for column, *values in zip(columns.tolist(), *boundaries(probe, columns, true, false), strict=True):
        cuts.separate(column, *values)
        cuts.cut_evenly(column, _EVEN_CUTS)


def _best_term(population: Population, agree: BoolArray, caution: float) -> list[int]:
    # The instance is an example too, so that some term is always worth having.
    atoms = np.vstack([agree[population.known], np.ones(agree.shape[1], bool)])
    labels = np.append(population.outcomes[population.known], True)
    for price in (_LITERAL_PRICE * labels.sum(), 0.01):
        prices = Prices(false_row=caution * 2 / population.tester.error, literal=price)
        for term in good_terms(atoms, labels, np.ones(len(labels)), prices, _MAX_LENGTH)[:1]:
            return sorted(term)
    return []
