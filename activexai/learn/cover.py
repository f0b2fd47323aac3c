"""A small "or" of "and"s that matches a sample exactly, then factored."""

from collections import Counter
from functools import reduce
from operator import and_, or_

import numpy as np

from activexai.learn.sample import Sample
from activexai.learn.terms import Prices, Term, atom_formula, atoms_of, good_terms
from activexai.logic.formula import BoolArray, Formula, all_of, any_of

_EXACT = Prices(false_row=1e9, literal=1e-3)
_POOLED, _BRANCHES = 32, 300


def cover(sample: Sample, max_terms: int) -> Formula | None:
    """`None` where it would take more than `max_terms` terms. The sample must be consistent and not constant."""
    atoms, labels = atoms_of(sample), sample.labels
    true_sets, false_sets = _bitsets(atoms[labels]), _bitsets(atoms[~labels])
    weights = np.ones(len(labels))
    chosen: list[Term] = []
    pool: dict[Term, int] = {}
    while weights[labels].any():
        sample.checkpoint()
        if len(chosen) >= max_terms:
            return None
        terms = [
            _prime(term, false_sets)
            for term in good_terms(atoms, labels, weights, _EXACT, len(sample.features))[:_POOLED]
        ]
        pool.update((term, reduce(and_, (true_sets[atom] for atom in term))) for term in terms)
        chosen.append(terms[0])
        weights[atoms[:, list(terms[0])].all(axis=1)] = 0
    return factored(_cheapest(pool, chosen), sample)


def factored(terms: list[Term], sample: Sample) -> Formula:
    """The "or" of the terms, with shared parts taken out by algebraic division."""
    counts = Counter(atom for term in terms for atom in sorted(term))
    if Term() in terms or max(counts.values(), default=0) < 2:
        return any_of(all_of(atom_formula(sample, atom) for atom in term) for term in terms)
    [(atom, _)] = counts.most_common(1)
    common = Term.intersection(*(term for term in terms if atom in term))
    quotient = [term - common for term in terms if atom in term]
    divisors = [
        divisor
        for divisor in (term - quotient[0] for term in terms if quotient[0] <= term)
        if all(divisor | part in terms and not divisor & part for part in quotient)
    ]
    products = {divisor | part for divisor in divisors for part in quotient}
    rest = [term for term in terms if term not in products]
    return (factored(divisors, sample) & factored(quotient, sample)) | factored(rest, sample)


def _bitsets(atoms: BoolArray) -> list[int]:
    return [int.from_bytes(column.tobytes()) for column in np.packbits(atoms, axis=0).T]


def _prime(term: Term, false_sets: list[int]) -> Term:
    for atom in sorted(term):
        if len(term) > 1 and not reduce(and_, (false_sets[other] for other in term - {atom})):
            term -= {atom}
    return term


def _cheapest(pool: dict[Term, int], chosen: list[Term]) -> list[Term]:
    """Improve on a greedy cover: drop needless terms, then branch and bound for a while."""
    everything = reduce(or_, pool.values())
    best = list(chosen)
    for term in sorted(chosen, key=len, reverse=True):
        if reduce(or_, (pool[other] for other in best if other != term), 0) == everything:
            best.remove(term)
    branches = 0

    def branch(terms: list[Term], uncovered: int, size: int) -> None:
        nonlocal best, branches
        branches += 1
        if not uncovered:
            best = terms
            return
        row = uncovered & -uncovered
        options = [term for term, rows in pool.items() if rows & row]
        for term in sorted(options, key=lambda term: -(pool[term] & uncovered).bit_count() / len(term)):
            if branches < _BRANCHES and size + len(term) < sum(map(len, best)):
                branch([*terms, term], uncovered & ~pool[term], size + len(term))

    branch([], everything, 0)
    return best
