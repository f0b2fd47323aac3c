"""The compiled A* search.

Costs are integers, so ties are exact: DIAGONAL / STRAIGHT is a convergent of √2, which orders all
routes of fewer than 470,832 diagonal steps as real numbers would. Both are doubled, which leaves
room for a toll of ±1 that breaks ties and nothing else.
"""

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


@njit(cache=True, inline="always")
def _settle(
    heap: NDArray[np.int64], places: NDArray[np.int32], place: int, total: int, cost: int, cell: int
) -> None:
    """Put an entry in the heap at this place or above. Among equal totals, the deepest cell comes first."""
    while place:
        above = (place - 1) >> 1
        if (heap[above, 0], -heap[above, 1], heap[above, 2]) < (total, -cost, cell):
            break
        _move(heap, places, above, place)
        place = above
    heap[place, 0], heap[place, 1], heap[place, 2], places[cell] = total, cost, cell, place


@njit(cache=True, inline="always")
def _move(heap: NDArray[np.int64], places: NDArray[np.int32], source: int, place: int) -> None:
    heap[place, 0], heap[place, 1], heap[place, 2] = heap[source, 0], heap[source, 1], heap[source, 2]
    places[heap[place, 2]] = place


@njit(cache=True, inline="always")
def _drop_first(heap: NDArray[np.int64], places: NDArray[np.int32], last: int) -> None:
    first, place = heap[0, 2], 0
    while 2 * place + 1 < last:
        child = 2 * place + 1
        if child + 1 < last:
            left, right = heap[child, 0], heap[child + 1, 0]
            tied = left == right and (-heap[child + 1, 1], heap[child + 1, 2]) < (
                -heap[child, 1],
                heap[child, 2],
            )
            child += (right < left) | tied
        _move(heap, places, child, place)
        place = child
    _settle(heap, places, place, heap[last, 0], heap[last, 1], heap[last, 2])
    places[first] = -1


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
    # A heap with one entry for a cell, in place of heapq's one for each time that it is reached, is far quicker.
    heap, places, size = np.empty((height * width, 3), np.int64), np.empty(height * width, np.int32), 1
    _settle(heap, places, 0, 0, 0, start)
    while size:
        cell, size = heap[0, 2], size - 1
        _drop_first(heap, places, size)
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
            place = places[to] if steps[to] else -1
            place, size = (size, size + 1) if place < 0 else (place, size)
            cost[to], parent[to], steps[to] = reached, cell, steps[cell] + 1
            ahead = _estimate(goal_x - to_x, goal_y - to_y, moves) if goal >= 0 else 0
            if toll < 0 and to != toll_cell:  # a rebate still to come must not be overestimated
                ahead = min(ahead, _estimate(toll_x - to_x, toll_y - to_y, moves) + beyond_toll + toll)
            _settle(heap, places, place, reached + ahead, reached, to)
    route = np.empty(steps[goal] if goal >= 0 else 0, np.int32)
    for place in range(len(route) - 1, -1, -1):
        route[place] = goal
        goal = int(parent[goal])
    return route, cost, steps
