"""The one form of every network: layers of atoms, each a function of an affine map of earlier atoms.

Atom 0 is the constant 1, and the inputs come next. Everything linear between two non-linear steps
(convolutions, pooling, norms, reshapes, residual adds) is multiplied out into one sparse matrix.
That hides terms that cancel but are still rounded, so a second matrix, `sizes`, does the same without signs.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from activexai.logic.formula import Floats
from activexai.whitebox.exact import Unreadable
from activexai.whitebox.networks.activations import ACTIVATIONS

MAX_WEIGHTS = 20_000_000
PRODUCT = "product"
# How far rounding may move a sum before a step, in units of precision times the sum of its terms' sizes.
_NOISE = 32
# Stands for the power of a masked score, since infinity times a zero weight is not a number.
_HUGE = 1e300


@dataclass(frozen=True)
class Layer:
    """Its atoms start at `start`. A product multiplies the first half of its rows by the second."""

    kind: str
    weights: Any
    start: int
    sizes: Any = None
    #: For each sum, how far a rounding in an earlier layer can move it.
    drift: Floats | float = 0.0

    @property
    def atoms(self) -> slice:
        rows = self.weights.shape[0]
        return slice(self.start, self.start + (rows // 2 if self.kind == PRODUCT else rows))

    def apply(self, inputs: Floats) -> Floats:
        if self.kind == PRODUCT:
            return inputs[: len(inputs) // 2] * inputs[len(inputs) // 2 :]
        return ACTIVATIONS[self.kind].value(inputs)

    def noise(self, atoms: Floats, epsilon: float) -> Floats:
        """How far rounding may move its sums, given the sizes of the earlier atoms, or columns of those."""
        return np.asarray(_NOISE * ((epsilon * (self.sizes @ atoms)).T + self.drift).T)


@dataclass(frozen=True)
class Symbols:
    """An array whose elements are affine in the atoms: row `index[i]` of `rows` is element `i`."""

    rows: Any
    index: NDArray[np.intp]
    sizes: Any

    @classmethod
    def of(cls, rows: Any, shape: Sequence[int], sizes: Any = None) -> Symbols:
        rows, index = sparse.csr_array(rows), np.arange(rows.shape[0]).reshape(shape)
        return cls(rows, index, abs(rows) if sizes is None else sparse.csr_array(sizes))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.index.shape

    def at(self, index: ArrayLike) -> Symbols:
        return Symbols(self.rows, np.asarray(index), self.sizes)


Value = Symbols | NDArray[Any] | float


@dataclass
class Graph:
    """A network under construction, and then finished."""

    inputs: int
    layers: list[Layer] = field(default_factory=list)
    outputs: Any = None
    output_sizes: Any = None

    def finish(self, scores: Value) -> None:
        self.outputs, self.output_sizes = self.matrix(scores), self.sizes(scores)

    @property
    def width(self) -> int:
        """The number of atoms."""
        return self.layers[-1].atoms.stop if self.layers else 1 + self.inputs

    def atoms(self, inputs: Floats) -> Floats:
        """Every atom's value, in one column for each row of inputs."""
        atoms = np.ones((self.width, len(inputs)))
        atoms[1 : 1 + self.inputs] = inputs.T
        with np.errstate(over="ignore"):
            for layer in self.layers:
                atoms[layer.atoms] = layer.apply(layer.weights @ atoms[: layer.start]).clip(max=_HUGE)
        return atoms

    def scores(self, inputs: Floats) -> Floats:
        return np.asarray(self.outputs @ self.atoms(inputs)).T

    def symbols(self, value: Value) -> Symbols:
        if isinstance(value, Symbols):
            return value
        constants = np.asarray(value, float)
        return Symbols.of(constants.reshape(-1, 1), constants.shape)

    def matrix(self, value: Value, shape: Sequence[int] | None = None) -> Any:
        """One row for each element, after broadcasting, and one column for each atom so far."""
        symbols = self.symbols(value)
        rows = symbols.rows[np.broadcast_to(symbols.index, symbols.shape if shape is None else shape).ravel()]
        rows.resize((rows.shape[0], self.width))
        return rows

    def sizes(self, value: Value, shape: Sequence[int] | None = None) -> Any:
        symbols = self.symbols(value)
        return self.matrix(Symbols(symbols.sizes, symbols.index, symbols.sizes), shape)

    def linear(self, weights: Any, value: Value, shape: Sequence[int]) -> Symbols:
        weights = sparse.csr_array(weights)
        rows = weights @ self.matrix(value)
        if rows.nnz + sum(layer.weights.nnz for layer in self.layers) > MAX_WEIGHTS:
            raise Unreadable(f"the network unrolls to more than {MAX_WEIGHTS:,} weights")
        return Symbols.of(rows, shape, abs(weights) @ self.sizes(value))

    def add(self, first: Value, second: Value, times: float = 1) -> Symbols:
        shape = np.broadcast_shapes(_shape(first), _shape(second))
        first, second = self.symbols(first), self.symbols(second)
        sizes = self.sizes(first, shape) + abs(times) * self.sizes(second, shape)
        if times == -1 and first.rows is second.rows:  # a number less itself is exactly zero
            sizes = _scaled(np.ravel(first.index != second.index), sizes)
        return Symbols.of(self.matrix(first, shape) + times * self.matrix(second, shape), shape, sizes)

    def multiply(self, first: Value, second: Value) -> Symbols:
        shape = np.broadcast_shapes(_shape(first), _shape(second))
        if first is second:
            return self.activate("square", first)
        left, right = self.matrix(first, shape), self.matrix(second, shape)
        sizes = self.sizes(first, shape), self.sizes(second, shape)
        varies = _varies(sizes[0]), _varies(sizes[1])
        both = np.flatnonzero(varies[0] & varies[1])

        def affine(left: Any, right: Any) -> Any:
            """Where either factor is constant, the product is still affine."""
            scaled = _scaled(np.where(varies[0], 0, _constants(left)), right)
            return scaled + _scaled(np.where(varies[0] & ~varies[1], _constants(right), 0), left)

        factors = (sparse.vstack([part[both] for part in pair], "csr") for pair in ((left, right), sizes))
        fresh = self._layer(PRODUCT, both, shape, *factors)
        return self.add(Symbols.of(affine(left, right), shape, affine(*sizes)), fresh)

    def activate(self, kind: str, value: Value) -> Symbols:
        rows, sizes = self.matrix(value), self.sizes(value)
        varies = _varies(sizes)
        constants = np.zeros(len(varies))
        constants[~varies] = ACTIVATIONS[kind].value(_constants(rows)[~varies])
        places = np.flatnonzero(varies)
        fresh = self._layer(kind, places, _shape(value), rows[places], sizes[places])
        return self.add(constants.reshape(fresh.shape), fresh)

    def total(self, value: Symbols, axes: Sequence[int]) -> Symbols:
        """The sum over these axes, which stay with length 1."""
        shape = [
            1 if axis in np.mod(axes, len(value.shape)) else size for axis, size in enumerate(value.shape)
        ]
        into = np.broadcast_to(np.arange(np.prod(shape)).reshape(shape), value.shape).ravel()
        return self.linear(sparse.coo_array((np.ones(len(into)), (into, np.arange(len(into))))), value, shape)

    def maximum(self, value: Symbols) -> Symbols:
        """The largest along the first axis, as a tournament: max(a, b) = b + relu(a − b)."""
        while (half := len(value.index) // 2) > 0:
            first, second = value.at(value.index[:half]), value.at(value.index[half : 2 * half])
            winners = self.add(second, self.activate("relu", self.add(first, second, -1)))
            value = self.join([winners, value.at(value.index[2 * half :])], 0)
        return value.at(value.index[0])

    def join(self, values: Sequence[Value], axis: int) -> Symbols:
        parts = [self.matrix(value) for value in values]
        starts = np.cumsum([0, *(part.shape[0] for part in parts)])
        indices = [
            start + np.arange(part.shape[0]).reshape(_shape(value))
            for start, part, value in zip(starts, parts, values, strict=False)
        ]
        sizes = sparse.vstack([self.sizes(value) for value in values], "csr")
        return Symbols(sparse.vstack(parts, "csr"), np.concatenate(indices, axis), sizes)

    def _layer(
        self, kind: str, places: NDArray[np.intp], shape: Sequence[int], weights: Any, sizes: Any
    ) -> Symbols:
        """New atoms for the elements at these places; the other elements are zero."""
        start = self.width
        if len(places):
            weights.eliminate_zeros()
            self.layers.append(Layer(kind, weights, start, sizes))
        entries = (np.ones(len(places)), (places, start + np.arange(len(places))))
        return Symbols.of(sparse.coo_array(entries, (int(np.prod(shape)), self.width)), shape)


def _shape(value: Value) -> tuple[int, ...]:
    return value.shape if isinstance(value, Symbols) else np.shape(value)


def _constants(rows: Any) -> Floats:
    return np.asarray(rows[:, [0]].toarray()).ravel()


def _scaled(factors: NDArray[Any], rows: Any) -> Any:
    return sparse.diags_array(factors.astype(float)) @ rows


def _varies(rows: Any) -> NDArray[np.bool_]:
    rows.eliminate_zeros()
    return np.asarray(np.diff(rows.indptr) > (_constants(rows) != 0))
