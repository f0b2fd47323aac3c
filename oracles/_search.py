"""The compiled A* search.

Costs are integers, so ties are exact: DIAGONAL / STRAIGHT is a convergent of √2, which orders all
routes of fewer than 470,832 diagonal steps as real numbers would. Both are doubled, which leaves
room for a toll of ±1 that breaks ties and nothing else.
"""

import heapq

import numpy as np
from numba import njit
from numpy.typing import NDArray

STRAIGHT = 2 * 470_832
DIAGONAL = 2 * 665_857
_STEPS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)])


@njit(cache=True)
def _estimate(dx: int, dy: int, moves: int) -> int:
    saving = 2 * STRAIGHT - DIAGONAL if moves == 8 else 0
    return STRAIGHT * (abs(dx) + abs(dy)) - saving * min(abs(dx), abs(dy))


@njit(cache=True, nogil=True)
def search(
    blocked: NDArray[np.bool_], start: int, goal: int, moves: int, toll_cell: int, toll: int
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int32]]:
    """The cells of a shortest route as flat indices, or none; each cell's cost; and where it was reached.

    Entering `toll_cell` costs `toll` more. With a `goal` of −1 it visits every cell that it can.
    """
    height, width = blocked.shape
    goal_y, goal_x = divmod(goal, width)
    toll_y, toll_x = divmod(toll_cell, width)
    beyond_toll = _estimate(goal_x - toll_x, goal_y - toll_y, moves)
    cost = np.empty(height * width, np.int64)
    parent = np.empty(height * width, np.int32)
    steps = np.zeros(height * width, np.int32)  # 0 until the cell is reached
    cost[start], steps[start] = 0, 1
    frontier = [(0, 0, start)]  # among equal estimates, the deepest cell first
    while frontier:
        _, negative_cost, cell = heapq.heappop(frontier)
        if -negative_cost != cost[cell]:
            continue
        if cell == goal:
            break
        y, x = divmod(cell, width)
        for move in range(moves):
            to_x, to_y = x + _STEPS[move, 0], y + _STEPS[move, 1]
            if not (0 <= to_x < width and 0 <= to_y < height):
                continue
            if blocked[to_y, to_x] or blocked[y, to_x] or blocked[to_y, x]:  # no cutting corners
                continue
            to = to_y * width + to_x
            reached = cost[cell] + (STRAIGHT if move < 4 else DIAGONAL) + (toll if to == toll_cell else 0)
            if steps[to] and reached >= cost[to]:
                continue
            cost[to], parent[to], steps[to] = reached, cell, steps[cell] + 1
            ahead = _estimate(goal_x - to_x, goal_y - to_y, moves) if goal >= 0 else 0
            if toll < 0 and to != toll_cell:  # a rebate still to come must not be overestimated
                ahead = min(ahead, _estimate(toll_x - to_x, toll_y - to_y, moves) + beyond_toll + toll)
            heapq.heappush(frontier, (reached + ahead, -reached, to))
    route = np.empty(steps[goal] if goal >= 0 else 0, np.int32)
    for place in range(len(route) - 1, -1, -1):
        route[place] = goal
        goal = int(parent[goal])
    return route, cost, steps
