"""The baseline: the method of Jha, Raman, Pinto, Sahai and Francis (NFM 2017).

For every assignment of the variables found so far, it samples the others until two inputs get different
answers, and bisects that pair to a new variable. The last, quiet pass leaves the whole truth table, so
the baseline is charged nothing for choosing a formula. Like ours, it never asks about an input twice.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from activexai.logic.formula import BoolArray
from activexai.vocab import Distribution


@dataclass(frozen=True)
class Outcome:
    variables: list[int]
    calls: int
    finished: bool


def published_method(
    model: Callable[[BoolArray], BoolArray],
    distribution: Distribution,
    *,
    samples: int,
    seed: int,
    max_calls: int,
) -> Outcome:
    rng = np.random.default_rng(seed)
    memory: dict[bytes, bool] = {}
    variables: list[int] = []

    def ask(row: BoolArray) -> bool:
        if (key := np.packbits(row).tobytes()) not in memory:
            memory[key] = bool(model(row[None])[0])
        return memory[key]

    def bisect(first: BoolArray, second: BoolArray) -> int:
        while len(differing := np.flatnonzero(first != second)) > 1:
            middle = first.copy()
            middle[differing[: len(differing) // 2]] ^= True
            first, second = (middle, second) if ask(middle) == ask(first) else (first, middle)
        return int(differing[0])

    def next_variable() -> int | None:
        for values in itertools.product((False, True), repeat=len(variables)):
            rows = distribution.draw(rng, samples)
            rows[:, variables] = values
            for row in rows[1:]:
                if len(memory) >= max_calls:
                    return None
                if ask(row) != ask(rows[0]):
                    return bisect(rows[0], row)
        return None

    while (variable := next_variable()) is not None:
        variables.append(variable)
    return Outcome(variables, len(memory), len(memory) < max_calls)
