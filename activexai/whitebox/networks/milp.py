"""A ReLU network as a mixed-integer program, for ranges of numbers too many to split one by one."""

import numpy as np
from scipy import optimize, sparse

from activexai.logic.formula import BoolArray
from activexai.reasons.checker import Unknown
from activexai.whitebox.networks.activations import Floats
from activexai.whitebox.networks.graph import Graph

#: The solver's tolerances are 1e-6, so only leads this far from zero, relative to their size, are trusted.
TOLERANCE = 1e-5
_MAX_NODES = 5_000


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
    unit, constraints = sparse.eye_array(count, format="csr"), []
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
    constraints += [(unit[1:][group].sum(axis=0), 1, 1) for group in groups]
    constraints.append(
        (np.c_[leads, np.zeros((len(leads), count - width - 1)), -np.ones(len(leads))], 0, np.inf)
    )
    integrality = np.r_[0, whole_numbers, np.zeros(width - first), np.ones(width - first), 0]
    options = {"node_limit": _MAX_NODES} | ({"time_limit": max(seconds, 0.01)} if seconds < np.inf else {})
    result = optimize.milp(
        -unit[[-1]].toarray()[0] / margin,
        constraints=[optimize.LinearConstraint(*constraint) for constraint in constraints],
        integrality=integrality,
        bounds=optimize.Bounds(lower, upper),
        options=options,
    )
    if result.status == 2:
        return None
    if result.x is None:
        raise Unknown("the search through the network is too long")
    return np.asarray(np.clip(result.x[1:first], *limits))
