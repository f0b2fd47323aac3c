"""How far an answer can be trusted."""

from dataclasses import dataclass
from typing import Literal

from activexai.logic.words import capital, counted

NOTHING_CHANGED = "nothing tried changed the outcome"
INTERRUPTED = "interrupted"
CONFIRMED = "this one input, confirmed by calling the model"


@dataclass(frozen=True)
class Evidence:
    """`kind` is never stronger than was earned, and `scope` is what the claim ranges over.

    Tested: with probability `confidence`, the error is at most `error`.
    Partial: `error` is the rate measured on `samples` inputs, or `None`, and `reason` says what ended it.
    `agreement` is set when a proof is about an encoding: the inputs on which it matched the model.
    `assumption` is what the user stated, and `noise` is how often a randomised model strayed from its majority.
    """

    kind: Literal["proved", "tested", "partial"]
    scope: str
    error: float | None = None
    confidence: float | None = None
    samples: int = 0
    reason: str | None = None
    agreement: int | None = None
    assumption: str | None = None
    noise: float | None = None

    def __str__(self) -> str:
        given = f", given that {self.assumption}" if self.assumption else ""
        return f"{self._claim()}{given}. Scope: {self.scope}."

    @property
    def details(self) -> str:
        """The same, without its first word."""
        return capital(str(self).removeprefix(self.kind).lstrip(".:, "))

    def _claim(self) -> str:
        if self.kind == "proved" and self.agreement is not None:
            matched = f"which agreed with the model on all {counted(self.agreement, 'input')} compared"
            return f"proved for the encoding, {matched}"
        if self.kind == "proved":
            return "proved"
        if self.kind == "tested" and self.samples:
            claim = (
                f"error at most {percent(self.error or 0)} with {percent(self.confidence or 0)} confidence"
            )
            return f"tested: {claim}, from {counted(self.samples, 'fresh draw')}"
        if self.kind == "tested":
            return f"tested: {self.reason}"
        measured = (
            "" if self.error is None else f"; error {self.error:.1%} on {counted(self.samples, 'input')}"
        )
        return f"partial: {self.reason}{measured}"


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"
