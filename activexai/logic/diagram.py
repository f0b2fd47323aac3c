"""A formula as an ordered decision diagram, for its exact probability and for drawing its models."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from activexai.logic.formula import AtLeast, BoolArray, Floats, Formula, Gate, IndexArray, Literal, Parity

MAX_NODES = 500_000
MAX_TERMS = 20_000

Term = tuple[tuple[int, bool], ...]


class Diagram:
    """Nodes 0 and 1 are false and true; every other node comes after its two children."""

    def __init__(self, formula: Formula) -> None:
        # Left-to-right order keeps the variables of one gate together, which keeps the diagram small.
        self.order = list(dict.fromkeys(literal.index for literal in formula.literals()))
        self._level = {variable: level for level, variable in enumerate(self.order)}
        self._nodes = [(len(self.order), 0, 0), (len(self.order), 1, 1)]
        self._unique: dict[tuple[int, int, int], int] = {}
        self._choices: dict[tuple[int, int, int], int] = {}
        self._gates: dict[Formula, int] = {}
        self.root = self.compile(formula)

    def both(self, first: int, second: int) -> int:
        return self._choose(first, second, 0)

    def chance_of(self, true_chance: Sequence[float]) -> Callable[[int], float]:
        """The chance of any node, present or future, given that of each variable in `order`."""
        chances = [0.0, 1.0]

        def chance(node: int) -> float:
            for level, low, high in self._nodes[len(chances) : node + 1]:
                chances.append(true_chance[level] * chances[high] + (1 - true_chance[level]) * chances[low])
            return chances[node]

        return chance

    def chances(self, true_chance: Floats) -> Floats:
        """For each node and each column of `true_chance` (one row per `order`), the chance of true."""
        table = np.zeros((len(self._nodes), true_chance.shape[1]))
        table[1] = 1
        for node in self._reachable():
            level, low, high = self._nodes[node]
            table[node] = true_chance[level] * table[high] + (1 - true_chance[level]) * table[low]
        return table

    def steer(
        self,
        rows: BoolArray,
        columns: IndexArray,
        true_chance: Floats,
        chances: Floats,
        rng: np.random.Generator,
    ) -> None:
        """Redraw, in place, the variables on each row's path, given that the formula is true."""
        levels, lows, highs = np.array(self._nodes).T
        at = np.full(len(rows), self.root)
        for level, variable in enumerate(self.order):
            here = np.flatnonzero(levels[at] == level)
            nodes, column = at[here], columns[here]
            by_high = true_chance[level, column] * chances[highs[nodes], column]
            high = rng.random(len(here)) * chances[nodes, column] < by_high
            rows[here, variable] = high
            at[here] = np.where(high, highs[nodes], lows[nodes])

    def terms(self, limit: int = MAX_TERMS) -> list[Term]:
        """An irredundant cover by prime implicants (Minato and Morreale's recursion)."""

        @cache
        def between(lower: int, upper: int) -> tuple[list[Term], int]:
            if lower == 0 or upper == 1:
                return ([()], 1) if lower else ([], 0)
            level = min(self._nodes[lower][0], self._nodes[upper][0])
            (lower0, lower1), (upper0, upper1) = self._split(lower, level), self._split(upper, level)
            terms0, cover0 = between(self._choose(upper1, 0, lower0), upper0)
            terms1, cover1 = between(self._choose(upper0, 0, lower1), upper1)
            left = self._choose(self._choose(cover0, 0, lower0), 1, self._choose(cover1, 0, lower1))
            shared, cover = between(left, self._choose(upper0, upper1, 0))
            if len(terms0) + len(terms1) + len(shared) > limit:
                raise ValueError(f"this normal form has more than {limit:,} terms")
            variable = self.order[level]
            terms = [((variable, False), *term) for term in terms0]
            terms += [((variable, True), *term) for term in terms1]
            return terms + shared, self._choose(cover, 1, self._node(level, cover0, cover1))

        return between(self.root, self.root)[0]

    def compile(self, formula: Formula) -> int:
        """The node of any formula over the same variables."""
        if isinstance(formula, Literal):
            return self._node(self._level[formula.index], int(not formula.value), int(formula.value))
        if formula not in self._gates:
            assert isinstance(formula, Gate)
            self._gates[formula] = self._gate(formula)
        return self._gates[formula]

    def _gate(self, formula: Gate) -> int:
        parts = [self.compile(part) for part in reversed(formula.parts)]
        if isinstance(formula, Parity):
            odd, even = 0, 1
            for part in parts:
                odd, even = self._choose(part, even, odd), self._choose(part, odd, even)
            return odd if formula.odd else even
        assert isinstance(formula, AtLeast)
        reached = [1] + [0] * formula.count
        for seen, part in enumerate(parts, 1):
            still_useful = max(1, formula.count - (len(parts) - seen))
            for count in range(min(seen, formula.count), still_useful - 1, -1):
                reached[count] = self._choose(part, reached[count - 1], reached[count])
        return reached[-1]

    def _choose(self, condition: int, then: int, otherwise: int) -> int:
        if condition <= 1 or then == otherwise:
            return then if condition else otherwise
        key = (condition, then, otherwise)
        if key not in self._choices:
            level = min(self._nodes[condition][0], self._nodes[then][0], self._nodes[otherwise][0])
            if_low, if_high = self._split(condition, level)
            then_low, then_high = self._split(then, level)
            else_low, else_high = self._split(otherwise, level)
            low, high = self._choose(if_low, then_low, else_low), self._choose(if_high, then_high, else_high)
            self._choices[key] = self._node(level, low, high)
        return self._choices[key]

    def _split(self, node: int, level: int) -> tuple[int, int]:
        own_level, low, high = self._nodes[node]
        return (low, high) if own_level == level else (node, node)

    def _node(self, level: int, low: int, high: int) -> int:
        if low == high:
            return low
        key = (level, low, high)
        if key not in self._unique:
            if len(self._nodes) >= MAX_NODES:
                raise ValueError(
                    f"the formula is too tangled: its decision diagram passes {MAX_NODES:,} nodes"
                )
            self._unique[key] = len(self._nodes)
            self._nodes.append(key)
        return self._unique[key]

    def _reachable(self) -> list[int]:
        found = {self.root}
        for node in range(self.root, 1, -1):
            if node in found:
                found.update(self._nodes[node][1:])
        return sorted(found - {0, 1})
