"""The best short formula for a sample that no short formula matches."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from activexai.learn.cover import factored
from activexai.learn.sample import Sample
from activexai.learn.terms import Prices, Term, atoms_of, good_terms
from activexai.logic.formula import BoolArray, Formula, at_least, constant
from activexai.vocab import Distribution

Weights = NDArray[np.float64]


def likelihoods(sample: Sample, variables: list[int], distribution: Distribution) -> Weights:
    """Weights that make examples stand for draws: those with equally many flips share that count's chance."""
    from scipy.special import gammaln

    width = len(variables)
    flips = (sample.rows != distribution.centre[variables]).sum(axis=1)
    counts, rates = np.arange(width + 1)[:, None], distribution.rates
    ways = gammaln(width + 1) - gammaln(counts + 1) - gammaln(width - counts + 1)
    chances = np.exp(ways + counts * np.log(rates) + (width - counts) * np.log1p(-rates)).mean(axis=1)
    weights: Weights = np.maximum(chances[flips] / np.bincount(flips)[flips], 1e-200)
    return weights / weights.sum()


def approximate(
    sample: Sample, weights: Weights, max_size: int, *, false_cost: float | None = None
) -> Formula:
    """The formula that gains the most weight of true rows, less that of false ones and a price per literal.

    Both outcomes count equally by default. With `false_cost`, a false row costs that many true ones,
    which asks for a formula that implies the label.
    """
    labels = sample.labels
    if len(np.unique(labels)) < 2 or not sample.features:
        return constant(
            bool(false_cost is None and weights[labels].sum() > 0.5) or bool(len(labels) and labels.all())
        )
    true_weight, false_weight = weights[labels].sum(), weights[~labels].sum()
    scaled = np.where(
        labels,
        weights / true_weight,
        weights * (1 / false_weight if false_cost is None else false_cost / true_weight),
    )
    # A literal must earn more than fitting one example would.
    price = min(0.01, 1.5 / len(labels))

    def worth(candidate: tuple[Formula, BoolArray]) -> float:
        formula, covered = candidate
        return float(scaled[covered & labels].sum() - scaled[covered & ~labels].sum() - price * formula.size)

    negated, uncovered = _greedy_terms(~sample, scaled, max_size, price)
    candidates = [_greedy_terms(sample, scaled, max_size, price), (~negated, ~uncovered)]
    candidates += _thresholds(sample, scaled, max_size)
    return max((candidate for candidate in candidates if candidate[0].size), key=worth)[0]


def _greedy_terms(sample: Sample, weights: Weights, max_size: int, price: float) -> tuple[Formula, BoolArray]:
    atoms, prices = atoms_of(sample), Prices(false_row=1, literal=price)
    terms: list[Term] = []
    formula, covered = constant(False), np.zeros(len(atoms), bool)
    while formula.size < max_size and (sample.labels & ~covered).any():
        found = good_terms(atoms, sample.labels, weights * ~covered, prices, max_size - formula.size)
        if not found:
            break
        terms.append(found[0])
        if (larger := factored(terms, sample)).size > max_size:
            break
        formula, covered = larger, covered | atoms[:, list(found[0])].all(axis=1)
    return formula, covered


def _thresholds(sample: Sample, weights: Weights, max_size: int) -> Iterator[tuple[Formula, BoolArray]]:
    """At least k of the j features that go best with the label, with the best k for each j."""
    true, false = (
        np.average(sample.rows[side], axis=0, weights=weights[side])
        for side in (sample.labels, ~sample.labels)
    )
    signed = np.where(sample.labels, weights, -weights)
    counts, parts = np.zeros(len(weights), np.intp), []
    for column in np.argsort(-np.abs(true - false), kind="stable")[:max_size]:
        rising = bool(true[column] > false[column])
        parts.append(sample.literal(column, rising))
        counts = counts + (sample.rows[:, column] == rising)
        gains = np.bincount(counts, signed, len(parts) + 1)[:0:-1].cumsum()
        needed = len(parts) - int(gains.argmax())
        yield at_least(needed, parts), counts >= needed
