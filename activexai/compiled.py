"""Answers for many instances from decision diagrams, without search."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from activexai.evidence import Evidence
from activexai.logic.formula import IndexArray, Literal, all_of
from activexai.logic.words import capital
from activexai.oracles.targets import find_label
from activexai.phrases import Phrases, because, listed
from activexai.results import Why, WhyNot
from activexai.vocab.box import Box
from activexai.vocab.distribution import Point
from activexai.vocab.scenes import BitsScene
from activexai.whitebox.diagrams import Diagrams, Labelling


class Compiled:
    """Each method takes a batch: a table's rows, or for other vocabularies, bits.

    `clause` words a label. `confirm` gives the labels that the model, or the rule, itself gives some points.
    """

    def __init__(
        self,
        diagrams: Diagrams,
        labelling: Labelling,
        evidence: Evidence,
        clause: Callable[[Any], str],
        confirm: Callable[[Point], list[Any]],
    ) -> None:
        self._diagrams, self._labelling, self._clause, self._confirm = diagrams, labelling, clause, confirm
        self._cells, self._vocabulary = diagrams.cells, diagrams.cells.vocabulary
        self.evidence, self._binary = evidence, self._vocabulary.distribution.binary
        self._limits = () if self._binary else self._vocabulary.limits()
        #: The size of the diagrams.
        self.nodes = sum(function.node_count() for function in labelling.values())

    def __repr__(self) -> str:
        return f"<Compiled: {self.nodes:,} nodes for {len(self._labelling)} labels, {self.evidence}>"

    def labels(self, rows: Any) -> list[Any]:
        return [self._label(home) for _, home in self._located(rows)]

    def whys(self, rows: Any) -> list[Why]:
        """For each row, a subset-minimal why. A table's conditions are as wide as they can be, one after another."""
        return [self._why(point, home) for point, home in self._located(rows)]

    def why_nots(self, rows: Any, label: Any = None) -> list[WhyNot]:
        """For each row, a change of the fewest variables that gives this label, or any other."""
        started, located = time.perf_counter(), list(self._located(rows))
        label = None if label is None else find_label(label, list(self._labelling))
        changed = [self._nearest(point, home, label) for point, home in located]
        found = [point for point in changed if point is not None]
        labels = [self._label(self._cells.holding(point)) for point in found]
        if found and self._confirm(np.array(found)) != labels:
            raise ValueError("the model does not confirm a change found in its diagram")
        seconds, new_labels = (time.perf_counter() - started) / max(1, len(located)), iter(labels)
        return [
            self._why_not(point, other, label if other is None else next(new_labels), seconds)
            for (point, _), other in zip(located, changed, strict=True)
        ]

    def _located(self, rows: Any) -> Iterator[tuple[Point, IndexArray]]:
        return ((point, self._cells.holding(point)) for point in self._cells.points(rows))

    def _label(self, home: IndexArray) -> Any:
        numbers, bits = (home - self._cells.starts[:-1]).tolist(), self._diagrams.bits
        setting = [(bit, bool(numbers[v] >> place & 1)) for v in bits for place, bit in enumerate(bits[v])]
        return next(label for label, function in self._labelling.items() if function.eval(setting))

    def _why(self, point: Point, home: IndexArray) -> Why:
        started, diagrams, label = time.perf_counter(), self._diagrams, self._label(home)
        own, at_home = self._labelling[label], {v: diagrams.in_cell[home[v]] for v in diagrams.variables}
        whole_row, kept = diagrams.all(reversed(at_home.values())), []
        # `own` becomes the inputs whose label stays however the freed variables are set.
        for variable in reversed(diagrams.variables):
            if (whole_row & (freed := own.forall(diagrams.sets[variable]))).satisfiable():
                own = freed
            else:
                kept.append(variable)
        kept.sort()
        box, other = self._widened(own, kept, home), ~self._labelling[label]
        others = (diagrams.all(at_home[v] for v in kept if v != variable) & other for variable in kept)
        witnesses = [self._moved(point, diagrams.picked(function, home)) for function in others]
        conditions = () if self._binary else tuple(self._vocabulary.condition(v, box) for v in kept)
        formula = all_of(
            Literal(v, not self._binary or bool(point[v]), self._vocabulary.wording(v)) for v in kept
        )
        said = (listed(conditions) or formula) if kept else None
        return Why(
            label=label,
            formula=formula,
            witnesses=self._vocabulary.inputs(np.array(witnesses, point.dtype).reshape(-1, len(point))),
            survives_hiding=None,
            conditions=conditions,
            within=self._limits,
            **self._common(
                because(self._clause(label), said, proved=True),
                self._vocabulary.reported(kept),
                0,
                time.perf_counter() - started,
            ),
        )

    def _widened(self, enough: Any, kept: list[int], home: IndexArray) -> Box:
        diagrams, cells, inside = self._diagrams, self._cells, np.isin(np.arange(len(self._cells.low)), home)
        allowed, failing = {v: diagrams.in_cell[home[v]] for v in kept}, ~enough
        for variable in () if self._binary else kept:
            bad = diagrams.all(function for v, function in allowed.items() if v != variable) & failing
            own = range(*cells.starts[variable : variable + 2])
            safe = np.array([not (bad & diagrams.in_cell[cell]).satisfiable() for cell in own])
            inside[cells.of(variable)] = cells.run(variable, safe, int(home[variable]))
            allowed[variable] = diagrams.any(diagrams.in_cell[cell] for cell in own if inside[cell])
        return cells.box(inside, kept)

    def _nearest(self, point: Point, home: IndexArray, label: Any) -> Point | None:
        """Grow a ball round the row, one change at a time, until it reaches the label."""
        diagrams, own = self._diagrams, self._label(home)
        if label is not None and label == own:
            raise ValueError(f"there is no why-not to find: {self._clause(own)} already")
        goal = ~self._labelling[own] if label is None else self._labelling[label]
        if not goal.satisfiable():
            return None
        ball = diagrams.all(diagrams.in_cell[home[v]] for v in reversed(diagrams.variables))
        while not (ball & goal).satisfiable():
            ball = diagrams.any(ball.exists(bits) for bits in diagrams.sets.values())
        return self._moved(point, diagrams.picked(ball & goal, home))

    def _moved(self, point: Point, chosen: IndexArray) -> Point:
        return self._cells.point(chosen, self._vocabulary.whole, point)

    def _why_not(self, point: Point, other: Point | None, label: Any, seconds: float) -> WhyNot:
        vocabulary = self._vocabulary
        if other is None:
            wanted = "the answer is another" if label is None else self._clause(label)
            common = self._common(f"there is no change after which {wanted}", np.empty(0, int), 0, seconds)
            return WhyNot(label=label, input=None, route=None, **common)
        changes = np.flatnonzero(other != point).tolist()
        phrase = Phrases(vocabulary).values(other, changes)
        common = self._common(f"{self._clause(label)} if {phrase}", vocabulary.reported(changes), 1, seconds)
        return WhyNot(label=label, input=vocabulary.single(other), route=None, smallest=True, **common)

    def _common(self, sentence: str, variables: IndexArray, calls: int, seconds: float) -> dict[str, Any]:
        return {
            "sentence": f"{capital(sentence)}.",
            "evidence": self.evidence,
            "variables": tuple(variables.tolist()),
            "features": tuple(self._vocabulary.wording(variable).name for variable in variables.tolist()),
            "calls": calls,
            "seconds": seconds,
            "scene": BitsScene(len(self._vocabulary)),
        }
