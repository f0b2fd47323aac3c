"""A reactive agent that explores a grid."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from activexai.logic.formula import BoolArray, IndexArray
from activexai.oracles.base import Answer
from activexai.oracles.route import Route, RouteOracle, check_open
from activexai.vocab import Grid, Vocabulary
from activexai.vocab.grid import Cell, as_cell

_HEADINGS = {"east": (1, 0), "south": (0, 1), "west": (-1, 0), "north": (0, -1)}


class Explorer(RouteOracle):
    """It has no map. At each of `steps` steps it senses the four cells beside it, and moves to the free one
    that it has visited least: on a tie straight on, then right, then left. Its output is the `Route` walked.
    """

    deterministic = True

    def __init__(self, start: Sequence[int], *, steps: int, heading: str = "east") -> None:
        if heading not in _HEADINGS or steps < 1:
            raise ValueError(f"steps must be 1 or more, and heading one of {', '.join(_HEADINGS)}")
        self.start, self.steps, self.heading = as_cell(start, "the start"), steps, heading

    def fingerprint(self) -> str:
        return repr(vars(self))

    def prepare(self, vocabulary: Vocabulary) -> Grid:
        check_open(grid := super().prepare(vocabulary), self.start, "the start")
        return grid

    def layout(self, grid: Grid, route: Route | None) -> tuple[Cell, Cell, int] | None:
        return None

    def suspects(self, vocabulary: Vocabulary, answer: Answer) -> IndexArray:
        walked = super().suspects(vocabulary, answer)
        return np.unique(np.concatenate([walked, *map(vocabulary.neighbours, walked)]))

    def plan(self, blocked: BoolArray) -> Route | None:
        (height, width), (x, y), (dx, dy) = blocked.shape, self.start, _HEADINGS[self.heading]
        if blocked[y, x]:
            return None
        walk, visits = [self.start], Counter([self.start])
        for _ in range(self.steps):
            moves = [
                (visits[x + u, y + v], turn, u, v)
                for turn, (u, v) in enumerate(((dx, dy), (-dy, dx), (dy, -dx), (-dx, -dy)))
                if 0 <= x + u < width and 0 <= y + v < height and not blocked[y + v, x + u]
            ]
            if not moves:
                break
            _, _, dx, dy = min(moves)
            x, y = x + dx, y + dy
            walk.append((x, y))
            visits[x, y] += 1
        return Route(np.array(walk, np.int32), len(walk) - 1)
