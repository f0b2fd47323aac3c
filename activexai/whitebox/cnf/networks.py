"""A fixed-point network as CNF."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from activexai.logic.circuit import FALSE, TRUE, Circuit, Number, combined, extent, signed
from activexai.logic.limits import CLAUSES
from activexai.vocab.distribution import Point
from activexai.whitebox.cnf.fixed_point import FixedPoint
from activexai.whitebox.cnf.model import Input, ModelCNF
from activexai.whitebox.networks.graph import PRODUCT, Layer

# A neuron that depends on this few literals is smaller, and propagates better, as a table than as adders.
_TABLE_INPUTS = 5
# Dead neurons and shared gates need no clauses, so only an estimate this far past the limit is refused.
_CAUTION = 2


def encode_network(network: FixedPoint, labels: Sequence[Any]) -> ModelCNF:
    circuit = Circuit()
    inputs, scores = wire(circuit, network)

    def codes(point: Point) -> list[int]:
        each = network.codes(point[None])[0, network.inputs.starts[:-1]]
        return [
            int(point[variable] if variable in network.inputs.groups else code)
            for variable, code in enumerate(each)
        ]

    outputs = dict(zip(labels, circuit.winners(scores), strict=True))
    return ModelCNF(circuit.clauses, inputs, outputs, f"the network in {network.bits}-bit fixed point", codes)


def wire(circuit: Circuit, network: FixedPoint) -> tuple[list[Input], list[Number]]:
    """The network's inputs, and its scores."""
    inputs = [_input(circuit, network, variable) for variable in range(len(network.inputs.vocabulary))]
    atoms: list[Number] = [{TRUE: 1}]
    for part, start in zip(inputs, network.inputs.starts, strict=False):
        if part.kind == "one of":
            atoms += [{literal: 1} if len(part.literals) > 1 else {} for literal in part.literals]
        else:
            atoms.append({literal: 2**place for place, literal in enumerate(part.literals)})
            circuit.clauses.append([-circuit.at_least(atoms[-1], int(network.largest[start]) + 1)])
    for layer in network.layers:
        CLAUSES.check(
            len(circuit.clauses) + _adder_clauses(layer, atoms) // _CAUTION, "the CNF", "try fewer bits"
        )
        rows = zip(
            *(
                np.split(part, layer.weights.indptr[1:-1])
                for part in (layer.weights.data, layer.weights.indices)
            ),
            strict=True,
        )
        sums = (
            combined(zip(weights.tolist(), (atoms[atom] for atom in read), strict=True))
            for weights, read in rows
        )
        words = [_word(circuit, network, layer, total) for total in sums]
        half = len(words) // 2
        atoms += map(circuit.product, words[:half], words[half:]) if layer.kind == PRODUCT else words
    return inputs, atoms[network.layers[-1].atoms]


def _adder_clauses(layer: Layer, atoms: list[Number]) -> int:
    """About how many a layer needs: a full adder, of twelve, for each bit of a weight on each literal."""
    weights, literals = layer.weights, np.array([len(atom) - (TRUE in atom) for atom in atoms])
    read, row = literals[weights.indices], np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))
    adders = np.bincount(row, read * np.bitwise_count(weights.data))
    return 12 * int(adders[np.bincount(row, read) > _TABLE_INPUTS].sum())


def _input(circuit: Circuit, network: FixedPoint, variable: int) -> Input:
    inputs, vocabulary = network.inputs, network.inputs.vocabulary
    name, start = vocabulary.wording(variable).name, inputs.starts[variable]
    if vocabulary.distribution.binary:
        return Input(name, "bit", [circuit.fresh()])
    if variable in inputs.groups:
        options = np.eye(len(inputs.whole.categories[variable]), dtype=bool)
        meanings = [
            str(vocabulary.condition(variable, inputs.whole.allowing(variable, only))) for only in options
        ]
        return Input(name, "one of", circuit.one_of(len(options)), meanings)
    literals = [circuit.fresh() for _ in range(int(network.largest[start]).bit_length())]
    return Input(name, "number", literals, low=float(network.low[start]), step=float(network.step[start]))


def _word(circuit: Circuit, network: FixedPoint, layer: Layer, total: Number) -> Number:
    literals = [literal for literal in total if literal != TRUE]
    if len(literals) <= _TABLE_INPUTS:
        settings = np.arange(2 ** len(literals))[:, None] >> np.arange(len(literals)) & 1
        words = network.words(
            layer,
            settings @ np.array([total[literal] for literal in literals], np.int64) + total.get(TRUE, 0),
        )
        return signed([circuit.lookup(literals, list(words >> place & 1)) for place in range(network.bits)])
    if layer.kind == "step":
        return combined([(1, {circuit.at_least(total, 1): 1})])
    if layer.kind == "relu" and extent(total)[1] <= 0:
        return {}
    bits = circuit.saturated(circuit.bits(total, network.shift + 1)[network.shift :], network.bits)
    return signed(
        [*(circuit.all([bit, -bits[-1]]) for bit in bits[:-1]), FALSE] if layer.kind == "relu" else bits
    )
