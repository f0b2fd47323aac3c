"""The model as a Boolean function of the vocabulary's bits."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from activexai.logic.formula import BoolArray, Floats
from activexai.oracles.base import Answer
from activexai.oracles.budget import Budget
from activexai.oracles.caller import Caller
from activexai.oracles.knowledge import Knowledge
from activexai.oracles.targets import Target
from activexai.vocab import Distribution
from activexai.vocab.distribution import Point


@dataclass(frozen=True)
class Probe:
    """True on the inputs where the target has the value `wanted`."""

    caller: Caller
    target: Target
    wanted: bool = True
    #: Variables that must stay as in the instance.
    locked: tuple[int, ...] = ()
    knowledge: Knowledge = field(default_factory=Knowledge)

    def __call__(self, bits: BoolArray) -> BoolArray:
        return self._outcomes(self.caller.ask(bits))

    def __invert__(self) -> Probe:
        return replace(self, wanted=not self.wanted)

    @cached_property
    def distribution(self) -> Distribution:
        distribution = self.caller.vocabulary.distribution
        if not (still := self.locked + self.knowledge.irrelevant):
            return distribution
        return distribution.keeping(np.isin(np.arange(len(distribution.free)), still))

    @property
    def budget(self) -> Budget:
        return self.caller.budget

    @property
    def claim(self) -> str:
        return self.target.describe(self.wanted)

    def answer(self, row: BoolArray) -> Answer:
        return self.caller.ask(row[None])[0]

    def holds(self, row: BoolArray) -> bool:
        return self.accepts(self.answer(row))

    def margin(self, row: Point) -> float | None:
        margin = self.target.margin(self.answer(row))
        return margin if margin is None or self.wanted else -margin

    def surprises(self, rows: Point, expected: bool = True) -> BoolArray:
        """Which fresh draws do not have the expected outcome."""
        answers = self.caller.ask_expecting(rows, lambda answer: self.accepts(answer) == expected)
        return self._outcomes(answers) != expected

    def doubt(self, *rows: Point) -> None:
        """A conclusion rests on these answers, which may be a randomised model's strays."""
        self.caller.doubt(np.array(rows))

    def accepts(self, answer: Answer) -> bool:
        return self.target.holds(answer) == self.wanted

    def accepts_label(self, label: Any, *, of_target: bool = False) -> bool:
        """For a white box, which gives a bare label: the model's, or with `of_target`, whether the target holds."""
        return bool(label == self.wanted) if of_target else self.accepts(Answer(label, label))

    def outcomes(self) -> BoolArray:
        """The outcome of every call so far, oldest first."""
        return self._outcomes(self.caller.remembered())

    def margins(self) -> Floats | None:
        """How firmly each call so far had the outcome, or `None` for a model without scores."""
        answers = self.caller.remembered()
        if not answers or self.target.margin(answers[0]) is None:
            return None
        margins = np.nan_to_num(
            [self.target.margin(answer) or 0.0 for answer in answers], posinf=1e6, neginf=-1e6
        )
        return margins if self.wanted else -margins

    def _outcomes(self, answers: list[Answer]) -> BoolArray:
        return np.fromiter(map(self.accepts, answers), bool, len(answers))
