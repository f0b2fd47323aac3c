"""Beam search for conjunctions that cover true rows and avoid false ones."""

from dataclasses import dataclass

import numpy as np

from activexai.learn.sample import Sample
from activexai.learn.threads import single_threaded
from activexai.logic.formula import BoolArray, Floats, Formula

#: A set of atoms. Atom `c` says that column `c` is true, and atom `k + c` that it is false.
Term = frozenset[int]

_BEAM = 24


@dataclass(frozen=True)
class Prices:
    """A term gains the weight of the true rows that it covers, and pays these."""

    false_row: float
    literal: float


def atoms_of(sample: Sample) -> BoolArray:
    return np.hstack([sample.rows, ~sample.rows])


def atom_formula(sample: Sample, atom: int) -> Formula:
    negated, column = divmod(atom, len(sample.features))
    return sample.literal(column, not negated)


@single_threaded
def good_terms(
    atoms: BoolArray, labels: BoolArray, weights: Floats, prices: Prices, max_length: int
) -> list[Term]:
    """The terms with a positive gain that the search met, best first."""
    true_rows, false_rows = labels & (weights > 0), ~labels & (weights > 0)
    true, false = atoms[true_rows].astype(float), atoms[false_rows].astype(float)
    true_in, false_in = weights[true_rows][None], weights[false_rows][None]
    prior = true_in.sum() / (true_in.sum() + false_in.sum())
    beam, gains, best = [Term()], dict[Term, float](), 0.0
    for length in range(1, max_length + 1):
        covered, wrong = true_in @ true, false_in @ false
        ceiling = covered - prices.literal * length
        gain = ceiling - prices.false_row * wrong
        narrows = (wrong < false_in.sum(axis=1, keepdims=True) * (1 - 1e-9)) | (length == 1)
        for row, atom in _top(gain, narrows & (gain > 0)):
            gains[beam[row] | {atom}] = gain[row, atom]
            best = max(best, gain[row, atom])
        with np.errstate(divide="ignore", invalid="ignore"):
            promise = covered * np.log(covered / (covered + wrong) / prior)  # FOIL's information gain
        grown: dict[Term, tuple[int, int]] = {}
        for row, atom in _top(promise, narrows & (wrong > 0) & (ceiling > best), 2 * _BEAM):
            if len(grown) < _BEAM:
                grown.setdefault(beam[row] | {atom}, (row, atom))
        if not grown:
            break
        beam, (rows, added) = list(grown), np.array(list(grown.values())).T
        true_in, false_in = true_in[rows] * true[:, added].T, false_in[rows] * false[:, added].T
    return sorted(gains, key=gains.__getitem__, reverse=True)


def _top(values: Floats, allowed: BoolArray, count: int = _BEAM) -> list[tuple[int, int]]:
    places = np.flatnonzero(allowed)
    places = places[np.argsort(-values.ravel()[places], kind="stable")[:count]]
    return [divmod(place, values.shape[1]) for place in places.tolist()]
