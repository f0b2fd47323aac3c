"""A rule about real inputs, in predicates. A table's are found as they turn out to matter."""

import math
from dataclasses import dataclass

import numpy as np

from activexai.evidence import NOTHING_CHANGED, Evidence
from activexai.learn.approximate import approximate
from activexai.learn.culprits import boundaries, culprits
from activexai.learn.fit import fit
from activexai.learn.population import Population
from activexai.learn.rule import WANTED_COVERAGE
from activexai.learn.sample import Sample, row_groups
from activexai.learn.sides import DRAWS_PER_RARE_CASE
from activexai.logic.formula import FALSE, BoolArray, Formula
from activexai.oracles.budget import STOPS, Stopped, stop_reason
from activexai.vocab.distribution import Point
from activexai.vocab.predicates import Cuts, Predicates

_FIRST_DRAWS, _ROUNDS = 64, 10
#: Binary searches at once, and how many sets of them may try to make the rows consistent.
_PAIRS, _REFINEMENTS = 4, 6
_EXACT_PREDICATES, _EVEN_CUTS = 24, 8


@dataclass(frozen=True)
class RealRule:
    formula: Formula
    evidence: Evidence
    coverage: float | None
    #: Two inputs, false then true, that no formula in the predicates can tell apart.
    conflict: Point | None = None


class RealRuleLearner:
    def __init__(
        self, population: Population, predicates: Predicates, *, implies: bool, max_size: int
    ) -> None:
        self._population, self._predicates = population, predicates
        self._implies, self._max_size, self._probe = implies, max_size, population.probe
        self._refining = isinstance(predicates, Cuts)
        self._formula: Formula = FALSE

    def learn(self) -> RealRule:
        population = self._population
        try:
            population.draw(_FIRST_DRAWS)
            if not (population.seek(True) and population.seek(False)):
                self._formula = ~FALSE if population.outcomes.any() else FALSE
                return self._partial(NOTHING_CHANGED, may_call=False)
            for attempt in range(_ROUNDS):
                self._probe.budget.check_reserve()
                known = population.known.sum()
                self._formula = self._best(attempt)
                if self._formula.size and (evidence := population.judge(self._claims())) and self._covers():
                    return RealRule(self._formula, evidence, self._coverage(), self._conflict())
                population.draw(int(known) // 2)
                if population.known.sum() == known and not self._implies and attempt:
                    break
            return self._partial(
                f"no formula of at most {self._max_size} literals was found that fits", may_call=True
            )
        except STOPS as stop:
            return self._partial(stop_reason(stop), may_call=isinstance(stop, Stopped))

    def _best(self, attempt: int) -> Formula:
        """The smallest formula that matches every call, if there is a short one. Otherwise the best short one."""
        population = self._population
        for _ in range(
            _REFINEMENTS if self._refining and len(self._predicates.wordings) <= _EXACT_PREDICATES else 0
        ):
            if not self._refine() or len(self._predicates.wordings) > _EXACT_PREDICATES:
                break
        everything = self._sample(self._probe.caller.recall(), self._probe.outcomes())
        if everything.consistent and (len(everything.features) <= _EXACT_PREDICATES or not self._refining):
            for formula in fit(everything, self._max_size)[:1]:
                return formula
        if isinstance(self._predicates, Cuts):
            self._refine_where_wrong()
            for column in set(self._predicates.variables):
                self._predicates.cut_evenly(column, _EVEN_CUTS)
        places = np.flatnonzero(population.known)
        held_out = (np.arange(len(places)) % 3 == 0) & (not population.known.all())
        false_cost = 1.5**attempt / population.tester.error if self._implies else None
        sample = self._sample(population.rows[places], population.outcomes[places])
        return approximate(
            sample, np.ones(len(places)), self._max_size, held_out=held_out, false_cost=false_cost
        )

    def _refine(self) -> bool:
        """Tell apart calls that the predicates so far do not. False if there were none."""
        points, outcomes = self._probe.caller.recall(), self._probe.outcomes()
        _, groups = row_groups(self._predicates.bits(points))
        rng, mixed = self._population.rng, np.intersect1d(groups[outcomes], groups[~outcomes])
        if not len(mixed):
            return False
        chosen = rng.choice(mixed, _PAIRS)
        self._separate(
            *(
                points[[rng.choice(np.flatnonzero((groups == g) & (outcomes == value))) for g in chosen]]
                for value in (True, False)
            )
        )
        return True

    def _refine_where_wrong(self) -> None:
        """Rows that the last formula got wrong may turn on a column that is not yet known to matter."""
        population, rng = self._population, self._population.rng
        wrong = population.known & (self._claims()[True] != population.outcomes)
        pools = [population.known & (population.outcomes == value) for value in (True, False)]
        self._separate(
            *(
                population.rows[rng.choice(np.flatnonzero(p & wrong if (p & wrong).any() else p), _PAIRS)]
                for p in pools
            )
        )

    def _separate(self, true: Point, false: Point) -> None:
        assert isinstance(self._predicates, Cuts)
        columns, true, false = culprits(self._probe, true, false, self._population.rng)
        if len(columns) < _PAIRS:
            self._predicates.cut_blindly()
        for column, *values in zip(
            columns.tolist(), *boundaries(self._probe, columns, true, false), strict=True
        ):
            self._predicates.separate(column, *values)

    def _sample(self, points: Point, outcomes: BoolArray) -> Sample:
        return Sample.over(range(len(self._predicates.wordings)), self._predicates.bits(points), outcomes)

    def _claims(self) -> dict[bool, BoolArray]:
        true = self._formula.evaluate(self._predicates.bits(self._population.rows))
        return {True: true} if self._implies else {True: true, False: ~true}

    def _covers(self) -> bool:
        """A formula that lacks one cause of a rare outcome passes a test, so the other side is searched further."""
        population, true = self._population, self._claims()[True]
        own = true if self._implies or true.mean() <= 0.5 else ~true
        others = ~own & ~population.fitted
        length = min(
            DRAWS_PER_RARE_CASE * others.sum() / max(1, own.sum()),
            self._probe.distribution.search_length(population.tester.error),
        )
        population.draw(max(0, math.ceil(length) - int(population.known[others].sum())), others)
        return self._implies or (self._coverage() or 0) >= WANTED_COVERAGE

    def _coverage(self) -> float | None:
        true = self._claims()[True]
        outcome = bool(self._implies or true.mean() <= 0.5)
        return self._population.coverage(true == outcome, outcome)

    def _conflict(self) -> Point | None:
        population = self._population
        pair = None if self._refining else population.conflict(self._predicates.bits(population.rows))
        return None if pair is None else population.rows[list(pair)]

    def _partial(self, reason: str, *, may_call: bool) -> RealRule:
        evidence = self._population.measured(self._claims(), reason, may_call=may_call)
        return RealRule(self._formula, evidence, self._coverage(), self._conflict())
