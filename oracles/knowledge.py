"""What the user already knows about the target."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from activexai.logic.words import counted
from activexai.vocab import Vocabulary
from activexai.vocab.distribution import Point
from activexai.vocab.examples import Examples

Monotone = int | str | Mapping[Any, int | str]

_DIRECTIONS = {1: 1, -1: -1, "increasing": 1, "decreasing": -1}


@dataclass(frozen=True, eq=False)
class Knowledge:
    irrelevant: tuple[int, ...] = ()
    #: For each variable, 1 if raising it never turns the target false, -1 if it never turns it true, or else 0.
    directions: NDArray[np.int8] | None = None

    @classmethod
    def of(cls, vocabulary: Vocabulary, irrelevant: Iterable[Any], monotone: Monotone | None) -> "Knowledge":
        ignored = vocabulary.indices(irrelevant)
        if isinstance(vocabulary, Examples) and (ignored or monotone):
            raise ValueError("irrelevant and monotone need variables that can be changed one at a time")
        if not monotone:
            return cls(ignored)
        directions = np.zeros(len(vocabulary), np.int8)
        for variable, given in monotone.items() if isinstance(monotone, Mapping) else [(None, monotone)]:
            if given not in _DIRECTIONS:
                raise ValueError(f"monotone takes 'increasing' (1) or 'decreasing' (-1), not {given!r}")
            directions[slice(None) if variable is None else list(vocabulary.indices([variable]))] = (
                _DIRECTIONS[given]
            )
        directions[list(ignored)] = 0
        whole = vocabulary.whole
        for variable in np.flatnonzero(directions).tolist():
            if variable in whole.categories or whole.missing[variable]:
                name = vocabulary.wording(variable).name
                raise ValueError(f"{name} has categories or missing values, so it cannot be monotone")
        return cls(ignored, directions)

    def pushed(self, point: Point, low: Point, high: Point, *, towards: bool) -> Point:
        """The point with each monotone variable at the end that favours this value of the target."""
        assert self.directions is not None
        ends = np.where((self.directions > 0) == towards, high, low)
        return np.where(self.directions != 0, ends, point).astype(point.dtype)

    def assumption(self, noun: str) -> str | None:
        monotone = 0 if self.directions is None else np.count_nonzero(self.directions)
        parts = [f"ignores {counted(len(self.irrelevant), noun)}"] * bool(self.irrelevant)
        parts += [f"is monotone in {counted(int(monotone), noun)}"] * bool(monotone)
        return f"the target {' and '.join(parts)}, as stated" if parts else None
