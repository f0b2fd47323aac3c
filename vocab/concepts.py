"""Named concepts: as the vector that a model takes, or as descriptions of its own inputs."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from activexai.logic.formula import BoolArray, Wording
from activexai.vocab.base import Vocabulary, distinct_names
from activexai.vocab.distribution import Distribution
from activexai.vocab.examples import Examples

_BATCH = 256


class Concepts(Vocabulary):
    """A variable says that a concept is present: its score is above `threshold`. The model gets concept vectors.

    `scores` are a concept model's outputs `(N, k)`, as an array or a DataFrame. A concept that is switched
    takes the median score of those on its new side. One that never changes in `scores` stays as it is.
    `at` is the instance: a position in `scores`, or a vector.
    """

    noun = "concept"
    separable = True

    def __init__(
        self, scores: ArrayLike, *, names: Sequence[str] | None = None, at: Any = None, threshold: float = 0.5
    ) -> None:
        self._columns = getattr(scores, "columns", None)
        values = _matrix(scores)
        self._names = distinct_names(self._columns if names is None else names, values.shape[1], "c")
        if at is not None:
            if isinstance(at, Mapping) or (hasattr(at, "iloc") and self._columns is not None):
                if absent := [name for name in self._names if name not in at]:
                    raise ValueError(f"`at` has no score for {absent[0]!r}")
                at = [at[name] for name in self._names]
            own = values[_position(at, len(values))] if np.ndim(at) == 0 else np.ravel(at)
            own = (
                own.astype(values.dtype)
                if (own.astype(values.dtype) > threshold).tolist() == (own > threshold).tolist()
                else own
            )
            if own.shape != values.shape[1:]:
                raise ValueError(f"`at` must be a position, or {values.shape[1]} scores")
            values = np.vstack([values, own])
        present, self.has_instance = values > threshold, at is not None
        free, centre = np.asarray(present.any(axis=0) & ~present.all(axis=0)), present[-1]
        self._levels = np.array([values[-1], values[-1]])
        for concept in np.flatnonzero(free):
            for side in (not centre[concept],) if self.has_instance else (False, True):
                seen = np.sort(values[present[:, concept] == side, concept])
                self._levels[int(side), concept] = seen[len(seen) // 2]
        self.distribution = Distribution(centre, free, np.array([0.5]))

    @staticmethod
    def over(
        inputs: Any,
        concepts: Mapping[str, Callable[[Any], Any]] | Callable[[Any], Any],
        *,
        names: Sequence[str] | None = None,
        at: Any = None,
        threshold: float = 0.5,
    ) -> Described:
        """Concepts that describe a model's own `inputs`: an array, a DataFrame or a list.

        `concepts` maps names to predicates on one input, or is a concept model from a batch to scores
        `(m, k)`, which `names` names. `at` is the instance: a position in `inputs`, or another input.
        """
        return Described(inputs, concepts, names, at, threshold)

    def inputs(self, bits: BoolArray) -> Any:
        vectors = np.where(bits, self._levels[1], self._levels[0])
        if self._columns is None:
            return vectors
        import pandas as pd

        return pd.DataFrame(vectors, columns=self._columns)

    def wording(self, index: int) -> Wording:
        return Wording(self._names[index])

    def scope(self, *, drawn: bool) -> str:
        concepts = f"the {int(self.distribution.free.sum()):,} concepts that vary, each at one typical score"
        return f"{'uniform draws' if drawn else 'every combination'} of {concepts}"


class Described(Examples):
    def __init__(
        self, inputs: Any, concepts: Any, names: Sequence[str] | None, at: Any, threshold: float
    ) -> None:
        self._inputs = inputs if hasattr(inputs, "iloc") or isinstance(inputs, np.ndarray) else list(inputs)
        if not (count := len(self._inputs)):
            raise ValueError("concepts need some inputs to describe")
        if isinstance(at, int | np.integer):
            at = _position(at, count)
        elif at is not None:
            self._inputs, at = _appended(self._inputs, at), count
        total = len(self._inputs)
        batches = (self.examples(list(range(i, min(i + _BATCH, total)))) for i in range(0, total, _BATCH))
        if isinstance(concepts, Mapping):
            names = list(concepts)
            scores = [[test(one) for test in concepts.values()] for batch in batches for one in _each(batch)]
        else:
            scores = [row for batch in batches for row in _matrix(concepts(batch))]
        if len(bits := _matrix(scores) > threshold) != total:
            raise ValueError(f"the concept model gave {len(bits):,} rows of scores for {total:,} inputs")
        super().__init__(
            bits, [Wording(name) for name in distinct_names(names, bits.shape[1], "c")], count, at
        )

    def examples(self, numbers: list[int]) -> Any:
        if isinstance(self._inputs, list):
            return copy.deepcopy([self._inputs[number] for number in numbers])
        return self._inputs.take(numbers, axis=0)

    def scope(self, *, drawn: bool) -> str:
        return f"the {len(self.distribution.rows):,} inputs given"


def _matrix(scores: Any) -> NDArray[Any]:
    values = np.array(scores.detach().cpu() if hasattr(scores, "detach") else scores)
    if (
        values.ndim != 2
        or not values.size
        or values.dtype.kind not in "buif"
        or not np.isfinite(values).all()
    ):
        raise ValueError("concept scores must be finite numbers or Booleans, one for each input and concept")
    return values


def _position(at: Any, count: int) -> int:
    if not -count <= at < count:
        raise ValueError(f"there is no input {at}: there are {count:,}, counted from 0")
    return int(at % count)


def _each(batch: Any) -> Any:
    return (row for _, row in batch.iterrows()) if hasattr(batch, "iloc") else batch


def _appended(inputs: Any, one: Any) -> Any:
    if hasattr(inputs, "iloc"):
        import pandas as pd

        row = one if hasattr(one, "columns") else pd.DataFrame([one])
        return pd.concat([inputs, row[inputs.columns].astype(inputs.dtypes)])
    if isinstance(inputs, list):
        return [*inputs, one]
    fitted = np.asarray(one, inputs.dtype)
    whole = inputs.dtype.kind in "fO" or np.array_equal(fitted, one)  # not a cut string or a rounded number
    return np.concatenate([inputs, (fitted if whole else np.asarray(one))[None]])
