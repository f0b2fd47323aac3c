"""Formulas to plant, as functions of their literals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from activexai import Formula
from activexai.logic.diagram import Diagram
from activexai.logic.formula import Literal, all_of, any_of, at_least, parity


@dataclass(frozen=True)
class Shape:
    name: str
    relevant: int
    build: Callable[[Sequence[Formula]], Formula]
    variables: int = 2_500
    error: float = 0.05

    def plant(self, seed: int) -> Formula:
        """The formula at random positions and signs."""
        rng = np.random.default_rng([seed, self.relevant])
        places = rng.choice(self.variables, self.relevant, replace=False).tolist()
        return self.build([Literal(place, bool(rng.integers(2))) for place in places])


def equivalent(first: Formula, second: Formula) -> bool:
    return Diagram(first ^ second).root == 0


def random_mixture(literals: Sequence[Formula], rng: np.random.Generator) -> Formula:
    """A random tree of "and", "or", "xor" and majority gates that uses each literal once."""
    parts = list(literals)
    while len(parts) > 1:
        width = min(len(parts), int(rng.integers(2, 4)))
        chosen = [parts.pop(int(rng.integers(len(parts)))) for _ in range(width)]
        kind = int(rng.integers(width + 1))
        parts.append(at_least(kind, chosen) if kind else parity(chosen))
    return parts[0]


PLANTED = [
    Shape("and4", 4, all_of),
    Shape("dnf8", 8, lambda x: all_of(x[:3]) | all_of(x[3:6]) | all_of(x[6:])),
    Shape("parity12", 12, parity),
    Shape("majority9", 9, lambda x: at_least(5, x)),
    Shape("dnf27", 27, lambda x: any_of(all_of(x[i : i + 3]) for i in range(0, 27, 3)), 784, 0.01),
]

OTHERS = [
    Shape("or4", 4, any_of),
    Shape("cnf9", 9, lambda x: all_of(any_of(x[i : i + 3]) for i in (0, 3, 6))),
    Shape("6 of 8", 8, lambda x: at_least(6, x)),
    Shape(
        "multiplexer6",
        6,
        lambda x: x[0] & (x[1] & x[2] | ~x[1] & x[3]) | ~x[0] & (x[1] & x[4] | ~x[1] & x[5]),
    ),
    Shape("chain6", 6, lambda x: any_of(x[i] & x[i + 1] for i in range(5))),
    Shape("parity5 and 2", 7, lambda x: parity(x[:5]) & x[5] & x[6]),
    Shape("majority5 or and3", 8, lambda x: at_least(3, x[:5]) | all_of(x[5:])),
    Shape("xor of 3 ands", 6, lambda x: parity([x[0] & x[1], x[2] & x[3], x[4] & x[5]])),
    Shape("two majority5", 10, lambda x: at_least(3, x[:5]) & at_least(3, x[5:])),
]
