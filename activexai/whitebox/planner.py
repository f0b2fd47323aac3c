"""Proofs about A* for all maps within some number of changed cells.

A target that does not depend on tie-breaking is settled by the cost of one route: the shortest, with ties
broken for or against the target. Further changes to a map alter that cost only by blocking the route, or by
opening a wall on something no longer. So those cells, and a formula's own, are all that a search must try.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from activexai.evidence import CONFIRMED, Evidence
from activexai.logic.formula import BoolArray, Formula, IndexArray
from activexai.logic.words import counted
from activexai.oracles.astar import AStar
from activexai.oracles.base import Answer
from activexai.oracles.budget import STOPS, stop_reason
from activexai.oracles.probe import Probe
from activexai.oracles.route import Route
from activexai.reasons.checker import Unknown
from activexai.reasons.why_not import Change
from activexai.vocab import Grid
from activexai.whitebox.exact import Exact, SetAside

#: The largest radius tried when the user names none.
DEFAULT_RADIUS = 3
# Unless the user insists, a search is given up after this much work, of which a map costs a base and its size.
_PATIENCE, _MAP_OVERHEAD = 4_000_000, 1_000


@dataclass(frozen=True)
class Reach:
    """The claim holds on every map within `radius` changes; `row` is a counterexample with one more, if found.

    `stop` says why the search ended early, if it did.
    """

    radius: int
    row: BoolArray | None = None
    stop: str | None = None

    def evidence(self) -> Evidence:
        if self.row is not None:
            return Evidence("proved", CONFIRMED)
        if self.stop is not None:
            return Evidence("partial", _within(self.radius + 1), reason=self.stop)
        return Evidence("proved", _within(self.radius), 0.0)


def _within(radius: int) -> str:
    return f"every map within {counted(radius, 'changed cell')}"


class PlannerProver(Exact):
    """As a checker, its scope is the smallest radius within which the outcome can change at all."""

    def __init__(self, probe: Probe, *, insistent: bool = False) -> None:
        """An `insistent` search goes on however many maps it takes, as when the user names a radius."""
        super().__init__(probe)
        planner, grid = probe.caller.oracle, probe.caller.vocabulary
        assert isinstance(planner, AStar)
        assert isinstance(grid, Grid)
        self._planner, self._grid = planner, grid
        self._routes: dict[frozenset[int], Route | None] = {}
        self._nearest: list[IndexArray] | None = None
        self._radius = 0
        self._insistent = insistent

    def reach(self, formula: Formula, *, implies: bool, radius: int) -> Reach:
        def wrong(row: BoolArray, outcome: bool) -> bool:
            claimed = bool(formula.evaluate(row[None])[0])
            return claimed != outcome and (claimed or not implies)

        for self._radius in range(radius + 1):
            try:
                if (changes := next(self._maps(wrong, formula.variables), None)) is not None:
                    return Reach(self._radius - 1, self._confirmed(changes))
            except STOPS as stop:
                return Reach(self._radius - 1, stop=stop_reason(stop))
        return Reach(radius)

    def counterexample(self, formula: Formula, *, implies: bool) -> BoolArray | None:
        reach = self.reach(formula, implies=implies, radius=DEFAULT_RADIUS)
        if reach.stop is not None:
            raise Unknown(reach.stop)
        return reach.row

    def check(self, kept: BoolArray) -> BoolArray | None:
        changes = next((changes for changes in self._causes() if not kept[changes].any()), None)
        return None if changes is None else self._confirmed(changes)

    def fewest(self, change: Change) -> Change:
        """Improve on a change found from calls alone, or prove that nothing smaller works, if that is in reach."""
        centre = self._distribution.centre
        known = DEFAULT_RADIUS + 1 if change.row is None else int((change.row != centre).sum())
        with suppress(*STOPS):
            for self._radius in range(1, known):
                if (changes := next(self._maps(lambda _, outcome: not outcome), None)) is not None:
                    return Change(self._confirmed(changes), self.proof(), smallest=True)
            self._radius = DEFAULT_RADIUS if change.row is None else known
            return Change(change.row, self.proof(), smallest=change.row is not None)
        return change

    def order(self) -> IndexArray:
        cells, counts = np.unique(np.concatenate(self._causes()), return_counts=True)
        return cells[np.argsort(counts, kind="stable")]

    def _scope(self) -> str:
        return _within(self._radius)

    def _causes(self) -> list[IndexArray]:
        """Every smallest change that alters the outcome."""
        while not self._nearest:
            if self._radius >= DEFAULT_RADIUS:
                raise SetAside(f"no change of up to {DEFAULT_RADIUS} cells alters the outcome")
            self._radius += 1
            try:
                self._nearest = list(self._maps(lambda _, outcome: not outcome))
            except Unknown as unknown:
                raise SetAside(str(unknown)) from None
        return self._nearest

    def _maps(
        self, wanted: Callable[[BoolArray, bool], bool], watched: Sequence[int] = ()
    ) -> Iterator[IndexArray]:
        """The changes, within the radius, of wanted maps: at least one inside every wanted change."""
        distribution, seen, pending = self._distribution, {frozenset[int]()}, [frozenset[int]()]
        while pending:
            changes = pending.pop()
            cells = np.array(sorted(changes), np.intp)
            row = distribution.flipped(cells)
            route = self._route(changes, row)
            if wanted(row, self._probe.accepts(Answer(route))):
                yield cells
            elif len(changes) < self._radius:
                options = self._options(row, route, self._radius - len(changes))
                options[list(watched)], options[cells] = True, False
                larger = [changes | {cell} for cell in np.flatnonzero(options & distribution.free).tolist()]
                pending += [option for option in larger if option not in seen]
                seen.update(larger)

    def _route(self, changes: frozenset[int], row: BoolArray) -> Route | None:
        if changes not in self._routes:
            self._probe.budget.check_time()
            if not self._insistent and len(self._routes) * (len(row) // 32 + _MAP_OVERHEAD) > _PATIENCE:
                raise Unknown("there are too many maps to go through")
            self._routes[changes] = self._planner.plan(row.reshape(self._grid.blocked.shape))
        return self._routes[changes]

    def _options(self, row: BoolArray, route: Route | None, openings: int) -> BoolArray:
        """Cells on the route, and walls on anything as short that opens at most so many."""
        options = np.zeros_like(row)
        options[self._planner.suspects(self._grid, Answer(route))] = True
        cost = np.inf if route is None else route.cost
        return (
            options | self._planner.shortcuts(row.reshape(self._grid.blocked.shape), cost, openings).ravel()
        )

    def _confirmed(self, changes: IndexArray) -> BoolArray:
        row = self._distribution.flipped(changes)
        if self._probe.answer(row).output != self._routes[frozenset(changes.tolist())]:
            raise SetAside("the planner does not confirm a counterexample")
        return row
