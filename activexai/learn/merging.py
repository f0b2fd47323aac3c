"""Finding nested structure from the bottom up.

Where some features act only through one gate, replacing them by that gate keeps the sample consistent.
The merge that makes the most rows coincide without a contradiction is the least likely to be luck.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from activexai.learn.sample import Sample
from activexai.logic.formula import BoolArray, Floats, Formula, IndexArray, at_least, parity

MAX_FEATURES = 24
_BEAM = 3
_MAX_SUBSETS = 1_000


@dataclass(frozen=True)
class _Merges:
    """One kind of gate over many sets of columns: at least `count` of them equal `values`, or parity."""

    columns: IndexArray
    values: BoolArray
    count: int | None

    def outputs(self, rows: BoolArray) -> BoolArray:
        matches = (rows.T[self.columns] == self.values[..., None]).sum(axis=1, dtype=np.int8)
        outputs: BoolArray = matches % 2 == 1 if self.count is None else matches >= self.count
        return outputs

    def apply(self, sample: Sample, which: int) -> Sample:
        columns, values = self.columns[which], self.values[which]
        parts = [sample.literal(column, value) for column, value in zip(columns, values, strict=True)]
        gate: Formula = parity(parts) if self.count is None else at_least(self.count, parts)
        output = _Merges(columns[None], values[None], self.count).outputs(sample.rows)[0]
        rest = sample.without(columns.tolist())
        return replace(rest, rows=np.c_[rest.rows, output], features=(*rest.features, gate)).distinct()


def merged(sample: Sample) -> Iterator[Sample]:
    """The sample over fewer, compound features: each place where the beam can merge no further."""
    beam = [(0.0, sample)]
    while beam:
        options: list[tuple[float, Sample, _Merges, int]] = []
        for score, current in beam:
            found = _consistent(current, _pairs) or _consistent(current, _thresholds)
            options += [(score + gain, current, merges, which) for gain, merges, which in found]
            if not found and current is not sample:
                yield current
        options.sort(key=lambda option: -option[0])
        distinct: dict[frozenset[Formula], tuple[float, Sample]] = {}
        for score, current, merges, which in options:
            if len(distinct) < _BEAM:
                smaller = merges.apply(current, which)
                distinct.setdefault(frozenset(smaller.features), (score, smaller))
        beam = list(distinct.values())


def _pairs(sample: Sample) -> Iterator[_Merges]:
    pairs = _subsets(len(sample.features), 2)
    yield _Merges(pairs, np.ones(pairs.shape, bool), None)
    signs = np.array(list(itertools.product((False, True), repeat=2)))
    yield _Merges(pairs.repeat(4, axis=0), np.tile(signs, (len(pairs), 1)), 2)


def _thresholds(sample: Sample) -> Iterator[_Merges]:
    width, rising = len(sample.features), sample.rising()
    triples = _subsets(width, 3)
    if len(triples) <= _MAX_SUBSETS / 4:  # under a parity gate, the directions cannot be read off the labels
        for signs in itertools.product((False, True), repeat=2):
            yield _Merges(triples, np.tile((True, *signs), (len(triples), 1)), 2)
    for size in range(3, width):
        if math.comb(width, size) <= _MAX_SUBSETS:
            subsets = _subsets(width, size)
            yield from (_Merges(subsets, rising[subsets], count) for count in range(2, size))


def _subsets(width: int, size: int) -> IndexArray:
    return np.array(list(itertools.combinations(range(width), size)), np.intp).reshape(-1, size)


def _consistent(
    sample: Sample, kinds: Callable[[Sample], Iterator[_Merges]]
) -> list[tuple[float, _Merges, int]]:
    """The best few merges that leave no contradiction, each with its surprise in nats."""
    # A row's key is its features, then the gate's output, then its label; sorting brings equal rows together.
    bits = (4 << np.arange(len(sample.features))).astype(np.int32)
    keys = (sample.rows @ bits + sample.labels).astype(np.int32)
    surprise: Floats = -np.log(np.bincount(sample.labels) / len(sample.labels))
    found = []
    for merges in kinds(sample):
        kept = ~bits[merges.columns].sum(axis=1, dtype=np.int32)
        ordered = np.sort(
            keys & kept[:, None] | merges.outputs(sample.rows).view(np.int8) * np.int8(2), axis=1
        )
        steps = ordered[:, 1:] ^ ordered[:, :-1]
        valid = np.flatnonzero(~(steps == 1).any(axis=1))
        gains = ((steps[valid] == 0) * surprise[ordered[valid, 1:] & 1]).sum(axis=1)
        found += [(gains[place], merges, valid[place]) for place in np.argsort(-gains, kind="stable")[:_BEAM]]
    return found
