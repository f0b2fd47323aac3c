"""The best short formula for a sample that no short formula matches."""

from collections.abc import Iterator

import numpy as np

from activexai.learn.cover import factored
from activexai.learn.sample import Sample
from activexai.learn.terms import Prices, Term, atoms_of, good_terms
from activexai.logic.formula import BoolArray, Floats, Formula, at_least, constant
from activexai.vocab import Distribution

_PRICES = Prices(false_row=1, literal=0.004)
_HELD_OUT_WEIGHT = 6


def likelihoods(sample: Sample, variables: list[int], distribution: Distribution, trust: Floats) -> Floats:
    """Weights that make examples stand for draws.

    Those with equally many flips share that count's chance, in proportion to `trust`.
    """
    from scipy.special import gammaln

    if not (distribution.sparse or distribution.spread):
        return trust
    width = len(variables)
    flips = (sample.rows != distribution.centre[variables]).sum(axis=1)
    counts, rates = np.arange(width + 1)[:, None], distribution.rates
    ways = gammaln(width + 1) - gammaln(counts + 1) - gammaln(width - counts + 1)
    chances = np.exp(ways + counts * np.log(rates) + (width - counts) * np.log1p(-rates)).mean(axis=1)
    weights: Floats = np.maximum(chances[flips] * trust / np.bincount(flips, trust)[flips], 1e-200)
    return weights


def approximate(
    sample: Sample, weights: Floats, max_size: int, *, held_out: BoolArray, false_cost: float | None = None
) -> Formula:
    """The formula that best overlaps the rarer outcome, less a price for each literal.

    With `false_cost`, it is the one that covers the most true rows, where a false row costs that many,
    which asks for a formula that implies the label. Candidates of every size are grown without the
    `held_out` rows and judged mostly on them, so that noise is not rewarded.
    """
    labels = sample.labels
    if len(np.unique(labels)) < 2 or not sample.features:
        return constant(bool(labels.all() and len(labels)))
    rare = labels if false_cost or weights[labels].sum() <= weights[~labels].sum() else ~labels
    held_out = held_out & (len(np.unique(labels[held_out])) == len(np.unique(labels[~held_out])) == 2)
    cost = false_cost or np.sqrt(weights[rare].sum() / weights[~rare].sum())
    growing = sample.where(~held_out)
    every_gain = weights * np.where(rare, 1, cost) / weights[rare].sum()
    gains = every_gain[~held_out]
    candidates = [
        # One literal is too little to fit noise, so it may see every row.
        *_thresholds(sample, every_gain, 1),
        *_thresholds(growing, gains, max_size),
        *_greedy_terms(growing, gains, max_size),
        *(~formula for formula in _greedy_terms(~growing, gains, max_size)),
    ]
    judging = np.where(held_out, _HELD_OUT_WEIGHT, 1) * weights

    # In a small sample, one lucky held-out row must not pay for a long formula.
    price = max(_PRICES.literal, np.median(weights[rare]) / judging[rare].sum())

    def worth(formula: Formula) -> float:
        values = sample.values(formula)
        if len(np.unique(values)) < 2:
            return -np.inf
        right = values == labels
        found, extra, whole = (judging[rows].sum() for rows in (rare & right, ~rare & ~right, rare))
        share = (found - false_cost * extra) / whole if false_cost else found / (whole + extra)
        return float(share - price * formula.size)

    return max([constant(False), *candidates], key=worth)


def _greedy_terms(sample: Sample, weights: Floats, max_size: int) -> Iterator[Formula]:
    """An "or" of ever more terms."""
    atoms = atoms_of(sample)
    terms: list[Term] = []
    size, covered = 0, np.zeros(len(atoms), bool)
    while size < max_size and (sample.labels & ~covered).any():
        found = good_terms(atoms, sample.labels, weights * ~covered, _PRICES, max_size - size)
        if not found or (formula := factored([*terms, found[0]], sample)).size > max_size:
            return
        terms.append(found[0])
        size, covered = formula.size, covered | atoms[:, list(found[0])].all(axis=1)
        yield formula


def _thresholds(sample: Sample, weights: Floats, max_size: int) -> Iterator[Formula]:
    """At least k of the j features that go best with the label, with the best k for each j."""
    true, false = (
        np.average(sample.rows[side], 0, weights[side]) for side in (sample.labels, ~sample.labels)
    )
    signed = np.where(sample.labels, weights, -weights)
    counts, parts = np.zeros(len(weights), np.intp), []
    for column in np.argsort(-np.abs(true - false), kind="stable")[:max_size]:
        rising = bool(true[column] > false[column])
        parts.append(sample.literal(column, rising))
        counts = counts + (sample.rows[:, column] == rising)
        gains = np.bincount(counts, signed, len(parts) + 1)[:0:-1].cumsum()
        yield at_least(len(parts) - int(gains.argmax()), parts)
