"""The interface of an oracle, and the reading of a model's outputs."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from activexai.logic.formula import BoolArray, IndexArray
from activexai.vocab.base import Vocabulary

# Half precision, and another batch or device, move scores by up to this share of the largest.
_ROUNDING = 2e-3


@dataclass(frozen=True, slots=True)
class Answer:
    """What the model said about one input. A predicate gets `output`."""

    output: Any
    label: Any = None
    scores: NDArray[np.floating] | None = None

    def agrees_with(self, other: "Answer") -> bool:
        """Whether the two are the same, but for rounding."""
        return _close(self.output, other.output)


class Oracle(ABC):
    """A model, asked in batches."""

    #: The labels that it can give, in the order of its scores, where they are known.
    labels: Sequence[Any] | None = None
    #: Whether worker processes help. They do not for a model that uses every core itself.
    parallel = True
    #: Whether rounding makes its scores differ a little from one batch to another.
    batch_dependent = False
    #: Whether it is known to give one input the same answer every time.
    deterministic = False
    #: Whether its outputs are labels or scores, rather than routes or the like.
    gives_labels = True
    #: The most inputs that it should get at once.
    largest_batch: float = math.inf

    @abstractmethod
    def __call__(self, batch: Any) -> Any:
        """Labels `(m,)` or scores `(m, k)`; for a predicate target, any `m` outputs."""

    @property
    def description(self) -> str:
        """What a report calls it."""
        if not self.gives_labels and (own := self.fingerprint()):  # a built-in planner's is its arguments
            return f"{type(self).__name__} {own}"
        inner = next(
            (vars(self)[name] for name in ("function", "model", "module") if name in vars(self)), self
        )
        inner = inner.steps[-1][1] if hasattr(inner, "steps") and hasattr(inner, "fit") else inner
        return str(getattr(inner, "__name__", type(inner).__name__))

    def prepare(self, vocabulary: Vocabulary) -> Vocabulary:
        """Check that the vocabulary suits this model, and return it as the model will see it."""
        return vocabulary

    def fingerprint(self) -> str | None:
        """Text that changes whenever the model does, if that can be told. It keys the cache."""
        return None

    def settings(self) -> tuple[Any, ...]:
        """What its answers depend on besides the model."""
        return type(self).__name__, self.labels

    def answers(self, batch: Any, *, labelled: bool) -> list[Answer]:
        return self.read(checked(self(batch), len(batch)), labelled=labelled)

    def read(self, outputs: Any, *, labelled: bool) -> list[Answer]:
        return _labelled(outputs, self.labels) if labelled else [Answer(output) for output in outputs]

    def suspects(self, vocabulary: Vocabulary, answer: Answer) -> IndexArray:
        """Variables likely to change this answer alone. A hint: the model is asked about each."""
        return np.empty(0, np.intp)

    def leads(self, vocabulary: Vocabulary, answer: Answer, via: Any) -> Iterator[BoolArray]:
        """Inputs likely to get another answer than the instance's. A hint, like `suspects`."""
        return iter(())


class Function(Oracle):
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __call__(self, batch: Any) -> Any:
        return self.function(batch)


def checked(outputs: Any, count: int) -> Any:
    """The outputs as a list or an array of our own, one for each input and free of NaN."""
    if hasattr(outputs, "detach"):
        outputs = outputs.detach().cpu()
        outputs = (outputs.double() if outputs.is_floating_point() else outputs).numpy()
    if isinstance(outputs, list):  # a model may fill the same rows again for its next batch
        outputs = [copy.copy(one) if isinstance(one, np.ndarray | list | dict) else one for one in outputs]
    else:
        outputs = np.array(outputs, dtype=None if hasattr(outputs, "__array__") else object)
    shape = outputs.shape if isinstance(outputs, np.ndarray) else (len(outputs),)
    if shape[:1] != (count,):
        raise ValueError(
            f"the model returned shape {shape} for a batch of {count}; "
            f"it must return labels ({count},) or scores ({count}, k)"
        )
    _refuse_nan(outputs)
    return outputs


def plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label


def _close(first: Any, second: Any) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(_close(first[key], second[key]) for key in first)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(_close, first, second))
    if getattr(first, "shape", ()) != getattr(second, "shape", ()):
        return False
    if all(_is_real(value) for value in (first, second)):
        size = np.abs(first).max(initial=0, where=np.isfinite(first))
        return bool(np.allclose(first, second, rtol=0, atol=_ROUNDING * size))
    return bool(np.all(first == second))


def _is_real(value: Any) -> bool:
    return isinstance(value, float) or (
        isinstance(value, np.ndarray | np.generic) and value.dtype.kind == "f"
    )


def _refuse_nan(outputs: Any) -> None:
    if _has_nan(outputs):
        raise ValueError("the model returned NaN")


def _has_nan(value: Any) -> bool:
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.dtype.kind == "f" and bool(np.isnan(value).any())
    if isinstance(value, list | tuple | np.ndarray):
        return any(map(_has_nan, value))
    return isinstance(value, float | np.floating) and bool(np.isnan(value))


def _labelled(outputs: Any, names: Sequence[Any] | None) -> list[Answer]:
    advice = "to explain a property of such an output, pass a predicate, such as target=above(0.5)"
    if isinstance(outputs, np.ndarray) and outputs.ndim == 1 and outputs.dtype.kind in "biuU":
        return [Answer(label, label) for label in outputs.tolist()]
    if any(isinstance(output, dict) for output in outputs):
        raise ValueError(
            "the model returned a dictionary for each input; have it return the label alone, or pass a predicate"
        )
    if not any(isinstance(output, list | tuple | np.ndarray) for output in outputs):
        labels = [plain(output) for output in outputs]
        if any(isinstance(label, float) and not label.is_integer() for label in labels):
            raise ValueError(
                f"the model returned one fractional number for each input, not a label; {advice}"
            )
        return [Answer(label, label) for label in labels]
    try:
        scores = np.asarray(outputs, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"the model returned neither labels (m,) nor scores (m, k); {advice}") from None
    if scores is not outputs:
        _refuse_nan(scores)  # JSON's null, for one, has only now become NaN
    if scores.ndim != 2 or scores.shape[1] < 2:
        raise ValueError(
            f"the model returned shape {scores.shape}, not labels (m,) or scores (m, k) with k > 1; {advice}"
        )
    if names is not None and len(names) != scores.shape[1]:
        raise ValueError(f"the model returned {scores.shape[1]} scores, but {len(names)} labels were given")
    names = range(scores.shape[1]) if names is None else names
    return [Answer(row, names[best], row) for row, best in zip(scores, scores.argmax(axis=1), strict=True)]
