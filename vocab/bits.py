"""Plain Boolean inputs."""

import operator
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from activexai.logic.formula import BoolArray, Wording
from activexai.logic.limits import VARIABLES
from activexai.vocab.base import Vocabulary, distinct_names
from activexai.vocab.distribution import Distribution


class Bits(Vocabulary):
    """`n` bits, drawn uniformly. The model gets a Boolean array `(m, n)`; `at` is the instance."""

    separable = True

    def __init__(self, n: int, *, at: ArrayLike | None = None, names: Sequence[str] | None = None) -> None:
        if operator.index(n) < 1:
            raise ValueError(f"Bits needs at least one variable, not {n}")
        VARIABLES.check(n, f"Bits({n})")
        centre = np.zeros(n, bool) if at is None else np.asarray(at)
        if centre.shape != (n,) or not np.isin(centre, (0, 1)).all():
            raise ValueError(f"`at` must be {n} values, each 0 or 1")
        self.names = None if names is None else distinct_names(names, n, "x")
        self.has_instance = at is not None
        self.distribution = Distribution(centre.astype(bool), np.ones(n, bool), np.array([0.5]))

    def inputs(self, bits: BoolArray) -> BoolArray:
        return bits.copy()

    def wording(self, index: int) -> Wording:
        return Wording(self.names[index] if self.names else f"x{index}")

    def scope(self, *, drawn: bool) -> str:
        return f"{'uniform draws' if drawn else 'every value'} of the {len(self):,} bits"
