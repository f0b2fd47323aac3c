"""Compiling the model, or a rule, to decision diagrams."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from oxidd.util import DDMemoryError

from activexai.compiled import Compiled
from activexai.evidence import Evidence
from activexai.inquiry import Inquiry
from activexai.logic.formula import Formula, IndexArray
from activexai.logic.words import counted
from activexai.oracles.budget import Stopped
from activexai.oracles.probe import Probe
from activexai.oracles.targets import Label, quoted
from activexai.vocab.cells import Cells
from activexai.vocab.conditions import Condition, as_bits
from activexai.vocab.distribution import Point
from activexai.whitebox.diagrams import Diagrams, Labelling
from activexai.whitebox.trees.leaves import Leaves

#: The most inputs that are all put to a model: if it was read, and if not.
_LISTED, _BATCH = {True: 2**20, False: 2**12}, 2**15


def model(inquiry: Inquiry) -> Compiled:
    probe, form, cells = inquiry.aim.probe, inquiry.white_box.form, inquiry.white_box.cells()
    if probe.caller.noise.noticed or inquiry.vocabulary.constraints:
        raise ValueError("a randomised model, or a table with constraints, cannot be compiled")

    def labels(points: Point) -> list[Any]:
        if (
            close := inquiry.white_box.near_ties(probe, points, answers := probe.caller.ask_aside(points))
        ).any():
            raise ValueError(
                f"the model cannot be compiled: {counted(close.sum(), 'input')} or more are within rounding of a tie"
            )
        return [_label(probe, answer) for answer in answers]

    def confirm(points: Point) -> list[Any]:
        return inquiry.ask("confirm", lambda _: labels(points))

    with _building("the model"):
        if isinstance(form, Leaves) and isinstance(probe.target, Label):
            diagrams = Diagrams(cells, _most_used_first(form))
            labelling = diagrams.of_trees(form, lambda point: labels(point[None])[0], probe.budget.check_time)
        else:
            varying = probe.caller.vocabulary.distribution.free & (np.diff(cells.starts) > 1)
            limit = _LISTED[inquiry.white_box.complete]
            if math.prod(np.diff(cells.starts)[varying].tolist()) > limit:
                raise ValueError(
                    f"only trees, or a model with at most {limit:,} inputs, can be compiled; a rule always can"
                )
            diagrams = Diagrams(cells, np.flatnonzero(varying).tolist())
            labelling = _listed(diagrams, labels, probe.budget.check_time)
    evidence = Evidence("proved", inquiry.vocabulary.scope(drawn=False), 0.0)
    clause = (
        (lambda label: f"the label is {quoted(label)}")
        if isinstance(probe.target, Label)
        else probe.target.describe
    )
    known = probe.caller.oracle.labels if isinstance(probe.target, Label) else (False, True)
    labelling = dict.fromkeys(known or (), diagrams.manager.false()) | labelling
    return Compiled(diagrams, labelling, evidence, clause, confirm)


def rule(inquiry: Inquiry, formula: Formula, conditions: Sequence[Condition]) -> Compiled:
    vocabulary = inquiry.vocabulary
    if not (conditions or vocabulary.distribution.binary):
        raise ValueError("over a table, compile takes a Rule, whose conditions say what its variables mean")
    owners = [vocabulary.indices([condition.name])[0] for condition in conditions]
    cells = Cells.cut_at(vocabulary, zip(owners, conditions, strict=True))

    def values(points: Point) -> list[Any]:
        rows = vocabulary.inputs(points)
        return list(formula(as_bits(conditions, rows) if conditions else points).tolist())

    def true_in(index: int) -> list[int]:
        if not conditions:
            return [int(cells.starts[index]) + 1]
        own = np.arange(len(cells.low))[cells.of(owners[index])]
        return list(
            own[
                conditions[index](vocabulary.inputs(np.array([cells.example(cell) for cell in own[:, None]])))
            ]
        )

    values(vocabulary.distribution.centre[None])  # refuses variables outside the vocabulary
    # Left-to-right order keeps the variables of one gate together.
    order = (owners[literal.index] if conditions else literal.index for literal in formula.literals())
    diagrams = Diagrams(cells, list(dict.fromkeys(order)))
    with _building("the rule"):
        true = inquiry.budget.within_time(
            lambda: diagrams.of_formula(formula, true_in), "building its diagram"
        )
    evidence = Evidence(
        "proved", f"the rule itself, not the model, over {vocabulary.scope(drawn=False)}", 0.0
    )
    return Compiled(
        diagrams,
        {True: true, False: ~true},
        evidence,
        lambda value: f"the rule is {str(value).lower()}",
        values,
    )


@contextmanager
def _building(what: str) -> Iterator[None]:
    try:
        yield
    except (DDMemoryError, MemoryError, RecursionError):
        raise ValueError(f"{what} is too large to compile; ask why() for each instance instead") from None
    except Stopped as stop:
        raise TimeoutError(f"{what} was not compiled: {stop}") from None


def _label(probe: Probe, answer: Any) -> Any:
    return answer.label if isinstance(probe.target, Label) else probe.target.holds(answer)


def _most_used_first(leaves: Leaves) -> list[int]:
    groups = leaves.groups[leaves.groups > 0]
    uses = np.bincount(leaves.group_variable[groups])
    return list(np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)].tolist())


def _listed(diagrams: Diagrams, labels: Any, checkpoint: Callable[[], None]) -> Labelling:
    cells, variables = diagrams.cells, diagrams.variables
    shape, places = np.diff(cells.starts)[variables].tolist(), dict[Any, int]()
    size = math.prod(shape)
    codes: IndexArray = np.empty(size, np.intp)
    for first in range(0, size, _BATCH):
        numbers = np.arange(first, min(first + _BATCH, size))
        points = np.repeat(cells.vocabulary.distribution.centre[None], len(numbers), axis=0)
        for variable, own in zip(variables, np.unravel_index(numbers, shape) if shape else (), strict=True):
            points[:, variable] = cells.low[cells.starts[variable] + own]
        codes[numbers] = [places.setdefault(label, len(places)) for label in labels(points)]
    return diagrams.of_table(list(places), codes, checkpoint)
