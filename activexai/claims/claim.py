"""A claim in a vocabulary's variables."""

from dataclasses import dataclass, field, replace

import numpy as np

from activexai.vocab import Vocabulary
from activexai.vocab.box import MISSING, Box
from activexai.vocab.conditions import Condition


@dataclass(frozen=True)
class Claim:
    """That these variables are enough for the answer. The most important come first."""

    variables: tuple[int, ...]
    #: For those that may move: how far. The others stay as in the instance.
    conditions: dict[int, Condition] = field(default_factory=dict)
    #: Whether it only ranks the variables, and does not say where the reason ends.
    open_ended: bool = False
    #: The precision that its maker gave.
    precision: float | None = None
    #: How far its thresholds may be from those that its maker meant.
    rounding: float = 0

    def first(self, size: int) -> "Claim":
        return replace(self, variables=self.variables[:size], open_ended=False)

    def ranges(self, vocabulary: Vocabulary) -> Box | None:
        """The instance, with each condition's values let in. `None` if there is nothing more to it than that."""
        if not (moving := [variable for variable in self.variables if variable in self.conditions]):
            return None
        whole, centre = vocabulary.whole, vocabulary.distribution.centre
        box = whole.pinned(centre, np.ones(len(centre), bool))
        for variable in moving:
            condition, own = self.conditions[variable], centre[variable]
            if variable in whole.categories:
                points = np.repeat(centre[None], len(whole.categories[variable]), axis=0)
                points[:, variable] = range(len(points))
                box = box.allowing(variable, condition(vocabulary.inputs(points)))
            elif condition.categories is None:
                low = max(whole.low[variable], -np.inf if condition.low is None else condition.low)
                high = min(whole.high[variable], np.inf if condition.high is None else condition.high)
                box = box.between(variable, low, high)
                box = box.or_missing(variable, allowed=condition.missing and bool(whole.missing[variable]))
            elif own != MISSING:
                box = box.between(variable, np.inf, -np.inf)
            if not box.admits(variable, np.array([own]))[0]:
                raise ValueError(f"the claim is about another row: this one does not have {condition}")
        return box

    def narrowest(self, ranges: Box, vocabulary: Vocabulary) -> Box:
        """The least that its maker can have meant by the ranges."""
        for variable in set(self.variables) & set(self.conditions):
            condition, own = self.conditions[variable], vocabulary.distribution.centre[variable]
            if (kind := vocabulary.kind(variable)).kind == "f":
                assert condition.low is not None
                assert condition.high is not None
                low = max(ranges.low[variable], min(own, kind.type(condition.low + self.rounding)))
                ranges = ranges.between(
                    variable,
                    low,
                    min(ranges.high[variable], max(own, kind.type(condition.high - self.rounding))),
                )
        return ranges
