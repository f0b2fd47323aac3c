"""A network in integers: the computation that its CNF encodes, bit for bit.

Each layer sums integer multiples of earlier atoms, shifts the sum down, saturates it to a signed word, and
applies ReLU, a product or nothing. A step looks at the sign of the whole sum instead. Smooth activations are
first replaced by sums of ReLUs. Scales are powers of two, chosen from the ranges seen on draws.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from activexai.logic.formula import Floats
from activexai.vocab.distribution import Point
from activexai.whitebox.networks.activations import ACTIVATIONS, Smooth
from activexai.whitebox.networks.graph import PRODUCT, Graph, Layer, Symbols
from activexai.whitebox.networks.inputs import Inputs
from activexai.whitebox.networks.network import Network

Integers = NDArray[np.int64]
SEGMENTS = 12
_DRAWS, _LARGEST_MULTIPLE = 512, 16


@dataclass(frozen=True)
class FixedPoint:
    inputs: Inputs
    bits: int
    #: The last gives the scores.
    layers: list[Layer]
    #: Input atom `i` stands for `low[i] + step[i] * n`, with `n` from 0 to `largest[i]`.
    low: Floats
    step: Floats
    largest: Integers

    @property
    def shift(self) -> int:
        return self.bits + 1

    def codes(self, points: Point) -> Integers:
        return (
            ((self.inputs.atoms(points) - self.low) / self.step)
            .round()
            .clip(0, self.largest)
            .astype(np.int64)
        )

    def words(self, layer: Layer, sums: Integers) -> Integers:
        """What a layer's sums become before any product."""
        if layer.kind == "step":
            return (sums > 0).astype(np.int64)
        lowest = 0 if layer.kind == "relu" else -(2 ** (self.bits - 1))
        return (sums >> self.shift).clip(lowest, 2 ** (self.bits - 1) - 1)

    def forward(self, points: Point) -> Integers:
        """The scores `(m, classes)`."""
        atoms = np.vstack([np.ones(len(points), np.int64), self.codes(points).T])
        for layer in self.layers:
            words = self.words(layer, layer.weights @ atoms)
            atoms = np.vstack([atoms, np.multiply(*np.split(words, 2)) if layer.kind == PRODUCT else words])
        return atoms[self.layers[-1].atoms].T


def quantise(network: Network, bits: int) -> FixedPoint:
    inputs, distribution = network.inputs, network.inputs.vocabulary.distribution
    samples = inputs.atoms(
        np.vstack([distribution.centre, distribution.draw(np.random.default_rng(0), _DRAWS)])
    )
    graph = _piecewise_linear(network.graph, samples)
    atoms, (low, high) = graph.atoms(samples), inputs.limits(inputs.whole)
    # Bits, categories and short ranges of whole numbers keep their own steps.
    own_steps = (inputs.integer & ~inputs.whole.missing)[inputs.variable] & (high - low < 2**bits)
    largest = np.where(own_steps | (low == high), high - low, 2**bits - 1)
    step = np.where(largest > 0, (high - low) / np.maximum(largest, 1), 1)
    units, sizes, layers = np.r_[1, step], np.r_[1, np.maximum(largest, 1)], []
    for layer in (*graph.layers, Layer("identity", graph.outputs, graph.width)):
        reach = np.abs(layer.weights @ atoms[: layer.start]).max(axis=1)
        reach = np.maximum(reach, (reach.max() or 1) / (1 if layer.start == graph.width else 16))
        unit = _power_of_two(2 * reach) / 2 ** (bits - 1)  # twice the range seen, for inputs not drawn
        weights = _integers(layer.weights, low, units, sizes, unit, bits)
        if layer.kind == "step":
            weights = _as_counts(layer.weights, low, units, weights)
        layers.append(Layer(layer.kind, weights, layer.start))
        size = np.full(len(unit), 2.0 ** (bits - 1))
        if layer.kind == PRODUCT:
            unit, size = np.multiply(*np.split(unit, 2)), np.multiply(*np.split(size, 2))
        elif layer.kind == "step":
            unit = size = np.ones(len(unit))
        units, sizes = np.r_[units, unit], np.r_[sizes, size]
    return FixedPoint(inputs, bits, layers, low, step, largest.astype(np.int64))


