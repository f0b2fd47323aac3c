"""Models of bits: circuits that come with their own CNF, and functions whose every input is tried."""

from typing import Any

import numpy as np

from activexai.whitebox import Encoding
from experiments.soundness.truth import Case
from experiments.soundness.weights import pick


def circuit(rng: np.random.Generator) -> Case:
    count = int(rng.integers(3, 12))
    gates, clauses = [], []
    for out in range(count + 1, count + int(rng.integers(2, 25))):
        a, b, c = (rng.integers([1, 1, max(1, out - 2)], out) * rng.choice([-1, 1], 3)).tolist()
        gates.append((a, b, c))  # b if a, else c
        clauses += [[-a, -b, out], [-a, b, -out], [a, -c, out], [a, c, -out]]
    output = pick(rng, 1, -1) * (count + len(gates))

    def evaluate(rows: np.ndarray) -> np.ndarray:
        values = list(rows.T)

        def value(literal: int) -> Any:
            return values[abs(literal) - 1] ^ (literal < 0)

        for gate in gates:
            values.append(np.where(*map(value, gate)))
        return value(output)

    encoding = Encoding(clauses, inputs=range(1, count + 1), output=output)
    if rng.random() < 0.3:
        return Case.of_bits(encoding, count, evaluate, rng)
    return Case.of_bits(evaluate, count, evaluate, rng, white_box=encoding)


def function(rng: np.random.Generator) -> Case:
    """A table of labels, or of scores with ties."""
    count = int(rng.integers(1, 9))
    table = rng.choice(3, 2**count, p=pick(rng, [0.4, 0.3, 0.3], [0.9, 0.05, 0.05], [0.99, 0.01, 0]))
    scores = np.eye(3)[table] + (rng.random((len(table), 3)) < 0.1)
    numbers, scored = 1 << np.arange(count), rng.random() < 0.5

    def predict(rows: np.ndarray) -> np.ndarray:
        return scores[rows @ numbers].argmax(axis=1)

    return Case.of_bits((lambda rows: scores[rows @ numbers]) if scored else predict, count, predict, rng)
