"""Inputs that tell two candidate formulas apart."""

import numpy as np

from activexai.logic.formula import BoolArray, Formula
from activexai.logic.sat import Solver


def distinguishing(
    first: Formula, second: Formula, draw: BoolArray, rng: np.random.Generator
) -> BoolArray | None:
    """An input close to `draw` on which the formulas differ, or `None` if they are equivalent.

    The variables that neither uses keep the draw's values, so the same call also tests their relevance.
    """
    variables = rng.permutation(sorted({*first.variables, *second.variables})).tolist()
    with Solver() as solver:
        differ = solver.differ(solver.encode(first), solver.encode(second))
        values = solver.solve_near([differ], {variable: bool(draw[variable]) for variable in variables})
    if values is None:
        return None
    row = draw.copy()
    row[list(values)] = list(values.values())
    return row
