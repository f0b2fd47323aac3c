"""Routes: rules and why-nots for A* on Moving AI maps, beside the published method."""

import itertools
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

from activexai import Explainer, Rule
from activexai.logic.formula import BoolArray
from activexai.oracles import AStar, passes_through
from activexai.oracles.base import Answer
from activexai.oracles.targets import Target
from activexai.vocab import Grid
from activexai.vocab.distribution import Region
from activexai.vocab.grid import Cell
from experiments.common import options, print_table
from experiments.published import published_method

ROOM_CELLS = [(4, 2), (4, 3), (7, 6), (8, 6), (9, 6)]
BASELINE_MAX_CALLS = 50_000


class Question:
    def __init__(
        self, blocked: BoolArray, ends: list[Cell], target: Target, moves: int, flip: float | None
    ) -> None:
        self.grid, self.target = Grid(blocked, fixed=ends, flip=flip), target
        self.planner = AStar(*ends, moves=moves)

    def explainer(self, seed: int) -> Explainer:
        return Explainer(self.planner, self.grid, target=self.target, seed=seed, progress=False)

    def truth(self, bits: BoolArray) -> BoolArray:
        routes = self.target.adapt(self.planner, self.grid)(self.grid.inputs(bits))
        return np.array([self.target.holds(Answer(route)) for route in routes])

    def true_error(self, rule: Rule, draws: int) -> float:
        """The worse side's error on fresh draws."""
        rng = np.random.default_rng(10**6)
        sides = [
            (Region(self.grid.distribution, rule.formula), True),
            (Region(self.grid.distribution, ~rule.formula), False),
        ]
        return max(
            float(np.mean(self.truth(side.draw(rng, draws)) != value)) for side, value in sides if side.chance
        )

    def true_coverage(self, rule: Rule, draws: int) -> float:
        """The share of the outcome that the map does not have, which the rule accounts for."""
        rng, at_instance = np.random.default_rng(10**6), self.truth(self.grid.distribution.centre[None])
        hits: list[bool] = []
        for _ in range(draws // 1000):
            rows = self.grid.distribution.draw(rng, 1000)
            hits += (rule.formula(rows[self.truth(rows) != at_instance]) != at_instance).tolist()
        return float(np.mean(hits))


def room(data: Path, seeds: int) -> None:
    blocked, ends = Grid.read(data / "maps/room-32-32-4.map").blocked, [(2, 2), (10, 6)]
    questions = {
        "4 moves, some path, flip 0.002": Question(
            blocked, ends, passes_through((6, 4), paths="some"), 4, 0.002
        ),
        "defaults": Question(blocked, ends, passes_through((6, 4)), 8, None),
    }
    questions["defaults"].truth(blocked.reshape(1, -1))  # compile or load the search before timing
    header = [
        "options",
        "tested",
        "has the five cells",
        "size",
        "calls",
        "within 800",
        "most calls",
        "seconds",
    ]
    header += ["true error, worst", "true coverage", "published: calls", "published: has the five"]
    print_table(header, (room_row(name, question, seeds) for name, question in questions.items()))


def room_row(name: str, question: Question, seeds: int) -> list[object]:
    rules = [question.explainer(seed).rule() for seed in range(seeds)]
    cells, calls = {question.grid.index(cell) for cell in ROOM_CELLS}, [rule.calls for rule in rules]
    # 1,000 samples see a given cell flip about twice: fewer would not be expected to find all five.
    theirs = published_method(
        question.truth, question.grid.distribution, samples=1000, seed=0, max_calls=BASELINE_MAX_CALLS
    )
    return [
        name,
        f"{sum(rule.evidence.kind == 'tested' for rule in rules)} of {seeds}",
        sum(cells <= set(rule.variables) for rule in rules),
        f"{median(rule.formula.size for rule in rules):g}",
        f"{median(calls):,.0f}",
        sum(count <= 800 for count in calls),
        f"{max(calls):,}",
        f"{median(rule.seconds for rule in rules):.2f}",
        f"{max(question.true_error(rule, 5000) for rule in {r.formula: r for r in rules}.values()):.1%}",
        f"{question.true_coverage(rules[0], 100_000):.0%}",
        f"{'' if theirs.finished else 'over '}{theirs.calls:,}",
        "yes" if cells <= set(theirs.variables) else "no",
    ]


def random_questions(blocked: BoolArray, *, on_route: bool, seed: int = 0) -> Iterator[Question]:
    """Random ends, and a cell in the middle of the route, or a free one within five cells of there."""
    rng, free = np.random.default_rng(seed), np.argwhere(~blocked)[:, ::-1]
    while True:
        ends = [(x, y) for x, y in rng.choice(free, 2).tolist()]
        route = AStar(*ends).plan(blocked)
        if route is None or len(route) < min(blocked.shape) // 3:
            continue
        middle = route.cells[len(route) // 2]
        near = [
            (x, y) for x, y in free[np.abs(free - middle).max(axis=1) <= 5].tolist() if (x, y) not in route
        ]
        if near:
            yield Question(
                blocked, ends, passes_through(middle if on_route else near[rng.integers(len(near))]), 8, None
            )


def maps(data: Path) -> dict[str, BoolArray]:
    names = ["maze-32-32-2", "room-64-64-8", "den312d", "warehouse-10-20-10-2-1"]
    found = {name: Grid.read(data / f"maps/{name}.map").blocked for name in names}
    fifty = {
        "rooms, 50×50": found["room-64-64-8"][:50, :50],
        "random, 50×50": np.random.default_rng(0).random((50, 50)) < 0.2,
    }
    return fifty | found


def rules_row(name: str, blocked: BoolArray, count: int, on_route: bool) -> list[object]:
    questions = list(itertools.islice(random_questions(blocked, on_route=on_route), count))
    rules = [question.explainer(0).rule() for question in questions]
    errors = [
        q.true_error(rule, 1000)
        for q, rule in zip(questions, rules, strict=True)
        if rule.evidence.kind == "tested"
    ]
    seconds = [rule.seconds for rule in rules]
    return [
        name,
        f"{len(errors)} of {count}",
        f"{median(rule.formula.size for rule in rules):g}",
        f"{median(rule.calls for rule in rules):,.0f}",
        f"{median(seconds):.2f}",
        f"{max(seconds):.2f}",
        f"{max(errors):.1%}" if errors else "",
    ]


def why_not_row(name: str, blocked: BoolArray, count: int) -> list[object]:
    sizes, calls, seconds = [], [], []
    for question in itertools.islice(random_questions(blocked, on_route=False), count):
        started = time.perf_counter()
        answer = question.explainer(0).why_not(True)
        seconds.append(time.perf_counter() - started)
        calls.append(answer.calls)
        if answer.input is not None and question.truth(answer.input.reshape(1, -1))[0]:
            sizes.append(len(answer.variables))
    return [
        name,
        f"{len(sizes)} of {count}",
        f"{median(sizes):g}",
        max(sizes),
        f"{median(calls):,.0f}",
        f"{median(seconds):.2f}",
        f"{max(seconds):.2f}",
    ]


def main() -> None:
    chosen = options(__doc__, seeds=20, data=True)
    room(chosen.data, chosen.seeds)
    grids, count = maps(chosen.data), max(1, chosen.seeds // 2)
    header = ["map", "tested", "size", "calls", "seconds", "most seconds", "true error, worst"]
    for on_route in (True, False):  # about a cell on the route, then one beside it
        print_table(header, (rules_row(name, blocked, count, on_route) for name, blocked in grids.items()))
    header = ["map", "confirmed", "cells changed", "most cells", "calls", "seconds", "most seconds"]
    print_table(header, (why_not_row(name, blocked, count) for name, blocked in grids.items()))


if __name__ == "__main__":
    main()
