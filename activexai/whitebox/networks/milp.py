"""A ReLU network as a mixed-integer program, for ranges of numbers too many to split one by one."""

from typing import Any

import numpy as np
from scipy import optimize, sparse

from activexai.logic.formula import BoolArray
from activexai.reasons.checker import Unknown
from activexai.whitebox.exact import TOO_LONG, WITHIN_ROUNDING
from activexai.whitebox.networks.activations import Floats
from activexai.whitebox.networks.graph import Graph

#: The solver's tolerances are 1e-6, so only leads this far from zero, relative to their size, are trusted.
TOLERANCE = 1e-5
_MAX_NODES, _MAX_STEPS = 5_000, 1_000


def best_lead(
    graph: Graph,
    ranges: list[tuple[Floats, Floats]],
    limits: tuple[Floats, Floats],
    whole_numbers: BoolArray,
    groups: list[slice],
    leads: Floats,
    margin: float,
    seconds: float,
) -> Floats | None:
    """Input atoms at which the smallest lead is at least `-margin`, and well above it if it can be; or `None`.

    The unknowns are the atoms, a switch for each ReLU that says it is on, and that smallest lead.
    """
    width, first = graph.width, 1 + graph.inputs
    count = 2 * width - first + 1
    lower, upper = np.zeros(count), np.ones(count)
    lower[:first], upper[:first] = np.r_[1, limits[0]], np.r_[1, limits[1]]
    lower[-1], upper[-1] = -margin, 100 * margin
    unit, constraints = sparse.eye_array(count, format="csr"), list[tuple[Any, Any, Any]]()
    for layer, (least, most) in zip(graph.layers, ranges, strict=True):
        switches = slice(width + layer.start - first, width + layer.atoms.stop - first)
        before = layer.weights @ unit[: layer.start]
        upper[layer.atoms], lower[switches], upper[switches] = np.maximum(most, 0), least > 0, most > 0
        constraints += [
            (unit[layer.atoms] - before, 0, np.inf),
            (
                unit[layer.atoms] - before - sparse.diags_array(np.minimum(least, 0)) @ unit[switches],
                -np.inf,
                -np.minimum(least, 0),
            ),
            (unit[layer.atoms] - sparse.diags_array(np.maximum(most, 0)) @ unit[switches], -np.inf, 0),
        ]
    constraints += [(sparse.csr_array(unit[1:][group].sum(axis=0)[None]), 1, 1) for group in groups]
    padding = np.zeros((len(leads), count - width - 1))
    constraints.append((sparse.csr_array(np.c_[leads, padding, -np.ones(len(leads))]), 0, np.inf))
    integer = np.r_[False, whole_numbers, np.zeros(width - first, bool), np.ones(width - first, bool), False]
    solution = _maximise_last(constraints, lower, upper, integer, seconds)
    return None if solution is None else np.asarray(np.clip(solution[1:first], *limits))


def _maximise_last(
    constraints: list[tuple[Any, Any, Any]], lower: Floats, upper: Floats, integer: BoolArray, seconds: float
) -> Floats | None:
    """The solver drops tiny coefficients and has absolute tolerances, so every unknown and row is scaled to about 1."""
    integer = integer & (upper - lower <= _MAX_STEPS)  # a longer range is relaxed, which loses no solution
    span = np.where(integer, 1, upper - lower)
    rows = sparse.vstack([matrix for matrix, _, _ in constraints], "csr")
    floor, ceiling = (
        np.concatenate([np.broadcast_to(parts[side], parts[0].shape[0]) for parts in constraints])
        - rows @ lower
        for side in (1, 2)
    )
    rows = rows @ sparse.diags_array(span * (upper > lower))
    sizes = abs(rows).max(axis=1).toarray().ravel()
    moving = sizes > 0
    if (floor[~moving] > TOLERANCE).any() or (ceiling[~moving] < -TOLERANCE).any():
        raise Unknown(WITHIN_ROUNDING)  # only rounding in the bounds can break a row that has no unknown
    scaled = sparse.diags_array(1 / sizes[moving]) @ rows[np.flatnonzero(moving)]
    result = optimize.milp(
        -np.eye(1, len(span), len(span) - 1)[0],
        constraints=optimize.LinearConstraint(
            scaled, floor[moving] / sizes[moving], ceiling[moving] / sizes[moving]
        ),
        integrality=integer,
        bounds=optimize.Bounds(0, np.where(integer, upper - lower, 1)),
        options={"node_limit": _MAX_NODES} | ({"time_limit": max(seconds, 0.01)} if seconds < np.inf else {}),
    )
    if result.status == 2:
        return None
    if result.x is None:
        raise Unknown(TOO_LONG)
    return np.asarray(lower + span * result.x)
