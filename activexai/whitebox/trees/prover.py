"""Branch and bound over the cells of a tree ensemble."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from activexai.logic.formula import BoolArray, IndexArray
from activexai.oracles.probe import Probe
from activexai.reasons.checker import Unknown
from activexai.vocab.box import MISSING, Box
from activexai.vocab.distribution import Point
from activexai.whitebox.box_prover import BOXES_TO_WIDEN, BoxProver, Duels
from activexai.whitebox.exact import TOO_LONG
from activexai.whitebox.trees.leaves import Leaves
from activexai.whitebox.trees.readers import Floats

if TYPE_CHECKING:
    from activexai.whitebox.trees._bounds import Problem

# How many boxes may be looked at: for one question without white_box=True, and to count changes unless the
# user insists.
_BOXES, _BOXES_TO_COUNT = 3_000, 100


class TreeProver(BoxProver):
    def __init__(self, probe: Probe, leaves: Leaves, rng: np.random.Generator) -> None:
        super().__init__(probe, leaves.labels, rng)
        self._leaves, self._cells = leaves, leaves.cells
        self._boxes = 0
        self._home = self._cells.holding(self._distribution.centre)

    @cached_property
    def _home_scores(self) -> Floats:
        return self._leaves.sums(self._home)

    def renew(self) -> None:
        super().renew()
        self._boxes = 0

    def order(self) -> IndexArray:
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
        patience = np.inf if insist else _BOXES_TO_COUNT
        row = self._hunt(
            self._leaves.counting(self._home), self._whole, self._goals(False), False, patience, count
        )
        return self._to_confirm(row, False)

    def _search(self, box: Box, goals: list[Duels], outcome: bool) -> Point | None:
        patience = BOXES_TO_WIDEN if self._widening else np.inf if self.required else _BOXES - self._boxes
        return self._hunt(self._leaves, box, goals, outcome, patience)

    def _hunt(
        self,
        leaves: Leaves,
        box: Box,
        goals: list[Duels],
        outcome: bool,
        patience: float,
        changes: int | None = None,
    ) -> Point | None:
        inside = self._cells.inside(box)
        reachable = leaves.reachable(inside)
        starts = np.flatnonzero(np.diff(leaves.tree[reachable], prepend=-1))
        scores, hopeful = leaves.scores[reachable], list[tuple[float, int, Floats, Floats]]()
        for duels in goals:
            if not duels:  # every label has the outcome
                return self._cells.point(self._start(inside) + self._cells.starts[:-1], box)
            winners, losers = np.array(duels).T
            # A later class loses an exact tie. So it starts just behind, and any inexact leaf makes that up.
            handicap = 2 * leaves.rounding * (winners > losers)
            leads = scores[:, winners] - scores[:, losers] + np.outer(~leaves.exact[reachable], handicap)
            leads, base = np.ascontiguousarray(leads.T), leaves.base[winners] - leaves.base[losers] - handicap
            if changes is not None:
                at_home = self._home_scores
                leads, base = _within(leads, base, at_home[winners] - at_home[losers], scores[:, -1], changes)
            bound = (base + np.maximum.reduceat(leads, starts, axis=1).sum(axis=1)).min()
            if bound >= -leaves.rounding:
                hopeful.append((-bound, len(hopeful), leads, base))
        if not hopeful:
            return None
        from activexai.whitebox.trees._bounds import build

        # A group that holds all of its variable's remaining cells constrains nothing.
        spills = np.logical_or.reduceat(~leaves.masks & inside[leaves.mask_cells], leaves.mask_starts[:-1])
        groups = leaves.groups[reachable] * spills[leaves.groups[reachable]]
        tree_leaves = np.r_[starts, len(reachable)]
        problem = build(
            tree_leaves, groups, leaves.group_variable, leaves.mask_starts, leaves.masks, self._cells.starts
        )
        for _, _, leads, base in sorted(hopeful):
            for chosen, clear in self._candidates(problem, leads, base, inside, patience):
                point = self._cells.point(chosen + self._cells.starts[:-1], box)
                if clear or self._probe.holds(point) == outcome:
                    return point
        return None

    def _candidates(
        self, problem: "Problem", leads: Floats, base: Floats, inside: BoolArray, patience: float
    ) -> Iterator[tuple[IndexArray, bool]]:
        """Points that clearly win every duel, or that come within rounding, which only the model can judge."""
        from activexai.whitebox.trees._bounds import branch, climb, tighten

        rounding, starts, count = self._leaves.rounding, self._cells.starts, leads.shape[1]
        tolls, nets = np.zeros((len(base), problem.pair_tolls[-1])), np.empty_like(leads)
        clear = rounding * (1 + 2 * (len(problem.tree_leaves) - 1))
        misses, pending, work = np.empty(count, np.intp), [inside.copy()], 0
        # Climbing from the instance first gives counterexamples that stay close to it.
        if climb(problem, leads, base, inside, chosen := self._start(inside), misses) > clear:
            yield chosen, True
        while pending:
            self._probe.budget.check_time()
            self._boxes += 1
            if (work := work + 1) > patience:
                raise Unknown(TOO_LONG)
            domain = pending.pop()
            chosen, slacks = self._start(domain), list[float]()
            for duel, needed in enumerate(-base - rounding):
                slacks.append(
                    tighten(problem, leads[duel], needed, domain, tolls[duel], chosen, nets[duel]) - needed
                )
                if slacks[-1] < 0:
                    break
            if slacks[-1] < 0:
                continue
            lead = climb(problem, leads, base, domain, chosen, misses)
            if lead > clear:
                yield chosen, True
            tightest = int(np.argmin(slacks))
            variable, mask_start = branch(problem, leads[tightest], nets[tightest], domain)
            if variable < 0:
                if lead >= -rounding:
                    yield chosen, False
                continue
            mask = problem.masks[mask_start : mask_start + starts[variable + 1] - starts[variable]]
            for side in (~mask, mask) if mask[chosen[variable]] else (mask, ~mask):
                pending.append(domain.copy())
                pending[-1][self._cells.of(variable)] &= side

    def _start(self, inside: BoolArray) -> IndexArray:
        """For each variable, the instance's cell if that is inside, or else the first that is."""
        starts = self._cells.starts[:-1]
        allowed = np.flatnonzero(inside)
        return np.where(inside[self._home], self._home, allowed[np.searchsorted(allowed, starts)]) - starts


def _within(
    leads: Floats, base: Floats, at_home: Floats, changed: Floats, most: int
) -> tuple[Floats, Floats]:
    """Add a duel that limits the changes, and one that charges the weakest lead a price for each.

    The second follows from the others, but it is the one whose bound sees how they pull against each other.
    """
    weakest = int(at_home.argmin())
    price = 0.7 * max(-at_home[weakest], 1e-2) / most
    rows = [leads[weakest] - price * changed, -100 * price * changed]
    return np.vstack([rows, leads]), np.r_[base[weakest] + price * most, 100 * price * (most + 0.5), base]
