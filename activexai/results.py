"""The answers that an explainer gives."""

from __future__ import annotations

import html
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from activexai.evidence import Evidence
from activexai.logic.formula import TRUE, Formula
from activexai.logic.words import counted
from activexai.vocab.conditions import Condition, as_bits
from activexai.vocab.scenes import Exhibit, Scene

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
    #: Inputs that show the variables to matter; for an audit, its counterexample.
    exhibits: tuple[Exhibit, ...] = ()
    #: The model, options, questions and versions that it takes to repeat it.
    settings: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        cost = f"{counted(self.calls, 'call')} in {self.seconds:.2f} s."
        return "\n  ".join([self.sentence, *self.notes, str(self.evidence), cost])

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"

    def _repr_html_(self) -> str:
        from activexai.report.page import page

        style = "width: 100%; height: 40rem; border: 0"
        return f'<iframe title="activexai" style="{style}" srcdoc="{html.escape(page([self]))}"></iframe>'

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the answer on the given axes, or on a new figure."""
        from activexai.report.pictures import plot

        return plot(self, ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.json` that `load` reads back, an `.html` page, a `.png`, `.svg`, `.pdf` or `.mp4`."""
        from activexai.report.files import save

        save([self], path)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Relevant(Result):
    #: For each variable, two inputs that differ in it alone: the target fails on the first, holds on the second.
    pairs: Any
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
    counterexample: Any = None
    #: For a table: the formula's variable `i` is true where `conditions[i]` is met.
    conditions: tuple[Condition, ...] = ()
    #: Two inputs, target false then true, that agree on every variable, so that no formula can be exact.
    conflict: Any = None
    #: The target in words, false and then true, and the formula's variables that are true on the instance.
    clauses: tuple[str, ...] = ()
    true_on_instance: tuple[int, ...] = ()

    def applies(self, rows: Any) -> NDArray[np.bool_]:
        """The formula's value on each row of a table. For other vocabularies, the rows are bits."""
        if not self.formula.size:
            return np.full(len(rows), self.formula == TRUE)
        return self.formula(as_bits(self.conditions, rows) if self.conditions else rows)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Why(Result):
    label: Any
    #: True on the bits of every input that this why applies to.
    formula: Formula
    #: If proved: for each feature, an input that keeps all the others and gets another label.
    witnesses: Any
    #: For tiles: whether the label survives hiding the why.
    survives_hiding: bool | None
    #: For tables and ranges: what it says of each feature, widened as far as its evidence holds.
    conditions: tuple[Condition, ...] = ()
    #: The scope: every column's range, categories and whether it may be missing.
    within: tuple[Condition, ...] = ()
    #: The share of the real rows that meet it, and the share of those that get the label.
    coverage: float | None = None
    precision: float | None = None
    #: For a video: whether it passed a spot check under another fill.
    second_fill: bool | None = None
    #: With masks: whether the background alone keeps the label, and whether even a blank does.
    background_alone: bool | None = None
    blank_alone: bool | None = None
    #: An input with another label, and then the instance, that agree on every variable.
    conflict: Any = None

    def applies(self, rows: Any) -> NDArray[np.bool_]:
        """Which rows meet this why and lie in its scope. For tiles and maps, the rows are bits."""
        if not self.within:
            return self.formula(rows)
        return np.logical_and.reduce([condition(rows) for condition in (*self.conditions, *self.within)])


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class WhyNot(Result):
    label: Any
    #: The changed input, confirmed by calling the model; `None` where no change was found.
    input: Any
    #: For a planner: the cells `(x, y)`, or the nodes, of the new route.
    route: tuple[Any, ...] | None
    #: Whether it is proved that no change of fewer variables would do.
    smallest: bool = False
    original_label: Any = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Validation(Result):
    formula: Formula
    holds: bool | None
    counterexample: Any
    implies: bool = False
    #: For A*: it is proved for every map within this many changed cells.
    radius: int | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Audit(Result):
    """`variables`, `features` and `conditions` are the claim's, as it was read."""

    #: "incorrect", "redundant" or "minimal"; `None` where that was not settled.
    verdict: str | None
    label: Any
    conditions: tuple[Condition, ...]
    #: An input that meets the claim and gets another answer, confirmed by calling the model.
    counterexample: Any
    #: A why close to the claim, with the features that it drops and adds.
    repaired: Why | None
    spare: tuple[str, ...]
    added: tuple[str, ...]
    #: The share of draws that meet the claim and keep the answer, and the figure that its maker gave.
    precision: float | None
    claimed_precision: float | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Count(Result):
    #: The share of the `inputs` that meet the claim and keep the answer. It lies from `low` to `high`.
    precision: float | None
    low: float
    high: float
    inputs: int
    method: str
    claimed_precision: float | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Roles(Result):
    """The features that are in every why, in some but not all, and in none."""

    every: tuple[str, ...]
    some: tuple[str, ...]
    none: tuple[str, ...]
    unsettled: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Dependence(Result):
    """Whether a why can do without the `features`. If so there is that `why`, and if not a change of those alone."""

    avoidable: bool | None
    why: Why | None
    why_not: WhyNot | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ClassTerms(Result):
    """Minimal terms, shortest first. An explanation is enough for the class; a counterexample rules it out."""

    explanations: tuple[Formula, ...]
    counterexamples: tuple[Formula, ...]
    #: For a table: a formula's variable `i` is true where `conditions[i]` is met.
    conditions: tuple[Condition, ...]
    #: If the instance is in the class: the smallest change that takes it out.
    adversarial: WhyNot | None


@dataclass(frozen=True)
class BackgroundRate:
    """Of one class's instances that were predicted `right` (or wrong, or `None` without true labels), on how
    many the background alone kept the predicted label. The exact interval for that share is `low` to `high`."""

    label: Any
    right: bool | None
    kept: int
    count: int
    low: float
    high: float
    #: On how many even a blank had that label, so that the background may have had no part in it.
    blank: int

    @property
    def group(self) -> str:
        return str(self.label) + {True: ", predicted right", False: ", predicted wrong", None: ""}[self.right]

    def __str__(self) -> str:
        share = f"{self.kept / self.count:.0%}, from {self.low:.0%} to {self.high:.0%}"
        blank = f"; so does a blank, in {self.blank}" * bool(self.blank)
        return f"{self.group}: {self.kept} of {self.count} ({share}){blank}"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Survey(Result):
    """One question about many instances. `features` are those in any answer, commonest first."""

    #: Each instance's result under its name, and for the others, what went wrong.
    results: dict[Any, Result]
    failures: dict[Any, str]
    #: In how many results each of the `features` is.
    counts: tuple[int, ...]
    backgrounds: tuple[BackgroundRate, ...] = ()
    #: For audits: how many claims got each verdict.
    verdicts: dict[str, int] = field(default_factory=dict)
