"""A model or a rule as one binary decision diagram for each label, built with OxiDD."""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from oxidd.bdd import BDDFunction, BDDManager

from activexai.logic.formula import AtLeast, BoolArray, Formula, IndexArray, Literal, Parity
from activexai.vocab.cells import Cells
from activexai.vocab.distribution import Point
from activexai.whitebox.trees.leaves import Leaves

MAX_NODES, MAX_STATES = 2**23, 200_000

Labelling = dict[Any, BDDFunction]


class Diagrams:
    """A variable's cell is numbered in binary. Spare numbers stand for its last cell."""

    def __init__(self, cells: Cells, variables: Sequence[int]) -> None:
        self.cells, self.variables = cells, list(variables)
        self.manager = manager = BDDManager(MAX_NODES, 2**18, 1)
        sizes = np.diff(cells.starts).tolist()
        #: For each variable, its bits, all of them as a set to quantify over, and each of its cells.
        self.bits = {v: manager.add_vars((sizes[v] - 1).bit_length()) for v in self.variables}
        self.sets = {v: self.all(map(manager.var, bits)) for v, bits in self.bits.items()}
        self.in_cell: dict[int, BDDFunction] = {}
        for variable, bits in self.bits.items():
            *others, last = range(*cells.starts[variable : variable + 2])
            for number, cell in enumerate(others):
                self.in_cell[cell] = self.all(
                    (manager.var if number >> place & 1 else manager.not_var)(bit)
                    for place, bit in enumerate(bits)
                )
            self.in_cell[last] = ~self.any(self.in_cell[cell] for cell in others)

    def all(self, parts: Iterable[BDDFunction]) -> BDDFunction:
        return reduce(operator.and_, parts, self.manager.true())

    def any(self, parts: Iterable[BDDFunction]) -> BDDFunction:
        return reduce(operator.or_, parts, self.manager.false())

    def picked(self, function: BDDFunction, home: IndexArray) -> IndexArray:
        """The cells of some input on which the function is true: those of `home`, as far as may be."""
        chosen = home.copy()
        for variable in self.variables:
            options = (int(home[variable]), *range(*self.cells.starts[variable : variable + 2]))
            chosen[variable] = next(cell for cell in options if (function & self.in_cell[cell]).satisfiable())
            function &= self.in_cell[chosen[variable]]
        return chosen

    def of_formula(self, formula: Formula, true_in: Callable[[int], Iterable[int]]) -> BDDFunction:
        """`true_in` gives the cells in which each of the formula's variables is true."""
        if isinstance(formula, Literal):
            true = self.any(self.in_cell[cell] for cell in true_in(formula.index))
            return true if formula.value else ~true
        assert isinstance(formula, AtLeast | Parity)
        parts = [self.of_formula(part, true_in) for part in formula.parts]
        if isinstance(formula, Parity):
            return reduce(operator.xor, parts, self.manager.false() if formula.odd else self.manager.true())
        reached = [self.manager.true()] + [self.manager.false()] * formula.count
        for part in parts:
            reached[1:] = [part.ite(reached[k], reached[k + 1]) for k in range(formula.count)]
        return reached[-1]

    def of_table(self, labels: Sequence[Any], codes: IndexArray, checkpoint: Callable[[], None]) -> Labelling:
        """From the place in `labels` of every combination of cells, in C order. Equal rows are merged from below."""
        nodes: list[Labelling] = [{label: self.manager.true()} for label in labels]
        for variable in reversed(self.variables):
            checkpoint()
            cells = range(*self.cells.starts[variable : variable + 2])
            rows, codes = np.unique(codes.reshape(-1, len(cells)), axis=0, return_inverse=True)
            nodes = [
                self._branching(zip(cells, (nodes[code] for code in row), strict=True))
                for row in rows.tolist()
            ]
        return nodes[0]

    def of_trees(
        self, leaves: Leaves, ask: Callable[[Point], Any], checkpoint: Callable[[], None]
    ) -> Labelling:
        """Split on each variable in turn, until bounds settle the label. The model decides a near tie."""
        cells, known = self.cells, dict[tuple[int, bytes], Labelling]()

        def labelling(depth: int, inside: BoolArray, reachable: IndexArray) -> Labelling:
            if (key := (depth, reachable.tobytes())) in known:
                return known[key]
            checkpoint()
            if len(known) > MAX_STATES:
                raise MemoryError
            scores, starts = (
                leaves.scores[reachable],
                np.flatnonzero(np.diff(leaves.tree[reachable], prepend=-1)),
            )
            best = int((leaves.base + scores[starts].sum(axis=0)).argmax())
            leads = (
                leaves.base[best]
                - leaves.base
                + np.minimum.reduceat(scores[:, [best]] - scores, starts).sum(axis=0)
            )
            if np.delete(leads, best).min(initial=np.inf) > leaves.rounding:
                result = {leaves.labels[best]: self.manager.true()}
            elif len(starts) == len(reachable):
                chosen = np.flatnonzero(inside)
                result = {
                    ask(
                        cells.example(chosen[np.searchsorted(chosen, cells.starts[:-1])])
                    ): self.manager.true()
                }
            else:
                branches, own = [], cells.of(self.variables[depth])
                for cell in range(own.start, own.stop):
                    part = inside.copy()
                    part[own], part[cell] = False, True
                    left = reachable[leaves.live_groups(part)[leaves.groups[reachable]].all(axis=1)]
                    branches.append((cell, labelling(depth + 1, part, left)))
                result = self._branching(branches)
            known[key] = result
            return result

        everything = np.ones(len(cells.low), bool)
        return labelling(0, everything, leaves.reachable(everything))

    def _branching(self, branches: Iterable[tuple[int, Labelling]]) -> Labelling:
        joined: Labelling = {}
        for cell, labelling in branches:
            for label, function in labelling.items():
                joined[label] = joined.get(label, self.manager.false()) | (self.in_cell[cell] & function)
        return joined
