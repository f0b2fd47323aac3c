"""Branch and bound over the cells of a tree ensemble."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from activexai.logic.formula import BoolArray, Floats, IndexArray
from activexai.oracles.probe import Probe
from activexai.reasons.checker import Unknown
from activexai.vocab.box import MISSING, Box
from activexai.vocab.distribution import Point
from activexai.whitebox.box_prover import BOXES_TO_WIDEN, BoxProver, Duels
from activexai.whitebox.exact import TOO_LONG
from activexai.whitebox.trees.leaves import Leaves

if TYPE_CHECKING:
    from activexai.whitebox.trees._problem import Problem

# How many boxes may be looked at: for one question without white_box=True, and to count changes unless the
# user insists.
_BOXES, _BOXES_TO_COUNT = 3_000, 100


@dataclass
class _Goal:
    """Leads that must all be positive. Each is `base`, and `weights` times each leaf's scores and inexactness."""

    weights: Floats
    base: Floats
    tolls: Floats
    #: The leaves of the trees that add to them. A boosted tree scores only one class.
    leaves: IndexArray
    #: A lead above this wins whatever the rounding, and whatever the inexact leaves add to it.
    clear: float


class TreeProver(BoxProver):
    def __init__(self, probe: Probe, leaves: Leaves, rng: np.random.Generator) -> None:
        super().__init__(probe, leaves.labels, rng)
        self._leaves, self._cells = leaves, leaves.cells
        self._boxes, self._every_leaf = 0, np.arange(len(leaves.tree))
        self._home = self._cells.holding(self._distribution.centre)
        # One check is much like the last, so each goal keeps its tolls.
        self._known_goals: dict[tuple[tuple[int, int], ...], _Goal] = {}

    def renew(self) -> None:
        super().renew()
        self._boxes = 0

    def order(self) -> IndexArray:
        return self._order

    @cached_property
    def _order(self) -> IndexArray:
        """By how much the trees stand to change when each variable alone leaves the instance's cell."""
        leaves, inside = self._leaves, np.zeros(len(self._cells.low), bool)
        inside[self._home] = True
        unmet = ~leaves.live_groups(inside)[leaves.groups]
        own = leaves.scores[~unmet.any(axis=1)][leaves.tree]
        change = np.abs(leaves.scores - own).sum(axis=1) * 0.2 ** unmet.sum(axis=1)
        variables = leaves.group_variable[leaves.groups]
        weights = np.bincount(variables.ravel(), (unmet * change[:, None]).ravel(), len(self._home))
        used = np.unique(leaves.group_variable[1:])
        used = used[self._distribution.free[used]]
        return used[np.argsort(weights[used], kind="stable")]

    def _stops(self, variable: int, upwards: bool) -> Floats:
        ends = (self._cells.high if upwards else self._cells.low)[self._cells.of(variable)]
        return ends[ends != MISSING]

    def changing_at_most(self, count: int, *, insist: bool) -> Point | None:
        leaves = self._leaves.counting
        goals = [self._within(self._goal(duels), count) for duels in self._goals(False)]
        row = self._hunt(leaves, self._whole, goals, False, np.inf if insist else _BOXES_TO_COUNT)
        return self._to_confirm(row, False)

    def _search(self, box: Box, goals: list[Duels], outcome: bool) -> Point | None:
        if not all(goals):  # every label has the outcome
            allowed = np.flatnonzero(inside := self._cells.inside(box))
            firsts = allowed[np.searchsorted(allowed, self._cells.starts[:-1])]
            return self._cells.point(np.where(inside[self._home], self._home, firsts), box)
        patience = BOXES_TO_WIDEN if self._widening else np.inf if self.required else _BOXES - self._boxes
        return self._hunt(self._leaves, box, list(map(self._goal, goals)), outcome, patience)

    def _goal(self, duels: Duels) -> _Goal:
        if (key := tuple(duels)) not in self._known_goals:
            leaves, (winners, losers) = self._leaves, np.array(duels).T
            # A later class loses an exact tie. So it starts just behind, and any inexact leaf makes that up.
            # Each such leaf loosens the bounds, so there is no handicap where no tie can be exact.
            handicap = 2 * leaves.rounding * (winners > losers) * leaves.exact.any()
            classes = np.arange(len(leaves.base))
            scoring = leaves.tree[leaves.scores[:, np.union1d(winners, losers)].any(axis=1)]
            own = np.flatnonzero(np.isin(leaves.tree, np.append(scoring, 0), kind="table"))
            self._known_goals[key] = _Goal(
                np.c_[1.0 * (classes == winners[:, None]) - (classes == losers[:, None]), handicap],
                leaves.base[winners] - leaves.base[losers] - handicap,
                np.zeros((len(duels), len(leaves.group_variable))),
                own if len(own) < len(self._every_leaf) else self._every_leaf,
                leaves.rounding + handicap.max() * (int(leaves.tree[-1]) + 1),
            )
        return self._known_goals[key]

    def _within(self, goal: _Goal, most: int) -> _Goal:
        """Add a lead that limits the changes, and one that charges the weakest lead a price for each.

        The second follows from the others, but it is the one whose bound sees how they pull against each other.
        """
        at_home = goal.weights[:, :-1] @ self._leaves.sums(self._home)
        weakest = int(at_home.argmin())
        price = 0.7 * max(-at_home[weakest], 1e-2) / most
        weights = np.insert(
            np.vstack([goal.weights[weakest], 0 * goal.weights[0], goal.weights]), -1, 0, axis=1
        )
        penalty = max(100 * price, 4 * goal.clear)  # one change too many must not pass for a near tie
        weights[:2, -2] = -price, -penalty
        base = np.r_[goal.base[weakest] + price * most, penalty * (most + 0.5), goal.base]
        counting = self._leaves.counting
        stumps = np.arange(len(self._every_leaf), len(counting.tree))
        tolls = np.zeros((len(base), len(counting.group_variable)))
        return _Goal(weights, base, tolls, np.append(goal.leaves, stumps), goal.clear)

    def _hunt(
        self, leaves: Leaves, box: Box, goals: list[_Goal], outcome: bool, patience: float
    ) -> Point | None:
        from activexai.whitebox.trees._bounds import ceiling
        from activexai.whitebox.trees._problem import narrow

        inside, sets = self._cells.inside(box), {id(goal.leaves): goal.leaves for goal in goals}
        narrowed = {key: narrow(leaves.paths, inside, candidates) for key, candidates in sets.items()}
        problems = [narrowed[id(goal.leaves)] for goal in goals]
        bounds = [
            ceiling(problem, leaves.scores, leaves.exact, goal.weights, goal.base)
            for problem, goal in zip(problems, goals, strict=True)
        ]
        for place in sorted(range(len(goals)), key=lambda place: -bounds[place]):
            if bounds[place] < -leaves.rounding:
                break
            for cells, clear in self._candidates(leaves, problems[place], goals[place], patience):
                point = self._cells.point(cells, box)
                if clear or self._probe.holds(point) == outcome:
                    return point
        return None

    def _candidates(
        self, leaves: Leaves, problem: "Problem", goal: _Goal, patience: float
    ) -> Iterator[tuple[IndexArray, bool]]:
        """Points that clearly win every duel, or that come within rounding, which only the model can judge."""
        from activexai.whitebox.trees._bounds import examine
        from activexai.whitebox.trees._problem import narrow

        rounding, pending = leaves.rounding, list[tuple[BoolArray, IndexArray]]()
        for work in itertools.count(1):
            self._probe.budget.check_time()
            self._boxes += 1
            if work > patience:
                raise Unknown(TOO_LONG)
            domain, cells, lead, split = examine(
                problem,
                leaves.scores,
                leaves.exact,
                goal.weights,
                goal.base,
                goal.tolls,
                self._home,
                rounding,
                goal.clear,
                work == 1,
            )
            if lead > goal.clear:
                yield cells, True
            elif split < 0 and lead >= -rounding:
                yield cells, False
                if len(problem.tree_leaves) - 2 < leaves.tree[-1]:  # other trees can tip the model's rounding
                    pending.append((domain, np.arange(len(leaves.tree))))
            elif split >= 0:
                variable = self._cells.variable[split]
                own, below, above = self._cells.of(variable), domain, domain.copy()
                below[split : own.stop] = above[own.start : split] = False
                # The half with the best point comes last, to be searched first.
                halves = (above, below) if cells[variable] < split else (below, above)
                pending += [(half, problem.leaves) for half in halves]
            if not pending:
                return
            problem = narrow(leaves.paths, *pending.pop())
