"""Provers that search a box of inputs for given labels."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from activexai.evidence import Evidence
from activexai.logic.diagram import Diagram, Term
from activexai.logic.formula import BoolArray, Floats, Formula
from activexai.oracles.budget import STOPS
from activexai.oracles.probe import Probe
from activexai.reasons.checker import Unknown
from activexai.vocab.box import Box, tidy
from activexai.vocab.distribution import Point
from activexai.whitebox.exact import TOO_LONG, Exact, SetAside

#: Pairs of classes (winner, loser) whose scores must all come out that way round.
Duels = list[tuple[int, int]]
# The most cases in one formula, and in all those of one question without white_box=True.
_MAX_CUBES, _CUBES_IN_ALL = 2_000, 4_000
#: How many boxes a search may look at to widen an interval by one step.
BOXES_TO_WIDEN = 50
# An end stays where it is after this many such steps were too hard, since the steps left would be harder.
_UNSETTLED_STEPS = 2


class BoxProver(Exact):
    def __init__(self, probe: Probe, labels: Sequence[Any], rng: np.random.Generator) -> None:
        super().__init__(probe)
        self._rng, self._widening, self._cubes_tried = rng, False, 0
        self._vocabulary = probe.caller.vocabulary
        self._whole = self._vocabulary.whole.pinned(self._distribution.centre, ~self._distribution.free)
        self._accepted = np.array([probe.accepts_label(label) for label in labels])
        self._unconfirmed: list[tuple[Point, bool]] = []

    @abstractmethod
    def _search(self, box: Box, goals: list[Duels], outcome: bool) -> Point | None:
        """A point of the box that wins every duel of some goal, and so has the outcome. May raise `Unknown`."""

    @abstractmethod
    def _stops(self, variable: int, upwards: bool) -> Floats:
        """The values, ascending, at which it is worth ending an interval of this variable."""

    def check(self, kept: BoolArray) -> Point | None:
        if self.ranges is None:
            return super().check(kept)
        return self._find(self._whole.taking(self.ranges, kept), outcome=False)

    def find(self, point: Point, kept: BoolArray, outcome: bool) -> Point | None:
        return self._find(self._whole.pinned(point, kept), outcome=outcome)

    def counterexample(self, formula: Formula, *, implies: bool) -> BoolArray | None:
        try:
            for claimed in (True,) if implies else (True, False):
                for box in self._cubes(formula if claimed else ~formula):
                    self._cubes_tried += 1
                    if self._cubes_tried > _CUBES_IN_ALL and not self.required:
                        raise Unknown(TOO_LONG)
                    if (row := self._find(box, outcome=not claimed)) is not None:
                        self._confirm()
                        return row
        except Unknown as unknown:
            raise unknown if self.required else SetAside(str(unknown)) from None
        return None

    def proof(self) -> Evidence:
        self._confirm()
        return super().proof()

    def widened(self, kept: BoolArray) -> Box | None:
        box = self._whole.pinned(self._distribution.centre, kept)
        order, self._widening = self.order(), True
        with suppress(*STOPS):  # every box on the way holds
            for variable in order[kept[order]][::-1].tolist():
                box = self._loosened(box, variable)
        self._widening = False
        return box

    def _loosened(self, box: Box, variable: int) -> Box:
        if variable in box.categories:
            for only in np.eye(len(box.categories[variable]), dtype=bool)[~box.categories[variable]]:
                if self._holds(box.allowing(variable, only)):
                    box = box.allowing(variable, box.categories[variable] | only)
        elif box.low[variable] <= box.high[variable]:
            box = self._stretched(self._stretched(box, variable, upwards=True), variable, upwards=False)
            if self._whole.missing[variable] and self._holds(box.or_missing(variable)):
                box = box.or_missing(variable)
        return box

    def _stretched(self, box: Box, variable: int, *, upwards: bool) -> Box:
        """Move one end of an interval as far as the proof holds. Each step proves only the part that it adds."""
        value, stops = float(self._distribution.centre[variable]), self._stops(variable, upwards)
        stops = stops[stops > value] if upwards else stops[stops < value][::-1]
        reached, failed, unsettled = -1, len(stops), 0
        while failed - reached > 1 and unsettled < _UNSETTLED_STEPS:
            # The far end first, since one side of an interval is often free; then outwards from the row.
            step = failed - 1 if failed == len(stops) else min((reached + failed) // 2, 2 * reached + 2)
            start = stops[reached] if reached >= 0 else value
            holds = self._holds(box.between(variable, *sorted((start, stops[step]))))
            reached, failed = (step, failed) if holds else (reached, step)
            unsettled += holds is None
        end = value if reached < 0 else float(stops[reached])
        if reached < len(stops) - 1:
            end = tidy(end, value, self._vocabulary.kind(variable))
        return box.between(variable, *((box.low[variable], end) if upwards else (end, box.high[variable])))

    def _holds(self, box: Box) -> bool | None:
        self._probe.budget.check_time()
        try:
            return self._search(box, self._goals(False), False) is None
        except Unknown:
            return None

    def _find(self, box: Box, *, outcome: bool) -> Point | None:
        self._probe.budget.check_time()
        try:
            return self._to_confirm(self._search(box, self._goals(outcome), outcome), outcome)
        except Unknown as unknown:
            raise self._unknown(str(unknown)) from None

    def _to_confirm(self, row: Point | None, outcome: bool) -> Point | None:
        if row is not None:
            self._unconfirmed.append((row, outcome))
        return row

    def _goals(self, outcome: bool) -> list[Duels]:
        """To leave one class, any rival may beat it. To reach a class, it must beat them all."""
        accepted = self._accepted.tolist()
        losers = [label for label, value in enumerate(accepted) if value != outcome]
        return [
            [(winner, loser) for loser in losers] for winner, value in enumerate(accepted) if value == outcome
        ]

    def _confirm(self) -> None:
        """Ask the model about the counterexamples, all in one batch."""
        if self._unconfirmed:
            rows, outcomes = zip(*self._unconfirmed, strict=True)
            if (self._probe(np.array(rows)) != outcomes).any():
                raise SetAside("the model does not confirm a counterexample found in its white box")
            self._unconfirmed = []

    def _cubes(self, formula: Formula) -> Iterator[Box]:
        """The formula's cases as boxes, in a random order so that counterexamples vary."""
        terms, distribution = _terms(formula), self._distribution
        for term in (terms[place] for place in self._rng.permutation(len(terms))):
            row, fixed = distribution.centre.copy(), np.zeros_like(distribution.free)
            for variable, value in term:
                row[variable], fixed[variable] = value, True
            if (row == distribution.centre)[~distribution.free].all():
                yield self._whole.pinned(row, fixed)


@lru_cache(maxsize=2)
def _terms(formula: Formula) -> list[Term]:
    try:
        return Diagram(formula).terms(_MAX_CUBES)
    except ValueError:
        raise Unknown(f"the formula has more than {_MAX_CUBES:,} cases") from None
