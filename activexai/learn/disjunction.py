"""A short "or" of "and"s that agrees with labelled rows as often as it can."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from activexai.learn.terms import Prices, Term, good_terms
from activexai.logic.formula import BoolArray, Floats, Formula, Literal, all_of, any_of, constant

#: A literal must set right this share of the rarer outcome's rows.
_LITERAL_PRICE = 0.004


def short_disjunction(bits: BoolArray, labels: BoolArray, max_size: int) -> Formula:
    """Terms are grown for the label, and for its opposite, whose negation may be the shorter."""
    best = constant(bool(labels.mean() > 0.5))
    if not bits.shape[1] or labels.all() or not labels.any():
        return best
    rows, counts = np.unique(np.c_[bits, labels], axis=0, return_counts=True)
    bits, labels, weights = rows[:, :-1], rows[:, -1], counts / min(labels.sum(), (~labels).sum())
    candidates = [best, *_grown(bits, labels, weights, max_size)]
    for opposite in _grown(bits, ~labels, weights, max_size):
        with suppress(ValueError):  # too many terms
            if (negation := (~opposite).dnf()).size > 4 * max_size:
                break
            candidates.append(negation)

    def worth(formula: Formula) -> tuple[float, int]:
        """Of two that are as good, the one with fewer negations reads better."""
        gain = weights[formula.evaluate(bits) == labels].sum() - _LITERAL_PRICE * formula.size
        return round(float(gain), 9), sum(literal.value for literal in formula.literals())

    return max((formula for formula in candidates if formula.size <= max_size), key=worth)


def _grown(bits: BoolArray, labels: BoolArray, weights: Floats, max_size: int) -> Iterator[Formula]:
    """Ever more terms. A high price for a false row keeps early terms from making errors that none can mend."""
    atoms, count = np.hstack([bits, ~bits]), bits.shape[1]

    def meets(term: Term) -> BoolArray:
        return np.asarray(atoms[:, list(term)].all(axis=1))

    def worth(terms: list[Term]) -> float:
        true = np.any([np.zeros(len(labels), bool), *map(meets, terms)], axis=0)
        return float(weights[true == labels].sum() - _LITERAL_PRICE * sum(map(len, terms)))

    for caution in (1, 4):
        terms, covered = list[Term](), np.zeros(len(labels), bool)
        while (
            (room := max_size - sum(map(len, terms))) > 0
            and (labels & ~covered).any()
            and (~labels & ~covered).any()
        ):
            found = good_terms(atoms, labels, weights * ~covered, Prices(caution, _LITERAL_PRICE), room)
            if not found or worth(grown := _simplified([*terms, found[0]], worth)) <= worth(terms):
                break
            terms, covered = grown, np.any(list(map(meets, grown)), axis=0)
            yield any_of(
                all_of(Literal(atom % count, atom < count) for atom in sorted(term, key=lambda a: a % count))
                for term in terms
            )


def _simplified(terms: list[Term], worth: Callable[[list[Term]], float]) -> list[Term]:
    """Drop the terms that later ones have made needless."""
    for term in terms[:-1]:
        if worth(fewer := [other for other in terms if other != term]) >= worth(terms):
            terms = fewer
    return terms
