"""The rule learner: find variables, fit, distinguish, then test or prove, and learn from each failure."""

import itertools
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from activexai.evidence import NOTHING_CHANGED, Evidence
from activexai.learn.approximate import approximate, likelihoods
from activexai.learn.distinguish import distinguishing
from activexai.learn.exceptions import fit_causes, main_causes
from activexai.learn.fit import fit
from activexai.learn.implicants import proved_implication
from activexai.learn.prover import Prover
from activexai.learn.prune import pruned
from activexai.learn.relevance import Relevance
from activexai.learn.sample import Sample
from activexai.learn.sides import TwoSides
from activexai.learn.trial import BRISK, MEASURING_DRAWS, PATIENT, STRICT, Tester, measure
from activexai.logic.formula import BoolArray, Formula
from activexai.oracles.budget import STOPS, Stopped, stop_reason

# The default limits on a rule's size. A proof is worth a longer read.
_EQUIVALENCE_SIZE, _PROVED_SIZE, IMPLICATION_SIZE = 32, 96, 12
# A row of cells that each change the outcome alone reads as one phrase, so by default these come on top.
_MAX_LONE_CAUSES = 256
_MAX_EXCEPTIONS, _MAX_PRUNED = 96, 600
# Each round on a map learns a few rare exceptions, of which there may be no end.
_MAP_ROUNDS = 6
# The share of the allowed error that a map's rule may spend on leaving out rare exceptions.
_PRUNED_SHARE = 0.6
# Rounds of more examples without a short fit, before exact learning is given up.
_OVERSIZE_ROUNDS = 4
_APPROXIMATE_ROUNDS = 8
# Up to this many variables, an approximate formula may use any of them, witness or not.
_FEW_VARIABLES = 64
# Beyond that, a ⇒ rule chooses among this many relevant variables for each literal.
_CHOICE = 3
# The steps of a binary search resemble each other and crowd the boundary, so they count for little.
_SEARCH_STEP_WEIGHT = 0.05
WANTED_COVERAGE = 0.9


@dataclass(frozen=True)
class Learned:
    formula: Formula
    evidence: Evidence
    coverage: float | None


