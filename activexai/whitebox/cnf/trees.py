"""A tree ensemble as CNF. A literal says that a leaf is reached, and adders sum the leaves' rounded scores."""

import itertools
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from activexai.logic.circuit import TRUE, Circuit, Number, combined
from activexai.whitebox.cnf.model import Input, ModelCNF
from activexai.whitebox.trees.leaves import Leaves


def rounded(leaves: Leaves, bits: int) -> Leaves:
    """The same trees with whole scores of at most `bits` bits, all scaled by one power of two."""
    scale = 2.0 ** (bits - 1 - np.ceil(np.log2(np.abs(leaves.scores).max() or 1)))
    return replace(leaves, scores=(leaves.scores * scale).round(), base=(leaves.base * scale).round())


def encode_trees(leaves: Leaves, bits: int) -> ModelCNF:
    circuit, cells = Circuit(), leaves.cells
    inputs = [_input(circuit, leaves, variable) for variable in range(len(cells.vocabulary))]
    in_cell = np.concatenate(
        [[-part.literals[0], part.literals[0]] if part.kind == "bit" else part.literals for part in inputs]
    )
    in_group = [
        circuit.any(np.concatenate([in_cell[first:last] for first, last in leaves.runs[start:end]]).tolist())
        for start, end in itertools.pairwise(leaves.group_runs)
    ]
    reached = np.array(
        [circuit.all(in_group[group] for group in groups if group) for groups in leaves.groups.tolist()]
    )
    if leaves.single:
        winner = (leaves.base + leaves.scores).argmax(axis=1)
        outputs = [circuit.any(reached[winner == place].tolist()) for place in range(len(leaves.labels))]
        description = "one tree, exactly"
    else:
        whole = rounded(leaves, bits)
        trees = np.split(np.arange(len(reached)), np.flatnonzero(np.diff(leaves.tree)) + 1)
        sums = [
            combined(
                [
                    (int(base), {TRUE: 1}),
                    *((1, _selected(circuit, reached[tree], scores[tree])) for tree in trees),
                ]
            )
            for base, scores in zip(whole.base, whole.scores.astype(np.int64).T, strict=True)
        ]
        outputs, description = circuit.winners(sums), f"{len(trees)} trees with scores rounded to {bits} bits"
    by_label = dict(zip(leaves.labels, outputs, strict=True))
    return ModelCNF(
        circuit.clauses,
        inputs,
        by_label,
        description,
        lambda point: list(cells.holding(point) - cells.starts[:-1]),
    )


def _input(circuit: Circuit, leaves: Leaves, variable: int) -> Input:
    cells, vocabulary = leaves.cells, leaves.cells.vocabulary
    name = vocabulary.wording(variable).name
    if vocabulary.distribution.binary:
        return Input(name, "bit", [circuit.fresh()])
    meanings = [str(vocabulary.condition(variable, box)) for box in cells.boxes(variable)]
    return Input(name, "one of", circuit.one_of(len(meanings)), meanings)


def _selected(circuit: Circuit, reached: NDArray[np.int64], scores: NDArray[np.int64]) -> Number:
    """One tree's score. Just one leaf is reached, so each bit is an "or" and needs no adder."""
    excess = scores - scores.min()
    places = range(int(excess.max()).bit_length())
    bits = ((2**place, {circuit.any(reached[excess >> place & 1 == 1].tolist()): 1}) for place in places)
    return combined([(int(scores.min()), {TRUE: 1}), *bits])
