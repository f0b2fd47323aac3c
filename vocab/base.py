"""The interface of a vocabulary."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from activexai.logic.formula import BoolArray, Wording
from activexai.report.scenes import Scene
from activexai.vocab.distribution import Distribution


class Vocabulary(ABC):
    """Named Boolean variables, how they are drawn, and how they become the model's input.

    When there is an instance, its bits are `distribution.centre`.
    """

    distribution: Distribution
    has_instance: bool = True
    #: What one variable is called in a sentence.
    noun: str = "variable"

    def __len__(self) -> int:
        return len(self.distribution.centre)

    @abstractmethod
    def inputs(self, bits: BoolArray) -> NDArray[Any]:
        """The model's batch for bits `(m, n)`, as a new array that the model may change."""

    @abstractmethod
    def wording(self, index: int) -> Wording:
        """How a variable reads."""

    @abstractmethod
    def scope(self, *, drawn: bool) -> str:
        """What a claim ranges over: the draws of a test, or every input for a proof."""

    @abstractmethod
    def scene(self, changed: BoolArray | None) -> Scene:
        """What a picture needs to show the instance, and the input with the bits `changed`."""

    def alternatives(self) -> Iterator[Vocabulary]:
        """The same variables with other meanings of "hidden", for when a blank input keeps the label."""
        return iter(())

    def remarks(self) -> list[str]:
        """What the reader of any result should know about this vocabulary."""
        return []
