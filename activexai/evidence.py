"""How far an answer can be trusted."""

from dataclasses import dataclass
from typing import Literal

from activexai.logic.words import counted

NOTHING_CHANGED = "nothing tried changed the outcome"
INTERRUPTED = "interrupted"
CONFIRMED = "this one input, confirmed by calling the model"


@dataclass(frozen=True)
class Evidence:
    """`kind` is never stronger than was earned, and `scope` is what the claim ranges over.

    Tested: with probability `confidence`, the error is at most `error`.
    Partial: `error` is the rate measured on `samples` inputs, or `None`, and `reason` says what ended it.
    `agreement` is set when a proof is about an encoding: the inputs on which it matched the model.
    """

    kind: Literal["proved", "tested", "partial"]
    scope: str
    error: float | None = None
    confidence: float | None = None
    samples: int = 0
    reason: str | None = None
    agreement: int | None = None

    def __str__(self) -> str:
        if self.kind == "proved" and self.agreement is not None:
            matched = f"which agreed with the model on all {counted(self.agreement, 'input')} compared"
            return f"proved for the encoding, {matched}. Scope: {self.scope}."
        if self.kind == "proved":
            return f"proved. Scope: {self.scope}."
        if self.kind == "tested" and self.samples:
            claim = (
                f"error at most {percent(self.error or 0)} with {percent(self.confidence or 0)} confidence"
            )
            return f"tested: {claim}, from {counted(self.samples, 'fresh draw')}. Scope: {self.scope}."
        if self.kind == "tested":
            return f"tested: {self.reason}. Scope: {self.scope}."
        measured = (
            "" if self.error is None else f"; error {self.error:.1%} on {counted(self.samples, 'input')}"
        )
        return f"partial: {self.reason}{measured}. Scope: {self.scope}."


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"
