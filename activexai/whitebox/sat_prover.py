"""The prover for a model as CNF."""

from dataclasses import replace

import numpy as np

from activexai.evidence import Evidence
from activexai.logic.formula import BoolArray, Formula, IndexArray
from activexai.logic.sat import Solver
from activexai.oracles.probe import Probe
from activexai.whitebox.encoding import Encoding
from activexai.whitebox.exact import Exact, SetAside

_FRESH_INPUTS = 32
_STORED_INPUTS = 256


class SatProver(Exact):
    """A claim is proved when its negation is unsatisfiable together with the encoding.

    `supplied` marks the user's own CNF, as opposed to one read from the model.
    """

    def __init__(
        self, probe: Probe, encoding: Encoding, solver: Solver, rng: np.random.Generator, *, supplied: bool
    ) -> None:
        super().__init__(probe)
        self._encoding, self._solver, self._rng, self._supplied = encoding, solver, rng, supplied
        of_target = encoding.stands_for_target(probe)
        accepted = {label: probe.accepts_label(label, of_target=of_target) for label in encoding.outputs}
        self._outcome = {
            value: solver.any_of(
                [literal for label, literal in encoding.outputs.items() if accepted[label] == value]
            )
            for value in (False, True)
        }
        self._accepted = accepted
        self._compared: int | None = None

    def find(self, point: BoolArray, kept: BoolArray, outcome: bool) -> BoolArray | None:
        return self._input([self._outcome[outcome]], point, kept, outcome=outcome)

    def counterexample(self, formula: Formula, *, implies: bool) -> BoolArray | None:
        claim, nothing = self._solver.encode(formula), np.zeros_like(self._distribution.free)
        centre = self._distribution.centre
        row = self._input([claim, self._outcome[False]], centre, nothing, outcome=False)
        if row is None and not implies:
            row = self._input([-claim, self._outcome[True]], centre, nothing, outcome=True)
        return row

    def order(self) -> IndexArray:
        self._compare()
        used = {abs(literal) for clause in self._encoding.clauses for literal in clause}
        used.update(map(abs, self._encoding.outputs.values()))
        return np.flatnonzero(np.isin(np.abs(self._encoding.inputs), list(used)) & self._distribution.free)

    def proof(self) -> Evidence:
        proof = super().proof()
        self._compare()
        if not self._supplied:
            return proof
        return replace(
            proof, scope=f"{proof.scope} for which the CNF gives an output", agreement=self._compared
        )

    def _input(
        self, assumptions: list[int], point: BoolArray, kept: BoolArray, *, outcome: bool
    ) -> BoolArray | None:
        self._compare()
        solver, distribution = self._solver, self._distribution
        pinned = kept | ~distribution.free
        assumptions = assumptions + [solver.variable(i, point[i]) for i in np.flatnonzero(pinned).tolist()]
        # The solver's own first answer is nearly all false, which teaches the learner less than a draw.
        row = np.where(kept, point, distribution.draw(self._rng, 1)[0])
        values = solver.solve_near(
            assumptions, {i: row[i] for i in self._rng.permutation(np.flatnonzero(~pinned)).tolist()}
        )
        if values is None:
            return None
        row[list(values)] = list(values.values())
        if self._probe.holds(row) != outcome:
            raise SetAside("the model does not confirm a counterexample that its encoding gives")
        return row

    def _compare(self) -> None:
        """Once for each question, check the encoding against the model on fresh inputs and recent calls."""
        if self._compared is not None:
            return
        probe, caller = self._probe, self._probe.caller
        stored = len(caller.remembered())
        fresh = self._distribution.draw(
            self._rng, _FRESH_INPUTS if stored < _FRESH_INPUTS else _FRESH_INPUTS // 4
        )
        recent = caller.recall(list(range(max(0, stored - _STORED_INPUTS), stored)))
        rows = np.unique(np.vstack([self._distribution.centre, fresh, recent]), axis=0)
        agreed = sum(
            {self._accepted[label] for label in self._encoding.possible_labels(self._solver, row)}
            == {outcome}
            for row, outcome in zip(rows, probe(rows).tolist(), strict=True)
        )
        if agreed < len(rows):
            raise SetAside(f"the encoding agrees with the model on only {agreed} of {len(rows)} inputs")
        self._compared = len(rows)
