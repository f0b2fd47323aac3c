"""Inputs described by predicates, which can be evaluated but not turned back into an input."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from activexai.logic.formula import BoolArray, Wording
from activexai.vocab.base import Vocabulary
from activexai.vocab.distribution import Point
from activexai.vocab.donors import Donors


class Examples(Vocabulary):
    """The model is only ever asked about these inputs. A point is the number of one.

    `bits` has a row for each input and a column for each variable; the first `count` rows are drawn.
    """

    noun = "concept"
    distribution: Donors

    def __init__(self, bits: BoolArray, wordings: Sequence[Wording], count: int, at: int | None) -> None:
        self.bits, self._wordings, self.has_instance = bits, wordings, at is not None
        rows = np.arange(count, dtype=float)[:, None]
        self.distribution = Donors(np.array([at or 0], float), np.ones(1, bool), np.array([0.5]), rows=rows)

    def __len__(self) -> int:
        return len(self._wordings)

    @abstractmethod
    def examples(self, numbers: list[int]) -> Any:
        """The model's batch for these inputs."""

    def inputs(self, bits: Point) -> Any:
        return self.examples(bits[:, 0].astype(int).tolist())

    def described(self, points: Point) -> BoolArray:
        return self.bits[points[..., 0].astype(np.intp)]

    def wording(self, index: int) -> Wording:
        return self._wordings[index]
