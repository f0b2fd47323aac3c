"""Linear bounds on a graph over a box of inputs.

Going forwards, each atom is an affine form in the free inputs, give or take an error. That gives every
layer an enclosure. Going backwards through the enclosures then bounds an output without lumping errors.
"""

from typing import Any

import numpy as np

from activexai.logic.formula import BoolArray, Floats
from activexai.whitebox.networks.activations import ACTIVATIONS, Enclosure
from activexai.whitebox.networks.graph import PRODUCT, Graph, Layer
from activexai.whitebox.networks.inputs import Inputs

# In a shallow graph, small layers get their own backward pass.
_REFINED_ATOMS, _REFINED_DEPTH = 128, 6


class Bounds:
    """Built once for a graph; each `propagate` replaces the last."""

    def __init__(self, graph: Graph, inputs: Inputs, epsilon: float) -> None:
        self._graph, self._inputs, self._epsilon = graph, inputs, epsilon
        self._sizes = [abs(layer.weights) for layer in graph.layers]
        self._transposed = [layer.weights.T.tocsr() for layer in graph.layers]
        # An input's form has one entry, so the weights on the inputs are kept apart from those on later atoms.
        first = 1 + graph.inputs
        self._direct = [
            layer.weights[:, :first].toarray()
            if layer.weights[:, 1:first].nnz
            else layer.weights[:, :1].toarray()
            for layer in graph.layers
        ]
        self._deeper = [layer.weights[:, first:] for layer in graph.layers]
        #: For each layer, the range of its affine inputs, and its enclosure.
        self.ranges: list[tuple[Floats, Floats]] = []
        self._enclosures: list[Enclosure] = []

    def propagate(self, low: Floats, high: Floats) -> None:
        graph, first = self._graph, 1 + self._graph.inputs
        self._low, self._high, self._free = low, high, np.flatnonzero(low < high)
        # Column 0 is the form's centre, and each other column its reach along one free input.
        forms, self._floor, self._ceiling = (
            np.empty((graph.width - first, 1 + len(self._free))),
            np.ones(graph.width),
            np.ones(graph.width),
        )
        middle, half = np.append(1, (low + high) / 2), (high - low)[self._free] / 2
        self._floor[1:first], self._ceiling[1:first] = low, high
        errors, self._forms = np.zeros(graph.width), forms
        self.ranges, self._enclosures = [], []
        with np.errstate(all="ignore"):
            for layer, sizes, direct, deeper in zip(
                graph.layers, self._sizes, self._direct, self._deeper, strict=True
            ):
                form, error = deeper @ forms[: layer.start - first], sizes @ errors[: layer.start]
                form[:, 0] += direct @ middle[: direct.shape[1]]
                if direct.shape[1] > 1:
                    form[:, 1:] += direct[:, 1 + self._free] * half
                least, most = self._range(layer, sizes, form, error)
                enclosure = (
                    _product(least, most)
                    if layer.kind == PRODUCT
                    else ACTIVATIONS[layer.kind].enclose(least, most)
                )
                form, error = form * enclosure.slope[:, None], error * np.abs(enclosure.slope)
                if layer.kind == PRODUCT:
                    form, error = sum(np.split(form, 2)), sum(np.split(error, 2))
                form[:, 0] += (enclosure.below + enclosure.above) / 2
                forms[layer.start - first : layer.atoms.stop - first], errors[layer.atoms] = (
                    form,
                    error + (enclosure.above - enclosure.below) / 2,
                )
                self._floor[layer.atoms], self._ceiling[layer.atoms] = enclosure.low, enclosure.high
                self.ranges.append((least, most))
                self._enclosures.append(enclosure)

    def upper(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """For each row of weights on the atoms: an upper bound, its input slopes, and each atom's slack."""
        weights, bound, slack = rows.T.copy(), np.zeros(len(rows)), np.zeros(rows.T.shape)
        done = list(zip(self._graph.layers, self._transposed, self._enclosures, self.ranges, strict=False))
        with np.errstate(all="ignore"):
            for layer, transposed, enclosure, (least, most) in reversed(done):
                own, slope = weights[layer.atoms], enclosure.slope[:, None]
                bound += enclosure.above @ np.maximum(own, 0) + enclosure.below @ np.minimum(own, 0)
                slack[layer.atoms] = np.abs(own) * (enclosure.above - enclosure.below)[:, None]
                if (
                    layer.kind == "relu"
                ):  # any slope from 0 to 1 stays below it, and the nearer end is tighter
                    slope = np.where(own < 0, (most > -least)[:, None], slope)
                weights[: layer.start] += transposed @ (
                    slope * (np.vstack([own, own]) if layer.kind == PRODUCT else own)
                )
            slopes = weights[1 : 1 + self._graph.inputs]
            gains = np.maximum(slopes * self._low[:, None], slopes * self._high[:, None])
            for group in self._inputs.groups.values():  # exactly one of a category's atoms is 1
                best = slopes[group][self._high[group] > 0].max(axis=0)
                gains[group] = 0
                gains[group.start] = best
            return (
                np.nan_to_num(bound + weights[0] + gains.sum(axis=0), nan=np.inf, posinf=np.inf),
                slopes.T,
                slack.T,
            )

    def extent(self, rows: Floats) -> tuple[Floats, Floats]:
        """Lower and upper bounds for each row of weights on the atoms so far."""
        above, below = np.split(self.upper(np.vstack([rows, -rows]))[0], 2)
        floor, ceiling = self._floor[: rows.shape[1]], self._ceiling[: rows.shape[1]]
        with np.errstate(invalid="ignore"):
            middle, half = rows @ ((floor + ceiling) / 2), np.abs(rows) @ ((ceiling - floor) / 2)
        return np.fmax(-below, middle - half), np.fmin(above, middle + half)

    def on_an_edge(self, atoms: Floats) -> BoolArray:
        """For each column of atoms, whether rounding could tip one of its steps."""
        near = np.zeros(atoms.shape[1], bool)
        for layer in self._graph.layers:
            if layer.kind == "step":
                before = atoms[: layer.start]
                noise = layer.noise(np.abs(before), self._epsilon)
                near |= (np.abs(layer.weights @ before) < noise).any(axis=0)
        return near

    def blame(self, slack: Floats) -> Floats:
        """Each input's share of the slack, by how much of each atom's reach is along it."""
        reach = np.abs(np.nan_to_num(self._forms[:, 1:], nan=1, posinf=1, neginf=1))
        blame = np.zeros(self._graph.inputs)
        blame[self._free] = (
            np.nan_to_num(slack[1 + self._graph.inputs :], posinf=1e9) / (reach.sum(axis=1) + 1e-300) @ reach
        )
        return blame

    def _range(self, layer: Layer, sizes: Any, form: Floats, error: Floats) -> tuple[Floats, Floats]:
        floor, ceiling = self._floor[: layer.start], self._ceiling[: layer.start]
        reach = np.abs(form[:, 1:]).sum(axis=1) + error
        least, most = form[:, 0] - reach, form[:, 0] + reach
        if layer is not self._graph.layers[0]:
            # Plain intervals know things that the forms forget, such as that a square is not negative.
            middle, half = layer.weights @ ((floor + ceiling) / 2), sizes @ ((ceiling - floor) / 2)
            least, most = np.fmax(least, middle - half), np.fmin(most, middle + half)
        if layer.kind in (
            "rsqrt",
            "reciprocal",
        ):  # sums of positive terms, whose floor stays finite when their ceiling does not
            least = np.fmax(least, layer.weights @ floor)
        least, most = (
            np.nan_to_num(least, nan=-np.inf, neginf=-np.inf),
            np.nan_to_num(most, nan=np.inf, posinf=np.inf),
        )
        if (
            len(least) <= _REFINED_ATOMS
            and len(self._graph.layers) <= _REFINED_DEPTH
            and (self.ranges or self._inputs.groups)
            and len(self._free)
        ):
            below, above = self.extent(layer.weights.toarray())
            least, most = np.maximum(least, below), np.minimum(most, above)
        if layer.kind == "step":
            noise = layer.noise(np.maximum(-floor, ceiling), self._epsilon)
            least, most = least - noise, most + noise
        return np.minimum(least, most), np.maximum(least, most)


def _product(least: Floats, most: Floats) -> Enclosure:
    """The tangent plane at the centre, from which xy strays by at most the product of the half-widths."""
    (x, y), (dx, dy) = np.split((least + most) / 2, 2), np.split((most - least) / 2, 2)
    corners = [first * second for first in (x - dx, x + dx) for second in (y - dy, y + dy)]
    return Enclosure(
        np.r_[y, x], -x * y - dx * dy, -x * y + dx * dy, np.min(corners, axis=0), np.max(corners, axis=0)
    )
