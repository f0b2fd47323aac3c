"""The answers that an explainer gives."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from activexai.evidence import Evidence
from activexai.logic.formula import Formula
from activexai.logic.words import counted
from activexai.report.scenes import Scene
from activexai.vocab.conditions import Condition

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    #: The answer in words.
    sentence: str
    notes: tuple[str, ...] = ()
    evidence: Evidence
    #: The indices of the variables in the answer, ascending, and their names.
    variables: tuple[int, ...]
    features: tuple[str, ...]
    #: New evaluations of the model since the explainer's previous result.
    calls: int
    seconds: float
    scene: Scene = field(repr=False)

    def __str__(self) -> str:
        cost = f"{counted(self.calls, 'call')} in {self.seconds:.2f} s."
        return "\n  ".join([self.sentence, *self.notes, str(self.evidence), cost])

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the answer on the given axes, or on a new figure."""
        from activexai.report.pictures import plot

        return plot(self, ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.json` that `load` reads back, an `.html` page, or a `.png`, `.svg` or `.pdf` picture."""
        from activexai.report.files import save

        save([self], path)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Relevant(Result):
    #: For each variable, two inputs that differ in it alone: the target fails on the first, holds on the second.
    pairs: NDArray[Any]
    #: A bound on the chance that redrawing all other variables changes the outcome; `None` if partial.
    missed: float | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Rule(Result):
    formula: Formula
    implies: bool
    #: The share of the target (⇒) or of the rarer outcome (⇔) that the formula accounts for, if known.
    coverage: float | None
    #: For A*: it is proved for every map within this many changed cells, and fails on `counterexample`.
    radius: int | None = None
    counterexample: NDArray[Any] | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Why(Result):
    label: Any
    #: True on the bits of every input that this why applies to.
    formula: Formula
    #: If proved: for each feature, an input that keeps all the others and gets another label.
    witnesses: NDArray[Any] | None
    #: For tiles: whether the label survives hiding the why.
    survives_hiding: bool | None
    #: For tables and ranges: what it says of each feature, widened as far as a proof holds.
    conditions: tuple[Condition, ...] = ()
    #: The scope: every column's range, categories and whether it may be missing.
    within: tuple[Condition, ...] = ()

    def applies(self, rows: Any) -> NDArray[np.bool_]:
        """Which rows meet this why and lie in its scope. For tiles and maps, the rows are bits."""
        if not self.within:
            return self.formula(rows)
        return np.logical_and.reduce([condition(rows) for condition in (*self.conditions, *self.within)])


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class WhyNot(Result):
    label: Any
    #: The changed input, confirmed by calling the model; `None` where no change was found.
    input: NDArray[Any] | None
    #: For a planner: the cells `(x, y)` of the new route.
    route: tuple[tuple[int, int], ...] | None
    #: Whether it is proved that no change of fewer variables would do.
    smallest: bool = False


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Validation(Result):
    formula: Formula
    holds: bool | None
    counterexample: NDArray[Any] | None
    implies: bool = False
    #: For A*: it is proved for every map within this many changed cells.
    radius: int | None = None
