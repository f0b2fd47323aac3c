"""A formula on trial: the inputs where it is true, and those where it is false."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from activexai.learn.trial import Side
from activexai.logic.formula import BoolArray, Formula
from activexai.vocab.distribution import Distribution, Region

# With this many draws for each expected case of the rarer outcome, one miss means it is 90% accounted for.
DRAWS_PER_RARE_CASE = 9


@dataclass
class _Remainder(Side):
    """What is drawn of a side, of which the share `known` is counted as wrong."""

    known: float = 0

    @property
    def rate(self) -> float:
        return self.known + (1 - self.known) * super().rate


class TwoSides:
    """`fuller` is a formula that `formula` was shortened from.

    Where those two disagree, `formula` is counted as wrong without a call, since that chance is known
    exactly. Only the rest is drawn, and held to what remains of `error`.
    """

    def __init__(
        self,
        formula: Formula,
        surprises: Callable[[BoolArray, bool], BoolArray],
        distribution: Distribution,
        rng: np.random.Generator,
        error: float,
        fuller: Formula | None = None,
    ) -> None:
        self.formula = formula
        self._uniform = not (distribution.sparse or distribution.spread)
        self._most_draws = distribution.search_length(error)
        self._by_value: dict[bool, Side] = {}
        self._chance: dict[bool, float] = {}
        for value in (True, False):
            claim = formula if value else ~formula
            region = Region(distribution, claim)
            self._chance[value], known = region.chance, 0.0
            if not region.chance:
                continue
            if fuller is not None and fuller != formula:
                region = Region(distribution, claim & (fuller if value else ~fuller))
                known = max(0.0, 1 - region.chance / self._chance[value])
            self._by_value[value] = _Remainder(
                draw=lambda count, region=region: region.draw(rng, count),  # type: ignore[misc]
                wrong=lambda rows, value=value: surprises(rows, value),  # type: ignore[misc]
                limit=(error - known) / (1 - known),
                known=known,
            )
        self.rare = self._chance[True] <= self._chance[False]

    @property
    def sides(self) -> list[Side]:
        """The rarer side first."""
        return [self._by_value[value] for value in (self.rare, not self.rare) if value in self._by_value]

    @property
    def failures(self) -> list[BoolArray]:
        return [row for side in self.sides for row in side.failures]

    def only(self, value: bool) -> list[Side]:
        return [self._by_value[value]] if value in self._by_value else []

    def hunting(self) -> list[Side]:
        """Both sides, with enough draws on the commoner one to show up causes that the formula lacks."""
        for side in self.only(not self.rare):
            side.at_least = self.hunting_draws(self.rare)
        return self.sides

    def hunting_draws(self, value: bool) -> int:
        """How many draws to spend looking for causes of `value`: none, if they would show next to nothing."""
        needed = self._draws_to_cover(value)
        return (
            math.ceil(min(needed, self._most_draws)) if self._uniform or needed <= 3 * self._most_draws else 0
        )

    def coverage(self, value: bool) -> float | None:
        """The share of that outcome which the formula accounts for, or `None` on too few draws to say."""
        if any(
            side.draws < self._draws_to_cover(value) / 3 or not side.draws for side in self.only(not value)
        ):
            return None
        found = self._chance[value] * (1 - self._error(value))
        missed = self._chance[not value] * self._error(not value)
        return found / (found + missed) if found + missed else None

    def _draws_to_cover(self, value: bool) -> float:
        odds = self._chance[not value] / self._chance[value] if self._chance[value] else math.inf
        return DRAWS_PER_RARE_CASE * odds

    def _error(self, value: bool) -> float:
        return sum(side.rate for side in self.only(value))
