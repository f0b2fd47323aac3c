"""Variables and their values, in a vocabulary's words."""

from collections.abc import Iterable, Sequence

import numpy as np

from activexai.logic.formula import BoolArray, Formula, IndexArray, Literal, all_of
from activexai.logic.words import counted, listing
from activexai.vocab import Vocabulary
from activexai.vocab.box import Box
from activexai.vocab.conditions import Condition
from activexai.vocab.distribution import Point

_PARTS_LISTED = 32


class Phrases:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._centre = vocabulary, vocabulary.distribution.centre
        self._own = vocabulary.described(self._centre)
        self._binary = self._own.dtype == bool

    def values(self, point: Point, variables: list[int], box: Box | None = None) -> str:
        """That the variables are in the box, or else as in the point."""
        return listed(self.conditions(point, variables, box)) or self.phrase(
            self._vocabulary.described(point), variables
        )

    def conditions(self, point: Point, variables: list[int], box: Box | None = None) -> tuple[Condition, ...]:
        """What is said of variables that are not bits: that they are in the box, or else as in the point."""
        if self._binary:
            return ()
        box = box or self._vocabulary.whole.pinned(point, np.ones(len(point), bool))
        return tuple(self._vocabulary.condition(variable, box) for variable in variables)

    def phrase(self, bits: BoolArray, variables: list[int], blocks: list[IndexArray] | None = None) -> str:
        """That the variables are as in `bits`: by their blocks if they have any, and only counted if they are many."""
        vocabulary = self._vocabulary
        if vocabulary.distribution.spread and len(blocks or variables) > _PARTS_LISTED:
            state = (
                self.hidden if not bits[variables[0]] else (vocabulary.wording(0).states or ("", "kept"))[1]
            )
            return f"{len(variables):,} of the {counted(len(vocabulary), vocabulary.noun)} are {state}"
        if blocks is None:
            return str(self.as_in(bits, variables))
        return str(
            all_of(Literal(int(b[0]), bool(bits[variables[0]]), vocabulary.block_wording(b)) for b in blocks)
        )

    @property
    def hidden(self) -> str:
        return (self._vocabulary.wording(0).states or ("hidden",))[0]

    def names(self, variables: Iterable[int]) -> list[str]:
        return [self._vocabulary.wording(variable).name for variable in variables]

    def as_in(self, row: BoolArray, variables: list[int]) -> Formula:
        return all_of(
            Literal(variable, bool(row[variable]), self._vocabulary.wording(variable))
            for variable in variables
        )


def listed(parts: Sequence[object]) -> str:
    """A long list is cut short."""
    shown = parts if len(parts) <= _PARTS_LISTED else parts[: _PARTS_LISTED // 2]
    return listing([*map(str, shown), *[f"{len(parts) - len(shown):,} more"] * (len(shown) < len(parts))])


def because(outcome: str, reason: object, *, proved: bool) -> str:
    """A why's sentence. `reason` is `None` where it has no variables."""
    if reason is not None:
        return f"{outcome} because {reason}"
    return f"{outcome}, for every input" if proved else f"{outcome}, and no reason was found"
