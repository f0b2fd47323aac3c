"""The interface of a vocabulary."""

from __future__ import annotations

import copy
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from activexai.logic.formula import BoolArray, IndexArray, Wording
from activexai.vocab.box import Box
from activexai.vocab.conditions import Condition
from activexai.vocab.distribution import Distribution, Point
from activexai.vocab.scenes import BitsScene, Scene


class Vocabulary(ABC):
    """Named Boolean variables, how they are drawn, and how they become the model's input.

    When there is an instance, its bits are `distribution.centre`.
    """

    distribution: Distribution
    has_instance: bool = True
    #: What one variable is called in a sentence.
    noun: str = "variable"
    #: The user's conditions on which points are possible.
    constraints: Sequence[Any] = ()
    #: Whether each number of the model's input follows one variable, as reading a model requires.
    separable = False

    def __len__(self) -> int:
        return len(self.distribution.centre)

    @abstractmethod
    def inputs(self, bits: Point) -> Any:
        """The model's batch for points `(m, n)`, as new objects that the model may change."""

    @abstractmethod
    def wording(self, index: int) -> Wording:
        """How a variable reads."""

    @abstractmethod
    def scope(self, *, drawn: bool) -> str:
        """What a claim ranges over: the draws of a test, or every input for a proof."""

    @property
    def description(self) -> str:
        """What a report says of it."""
        return f"{type(self).__name__}: {self.scope(drawn=True)}"

    def indices(self, variables: Iterable[int | str]) -> tuple[int, ...]:
        """Variables given by index or by name."""
        given = [variables] if isinstance(variables, str) else list(variables)
        given = [str(variable) if isinstance(variable, tuple) else variable for variable in given]  # a cell
        named = any(isinstance(variable, str) for variable in given)
        names = {self.wording(index).name: index for index in range(len(self))} if named else {}
        indices = [names.get(variable, -1) if isinstance(variable, str) else variable for variable in given]
        for variable, index in zip(given, indices, strict=True):
            if not 0 <= index < len(self):
                raise ValueError(f"there is no {self.noun} {variable!r}")
        return tuple(indices)

    def neighbours(self, index: int) -> IndexArray:
        """Variables that tend to matter when this one does."""
        return np.empty(0, np.intp)

    def single(self, point: Point) -> Any:
        """One input, as a result shows it. A DataFrame's is a frame of one row, which keeps the dtypes."""
        batch = self.inputs(point[None])
        return batch if hasattr(batch, "iloc") else batch[0]

    @cached_property
    def input_bytes(self) -> int:
        """About how much memory one input takes."""
        one = self.single(self.distribution.centre)
        return max(1, getattr(one, "nbytes", None) or sys.getsizeof(one))

    def described(self, points: Point) -> Point:
        """The variables' values at a point, or at each of a batch."""
        return points

    def possible(self, points: Point) -> BoolArray:
        """Which points meet the constraints."""
        return np.ones(len(points), bool)

    def as_asked(self, points: Point) -> Point:
        """The points, with the instance in place of any that is impossible."""
        return (
            np.where(self.possible(points)[:, None], points, self.distribution.centre)
            if self.constraints
            else points
        )

    def reported(self, variables: Iterable[int], changed: Point | None = None) -> IndexArray:
        """The indices that a result gives for these variables, which are kept or else as in `changed`."""
        return np.array(list(variables), np.intp)

    def levels(self) -> list[IndexArray]:
        """Where it refines itself: for each level, coarsest first, the block of each variable."""
        return []

    def block_wording(self, members: IndexArray) -> Wording:
        """How a block of variables reads."""
        return self.wording(int(members[0]))

    def box(self) -> Box:
        """Every value that each variable can take."""
        return Box(np.zeros(len(self)), np.ones(len(self)), np.zeros(len(self), bool))

    def kind(self, index: int) -> np.dtype[Any]:
        """The dtype of a variable's values, which says what lies between two of them."""
        return np.dtype(int)

    def column(self, index: int) -> Any:
        """Where a condition finds a variable in a batch of the model's inputs."""
        return index

    def condition(self, index: int, box: Box, *, both_ends: bool = False) -> Condition:
        """What the box says of a variable that is not a bit. An end of its whole range is left out unless asked for."""
        whole, about = self.whole, (self.column(index), self.wording(index).name)
        low, high, missing = float(box.low[index]), float(box.high[index]), bool(box.missing[index])
        if low > high:
            return Condition(*about, missing=True, categories=())
        if low == high or both_ends:
            return Condition(*about, low, high, missing, dtype=_dtype_name(self.kind(index)))
        ends = (None if low <= whole.low[index] else low, None if high >= whole.high[index] else high)
        return Condition(*about, *ends, missing, dtype=_dtype_name(self.kind(index)))

    def limits(self) -> tuple[Condition, ...]:
        """Every variable's whole range."""
        return tuple(self.condition(index, self.whole, both_ends=True) for index in range(len(self)))

    def scene(self, changed: Point | None) -> Scene:
        """What a picture needs to show the instance, and the input `changed`."""
        return BitsScene(len(self))

    @cached_property
    def whole(self) -> Box:
        """`box()`, which for a table goes through every row, kept for reuse."""
        return self.box()

    def alternatives(self) -> Iterator[Vocabulary]:
        """The same variables with other meanings of "hidden", for when a blank input keeps the label."""
        return iter(())

    def remarks(self) -> list[str]:
        """What the reader of any result should know about this vocabulary."""
        return []

    def _with(self, **changes: Any) -> Self:
        """A copy with some attributes changed, which works out its cached ones anew."""
        other, kind = copy.copy(self), type(self)
        own = vars(self).items()
        other.__dict__ = {
            k: v for k, v in own if not isinstance(getattr(kind, k, None), cached_property)
        } | changes
        return other


@cache
def _dtype_name(kind: np.dtype[Any]) -> str:
    """NumPy works it out in Python each time, which takes longer than all the rest of a condition."""
    return kind.name


def hiding_scope(parts: str, *, drawn: bool) -> str:
    return f"{parts}, kept at a rate drawn from 0 to 1" if drawn else f"every way to hide {parts}"


def distinct_names(names: Iterable[Any] | None, count: int, stem: str) -> list[str]:
    """The user's names for the variables, or else numbered ones."""
    texts = [f"{stem}{index}" for index in range(count)] if names is None else list(map(str, names))
    if not len(texts) == len(set(texts)) == count:
        raise ValueError(f"`names` must be {count} different names")
    return texts
