"""What the learner needs from something that can check a formula on every input."""

from typing import Protocol

from activexai.evidence import Evidence
from activexai.logic.formula import BoolArray, Formula, IndexArray


class Prover(Protocol):
    def counterexample(self, formula: Formula, *, implies: bool) -> BoolArray | None:
        """An input, confirmed on the model, on which the formula is wrong; `None` proves that there is none."""

    def order(self) -> IndexArray:
        """The variables that the model can depend on."""

    def proof(self) -> Evidence:
        """The evidence for a claim that has no counterexample."""
