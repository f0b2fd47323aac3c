"""Explain a planner's route on a Moving AI map."""

import argparse
import inspect
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from activexai.cli.common import (
    add_explainer_arguments,
    explainer_options,
    export,
    imported,
    report,
    whole_numbers,
)
from activexai.explainer import Explainer
from activexai.logic.formula import BoolArray
from activexai.oracles import AStar, Planner, costs_at_most, passes_through, reaches_goal
from activexai.oracles.route import RouteOracle, check_open
from activexai.text_files import read_text
from activexai.vocab import Grid
from activexai.vocab.grid import Cell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    cell: dict[str, Any] = {"type": whole_numbers(2, "6,4"), "metavar": "X,Y"}
    parser.add_argument("map", help="a .map file; cells count from 0,0 at the top left")
    parser.add_argument("--start", required=True, **cell)
    parser.add_argument("--goal", required=True, **cell)
    question = parser.add_argument_group("question (by default: when is there a route at all?)")
    target = question.add_mutually_exclusive_group()
    target.add_argument("--via", help="when does the route pass through this cell?", **cell)
    target.add_argument("--why-not", help="what change would send the route through this cell?", **cell)
    target.add_argument("--max-cost", type=float, metavar="L", help="when is there a route this short?")
    question.add_argument(
        "--why", action="store_true", help="explain this map's answer instead of giving a rule"
    )
    question.add_argument(
        "--paths",
        choices=["chosen", "some", "every"],
        default="chosen",
        help="which routes count (%(default)s)",
    )
    planner = parser.add_argument_group("planner").add_mutually_exclusive_group()
    planner.add_argument("--moves", type=int, choices=[4, 8], help="for the built-in A* (8)")
    planner.add_argument(
        "--planner",
        metavar="PACKAGE:FUNCTION",
        help="takes (grid, start, goal) or (grid); returns waypoints or None",
    )
    parser.add_argument(
        "--flip", type=float, help="the chance that a cell differs from the map (about two cells in all)"
    )
    cells = parser.add_mutually_exclusive_group()
    cells.add_argument("--regions", type=Path, metavar="FILE.json", help='as {"door": [[4, 2], [4, 3]]}')
    cells.add_argument("--refine", action="store_true", help="search coarse blocks of cells first")
    add_explainer_arguments(parser)


def run(options: argparse.Namespace) -> None:
    start, goal = options.start, options.goal
    blocked = Grid.read(options.map)
    check_open(blocked, start, "the start")
    check_open(blocked, goal, "the goal")
    regions = options.regions and _regions(options.regions)
    grid = Grid(
        blocked.blocked, fixed=[start, goal], flip=options.flip, regions=regions, refine=options.refine
    )
    planner: RouteOracle = AStar(start, goal, moves=options.moves or 8)
    if options.planner:
        planner = Planner(partial(_between, imported(options.planner), start, goal))
    if via := options.via or options.why_not:
        target = passes_through(via, paths=options.paths)
    else:
        target = reaches_goal() if options.max_cost is None else costs_at_most(options.max_cost)
    explainer = Explainer(planner, grid, target=target, **explainer_options(options))
    questions: list[Callable[[], Any]] = [explainer.why] if options.why else []
    if options.why_not:
        questions.append(partial(explainer.why_not, True))
    questions = questions or [partial(explainer.rule, max_size=options.max_size)]
    export(explainer, report((ask() for ask in questions), options), options)


def _regions(path: Path) -> dict[str, Any]:
    try:
        return {name: list(cells) for name, cells in json.loads(read_text(path)).items()}
    except (AttributeError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"{path} must be JSON that maps names to lists of [x, y]: {error}") from None


def _between(function: Callable[..., Any], start: Cell, goal: Cell, blocked: BoolArray) -> Any:
    """Call the user's planner with the ends if it takes them, and check that its route joins them."""
    parameters = inspect.signature(function).parameters
    required = [parameter for parameter in parameters.values() if parameter.default is parameter.empty]
    takes_ends = len(required) == 3 or list(parameters)[1:3] == ["start", "goal"]
    if not takes_ends and len(required) > 1:
        raise ValueError(
            f"the planner must take (grid, start, goal) or (grid), not ({', '.join(parameters)})"
        )
    found = function(blocked, start, goal) if takes_ends else function(blocked)
    route = Planner(lambda _: found).plan(blocked)
    if route is not None and goal not in route:
        raise ValueError(
            f"the planner's route misses the goal {goal}; waypoints are (x, y), not (row, column)"
        )
    return found
