"""A model as a graph over a vocabulary, checked against the model's own scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from activexai.logic.formula import BoolArray, Floats
from activexai.vocab.distribution import Point
from activexai.whitebox.exact import Unreadable
from activexai.whitebox.networks.bounds import Bounds
from activexai.whitebox.networks.graph import Graph
from activexai.whitebox.networks.inputs import Inputs
from activexai.whitebox.networks.rounding import Precision, with_drift

FRESH_INPUTS = 64
# The margin for rounding is this many times the error seen, plus the error that the weights allow.
_SAFETY = 16
_LARGEST_DIFFERENCE = 1e-3
_ATOMS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Network:
    graph: Graph
    inputs: Inputs
    labels: list[Any]
    #: The precision of the model's own arithmetic.
    epsilon: float
    #: A lead smaller than this may come out either way in that arithmetic.
    rounding: float
    #: Whether all sums are of small multiples of a power of two, and so exact in any order.
    exact: bool
    #: Whether its preprocessing was only checked on samples, rather than read.
    sampled_preprocessing: bool = False

    @property
    def used(self) -> BoolArray:
        """The variables that reach any layer."""
        read = np.zeros(1 + self.graph.inputs, bool)
        for sizes in (*(layer.sizes for layer in self.graph.layers), self.graph.output_sizes):
            read[sizes.indices[sizes.indices < len(read)]] = True
        return np.logical_or.reduceat(read[1:], self.inputs.starts[:-1])

    def near_ties(self, points: Point) -> BoolArray:
        """The points whose label is within rounding, or at which a step sits on its edge."""
        if self.exact:
            return np.zeros(len(points), bool)
        bounds, close = Bounds(self.graph, self.inputs, self.epsilon), []
        for part in np.array_split(points, 1 + len(points) * self.graph.width // _ATOMS_AT_ONCE):
            atoms = self.graph.atoms(self.inputs.atoms(part))
            scores = np.sort(self.graph.outputs @ atoms, axis=0)
            close.append((scores[-1] - scores[-2] <= self.rounding) | bounds.on_an_edge(atoms))
        return np.concatenate(close)


def checked_network(
    graph: Graph,
    inputs: Inputs,
    labels: list[Any],
    own_scores: Callable[[Point], Floats],
    precision: Precision,
    *,
    softmax_depth: float | None = None,
    sampled_preprocessing: bool = False,
) -> Network:
    """`own_scores` are the model's, as logits; a constant added to a whole row does not matter.

    Where the label is read from a softmax of them, they are known only to `softmax_depth` below the best.
    """
    distribution = inputs.vocabulary.distribution
    points = np.vstack([distribution.centre, inputs.trials(FRESH_INPUTS)])
    atoms = graph.atoms(inputs.atoms(points))
    ours, own = (
        np.maximum(scores - scores.max(axis=1, keepdims=True), -(softmax_depth or np.inf))
        for scores in (np.asarray(graph.outputs @ atoms).T, own_scores(points))
    )
    difference, size = float(np.abs(ours - own).max()), float((abs(graph.outputs) @ np.abs(atoms)).max())
    if not difference <= _LARGEST_DIFFERENCE * size:
        raise Unreadable("the network, as read, does not reproduce the model's own scores")
    exact = distribution.binary and not difference and _is_exact(graph, precision)
    drifting, drift = with_drift(graph, np.abs(inputs.limits(inputs.whole)).max(axis=0), atoms, precision)
    # A softmax cannot tell scores apart that are closer than its precision, however small they are.
    allowed = max(drift, precision.epsilon * max(4 * size, softmax_depth is not None))
    rounding = _SAFETY * (difference + allowed)
    return Network(
        graph if exact else drifting,
        inputs,
        labels,
        precision.epsilon,
        rounding,
        exact,
        sampled_preprocessing,
    )


def _is_exact(graph: Graph, precision: Precision) -> bool:
    matrices = [graph.outputs, graph.output_sizes]
    matrices += [matrix for layer in graph.layers for matrix in (layer.weights, layer.sizes)]
    return all(layer.kind == "step" for layer in graph.layers) and any(
        all(
            not (w.data * parts % 1).any() and abs(w).sum(axis=1).max() * parts * precision.epsilon < 1
            for w in matrices
        )
        for parts in (1, 256)
    )
