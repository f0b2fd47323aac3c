"""The interface that why and why not are written against."""

from abc import ABC, abstractmethod

from activexai.evidence import Evidence
from activexai.logic.formula import BoolArray, IndexArray
from activexai.oracles.budget import Stopped
from activexai.vocab.box import Box
from activexai.vocab.distribution import Point

NOT_MINIMAL = "it holds, but is not known to be minimal"


class Unknown(Stopped):
    """A checker could not settle one check; it may still settle others."""


class Checker(ABC):
    """Answers "with these variables kept as in the instance, does the outcome hold?"

    It fails with an input, holds with `None`, or raises `Unknown`.
    """

    #: Whether "holds" covers every input.
    exact: bool
    #: For tables and ranges: where the kept variables may move, if they are not to stay as they are.
    ranges: Box | None = None

    @abstractmethod
    def check(self, kept: BoolArray) -> Point | None: ...

    @abstractmethod
    def evidence(self) -> Evidence:
        """The evidence for the last check that held. By now the model has confirmed every input given out."""

    @abstractmethod
    def unfinished(self, kept: BoolArray, reason: str, *, may_call: bool) -> Evidence:
        """The evidence for an answer that was cut short. `may_call` allows measuring its error."""

    def find(self, point: Point, kept: BoolArray, outcome: bool) -> Point | None:
        """From an exact checker: an input with this outcome, whose kept variables are as in the point."""
        raise Unknown("this prover cannot search every input")

    def judge(self, kept: BoolArray) -> tuple[Point | None, Evidence]:
        """Like `check`, but a failure has evidence too, since it is another's claim that fails."""
        row = self.check(kept)
        return row, self.evidence()

    def renew(self) -> None:
        """Start afresh with the work allowed for one answer."""
        return

    def screen(self, kept: BoolArray) -> Point | None:
        """A cheaper check, whose "holds" is only a promising sign."""
        return self.check(kept)

    def order(self) -> IndexArray:
        """From an exact checker: the variables that the model can depend on, least important first."""
        raise NotImplementedError

    def changing_at_most(self, count: int, *, insist: bool) -> Point | None:
        """From a checker that can count: a counterexample with so few changes, given that there is none with fewer."""
        raise Unknown("this checker cannot count changes")

    def widened(self, kept: BoolArray) -> Box | None:
        """From a checker of ranges: a larger box that still holds, with the same variables constrained."""
        return None
