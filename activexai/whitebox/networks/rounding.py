"""How far one rounding can move a network's sums, read from its weights.

Running the model shows its rounding only where it was run. A unit that was asleep there may wake elsewhere,
and huge terms that cancel may then swallow a small one. So here every unit counts as awake. Errors are followed
along the strongest path alone: adding up all paths, as the worst case would, leaves deep networks no proof.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from activexai.logic.formula import Floats
from activexai.whitebox.exact import Unreadable
from activexai.whitebox.networks.graph import PRODUCT, Graph

_UNBOUNDED, _BOUNDED = ("identity", "relu", "gelu", "gelu_tanh"), ("step", "sigmoid", "tanh")


@dataclass(frozen=True)
class Precision:
    """Of a model's arithmetic: the gap after 1, and the smallest and largest normal numbers."""

    epsilon: float
    tiny: float
    largest: float

    @classmethod
    def coarsest(cls, formats: list[Any]) -> "Precision":
        """`formats` come from NumPy's or torch's `finfo`."""
        return cls(
            max(float(one.eps) for one in formats),
            max(float(one.tiny) for one in formats),
            min(float(one.max) for one in formats),
        )


def with_drift(
    graph: Graph, largest_inputs: Floats, seen: Floats, precision: Precision
) -> tuple[Graph, float]:
    """The graph with each layer's `drift` filled in, and the drift of its scores.

    `seen` has the atoms of some inputs, one in each column.
    """
    reach, errors, layers = np.abs(seen).max(axis=1), np.zeros(graph.width), []
    reach[1 : 1 + graph.inputs] = largest_inputs

    def drift(weights: Any, sizes: Any) -> tuple[Floats, Floats]:
        """For each sum, the error that it inherits, and that or its own if larger."""
        terms = sizes @ reach[: sizes.shape[1]]
        lost = np.where(terms * precision.epsilon < precision.tiny, precision.tiny, 0)
        inherited = np.maximum(_largest_term(weights, errors), lost)
        return inherited, np.maximum(inherited, precision.epsilon * terms)

    for layer in graph.layers:
        inherited, error = drift(layer.weights, layer.sizes)
        layers.append(replace(layer, drift=inherited))
        if layer.kind in _BOUNDED:
            reach[layer.atoms] = 1
        elif layer.kind in _UNBOUNDED:
            sums = np.abs(layer.weights @ seen[: layer.start]).max(axis=1)
            reach[layer.atoms] = np.maximum(sums, _largest_term(layer.weights, reach))
            _check_range(reach[layer.atoms], precision)
        if layer.kind == PRODUCT:
            errors[layer.atoms] = np.maximum(*np.split(error, 2))
        elif layer.kind in ("exp", "reciprocal"):
            # A softmax's shares lie within 1 however large its powers are, and a masked score has none.
            own = error if layer.kind == "exp" else np.maximum(inherited, precision.epsilon)
            errors[layer.atoms] = np.where(reach[layer.atoms] > max(precision.tiny, 1e-200), own, 0)
        elif layer.kind != "step":
            errors[layer.atoms] = error
    error = drift(graph.outputs, graph.output_sizes)[1]
    _check_range(error / precision.epsilon, precision)
    return replace(graph, layers=layers), float(error.max())


def _largest_term(weights: Any, values: Floats) -> Floats:
    terms = abs(weights @ sparse.diags_array(values[: weights.shape[1]]))
    return np.asarray(terms.max(axis=1).toarray()).ravel()


def _check_range(values: Floats, precision: Precision) -> None:
    if not (values < precision.largest).all():
        raise Unreadable("the network's numbers may overflow")
