"""Hunting for the smallest changes to a map that alter the outcome.

Near a map the other outcome is too rare to wait for, so cells are tested in groups. A group can hide a
cause behind a cell that cancels it, so the groups are redrawn until some full passes find nothing new.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from activexai.learn.shrink import shrink
from activexai.logic.formula import BoolArray, IndexArray
from activexai.oracles.probe import Probe
from activexai.vocab import Grid

_NO_CHANGE = np.empty(0, np.intp)
_GROUPS_PER_BATCH = 32
_DRAWS_PER_SIZE = 24
_LARGE_CHANGES_SHRUNK = 6
_MAX_BASES = 16


class Hunter:
    """`probe` is true for the outcome that the instance does not have."""

    def __init__(self, probe: Probe, rng: np.random.Generator) -> None:
        self._probe, self._rng = probe, rng
        self._distribution = probe.distribution
        #: False once `causes` has given up with more still to find.
        self.finished = True

    def causes(self) -> Iterator[IndexArray]:
        """Minimal sets of variables to flip: every single one, or else the smallest sets that turn up."""
        alone = False
        for variable in self.toggles(_NO_CHANGE, passes=2, also=self._beside_target()):
            alone = True
            yield np.array([variable])
        if not alone:
            yield from self._variations(self._shrunk(self._leads() or self._large_changes()))

    def smallest_cause(self) -> IndexArray | None:
        """The smallest cause found. Leads come first, as one of them is often a single cell."""
        causes = self._shrunk(self._leads())
        if causes and len(causes[0]) == 1:
            return causes[0]
        for variable in self.toggles(_NO_CHANGE, passes=1 if causes else 2):
            return np.array([variable])
        return next(iter(causes or self._shrunk(self._large_changes())), None)

    def toggles(self, base: IndexArray, *, passes: int, also: Sequence[int] = ()) -> Iterator[int]:
        """Variables that alone change the outcome of the instance with `base` flipped.

        The oracle's suspects, and those in `also`, are tried one by one, and the rest in groups.
        """
        probe, caller = self._probe, self._probe.caller
        start = self._distribution.flipped(base)
        changes = ~probe if probe.holds(start) else probe
        untried = self._distribution.free.copy()
        untried[base] = False
        suspects = caller.oracle.suspects(caller.vocabulary, probe.answer(start))
        suspects = np.union1d(suspects, np.array(also, np.intp))
        yield from self._alone(changes, base, suspects, untried)
        if levels := caller.vocabulary.levels():
            yield from self._in_blocks(changes, base, levels, untried)
            return
        # Without suspects, the variables most likely to cancel a cause stay in the groups.
        passes, quiet = passes if len(suspects) else 2 * passes, 0
        while quiet < passes and untried.any():
            quiet += 1
            pool = self._rng.permutation(np.flatnonzero(untried))
            for group in self._changing(changes, base, np.array_split(pool, math.isqrt(len(pool)))):
                if (variable := self._isolate(changes, base, group)) is not None:
                    untried[variable], quiet = False, 0
                    yield variable
                    # Causes come in clusters, and whatever hid this one may hide the others too.
                    around = caller.vocabulary.neighbours(variable) if not len(base) else _NO_CHANGE
                    yield from self._alone(changes, base, around, untried)

    def _in_blocks(
        self, changes: Probe, base: IndexArray, levels: list[IndexArray], untried: BoolArray
    ) -> Iterator[int]:
        """Split each block whose change alters the model's output at all, even if the outcome stays.

        A block's walls and its free cells change apart, so that they cannot cancel.
        """
        usual, centre = changes.answer(self._distribution.flipped(base)), self._distribution.centre
        groups = [np.flatnonzero(untried & (centre == value)) for value in (False, True)]
        for blocks in levels[:-1]:
            parts, groups = [part for group in groups for part in _by_block(group, blocks)], []
            for first in range(0, len(parts), _GROUPS_PER_BATCH):
                changes.budget.check_reserve()
                batch = parts[first : first + _GROUPS_PER_BATCH]
                answers = changes.caller.ask(np.array([self._with(base, part) for part in batch]))
                groups += [
                    part for part, answer in zip(batch, answers, strict=True) if not usual.agrees_with(answer)
                ]
        yield from self._alone(changes, base, np.concatenate([_NO_CHANGE, *groups]), untried)

    def _alone(
        self, changes: Probe, base: IndexArray, variables: IndexArray, untried: BoolArray
    ) -> Iterator[int]:
        variables = variables[untried[variables]]
        untried[variables] = False
        yield from (int(group[0]) for group in self._changing(changes, base, list(variables[:, None])))

    def _beside_target(self) -> list[int]:
        via, grid = self._probe.target.via, self._probe.caller.vocabulary
        if not (via and isinstance(grid, Grid) and grid.by_cell):
            return []
        return [grid.index(via), *grid.neighbours(grid.index(via))]

    def _leads(self) -> list[IndexArray]:
        probe, caller, centre = self._probe, self._probe.caller, self._distribution.centre
        leads = caller.oracle.leads(caller.vocabulary, probe.answer(centre), probe.target.via)
        changes = (np.flatnonzero((lead != centre) & self._distribution.free) for lead in leads)
        return [change for change in changes if probe.holds(self._distribution.flipped(change))]

    def _shrunk(self, changes: list[IndexArray]) -> list[IndexArray]:
        """The causes inside the smaller of the changes, smallest first."""
        causes: list[IndexArray] = []
        for change in sorted(changes, key=len):
            if len(causes) >= _LARGE_CHANGES_SHRUNK and len(change) > 4 * len(causes[0]):
                break
            causes = sorted([*causes, shrink(self._probe, change)], key=len)
            if len(causes[0]) == 1:
                break
        return causes

    def _large_changes(self) -> list[IndexArray]:
        free, centre = self._distribution.free, self._distribution.centre
        pools = [np.flatnonzero(pool) for pool in (free, free & centre, free & ~centre) if pool.any()]
        size = 2 * math.isqrt(len(free))
        while pools:
            groups = [self._rng.permutation(pool)[:size] for pool in pools for _ in range(_DRAWS_PER_SIZE)]
            if found := list(self._changing(self._probe, _NO_CHANGE, groups)):
                return found[:_LARGE_CHANGES_SHRUNK]
            pools, size = [pool for pool in pools if len(pool) > size], 2 * size
        return []

    def _variations(self, causes: list[IndexArray]) -> Iterator[IndexArray]:
        """The smallest of the causes, and those that differ from one of them in a single variable."""
        pending = [cause for cause in causes if len(cause) == len(causes[0])]
        seen, bases = {frozenset(cause.tolist()) for cause in pending}, set[frozenset[int]]()
        yield from pending
        while pending:
            cause = pending.pop(0)
            for base in (np.delete(cause, place) for place in range(len(cause))):
                if frozenset(base.tolist()) in bases:
                    continue
                if len(bases) >= _MAX_BASES:
                    self.finished = False
                    return
                bases.add(frozenset(base.tolist()))
                for variable in self.toggles(base, passes=1):
                    other = shrink(self._probe, np.append(base, variable), ranked=True)
                    if frozenset(other.tolist()) not in seen:
                        seen.add(frozenset(other.tolist()))
                        pending.append(other)
                        yield other

    def _changing(self, changes: Probe, base: IndexArray, groups: list[IndexArray]) -> Iterator[IndexArray]:
        for first in range(0, len(groups), _GROUPS_PER_BATCH):
            changes.budget.check_reserve()
            batch = groups[first : first + _GROUPS_PER_BATCH]
            outcomes = changes(np.array([self._with(base, group) for group in batch]))
            yield from (group for group, changed in zip(batch, outcomes, strict=True) if changed)

    def _isolate(self, changes: Probe, base: IndexArray, group: IndexArray) -> int | None:
        """Halve the group down to one variable; `None` where it takes some of both halves."""
        while len(group) > 1:
            halves = (half for half in np.array_split(group, 2) if changes.holds(self._with(base, half)))
            if not len(group := next(halves, _NO_CHANGE)):
                return None
        return int(group[0])

    def _with(self, base: IndexArray, group: IndexArray) -> BoolArray:
        return self._distribution.flipped(np.r_[base, group])


def _by_block(variables: IndexArray, blocks: IndexArray) -> list[IndexArray]:
    ordered = variables[np.argsort(blocks[variables], kind="stable")]
    return np.split(ordered, 1 + np.flatnonzero(np.diff(blocks[ordered]))) if len(ordered) else []
