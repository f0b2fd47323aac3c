"""A* on small maps, against shortest distances worked out afresh on every map within three changed cells."""

import itertools
import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from activexai import Explainer, Formula
from activexai.oracles import AStar, costs_at_most, passes_through, reaches_goal
from activexai.results import Result, Rule, Validation, Why, WhyNot
from activexai.vocab import Grid
from experiments.soundness.claims import Claim, nudged
from experiments.soundness.weights import pick

_RADIUS = 3


def distances(maps: np.ndarray, source: tuple[int, int], moves: int) -> np.ndarray:
    """From the source to each cell of each map, by relaxing every move until nothing changes."""
    free = np.pad(~maps.transpose(1, 2, 0), [(1, 1), (1, 1), (0, 0)])
    cost, steps = np.full(free.shape, np.inf), []
    cost[source[1] + 1, source[0] + 1] = np.where(free[source[1] + 1, source[0] + 1], 0, np.inf)

    def shifted(cells: np.ndarray, dx: int, dy: int) -> np.ndarray:
        return cells[1 + dy : len(cells) - 1 + dy, 1 + dx : cells.shape[1] - 1 + dx]

    for dx, dy in itertools.product((-1, 0, 1), repeat=2):
        if 0 < abs(dx) + abs(dy) <= moves // 4:
            passable = shifted(free, 0, 0) & shifted(free, dx, 0) & shifted(free, 0, dy)
            steps.append((dx, dy, np.where(passable, math.hypot(dx, dy), np.inf)))
    inner, before = shifted(cost, 0, 0), None
    while not np.array_equal(inner, before):
        before = inner.copy()
        for dx, dy, length in steps:
            np.minimum(inner, shifted(cost, dx, dy) + length, out=inner)
    return inner.transpose(2, 0, 1)


class Routes:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.moves, self.shape = rng, pick(rng, 4, 8), pick(rng, (3, 4), (4, 4), (3, 6), (4, 5))
        blocked = rng.random(self.shape) < pick(rng, 0.1, 0.3)
        ends = rng.permutation(blocked.size)[:3]
        self.start, self.goal, self.via = (divmod(int(end), self.shape[1])[::-1] for end in ends)
        blocked.flat[ends[:2]] = False
        self.kind = pick(rng, "goal", "cost", "some", "every")
        self.limit = pick(rng, 2, 3, 4, 5, 2 + math.sqrt(2))
        self.grid = Grid(blocked, fixed=[self.start, self.goal], flip=0.02)
        free = np.setdiff1d(range(blocked.size), ends[:2])
        changes = [part for size in range(_RADIUS + 1) for part in itertools.combinations(free, size)]
        self.rows = np.repeat(blocked.reshape(1, -1), len(changes), axis=0)
        for row, change in zip(self.rows, changes, strict=True):
            row[list(change)] ^= True
        self.sizes, self.truth = np.array(list(map(len, changes))), self.holds(self.rows)

    def holds(self, rows: np.ndarray) -> np.ndarray:
        maps = rows.reshape(-1, *self.shape).copy()
        there = distances(maps, self.start, self.moves)
        cost, (x, y) = there[:, self.goal[1], self.goal[0]], self.via
        if self.kind in ("goal", "cost"):
            return np.isfinite(cost) & ((self.kind == "goal") | (cost <= self.limit + 1e-9))
        back = distances(maps, self.goal, self.moves)
        shortest = np.isfinite(there) & (there + back <= cost[:, None, None] + 1e-9)
        some = shortest[:, y, x] & np.isfinite(cost)
        if self.kind == "some":
            return some
        # Blocking the cell would also forbid the diagonals beside it, so the routes are counted instead.
        routes = self._counted(maps, there)
        return some & (
            routes[:, y, x] * self._counted(maps, back)[:, y, x] == routes[:, self.goal[1], self.goal[0]]
        )

    def _counted(self, maps: np.ndarray, cost: np.ndarray) -> np.ndarray:
        """The number of shortest routes to each cell."""
        cells, arcs = list(np.ndindex(self.shape)), []
        for (y, x), (v, u) in itertools.permutations(cells, 2):
            if max(abs(y - v), abs(x - u)) == 1 and abs(y - v) + abs(x - u) <= self.moves // 4:
                tight = np.abs(cost[:, y, x] + math.hypot(y - v, x - u) - cost[:, v, u]) < 1e-9
                arcs.append((y, x, v, u, tight & ~maps[:, y, u] & ~maps[:, v, x]))
        total = arriving = (cost == 0).astype(int)
        while arriving.any():
            leaving, arriving = arriving, np.zeros_like(arriving)
            for y, x, v, u, tight in arcs:
                arriving[:, v, u] += tight * leaving[:, y, x]
            total = total + arriving
        return total

    def claims(self) -> Iterator[Claim]:
        targets = {"goal": reaches_goal(), "cost": costs_at_most(self.limit)}
        target = targets.get(self.kind) or passes_through(self.via, paths=self.kind)
        explainer = Explainer(AStar(self.start, self.goal, moves=self.moves), self.grid, target=target)
        formula = Formula.variable(0) ^ Formula.variable(0)
        if (self.truth != self.truth[0]).any() or self.rng.random() < 0.2:
            yield (why := explainer.why()), self._why_faults(why)
            yield (why_not := explainer.why_not()), self._why_not_faults(why_not)
            formula = why.formula if self.truth[0] else ~why.formula
        if self.rng.random() < 0.1:
            formula = (rule := explainer.rule()).formula
            yield rule, self._formula_faults(rule)
        for implies in (False, True):
            asked = nudged(formula, self.rows.shape[1], self.rng)
            validation = explainer.validate(asked, implies=implies, radius=pick(self.rng, 1, 2, _RADIUS))
            yield validation, self._formula_faults(validation)

    def _covered(self, result: Result) -> np.ndarray:
        radius = re.search(r"within (\d+) changed", result.evidence.scope)
        return self.sizes <= (int(radius[1]) if radius else _RADIUS)

    def _why_faults(self, why: Why) -> Iterator[str]:
        if why.applies(self.rows[self._covered(why) & (self.truth != self.truth[0])]).any():
            yield "the why does not keep the outcome"
        if why.variables:
            kept = (why.witnesses.reshape(len(why.variables), -1) == self.rows[0])[:, why.variables]
            if (self.holds(why.witnesses) == self.truth[0]).any() or (kept == np.eye(len(kept))).any():
                yield "a witness does not show its cell to be needed"

    def _why_not_faults(self, why_not: WhyNot) -> Iterator[str]:
        other = self.truth != self.truth[0]
        if why_not.input is None:
            if other[self._covered(why_not)].any():
                yield "a change exists"
        elif self.holds(why_not.input)[0] == self.truth[0]:
            yield "the changed map keeps the outcome"
        elif why_not.smallest and (self.sizes[other] < (why_not.input.ravel() != self.rows[0]).sum()).any():
            yield "fewer changes would do"

    def _formula_faults(self, claim: Rule | Validation) -> Iterator[str]:
        def refuting(rows: np.ndarray, truth: Any) -> np.ndarray:
            said = claim.formula(rows.reshape(len(rows), -1))
            return said & ~truth if claim.implies else said != truth

        if claim.radius is not None and refuting(self.rows, self.truth)[self.sizes <= claim.radius].any():
            yield "the formula fails within its radius"
        if (row := claim.counterexample) is not None and not refuting(row[None], self.holds(row)).all():
            yield "the counterexample does not refute the formula"
