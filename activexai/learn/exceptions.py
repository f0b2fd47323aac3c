"""Formulas for examples near one input: causes of the other outcome, each with its exceptions.

There, causes seldom coincide. The examples then cannot tell "or" from "xor", nor show that one cause's
exception leaves another alone, so a smaller formula of another shape would be no likelier.
"""

from collections.abc import Iterator

import numpy as np

from activexai.learn.cover import factored
from activexai.learn.sample import Sample
from activexai.learn.terms import Term
from activexai.logic.formula import BoolArray, Formula


def fit_causes(sample: Sample, centre: BoolArray, usual: bool) -> Formula:
    """A formula that matches a consistent sample. `usual` is the label at `centre`."""
    causes = factored(list(_terms(sample, centre, usual, exceptions=True)), sample)
    return ~causes if usual else causes


def main_causes(sample: Sample, centre: BoolArray, usual: bool, max_size: int) -> Formula:
    """As many of the smallest causes as fit in `max_size` literals, without their exceptions."""
    chosen: list[Term] = []
    for term in _terms(sample, centre, usual, exceptions=False):
        if chosen and len(term) > len(chosen[0]):
            break
        if (
            sum(map(len, chosen)) + len(term) <= max_size
            or factored([*chosen, term], sample).size <= max_size
        ):
            chosen.append(term)
    causes = factored(chosen, sample)
    return ~causes if usual else causes


def _terms(sample: Sample, centre: BoolArray, usual: bool, *, exceptions: bool) -> Iterator[Term]:
    flips, width = sample.rows != centre, len(centre)
    others, unexplained = flips[sample.labels == usual], flips[sample.labels != usual]
    while len(unexplained):
        cause = unexplained[unexplained.sum(axis=1).argmin()]
        cancelled, unflipped = others[others[:, cause].all(axis=1)] & ~cause, np.zeros(width, bool)
        while exceptions and len(cancelled):
            # A lone extra flip must be an exception; otherwise take the one that explains most.
            counts = cancelled.sum(axis=1)
            unflipped |= (
                cancelled[counts == 1].any(axis=0)
                if (counts == 1).any()
                else np.arange(width) == cancelled.sum(axis=0).argmax()
            )
            cancelled = cancelled[~cancelled[:, unflipped].any(axis=1)]
        columns = np.flatnonzero(cause | unflipped)
        yield Term((columns + width * ~(centre ^ cause)[columns]).tolist())
        unexplained = unexplained[~unexplained[:, cause].all(axis=1) | unexplained[:, unflipped].any(axis=1)]
