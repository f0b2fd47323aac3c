"""Targets about a planner's route. Where there is no route, none of them holds."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from activexai.oracles.astar import AStar
from activexai.oracles.base import Answer, Oracle
from activexai.oracles.route import Route, RouteOracle
from activexai.oracles.targets import Target
from activexai.vocab import Grid, Vocabulary
from activexai.vocab.grid import as_cell

NO_ROUTE = "no route"
_PASSING = {
    "chosen": ("the route does not pass", "the route passes"),
    "some": ("no shortest route passes", "some shortest route passes"),
    "every": ("not every shortest route passes", "every shortest route passes"),
}


class AboutRoute(Target):
    """On a map or a graph. `test` gets a route."""

    def __init__(self, test: Callable[[Any], bool], when_false: str, when_true: str) -> None:
        self._test, self._clauses = test, (when_false, when_true)

    def holds(self, answer: Answer) -> bool:
        return answer.output is not None and self._test(answer.output)

    def describe(self, value: bool) -> str:
        return self._clauses[value]

    def label(self, answer: Answer) -> bool | str:
        return NO_ROUTE if answer.output is None else self.holds(answer)

    def report(self, answer: Answer) -> str:
        return f"there is {NO_ROUTE}" if answer.output is None else super().report(answer)


class RouteTarget(AboutRoute):
    """`paths` says which routes count: the planner's "chosen" one, or "some" or "every" shortest one."""

    def __init__(
        self, test: Callable[[Route], bool], *clauses: str, paths: str = "some", cost_limit: float = math.inf
    ) -> None:
        super().__init__(test, *clauses)
        self.paths, self.cost_limit = paths, cost_limit

    def report(self, answer: Answer) -> str:
        return super().report(answer) + ("" if answer.output is None else f" (cost {answer.output.cost:.4g})")

    def adapt(self, oracle: Oracle, vocabulary: Vocabulary) -> Oracle:
        if not isinstance(oracle, RouteOracle):
            raise TypeError("this target is about a route; wrap your planner as Planner(function)")
        return oracle


class PassesThrough(RouteTarget):
    def __init__(self, cell: Sequence[int], paths: str) -> None:
        if paths not in _PASSING:
            raise ValueError(f"paths must be 'chosen', 'some' or 'every', not {paths!r}")
        self.via = via = as_cell(cell, "the cell to pass through")
        super().__init__(
            lambda route: via in route, *(f"{verb} through {via}" for verb in _PASSING[paths]), paths=paths
        )

    def adapt(self, oracle: Oracle, vocabulary: Vocabulary) -> Oracle:
        oracle = super().adapt(oracle, vocabulary)
        assert isinstance(vocabulary, Grid)
        assert self.via is not None
        vocabulary.index(self.via)
        if self.paths == "chosen":
            return oracle
        if not isinstance(oracle, AStar):
            raise ValueError(
                f"paths={self.paths!r} needs the built-in AStar: your planner shows only one route"
            )
        return oracle.leaning(self.via, towards=self.paths == "some")


def passes_through(cell: Sequence[int], *, paths: str = "chosen") -> Target:
    """The planner's chosen route, `"some"` shortest route or `"every"` shortest route has this cell."""
    return PassesThrough(cell, paths)


def reaches_goal() -> Target:
    """There is a route."""
    return RouteTarget(lambda _: True, f"there is {NO_ROUTE}", "there is a route")


def costs_at_most(limit: float) -> Target:
    """There is a route, and it is no longer than `limit`."""
    if not limit >= 0:
        raise ValueError(f"a cost limit must be 0 or more, not {limit}")
    clause = f"route of cost at most {limit:g}"
    return RouteTarget(
        lambda route: route.cost <= limit + 1e-9,
        f"there is no {clause}",
        f"there is a {clause}",
        cost_limit=limit,
    )


def same_route(route: Route | None) -> Target:
    if route is None:
        return reaches_goal()
    return RouteTarget(route.__eq__, "the route changes", "the route stays the same", paths="chosen")
