"""A ⇒ rule that is proved by construction: an "or" of prime implicants."""

import numpy as np

from activexai.learn.cover import factored
from activexai.learn.prover import Prover
from activexai.learn.relevance import Relevance
from activexai.learn.sample import Sample
from activexai.learn.shrink import thin
from activexai.learn.terms import Term
from activexai.logic.formula import BoolArray, Formula, IndexArray, Literal, all_of

_IMPLICANTS = 24


def proved_implication(relevance: Relevance, prover: Prover, max_size: int) -> Formula | None:
    """Shrink true examples to implicants, and keep those that cover most for their size. `None` if none fits."""
    variables = prover.order().tolist()
    sample = Sample.over(variables, *relevance.examples(variables))
    weights = np.where(relevance.drawn(), 1, 0.01) * sample.labels
    covers: dict[Term, BoolArray] = {}
    unexplained = weights.copy()
    while len(covers) < _IMPLICANTS and unexplained.any():
        relevance.probe.budget.check_reserve()
        row = sample.rows[unexplained.argmax()]
        # Values that true examples seldom share go first.
        columns = _prime(
            prover,
            variables,
            row,
            np.argsort(weights @ (sample.rows == row) / (sample.rows == row).sum(axis=0)),
        )
        covered = (sample.rows == row)[:, columns].all(axis=1)
        covers[Term((columns + len(variables) * ~row[columns]).tolist())], unexplained[covered] = covered, 0
    chosen: list[Term] = []
    while fitting := [
        t for t in covers if weights[covers[t]].any() and factored([*chosen, t], sample).size <= max_size
    ]:
        chosen.append(max(fitting, key=lambda term: weights[covers[term]].sum() / (1 + len(term))))
        weights[covers[chosen[-1]]] = 0
    return factored(chosen, sample) if chosen else None


def _prime(prover: Prover, variables: list[int], row: BoolArray, order: IndexArray) -> IndexArray:
    def enough(columns: IndexArray) -> bool:
        term = all_of(Literal(variables[column], bool(row[column])) for column in columns)
        return prover.counterexample(term, implies=True) is None

    return thin(order, enough)
