"""The smallest formulas that match every example: gates, normal forms, and mixtures of them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from activexai.learn import merging
from activexai.learn.cover import cover
from activexai.learn.gates import single_gate
from activexai.learn.sample import Sample
from activexai.logic.formula import Formula, constant

_MAX_ROWS_MERGED = 1_500


def fit(sample: Sample, max_size: int) -> list[Formula]:
    """Different formulas of at most `max_size` literals that match a consistent sample, smallest first.

    Every feature is taken to matter, so a formula that uses each once is the smallest there is. Beyond
    that the search is heuristic.
    """
    sample = sample.distinct()
    floor = len(sample.features)
    found = [formula for formula in _flat(sample, max_size) if formula.size <= max_size]
    if floor <= merging.MAX_FEATURES and len(sample.rows) <= _MAX_ROWS_MERGED:
        nested = _nested(sample, max_size)
        while (
            not any(formula.size <= floor for formula in found)
            and (formula := next(nested, None)) is not None
        ):
            found += [formula] if formula.size <= max_size else []
    return sorted(dict.fromkeys(found), key=lambda formula: formula.size)


def _flat(sample: Sample, max_terms: int) -> Iterator[Formula]:
    if len(np.unique(sample.labels)) < 2:
        yield constant(bool(sample.labels.any()))
        return
    if (gate := single_gate(sample)) is not None:
        max_terms = min(max_terms, gate.size // 2)
        yield gate
    if (dnf := cover(sample, max_terms)) is not None:
        max_terms = min(max_terms, dnf.size // 2 if dnf.size == len(sample.features) else dnf.size)
        yield dnf
    if (negated := cover(~sample, max_terms)) is not None:
        yield ~negated


def _nested(sample: Sample, max_terms: int) -> Iterator[Formula]:
    yield from _peeled(sample, max_terms)
    for smaller in merging.merged(sample):
        yield from _flat(smaller, max_terms)
        yield from _peeled(smaller, max_terms)


def _peeled(sample: Sample, max_terms: int) -> Iterator[Formula]:
    """Formulas that join one feature, by "and", "or" or "xor", to a formula of the others."""
    for column in range(len(sample.features)):
        values, others = sample.rows[:, column], sample.without([column])
        for value in (True, False):
            decided = np.unique(sample.labels[values == value])
            if len(decided) == 1 and (values != value).any():
                rest, literal = others.where(values != value), sample.literal(column, value)
                for inner in _innermost(rest, max_terms):
                    yield literal | inner if decided[0] else ~literal & inner
                return
    flipped = (replace(sample, labels=sample.labels ^ values) for values in sample.rows.T)
    rests = {column: rest.without([column]).distinct() for column, rest in enumerate(flipped)}
    possible = [column for column, rest in rests.items() if rest.consistent]
    if possible:
        column = min(possible, key=lambda column: len(rests[column].rows))
        yield from (sample.features[column] ^ inner for inner in _innermost(rests[column], max_terms))


def _innermost(sample: Sample, max_terms: int) -> list[Formula]:
    if len(np.unique(sample.labels)) == 2:
        if (gate := single_gate(sample)) is not None:
            return [gate]
        if deeper := list(_peeled(sample, max_terms)):
            return deeper
    return list(_flat(sample, max_terms))