def _integers(weights: Any, low: Floats, units: Floats, sizes: Floats, unit: Floats, bits: int) -> Any:
    """Weights in 2^-(bits + 1) of each row's unit, each no finer than its atom's largest value can show."""
    entries = _from_lows(weights, low).tocoo()
    grain = 1 / _power_of_two(4 * np.minimum(sizes[entries.col], 2 ** (2 * bits)))
    exact = entries.data * units[entries.col] / unit[entries.row]
    whole = ((exact / grain).round() * grain * 2 ** (bits + 1)).round().astype(np.int64)
    return sparse.csr_array((whole, (entries.row, entries.col)), weights.shape)


def _from_lows(weights: Any, low: Floats) -> Any:
    """The same sums, for input atoms that count from their lowest values."""
    offsets = np.zeros((weights.shape[1], 1))
    offsets[1 : 1 + len(low), 0] = low
    bias = sparse.csr_array(weights @ offsets)
    bias.resize(weights.shape)
    return weights + bias


def _as_counts(weights: Any, low: Floats, units: Floats, otherwise: Any) -> Any:
    """A binarised neuron's weights are small multiples of one number, so it compares a count with a threshold."""
    rows, exact = otherwise.tolil(), _from_lows(weights, low).tolil()
    for row, (atoms, values) in enumerate(zip(exact.rows, exact.data, strict=True)):
        terms = {atom: value * units[atom] for atom, value in zip(atoms, values, strict=True) if value}
        bias, sizes = terms.pop(0, 0.0), np.abs(list(terms.values()))
        multiples = np.array(list(terms.values())) / sizes.min(initial=np.inf)
        if (
            terms
            and np.abs(multiples).max() <= _LARGEST_MULTIPLE
            and np.allclose(multiples, multiples.round(), 1e-9, 0)
        ):
            rows.rows[row] = [0, *terms]
            rows.data[row] = [int(np.ceil(bias / sizes.min())), *multiples.round().astype(int).tolist()]
    return sparse.csr_array(rows)


def _power_of_two(values: Floats) -> Floats:
    return np.asarray(2.0 ** np.ceil(np.log2(values)))


def _piecewise_linear(graph: Graph, samples: Floats) -> Graph:
    """Each smooth activation joins its values at quantiles of what it gets, and is flat beyond them."""
    atoms, result = graph.atoms(samples), Graph(graph.inputs)
    known = Symbols.of(sparse.eye_array(1 + graph.inputs), [1 + graph.inputs])
    for layer in graph.layers:
        values = result.linear(layer.weights, known, [layer.weights.shape[0]])
        if layer.kind == PRODUCT:
            fresh = result.multiply(*(values.at(half) for half in np.split(values.index, 2)))
        elif isinstance(function := ACTIVATIONS[layer.kind], Smooth):
            seen = layer.weights @ atoms[: layer.start]
            knots = np.unique(
                np.r_[
                    np.quantile(seen, np.linspace(0, 1, SEGMENTS // 2 + 1)),
                    np.linspace(seen.min(), seen.max(), SEGMENTS // 2 + 2)[1:-1],
                ]
            )
            heights = function.value(knots)
            bends = np.diff(np.diff(heights) / np.diff(knots), prepend=0, append=0)
            hinges = result.activate("relu", result.add(values.at(values.index[:, None]), -knots))
            joined = result.total(result.multiply(hinges, bends), [1])
            fresh = result.activate("identity", result.add(joined.at(joined.index[:, 0]), heights[0]))
        else:
            fresh = result.activate(layer.kind, values)
        known = result.join([known, fresh], 0)
    result.finish(result.linear(graph.outputs, known, [graph.outputs.shape[0]]))
    return result
