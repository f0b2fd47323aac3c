"""The interface that why and why not are written against."""

from abc import ABC, abstractmethod

from activexai.evidence import Evidence
from activexai.logic.formula import BoolArray


class Checker(ABC):
    """Answers "with these variables kept as in the instance, does the outcome hold?"

    It fails with an input, confirmed on the model; holds with `None`; or raises `Stopped` for unknown.
    """

    #: Whether "holds" covers every input.
    exact: bool

    @abstractmethod
    def check(self, kept: BoolArray) -> BoolArray | None: ...

    @abstractmethod
    def evidence(self) -> Evidence:
        """The evidence for the last check, which held."""

    @abstractmethod
    def unfinished(self, kept: BoolArray, reason: str, *, may_call: bool) -> Evidence:
        """The evidence for an answer that was cut short. `may_call` allows measuring its error."""

    def screen(self, kept: BoolArray) -> BoolArray | None:
        """A cheaper check, whose "holds" is only a promising sign."""
        return self.check(kept)
