"""Guides for a why from calls: which variable to keep next, and which to try dropping first."""

from abc import ABC, abstractmethod

import numpy as np

from activexai.evidence import CONFIRMED, Evidence
from activexai.learn.culprits import culprits
from activexai.learn.ranking import support
from activexai.learn.shrink import shrunk
from activexai.learn.surrogate import Surrogate
from activexai.logic.formula import BoolArray, IndexArray
from activexai.oracles.probe import Probe
from activexai.vocab.distribution import Point

# Up to this many columns, the surrogate considers them all. Beyond, only those that a binary search found.
_FEW_COLUMNS = 100
_RECENT_FAILURES, _HYBRIDS = 4, 20


class Obstructed(Exception):
    """The variables that are not allowed change the outcome by themselves."""

    def __init__(self, row: Point) -> None:
        self.row, self.evidence = row, Evidence("proved", CONFIRMED)


class Guide(ABC):
    """It keeps only `allowed` variables, and drops the `preferred` ones last."""

    def __init__(
        self, probe: Probe, rng: np.random.Generator, allowed: BoolArray, preferred: BoolArray
    ) -> None:
        self._probe, self._rng, self._allowed, self._preferred = probe, rng, allowed, preferred

    def next_to_keep(self, counterexample: Point, kept: BoolArray) -> int:
        probe, centre = self._probe, self._probe.distribution.centre
        if not probe.holds(row := np.where(self._allowed, centre, counterexample)):
            probe.doubt(row)
            probe.caller.confirm(row := shrunk(~probe, row))
            raise Obstructed(row)
        return self._chosen(counterexample, kept)

    def weakest_first(self, kept: BoolArray) -> IndexArray:
        variables = self._ordered(kept)
        return variables[np.argsort(self._preferred[variables], kind="stable")]

    @abstractmethod
    def _chosen(self, counterexample: Point, kept: BoolArray) -> int: ...

    @abstractmethod
    def _ordered(self, kept: BoolArray) -> IndexArray: ...


class Bisecting(Guide):
    """Hamming binary search from a counterexample to the instance, ordered by the scores if there are any."""

    def __init__(
        self, probe: Probe, rng: np.random.Generator, allowed: BoolArray, preferred: BoolArray
    ) -> None:
        super().__init__(probe, rng, allowed, preferred)
        self._weights = support(probe, rng)

    def _chosen(self, counterexample: Point, kept: BoolArray) -> int:
        probe, weights = self._probe, self._weights
        differing = np.flatnonzero(counterexample != probe.distribution.centre)
        if weights is not None:
            differing = differing[np.argsort(-weights[differing], kind="stable")]
        differing = differing[np.argsort(~self._allowed[differing], kind="stable")]
        too_few, enough = 0, int(self._allowed[differing].sum())
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            if weights is not None:  # the answer is probably near the front
                middle = min(middle, max(1, 2 * too_few))
            if probe.holds(probe.distribution.taking(counterexample, differing[middle:])):
                enough = middle
            else:
                too_few = middle
        probe.doubt(
            *(probe.distribution.taking(counterexample, differing[end:]) for end in (too_few, enough))
        )
        return int(differing[enough - 1])

    def _ordered(self, kept: BoolArray) -> IndexArray:
        variables = np.flatnonzero(kept)
        return variables if self._weights is None else variables[np.argsort(self._weights[variables])]


class Modelling(Guide):
    """For tables. One counterexample says little about which column is best, so a surrogate chooses."""

    def __init__(
        self, probe: Probe, rng: np.random.Generator, allowed: BoolArray, preferred: BoolArray
    ) -> None:
        super().__init__(probe, rng, allowed, preferred)
        self._surrogate, free = Surrogate(probe), probe.distribution.free
        self._wide = free.sum() > _FEW_COLUMNS
        self._considered = free & (not self._wide)

    def _chosen(self, counterexample: Point, kept: BoolArray) -> int:
        probe, centre = self._probe, self._probe.distribution.centre
        failures = probe.caller.recall(np.flatnonzero(~probe.outcomes()).tolist())
        failures = failures[(failures == centre)[:, kept].all(axis=1)]
        failures = np.vstack([failures[-_RECENT_FAILURES:], counterexample])
        options = (failures != centre).any(axis=0) & self._allowed
        if self._wide:
            found, _, _ = culprits(probe, centre, failures[-_RECENT_FAILURES:], self._rng)
            self._considered[found if options[found].any() else options.argmax()] = True
        elif options.sum() > 1:
            rows = failures[np.arange(min(_HYBRIDS, options.sum())) % len(failures)]
            probe(
                np.where(
                    self._rng.random(rows.shape) < self._rng.uniform(0.15, 0.5, (len(rows), 1)), centre, rows
                )
            )
        columns = np.flatnonzero(self._considered)
        return int(columns[np.where(options[columns], self._surrogate.risks(kept, columns), np.inf).argmin()])

    def _ordered(self, kept: BoolArray) -> IndexArray:
        columns = np.flatnonzero(self._considered | kept)
        ordered = columns[np.argsort(self._surrogate.risks(kept, columns), kind="stable")]
        return ordered[kept[ordered]]
