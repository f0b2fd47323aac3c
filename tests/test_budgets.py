"""Every question, on every kind of model, stopped by each budget and by each fault of the model."""

from contextlib import suppress
from functools import cache
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from activexai import Explainer, Formula
from activexai.inquiry import was_interrupted
from activexai.oracles import AStar, ShortestPath, budget, dispatch, reaches_goal, visits
from activexai.oracles.cache import digests
from activexai.vocab import Bits, Concepts, Edges, Grid, Table, VideoTiles, Words
from tests.helpers import all_rows, bright_clip, grid_of, shown

x = [Formula.variable(i) for i in range(4)]
PLANTED = x[0] & x[1] | x[2] & x[3]
ROWS, BITS = np.random.default_rng(0).integers(4, size=(60, 4)), all_rows(10)[::3]
FIRST_COLUMN = Explainer(lambda rows: rows[:, 0] > 1, Table(ROWS, 0)).why()


def fitted(estimator, rows, labels):
    return estimator.set_params(random_state=0).fit(rows, labels)


KINDS = {
    "function": lambda: (PLANTED, Bits(12, at=np.ones(12)), {}),
    "few bits": lambda: (PLANTED, Bits(5, at=np.ones(5)), {}),
    "monotone": lambda: (PLANTED, Bits(12, at=np.ones(12)), {"monotone": 1}),
    "voted": lambda: (PLANTED, Bits(5, at=np.ones(5)), {"noisy": True}),
    "table": lambda: (lambda rows: rows[:, 0] > 1, Table(ROWS, 0), {}),
    "video": lambda: (lambda clips: PLANTED(shown(clips)), VideoTiles(bright_clip()), {}),
    "words": lambda: (lambda texts: ["b" in text for text in texts], Words("a b c d e f g h i j"), {}),
    "examples": lambda: (
        lambda numbers: np.asarray(numbers) > 9,
        Concepts.over(np.arange(40), {"even": lambda n: n % 2 == 0, "big": lambda n: n > 9}, at=12),
        {},
    ),
    "graph": lambda: (ShortestPath(0, 3), Edges(nx.cycle_graph(9)), {"target": visits(1)}),
    "planner": lambda: (
        AStar((0, 0), (3, 0), moves=4),
        Grid(grid_of("..#. .... ..#."), fixed=[(0, 0), (3, 0)]),
        {"target": reaches_goal()},
    ),
    "tree": lambda: (fitted(DecisionTreeClassifier(), BITS, PLANTED(BITS)), Bits(10, at=np.ones(10)), {}),
    "forest": lambda: (
        fitted(RandomForestClassifier(3, max_depth=2), ROWS, ROWS[:, 0] > 1),
        Table(ROWS, 0),
        {},
    ),
    "network": lambda: (fitted(LogisticRegression(), BITS, PLANTED(BITS)), Bits(10, at=np.ones(10)), {}),
}
QUESTIONS = {
    "relevant": lambda explainer: explainer.relevant(),
    "rule": lambda explainer: explainer.rule(),
    "implies": lambda explainer: explainer.rule(implies=True),
    "validate": lambda explainer: explainer.validate(x[0] & x[1], implies=True),
    "why": lambda explainer: explainer.why(),
    "smallest": lambda explainer: explainer.why(smallest=True),
    "realistic": lambda explainer: explainer.why(realistic=True),
    "why_not": lambda explainer: explainer.why_not(),
    "all_why": lambda explainer: list(explainer.all_why()),
    "all_why_not": lambda explainer: list(explainer.all_why_not()),
    "roles": lambda explainer: explainer.roles(),
    "without": lambda explainer: explainer.without([1]),
    "audit": lambda explainer: explainer.audit([1, 2]),
    "count": lambda explainer: explainer.count([1]),
    "sample": lambda explainer: explainer.count([1], method="sample"),
    "class_terms": lambda explainer: explainer.class_terms(),
    "combine": lambda explainer: explainer.combine([FIRST_COLUMN]),
    "compile": lambda explainer: explainer.compile(),
    "cnf": lambda explainer: explainer.cnf(bits=4),
}
#: These have no partial form, so a stop is an exception.
ALL_OR_NOTHING = ("compile", "cnf")
OF_CALLS = "relevant rule implies validate why why_not all_why all_why_not without audit count"
OF_PROOFS = "why smallest why_not all_why all_why_not roles without audit count class_terms compile"
ASKED = {
    "function": f"{OF_CALLS} sample compile",
    "few bits": "rule why why_not all_why all_why_not audit count compile",
    "monotone": "rule why why_not all_why audit",
    "voted": "relevant rule why why_not all_why",
    "table": "relevant rule why realistic why_not all_why without audit count combine",
    "video": "why why_not all_why audit",
    "words": "rule why why_not all_why",
    "examples": "rule validate why why_not",
    "graph": "rule why why_not",
    "planner": "rule validate why why_not cnf",
    "tree": f"rule validate {OF_PROOFS} cnf",
    "forest": f"rule realistic {OF_PROOFS} cnf",
    "network": "validate why why_not all_why_not audit count",
}


@cache
def made(kind):
    return KINDS[kind]()


class Meter:
    """It stands in front of any model. It notes the inputs, has a fault at one batch, and is the clock."""

    ask = staticmethod(dispatch._ask)

    def __init__(self, fault, at):
        self.fault, self.at, self.batches, self.inputs = fault, at, 0, []

    def __call__(self, oracle, batch, *, labelled):
        if self.batches == self.at:
            self.at = None
            raise self.fault
        self.batches += 1
        self.inputs += digests(batch)
        return self.ask(oracle, batch, labelled=labelled)


@pytest.mark.parametrize(("kind", "question"), [(kind, one) for kind in ASKED for one in ASKED[kind].split()])
def test_every_stop_is_obeyed_and_loses_no_call(kind, question, monkeypatch):
    model, vocabulary, options = made(kind)

    def start(fault=None, at=None, **limits):
        monkeypatch.setattr(dispatch, "_ask", meter := Meter(fault, at))
        monkeypatch.setattr(budget, "time", SimpleNamespace(perf_counter=lambda: meter.batches))
        return Explainer(model, vocabulary, **options, **limits), meter

    def ask(explainer, failure=()):
        with suppress(*failure if question in ALL_OR_NOTHING else ()):
            answer = QUESTIONS[question](explainer)
            return answer[-1] if isinstance(answer, list) else answer

    explainer, whole = start()
    ask(explainer)
    calls, batches = max(1, len(whole.inputs) // 2), max(1, whole.batches // 2)

    explainer, meter = start(max_calls=calls)
    ask(explainer, [TimeoutError])
    ask(explainer, [TimeoutError])
    assert len(meter.inputs) <= calls

    explainer, meter = start(max_seconds=batches)
    ask(explainer, [TimeoutError])
    ask(explainer, [TimeoutError])
    assert meter.batches <= batches

    if whole.batches > 1:
        explainer, meter = start(KeyboardInterrupt, batches)
        answer = ask(explainer, [KeyboardInterrupt])
        assert meter.batches == batches
        assert question in ALL_OR_NOTHING or was_interrupted(answer)

        explainer, meter = start(ValueError("the model broke"), batches)
        with pytest.raises(ValueError, match="the model broke"):
            ask(explainer)
        paid = list(meter.inputs)
        answer = ask(explainer)
        assert question in ALL_OR_NOTHING or not was_interrupted(answer)
        # Only the checks for randomness ask anything twice.
        repaid = len(set(paid) & set(meter.inputs[len(paid) :]))
        assert repaid <= len(whole.inputs) - len(set(whole.inputs))