class RuleLearner:
    def __init__(
        self,
        relevance: Relevance,
        tester: Tester,
        prover: Prover | None,
        rng: np.random.Generator,
        *,
        implies: bool,
        max_size: int | None,
    ) -> None:
        self._relevance, self._tester, self._prover, self._rng = relevance, tester, prover, rng
        self._implies, self._size_given = implies, max_size is not None
        self._max_size = max_size or (
            IMPLICATION_SIZE if implies else _PROVED_SIZE if prover else _EQUIVALENCE_SIZE
        )
        self._distribution, self._budget = relevance.distribution, relevance.probe.budget
        self._trial: TwoSides | None = None
        self._tolerance = _PRUNED_SHARE * tester.limit

    def learn(self) -> Learned:
        try:
            if not self._seed():
                return self._constant()
            return (self._exact() if self._worth_fitting() else None) or self._approximate()
        except STOPS as stop:
            return self._salvage(stop)

    def _seed(self) -> bool:
        if self._prover is not None:  # it finds the other outcome itself, however rare
            self._relevance.absorb()
            self._relevance.label(self._distribution.draw(self._rng, 1))
            return True
        spare = _MAX_LONE_CAUSES if self._distribution.sparse and not self._size_given else 0
        if not self._relevance.seed(self._tester.error, self._max_size + max(spare, _EQUIVALENCE_SIZE)):
            return False
        if self._distribution.sparse:
            self._max_size += min(spare, sum(len(cause) == 1 for cause in self._relevance.causes or []))
        return True

    def _worth_fitting(self) -> bool:
        """On a map, this finds the causes' exceptions, and says whether they might fit in the rule."""
        if self._prover is not None or not self._distribution.sparse:
            return True
        room = self._max_size + self._tolerance / self._distribution.rates[0]
        return self._relevance.causes is not None and self._relevance.survey_exceptions(
            self._tester.error / 2, self._max_variables, room
        )

    @property
    def _max_variables(self) -> int:
        """Past this many relevant variables, no short formula is to be expected."""
        return self._max_size + (_MAX_EXCEPTIONS if self._distribution.sparse else 4)

    @property
    def _causes_seldom_coincide(self) -> bool:
        """A typical draw changes none of the relevant variables, so draws teach next to nothing."""
        return (
            self._distribution.sparse and self._distribution.rates[0] * len(self._relevance.variables) < 1 / 2
        )

    def _constant(self) -> Learned:
        tried = len(self._relevance.probe.outcomes())
        evidence = replace(self._tester.partial(NOTHING_CHANGED), error=0.0, samples=tried)
        return Learned(self._best_readable(), evidence, None)

    def _exact(self) -> Learned | None:
        """A formula that matches every example and passes, or `None` where none is short enough."""
        relevance, strikes, known = self._relevance, 0, 0
        rounds = (
            range(_MAP_ROUNDS) if self._distribution.sparse and self._prover is None else itertools.count()
        )
        for _ in rounds:
            if not relevance.settle(self._max_variables):
                break
            self._budget.check_reserve()
            variables = relevance.variables
            sample = Sample.over(variables, *relevance.examples(variables))
            candidates = self._fit(replace(sample, checkpoint=self._budget.check_reserve))
            formula = self._shortened(candidates[0]) if candidates else None
            if formula is None or formula.size > self._max_size:
                # A new variable excuses a fit that is somewhat too long, but not one that is far too long.
                excused = formula is not None and known < len(variables)
                strikes, known = strikes + (not excused), len(variables)
                if strikes > _OVERSIZE_ROUNDS or self._distribution.sparse:
                    return None
                relevance.explore(max(self._max_size, 16))
                continue
            failures = self._lost_to_rival(candidates)
            if not failures:
                learned, failures = self._judge(formula, candidates[0])
                if learned:
                    return learned
            for failure in failures:
                relevance.follow(failure)
        return None

    def _fit(self, sample: Sample) -> list[Formula]:
        # A fit to too few examples runs long, and a map's exceptions are pruned afterwards.
        distribution = self._distribution
        if not distribution.sparse:
            return fit(sample, 2 * self._max_size)
        if sample.features and self._causes_seldom_coincide:
            formula = fit_causes(sample, *self._instance())
            return [formula] if formula.size <= _MAX_PRUNED else []
        return fit(sample, 2 * self._max_variables)

    def _instance(self) -> tuple[BoolArray, bool]:
        """Its values for the relevant variables, and its outcome."""
        centre = self._distribution.centre
        return centre[self._relevance.variables], self._relevance.probe.holds(centre)

    def _shortened(self, formula: Formula) -> Formula:
        if self._prover is None and self._distribution.sparse:
            causes = map(self._distribution.flipped, self._relevance.causes or [])
            keep = np.array([self._distribution.centre, *causes])
            return pruned(
                formula,
                self._distribution,
                self._tolerance,
                keep,
                self._budget.check_reserve,
            )
        return formula

    def _lost_to_rival(self, candidates: list[Formula]) -> list[BoolArray]:
        """Settle the best candidate against each close rival; the input on which it was wrong, if any."""
        best = candidates[0]
        rivals = [rival for rival in candidates[1:] if rival.size <= 1.5 * best.size + 2]
        while rivals:
            row = distinguishing(best, rivals.pop(0), self._distribution.draw(self._rng, 1)[0], self._rng)
            if row is not None:
                outcome = self._relevance.label(row[None])
                if best(row[None]) != outcome:
                    return [row]
                rivals = [rival for rival in rivals if rival(row[None]) == outcome]
        return []

    def _judge(self, formula: Formula, fuller: Formula) -> tuple[Learned | None, list[BoolArray]]:
        if self._prover is not None:
            row = self._prover.counterexample(formula, implies=False)
            if row is None:
                return Learned(formula, self._prover.proof(), 1.0), []
            # A long formula is slow to fit, so each fit gets several counterexamples.
            more = (self._prover.counterexample(formula, implies=False) for _ in range(formula.size // 6))
            return None, [row, *(other for other in more if other is not None)]
        trial = self._on_trial(formula, fuller)
        # A map always has rare exceptions, and a rule that listed them all would not be short.
        patience = PATIENT if self._distribution.sparse else STRICT
        if self._tester.passes(trial.hunting(), patience):
            coverage = trial.coverage(self._implies or trial.rare)
            if self._implies or coverage is None or coverage >= WANTED_COVERAGE:
                return Learned(formula, self._tester.tested(trial.sides), coverage), []
        self._tolerance *= 0.6  # a map's unknown exceptions need more of the error than was left for them
        return None, trial.failures

    def _approximate(self) -> Learned:
        """The best short formula, which is tested as any other would be, and otherwise measured."""
        if not self._causes_seldom_coincide:
            drawn = 2 * MEASURING_DRAWS if self._distribution.spread else 20 / self._tester.error
            count = int(min(drawn, self._budget.calls_left / 3))
            self._relevance.label(self._distribution.draw(self._rng, count), drawn=True)
        if self._implies and (learned := self._implication()):
            return learned
        trial = self._on_trial(self._best_readable())
        testable = trial.formula.size and not self._implies and not self._distribution.sparse
        if testable and self._tester.passes(trial.hunting(), PATIENT):
            coverage = trial.coverage(trial.rare)
            if coverage is not None and coverage >= WANTED_COVERAGE:
                return Learned(trial.formula, self._tester.tested(trial.sides), coverage)
        reason = f"no formula of at most {self._max_size} literals was found that fits"
        count = len(self._relevance.variables)
        return self._measured(trial, f"{reason}; {count} or more {self._noun}s matter")

    def _implication(self) -> Learned | None:
        if self._prover is not None:
            formula = proved_implication(self._relevance, self._prover, self._max_size)
            return (
                None
                if formula is None
                else self._with_coverage(self._on_trial(formula), self._prover.proof())
            )
        distribution = self._distribution
        if distribution.free.sum() > _FEW_VARIABLES and not (distribution.sparse or distribution.spread):
            # The variables found first are scattered over the causes, and a term needs all of one's.
            self._relevance.settle(_CHOICE * self._max_size)
        for attempt in range(_APPROXIMATE_ROUNDS):
            self._budget.check_reserve()
            trial = self._on_trial(self._best_readable(caution=2**attempt))
            if trial.formula.size and self._tester.passes(sides := trial.only(True), BRISK):
                return self._with_coverage(trial, self._tester.tested(sides))
        return None

    def _with_coverage(self, trial: TwoSides, evidence: Evidence) -> Learned:
        with suppress(*STOPS):  # the claim is already earned; only its coverage would stay unknown
            for side in trial.only(False):
                side.sample(
                    int(min(max(MEASURING_DRAWS, trial.hunting_draws(True)), self._budget.calls_left))
                )
        return Learned(trial.formula, evidence, trial.coverage(True))

    def _best_readable(self, caution: float = 1) -> Formula:
        relevance, distribution = self._relevance, self._distribution
        free = np.flatnonzero(distribution.free).tolist()
        variables = free if len(free) <= _FEW_VARIABLES and not distribution.sparse else relevance.variables
        sample, drawn = Sample.over(variables, *relevance.examples(variables)), relevance.drawn()
        if self._causes_seldom_coincide and variables and not self._implies:
            return main_causes(sample, *self._instance(), self._max_size)
        weights = likelihoods(sample, variables, distribution, np.where(drawn, 1, _SEARCH_STEP_WEIGHT))
        held_out = drawn & (np.cumsum(drawn) % 3 == 0)
        false_cost = caution * 2 / self._tester.error if self._implies else None
        size = (
            self._max_size
            if self._size_given or distribution.sparse
            else min(self._max_size, _EQUIVALENCE_SIZE)
        )
        return approximate(sample, weights, size, held_out=held_out, false_cost=false_cost)

    def _on_trial(self, formula: Formula, fuller: Formula | None = None) -> TwoSides:
        relevance = self._relevance
        # On a map, only the draws that fail become examples: the others would bury the exceptions' pattern.
        surprises = (relevance.probe if self._distribution.sparse else relevance).surprises
        self._trial = TwoSides(formula, surprises, self._distribution, self._rng, self._tester.limit, fuller)
        return self._trial

    def _measured(self, trial: TwoSides, reason: str) -> Learned:
        sides = trial.only(True) if self._implies else trial.sides
        measure(trial.sides)
        return Learned(
            trial.formula, self._tester.partial(reason, sides), trial.coverage(self._implies or trial.rare)
        )

    def _salvage(self, stop: BaseException) -> Learned:
        """The formula on trial if nothing has refuted it, or else the best that the examples allow."""
        trial = self._trial
        if trial is None or trial.failures or not any(side.draws for side in trial.sides):
            self._relevance.absorb()
            trial = self._on_trial(self._best_readable())
        if isinstance(stop, Stopped):
            return self._measured(trial, stop_reason(stop))
        return Learned(trial.formula, self._tester.partial(stop_reason(stop), trial.sides), None)

    @property
    def _noun(self) -> str:
        return self._relevance.probe.caller.vocabulary.noun
