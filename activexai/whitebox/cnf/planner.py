"""A* targets as CNF, for routes up to a horizon.

A literal says that some walk reaches a cell with exactly so many straight and diagonal steps, having passed
the target's cell or not. The cheapest walks to the goal are the shortest routes.
"""

import heapq
import math

from activexai.logic.circuit import FALSE, TRUE, Circuit
from activexai.oracles.astar import AStar
from activexai.oracles.route_targets import RouteTarget
from activexai.vocab import Grid
from activexai.vocab.grid import Cell
from activexai.whitebox.cnf.model import Input, ModelCNF, as_bits

_MAX_STATES = 1_000_000
# (straight steps, diagonal steps, cell, whether it has passed)
State = tuple[int, int, Cell, bool]


def encode_planner(planner: AStar, grid: Grid, target: RouteTarget, horizon: float | None) -> ModelCNF:
    """By default the horizon is the target's cost limit, or twice the present route."""
    if horizon is None:
        route = planner.plan(grid.blocked)
        horizon = (
            target.cost_limit
            if target.cost_limit < math.inf
            else 2 * route.cost + 4
            if route
            else grid.width + grid.height
        )
    horizon = min(horizon, target.cost_limit)
    circuit = Circuit()
    inputs = [Input(grid.wording(index).name, "bit", [circuit.fresh()]) for index in range(len(grid))]
    free = {grid.cell(index): -part.literals[0] for index, part in enumerate(inputs)}
    arrivals = _arrivals(circuit, planner, free, target.via, horizon)
    holds, earlier = FALSE, FALSE
    for _, (missing, passing) in sorted(arrivals.items()):
        good = (
            missing
            if target.via is None
            else passing
            if target.paths == "some"
            else circuit.all([passing, -missing])
        )
        holds, earlier = (
            circuit.any([holds, circuit.all([good, -earlier])]),
            circuit.any([earlier, missing, passing]),
        )
    description = f"whether {target.describe(True)}, among routes of cost at most {horizon:.4g}"
    return ModelCNF(circuit.clauses, inputs, {False: -holds, True: holds}, description, as_bits)


def _arrivals(
    circuit: Circuit, planner: AStar, free: dict[Cell, int], via: Cell | None, horizon: float
) -> dict[float, list[int]]:
    """For each cost, whether a walk of that cost reaches the goal without passing `via`, and with."""
    steps = [
        (dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if 0 < abs(dx) + abs(dy) <= planner.moves // 4
    ]
    first: State = (0, 0, planner.start, planner.start == via)
    ways, pending, arrivals = {first: [TRUE]}, [(0.0, first)], dict[float, list[int]]()
    while pending:
        if len(ways) > _MAX_STATES:
            raise ValueError(
                f"the planner's CNF would have more than {_MAX_STATES:,} states; give a lower horizon"
            )
        cost, state = heapq.heappop(pending)
        straight, diagonal, (x, y), passed = state
        here = circuit.all([free[x, y], circuit.any(ways[state])])
        if (x, y) == planner.goal:
            arrivals.setdefault(cost, [FALSE, FALSE])[passed] = here
            continue
        for dx, dy in steps:
            cell, slant = (x + dx, y + dy), bool(dx and dy)
            after: State = (straight + (not slant), diagonal + slant, cell, passed or cell == via)
            spent = after[0] + after[1] * math.sqrt(2)
            if cell in free and spent + planner.least_cost(*cell) <= horizon + 1e-9:
                if after not in ways:
                    heapq.heappush(pending, (spent, after))
                corners = [free[x + dx, y], free[x, y + dy]] if slant else []
                ways.setdefault(after, []).append(circuit.all([here, *corners]))
    return arrivals
